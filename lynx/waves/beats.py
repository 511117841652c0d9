"""Beats, found once from all usable leads. Only energy is used, so polarity cannot matter."""

from __future__ import annotations

from functools import lru_cache

import numpy as np
from scipy import fft
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from lynx.waves.filter import FS, median

STEP = 3  # the band-passed signal loses nothing at a third of its rate
HZ = FS // STEP
QRS_BAND_HZ = (7.0, 22.0)  # above P and T, below most muscle noise
SPIKE_BAND_HZ = (34.0, 9.0)  # centre and half-width; a pacing spike is as strong here as in the QRS band
SPIKE_SHARPNESS = (0.5, 0.7)  # the ratio of the two bands: a narrow QRS stays below, a spike lies above
# A giant atrial spike that the recorder blunted is still this sharp, and this much sharper than its QRS.
LEADING_SHARPNESS, LEADING_RATIO = 0.38, 1.45
LONGEST_AV_DELAY_S, SHORTEST_ESCAPE_S = 0.33, 0.4
REFRACTORY_S = 0.2
LONGEST_RR_S = 2.0
HALF_QRS_S = 0.12
EDGE_S = 0.03  # a complex centred this near an end of the strip is half lost
# Heights are shares of a typical beat's.
FAINTEST = 0.22
# Seconds from a beat, and the share of its height below which a peak there is its P wave or its T wave.
SHADOW = ((-0.4, -0.28, 0.3, 0.55), (0.22, 0.5, 0.5, 0.22))
LATEST_PEAKED_T_S, BLUNT_SHARE = 0.38, 0.3  # a peaked T can be nearly as tall as a QRS, but never as steep
STEADY_SHARE = 0.12  # by which the intervals of a regular rhythm may differ
# An ectopic beat is this many times as strong as what most beats have at the same delay.
ECTOPIC_RATIO, MOST_BEATS = 3, 0.6


def find_beats(energies: np.ndarray, lead_weights: np.ndarray) -> np.ndarray:
    """Some leads' `band_energies` -> the centre of each QRS, in samples of the band-passed signal."""
    _, leads, samples = energies.shape
    if not leads or samples < HZ // 2:
        return np.zeros(0, np.int64)
    smooth = np.maximum(uniform_filter1d(energies, 7), 0)
    envelope = np.sqrt(smooth[0])
    floor = _floor(envelope)
    level = np.maximum(typical_peak(envelope), 1.01 * floor + 1e-12)
    weights = lead_weights * (1 - floor / level) ** 2
    weights = weights / weights.sum()
    in_qrs_band, in_spike_band = _over_leads(weights / level**2, smooth)
    sharpness = maximum_filter1d(np.sqrt(in_spike_band / (in_qrs_band + 0.02)), 7)
    unspiked = np.interp(sharpness, SPIKE_SHARPNESS, (1, 0.25))
    # Capping and the square root give each lead a vote: an artefact in a few cannot outshout the rest.
    votes = np.sqrt(np.clip((envelope - floor[:, None]) / (level - floor)[:, None], 0, 1.3))
    peaks = _pick(_over_leads(weights, votes) ** 2 * unspiked, maximum_filter1d(in_spike_band, 9))
    peaks = peaks[~_atrial_spikes(peaks, sharpness[peaks])]
    capped = np.minimum(energies[0] / level[:, None] ** 2, 4)
    centres = _centres(_over_leads(weights, capped) * unspiked**2, peaks)
    r = np.round(centres * STEP).astype(np.int64)
    return r[(r >= EDGE_S * FS) & (r < samples * STEP - EDGE_S * FS)]


def band_energies(mv: np.ndarray) -> np.ndarray:
    """(2, leads, samples at `HZ`): the analytic signal's energy in the QRS band and in the spike band."""
    coarse = mv[:, ::STEP].astype(np.float32)
    samples, pad = coarse.shape[1], HZ // 2
    size = fft.next_fast_len(samples + 2 * pad, real=True)
    padded = np.pad(coarse, ((0, 0), (pad, size - samples - pad)), mode="reflect", reflect_type="odd")
    analytic = fft.ifft(fft.rfft(padded) * _gains(size), size)[..., pad : pad + samples]
    return analytic.real**2 + analytic.imag**2


