"""Signs of a bad recording. The exam is still scored."""

from __future__ import annotations

import numpy as np

from lynx.exam import LEADS, Exam
from lynx.waves.beats import typical_peak
from lynx.waves.filter import FS, bridge_gaps, median
from lynx.waves.shapes import beat_windows
from lynx.waves.strip import P_OFFSET, P_ONSET, Strip

I, II, III, AVR, V5, V6 = map(LEADS.index, ("I", "II", "III", "aVR", "V5", "V6"))  # noqa: E741
CLIPPED_S = 0.03
LOST_S, STILL_S = 0.1, 1.0
NOISY_SHARE = 0.05  # of the QRS's size
LARGEST_QRS_MV = np.repeat([5.0, 9.0], 6)
TYPICAL_QRS_MV = (0.15, 5.0)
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


def reversed_electrodes(strip: Strip, dominant: np.ndarray, steady_pr: bool) -> str | None:
    """Which limb cables seem swapped, given the dominant beats.

    Leads I and II normally resemble V5 and V6, which no limb swap changes, and have upright P
    waves. A swap of left arm and left leg leaves a normal-looking ECG and is not detected.
    """
    mean = beat_windows(strip.mv, strip.r[dominant]).mean(axis=1)
    mean -= mean.mean(axis=1, keepdims=True)
    size = np.ptp(mean[:3], axis=1)
    recorded = not {strip.dead.get(lead) for lead in LEADS[:3]} & {"missing", "incomplete"}
    if recorded and strip.usable[:3].sum() >= 2 and size.min() < 0.08 * median(size):
        return "the right leg's cable with another limb's"
    lateral = mean[[lead for lead in (V5, V6) if strip.usable[lead]]].sum(axis=0)
    likeness = mean @ lateral / (np.linalg.norm(mean, axis=1) * np.linalg.norm(lateral) + 1e-30)
    p = strip.global_marks[dominant][:, [P_ONSET, P_OFFSET]]
    onsets, offsets = p[~np.isnan(p).any(axis=1)].T
    if steady_pr and len(onsets) > 2:
        p = strip.mv[:, np.linspace(onsets, offsets, 9, axis=1).round().astype(int)]
        inverted = (likeness < OPPOSED) & (median(p.mean(axis=2) - p[..., [0, -1]].mean(axis=2)) < 0)
    elif lateral.max() < -lateral.min():
        return None  # as in a fascicular block: an upright lead I then opposes V5 and V6 by rights
    elif strip.wide[dominant].mean() > 0.5:
        inverted = (likeness < OPPOSED_WIDE) & (likeness[AVR] > 0.3)
    else:
        inverted = likeness < OPPOSED_NARROW
        inverted[II] &= likeness[AVR] > 0  # a left axis inverts II, but seldom aVR as well
    inverted &= strip.usable
    if inverted[II] and (not inverted[I] or likeness[II] < likeness[I] or likeness[III] < 0):
        return "the right arm's cable with the left leg's"
    return "the two arms' cables" if inverted[I] else None
