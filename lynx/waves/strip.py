"""A filtered recording with its beats and wave boundaries: what graphs, measurements and probes work on."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from lynx.labels import WIDE_QRS_MS
from lynx.waves.filter import FS, median

MARKS = ("p_onset", "p_offset", "qrs_onset", "qrs_offset", "t_onset", "t_offset")
P_ONSET, P_OFFSET, QRS_ONSET, QRS_OFFSET, T_ONSET, T_OFFSET = range(len(MARKS))
P_WAVE, T_WAVE = slice(P_ONSET, P_OFFSET + 1), slice(T_ONSET, T_OFFSET + 1)
# The share of leads passed over as possible strays when taking the earliest onset or latest offset.
STRAY_LEADS = np.array([0.15, 0.15, 0.3, 0.3, 0.25, 0.15])


@dataclass(frozen=True, eq=False)
class Strip:
    """All positions are in samples at 300 Hz from the start of `mv`."""

    mv: np.ndarray  # (12, samples) band-passed; zeros in an absent lead
    usable: np.ndarray  # (12,) bool: the leads that are analysed and scored
    scale_mv: float  # node amplitudes are mv / scale_mv
    r: np.ndarray  # (beats,) int64, increasing: one instant inside each QRS, shared by the leads
    bounds: np.ndarray  # (beats + 1,) int64: beat k is mv[:, bounds[k]:bounds[k + 1]]
    # (12, beats, len(MARKS)) float, NaN where the wave is absent or was not delineated. A beat's
    # marks may lie outside its bounds, as a P wave does when PR is long and the rate is fast.
    marks: np.ndarray
    # (beats,) bool: those that intervals are measured on. Once chosen, they stay the same through any edit.
    measured: np.ndarray | None = None
    dead: Mapping[str, str] = field(default_factory=dict)  # the leads that hold no ECG, and why
    # Added to the QRS and T offsets across leads. They come with the delineator that made the marks.
    offset_shifts_ms: tuple[float, float] = (0, 0)

    @property
    def duration_s(self) -> float:
        return self.mv.shape[1] / FS

    @property
    def heart_rate_bpm(self) -> float | None:
        """60 over the mean RR interval: the ventricular rate that carts print."""
        return 60 * FS / float(np.diff(self.r).mean()) if len(self.r) > 1 else None

    @property
    def median_rate_bpm(self) -> float | None:
        """The paper's rate: the sinus rate despite a few ectopic beats, but far too high in bigeminy."""
        return 60 * FS / float(median(np.diff(self.r))) if len(self.r) > 1 else None

    def with_marks(self, marks: np.ndarray, exact: Collection[int]) -> Self:
        """The `exact` ones were put at the same place in every lead, which their global mark then keeps."""
        qrs_ms, t_ms = self.offset_shifts_ms
        shifts_ms = 0 if QRS_OFFSET in exact else qrs_ms, 0 if T_OFFSET in exact else t_ms
        return replace(self, marks=marks.clip(0, self.mv.shape[1] - 1), offset_shifts_ms=shifts_ms)

    @cached_property
    def global_marks(self) -> np.ndarray:
        """(beats, marks): each wave's earliest onset and latest offset across leads, in order, or NaN."""
        outward = np.array([1, -1] * (len(MARKS) // 2))
        ranked = np.sort(self.marks * outward, axis=0)  # NaN sorts last
        place = STRAY_LEADS * np.maximum((~np.isnan(ranked)).sum(axis=0) - 1, 0)
        below, above = np.take_along_axis(ranked, np.array([place, np.ceil(place)], int), axis=0)
        marks = (below + (above - below) * (place % 1)) * outward
        for mark, shift_ms in zip((QRS_OFFSET, T_OFFSET), self.offset_shifts_ms, strict=True):
            marks[marks[:, mark] < self.mv.shape[1] - 2, mark] += shift_ms * FS / 1000  # unless it is cut
        # One lead's wave may end after the next wave has begun in another. QRS comes first, then P.
        absent = np.isnan(marks)
        qrs_onset, qrs_offset = marks[:, QRS_ONSET, None], marks[:, QRS_OFFSET, None]
        marks[:, P_WAVE] = np.fmin(marks[:, P_WAVE], qrs_onset)
        marks[1:, P_WAVE] = np.fmax(marks[1:, P_WAVE], qrs_offset[:-1])
        marks[absent] = np.nan
        marks[:, T_WAVE] = np.fmax(marks[:, T_WAVE], qrs_offset)
        marks[:-1, T_WAVE] = np.fmin(marks[:-1, T_WAVE], np.fmin(marks[1:, P_ONSET, None], qrs_onset[1:]))
        marks[absent] = np.nan
        marks.flags.writeable = False
        return marks

    @property
    def wide(self) -> np.ndarray:
        """(beats,) bool. A beat that was not delineated is neither wide nor narrow."""
        return self._qrs_ms >= WIDE_QRS_MS

    @property
    def narrow(self) -> np.ndarray:
        return self._qrs_ms < WIDE_QRS_MS

    @property
    def _qrs_ms(self) -> np.ndarray:
        return (self.global_marks[:, QRS_OFFSET] - self.global_marks[:, QRS_ONSET]) * 1000 / FS


def midpoint_bounds(r: np.ndarray, samples: int) -> np.ndarray:
    """Beats meet halfway between R peaks; the first and last reach the ends of the signal."""
    if not len(r):
        return np.zeros(1, np.int64)
    return np.concatenate([[0], (r[:-1] + r[1:]) // 2, [samples]]).astype(np.int64)
