"""The JSON twin: everything that a report shows, and the signal that it was computed from.

`schema.json` describes it. The PDF is drawn from this content and from nothing else.
"""

from __future__ import annotations

import base64
import hashlib
import json
import math
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import asdict, fields, replace
from importlib.metadata import version
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from lynx.errors import CannotScore, InfeasibleProbe, LynxError
from lynx.exam import FS_RANGE_HZ, LEADS, WINDOW_S, CartMeasurements, Exam
from lynx.probes.probe import REGIONS, Probe
from lynx.review.record import Review, now
from lynx.sheet import Settings, blank_unrecorded
from lynx.waves.filter import FS
from lynx.waves.unet import WEIGHTS as DELINEATOR

if TYPE_CHECKING:
    from lynx.case import Case
    from lynx.model.ensemble import Model

FORMAT, FORMAT_VERSION = "lynx-ecg-report", 1
HASHES = ("content_sha256", "pdf_sha256")
MAX_SAMPLES = round(WINDOW_S * FS_RANGE_HZ[1])
CALIPER_NUMBERS = ("start_s", "end_s", "start_mv", "end_mv")

Json = dict[str, Any]


def compose(
    case: Case,
    reviews: Sequence[Review],
    pins: Iterable[Probe | Json],
    calipers: Iterable[Json],
    paper: str,
    settings: Settings,
) -> Json:
    """The twin, without the hash of the PDF that is yet to be drawn from it."""
    for review in reviews:
        if any(signed.signal_sha256 != case.exam.sha256 for signed in review.history):
            raise LynxError(f"The read by {review.reader} was made on another signal than this exam's.")
    pins = [*(pin for review in reviews for pin in review.read.pins), *pins]
    probes = dict.fromkeys(pin if isinstance(pin, Probe) else _probe(pin) for pin in pins)
    placed = readers_calipers(reviews)
    signed_for = [{**caliper, "reader": None} for caliper in placed]
    placed += [caliper for c in calipers if (caliper := _caliper(c, None)) not in signed_for]
    content = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "issued_at": now(),
        "software": software(),
        "paper": paper,
        "sheet": asdict(settings),
        "model": model_identity(case.model),
        # An amendment that is still being typed is not printed, so it must not travel in the twin either.
        "reviews": [replace(review, draft=review.read).to_dict() for review in reviews],
        "calipers": placed,
        **results(case, [probe for probe in probes if not probe.is_empty]),
        "exam": _exam(case.exam),
    }
    content = json.loads(dumps(content))  # so that the first drawing sees exactly what a later one will
    return {**content, "content_sha256": content_sha256(content)}


def results(case: Case, probes: Iterable[Probe]) -> Json:
    """The part of the twin that follows from the signal and the model, and that `verify` computes again."""
    audit = None if case.refusal else case.audit().to_dict()
    attributed = [label for label, part in audit["labels"].items() if part["attribution"]] if audit else []
    return {
        "refusal": case.refusal,
        "quality": {"cautions": case.quality.cautions, "leads": case.quality.leads},
        "measurements": asdict(case.measurements),
        **_scores(case, None),
        "audit": audit,
        "attribution_maps": {label: _attribution_map(case, label) for label in attributed},
        "pins": [_pin(case, probe) for probe in probes],
    }


def software() -> dict[str, str]:
    """What decides the numbers and the bytes of the PDF, besides the weights."""
    return {"lynx": version("lynx-ecg"), "reportlab": version("reportlab"), "zlib": zlib.ZLIB_RUNTIME_VERSION}


def model_identity(model: Model) -> Json:
    return {
        "name": model.name,
        "sha256": model.sha256,
        "seeds": len(model.networks),
        "delineator_sha256": hashlib.sha256(DELINEATOR.read_bytes()).hexdigest(),
    }


