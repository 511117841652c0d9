"""What a format's module hands to the shared step: channels as stored, and what the file says of them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lynx.errors import UnreadableFile
from lynx.exam import LEADS, CartMeasurements
from lynx.readers import limits
from lynx.readers.leads import lead_named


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
    """None stands for what the file does not state. A format's module never fills that in."""

    fetch: Callable[[int, int], np.ndarray]  # (start, stop) -> (channels, stop - start)
    channels: int
    samples: int
    fs: float | None = None
    names: Sequence[str] | None = None
    mv_per_unit: float | Sequence[float | None] | None = None  # for all channels, or for each
    age_years: float | None = None
    sex: str | None = None
    cart: CartMeasurements | None = None
    cart_statements: tuple[str, ...] = ()
    calibrated: bool = True
    assumed: tuple[str, ...] = ()  # "fs" or "unit", where a data set's convention stands in for the file
    left_out: tuple[int, ...] = ()  # the places in the file of channels that are no ECG, such as markers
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
