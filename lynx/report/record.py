"""The report as JSON: its numbers, its reads and the signal they came from. `schema.json` describes it."""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict
from functools import cache
from importlib.metadata import version

from lynx.audit.record import alert_records
from lynx.case import Case
from lynx.exam import pack
from lynx.model.interface import Scores
from lynx.probes.probe import Probe
from lynx.report.contents import Contents, Json, node_attribution, simulated_mv, spans_s, try_pin
from lynx.review.record import now
from lynx.sheet import rhythm_marks
from lynx.support.assets import sha256_of
from lynx.waves.screen.networks import WEIGHTS as SCREEN
from lynx.waves.tracing import Tracing

FORMAT, FORMAT_VERSION = "lynx-ecg-report", 2
HASHES = ("content_sha256", "pdf_sha256")


def compose(contents: Contents) -> Json:
    """Everything but the hash of the PDF, which is yet to be drawn."""
    first, *second = (model_identity(case) for case in contents.cases)
    content = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "issued_at": now(),
        "software": software(),
        "full": contents.full,
        "paper": contents.paper,
        "sheet": asdict(contents.settings),
        "model": first,
        "second_model": second[0] if second else None,
        "reviews": [review.to_dict() for review in contents.reviews],
        "calipers": contents.calipers,
        "corrections": contents.tracing.corrections.to_dict(),
        **results(contents),
        "exam": contents.exam.to_dict() | {"study_code": contents.exam.code},
    }
    content = json.loads(dumps(content))  # so that the hash is of exactly what a later reading sees
    return {**content, "content_sha256": content_sha256(content)}


def results(contents: Contents) -> Json:
    """The part that follows from the signal, the corrections and the models. `verify` computes it again."""
    tracing, quality = contents.tracing, contents.tracing.quality
    first, *second = (_model_results(contents, case) for case in contents.cases)
    beats = tracing.median_beats
    return {
        "quality": {
            "cautions": quality.cautions,
            "caution_codes": [caution.code for caution in quality.cautions],
            "leads": quality.leads,
        },
        **_measured(tracing),
        "rhythm": {
            "atrial_rate_bpm": tracing.rhythm.atrial_rate_bpm,
            "p_axis_deg": tracing.rhythm.p_axis_deg,
            "marks": [asdict(mark) for mark in rhythm_marks(tracing.rhythm)],
        },
        "median_beats": beats
        and {"boundaries_ms": beats.boundaries_ms, "used_s": beats.beats_s[beats.used].tolist()},
        "uncorrected": _measured(contents.uncorrected) if tracing.corrections else None,
        "other_corrections": [
            {"reader": name, **_measured(it)} for name, it in contents.other_corrections.items()
        ],
        **first,
        "second": second[0] if second else None,
    }


@cache
def software() -> dict[str, str]:
    return {"lynx": version("lynx-ecg"), "reportlab": version("reportlab")}


def model_identity(case: Case) -> Json:
    model = case.model
    return {
        "name": model.name,
        "sha256": model.sha256,
        "seeds": model.seeds,
        "labels": list(model.labels),
        "thresholds": model.labels.thresholds,
        "delineator_sha256": sha256_of(case.tracing.delineator),
        "screen_sha256": sha256_of(SCREEN),
    }


def content_sha256(content: Json) -> str:
    """Over the values, so that indenting or reordering the file does not count as an edit."""
    hashed = {key: value for key, value in content.items() if key not in HASHES}
    return hashlib.sha256(json.dumps(hashed, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def dumps(content: Json) -> bytes:
    # A file name that is not valid Unicode comes out as JSON's own \u escapes.
    text = json.dumps(content, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return text.encode(errors="backslashreplace")


def _measured(tracing: Tracing) -> Json:
    return {"alerts": alert_records(tracing.alerts), "measurements": asdict(tracing.measurements)}


def _model_results(contents: Contents, case: Case) -> Json:
    audit = contents.audits.get(case)
    attributed = audit.attributions if audit else ()
    return {
        "refusal": case.refusal,
        **_scores(audit.scores if audit else None),
        "audit": audit and audit.to_dict() | {"exam": contents.exam.name or contents.exam.code},
        "attribution_maps": {label: pack(node_attribution(case, label)) for label in attributed},
        "pins": [_pin(case, probe) for probe in contents.pins],
    }


def _scores(scores: Scores | None) -> Json:
    """Without scores the calls are null: an empty list would read as a negative result."""
    return {key: scores and getattr(scores, key) for key in ("probabilities", "calls", "withheld")}


def _pin(case: Case, probe: Probe) -> Json:
    pin = {"probe": probe.to_dict(), "description": probe.describe()}
    if isinstance(scores := try_pin(case, probe), str):
        return {**pin, "infeasible": scores}
    view = case.view(probe)
    return {
        **pin,
        "infeasible": None,
        **_scores(scores),
        "seed_logits": scores.seed_logits.tolist(),
        "measurements": asdict(view.measurements),
        "deleted_s": spans_s(view, probe.delete),
        "trace": pack(simulated_mv(case, view).round(3)),
    }
