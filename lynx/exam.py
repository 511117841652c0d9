"""An ECG as the rest of the package sees it, and the names of its leads."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real

import numpy as np

from lynx.errors import LynxError

LEADS = ("I", "II", "III", "aVR", "aVL", "aVF", "V1", "V2", "V3", "V4", "V5", "V6")
WINDOW_S = 10.0
FS_RANGE_HZ = (50, 20_000)


@dataclass(frozen=True)
class CartMeasurements:
    """What the recording device measured, where its file says so."""

    heart_rate_bpm: float | None = None
    pr_ms: float | None = None
    qrs_ms: float | None = None
    qt_ms: float | None = None
    qtc_ms: float | None = None
    qrs_axis_deg: float | None = None


@dataclass(frozen=True, eq=False)
class Exam:
    """A window of a 12-lead recording. It has no field for a patient's name, birth date or ID.

    `signal` is (12, samples) in mV, in the order of `LEADS`; an absent lead is a row of NaN.
    """

    signal: np.ndarray
    fs: float
    name: str = ""  # the file's name, never text from inside it
    start_s: float = 0.0  # where this window starts in its record
    record_duration_s: float | None = None  # None when the window is the whole record
    age_years: float | None = None
    sex: str | None = None  # "F" or "M"
    cart: CartMeasurements | None = None
    calibrated: bool = True  # False when the amplitudes cannot be trusted as mV
    synthetic: bool = False
    notes: tuple[str, ...] = ()  # what the reader did or doubts, in sentences for the user

    def __post_init__(self) -> None:
        try:
            signal = np.array(self.signal, dtype=np.float64, order="C")
        except (TypeError, ValueError) as error:
            raise LynxError("signal must be an array of numbers with shape (12, samples).") from error
        if signal.ndim != 2 or len(signal) != len(LEADS) or not signal.size:
            raise LynxError(f"signal must have shape (12, samples), got {signal.shape}.")
        low, high = FS_RANGE_HZ
        if not isinstance(self.fs, Real) or not low <= self.fs <= high:
            raise LynxError(f"The sampling rate must be between {low} and {high} Hz, got {self.fs!r}.")
        signal[np.isinf(signal)] = np.nan
        signal.flags.writeable = False  # results are cached per exam
        object.__setattr__(self, "signal", signal)

    @property
    def duration_s(self) -> float:
        return self.signal.shape[1] / self.fs

    @property
    def present(self) -> np.ndarray:
        """(12,) whether each lead was recorded."""
        return ~np.isnan(self.signal).all(axis=1)

    @cached_property
    def sha256(self) -> str:
        """Of the rate and the samples as little-endian float64, every NaN and zero in one bit pattern."""
        values = np.append(self.fs, np.where(np.isnan(self.signal), np.nan, self.signal + 0.0))
        return hashlib.sha256(values.astype("<f8").tobytes()).hexdigest()

    @property
    def window(self) -> str:
        """The analysed stretch in words, such as "0-10 s of 38.4 s"."""
        span = f"{round(self.start_s, 1):g}-{round(self.start_s + self.duration_s, 1):g} s"
        return span if self.record_duration_s is None else f"{span} of {round(self.record_duration_s, 1):g} s"

    def first_window(self) -> Exam:
        """This exam, cut to `WINDOW_S` if it is longer."""
        samples = round(WINDOW_S * self.fs)
        if self.signal.shape[1] <= samples:
            return self
        whole_s = self.record_duration_s or self.start_s + self.duration_s
        return replace(self, signal=self.signal[:, :samples], record_duration_s=whole_s)
