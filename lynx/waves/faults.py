"""Signs of a bad recording, or of a rhythm that the labels do not fit. The exam is still scored."""

from __future__ import annotations

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from lynx.exam import LEADS, Exam
from lynx.labels import WIDE_QRS_MS
from lynx.waves.beats import typical_peak
from lynx.waves.filter import FS, bridge_gaps, median
from lynx.waves.shapes import beat_windows, detrended
from lynx.waves.strip import P_OFFSET, P_ONSET, QRS_OFFSET, QRS_ONSET, T_OFFSET, Strip

I, II, III, AVR, V5, V6 = map(LEADS.index, ("I", "II", "III", "aVR", "V5", "V6"))  # noqa: E741
CLIPPED_S = 0.03
LOST_S, STILL_S = 0.1, 1.0
NOISY_SHARE = 0.05  # of the QRS's size
LARGEST_QRS_MV = np.repeat([5.0, 9.0], 6)
TYPICAL_QRS_MV = (0.15, 5.0)
SPIKE_HZ = 500
SPIKE_WINDOW_S = (-0.34, -0.02)  # from the centre of the QRS; wide enough for atrial pacing
ONSET_WINDOW_S, PACED_BODY_S = (-0.05, 0.01), (0.04, 0.12)  # from its onset
# A lone spike's fourth difference has 35 times the energy of its first, a step's 20, a QRS's under 13.
SPIKE_SHARPNESS, SPIKE_PROMINENCE = 13, 40
# A small spike is told by its place: it has this many times the energy of the wide QRS, and of the baseline.
ONSET_OVER_BODY, ONSET_PROMINENCE = 2, 10
BLOCK_SHOWS_UNDER_BPM = 60  # at faster rates a blocked P wave hides in the T wave
P_WINDOW = np.arange(-6, 42, 3)  # samples from its onset
LEAST_P_MATCH = 0.6  # the share of a P wave's energy that a second one explains; a U wave's stays below
# Correlations with V5 and V6 that count as inverted, with an inverted P wave, and without P waves for
# a narrow and a wide QRS. A paced one is often negative in V5 and V6.
OPPOSED, OPPOSED_NARROW, OPPOSED_WIDE = -0.2, -0.6, -0.8


def clipped(exam: Exam) -> np.ndarray:
    """(12,) whether a lead dwells at its highest or lowest value, far from its baseline."""
    signal = bridge_gaps(exam.signal)
    found = np.zeros(len(LEADS), bool)
    top, bottom, centre = signal.max(axis=1), signal.min(axis=1), signal.mean(axis=1)
    for rail in (top, bottom):
        at_rail = signal == rail[:, None]
        dwell = (at_rail[:, 1:] & at_rail[:, :-1]).sum(axis=1)
        found |= (dwell >= max(4, CLIPPED_S * exam.fs)) & (np.abs(rail - centre) > 0.25 * (top - bottom))
    return found


