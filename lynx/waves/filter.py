"""The 0.5-40 Hz signal at 300 Hz, on which beats, boundaries and graph nodes all lie."""

import math
from fractions import Fraction
from functools import lru_cache

import numpy as np
from scipy import fft

FS = 300
BAND_HZ = (0.5, 40.0)
STOP_HZ = 48.0
PAD_S = 1.5  # the high-pass response has died away by then


def band_pass(signal: np.ndarray, fs: float) -> np.ndarray:
    """(leads, samples) at `fs` -> float32 at 300 Hz, in the same unit. Absent leads become zeros.

    The gain is that of the paper's zero-phase fourth-order Butterworth, then tapered to nothing
    between 40 and 48 Hz. Mains hum would otherwise add a turning point every 10 ms, and a 100 Hz
    recording would give other graphs than its 500 Hz twin.
    """
    signal = bridge_gaps(signal)
    samples = signal.shape[1]
    # Whole seconds hold a whole number of samples at both rates.
    padded_s = fft.next_fast_len(math.ceil(samples / fs + 2 * PAD_S), real=True)
    size = round(padded_s * fs)
    centred = (signal - signal.mean(axis=1, keepdims=True)).astype(np.float32)
    after = (size - samples) // 2
    padded = np.pad(centred, ((0, 0), (size - samples - after, after)), mode="reflect")
    spectrum = fft.rfft(np.roll(padded, samples + after, axis=1))
    gain = _gain(padded_s)[: spectrum.shape[1]] * np.float32(padded_s * FS / size)
    out = fft.irfft(spectrum[:, : len(gain)] * gain, padded_s * FS)
    return np.ascontiguousarray(out[:, : max(1, round(samples * FS / fs))])


@lru_cache
def _gain(padded_s: int) -> np.ndarray:
    low, high = BAND_HZ
    hz = np.arange(round(STOP_HZ * padded_s)) / padded_s
    butterworth = hz**8 / (hz**8 + low**8) / (1 + (hz / high) ** 8)
    taper = np.cos(np.clip((hz - high) / (STOP_HZ - high), 0, 1) * np.pi / 2) ** 2
    return (butterworth * taper).astype(np.float32)


def paper_band_pass(signal: np.ndarray, fs: float) -> np.ndarray:
    """The paper's filter to the letter: Butterworth forwards and backwards, then resampling; float64."""
    from scipy.signal import butter, resample_poly, sosfiltfilt  # a slow import that only this path needs

    signal = bridge_gaps(signal)
    band = butter(4, (BAND_HZ[0], min(BAND_HZ[1], 0.45 * fs)), "bandpass", fs=fs, output="sos")
    filtered = sosfiltfilt(band, signal, padlen=min(27, signal.shape[1] - 1))
    ratio = Fraction(FS / fs).limit_denominator(2000)
    return resample_poly(filtered, ratio.numerator, ratio.denominator, axis=-1)


def bridge_gaps(signal: np.ndarray) -> np.ndarray:
    """Join the ends of each run of NaN with a line, so that one lost sample does not blank a lead."""
    missing = np.isnan(signal)
    if not missing.any():
        return signal
    out = np.where(missing, 0.0, signal)
    for lead, lost in zip(out, missing, strict=True):
        if lost.any() and not lost.all():
            lead[lost] = np.interp(np.flatnonzero(lost), np.flatnonzero(~lost), lead[~lost])
    return out


def amplitude_scale(mv: np.ndarray) -> float:
    """The paper's normaliser: the median over the given leads of their 95th-percentile magnitude."""
    if not len(mv):
        return 1.0
    magnitude = np.sort(np.abs(mv), axis=1)  # a vectorised sort beats np.percentile's selection fivefold
    below, share = divmod(0.95 * (mv.shape[1] - 1), 1)
    pair = magnitude[:, int(below) : int(below) + 2]
    return float(median(pair[:, 0] * (1 - share) + pair[:, -1] * share)) or 1.0


def median(values: np.ndarray) -> np.ndarray:
    """Along the last axis, which is not empty and holds no NaN. At our sizes np.median is far slower."""
    ranked, count = np.sort(values), values.shape[-1]
    return (ranked[..., (count - 1) // 2] + ranked[..., count // 2]) / 2
