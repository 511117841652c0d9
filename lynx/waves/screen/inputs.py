"""What the two detectors are shown, in training and in use."""

from __future__ import annotations

import numpy as np

from lynx.support.compiled import compiled
from lynx.waves.filter import FS, median
from lynx.waves.shapes import dominant_beats
from lynx.waves.strip import Strip

STEP = 3  # the band-passed signal holds nothing that 100 Hz would lose
WAVE_STEP = 2 * STEP  # samples of the strip for each point of the atrial network's output
SLOPE_REACH = 7  # samples to either side; this favours 5-25 Hz, and so P waves over wander and muscle
QRST = (round(0.1 * FS), round(0.55 * FS))  # before and after the centre of the QRS
LEAST_SCALE = 0.008  # of the QRS's slope, for a baseline that is free of noise
NOISY_LEAD = 1.5  # a lead that is this much busier than the typical one is turned down
BEAT_OFFSETS = np.arange(-40, 56) * STEP
FEWEST_IN_FAMILY = 2
ON_TIME = 0.9  # of the usual beats' RR interval


@compiled
def slopes(mv: np.ndarray) -> np.ndarray:
    """(leads, samples): the mean of the samples just ahead less that of those just behind."""
    out = np.zeros(mv.shape, np.float32)
    inner = mv.shape[1] - 2 * SLOPE_REACH
    for lead in range(len(mv) if inner > 0 else 0):
        into = out[lead, SLOPE_REACH:]
        for reach in range(2, SLOPE_REACH + 1):
            ahead, behind = mv[lead, SLOPE_REACH + reach :], mv[lead, SLOPE_REACH - reach :]
            for at in range(inner):
                into[at] += (ahead[at] - behind[at]) * np.float32(1 / (SLOPE_REACH - 1))
    return out


@compiled
def without_beats(
    signal: np.ndarray, r: np.ndarray, usual: np.ndarray, before: int, after: int
) -> np.ndarray:
    """The signal less the mean of its `usual` beats, which leaves whatever is not locked to them.

    Other beats have no mean to subtract, and are blanked.
    """
    leads, samples = signal.shape
    out = signal.copy()
    starts = np.maximum(r - before, 0)
    ends = np.minimum(r + after, np.append(starts[1:], samples))
    total, count = np.zeros((leads, before + after), np.float32), np.zeros(before + after, np.float32)
    for k in np.flatnonzero(usual):
        first, length = starts[k] - r[k] + before, max(ends[k] - starts[k], 0)
        count[first : first + length] += 1
        for lead in range(leads):
            into, beat = total[lead, first:], signal[lead, starts[k] :]
            for at in range(length):
                into[at] += beat[at]
    mean = total / np.maximum(count, np.float32(1))
    for n in range(len(r)):
        for lead in range(leads):
            into, beat = out[lead, starts[n] :], mean[lead, starts[n] - r[n] + before :]
            for at in range(ends[n] - starts[n]):
                into[at] = into[at] - beat[at] if usual[n] else 0
    return out


def atrial_input(slope: np.ndarray, usable: np.ndarray, r: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """(25, samples / STEP): each lead's slope, the same without the QRS and T, and where the beats are.

    The scale is that of the signal between the beats, so that a tall QRS does not shrink the P waves.
    """
    both = np.vstack([slope[:, ::STEP], without_beats(slope, r, usual, *QRST)[:, ::STEP]])
    ranked = np.sort(np.abs(both[: len(slope)]))
    quiet, steep = ranked[:, ranked.shape[1] // 2], ranked[:, ranked.shape[1] * 99 // 100]
    scale = max(median(quiet[usable]), LEAST_SCALE * median(steep[usable]), 1e-12)
    gains = usable / (2 * np.maximum(scale, quiet / NOISY_LEAD))
    both *= np.tile(gains, 2)[:, None].astype(np.float32)
    beats = np.zeros((1, both.shape[1]), np.float32)
    beats[0, r // STEP] = np.where(usual, 4, -4)
    return np.vstack([np.copysign(np.log1p(np.abs(both)), both), beats])


def mean_beat(mv: np.ndarray, r: np.ndarray, offsets: np.ndarray = BEAT_OFFSETS) -> np.ndarray:
    """(leads, offsets)."""
    return mv.take(r[:, None] + offsets, axis=1, mode="clip").mean(axis=1, dtype=np.float32)


def beat_families(strip: Strip, usual: np.ndarray) -> list[np.ndarray]:
    """(beats,) masks: the usual beats, then any other family that comes on time.

    Pacing and pre-excitation may come and go. Ectopic beats can look like either, but come early.
    """
    rr = np.diff(strip.r, prepend=strip.r[0])
    others = ~usual & (rr >= ON_TIME * median(rr[usual]))
    if others.sum() >= FEWEST_IN_FAMILY:
        others[others] = dominant_beats(strip.mv[strip.usable], strip.r[others])
    return [usual, others] if others.sum() >= FEWEST_IN_FAMILY else [usual]
