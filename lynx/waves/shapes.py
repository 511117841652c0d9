"""How alike the beats are: which have the dominant shape, and which leads show them at all."""

from __future__ import annotations

import numpy as np

from lynx.waves.filter import FS, median

OFFSETS = np.arange(-round(0.12 * FS), round(0.18 * FS), 3)
ALIKE = 0.75  # correlation over all leads; an ectopic or paced beat falls well short of it


def beat_windows(mv: np.ndarray, r: np.ndarray) -> np.ndarray:
    """(leads, beats, points): each QRS with a little of what surrounds it."""
    return mv.take(r[:, None] + OFFSETS, axis=1, mode="clip")


def detrended(windows: np.ndarray) -> np.ndarray:
    """Each window, along the last axis, less its straight-line trend."""
    ramp = np.linspace(-1, 1, windows.shape[-1], dtype=windows.dtype)
    slope = np.vecdot(windows, ramp / np.vecdot(ramp, ramp))
    return windows - windows.mean(axis=-1, keepdims=True) - slope[..., None] * ramp


def beat_shapes(mv: np.ndarray, r: np.ndarray) -> np.ndarray:
    """(leads, beats, points): each beat less its trend, at unit length."""
    windows = detrended(beat_windows(mv, r))
    return windows / (np.sqrt(np.vecdot(windows, windows))[..., None] + 1e-30)


def dominant_beats(mv: np.ndarray, r: np.ndarray, widths: np.ndarray | None = None) -> np.ndarray:
    """(beats,) bool: the largest family of alike beats.

    Given each beat's QRS width, the narrowest family of about that size is taken instead, so
    that bigeminy is measured on its conducted beats whichever kind the strip starts with.
    """
    if not len(r) or not len(mv):
        return np.zeros(len(r), bool)
    shapes = beat_shapes(mv, r)
    likeness = (shapes @ shapes.transpose(0, 2, 1)).mean(axis=0)
    np.fill_diagonal(likeness, 0)
    # In noise nothing is as alike, so the bar follows the typical beat's best match.
    alike = likeness >= min(ALIKE, ALIKE * median(likeness.max(axis=1)) + 0.05)
    np.fill_diagonal(alike, True)
    sizes = alike.sum(axis=1)
    family = alike[np.argmax(sizes + likeness.mean(axis=1))]
    if widths is not None:
        rivals = ~(alike & family).any(axis=1) & (sizes >= max(3, 0.5 * family.sum()))
        if rivals.any():
            rival = alike[np.argmax(sizes * rivals)]
            if median(widths[rival]) < 0.85 * median(widths[family]):
                return rival
    return family


def repeatability(mv: np.ndarray, r: np.ndarray) -> np.ndarray:
    """(leads,) the mean correlation between two of the given beats: near 1 in an ECG, near 0 in noise."""
    if len(r) < 2:
        return np.zeros(len(mv))
    total = beat_shapes(mv, r).sum(axis=1)
    return ((total**2).sum(axis=1) - len(r)) / (len(r) * (len(r) - 1))
