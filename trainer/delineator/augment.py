"""Training examples: LUDB records bent into what LUDB has little of.

That is fast, slow and irregular rhythms, long PR with P riding on T, wide QRS, fibrillation and
flutter, dissociated P waves, noise and 100 Hz input. The cardiologists' marks move with each edit.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

from lynx.waves.filter import FS, amplitude_scale, band_pass
from trainer.delineator.ludb import QRS, P, Record, T

CROP = 1152  # samples at 300 Hz
P_MARGIN_S = 0.012  # cut with each P wave, as its faint ends reach beyond the marks
Rng = np.random.Generator


@dataclass(frozen=True, eq=False)
class Source:
    """A record taken apart into atrial and ventricular activity, which can then be timed separately."""

    record: Record
    ventricular: np.ndarray  # (12, samples): the signal without its annotated P waves
    beats_s: np.ndarray  # (beats, 3): QRS onset, QRS offset and T offset over all leads
    p_windows_s: np.ndarray  # (P waves, 2)


def take_apart(record: Record) -> Source:
    def windows(kind: int, percent: float) -> np.ndarray:
        rows = np.flatnonzero((record.kind == kind) & ~np.isnan(record.span_s).any(axis=1))
        rows = rows[np.argsort(record.peak_s[rows])]
        groups = np.split(rows, np.flatnonzero(np.diff(record.peak_s[rows]) > 0.15) + 1)
        spans = [record.span_s[group].T for group in groups if len(group)]
        return np.reshape(
            [(np.percentile(a, percent), np.percentile(b, 100 - percent)) for a, b in spans], (-1, 2)
        )

    qrs, t, p = windows(QRS, 15), windows(T, 30), windows(P, 10)
    next_onset = np.append(qrs[1:, 0], np.inf)
    t_offset = [
        t[(t[:, 1] > end) & (t[:, 1] < limit), 1].max(initial=end + min(0.28, 0.7 * (limit - end)))
        for end, limit in zip(qrs[:, 1], next_onset, strict=True)
    ]
    beats = np.column_stack([qrs, t_offset])
    if record.model_labelled:
        return Source(record, record.exam.signal, beats, p)
    ventricular = record.exam.signal.copy()
    smooth = uniform_filter1d(ventricular, 7)
    for window in p:
        window[:] = (
            window[0] - P_MARGIN_S,
            min(window[1] + P_MARGIN_S, qrs[qrs[:, 0] > window[0], 0].min(initial=9.99)),
        )
        start, end = np.clip(np.round(window * record.exam.fs).astype(int), 0, smooth.shape[1] - 1)
        ventricular[:, start:end] = np.linspace(smooth[:, start], smooth[:, end], end - start, axis=1)
    return Source(record, ventricular, beats, p)


def example(
    source: Source, donor: Source, leads: int, rng: Rng, plain: bool = False
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A scaled crop (leads, CROP), its targets (leads, CROP, 3), and where those are known.

    The `donor` may lend its P waves. Most of LUDB's wide complexes have none, and the network
    would learn to expect none. A `plain` example is the record nearly as it was annotated.
    """
    record = source.record
    chosen = rng.permutation(12)[:leads]
    atria = rng.choice(["kept", "moved", "absent", "dissociated"], p=[0.52, 0.31, 0.14, 0.03])
    fixed = plain or record.complete_block or record.model_labelled
    if fixed or (atria == "dissociated" and not record.has_p_waves):
        atria = "kept"
    old, new = _even_warp(log_uniform(rng, 0.94, 1.06)) if plain else _time_warp(source, atria, rng)
    first, last = np.interp(source.beats_s[[0, -1], [0, 1]], old, new)
    start = rng.uniform(first - 0.2, max(first - 0.2, last + 0.2 - CROP / FS))
    times = start + np.arange(CROP) / FS
    signal = (record.exam.signal if atria == "kept" else source.ventricular)[chosen]
    mv = sample(signal, np.interp(times, new, old) * record.exam.fs)
    waves = np.column_stack([record.lead, record.kind, np.interp(record.span_s, old, new)])
    waves = waves[(record.kind != P) | (atria == "kept")]
    beats = np.interp(source.beats_s, old, new)
    if atria == "absent":
        mv += _fibrillation(leads, rng) * record.has_p_waves
    elif atria != "kept":
        lender = source if record.has_p_waves and rng.random() < 0.5 else donor
        starts = _p_starts(beats[:, 0], atria == "dissociated", rng)
        waves = np.vstack([waves, *_add_p_waves(mv, times, chosen, lender, starts, rng)])
    if rng.random() < 0.06:
        _add_pacing_spikes(mv, waves[waves[:, 1] == P][:, [0, 2]], start, rng)
    target = _coverage(waves, start)[chosen]
    target[..., P] *= 1 - target[..., QRS]
    known = (times > first - 0.02) & (times < last + 0.02) & ~_unmarked(waves, beats, times)[chosen]
    taught = (True, not record.model_labelled, True)
    filtered = band_pass(mv * rng.lognormal(0, 0.1, (leads, 1)), FS) if plain else _record_again(mv, rng)
    spread = 1.18 if plain else 1.33
    scaled = filtered / (amplitude_scale(filtered) * log_uniform(rng, 1 / spread, spread))
    return scaled, target, known[..., None] & taught


