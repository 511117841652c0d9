"""The facts that a file gives beside its samples: the cart's measurements, age and sex."""

import math
import re
from datetime import date
from typing import Any

from lynx.exam import CartMeasurements

_FEMALE = {"f", "female", "woman", "w", "weiblich", "femme", "féminin", "femenino", "feminino", "femmina"}
_MALE = {"m", "male", "man", "männlich", "homme", "masculin", "masculino", "maschio"}
_CART_RANGES = {
    "heart_rate_bpm": (10, 400),
    "pr_ms": (20, 1000),
    "qrs_ms": (20, 500),
    "qt_ms": (100, 1200),
    "qtc_ms": (100, 1200),
    "qrs_axis_deg": (-360, 360),
}


def number(text: Any) -> float | None:
    """A field that should hold a number; carts leave "Failed", "---" or nothing in the ones they skip."""
    try:
        value = float(str(text).replace(",", "."))
    except ValueError:
        return None
    return value if abs(value) < 1e15 else None


def cart_measurements(**fields: Any) -> CartMeasurements | None:
    """The cart's values, without the zeros and sentinels (29999, -32768) that mean "not measured"."""
    kept = {}
    for field, text in fields.items():
        low, high = _CART_RANGES[field]
        if (value := number(text)) is not None and low <= value <= high:
            kept[field] = value
    if abs(axis := kept.get("qrs_axis_deg", 0)) > 180:
        kept["qrs_axis_deg"] = axis - math.copysign(360, axis)
    return CartMeasurements(**kept) if kept else None


def age_in_years(value: Any, unit: str | None = "years") -> float | None:
    """`unit` is a word, its initial or UCUM's code. PTB-XL's 300, which stands for "over 89", is no age."""
    if with_unit := re.fullmatch(r"(?i)([\d.,]+) ?([ymwd])[a-z]*", str(value)):  # 61 years, or 061Y
        value, unit = with_unit.groups()
    per_year = {"y": 1, "a": 1, "m": 12, "w": 52.18, "d": 365.25, "h": 8766}.get((unit or "y")[0].casefold())
    amount = number(value)
    return amount / per_year if amount and per_year and 0 < amount / per_year <= 120 else None


def age_between(born: Any, recorded: Any) -> float | None:
    """Age from two dates that start with year, month and day. It is rounded, so it gives away neither."""
    try:
        first, last = (date.fromisoformat(str(day).replace("-", "")[:8]) for day in (born, recorded))
    except ValueError:
        return None
    years = (last - first).days / 365.25
    return age_in_years(math.floor(years) if years >= 1 else math.ceil(years * 10) / 10)


def sex_letter(text: Any) -> str | None:
    word = str(text).strip().casefold()
    return "F" if word in _FEMALE else "M" if word in _MALE else None