def interrupted(exam: Exam) -> np.ndarray:
    """(12,) whether a lead lacks samples, or holds one value, for long enough to hide a beat."""
    step = round(STILL_S * exam.fs / 4)
    quarters = exam.signal[:, : exam.signal.shape[1] // step * step].reshape(len(LEADS), -1, step)
    still = np.ptp(quarters, axis=2) == 0
    stopped = (still[:, :-3] & still[:, 1:-2] & still[:, 2:-1] & still[:, 3:]).any(axis=1)
    return stopped | (np.isnan(exam.signal).sum(axis=1) >= LOST_S * exam.fs)


def noisy(beats: np.ndarray, usable: np.ndarray) -> np.ndarray:
    """(12,) whether a lead's dominant beats (leads, beats, points) scatter widely about their mean."""
    beats = beats - beats.mean(axis=2, keepdims=True)
    mean = beats.mean(axis=1, keepdims=True)
    scatter = median(np.abs(beats - mean).reshape(len(beats), -1))
    size = np.ptp(mean[:, 0], axis=1)
    return scatter > NOISY_SHARE * np.maximum(size, median(size[usable]))


def implausible_amplitude(strip: Strip) -> np.ndarray:
    """(12,) leads too large for a heart, or all of them if the typical one is too large or too small."""
    size = typical_peak(np.abs(strip.mv), FS)
    low, high = TYPICAL_QRS_MV
    return (size > LARGEST_QRS_MV) | (not low <= median(size[strip.usable]) <= high)


def reversed_electrodes(strip: Strip, dominant: np.ndarray, marks: np.ndarray) -> str | None:
    """Which limb cables seem swapped, given the dominant beats and the global marks.

    Leads I and II normally resemble V5 and V6, which no limb swap changes, and have upright P
    waves. A swap of left arm and left leg leaves a normal-looking ECG and is not detected.
    """
    mean = beat_windows(strip.mv, strip.r[dominant]).mean(axis=1)
    mean -= mean.mean(axis=1, keepdims=True)
    size = np.ptp(mean[:3], axis=1)
    if strip.usable[:3].sum() >= 2 and size.min() < 0.08 * median(size):
        return "the right leg's cable with another limb's"
    lateral = mean[[lead for lead in (V5, V6) if strip.usable[lead]]].sum(axis=0)
    likeness = mean @ lateral / (np.linalg.norm(mean, axis=1) * np.linalg.norm(lateral) + 1e-30)
    p = marks[dominant][:, [P_ONSET, P_OFFSET]]
    onsets, offsets = p[~np.isnan(p).any(axis=1)].T
    if len(onsets) > 2:
        p = strip.mv[:, np.linspace(onsets, offsets, 9, axis=1).round().astype(int)]
        inverted = (likeness < OPPOSED) & (median(p.mean(axis=2) - p[..., [0, -1]].mean(axis=2)) < 0)
    elif _wide(marks[dominant]).mean() > 0.5:
        inverted = (likeness < OPPOSED_WIDE) & (likeness[AVR] > 0.3)
    else:
        inverted = likeness < OPPOSED_NARROW
        inverted[II] &= likeness[AVR] > 0  # a left axis inverts II, but seldom aVR as well
    inverted &= strip.usable
    if inverted[II] and (not inverted[I] or likeness[II] < likeness[I] or likeness[III] < 0):
        return "the right arm's cable with the left leg's"
    return "the two arms' cables" if inverted[I] else None


def paced(exam: Exam, strip: Strip, marks: np.ndarray) -> bool:
    """Whether beats follow a deflection that is too brief for a heart to make, given the global marks."""
    step = max(1, round(exam.fs / SPIKE_HZ))
    hz = exam.fs / step
    signal = bridge_gaps(exam.signal)[strip.usable, : exam.signal.shape[1] // step * step].astype(np.float32)
    slope = np.diff(signal.reshape(len(signal), -1, step).mean(axis=2) if step > 1 else signal)
    fourth, slope = np.square(np.diff(slope, 3)).sum(axis=0), slope[:, 1:-2]

    def peaks(energy: np.ndarray, origins: np.ndarray, window_s: tuple[float, float]) -> np.ndarray:
        at = np.add.outer(origins / FS * hz, np.arange(*np.multiply(window_s, hz)))
        at = at.astype(int).clip(0, len(energy) - 1)
        return at[np.arange(len(at)), energy[at].argmax(axis=1)]

    fine, coarse = uniform_filter1d([fourth, np.square(slope).sum(axis=0)], 5)
    at, baseline = peaks(fine, strip.r, SPIKE_WINDOW_S), median(fine)
    sharp = fine[at] > np.maximum(
        SPIKE_SHARPNESS * maximum_filter1d(coarse, 3)[at], SPIKE_PROMINENCE * baseline
    )
    tall = maximum_filter1d(np.abs(slope).max(axis=0), 5)[at] > 0.6 * strip.scale_mv

    onsets = marks[_wide(marks), QRS_ONSET] - 2 * FS / hz  # a fourth difference starts two samples late
    fine = uniform_filter1d(fourth, 3)
    at_onset, in_body = (fine[peaks(fine, onsets, window_s)] for window_s in (ONSET_WINDOW_S, PACED_BODY_S))
    small = at_onset > np.maximum(ONSET_OVER_BODY * in_body, ONSET_PROMINENCE * baseline)
    return bool(np.sum(sharp & tall) >= 3 or small.sum() >= max(3, len(marks) / 2))


def _wide(marks: np.ndarray) -> np.ndarray:
    return marks[:, QRS_OFFSET] - marks[:, QRS_ONSET] >= WIDE_QRS_MS / 1000 * FS


def blocked_p_waves(strip: Strip, marks: np.ndarray) -> bool:
    """Whether most pauses hold a copy of the P wave that no QRS follows, given the global marks."""
    if (strip.heart_rate_bpm or np.inf) >= BLOCK_SHOWS_UNDER_BPM:
        return False
    onsets = marks[marks[:, P_ONSET] > -P_WINDOW[0], P_ONSET].round().astype(int)
    starts = marks[:-1, T_OFFSET] - 0.05 * FS
    ends = np.fmin(marks[1:, P_ONSET], marks[1:, QRS_ONSET]) - 0.25 * FS
    roomy, needed = ends > starts, max(2, len(starts) / 2)
    if len(onsets) < max(3, needed) or roomy.sum() < needed:
        return False

    def windows(at: np.ndarray) -> np.ndarray:
        return detrended(strip.mv.take(at[:, None] + P_WINDOW, axis=1, mode="clip")[strip.usable])

    usual = median(windows(onsets).transpose(0, 2, 1))[:, None]
    pauses = [np.arange(int(start), int(end) + 1, 2) for start, end in np.c_[starts, ends][roomy]]
    misfits = np.array([np.square(windows(at) - usual).sum(axis=(0, 2)).min() for at in pauses])
    return bool(np.sum(misfits < (1 - LEAST_P_MATCH) * np.square(usual).sum()) >= needed)
