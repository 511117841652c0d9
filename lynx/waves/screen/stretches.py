"""Stretches without a heartbeat, and strips that repeat. These need no wave to have been found."""

from __future__ import annotations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from lynx.exam import Exam
from lynx.waves.filter import FS, median
from lynx.waves.measurements import PAUSE_S
from lynx.waves.screen.inputs import STEP
from lynx.waves.shapes import repeatability
from lynx.waves.strip import Strip

Span = tuple[float, float]
LOUD_SHARE = 0.25  # of the steepest deflection
FAINT_BEAT = 0.1  # of the second steepest beat
FAINTEST_SLOPE_MV = 0.04
BLOCK, BLOCKS_PER_WINDOW = FS // 2, 5
# Of the slope. It is 1.5 in a sine wave and 3 in noise; beats with a baseline between them have far more.
MOST_KURTOSIS = 4.2
LEAST_LEAD_SHARE = 0.6
FIBRILLATION_HZ, LEAST_BAND_SHARE = (2.4, 9.5), 0.65
FINEST_FIBRILLATION_MV = 0.04  # RMS
FASTEST_ORGANISED_BPM, ALIKE_BEATS = 250, 0.6


def find_pauses(exam: Exam, strip: Strip, slope: np.ndarray, trust_beats: bool) -> list[Span]:
    """In a strip that is mostly empty the beats are lost, or found in noise, so their size is heeded too."""
    events_s = strip.r / FS
    if len(slope) and not trust_beats:
        steepness = median(np.abs(slope[:, ::STEP]).T)
        if len(strip.r) > 1:
            near = steepness.take(strip.r[:, None] // STEP + np.arange(-8, 9), mode="clip").max(axis=1)
            events_s = events_s[near > FAINT_BEAT * np.sort(near)[-2]]
        else:
            least = max(LOUD_SHARE * steepness.max(), FAINTEST_SLOPE_MV * exam.calibrated)
            events_s = np.append(events_s, np.flatnonzero(steepness > least) * STEP / FS)
    elif not len(strip.r):
        return []  # nothing was recorded
    lost_s = np.flatnonzero(np.isnan(exam.signal[0]))
    lost_s = lost_s[np.isnan(exam.signal[:, lost_s]).all(axis=0)] / exam.fs
    edges_s = np.sort(np.concatenate([[0, strip.duration_s], events_s, lost_s])).tolist()
    return [(edges_s[k], edges_s[k + 1]) for k in np.flatnonzero(np.diff(edges_s) >= PAUSE_S)]


def chaotic_span(strip: Strip, slope: np.ndarray, calibrated: bool) -> Span | None:
    """Where most leads swing at 2.4-9.5 Hz with no baseline and no orderly beats."""
    blocks = slope.shape[1] // BLOCK
    if blocks < BLOCKS_PER_WINDOW or not len(slope):
        return None
    power = np.square(slope[:, : blocks * BLOCK : STEP], dtype=np.float64).reshape(len(slope), blocks, -1)
    moments = np.stack([power.mean(axis=2), np.square(power).mean(axis=2)])
    second, fourth = sliding_window_view(moments, BLOCKS_PER_WINDOW, axis=2).mean(axis=3)
    restless = fourth < MOST_KURTOSIS * second**2
    starts = [
        BLOCK * k
        for k in np.flatnonzero(restless.mean(axis=0) >= LEAST_LEAD_SHARE).tolist()
        if _fibrillates(strip, BLOCK * k, BLOCK * (k + BLOCKS_PER_WINDOW), calibrated)
    ]
    return (starts[0] / FS, (starts[-1] + BLOCK * BLOCKS_PER_WINDOW) / FS) if starts else None


def _fibrillates(strip: Strip, start: int, end: int, calibrated: bool) -> bool:
    mv = strip.mv[strip.usable, start:end:STEP]
    if calibrated and median(mv.std(axis=1)) < FINEST_FIBRILLATION_MV:
        return False
    power, hz = np.abs(fft.rfft(mv * np.hanning(mv.shape[1]))) ** 2, fft.rfftfreq(mv.shape[1], STEP / FS)
    low, high = FIBRILLATION_HZ
    share = median(power[:, (hz >= low) & (hz <= high)].sum(axis=1) / (power[:, hz > 1].sum(axis=1) + 1e-30))
    if share < LEAST_BAND_SHARE:
        return False
    r = strip.r[(strip.r >= start) & (strip.r < end)]
    if len(r) < 4 or np.diff([start, *r, end]).max() > FS:
        return True
    alike = median(repeatability(strip.mv[strip.usable], r)) >= ALIKE_BEATS
    return not (alike and 60 * FS / np.diff(r).mean() <= FASTEST_ORGANISED_BPM)


def repeat_misfit(r: np.ndarray, slope: np.ndarray) -> float:
    """How far the typical lead differs from itself some beats later, as a share of its size. Noise counts."""
    inner = r[1:-1] if len(r) > 4 else r  # the strip's ends may cut a beat, which moves its centre
    for beats in range(1, (len(inner) + 1) // 2 + 1 if len(inner) > 2 else 0):
        lags = inner[beats:] - inner[:-beats]
        if len(lags) > 1 and lags.max() - lags.min() <= 1:
            lag = round(lags.mean())
            signal = slope[:, FS // 4 : -FS // 4]
            later = signal[:, lag + 1 : -1 : STEP]
            # The period need not be a whole number of samples, so a blend of three lags is fitted.
            earlier = np.stack([signal[:, k : k - lag - 2 or None : STEP] for k in range(3)], axis=2)
            flat = earlier.reshape(-1, 3).astype(np.float64)
            weights = np.linalg.lstsq(flat.T @ flat, flat.T @ later.ravel())[0]
            misfit = np.square(later - earlier @ weights).sum(axis=1) / (np.square(later).sum(axis=1) + 1e-30)
            return float(np.sqrt(median(misfit)))
    return 1.0
