"""A change of timing as a map from new instants to old ones, which any signal of the exam can follow."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from scipy.ndimage import map_coordinates, uniform_filter1d

from lynx.waves.filter import FS
from lynx.waves.strip import Strip, midpoint_bounds

DRIFT_S = 1.2
LONGEST_HOLD_S = 0.2  # an edit this much too short keeps its last beat, and holds its last sample


@dataclass(frozen=True, eq=False)
class TimeMap:
    """Linear between its knots, which are in samples at 300 Hz."""

    new: np.ndarray
    old: np.ndarray

    def source(self, at: np.ndarray) -> np.ndarray:
        return np.interp(at, self.new, self.old)


@dataclass(frozen=True, eq=False)
class Retimed(Strip):
    """A strip that remembers the maps that made it from the recorded one."""

    time_maps: tuple[TimeMap, ...] = ()

    def source(self, at: np.ndarray) -> np.ndarray:
        """The recorded instants that these instants of the strip show."""
        for time_map in reversed(self.time_maps):
            at = time_map.source(at)
        return at


def _following(strip: Strip, time_map: TimeMap, **moved: Any) -> Retimed:
    earlier = strip.time_maps if isinstance(strip, Retimed) else ()
    kept = {field.name: getattr(strip, field.name) for field in fields(Strip)}
    return Retimed(**kept | moved, time_maps=(*earlier, time_map))


def warp(strip: Strip, old: np.ndarray, new: np.ndarray) -> Retimed:
    """Move the instants `old` to `new`, linearly between them and rigidly outside them."""
    far = 1000 * FS
    old, new = (np.concatenate([knots[:1] - far, knots, knots[-1:] + far]) for knots in (old, new))
    first, end = np.round(np.interp([0, strip.mv.shape[1]], old, new))
    time_map, samples = TimeMap(new - first, old), int(end - first)
    r = np.round(np.interp(strip.r, old, time_map.new)).astype(np.int64).clip(0, samples - 1)
    return _following(
        strip,
        time_map,
        mv=linear(strip.mv, time_map.source(np.arange(samples))),
        r=r,
        bounds=midpoint_bounds(r, samples),
        marks=np.interp(strip.marks, old, time_map.new),
    )


def splice(strip: Strip, order: np.ndarray) -> Retimed:
    """The beats in that order, in which any may be repeated."""
    durations = np.diff(strip.bounds)[order]
    bounds = np.append(0, np.cumsum(durations))
    shift = bounds[:-1] - strip.bounds[order]
    knots = np.column_stack([bounds[:-1], bounds[1:] - 1e-6])
    return _following(
        strip,
        TimeMap(knots.ravel(), (knots - shift[:, None]).ravel()),
        mv=strip.mv.take(np.arange(bounds[-1]) - np.repeat(shift, durations), axis=1),
        r=strip.r[order] + shift,
        bounds=bounds,
        marks=strip.marks[:, order] + shift[:, None],
        measured=None if strip.measured is None else strip.measured[order],
    )


def stretch_beats(strip: Strip, durations: np.ndarray) -> Retimed:
    bounds = np.append(0, np.cumsum(durations))
    return replace(warp(strip, strip.bounds, bounds), bounds=bounds)


def looped(strip: Strip, at: np.ndarray) -> np.ndarray:
    """Instants that run past the end of the strip go round its interior beats again."""
    if at[-1] < strip.mv.shape[1] + LONGEST_HOLD_S * FS:
        return at
    return wrapped(at, *strip.bounds[[1, -2]])


def wrapped(at: np.ndarray, start: float, stop: float) -> np.ndarray:
    """Instants from `stop` on begin again at `start`."""
    return np.where(at < stop, at, start + (at - stop) % (stop - start))


def linear(signal: np.ndarray, at: np.ndarray) -> np.ndarray:
    """A signal at fractional samples. This is exact enough for the filtered one, which is oversampled."""
    at = at.clip(0, signal.shape[1] - 1)
    left = at.astype(np.intp)
    values = signal.take(left, axis=1)
    values += (signal.take(left + 1, axis=1, mode="clip") - values) * (at - left).astype(values.dtype)
    return values


def resample(signal: np.ndarray, fs: float, at_s: np.ndarray) -> np.ndarray:
    """A recording without gaps at those instants. Straight lines would blunt a QRS recorded at 100 Hz."""
    at = (at_s * fs).clip(0, signal.shape[1] - 1)

    def splined(leads: np.ndarray) -> np.ndarray:
        return np.stack([map_coordinates(lead, [at], mode="mirror") for lead in leads])

    if (np.diff(at) >= 0).all():
        return splined(signal)
    # Beats from different times lie at different heights, and would meet in steps.
    size = round(DRIFT_S * fs)
    drift = uniform_filter1d(uniform_filter1d(signal, size), size)
    return splined(signal - drift) + linear(drift, np.linspace(0, signal.shape[1] - 1, len(at)))