def _coverage(waves: np.ndarray, start_s: float) -> np.ndarray:
    """Rows of lead, kind, onset and offset -> (12, CROP, 3): the share of each sample that they cover."""
    waves = waves[~np.isnan(waves).any(axis=1)]
    lead, kind = waves[:, :2].astype(int).T
    steps = np.zeros((12, len((P, QRS, T)), CROP + 2), np.float32)
    for edge_s, sign in zip(waves[:, 2:].T, (1, -1), strict=True):
        at, late = np.divmod(np.clip((edge_s - start_s) * FS + 0.5, 0, CROP), 1)
        np.add.at(steps, (lead, kind, at.astype(int)), sign * (1 - late))
        np.add.at(steps, (lead, kind, at.astype(int) + 1), sign * late)
    return steps[..., :CROP].cumsum(axis=2).clip(0, 1).transpose(0, 2, 1)


def _unmarked(waves: np.ndarray, beats_s: np.ndarray, times: np.ndarray) -> np.ndarray:
    """(12, CROP) around each wave that lacks a boundary, and each beat that a lead's annotation skips."""
    qrs = waves[waves[:, 1] == QRS]
    marked = np.zeros((12, len(beats_s)), bool)
    marked[qrs[:, 0].astype(int), np.abs(qrs[:, 2:3] - beats_s[:, 0]).argmin(axis=1)] = True
    gaps = [(lead, beats_s[beat, 0], 0.6) for lead, beat in np.argwhere(~marked)]
    gaps += [(lead, np.fmin(*span), 0.25) for lead, _, *span in waves[np.isnan(waves).any(axis=1)]]
    unknown = np.zeros((12, CROP), bool)
    for lead, at, reach_s in gaps:
        unknown[int(lead)] |= np.abs(times - at) < reach_s
    return unknown


def sample(signal: np.ndarray, positions: np.ndarray) -> np.ndarray:
    positions = np.clip(positions, 0, signal.shape[1] - 1.001)
    left = positions.astype(int)
    share = (positions - left).astype(signal.dtype)
    return signal.take(left, axis=1) * (1 - share) + signal.take(left + 1, axis=1) * share


