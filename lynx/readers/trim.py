"""Find the part of a record that is ECG: not zero padding, and not a calibration pulse."""

import numpy as np

SHORTEST_PADDING_S = 0.1
PULSE_TAIL_S = 2.0
SHORTEST_PULSE_S = 0.08
MOST_JITTER_MV = 0.02
_INDEPENDENT = [0, 1, *range(6, 12)]


def unpadded(signal: np.ndarray, fs: float, always_padded: bool = False) -> slice:
    """The samples between the runs, at either end, in which every lead is zero or empty."""
    live = np.flatnonzero((np.abs(signal) > 0).any(axis=0))
    samples = signal.shape[1]
    if len(live) < 2:
        return slice(0, samples)
    # A noise-free trace also rests at zero between its beats; padding is much longer than that.
    shortest = 0 if always_padded else max(SHORTEST_PADDING_S * fs, 2 * np.diff(live).max())
    first, stop = int(live[0]), int(live[-1]) + 1
    return slice(first if first >= shortest else 0, stop if samples - stop >= shortest else samples)


def before_pulse(signal: np.ndarray, fs: float) -> int:
    """Where the calibration tail starts, or the length of `signal` if it has none.

    The tail is a square wave that all leads share, but for their levels and the jitter of rounding.
    """
    samples = signal.shape[1]
    stored = signal[_INDEPENDENT, -round(PULSE_TAIL_S * fs) :]  # a computed lead's pulse has another height
    tail = stored[~np.isnan(stored[:, -1])]
    if not tail.size:
        return samples
    tail = tail - tail[:, -1:]
    steps = np.abs(np.diff(tail[:, -round(SHORTEST_PULSE_S * fs) :]))
    jitter = steps[steps <= MOST_JITTER_MV].max(initial=0)
    tolerance = 2.1 * jitter + 1e-9
    ecg = np.flatnonzero(~(np.ptp(tail, axis=0) <= tolerance + 0.02 * np.abs(tail[0])))
    if not len(ecg):
        return samples
    square = tail[0, ecg[-1] + 1 :]
    is_high = square > (square.min() + square.max()) / 2
    if not SHORTEST_PULSE_S * fs <= is_high.sum() < len(square):
        return samples
    low, high = np.median(square[~is_high]), np.median(square[is_high])  # resampling makes the edges ring
    is_level = np.abs(square - np.where(is_high, high, low)) < 0.1 * (high - low)
    return samples - len(square) if high - low >= 0.2 and is_level.mean() > 0.9 else samples
