"""Pacing spikes, from the recording at its own rate: the filter would blunt them."""

from __future__ import annotations

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from lynx.exam import Exam
from lynx.support.compiled import compiled
from lynx.waves.filter import FS, bridge_gaps, median
from lynx.waves.strip import QRS_ONSET, Strip

SPIKE_HZ = 500
# From the onset of the QRS: where a spike that paces the atria lies, and one that paces the ventricles.
ATRIAL_WINDOW_S, VENTRICULAR_WINDOW_S = (-0.32, -0.07), (-0.06, 0.04)
ONSET_WINDOW_S, PACED_BODY_S = (-0.05, 0.01), (0.04, 0.12)
BEFORE_CENTRE_S = 0.025
USUAL_ONSET_S = 0.05  # before the centre of a QRS that was not delineated
# A lone spike's fourth difference has 35 times the energy of its first, a step's 20, a QRS's under 13.
SPIKE_SHARPNESS, SPIKE_PROMINENCE = 13, 40
# A small spike is told by its place: it has this many times the energy of the wide QRS, and of the baseline.
ONSET_OVER_BODY, ONSET_PROMINENCE = 2, 10
FEWEST_SPIKES = 2  # and so few may be a recorder's glitches, unless each starts a wide QRS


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
    signal = bridge_gaps(exam.signal)
    if step > 1:
        signal = signal[:, : signal.shape[1] // step * step].reshape(len(signal), -1, step).mean(axis=2)
    fourth, first, steepest = _differences(signal, np.flatnonzero(strip.usable))
    onsets_s = qrs_onsets_s(strip)

    def peaks(energy: np.ndarray, window_s: tuple[float, float]) -> np.ndarray:
        # A fourth difference starts two samples late.
        at = np.add.outer(onsets_s * hz - 2, np.arange(*np.multiply(window_s, hz)))
        at = at.astype(int).clip(0, len(energy) - 1)
        return at[np.arange(len(at)), energy[at].argmax(axis=1)]

    fine, coarse = uniform_filter1d([fourth, first], 5)
    at = np.array([peaks(fine, ATRIAL_WINDOW_S), peaks(fine, VENTRICULAR_WINDOW_S)])
    baseline = median(fine)
    sharp = fine[at] > np.maximum(
        SPIKE_SHARPNESS * maximum_filter1d(coarse, 3)[at], SPIKE_PROMINENCE * baseline
    )
    sharp &= maximum_filter1d(steepest, 5)[at] > 0.6 * strip.scale_mv
    # At 100 Hz a narrow QRS can be as sharp as a spike, which would come well before its centre.
    sharp[1] &= ~strip.narrow | ((at[1] + 2) / hz < strip.r / FS - BEFORE_CENTRE_S)
    if sharp.any(axis=0).sum() > FEWEST_SPIKES or np.sum(sharp[1] & ~strip.narrow) >= FEWEST_SPIKES:
        found[sharp] = (at[sharp] + 2) / hz

    fine = uniform_filter1d(fourth, 3)
    at, in_body = peaks(fine, ONSET_WINDOW_S), fine[peaks(fine, PACED_BODY_S)]
    small = strip.wide & (fine[at] > np.maximum(ONSET_OVER_BODY * in_body, ONSET_PROMINENCE * baseline))
    if small.sum() >= max(3, len(small) / 2):
        found[1, small] = (at[small] + 2) / hz
    return found


@compiled
def _differences(signal: np.ndarray, leads: np.ndarray) -> np.ndarray:
    """(3, samples - 4) over the leads: the fourth difference's energy, the first's, and the largest first."""
    out = np.zeros((3, signal.shape[1] - 4))
    for lead in leads:
        x = signal[lead]
        for at in range(out.shape[1]):
            first = x[at + 2] - x[at + 1]
            out[0, at] += (x[at] - 4 * x[at + 1] + 6 * x[at + 2] - 4 * x[at + 3] + x[at + 4]) ** 2
            out[1, at] += first**2
            out[2, at] = max(out[2, at], abs(first))
    return out
