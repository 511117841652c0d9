"""From the network's wave probabilities to ordered boundaries, one set for each lead and beat."""

import numpy as np

from lynx.support.compiled import compiled
from lynx.waves.filter import FS
from lynx.waves.strip import MARKS, P_OFFSET, P_ONSET, QRS_OFFSET, QRS_ONSET, T_OFFSET, T_ONSET

P, QRS, T = range(3)
MARK_COUNT = len(MARKS)
QRS_REACH = round(0.17 * FS)  # either side of the beat's centre
LONGEST_PR = round(0.6 * FS)
LONGEST_ST_T = round(0.7 * FS)
SHORTEST_WAVE = 0.025 * FS
LIKELY = 0.3
EDGE_BAND = 0.1  # a boundary is the mean position of a rise from this share of the peak to its complement


@compiled
def find_boundaries(probabilities: np.ndarray, r: np.ndarray) -> np.ndarray:
    """(leads, samples, 3) -> (leads, beats, marks) in samples; NaN if absent. T may overlap the next P."""
    leads, samples, _ = probabilities.shape
    marks = np.full((leads, len(r), MARK_COUNT), np.nan)
    last = samples - 1.0
    for lead in range(leads):
        p, qrs, t = probabilities[lead, :, P], probabilities[lead, :, QRS], probabilities[lead, :, T]
        own = marks[lead]
        starts, ends = r.astype(np.float64), r.astype(np.float64)  # of each QRS, or its centre if not found
        for k in range(len(r)):
            low = max(r[k] - QRS_REACH, (r[k - 1] + r[k]) / 2 if k else 0.0)
            high = min(r[k] + QRS_REACH, (r[k] + r[k + 1]) / 2 if k + 1 < len(r) else last)
            onset, offset = _wave(qrs, low, high)
            if onset < offset:
                starts[k], ends[k] = own[k, QRS_ONSET], own[k, QRS_OFFSET] = onset, offset
        following = last
        for k in range(len(r) - 1, -1, -1):
            if np.isnan(own[k, QRS_ONSET]):
                following = starts[k]
                continue
            own[k, T_ONSET], own[k, T_OFFSET] = _wave(t, ends[k], min(following, ends[k] + LONGEST_ST_T))
            low = max(starts[k] - LONGEST_PR, ends[k - 1] if k else 0.0)
            onset, offset = _wave(p, low, starts[k])
            while onset < offset:  # of two P waves, the later one conducts
                own[k, P_ONSET], own[k, P_OFFSET] = onset, offset
                onset, offset = _wave(p, offset + SHORTEST_WAVE, starts[k])
            following = starts[k]
    return marks


@compiled
def _wave(probability: np.ndarray, low: float, high: float) -> tuple[float, float]:
    """The onset and offset of the likeliest wave between two positions, or NaN."""
    first, last = int(np.ceil(low)), int(high)
    best, total, start, left, right = 0.0, 0.0, first, 0, -1
    for at in range(first, last + 1):  # the run with the greatest sum, so that a brief dip does not split it
        if total <= 0:
            total, start = 0.0, at
        total += probability[at] - LIKELY
        if total > best:
            best, left, right = total, start, at
    if right - left < SHORTEST_WAVE:
        return np.nan, np.nan
    top = left + int(np.argmax(probability[left : right + 1]))
    onset, offset = _edge(probability, top, left, first, -1), _edge(probability, top, right, last, 1)
    return low if onset < first else onset, high if offset > last else offset


@compiled
def _edge(probability: np.ndarray, top: int, end: int, limit: int, step: int) -> float:
    """Where the wave whose likeliest sample is `top` ends: the area under its flank, made monotonic."""
    area, height = 0.5, 0.0
    for at in range(end, top, -step):
        height = max(height, _share(probability[at] / probability[top]))
        area += height
    height = 1.0
    for at in range(end + step, limit + step, step):
        height = min(height, _share(probability[at] / probability[top]))
        area += height
    return top + step * area


@compiled
def _share(of_peak: float) -> float:
    return min(max((of_peak - EDGE_BAND) / (1 - 2 * EDGE_BAND), 0.0), 1.0)