def content_sha256(content: Json) -> str:
    """Over the values, so that indenting or reordering the file does not count as an edit."""
    hashed = {key: value for key, value in content.items() if key not in HASHES}
    return hashlib.sha256(json.dumps(hashed, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def dumps(content: Json) -> bytes:
    # A file name that is not valid Unicode comes out as JSON's own \u escapes.
    text = json.dumps(content, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return text.encode(errors="backslashreplace")


def pack(rows: np.ndarray, dtype: str = "<f4") -> Json:
    data = base64.b64encode(zlib.compress(rows.astype(dtype).tobytes())).decode()
    return {"dtype": dtype, "samples": rows.shape[1], "zlib_base64": data}


def unpack(packed: Json) -> np.ndarray:
    """(12, samples). No more is decompressed than the longest window could hold."""
    limit = 8 * len(LEADS) * MAX_SAMPLES
    data = zlib.decompressobj().decompress(base64.b64decode(packed["zlib_base64"]), limit)
    return np.frombuffer(data, packed["dtype"]).reshape(len(LEADS), packed["samples"]).astype(np.float64)


def exam_of(content: Json) -> Exam:
    stored = content["exam"]
    values = {field.name: stored[field.name] for field in fields(Exam) if field.name in stored}
    cart = stored["cart"] and CartMeasurements(**stored["cart"])
    values.update(signal=unpack(stored["signal"]), cart=cart, notes=tuple(stored["notes"]))
    return Exam(**values)


def reviews_of(content: Json) -> list[Review]:
    return [Review.from_dict(review) for review in content["reviews"]]


def readers_calipers(reviews: Sequence[Review]) -> list[Json]:
    return [_caliper(caliper, review.reader) for review in reviews for caliper in review.read.calipers]


def _exam(exam: Exam) -> Json:
    def number(value: float | None) -> float | None:
        return float(value) if value is not None and math.isfinite(value) else None

    return {
        "name": exam.name,
        "sha256": exam.sha256,
        "window": exam.window,
        **{name: number(getattr(exam, name)) for name in ("fs", "start_s", "record_duration_s", "age_years")},
        "sex": exam.sex,
        "cart": exam.cart and {name: number(value) for name, value in asdict(exam.cart).items()},
        "calibrated": bool(exam.calibrated),
        "synthetic": bool(exam.synthetic),
        "notes": exam.notes,
        "signal": pack(exam.signal, "<f8"),
    }


def _scores(case: Case, probe: Probe | None) -> Json:
    if case.refusal:
        return {"probabilities": None, "calls": None}  # not an empty list, which would read as negative
    scores = case.score(probe)
    return {"probabilities": scores.probabilities, "calls": scores.calls}


def _attribution_map(case: Case, label: str) -> Json:
    """Each node's attribution at its place in the 300 Hz signal, and zero between the nodes."""
    graph, logits = case.graph(), np.zeros(case.strip.mv.shape)
    np.add.at(logits, (graph.node_lead, graph.sample), case.attribution(label).values)
    return pack(logits)


def _pin(case: Case, probe: Probe) -> Json:
    pin = {"probe": probe.to_dict(), "description": probe.describe()}
    try:
        scores = case.score(probe)
    except (CannotScore, InfeasibleProbe) as error:  # it may have been pinned under another model
        return {**pin, "infeasible": str(error)}
    view = case.view(probe)
    deleted = [view.spans[region] for region in REGIONS if region in probe.delete]
    spans_s = np.concatenate([np.empty((len(LEADS), 0, 2)), *deleted], axis=1) / FS
    mv = blank_unrecorded(view.strip.mv, case.exam) if view.strip is case.strip else view.strip.mv
    return {
        **pin,
        "infeasible": None,
        **_scores(case, probe),
        "seed_logits": scores.seed_logits.tolist(),
        "measurements": asdict(view.measurements),
        "deleted_s": [spans[np.isfinite(spans).all(axis=1)].round(4).tolist() for spans in spans_s],
        "trace": pack(mv.round(3)),
    }


def _probe(settings: Json) -> Probe:
    try:
        return Probe(**settings)
    except TypeError as error:
        raise LynxError(f"A pinned probe must be a Probe or its to_dict(), got {settings!r}.") from error


def _caliper(caliper: Json, reader: str | None) -> Json:
    numbers = [caliper.get(name) for name in CALIPER_NUMBERS]
    if caliper.get("lead") not in LEADS or not all(isinstance(n, Real) and math.isfinite(n) for n in numbers):
        raise LynxError(f"A caliper needs a lead and the numbers {', '.join(CALIPER_NUMBERS)}.")
    ends = {name: float(caliper[name]) for name in CALIPER_NUMBERS}
    return {"lead": caliper["lead"], "rhythm": bool(caliper.get("rhythm")), **ends, "reader": reader}
