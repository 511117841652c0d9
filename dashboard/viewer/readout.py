"""The words and numbers beside the sheet, ready to show: the browser formats nothing."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from lynx.audit import words
from lynx.audit.criteria import FLAG_NAMES, criterion, quick_flags
from lynx.audit.words import LABEL_NAMES
from lynx.exam import Exam
from lynx.labels import LABELS
from lynx.probes.probe import RANGES
from lynx.text import MEASUREMENTS, withheld

if TYPE_CHECKING:
    from lynx.case import Case, View
    from lynx.model.ensemble import Scores
    from lynx.waves.measurements import Measurements

# By measurement: (what it is, format)
SHOWN = {
    "heart_rate_bpm": ("60 over the mean RR interval", ".0f"),
    "pr_ms": ("Earliest P onset to earliest QRS onset", ".0f"),
    "qrs_ms": ("Earliest onset to latest offset across the leads", ".0f"),
    "qrs_axis_deg": ("Frontal QRS axis", "z.0f"),
    "qt_ms": ("Earliest QRS onset to latest T offset", ".0f"),
    "qtc_bazett_ms": ("The cart's QTc may use another formula", ".0f"),
    "qtc_fridericia_ms": ("QT corrected by Fridericia's formula", ".0f"),
    "rr_cv": ("Standard deviation over mean of the RR intervals", ".0%"),
}
# The probe's field: (the measurement that it starts from, lowest, highest, unit)
SLIDERS = {
    "heart_rate": ("heart_rate_bpm", 30, 180, "/min"),
    "pr_ms": ("pr_ms", 80, 360, " ms"),
    "qrs_ms": ("qrs_ms", 60, 220, " ms"),
}
# By whether the label is called on the recording, and on the trace that is shown.
VERDICTS = {(True, True): "CALLED", (False, True): "NOW CALLED", (True, False): "WITHDRAWN"}


def readout(case: Case, view: View, withhold_scores: bool = False) -> dict[str, Any]:
    """`withhold_scores` is for a probe that could not be made: no score then stands in its place."""
    exam, simulated = case.exam, not view.probe.is_empty
    shown = {
        "name": exam.name,
        "cautions": case.cautions,
        "refusal": case.refusal,
        "probe": view.probe.to_dict(),
        "simulated": view.probe.describe() if simulated else None,
        "compared": simulated or withhold_scores,
        "sliders": _sliders(case.measurements),
        "model": f"Model {case.model.name}\nSHA-256 {case.model.sha256}",
    }
    if view.scores is None:
        nothing: dict[str, list] = {name: [] for name in ("measurements", "withheld", "scores", "logits")}
        return shown | nothing
    scores = None if withhold_scores else view.scores
    intact = case.score() if shown["compared"] else None
    return shown | {
        "measurements": [_measurement(field, case, view) for field in SHOWN],
        "withheld": withheld(view.measurements.withheld),
        "scores": list(_scores(scores, intact, view.measurements)),
        "summary": words.summary([]) if scores and not scores.calls else "",
        "logits": [] if scores is None else _logits(scores),
        "leading": None if scores is None else max(LABELS, key=scores.logits.__getitem__),
    }


def facts(exam: Exam) -> str:
    age = None if exam.age_years is None else f"{int(exam.age_years)} years"
    sex = {"F": "female", "M": "male"}.get(exam.sex or "")
    return " · ".join(fact for fact in (age, sex, f"{exam.fs:g} Hz", exam.window) if fact)


def _measurement(field: str, case: Case, view: View) -> dict[str, Any]:
    name, unit, cart_field = MEASUREMENTS[field]
    title, style = SHOWN[field]

    def text(source: object, name: str) -> str | None:
        value = getattr(source, name, None)
        return None if value is None else format(value, style)

    now, recorded = text(view.measurements, field), text(case.measurements, field)
    cart = text(case.exam.cart, cart_field)
    if now != recorded:
        beside = f"was {recorded or '–'}"
    else:
        beside = f"cart {cart}" if cart and view.strip is case.strip else ""
    return {
        "name": name,
        "title": view.measurements.withheld.get(field, title),
        "value": now,
        "unit": unit,
        "beside": beside,
        "changed": now != recorded,
    }


def _sliders(measured: Measurements) -> dict[str, dict[str, Any]]:
    sliders = {"rr_variation": {"min": 0, "max": 2, "step": 0.05, "recorded": 1, "unit": "×"}}
    for name, (field, low, high, unit) in SLIDERS.items():
        value = getattr(measured, field)
        if value and RANGES[name][0] <= value <= RANGES[name][1]:
            low, high = min(low, round(value)), max(high, round(value))
        sliders[name] = {"min": low, "max": high, "step": 1, "unit": unit}
        sliders[name] |= {"recorded": value and round(value), "withheld": measured.withheld.get(field)}
    return sliders


def _scores(scores: Scores | None, intact: Scores | None, measured: Measurements) -> Iterator[dict[str, Any]]:
    """`intact` is given when there is a probe to compare it with."""
    flags = quick_flags(scores, measured) if scores else ()
    for label, name in LABEL_NAMES.items():
        was = intact.probabilities[label] if intact else None
        row = {
            "label": label,
            "name": name,
            "intact": was,
            "was": None if was is None else words.percent(was),
        }
        if scores is None:
            yield row | {"probability": None, "now": "no score", "remarks": []}
            continue
        called, test = label in scores.calls, criterion(label, measured)
        remarks = [FLAG_NAMES[flag.kind] for flag in flags if label in flag.labels]
        yield row | {
            "probability": scores.probabilities[label],
            "now": words.percent(scores.probabilities[label]),
            "called": called,
            "verdict": VERDICTS.get((label in (intact or scores).calls, called), ""),
            "criterion": test.text,
            # Why a measurement is withheld already stands under the measurements.
            "remarks": [
                *dict.fromkeys(remarks),
                *([test.note] if test.note and test.met is not None else []),
            ],
        }


def _logits(scores: Scores) -> list[list[str]]:
    seeds = [f"Seed {number}" for number in range(1, len(scores.seed_logits) + 1)]
    rows = [["", "Probability", "Mean logit", *seeds]]
    for label, own in zip(LABELS, scores.seed_logits.T, strict=True):
        logits = (f"{logit:+.2f}" for logit in (scores.logits[label], *own))
        rows.append([words.SHORT_NAMES[label], f"{scores.probabilities[label]:.4f}", *logits])
    return rows
