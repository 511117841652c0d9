"""What a format's reader hands to the shared step: channels as stored, and what the file says of them."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lynx.errors import UnreadableFile
from lynx.exam import CartMeasurements

_CART_RANGES = {
    "heart_rate_bpm": (10, 400),
    "pr_ms": (20, 1000),
    "qrs_ms": (20, 500),
    "qt_ms": (100, 1200),
    "qtc_ms": (100, 1200),
    "qrs_axis_deg": (-360, 360),
}


@dataclass(frozen=True)
class Recording:
    """None stands for what the file does not state. A reader never fills that in."""

    fetch: Callable[[int, int], np.ndarray]  # (start, stop) -> (channels, stop - start)
    channels: int
    samples: int
    fs: float | None = None
    names: Sequence[str] | None = None
    mv_per_unit: float | Sequence[float | None] | None = None  # for all channels, or for each
    age_years: float | None = None
    sex: str | None = None
    cart: CartMeasurements | None = None
    calibrated: bool = True
    always_padded: bool = False  # the format pads with zeros, so even a few of them are no signal
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, values: np.ndarray | Sequence[np.ndarray], **stated: Any) -> Recording:
        """A recording of (channels, samples) `values`, which may be mapped from the disk."""
        if not isinstance(values, np.ndarray) and len({len(channel) for channel in values}) > 1:
            raise UnreadableFile("The leads differ in length, so the file is damaged or cut short.")
        array = np.asarray(values)
        if array.ndim != 2 or not array.size:
            raise UnreadableFile("The file holds no ECG samples.")
        return cls(lambda start, stop: array[:, start:stop], *array.shape, **stated)


def number(text: Any) -> float | None:
    """A field that should hold a number; carts leave "Failed", "---" or nothing in the ones they skip."""
    try:
        value = float(str(text).replace(",", "."))
    except ValueError:
        return None
    return value if math.isfinite(value) else None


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
    """`unit` is a word or its initial. PTB-XL's 300, which stands for "over 89", is no age."""
    per_year = {"y": 1, "m": 12, "w": 52.18, "d": 365.25, "h": 8766}.get((unit or "y")[0].casefold())
    amount = number(value)
    return amount / per_year if amount and per_year and 0 < amount / per_year <= 120 else None


def sex_letter(text: Any) -> str | None:
    match = re.fullmatch(r"(f)(?:emale)?|(m)(?:ale)?", str(text).strip().casefold())
    return match[0][0].upper() if match else None
