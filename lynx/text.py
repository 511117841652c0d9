"""Wording that every layer shares: lists in a sentence, and the names and units of the measurements."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

FORMULA_STARTS = ("=", "+", "-", "@")


class Quantity(NamedTuple):
    name: str
    unit: str
    cart_field: str = ""  # its counterpart in `CartMeasurements`, if carts report one


# By the field of `Measurements`, in the order of a cart's printout.
MEASUREMENTS = {
    "heart_rate_bpm": Quantity("Rate", "/min", "heart_rate_bpm"),
    "pr_ms": Quantity("PR", "ms", "pr_ms"),
    "qrs_ms": Quantity("QRS", "ms", "qrs_ms"),
    "qt_ms": Quantity("QT", "ms", "qt_ms"),
    "qtc_bazett_ms": Quantity("QTc Bazett", "ms", "qtc_ms"),
    "qtc_fridericia_ms": Quantity("QTc Frid.", "ms"),
    "qrs_axis_deg": Quantity("QRS axis", "°", "qrs_axis_deg"),
    "rr_cv": Quantity("RR variation", ""),
}


def listing(items: Iterable[str], last: str = "and") -> str:
    *others, final = items
    return f"{', '.join(others)} {last} {final}" if others else final


def withheld(reasons: Mapping[str, str]) -> list[str]:
    """For each reason in `Measurements.withheld`, the measurements that it withholds and then the reason."""
    names: dict[str, list[str]] = {}
    for field, quantity in MEASUREMENTS.items():
        if field in reasons:
            names.setdefault(reasons[field], []).append(quantity.name)
    return [f"{', '.join(listed)} withheld. {reason}" for reason, listed in names.items()]


def inert(cell: Any) -> Any:
    """A leading apostrophe makes a spreadsheet take a would-be formula as text."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(FORMULA_STARTS) else cell
