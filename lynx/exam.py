"""An ECG as the rest of the package sees it, and the names of its leads."""

from __future__ import annotations

import base64
import hashlib
import io
import math
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from lynx.errors import LynxError

LEADS = ("I", "II", "III", "aVR", "aVL", "aVF", "V1", "V2", "V3", "V4", "V5", "V6")
WINDOW_S = 10.0
FS_RANGE_HZ = (50, 20_000)
LONGEST_STUDY_CODE = 120
_MOST_STORED_BYTES = 2**28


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
    notes: tuple[str, ...] = ()  # what was done to the file's signal or is doubted, in sentences
    cart_statements: tuple[str, ...] = ()  # the cart's own interpretation, without names, IDs or dates
    study_code: str = ""  # typed by the user, or a manifest's id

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
        if not isinstance(self.study_code, str) or len(self.study_code) > LONGEST_STUDY_CODE:
            raise LynxError(f"A study code must be text of at most {LONGEST_STUDY_CODE} characters.")
        object.__setattr__(self, "study_code", " ".join(self.study_code.split()))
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
    def code(self) -> str:
        """What reports and exports call this exam, since a file's name often holds the patient's."""
        return self.study_code or f"ECG-{self.sha256[:12]}"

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

    def to_dict(self) -> dict[str, Any]:
        """As JSON values, with every bit of the signal. `sha256` and `window` are for other programs."""
        return {
            **self._header(),
            "sha256": self.sha256,
            "window": self.window,
            "signal": pack(self.signal, "<f8"),
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Exam:
        with _undamaged():
            return cls._from_header(stored, unpack(stored["signal"]))

    def to_parts(self) -> tuple[dict[str, Any], bytes]:
        """`to_dict` for a store that keeps bytes, with the signal apart."""
        return self._header(), _compress(self.signal, "<f8")

    @classmethod
    def from_parts(cls, header: Mapping[str, Any], samples: bytes) -> Exam:
        with _undamaged():
            return cls._from_header(header, _decompress(samples, "<f8"))

    def _header(self) -> dict[str, Any]:
        return {field.name: _plain(getattr(self, field.name)) for field in fields(self)[1:]}

    @classmethod
    def _from_header(cls, header: Mapping[str, Any], signal: np.ndarray) -> Exam:
        """A field that an earlier release did not store gets its default."""
        stored = {field.name: header[field.name] for field in fields(cls)[1:] if field.name in header}
        stored = {key: tuple(value) if isinstance(value, list) else value for key, value in stored.items()}
        stored["cart"] = header["cart"] and CartMeasurements(**header["cart"])
        return cls(signal, **stored)


def pack(rows: np.ndarray, dtype: str = "<f4") -> dict[str, Any]:
    """A (12, samples) array as JSON values."""
    data = base64.b64encode(_compress(rows, dtype)).decode()
    return {"dtype": dtype, "samples": rows.shape[1], "zlib_base64": data}


def unpack(packed: Mapping[str, Any]) -> np.ndarray:
    with _undamaged():
        rows = _decompress(base64.b64decode(packed["zlib_base64"]), packed["dtype"])
        return rows.reshape(len(LEADS), packed["samples"]).astype(np.float64)


@contextmanager
def _undamaged() -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, EOFError, zlib.error) as error:
        raise LynxError("The stored exam is damaged.") from error


def _plain(value: Any) -> Any:
    if isinstance(value, CartMeasurements):
        return {name: _plain(number) for name, number in asdict(value).items()}
    if isinstance(value, tuple):
        return list(value)
    if isinstance(value, np.bool_ | bool):
        return bool(value)
    if isinstance(value, Real):
        return float(value) if math.isfinite(value) else None
    return value


def _compress(rows: np.ndarray, dtype: str) -> bytes:
    return zlib.compress(rows.astype(dtype).tobytes(), 1)


def _decompress(samples: bytes, dtype: str) -> np.ndarray:
    stream = zlib.decompressobj()
    data = stream.decompress(samples, _MOST_STORED_BYTES)
    if not stream.eof:  # zlib checks its checksum only at the end
        raise EOFError
    if data.startswith(np.lib.format.MAGIC_PREFIX):  # as version 1 of the review store holds them
        return np.load(io.BytesIO(data))
    return np.frombuffer(data, dtype).reshape(len(LEADS), -1)
