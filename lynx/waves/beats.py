"""Beats, found once from all usable leads. Only energy is used, so polarity cannot matter."""

from __future__ import annotations

from functools import lru_cache

import numpy as np
from scipy import fft
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from lynx.waves.filter import FS

STEP = 3  # the band-passed signal loses nothing at a third of its rate
HZ = FS // STEP
QRS_BAND_HZ = (7.0, 22.0)  # above P and T, below most muscle noise and most of a pacing spike
REFRACTORY_S = 0.2
LONGEST_RR_S = 2.0
HALF_QRS_S = 0.12
EDGE_S = 0.03  # a complex centred this near an end of the strip is half lost
# Heights are shares of a typical beat's.
FAINTEST = 0.22
T_REACH_S, P_REACH_S, SHADOW = 0.48, 0.36, 0.5


def find_beats(energy: np.ndarray, lead_weights: np.ndarray) -> np.ndarray:
    """Some leads' `qrs_energy` -> the centre of each QRS, in samples of the band-passed signal."""
    if not len(energy) or energy.shape[1] < HZ // 2:
        return np.zeros(0, np.int64)
    envelope = np.sqrt(np.maximum(uniform_filter1d(energy, 7), 0))
    level, floor = typical_peak(envelope), _floor(envelope)
    level = np.maximum(level, 1.01 * floor + 1e-12)
    weights = lead_weights * (1 - floor / level) ** 2
    weights = weights / weights.sum()
    # Capping and the square root give each lead a vote: an artefact in a few cannot outshout the rest.
    votes = np.sqrt(np.clip((envelope - floor[:, None]) / (level - floor)[:, None], 0, 1.3))
    peaks = _pick((weights @ votes) ** 2)
    centres = _centres(weights @ np.minimum(energy / level[:, None] ** 2, 4), peaks)
    r = np.round(centres * STEP).astype(np.int64)
    return r[(r >= EDGE_S * FS) & (r < energy.shape[1] * STEP - EDGE_S * FS)]


def qrs_energy(mv: np.ndarray) -> np.ndarray:
    """The squared magnitude of each lead's analytic signal in the QRS band, at `HZ`."""
    coarse = mv[:, ::STEP].astype(np.float32)
    samples, pad = coarse.shape[1], HZ // 2
    size = fft.next_fast_len(samples + 2 * pad, real=True)
    padded = np.pad(coarse, ((0, 0), (pad, size - samples - pad)), mode="edge")
    analytic = fft.ifft(fft.rfft(padded) * _qrs_gain(size), size)[:, pad : pad + samples]
    return analytic.real**2 + analytic.imag**2


@lru_cache
def _qrs_gain(size: int) -> np.ndarray:
    low, high = QRS_BAND_HZ
    hz = fft.rfftfreq(size, 1 / HZ)
    return (hz**4 / (hz**4 + low**4) / (1 + (hz / high) ** 6)).astype(np.float32)


def typical_peak(values: np.ndarray, fs: float = HZ) -> np.ndarray:
    """The median of the maxima of stretches long enough to hold a beat each, along the last axis."""
    samples = values.shape[-1]
    stretches = max(1, round(samples / (LONGEST_RR_S * fs)))
    maxima = np.maximum.reduceat(values, np.arange(stretches) * samples // stretches, axis=-1)
    return np.sort(maxima)[..., stretches // 2]


def beat_contrast(energy: np.ndarray, r: np.ndarray) -> np.ndarray:
    """(leads,) the energy at a typical beat over that between beats: about 5 in noise, 2,000 in an ECG."""
    return np.median(energy[:, r // STEP], axis=1) / (_floor(energy) + 1e-20)


def _floor(values: np.ndarray) -> np.ndarray:
    return np.sort(values)[:, values.shape[1] // 5]


def _pick(strength: np.ndarray) -> np.ndarray:
    """The peaks that are neither faint nor the P or T wave of a much taller neighbour."""
    tall = strength > FAINTEST * typical_peak(strength)
    candidates = np.flatnonzero(tall & (strength == maximum_filter1d(strength, 11)))
    kept: list[int] = []
    for at in candidates[np.argsort(-strength[candidates], kind="stable")].tolist():
        for other in kept:
            after_s = (at - other) / HZ
            shadowed = -P_REACH_S < after_s < T_REACH_S and strength[at] < SHADOW * strength[other]
            if shadowed or abs(after_s) < REFRACTORY_S:
                break
        else:
            kept.append(at)
    return np.sort(np.array(kept, np.int64))


def _centres(energy: np.ndarray, peaks: np.ndarray) -> np.ndarray:
    """Slide to each centroid, which stays put where the peak of a notched QRS hops between its lobes."""
    reach = round(HALF_QRS_S * HZ)
    near = peaks[:, None] + np.arange(-2 * reach, 2 * reach + 1)
    mass = np.pad(energy, 2 * reach)[near + 2 * reach] + 1e-12
    centres = peaks.astype(float)
    for _ in range(3):
        weight = mass * np.maximum(1 - np.square(np.square((near - centres[:, None]) / reach)), 0)
        centres = (weight * near).sum(axis=1) / weight.sum(axis=1)
    return centres[np.diff(centres, prepend=-np.inf) > 0.75 * REFRACTORY_S * HZ]
