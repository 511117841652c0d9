"""A filtered recording with its beats and wave boundaries: what graphs, measurements and probes work on."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lynx.waves.filter import FS, median

MARKS = ("p_onset", "p_offset", "qrs_onset", "qrs_offset", "t_onset", "t_offset")
P_ONSET, P_OFFSET, QRS_ONSET, QRS_OFFSET, T_ONSET, T_OFFSET = range(len(MARKS))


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


def midpoint_bounds(r: np.ndarray, samples: int) -> np.ndarray:
    """Beats meet halfway between R peaks; the first and last reach the ends of the signal."""
    if not len(r):
        return np.zeros(1, np.int64)
    return np.concatenate([[0], (r[:-1] + r[1:]) // 2, [samples]]).astype(np.int64)