def log_uniform(rng: Rng, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _even_warp(stretch: float) -> tuple[np.ndarray, np.ndarray]:
    return np.array([0.0, 10.0]), np.array([0.0, 10.0 * stretch])


def _time_warp(source: Source, atria: str, rng: Rng) -> tuple[np.ndarray, np.ndarray]:
    """Knots of a piecewise-linear map from the record's time to the example's, in seconds."""
    beats = source.beats_s
    overall = log_uniform(rng, 0.88, 1.12)
    if rng.random() < (0.7 if atria == "kept" else 0.15):
        return _even_warp(overall)
    qrs_s, st_s = np.median(np.diff(beats), axis=0)
    qrs = np.clip(rng.uniform(0.55, 1.8), 0.05 / qrs_s, 0.2 / qrs_s) if rng.random() < 0.4 else overall
    rr_s = log_uniform(rng, 0.27, 1.0) if rng.random() < 0.8 else rng.uniform(1.0, 2.0)
    new_st_s = min(st_s * rng.uniform(0.85, 1.2) * min(rr_s / 0.85, 1.4) ** 0.5, 0.85 * rr_s - qrs * qrs_s)
    st = max(new_st_s, 0.13) / st_s
    jitter = rng.uniform(0.1, 0.3) if rng.random() < (0.7 if atria == "absent" else 0.15) else 0.015
    old, new = [0.0, beats[0, 0]], [0.0, beats[0, 0]]
    for (onset, offset, t_offset), following in zip(beats, [*beats[1:, 0], 10.0], strict=True):
        knots, steps = [offset, t_offset], [qrs * (offset - onset), st * (t_offset - offset)]
        p = source.p_windows_s[:, 0]
        kept_from = p[(p > t_offset) & (p < following)].max(initial=0) if atria == "kept" else 0
        kept_from = kept_from or max(t_offset, following - 0.015)
        rest_s = rr_s * np.exp(jitter * rng.normal()) - sum(steps) - (following - kept_from)
        knots += [kept_from, following]
        steps += [
            np.clip(rest_s, 0.06 * (kept_from - t_offset), 3 * (kept_from - t_offset)),
            following - kept_from,
        ]
        old += knots
        new += list(new[-1] + np.cumsum(steps))
    return np.maximum.accumulate(old), np.maximum.accumulate(new)


def _p_starts(qrs_onsets: np.ndarray, dissociated: bool, rng: Rng) -> np.ndarray:
    """When P waves start: at a new PR, or at a rate of their own."""
    if dissociated:
        return np.arange(qrs_onsets[0] - rng.random(), qrs_onsets[-1], rng.uniform(0.5, 1.0))
    longest = np.clip(np.diff(qrs_onsets).min(initial=1) - 0.26, 0.13, 0.45)
    return qrs_onsets[1:] - log_uniform(rng, 0.1, longest)


def _add_p_waves(
    mv: np.ndarray, times: np.ndarray, chosen: np.ndarray, lender: Source, starts: np.ndarray, rng: Rng
) -> list[np.ndarray]:
    """Add the lender's P waves to `mv`, and give their rows of lead, kind, onset and offset."""
    record, windows = lender.record, lender.p_windows_s
    if not len(windows):
        return []
    atrial = record.exam.signal[chosen] - lender.ventricular[chosen]
    width, gain = np.exp(rng.triangular(-0.7, 0.1, 0.35)), log_uniform(rng, 0.6, 1.8)
    added = []
    for at in starts[(starts > times[0] - 0.3) & (starts < times[-1])] - P_MARGIN_S:
        begin, end = windows[rng.integers(len(windows))]
        inside = slice(*np.searchsorted(times, [at, at + width * (end - begin)]))
        mv[:, inside] += gain * sample(atrial, (begin + (times[inside] - at) / width) * record.exam.fs)
        own = (record.kind == P) & (record.peak_s > begin) & (record.peak_s < end)
        added.append(
            np.column_stack([record.lead[own], record.kind[own], at + width * (record.span_s[own] - begin)])
        )
    return added


def _add_pacing_spikes(mv: np.ndarray, p_onsets: np.ndarray, start_s: float, rng: Rng) -> None:
    """An atrial pacemaker's spike just before each P wave, given rows of lead and onset."""
    at = (p_onsets[p_onsets[:, 0] == 1, 1] - start_s - rng.uniform(0, 0.03)) * FS
    at = at[(at > 0) & (at < CROP)].astype(int)
    mv[:, at] += rng.normal(0, log_uniform(rng, 0.3, 4), (len(mv), 1)) * rng.uniform(0.5, 1, len(at))


def _fibrillation(leads: int, rng: Rng) -> np.ndarray:
    """Atrial waves in mV: a sawtooth whose rate and size drift (fibrillation) or hold (flutter)."""
    flutter = rng.random() < 0.15

    def drift() -> np.ndarray:
        return np.interp(np.arange(CROP), np.linspace(0, CROP, 24), rng.normal(size=24)) * (not flutter)

    hz = rng.uniform(4, 5.5) if flutter else rng.uniform(4.5, 8.5)
    sources = []
    for _ in range(3):
        phase = rng.uniform(0, 7) + 2 * np.pi * np.cumsum(hz * (1 + 0.2 * drift())) / FS
        sources.append((1 + 0.5 * drift()) * (np.sin(phase) + rng.uniform(0, 0.5) * np.sin(2 * phase)))
    size_mv = rng.uniform(0.02, 0.06) if flutter else log_uniform(rng, 0.002, 0.04)
    return size_mv * rng.normal(size=(leads, 3)) @ np.array(sources)


def _record_again(mv: np.ndarray, rng: Rng) -> np.ndarray:
    """Other electrodes and another device: gain, polarity, noise, wander and rate; filtered."""
    leads = len(mv)
    if rng.random() < 0.3:
        mv = mv + rng.normal(0, 0.3 / np.sqrt(leads), (leads, leads)) @ mv
    mv = mv * np.exp(rng.normal(0, 0.25, (leads, 1))) * rng.choice([1, -1], (leads, 1), p=[0.85, 0.15])
    if rng.random() < 0.45:
        size_mv = log_uniform(rng, 0.004, 0.06) * np.exp(rng.normal(0, 0.7, (leads, 1)))
        mv += size_mv * rng.standard_normal(mv.shape, np.float32)
    if rng.random() < 0.5:
        knots = rng.normal(size=(leads, rng.integers(3, 14))) * np.exp(rng.normal(-3, 0.8, (leads, 1)))
        mv += uniform_filter1d(sample(knots, np.linspace(0, knots.shape[1] - 1, CROP)), 60)
    return band_pass(uniform_filter1d(mv, 3)[:, ::3], FS / 3) if rng.random() < 0.3 else band_pass(mv, FS)
