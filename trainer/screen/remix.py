"""The atrial network's examples: real exams, and real parts put together in other rhythms."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from lynx.simulator import heart, timing
from lynx.simulator.timing import Timing
from lynx.waves.filter import FS
from lynx.waves.rhythm import Atria
from lynx.waves.screen.inputs import SLOPE_REACH, slopes
from trainer.delineator.augment import log_uniform, sample
from trainer.screen.parts import CYCLE_S, Complex, Example, Parts

SAMPLES = 8 * FS
PAD = SLOPE_REACH * 2
Rng = np.random.Generator
Item = TypeVar("Item")
# The share of each made rhythm. Those without block outnumber the blocks, so that being made says nothing.
SHARES = {
    "sinus": 0.12, "ectopic": 0.11, "second_degree": 0.18, "dissociated": 0.14,
    "flutter": 0.2, "fibrillation": 0.11, "no_p": 0.14,
}  # fmt: skip


def pick(items: Sequence[Item], rng: Rng) -> Item:
    return items[int(rng.integers(len(items)))]


def cropped(whole: Example, rng: Rng) -> Example:
    """A real exam, a little faster or slower."""
    speed = log_uniform(rng, 0.87, 1.15)
    start = rng.uniform(0, whole.slope.shape[1] - speed * SAMPLES)
    r = np.round((whole.r - start) / speed).astype(np.int64)
    inside = (r >= 0) & (r < SAMPLES)
    slope = sample(whole.slope.astype(np.float32), start + speed * np.arange(SAMPLES))
    p, unknown = (whole.p - start) / speed, (whole.unknown - start) / speed
    return replace(whole, slope=slope, r=r[inside], usual=whole.usual[inside], p=p, unknown=unknown)


def remixed(parts: Parts, rng: Rng) -> Example:
    rhythm = rng.choice(list(SHARES), p=list(SHARES.values()))
    slope = _noise(pick(parts.noise, rng), rng) * log_uniform(rng, 0.5, 2.2)
    flutter: np.ndarray | None = np.zeros(0)
    atria: Atria = "p_waves"
    if rhythm == "flutter":
        cycle_s = rng.uniform(*CYCLE_S)
        waves, flutter = _flutter(parts, cycle_s, rng)
        slope, beats, atria = slope + waves, after_flutter(cycle_s, rng), "flutter"
    elif rhythm == "fibrillation":
        slope = 0.5 * slope + _noise(pick(parts.fibrillation, rng), rng) * log_uniform(rng, 0.8, 1.8)
        beats, atria = _after_fibrillation(rng), "fibrillation"
    elif rhythm == "no_p":
        rr_s = rng.uniform(0.26, 0.5) if rng.random() < 0.7 else rng.uniform(0.5, 2)
        beats, atria = timing.unconducted(steady_times(rr_s, 0.012 * rng.random(), rng), np.zeros(0)), "none"
    else:
        beats = _with_p_waves(rhythm, rng)
    own = atria != "p_waves" or rhythm == "dissociated"
    usual = pick(parts.ventricular if rng.random() < (0.22 if own else 0.04) else parts.conducted, rng)
    rr_s = float(np.median(np.diff(beats.qrs_s)))
    if rhythm in ("dissociated", "fibrillation", "flutter") and rng.random() < 0.15:
        beats = replace(beats, ventricular=rng.random(len(beats.qrs_s)) < 0.15)
    r = np.zeros(len(beats.qrs_s), np.int64)
    for shape, chosen in ((usual, ~beats.ventricular), (pick(parts.ventricular, rng), beats.ventricular)):
        if chosen.any():
            r[chosen] = _add_beats(slope, shape, beats.qrs_s[chosen], rr_s, rng)
    p = _add_p_waves(slope, parts, beats, rhythm == "ectopic", rng)
    if rhythm == "no_p" and rng.random() < 0.5:  # conducted backwards, so upside down in II
        wave = _sloped(-turned(pick(parts.p_waves, rng), 0.3, rng), rng.uniform(0.7, 1))
        _add(slope, wave, (beats.qrs_s + rng.uniform(0.03, min(0.15, 0.4 * rr_s))) * FS, rng)
    inside = (r > 0.03 * FS) & (r < SAMPLES - 0.03 * FS)
    lone = (beats.lone_p_s > 0.1) & (beats.lone_p_s < SAMPLES / FS - 0.4)
    block = rhythm in ("second_degree", "dissociated") and bool(lone.any())
    return Example(slope, r[inside], ~beats.ventricular[inside], atria, p, flutter=flutter, block=block)


def steady_times(interval_s: float, variation: float, rng: Rng) -> np.ndarray:
    """Times from well before the example to well after it, which vary with breathing and at random."""
    steps = np.arange(int((SAMPLES / FS + 8) / interval_s) + 3)
    breath = np.sin(2 * np.pi * (rng.uniform(0.15, 0.35) * interval_s * steps + rng.random()))
    intervals_s = interval_s * (1 + variation * (breath + 0.4 * rng.standard_normal(len(steps))))
    return np.cumsum(intervals_s) - 3 - interval_s * (1 + rng.random())


def _with_p_waves(rhythm: str, rng: Rng) -> Timing:
    pp_s = log_uniform(rng, 0.33, 1.8) if rhythm == "sinus" else log_uniform(rng, 0.5, 1.2)
    if rhythm == "second_degree" and rng.random() < 0.15:
        pp_s = rng.uniform(0.31, 0.5)  # atrial tachycardia
    p_s = steady_times(
        pp_s, min(pp_s, 1) ** 2 * log_uniform(rng, 0.008, 0.14 if rhythm == "sinus" else 0.06), rng
    )
    pr_s = min(log_uniform(rng, 0.12, 0.22) if rng.random() < 0.65 else rng.uniform(0.2, 0.42), 0.5 * pp_s)
    if rhythm == "dissociated":
        rr_s = rng.uniform(max(0.75, 0.97 * pp_s), 2.3)
        return timing.unconducted(steady_times(rr_s, log_uniform(rng, 0.002, 0.02), rng), p_s)
    if rhythm == "second_degree":
        group = rng.choice([2, 2, 2, 3, 3, 4, 5, 6, 8])
        delay_s = rng.uniform(0.05, min(0.3, 0.4 * pp_s)) * (rng.random() < 0.7)
        pr = np.roll(timing.second_degree(len(p_s) * group, group, pr_s, delay_s), rng.integers(group))
        if pp_s < 0.8 and rng.random() < 0.15:
            pr = np.where(np.arange(len(p_s)) % 3, np.nan, pr_s)
        return timing.conduct(p_s, pr[: len(p_s)])
    sinus = timing.conduct(p_s, np.full(len(p_s), pr_s))
    if rhythm == "sinus":
        paused = rng.random() < 0.12
        return (
            timing.with_pause(sinus, rng.uniform(1.5, 7), pp_s * 1.5 + rng.exponential(1.5))
            if paused
            else sinus
        )
    chosen = np.arange(rng.integers(1, 8), 200)[: len(p_s)] % rng.integers(2, 8) == 0
    if pp_s > 0.65 and rng.random() < 0.25:  # atrial ectopics so early that they are blocked
        chosen[0] = False
        early = timing.with_ectopic_beats(sinus, "supraventricular", chosen, rng.uniform(0.35, 0.45) / pp_s)
        return timing.conduct(early.p_s, np.where(chosen, np.nan, pr_s))
    kind = rng.choice(["ventricular", "supraventricular"])
    return timing.with_ectopic_beats(sinus, kind, chosen, rng.uniform(max(0.5, 0.38 / pp_s), 0.85))


def after_flutter(cycle_s: float, rng: Rng) -> Timing:
    ratios = pick(
        [[2], [2], [2], [3], [4], [4], [2, 3], [2, 4], [2, 3, 4], [2, 2, 2, 3], [3, 4, 5], [4, 5, 6]], rng
    )
    jitter_s = 0.002 if len(ratios) == 1 else rng.uniform(0.003, 0.045)
    onsets_s = cycle_s * (np.cumsum(rng.choice(ratios, 36)) + rng.random() - 8)
    return timing.unconducted(onsets_s + jitter_s * rng.uniform(-1.5, 1.5, len(onsets_s)), np.zeros(0))


def _after_fibrillation(rng: Rng) -> Timing:
    if rng.random() < 0.15:  # with complete block or a pacemaker
        return timing.unconducted(steady_times(rng.uniform(0.7, 2), 0.004, rng), np.zeros(0))
    intervals_s = timing.fibrillating_intervals(log_uniform(rng, 0.33, 1.5), 0.1, 50, rng)
    return timing.unconducted(np.cumsum(intervals_s) - 2, np.zeros(0))


def flutter_cycle(p_wave: np.ndarray, length: int, rng: Rng) -> np.ndarray:
    """(8, length) in mV: a P wave stretched over much of the cycle, on a sawtooth that never rests."""
    phase = np.arange(length) / length
    p = turned(p_wave, 0.5, rng) * rng.choice([-1, 1], (8, 1), p=[0.3, 0.7])
    cycle = sample(p, phase / rng.uniform(0.5, 1) * p.shape[1]) * rng.uniform(0.2, 1.3) * rng.choice([-1, 1])
    for size_mv in (rng.uniform(0, 0.2), rng.uniform(0, 0.08)):
        direction = heart.LEAD_VECTORS @ rng.normal(0, (0.25, 1, 0.35)) + rng.normal(0, 0.15, 8)
        direction[2] += rng.normal(0, 0.5)  # V1 lies over the right atrium
        tooth = np.interp((phase + rng.random()) % 1, (0, rng.uniform(0.55, 0.8), 1), (0, 1, 0))
        cycle += size_mv * np.outer(direction, np.sin(tooth * np.pi / 2) ** rng.uniform(1, 3))
    cycle *= log_uniform(rng, 0.07, 0.35) / np.ptp(cycle, axis=1).max()
    return cycle


def _flutter(parts: Parts, cycle_s: float, rng: Rng) -> tuple[np.ndarray, np.ndarray | None]:
    """Slopes, and where each wave is steepest."""
    if parts.flutter and rng.random() < 0.2:
        return turned(_noise(pick(parts.flutter, rng), rng), 0.3, rng) * log_uniform(rng, 0.7, 1.5), None
    length = round(cycle_s * FS)
    cycle = flutter_cycle(pick(parts.p_waves, rng), length, rng)
    cycle = slopes(np.tile(cycle.astype(np.float32), 3))[:, length : 2 * length + 1]
    steepest = np.square(cycle).sum(axis=0).argmax() / length
    drift = np.interp(
        np.arange(SAMPLES), np.linspace(0, SAMPLES, 12), rng.normal(0, 0.16 * rng.random() ** 2, 12)
    )
    turns = np.arange(SAMPLES) / (cycle_s * FS) + drift + rng.random()
    at = np.interp(
        np.arange(np.ceil(turns[0] - steepest), turns[-1] - steepest) + steepest, turns, range(SAMPLES)
    )
    swell = 1 + 0.25 * rng.random() * np.sin(
        2 * np.pi * (rng.uniform(1, 5) * turns / turns[-1] + rng.random())
    )
    return sample(cycle, turns % 1 * length) * swell.astype(np.float32), at


def _add_beats(slope: np.ndarray, shape: Complex, onsets_s: np.ndarray, rr_s: float, rng: Rng) -> np.ndarray:
    """Gives the centre of each."""
    length = shape.mv.shape[1]
    stretch = np.clip((rr_s / shape.rr_s) ** 0.45, 0.55, 1.35) * log_uniform(rng, 0.9, 1.15)
    end = shape.offset + max(length - shape.offset, 2) * stretch
    positions = np.interp(np.arange(int(end)), (0, shape.offset, end), (0, shape.offset, length))
    starts = onsets_s * FS - shape.onset
    _add(slope, _sloped(sample(shape.mv, positions), 1), starts, rng)
    return np.round(starts + shape.r + rng.normal(0, 0.35, len(starts))).astype(np.int64)


def _add_p_waves(slope: np.ndarray, parts: Parts, beats: Timing, ectopic: bool, rng: Rng) -> np.ndarray:
    """Gives the middle of each."""
    starts = beats.p_s * FS
    if not len(starts):
        return starts
    intervals = np.diff(starts, prepend=-np.inf)
    early = ectopic & (intervals < 0.87 * np.median(intervals))
    middles, gain = starts.copy(), log_uniform(rng, 0.55, 1.6) * rng.choice([1, -1], p=[0.95, 0.05])
    for chosen, turn in ((~early, 0.15), (early, 0.7)):
        wave = _sloped(gain * turned(pick(parts.p_waves, rng), turn, rng), rng.uniform(0.8, 1.15))
        _add(slope, wave, starts[chosen], rng)
        middles[chosen] += wave.shape[1] / 2 - PAD
    return middles


def _sloped(mv: np.ndarray, stretch: float) -> np.ndarray:
    """A wave's slopes, with `PAD` samples on either side."""
    padded = np.zeros((len(mv), int(mv.shape[1] * stretch) + 2 * PAD), np.float32)
    padded[:, PAD:-PAD] = sample(mv, np.arange(padded.shape[1] - 2 * PAD) / stretch)
    return slopes(padded)


