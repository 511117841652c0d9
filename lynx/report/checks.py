"""The checks of one report's JSON, and what they add up to."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import lynx
from lynx.case import Case
from lynx.errors import LynxError
from lynx.exam import Exam
from lynx.labels import LABELS
from lynx.model.interface import Model
from lynx.model.loading import load_model
from lynx.model.shipped import SHIPPED_MODELS
from lynx.report import format_1, record
from lynx.report.contents import CALIPER_NUMBERS, Contents, Json, probe_of, readers_calipers
from lynx.report.differences import differences
from lynx.report.printed import not_shown
from lynx.review.record import Review
from lynx.support.assets import sha256_of
from lynx.text import listing
from lynx.waves.corrections import Corrections
from lynx.waves.delineation import DELINEATOR, EARLIER_DELINEATORS
from lynx.waves.tracing import Tracing

SHOWN_DIFFERENCES = 5
# In the order in which they are reported: each makes the ones after it beside the point.
FAULTS = {
    "altered_json": "ALTERED: the report's JSON is not as it was issued.",
    "altered_pdf": "ALTERED: the PDF is not as it was issued.",
    "altered_file": "ALTERED: the archive does not hold what its index lists.",
    "other_signal": "OTHER SIGNAL: the report was not made from this exam.",
    "other_model": "NOT RECOMPUTED: the report was made with another model.",
    "other_results": "DIFFERENT RESULTS: the report's numbers are not those that its signal and model give.",
}
INTACT = "INTACT: no check failed."
# What a JSON that was edited by hand can make the code that reads it raise.
MALFORMED = (AttributeError, LookupError, TypeError, ValueError, ArithmeticError, LynxError)

GivenExam = Exam | str | Path | None
GivenModel = Model | str | Path | None


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool | None  # None when it could not be made
    detail: str
    fault: str | None = None  # a key of FAULTS


@dataclass(frozen=True)
class Verification:
    checks: tuple[Check, ...]

    @property
    def status(self) -> str:
        """The first of `FAULTS` that was found, or "intact" if none was."""
        found = {check.fault for check in self.checks}
        return next((fault for fault in FAULTS if fault in found), "intact")

    @property
    def ok(self) -> bool:
        return self.status == "intact"

    def to_dict(self) -> Json:
        return {"ok": self.ok, "status": self.status, "checks": [asdict(check) for check in self.checks]}

    def __str__(self) -> str:
        marks = {True: "ok", False: "FAILED", None: "skipped"}
        lines = [f"  {marks[check.passed]:8}{check.name:11}{check.detail}" for check in self.checks]
        return "\n".join([FAULTS.get(self.status, INTACT), *lines])


def check_content(
    content: Json, pdf_text: str | None, exam: GivenExam, models: Sequence[GivenModel]
) -> Iterator[Check]:
    """`pdf_text` is that of the first pages of the PDF that belongs to `content`, if there is one."""
    if not hash_holds(content):
        yield Check("JSON", False, "Its content does not match its hash.", "altered_json")
        return
    try:
        own, reviews = Exam.from_dict(content["exam"]), [Review.from_dict(it) for it in content["reviews"]]
        if content["format_version"] == 1:
            tracing: Tracing = format_1.Unscreened(own, content["measurements"]["blocked_p"] is True)
            full, mapped = True, [label for label in LABELS if label in content["attribution_maps"]]
        else:
            delineator = _find_delineator(content["model"]["delineator_sha256"])
            tracing = Tracing(own, Corrections.from_dict(content["corrections"]), delineator)
            full, mapped = bool(content["full"]), None
        tracing.strip  # noqa: B018 (corrections that cannot be applied are refused here)
        pins = [probe_of(pin["probe"]) for pin in content["pins"]]
        identities = [it for it in (content["model"], content.get("second_model")) if it]
        hashes = [it["sha256"] for it in identities]
        checks = [_json(content, own), _reads(content, reviews)]
        checks += [] if pdf_text is None else [_pages(not_shown(pdf_text, content, reviews))]
    except MALFORMED:
        detail = "Its hash was renewed after an edit: it no longer has the form of a report."
        yield Check("JSON", False, detail, "altered_json")
        return
    yield from [*checks, _signal(own, exam)]
    cases = [Case(tracing, _find_model(it, given)) for it, given in zip(hashes, models, strict=False)]
    same = [_model(it, case) for it, case in zip(identities, cases, strict=True)]
    yield from same
    if all(check.passed for check in same):
        yield _results(content, Contents(cases, own, reviews, pins, full=full, mapped=mapped))
    else:
        yield Check("Results", None, "To recompute them, give the report's own model.")


def hash_holds(content: Json) -> bool:
    return content.get("content_sha256") == record.content_sha256(content)


def first_few(items: list[str], between: str) -> str:
    more = len(items) - SHOWN_DIFFERENCES
    return between.join(items[:SHOWN_DIFFERENCES]) + (f"{between}and {more} more" if more > 0 else "")


def _json(content: Json, own: Exam) -> Check:
    if (own.sha256, own.window) != (content["exam"]["sha256"], content["exam"]["window"]):
        return Check("JSON", False, "The signal inside it is not the one that it names.", "altered_json")
    return Check("JSON", True, f"Its content matches its hash, {content['content_sha256'][:12]}.")


def _reads(content: Json, reviews: Sequence[Review]) -> Check:
    def measured(calipers: Sequence[Json]) -> list[list[object]]:
        keys = ("reader", "lead", "probe", *CALIPER_NUMBERS)
        return [[caliper.get(key) for key in keys] for caliper in calipers if caliper["reader"]]

    for review in reviews:
        signed_as = {(it.signal_sha256, it.reader, it.role) for it in review.history}
        if not review.intact or signed_as - {(content["exam"]["sha256"], review.reader, review.role)}:
            detail = f"The read by {review.reader!r} was changed after signing."
            return Check("Reads", False, detail, "altered_json")
    if measured(content["calipers"]) != measured(readers_calipers(reviews)):
        return Check("Reads", False, "The calipers are not those in the reads.", "altered_json")
    if not any(review.history for review in reviews):
        return Check("Reads", None, "No read was signed.")
    return Check("Reads", True, "Every signed read matches its hash and this signal.")


def _pages(missing: list[str]) -> Check:
    if missing:
        return Check(
            "Pages", False, f"They differ from the JSON in {first_few(missing, ', ')}.", "altered_pdf"
        )
    return Check("Pages", True, "They show the JSON's scores, calls, intervals and stamp.")


def _signal(own: Exam, given: GivenExam) -> Check:
    if given is None:
        return Check(
            "Signal", None, f"No exam was given to compare with the report's own, {own.sha256[:12]}."
        )
    exam = (given if isinstance(given, Exam) else lynx.read(given, start_s=own.start_s)).first_window()
    if exam.sha256 != own.sha256:
        detail = f"The report's is {own.sha256[:12]}, and the exam's at {exam.window} is {exam.sha256[:12]}."
        return Check("Signal", False, detail, "other_signal")
    return Check("Signal", True, f"It is the given exam's, {own.window}.")


def _find_model(sha256: str, given: GivenModel) -> Model:
    if given is not None:
        return given if isinstance(given, Model) else load_model(given)
    shipped = (model for model in map(load_model, SHIPPED_MODELS.values()) if model.sha256 == sha256)
    return next(shipped, None) or load_model()


def _find_delineator(sha256: str) -> Path:
    return next((path for path in EARLIER_DELINEATORS if sha256_of(path) == sha256), DELINEATOR)


def _model(identity: Json, case: Case) -> Check:
    here, sha256, thresholds = record.model_identity(case), identity["sha256"], identity.get("thresholds")
    for what, key in (("model", "sha256"), ("delineator", "delineator_sha256"), ("screen", "screen_sha256")):
        stated, own = identity.get(key, here[key]), here[key]  # format 1 had no screen
        if stated != own:
            stated, own = (f"{it!s:.12}" or "a Python function" for it in (stated, own))
            detail = f"The report's {what} is {stated}, and the one here is {own}."
            return Check("Model", False, detail, "other_model")
    if here["thresholds"] != (thresholds or dict.fromkeys(case.labels, 0.5)):
        return Check("Model", False, "The report's model had other labels or thresholds.", "other_model")
    if not sha256:
        return Check(
            "Model", True, "A Python function has no hash, so only the results can show that it is the same."
        )
    return Check("Model", True, f"It is the model here, {here['sha256'][:12]}.")


def _results(content: Json, contents: Contents) -> Check:
    stated, computed = content, json.loads(record.dumps(record.results(contents)))
    detail = "Measurements, scores, audits and pinned probes were recomputed and agree."
    try:
        if content["format_version"] == 1:
            if alerts := [alert.name for alert in Tracing(contents.exam).alerts]:
                detail += f" The report is older than the alerts, and today would have: {listing(alerts)}."
            stated, computed = format_1.comparable(stated, computed)
        found = list(differences({key: stated[key] for key in computed}, computed))
        issued = content["software"]["lynx"]
    except MALFORMED:
        return Check("Results", False, "They no longer have the form of results.", "altered_json")
    if not found:
        return Check("Results", True, detail)
    detail = f"{first_few(found, '; ')}."
    if issued != (here := record.software()["lynx"]):
        detail += f" LYNX-ECG {issued} made the report and this is {here}, which may be the reason."
    return Check("Results", False, detail, "other_results")
