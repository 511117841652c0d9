"""Whether a report is as it was issued: its hashes, signed reads and PDF, and its results computed again."""

from __future__ import annotations

import hashlib
import json
import zlib
from dataclasses import asdict, dataclass, replace
from pathlib import Path, PurePosixPath
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

import lynx
from lynx.errors import LynxError
from lynx.exam import Exam
from lynx.model.checkpoint import load_model
from lynx.model.ensemble import Model
from lynx.probes.probe import Probe
from lynx.report import twin
from lynx.report.differences import differences
from lynx.report.document import draw
from lynx.report.files import INDEX, SESSION_FORMAT
from lynx.report.twin import Json

MAX_FILE_BYTES = 100_000_000
SHOWN_DIFFERENCES = 5
FORMATS = (twin.FORMAT, SESSION_FORMAT)
# In the order in which they are reported: each makes the ones after it beside the point.
FAULTS = {
    "altered_json": "ALTERED: the JSON twin is not as it was issued.",
    "altered_pdf": "ALTERED: the PDF is not the one that belongs to this JSON twin.",
    "altered_file": "ALTERED: the archive does not hold what its index lists.",
    "other_signal": "OTHER SIGNAL: the report was not made from this exam.",
    "other_model": "NOT RECOMPUTED: the report was made with another model.",
    "other_results": "DIFFERENT RESULTS: the report's numbers are not those that its signal and model give.",
}
INTACT = "INTACT: no check failed."
# What a twin that was edited by hand can make the code that reads it raise.
MALFORMED = (AttributeError, LookupError, TypeError, ValueError, ArithmeticError, zlib.error, LynxError)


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


def verify(
    path: str | Path, exam: Exam | str | Path | None = None, model: str | Path | Model | None = None
) -> Verification:
    """Check a twin and the PDF beside it, given the path of either.

    The twin holds its own signal. With `exam`, that signal must also be this exam's, at the report's window.
    """
    path = Path(path)
    is_pdf = path.suffix.lower() == ".pdf"
    twin_path, pdf_path = (path.with_suffix(".json"), path) if is_pdf else (path, path.with_suffix(".pdf"))
    if is_pdf and pdf_path.is_file() and not twin_path.is_file():
        raise LynxError(
            f"A PDF is checked against its JSON twin, and there is no {twin_path.name} beside it."
        )
    pdf = _read_file(pdf_path) if is_pdf or pdf_path.is_file() else None
    return _verify(_parse(_read_file(twin_path), twin_path.name), pdf, exam, model)


