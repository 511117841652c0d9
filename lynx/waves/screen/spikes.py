"""Pacing spikes, from the recording at its own rate: the filter would blunt them."""

from __future__ import annotations

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from lynx.exam import Exam
from lynx.waves.filter import FS, bridge_gaps, median
from lynx.waves.strip import QRS_ONSET, Strip

SPIKE_HZ = 500
# From the onset of the QRS: where a spike that paces the atria lies, and one that paces the ventricles.
ATRIAL_WINDOW_S, VENTRICULAR_WINDOW_S = (-0.32, -0.07), (-0.06, 0.04)
ONSET_WINDOW_S, PACED_BODY_S = (-0.05, 0.01), (0.04, 0.12)
USUAL_ONSET_S = 0.05  # before the centre of a QRS that was not delineated
# A lone spike's fourth difference has 35 times the energy of its first, a step's 20, a QRS's under 13.
SPIKE_SHARPNESS, SPIKE_PROMINENCE = 13, 40
# A small spike is told by its place: it has this many times the energy of the wide QRS, and of the baseline.
ONSET_OVER_BODY, ONSET_PROMINENCE = 2, 10
FEWEST_SPIKES = 2  # one may be a recorder's glitch


def qrs_onsets_s(strip: Strip) -> np.ndarray:
    onsets_s = strip.global_marks[:, QRS_ONSET] / FS
    return np.where(np.isnan(onsets_s), strip.r / FS - USUAL_ONSET_S, onsets_s)


def find_spikes(exam: Exam, strip: Strip) -> np.ndarray:
    """(2, beats) in seconds: the atrial and the ventricular spike before each beat, NaN if there is none."""
    found = np.full((2, len(strip.r)), np.nan)
    if len(strip.r) < FEWEST_SPIKES:
        return found
    step = max(1, round(exam.fs / SPIKE_HZ))
    hz = exam.fs / step
    signal = bridge_gaps(exam.signal)[:, : exam.signal.shape[1] // step * step].astype(np.float32)[
        strip.usable
    ]
    slope = np.diff(signal.reshape(len(signal), -1, step).mean(axis=2) if step > 1 else signal)
    fourth, slope = np.square(np.diff(slope, 3)).sum(axis=0), slope[:, 1:-2]
    onsets_s = qrs_onsets_s(strip)

    def peaks(energy: np.ndarray, window_s: tuple[float, float]) -> np.ndarray:
        # A fourth difference starts two samples late.
        at = np.add.outer(onsets_s * hz - 2, np.arange(*np.multiply(window_s, hz)))
        at = at.astype(int).clip(0, len(energy) - 1)
        return at[np.arange(len(at)), energy[at].argmax(axis=1)]

    fine, coarse = uniform_filter1d([fourth, np.square(slope).sum(axis=0)], 5)
    at = np.array([peaks(fine, ATRIAL_WINDOW_S), peaks(fine, VENTRICULAR_WINDOW_S)])
    baseline = median(fine)
    sharp = fine[at] > np.maximum(
        SPIKE_SHARPNESS * maximum_filter1d(coarse, 3)[at], SPIKE_PROMINENCE * baseline
    )
    sharp &= maximum_filter1d(np.abs(slope).max(axis=0), 5)[at] > 0.6 * strip.scale_mv
    if sharp.any(axis=0).sum() >= FEWEST_SPIKES:
        found[sharp] = (at[sharp] + 2) / hz

    fine = uniform_filter1d(fourth, 3)
    at, in_body = peaks(fine, ONSET_WINDOW_S), fine[peaks(fine, PACED_BODY_S)]
    small = strip.wide & (fine[at] > np.maximum(ONSET_OVER_BODY * in_body, ONSET_PROMINENCE * baseline))
    if small.sum() >= max(3, len(small) / 2):
        found[1, small] = (at[small] + 2) / hz
    return found
