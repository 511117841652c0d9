"""The steps between a recording and a waveform model's input. Only those that are asked for are taken."""

from __future__ import annotations

import re
from fractions import Fraction
from functools import lru_cache
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from lynx.exam import FS_RANGE_HZ, LEADS
from lynx.readers.leads import INVERTED_AVR, ORDERS, lead_named
from lynx.readers.units import millivolts
from lynx.waves.filter import bridge_gaps

MOST_SAMPLES = 100_000
FILTER_ORDER = 4
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Axes = Literal["leads by samples", "samples by leads"]
Scale = Literal["zscore", "minmax", "zscore_exam", "minmax_exam"]
Padding = Literal["both", "end", "start", "repeat"]


class Preparation(BaseModel):
    """What a model expects of its input. The fields are keys of a model's description."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    fs: Annotated[float, Field(ge=FS_RANGE_HZ[0], le=FS_RANGE_HZ[1])]
    samples: Annotated[int, Field(ge=16, le=MOST_SAMPLES)]
    unit: str = "mV"  # what the value 1 stands for, such as "uV" or "0.1 mV"
    leads: tuple[str, ...] = LEADS  # given as names, or as the name of one of `ORDERS`
    axes: Axes = "leads by samples"
    median_detrend_s: Annotated[Positive, Field(le=10)] | None = None
    highpass_hz: Annotated[Positive, Field(ge=0.01)] | None = None
    lowpass_hz: Annotated[Positive, Field(ge=1)] | None = None
    scale: Scale | None = None  # each lead, or all as one
    padding: Padding = "both"  # where zeros fill up a short recording

    @field_validator("unit")
    @classmethod
    def _is_voltage(cls, unit: str) -> str:
        if millivolts(unit) is None:
            raise ValueError('it must be a voltage, such as "mV", "uV" or "0.1 mV"')
        return unit

    @field_validator("leads", mode="before")
    @classmethod
    def _standard_names(cls, given: Any) -> tuple[str, ...]:
        if isinstance(given, str):
            given = ORDERS.get(given.strip().lower()) or re.findall(r"[^,;\s]+", given)
        listed = isinstance(given, list | tuple) and len(given) <= len(LEADS)
        names = tuple(lead_named(str(name)) or "" for name in given) if listed else ()
        if not names or "" in names or len(set(names)) < len(names):
            raise ValueError(f"it must list each lead once by its name, or be one of {', '.join(ORDERS)}")
        return names

    @field_validator("axes", mode="before")
    @classmethod
    def _any_spelling(cls, given: Any) -> Any:
        """Such as "samples_leads", "samples x leads" or ["batch", "samples", "leads"]."""
        words = re.findall("lead|sample", str(given).lower())
        return f"{words[0]}s by {words[1]}s" if len(words) == 2 else given

    @model_validator(mode="after")
    def _filters_fit(self) -> Self:
        for key in ("highpass_hz", "lowpass_hz"):
            if (getattr(self, key) or 0) >= self.fs / 2:
                raise ValueError(f"{key} must be under half of fs, which is {self.fs / 2:g} Hz")
        if self.highpass_hz and self.lowpass_hz and self.highpass_hz >= self.lowpass_hz:
            raise ValueError("highpass_hz must be under lowpass_hz")
        return self

    @property
    def shape(self) -> tuple[int, int]:
        """Of one exam, as the model takes it."""
        leads = len(self.leads)
        return (leads, self.samples) if self.axes == "leads by samples" else (self.samples, leads)

    @property
    def duration_s(self) -> float:
        """How much of a recording the model sees, from its start."""
        return self.samples / self.fs

    @property
    def lead_rows(self) -> list[int]:
        """The rows of a recording that the model sees."""
        return [LEADS.index(lead.removeprefix("-")) for lead in self.leads]

    def apply(self, signal_mv: np.ndarray, fs: float) -> np.ndarray:
        """(12, samples) at `fs` -> float32 of `shape`. An absent (NaN) lead becomes zeros."""
        x = bridge_gaps(signal_mv[self.lead_rows]) / millivolts(self.unit)
        if INVERTED_AVR in self.leads:
            x[self.leads.index(INVERTED_AVR)] *= -1
        # The other steps come after this one, as they did for a model whose training data had this rate.
        x = resampled(x, fs, self.fs)[:, : self.samples]
        x = self._padded(self._scaled(self._filtered(x)))
        return np.ascontiguousarray(x if self.axes == "leads by samples" else x.T, np.float32)

    def _filtered(self, x: np.ndarray) -> np.ndarray:
        from scipy import ndimage, signal  # slow imports, which the graph model does not need

        if self.median_detrend_s:
            size = min(round(self.median_detrend_s * self.fs), x.shape[1] - 1) | 1
            x = x - [ndimage.median_filter(lead, size) for lead in x]  # only one dimension has a fast path
        if self.highpass_hz or self.lowpass_hz:
            sections = _butterworth(self.highpass_hz, self.lowpass_hz, self.fs)
            settling = min(round(1.5 * self.fs / (self.highpass_hz or 1)), x.shape[1] - 1)
            x = signal.sosfiltfilt(sections, x, padtype="even", padlen=settling)
        return x

    def _scaled(self, x: np.ndarray) -> np.ndarray:
        if self.scale is None:
            return x
        axis = None if self.scale.endswith("_exam") else 1
        if self.scale.startswith("zscore"):
            origin, spread = x.mean(axis, keepdims=True), x.std(axis, keepdims=True)
        else:
            origin, spread = x.min(axis, keepdims=True), np.ptp(x, axis, keepdims=True)
        flat = spread * millivolts(self.unit) < 1e-6  # rounding errors must not be blown up into a signal
        return np.where(flat, 0, (x - origin) / np.where(flat, 1, spread))

    def _padded(self, x: np.ndarray) -> np.ndarray:
        spare = self.samples - x.shape[1]
        before = {"both": spare // 2, "start": spare}.get(self.padding, 0)
        widths = ((0, 0), (before, spare - before))
        return np.pad(x, widths, "wrap") if self.padding == "repeat" else np.pad(x, widths)


def resampled(signal: np.ndarray, from_hz: float, to_hz: float) -> np.ndarray:
    from scipy.signal import resample_poly

    ratio = Fraction(to_hz / from_hz).limit_denominator(2000)
    return resample_poly(signal, ratio.numerator, ratio.denominator, axis=1, padtype="edge")


@lru_cache
def _butterworth(highpass_hz: float | None, lowpass_hz: float | None, fs: float) -> np.ndarray:
    from scipy.signal import butter

    edges = (("highpass", highpass_hz), ("lowpass", lowpass_hz))
    return np.vstack([butter(FILTER_ORDER, hz, kind, fs=fs, output="sos") for kind, hz in edges if hz])
