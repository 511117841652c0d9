"""The alerts and measurements beside the sheet, ready to show: the browser formats nothing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from lynx.case import Case, View
from lynx.probes.probe import RANGES
from lynx.text import MEASUREMENTS, Quantity, listing, withheld
from lynx.waves.alerts import Alert
from lynx.waves.measurements import Measurements
from lynx.waves.tracing import Tracing

Json = dict[str, Any]

# By measurement, in two rows of five: (what it is, format)
SHOWN = {
    "heart_rate_bpm": ("The ventricular rate", ".0f"),
    "atrial_rate_bpm": ("The rate of the P waves or flutter waves", ".0f"),
    "pr_ms": ("Earliest P onset to earliest QRS onset", ".0f"),
    "qrs_ms": ("Earliest onset to latest offset across the leads", ".0f"),
    "rr_cv": ("Standard deviation over mean of the RR intervals", ".0%"),
    "qt_ms": ("Earliest QRS onset to latest T offset", ".0f"),
    "qtc_bazett_ms": ("The cart's QTc may use another formula", ".0f"),
    "qtc_fridericia_ms": ("QT corrected by Fridericia's formula", ".0f"),
    "p_axis_deg": ("Frontal P axis", "z.0f"),
    "qrs_axis_deg": ("Frontal QRS axis", "z.0f"),
}
# Fields of `Rhythm`, which is found for the recording only.
ATRIAL = {"atrial_rate_bpm": Quantity("Atrial rate", "/min"), "p_axis_deg": Quantity("P axis", "°")}
# The probe's field: (the measurement that it starts from, lowest, highest, unit)
SLIDERS = {
    "heart_rate": ("heart_rate_bpm", 30, 180, "/min"),
    "pr_ms": ("pr_ms", 80, 360, " ms"),
    "qrs_ms": ("qrs_ms", 60, 220, " ms"),
}


def readout(case: Case, view: View, uncorrected: Tracing, other: Case | None) -> Json:
    corrections = case.tracing.corrections
    return {
        "name": case.exam.name,
        "statements": case.exam.cart_statements,
        "refusal": case.refusal,
        "sliders": _sliders(case.measurements),
        "measurements": [] if case.refusal else list(_tiles(case, view, uncorrected, other)),
        "withheld": [] if case.refusal else withheld(view.measurements.withheld),
        "corrected": f"✎ Corrected by the reader: {'; '.join(corrections.describe())}."
        if corrections
        else "",
    }


def alert_line(alert: Alert, cases: Sequence[Case], whose: str = "") -> Json:
    """With the calls on the recording that it withholds."""
    names = {
        case.labels[label].in_sentence: None
        for case in cases
        for label in (() if case.refusal else case.score().withheld)
        if alert.rules_out(label)
    }
    effect = f"Withheld: {listing(names)}." if names else ""
    return {"code": alert.code, "text": whose + alert.text, "urgent": alert.urgent, "effect": effect}


def _texts(tracing: Tracing, simulated: View | None = None) -> dict[str, str | None]:
    values = vars(simulated.measurements if simulated else tracing.measurements)
    if not simulated:
        values = values | {field: getattr(tracing.rhythm, field) for field in ATRIAL}
    return {
        field: None if values.get(field) is None else format(values[field], style)
        for field, (_, style) in SHOWN.items()
    }


def _tiles(case: Case, view: View, uncorrected: Tracing, other: Case | None) -> Iterator[Json]:
    simulated = view.probe.changes_signal
    recorded, automatic = _texts(case.tracing), _texts(uncorrected)
    shown = _texts(case.tracing, view) if simulated else recorded
    theirs = {} if other is None or other.refusal else _texts(other.tracing)
    for field, (title, style) in SHOWN.items():
        name, unit, cart_field = (MEASUREMENTS | ATRIAL)[field]
        cart = None if simulated else getattr(case.exam.cart, cart_field, None)
        if simulated and field in ATRIAL:
            state, beside, title = "", f"rec. {recorded[field] or '–'}", "Measured on the recording only"
        elif shown[field] != recorded[field]:
            state, beside = "changed", f"was {recorded[field] or '–'}"
        elif shown[field] != automatic[field]:
            state, beside = "corrected", f"auto {automatic[field] or '–'}"
        else:
            state, beside = "", "" if cart is None else f"cart {cart:{style}}"
        yield {
            "name": name,
            "title": view.measurements.withheld.get(field, title),
            "value": shown[field],
            "unit": unit,
            "state": state,
            "beside": [beside, *([f"other {theirs.get(field) or '–'}"] if other else [])],
        }


def _sliders(measured: Measurements) -> dict[str, Json]:
    sliders = {"rr_variation": {"min": 0, "max": 2, "step": 0.05, "recorded": 1, "unit": "×"}}
    for name, (field, low, high, unit) in SLIDERS.items():
        value = getattr(measured, field)
        if value and RANGES[name][0] <= value <= RANGES[name][1]:
            low, high = min(low, round(value)), max(high, round(value))
        sliders[name] = {"min": low, "max": high, "step": 1, "unit": unit}
        sliders[name] |= {"recorded": value and round(value), "withheld": measured.withheld.get(field)}
    return sliders
