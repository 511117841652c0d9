"""From a recording to a strip: the filter, the leads worth analysing, the scale and the beats."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from lynx.exam import LEADS, Exam
from lynx.waves import filter as filters
from lynx.waves.beats import band_energies, beat_contrast, find_beats, typical_peak
from lynx.waves.shapes import dominant_beats, repeatability
from lynx.waves.strip import MARKS, Strip, midpoint_bounds

# The six limb leads come from three electrodes, and one loose clip disturbs five of them.
LEAD_WEIGHTS = np.repeat([0.5, 1.0], 6)
MOST_LOST = 0.25
FLAT_SHARE = 0.02
FLAT_MV = 1e-5
LARGEST_MV = 1e9  # squares of larger values overflow
LEAST_LEAD_REPEATABILITY = 0.2
LEAST_REPEATABILITY = 0.5
# Peaks picked from noise reach a contrast of 15. A fast wide rhythm has less, but its beats are alike.
CLEAR_CONTRAST, LEAST_CONTRAST, UNIFORM_SHARE = 16, 1.5, 0.8


def prepare(exam: Exam, band_pass: Callable[[np.ndarray, float], np.ndarray] = filters.band_pass) -> Strip:
    """The strip of any exam, not yet delineated. One that shows no heartbeat gets no beats."""
    mv = band_pass(np.clip(exam.signal, -LARGEST_MV, LARGEST_MV), exam.fs)
    dead = dead_leads(exam, mv)
    usable, r = _beats_and_their_leads(mv, np.array([lead not in dead for lead in LEADS]))
    marks = np.full((len(LEADS), len(r), len(MARKS)), np.nan)
    scale_mv, bounds = filters.amplitude_scale(mv[usable]), midpoint_bounds(r, mv.shape[1])
    return Strip(mv, usable, scale_mv, r, bounds, marks, dead=dead)


def dead_leads(exam: Exam, mv: np.ndarray) -> dict[str, str]:
    """The leads that hold no ECG, and why, given the exam's band-passed signal."""
    absent = np.isnan(exam.signal)
    recorded = (~absent).sum(axis=1)
    incomplete = recorded < (1 - MOST_LOST) * np.sum(~absent.all(axis=0))
    size = typical_peak(np.abs(mv), filters.FS)
    alive = size[size > FLAT_MV]
    flat = size <= (FLAT_SHARE * filters.median(alive) if len(alive) else FLAT_MV)
    # The filter rings in a lead that holds only hum, or that has stopped for most of the time.
    raw = np.where(absent, 0, exam.signal) if absent.any() else exam.signal
    steps = np.abs(np.diff(raw, prepend=raw[:, :1]))
    flat |= (typical_peak(steps, exam.fs) == 0) | (size < FLAT_SHARE * steps.mean(axis=1))
    signs = {"missing": recorded == 0, "incomplete": incomplete, "flat": flat, "test pulses": _square(raw)}
    return first_faults(signs)


def first_faults(signs: dict[str, np.ndarray]) -> dict[str, str]:
    """Faults, each with its (12,) mask -> the first that each lead has."""
    return {LEADS[lead]: fault for fault in reversed(signs) for lead in np.flatnonzero(signs[fault])}


def _square(signal: np.ndarray) -> np.ndarray:
    """(12,) whether a lead only jumps between two levels: calibration pulses repeat like beats."""
    coarse = signal[:, :: max(1, signal.shape[1] // 500)]
    low, high = coarse.min(axis=1, keepdims=True), coarse.max(axis=1, keepdims=True)
    at_low, at_high = ((np.abs(coarse - level) <= 0.1 * (high - low)).mean(axis=1) for level in (low, high))
    return (at_low + at_high >= 0.93) & (np.minimum(at_low, at_high) >= 0.05)


def _beats_and_their_leads(mv: np.ndarray, alive: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The live leads that show the beats, and the beats that those leads show."""
    energies = band_energies(mv)
    r = find_beats(energies[:, alive], LEAD_WEIGHTS[alive])
    if len(r) < 3:
        return alive, r
    dominant = dominant_beats(mv[alive], r)
    repeats, contrast = repeatability(mv, r[dominant]), beat_contrast(energies[0], r)
    usable = alive & (repeats >= LEAST_LEAD_REPEATABILITY)
    needed = LEAST_CONTRAST if dominant.mean() >= UNIFORM_SHARE else CLEAR_CONTRAST
    if np.sum(usable & (repeats >= LEAST_REPEATABILITY) & (contrast >= needed)) <= usable.sum() / 2:
        return alive, r[:0]
    return usable, r if (usable == alive).all() else find_beats(energies[:, usable], LEAD_WEIGHTS[usable])