def verify_all(
    path: str | Path, exam: Exam | str | Path | None = None, model: str | Path | Model | None = None
) -> dict[str, Verification]:
    """Like `verify`, by file name. It also takes the ZIP of a report or of a session."""
    path = Path(path)
    if path.suffix.lower() != ".zip":
        return {path.name: verify(path, exam, model)}
    try:
        with ZipFile(path) as archive:
            return _verify_archive(archive, exam, model)
    except (OSError, BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise LynxError(f"{path.name} cannot be read as a ZIP file.") from error


def _verify_archive(
    archive: ZipFile, exam: Exam | str | Path | None, model: str | Path | Model | None
) -> dict[str, Verification]:
    def read(name: str) -> bytes:
        with archive.open(name) as file:
            return _read(file, name)

    names = [name for name in archive.namelist() if not name.endswith("/")]
    found = {}
    if INDEX in names and (index := _parse(read(INDEX), INDEX, FORMATS))["format"] == SESSION_FORMAT:
        held = {name: hashlib.sha256(read(name)).hexdigest() for name in names if name != INDEX}
        found[INDEX] = Verification((_check_index(index.get("sha256"), held),))
    for name in names:
        pdf_name = str(PurePosixPath(name).with_suffix(".pdf"))
        if name.endswith(".json") and pdf_name in names:
            found[name] = _verify(_parse(read(name), name), read(pdf_name), exam, model)
    if not found:
        raise LynxError("The ZIP file holds no PDF with its JSON twin.")
    return found


def _check_index(listed: Any, held: dict[str, str]) -> Check:
    listed = listed if isinstance(listed, dict) else {}
    if changed := sorted(name for name in listed.keys() | held.keys() if listed.get(name) != held.get(name)):
        return Check("Index", False, f"Changed, added or removed: {_first(changed, ', ')}.", "altered_file")
    return Check("Index", True, f"All {len(held)} files match their hashes.")


def _read_file(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return _read(file, path.name)
    except OSError as error:
        raise LynxError(f"Cannot read {path}: {error.strerror}.") from error


def _read(file: IO[bytes], name: str) -> bytes:
    data = file.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise LynxError(f"{name} is over {MAX_FILE_BYTES // 10**6} MB, which is more than a report can be.")
    return data


def _parse(data: bytes, name: str, formats: tuple[str, ...] = (twin.FORMAT,)) -> Json:
    def unique(pairs: list[tuple[str, Any]]) -> Json:
        # Parsers differ on which of two equal keys wins, so a second one could hide an edit from the hash.
        if len(dict(pairs)) < len(pairs):
            raise ValueError("repeated key")
        return dict(pairs)

    try:
        content = json.loads(data, object_pairs_hook=unique)
    except (ValueError, RecursionError) as error:
        raise LynxError(f"{name} is not a LYNX-ECG report, or it is damaged.") from error
    if not isinstance(content, dict) or content.get("format") not in formats:
        raise LynxError(f"{name} is not a LYNX-ECG report.")
    if isinstance(version := content.get("format_version"), int) and version > twin.FORMAT_VERSION:
        raise LynxError(f"{name} is in report format {version}, from a newer LYNX-ECG; upgrade to check it.")
    return content


def _verify(
    content: Json, pdf: bytes | None, exam: Exam | str | Path | None, model: str | Path | Model | None
) -> Verification:
    if content.get("content_sha256") != twin.content_sha256(content):
        return Verification((Check("JSON", False, "Its content does not match its hash.", "altered_json"),))
    model = model if isinstance(model, Model) else load_model(model)
    try:
        own = twin.exam_of(content)
        probes = [Probe(**pin["probe"]) for pin in content["pins"]]
        checks = [_check_json(content, own), _check_reads(content), *_check_pdf(content, pdf)]
        name, same_model = content["model"]["name"], _check_model(content["model"], model)
    except MALFORMED:
        detail = "Its hash was renewed after an edit: it no longer has the form of a report."
        return Verification((Check("JSON", False, detail, "altered_json"),))
    model = replace(model, name=name)  # a checkpoint is known by its hash; its file may have been renamed
    checks += [_check_signal(own, exam), same_model]
    if same_model.passed:
        checks.append(_check_results(content, twin.results(lynx.analyze(own, model), probes)))
    else:
        checks.append(Check("Results", None, "To recompute them, give the report's own checkpoint."))
    return Verification(tuple(checks))


def _check_json(content: Json, own: Exam) -> Check:
    if (own.sha256, own.window) != (content["exam"]["sha256"], content["exam"]["window"]):
        return Check("JSON", False, "The signal inside it is not the one that it names.", "altered_json")
    return Check("JSON", True, f"Its content matches its hash, {content['content_sha256'][:12]}.")


def _check_reads(content: Json) -> Check:
    reviews = twin.reviews_of(content)
    for review in reviews:
        own = all(
            (s.signal_sha256, s.reader) == (content["exam"]["sha256"], review.reader) for s in review.history
        )
        if not (review.intact and own):
            return Check(
                "Reads", False, f"The read by {review.reader!r} was changed after signing.", "altered_json"
            )
    if [caliper for caliper in content["calipers"] if caliper["reader"]] != twin.readers_calipers(reviews):
        return Check("Reads", False, "The calipers are not those in the reads.", "altered_json")
    if not any(review.history for review in reviews):
        return Check("Reads", None, "No read was signed.")
    return Check("Reads", True, "Every signed read matches its hash and this signal.")


def _check_pdf(content: Json, pdf: bytes | None) -> list[Check]:
    redrawn = draw(content)  # also without a PDF: it shows that the twin has the form of a report
    if pdf is None:
        return [Check("PDF", None, "There is no PDF of the same name beside the twin.")]
    if hashlib.sha256(pdf).hexdigest() != content["pdf_sha256"]:
        if pdf == redrawn:
            return [
                Check("PDF", False, "It is right, but the twin's hash of it was changed.", "altered_json")
            ]
        detail = "It was changed, was saved again by another program, or belongs to another issue."
        return [Check("PDF", False, detail, "altered_pdf")]
    if pdf == redrawn:
        drawing = Check("Drawing", True, "Drawing the twin again gives the same PDF, byte for byte.")
    elif any(content["software"][name] != version for name, version in twin.software().items()):
        drawing = Check(
            "Drawing", None, "Other software versions drew the PDF, so its bytes cannot be redrawn."
        )
    else:
        drawing = Check("Drawing", False, "The PDF is not what the twin's content draws.", "altered_pdf")
    return [Check("PDF", True, "It matches the hash in the twin."), drawing]


def _check_signal(own: Exam, given: Exam | str | Path | None) -> Check:
    if given is None:
        return Check("Signal", None, f"No exam was given to compare with the twin's own, {own.sha256[:12]}.")
    exam = (given if isinstance(given, Exam) else lynx.read(given, start_s=own.start_s)).first_window()
    if exam.sha256 != own.sha256:
        detail = f"The report's is {own.sha256[:12]}, and the exam's at {exam.window} is {exam.sha256[:12]}."
        return Check("Signal", False, detail, "other_signal")
    return Check("Signal", True, f"It is the given exam's, {own.window}.")


def _check_model(stated: Json, model: Model) -> Check:
    here = twin.model_identity(model)
    for key, what in (("sha256", "model"), ("delineator_sha256", "delineator")):
        if stated[key] != here[key]:
            detail = f"The report's {what} is {stated[key][:12]}, and the one here is {here[key][:12]}."
            return Check("Model", False, detail, "other_model")
    return Check("Model", True, f"It is the model here, {here['sha256'][:12]}.")


def _check_results(content: Json, results: Json) -> Check:
    computed = json.loads(twin.dumps(results))
    try:
        found = list(differences({key: content[key] for key in computed}, computed))
    except MALFORMED:
        return Check("Results", False, "They no longer have the form of results.", "altered_json")
    if not found:
        return Check(
            "Results", True, "Measurements, scores, audits and pinned probes were recomputed and agree."
        )
    detail = f"{_first(found, '; ')}."
    if (issued := content["software"].get("lynx")) != (here := twin.software()["lynx"]):
        detail += f" LYNX-ECG {issued} made the report and this is {here}, which may be the reason."
    return Check("Results", False, detail, "other_results")


def _first(items: list[str], between: str) -> str:
    more = len(items) - SHOWN_DIFFERENCES
    return between.join(items[:SHOWN_DIFFERENCES]) + (f"{between}and {more} more" if more > 0 else "")
