"""The paper's beat detector and delineator: NeuroKit2, lead by lead (its Supplementary Notes 2 and 8)."""

from __future__ import annotations

import warnings
from functools import lru_cache

import neurokit2 as nk
import numpy as np

from lynx.waves.filter import FS
from lynx.waves.strip import MARKS, Strip

LIMITS_MS = {
    "max_qrs_interval": 204,
    "max_pr_interval": 500,
    "max_r_rise_time": 200,
    "typical_st_segment": 164,
    "max_p_basepoint_interval": 100,
    "max_r_basepoint_interval": 250,
    "max_t_basepoint_interval": 200,
}
NEUROKIT_MARKS = [f"ECG_{wave}_{end}" for wave in "PRT" for end in ("Onsets", "Offsets")]
SAME_BEAT = 0.1 * FS

warnings.filterwarnings("ignore", "some peaks have a prominence of 0", module="neurokit2")


def lead_r_peaks(lead: np.ndarray) -> np.ndarray:
    """The R peaks of one band-passed lead."""
    if len(lead) < FS:  # NeuroKit2 averages over 0.75 s
        return np.zeros(0, np.int64)
    return np.asarray(nk.ecg_findpeaks(_upright(lead), sampling_rate=FS)["ECG_R_Peaks"], np.int64)


def lead_marks(lead: np.ndarray, r: np.ndarray) -> np.ndarray:
    """(beats, marks) around the given R peaks, as NeuroKit2 places them: they need not be in order."""
    marks = np.full((len(r), len(MARKS)), np.nan)
    if len(r) >= 2:
        waves = nk.ecg_delineate(_upright(lead), r, FS, "prominence", **LIMITS_MS)[1]
        for column, name in enumerate(NEUROKIT_MARKS):
            if len(waves[name]) == len(r):  # it drops a mark at sample 0, and the rest then match no beat
                marks[:, column] = waves[name]
    return marks


@lru_cache(maxsize=4)  # by identity: each deletion state of a strip asks again
def paper_marks(strip: Strip) -> np.ndarray:
    """(12, beats, marks) for the strip's beats, each anchored on the lead's own R peak where it has one."""
    marks = np.full_like(strip.marks, np.nan)
    for index in np.flatnonzero(strip.usable) if len(strip.r) else ():
        lead, anchors = strip.mv[index] / strip.scale_mv, strip.r.copy()
        peaks = lead_r_peaks(lead)
        nearest = np.abs(peaks[:, None] - strip.r).argmin(axis=1)
        same = np.abs(peaks - strip.r[nearest]) <= SAME_BEAT
        anchors[nearest[same]] = peaks[same]
        marks[index] = lead_marks(lead, anchors)
    marks.flags.writeable = False
    return marks


def _upright(lead: np.ndarray) -> np.ndarray:
    low, high = np.percentile(lead, (0.5, 99.5))
    return -lead if -low > high else lead