def _add(slope: np.ndarray, wave: np.ndarray, starts: np.ndarray, rng: Rng) -> None:
    """A copy from `_sloped` at each start. Breathing changes each lead's gain and mixes its neighbour in."""
    starts = np.round(starts).astype(int) - PAD
    starts = starts[(starts > -wave.shape[1]) & (starts < SAMPLES)]
    change = turned(wave, 1, rng) - wave
    swings = log_uniform(rng, 0.01, 0.09) * rng.standard_normal(len(starts), np.float32)
    for start, swing in zip(starts.tolist(), swings, strict=True):
        shown = slice(max(-start, 0), SAMPLES - start)
        slope[:, max(start, 0) : start + wave.shape[1]] += wave[:, shown] + swing * change[:, shown]


def turned(leads: np.ndarray, amount: float, rng: Rng) -> np.ndarray:
    """As other electrodes on another chest would see it."""
    mixing = np.eye(8) + amount * rng.normal(0, 0.25, (8, 8)) + np.diag(amount * rng.normal(0, 0.6, 8))
    return mixing.astype(np.float32) @ leads


def _noise(slope: np.ndarray, rng: Rng) -> np.ndarray:
    start = rng.integers(slope.shape[1] - SAMPLES)
    return slope[:, start : start + SAMPLES] * np.float32(rng.choice([-1, 1]))


