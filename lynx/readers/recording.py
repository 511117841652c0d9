"""What a format's reader hands to the shared step: channels as stored, and what the file says of them."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np

from lynx.errors import UnreadableFile
from lynx.exam import LEADS, CartMeasurements
from lynx.readers import limits
from lynx.readers.leads import lead_named

_CART_RANGES = {
    "heart_rate_bpm": (10, 400),
    "pr_ms": (20, 1000),
    "qrs_ms": (20, 500),
    "qt_ms": (100, 1200),
    "qtc_ms": (100, 1200),
    "qrs_axis_deg": (-360, 360),
}


@dataclass(frozen=True)
class Channel:
    """One lead of a format that describes each lead on its own."""

    name: str
    values: np.ndarray
    mv_per_unit: float | None
    fs: float | None
    start: Any = None  # equal for channels that begin at the same instant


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
    assumed: tuple[str, ...] = ()  # "fs" or "unit", where a data set's convention stands in for the file
    always_padded: bool = False  # the format pads with zeros, so even a few of them are no signal
    notes: tuple[str, ...] = ()

    @classmethod
    def of_array(cls, values: np.ndarray, **stated: Any) -> Recording:
        """A recording of (channels, samples) `values`, which may be mapped from the disk."""
        return cls(lambda start, stop: values[:, start:stop], *values.shape, **stated)

    @classmethod
    def of_channels(cls, channels: Sequence[Channel], notes: Sequence[str] = (), **stated: Any) -> Recording:
        """The largest set of `channels` that were recorded together: leads must share their beats."""
        limits.check(len(channels), limits.CHANNELS, "The number of channels")
        groups: dict[tuple[Any, ...], list[Channel]] = {}
        for channel in channels:
            if len(channel.values):
                groups.setdefault((channel.fs, channel.start), []).append(channel)
        if not groups:
            raise UnreadableFile("The file holds no ECG samples.")
        group = max(groups.values(), key=lambda group: sum(len(channel.values) for channel in group))
        usual = np.median([len(channel.values) for channel in group])
        kept = [channel for channel in group if len(channel.values) >= 0.98 * usual]
        samples = min(len(channel.values) for channel in kept)
        lost = {lead_named(channel.name) for channel in channels} - {lead_named(c.name) for c in kept}
        if names := ", ".join(lead for lead in LEADS if lead in lost):
            notes = (*notes, f"Left out, as they do not cover the same seconds as the other leads: {names}.")
        return cls.of_array(
            np.array([channel.values[:samples] for channel in kept]),
            fs=kept[0].fs,
            names=[channel.name for channel in kept],
            mv_per_unit=[channel.mv_per_unit for channel in kept],
            notes=tuple(notes),
            **stated,
        )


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
    match = re.fullmatch(r"(f)(?:emale)?|(m)(?:ale)?", str(text).strip().casefold())
    return match[0][0].upper() if match else None
