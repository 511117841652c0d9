"""Signs of a bad recording. Each only raises a suspicion: the exam is still scored."""

from __future__ import annotations

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from lynx.exam import LEADS, Exam
from lynx.waves.beats import typical_peak
from lynx.waves.filter import FS, bridge_gaps
from lynx.waves.shapes import beat_windows
from lynx.waves.strip import P_OFFSET, P_ONSET, Strip

I, II, III, V5, V6 = (LEADS.index(lead) for lead in ("I", "II", "III", "V5", "V6"))  # noqa: E741
CLIPPED_S = 0.03
LOST_S, STILL_S = 0.1, 1.0
NOISY_SHARE = 0.05  # of the QRS's size
LARGEST_QRS_MV = np.repeat([5.0, 9.0], 6)
TYPICAL_QRS_MV = (0.15, 5.0)
SPIKE_HZ = 500
SPIKE_WINDOW_S = (-0.34, -0.02)  # from the centre of the QRS; wide enough for atrial pacing
# A lone spike's fourth difference has 35 times the energy of its first, a step's 20, a QRS's under 13.
SPIKE_SHARPNESS, SPIKE_PROMINENCE = 13, 40
# Correlations with V5 and V6 that count as inverted, with an inverted P wave and without P waves.
OPPOSED, OPPOSED_ALONE = -0.2, -0.8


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
    scatter = np.median(np.abs(beats - mean).reshape(len(beats), -1), axis=1)
    size = np.ptp(mean[:, 0], axis=1)
    return scatter > NOISY_SHARE * np.maximum(size, np.median(size[usable]))


def implausible_amplitude(strip: Strip) -> np.ndarray:
    """(12,) leads too large for a heart, or all of them if the typical one is too large or too small."""
    size = typical_peak(np.abs(strip.mv), FS)
    low, high = TYPICAL_QRS_MV
    return (size > LARGEST_QRS_MV) | (not low <= np.median(size[strip.usable]) <= high)


def reversed_electrodes(strip: Strip, dominant: np.ndarray, marks: np.ndarray) -> str | None:
    """Which limb cables seem swapped, given the dominant beats and the global marks.

    Leads I and II normally resemble V5 and V6, which no limb swap changes, and have upright P
    waves. A swap of left arm and left leg leaves a normal-looking ECG and is not detected.
    """
    mean = beat_windows(strip.mv, strip.r[dominant]).mean(axis=1)
    mean -= mean.mean(axis=1, keepdims=True)
    size = np.ptp(mean[:3], axis=1)
    if strip.usable[:3].sum() >= 2 and size.min() < 0.08 * np.median(size):
        return "the right leg's cable with another limb's"
    lateral = mean[[lead for lead in (V5, V6) if strip.usable[lead]]].sum(axis=0)
    likeness = mean @ lateral / (np.linalg.norm(mean, axis=1) * np.linalg.norm(lateral) + 1e-30)
    p = marks[dominant][:, [P_ONSET, P_OFFSET]]
    onsets, offsets = p[~np.isnan(p).any(axis=1)].T
    p = strip.mv[:, np.linspace(onsets, offsets, 9, axis=1).round().astype(int)]
    p_height = np.median(p.mean(axis=2) - p[..., [0, -1]].mean(axis=2), axis=1) if p.shape[1] > 2 else None
    if p_height is None:  # aVR must then be inverted too, which an axis deviation seldom does
        inverted = (likeness < OPPOSED_ALONE) & (likeness[LEADS.index("aVR")] > 0.3)
    else:
        inverted = (likeness < OPPOSED) & (p_height < 0)
    inverted &= strip.usable
    if inverted[II] and (not inverted[I] or likeness[II] < likeness[I] or likeness[III] < 0):
        return "the right arm's cable with the left leg's"
    return "the two arms' cables" if inverted[I] else None


def paced(exam: Exam, strip: Strip) -> bool:
    """Whether three beats or more follow a deflection that is too brief for a heart to make."""
    step = max(1, round(exam.fs / SPIKE_HZ))
    signal = bridge_gaps(exam.signal)[strip.usable, : exam.signal.shape[1] // step * step]
    slope = np.diff(signal.reshape(len(signal), -1, step).mean(axis=2)).astype(np.float32)
    differences = np.diff(slope, 3), slope[:, 1:-2]
    fine, coarse = (uniform_filter1d(np.square(values).sum(axis=0), 5) for values in differences)
    hz = exam.fs / step
    before = np.add.outer(strip.r / FS * hz, np.arange(*np.multiply(SPIKE_WINDOW_S, hz)))
    before = before.astype(int).clip(0, len(fine) - 1)
    at = before[np.arange(len(before)), fine[before].argmax(axis=1)]
    sharp = fine[at] > SPIKE_SHARPNESS * maximum_filter1d(coarse, 3)[at]
    tall = maximum_filter1d(np.abs(slope[:, 1:-2]).max(axis=0), 5)[at] > 0.6 * strip.scale_mv
    return bool(np.sum(sharp & tall & (fine[at] > SPIKE_PROMINENCE * np.median(fine))) >= 3)
