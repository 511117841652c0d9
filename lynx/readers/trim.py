"""Find the part of a record that is ECG: not zero padding, and not a calibration pulse."""

import numpy as np

SHORTEST_PADDING_S = 0.1
PULSE_TAIL_S = 2.0
SHORTEST_PULSE_S = 0.08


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

    The tail is a square wave: every lead holds still, except at a few steps that all leads share.
    """
    samples = signal.shape[1]
    tail = signal[~np.isnan(signal[:, -1]), -round(PULSE_TAIL_S * fs) :]
    moves = np.diff(tail, axis=1)
    if not moves.size:
        return samples
    step = (np.abs(moves - moves[0]) < 0.02 * np.abs(moves[0])).all(axis=0)
    ecg = np.flatnonzero((moves != 0).any(axis=0) & ~step)
    if not len(ecg):
        return samples
    square = tail[0, ecg[-1] + 1 :] - tail[0, ecg[-1] + 1 :].min()
    high = square > 0.9 * square.max()
    is_pulse = square.max() >= 0.2 and high.sum() >= SHORTEST_PULSE_S * fs and step[ecg[-1] :].sum() <= 8
    return samples - len(square) if is_pulse else samples