def recorded_again(slope: np.ndarray, rng: Rng) -> tuple[np.ndarray, np.ndarray]:
    """The twelve leads with other gains, muscle noise and wrong cables, and which of them are usable."""
    slope = turned(slope.astype(np.float32), 0.3, rng)
    if rng.random() < 0.3:
        sizes = log_uniform(rng, 0.004, 0.05) * rng.lognormal(0, 0.7, (8, 1)).astype(np.float32)
        slope += sizes * slopes(rng.standard_normal(slope.shape, np.float32))
    return rewired(rng).astype(np.float32) @ slope * np.float32(rng.choice([1, -1], p=[0.97, 0.03])), kept(
        rng
    )


def rewired(rng: Rng) -> np.ndarray:
    """(12, 8) from the measured leads to all; now and then two limb cables are swapped."""
    measured = np.eye(8)
    if rng.random() < 0.06:
        measured[:2, :2] = pick([[[-1, 0], [-1, 1]], [[1, -1], [0, -1]], [[0, 1], [1, 0]]], rng)
    return heart.twelve_leads(measured)


def kept(rng: Rng) -> np.ndarray:
    usable = np.ones(12, bool)
    if rng.random() < 0.12:
        lost = pick([range(6), range(6, 12), [6], *(rng.permutation(12)[:count] for count in (1, 2, 4))], rng)
        usable[list(lost)] = False
    return usable
