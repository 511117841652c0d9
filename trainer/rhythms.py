"""A sinus exam's own beats in another rhythm.

PTB-XL has 30 exams of second- or third-degree block, and few of a bundle-branch block in fibrillation or of
a P wave that rides on the T before it. So the P waves are subtracted, the beats are moved to new times, and
other atrial activity is added. Sinus rhythm is remade too, so that being remade says nothing of the labels.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from lynx.probes.retime import knots
from lynx.probes.time_map import linear, warp
from lynx.simulator import heart, timing
from lynx.simulator.simulation import fibrillatory_waves
from lynx.simulator.timing import Timing
from lynx.waves.filter import FS, median
from lynx.waves.screen.inputs import mean_beat
from lynx.waves.strip import Strip
from trainer.delineator.augment import Rng, log_uniform
from trainer.screen.parts import CYCLE_S, MARGIN, MEASURED, level
from trainer.screen.remix import after_flutter, flutter_cycle, pick, steady_times, turned

SINUS = ("sinus", "atrial_ectopy")
QRS_ONSET = 2  # among the knots, after those of the P wave
QT_EXPONENT = 0.45
PREMATURE = 0.87  # of the usual interval


def remake(strip: Strip, rhythm: str, rate_bpm: float, pr_ms: float, rng: Rng) -> Strip:
    """Every beat of `strip` must be a conducted one. Only the rhythms of `SINUS` use the rate and the PR."""
    old, _ = knots(strip)
    onset, offset, qrs = median((old[:, : QRS_ONSET + 1] - strip.r[:, None]).T).astype(int)
    offsets = np.arange(onset - MARGIN, min(offset + MARGIN, qrs))
    p_wave = level(mean_beat(strip.mv, strip.r[1:-1], offsets))
    ventricular = strip.mv.copy()
    _add(ventricular, -p_wave, strip.r + offsets[0])

    cycle_s = rng.uniform(*CYCLE_S)
    if rhythm == "flutter":
        beats = after_flutter(cycle_s, rng)
    else:
        beats = _timing(rhythm, 60 / rate_bpm, pr_ms / 1000, rng)
    onsets = np.round(beats.qrs_s[: len(old)] * FS)
    moved = _moved(replace(strip, mv=ventricular), old[: len(onsets), QRS_ONSET:], onsets)
    start = onsets[0] + strip.r[0] - old[0, QRS_ONSET] - moved.r[0]  # of the new signal, in the timing
    samples = start + np.arange(moved.mv.shape[1])

    mv, p_starts = moved.mv, beats.p_s * FS - start - MARGIN
    if rhythm == "fibrillation":
        waves = fibrillatory_waves(
            heart.F_WAVE, (rng.uniform(5, 8), rng.uniform(0.6, 1.5)), samples / FS, rng
        )
        mv += heart.twelve_leads(turned(waves, 1, rng)) * log_uniform(rng, 0.15, 1.5)
    elif rhythm == "flutter":
        cycle = heart.twelve_leads(flutter_cycle(p_wave[MEASURED], 64, rng))
        mv += linear(np.c_[cycle, cycle[:, 0]], (samples / FS / cycle_s + rng.random()) % 1 * 64)
    elif len(p_starts):
        intervals = np.diff(p_starts, prepend=-np.inf)
        early = (rhythm == "atrial_ectopy") & (intervals < PREMATURE * np.quantile(intervals[1:], 0.7))
        _add(mv, p_wave, p_starts[~early])
        _add(mv, heart.twelve_leads(turned(p_wave[MEASURED], 1.5, rng)), p_starts[early])
    # The outer beats keep the remains of the old rhythm, so no graph is made of them.
    inner = slice(1, len(onsets) - 1)
    return replace(
        moved,
        r=moved.r[inner],
        bounds=moved.bounds[1 : len(onsets)],
        marks=moved.marks[:, inner],
        measured=None,
    )


def _timing(rhythm: str, rr_s: float, pr_s: float, rng: Rng) -> Timing:
    if rhythm == "fibrillation":
        mean_s = log_uniform(rng, 0.36, 1.3)
        intervals_s = timing.fibrillating_intervals(mean_s, 0.16, 40, rng)
        return timing.unconducted(
            np.cumsum(mean_s + (intervals_s - mean_s) * rng.uniform(0.55, 1)), np.zeros(0)
        )
    if rhythm == "no_p":  # supraventricular tachycardia, or a junctional escape
        rr_s = rng.uniform(0.27, 0.42) if rng.random() < 0.75 else rng.uniform(1.1, 1.8)
        return timing.unconducted(steady_times(rr_s, 0.01 * rng.random(), rng), np.zeros(0))
    if rhythm == "complete_block":
        escape_s = steady_times(rng.uniform(1.1, 2), 0.01 * rng.random(), rng)
        return timing.unconducted(escape_s, steady_times(rng.uniform(0.5, 0.95), 0.02, rng) - 1)
    if rhythm == "second_degree":
        p_s, group = steady_times(rng.uniform(0.55, 1.05), 0.02, rng), pick([2, 2, 2, 3, 4, 5], rng)
        delay_s = rng.uniform(0.05, 0.22) * (rng.random() < 0.7)
        return timing.conduct(p_s, timing.second_degree(len(p_s), group, rng.uniform(0.15, 0.3), delay_s))
    p_s = steady_times(rr_s, min(rr_s, 1) ** 2 * log_uniform(rng, 0.008, 0.12), rng)
    sinus = timing.conduct(p_s, np.full(len(p_s), pr_s))
    if rhythm == "sinus":
        return sinus
    chosen = rng.random(len(p_s)) < rng.uniform(0.1, 0.45)
    chosen[1:] &= ~chosen[:-1]
    return timing.with_ectopic_beats(
        sinus, "supraventricular", chosen, rng.uniform(max(0.55, 0.3 / rr_s), 0.85)
    )


def _moved(strip: Strip, old: np.ndarray, onsets: np.ndarray) -> Strip:
    """`old` holds each beat's QRS onset, R, QRS offset and T offset. T follows the new rate, as QT does."""
    rr = np.diff(onsets, append=2 * onsets[-1] - onsets[-2])
    new = (old - old[:, :1]).astype(float)
    stretch = np.clip((median(rr) / median(np.diff(strip.r))) ** QT_EXPONENT, 0.55, 1.3)
    new[:, -1] = np.minimum(new[:, -2] + stretch * (new[:, -1] - new[:, -2]), rr - MARGIN)
    return warp(strip, old.ravel(), np.maximum.accumulate((new + onsets[:, None]).ravel()))


def _add(mv: np.ndarray, wave: np.ndarray, starts: np.ndarray) -> None:
    for start in np.round(starts).astype(int):
        into = mv[:, max(start, 0) : max(start + wave.shape[1], 0)]
        into += wave[:, max(-start, 0) :][:, : into.shape[1]]