@lru_cache
def _gains(size: int) -> np.ndarray:
    (low, high), (centre, width) = QRS_BAND_HZ, SPIKE_BAND_HZ
    hz = fft.rfftfreq(size, 1 / HZ)
    qrs, spike = hz**4 / (hz**4 + low**4) / (1 + (hz / high) ** 6), np.exp(-(((hz - centre) / width) ** 2))
    return np.array([qrs, spike], np.float32)[:, None]


def typical_peak(values: np.ndarray, fs: float = HZ) -> np.ndarray:
    """The median of the maxima of stretches long enough to hold a beat each, along the last axis."""
    samples = values.shape[-1]
    stretches = max(1, round(samples / (LONGEST_RR_S * fs)))
    maxima = np.maximum.reduceat(values, np.arange(stretches) * samples // stretches, axis=-1)
    return np.sort(maxima)[..., stretches // 2]


def beat_contrast(energy: np.ndarray, r: np.ndarray) -> np.ndarray:
    """(leads,) the energy at a typical beat over that between beats: about 5 in noise, 2,000 in an ECG."""
    return median(energy[:, r // STEP]) / (_floor(energy) + 1e-20)


def _floor(values: np.ndarray) -> np.ndarray:
    return np.sort(values)[:, values.shape[1] // 5]


def _pick(strength: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The peaks that are neither faint nor a neighbour's P or T. `edges` is the energy of steep edges."""
    typical = typical_peak(strength)
    tall = strength > FAINTEST * typical
    candidates = np.flatnonzero(tall & (strength == maximum_filter1d(strength, 11)))
    if not len(candidates):
        return candidates
    candidates = candidates[np.argsort(-strength[candidates], kind="stable")]
    heights, after_s = strength[candidates], (candidates - candidates[:, None]) / HZ
    hides = (np.abs(after_s) < REFRACTORY_S) | (
        heights < heights[:, None] * np.interp(after_s, *SHADOW, 0, 0)
    )
    blunt = edges[candidates] < BLUNT_SHARE**2 * edges[candidates, None]
    hides |= blunt & (after_s > 0) & (after_s < LATEST_PEAKED_T_S)
    # The strip may start with the T wave of a beat that it does not show.
    lesser = heights < 0.65 * typical
    kept = ~(lesser & (candidates < LATEST_PEAKED_T_S * HZ) & (blunt[~lesser].mean(axis=0) > 0.7))
    for k in range(len(candidates)):
        if kept[k]:
            kept[k + 1 :] &= ~hides[k, k + 1 :]
    beats = np.sort(candidates[kept])
    return np.union1d(beats, _early_ectopic_beats(beats, candidates[~kept], strength))


def _early_ectopic_beats(beats: np.ndarray, hidden: np.ndarray, strength: np.ndarray) -> np.ndarray:
    """At a fast rate a broad ectopic beat comes when a T wave might. `hidden` runs from tall to faint.

    It takes the place of one beat of a regular rhythm, and most beats have nothing like it after them.
    """
    if len(beats) < 3:
        return beats[:0]
    found, rr = [], np.diff(beats)
    usual = median(rr)
    steady = np.pad(np.abs(rr / usual - 1) < STEADY_SHARE, 1, constant_values=True)
    for k in np.flatnonzero(steady[:-2] & steady[2:] & (np.abs(rr / 2 / usual - 1) < STEADY_SHARE)):
        delays = hidden - beats[k]
        early = delays[(delays > REFRACTORY_S * HZ) & (delays < rr[k] / 2)]
        if not len(early):
            continue
        after_each_beat = strength.take(beats + early[0], mode="clip")
        if after_each_beat[k] > ECTOPIC_RATIO * np.quantile(after_each_beat, MOST_BEATS):
            found.append(beats[k] + early[0])
    return np.array(found, np.int64)


def _atrial_spikes(peaks: np.ndarray, sharpness: np.ndarray) -> np.ndarray:
    """Which peaks come after a pause, and one AV delay before a far blunter peak."""
    before_s, after_s = (np.diff(peaks, prepend=-np.inf) / HZ, np.diff(peaks, append=np.inf) / HZ)
    sharp = sharpness > np.maximum(LEADING_SHARPNESS, LEADING_RATIO * np.roll(sharpness, -1))
    return sharp & (after_s < LONGEST_AV_DELAY_S) & (before_s > SHORTEST_ESCAPE_S)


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


def _over_leads(weights: np.ndarray, values: np.ndarray) -> np.ndarray:
    """`weights @ values` without BLAS, whose threads would go on spinning and halve the network's speed."""
    return np.einsum("l,...lt->...t", weights, values)
