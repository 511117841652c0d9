"""One pass of the two detectors over a strip."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from scipy import fft
from scipy.ndimage import gaussian_filter1d

from lynx.waves.filter import FS
from lynx.waves.measurements import measured_beats
from lynx.waves.rhythm import Atria
from lynx.waves.screen.inputs import WAVE_STEP, atrial_input, beat_families, mean_beat, slopes
from lynx.waves.strip import Strip

if TYPE_CHECKING:
    from lynx.waves.screen.networks import Detectors

LIKELY_WAVE = 0.35
CLOSEST_P_S = 0.24
FLUTTER_HZ = (3.1, 6.3)
LEAST_FLUTTER_PURITY, PURE_HZ = 0.5, 0.15  # this share of the power lies this near to the flutter's frequency


@dataclass(frozen=True, eq=False)
class Evidence:
    slope: np.ndarray  # (usable leads, samples) from `slopes`
    usual: np.ndarray  # (beats,) bool: of the dominant shape
    # The rest is empty unless there are beats to judge by. The numbers are probabilities.
    atria: dict[Atria, float] = field(default_factory=dict)
    block: float = 0
    p_s: np.ndarray = field(default_factory=lambda: np.zeros(0))  # the middle of each P wave
    flutter: np.ndarray = field(default_factory=lambda: np.zeros(0))  # of a flutter wave, every `WAVE_STEP`
    shapes: list[tuple[np.ndarray, dict[str, float]]] = field(default_factory=list)  # by `beat_families`


def gather(strip: Strip, detectors: Detectors | None = None) -> Evidence:
    from lynx.waves.screen.networks import shipped_detectors  # reading alerts needs no torch

    slope, usual = slopes(strip.mv.astype(np.float32, copy=False)), measured_beats(strip, strip.global_marks)
    if usual.sum() < 2:  # where no QRS could be delineated, every beat is judged
        usual = np.ones(len(usual), bool)
    if len(usual) < 2 or not strip.usable.any():
        return Evidence(slope[strip.usable], usual)
    detectors = detectors or shipped_detectors()
    (p, flutter), atria, block = detectors.atria(atrial_input(slope, strip.usable, strip.r, usual))
    families = beat_families(strip, usual)
    beats = np.stack([mean_beat(strip.mv, strip.r[family]) for family in families]) * strip.usable[:, None]
    shapes = list(zip(families, detectors.shapes(beats), strict=True))
    return Evidence(slope[strip.usable], usual, atria, block, _p_waves_s(p), flutter, shapes)


def flutter_waves_s(probability: np.ndarray) -> np.ndarray:
    """Found by their rhythm, as half of them hide in a QRS or a T. None unless one frequency stands out."""
    step_s, size = WAVE_STEP / FS, 4 * len(probability)
    swing, hz = probability - probability.mean(), fft.rfftfreq(size, step_s)
    power = np.abs(fft.rfft(swing, size)) ** 2 * (hz > FLUTTER_HZ[0]) * (hz < FLUTTER_HZ[1])
    best_hz = hz[power.argmax()]
    if power[np.abs(hz - best_hz) < PURE_HZ].sum() <= LEAST_FLUTTER_PURITY * power.sum():
        return np.zeros(0)
    times_s = np.arange(len(swing)) * step_s
    drift = np.angle(gaussian_filter1d(swing * np.exp(-2j * np.pi * best_hz * times_s), 0.7 / step_s))
    turns = best_hz * times_s + np.unwrap(drift) / (2 * np.pi)
    return np.interp(np.arange(np.ceil(turns[0]), turns[-1]), turns, times_s)


def _p_waves_s(probability: np.ndarray) -> np.ndarray:
    """Each lies at the top of the parabola through a likely maximum and its neighbours."""
    before, here, after = probability[:-2], probability[1:-1], probability[2:]
    at = np.flatnonzero((here > LIKELY_WAVE) & (here > before) & (here >= after))
    before, here, after = before[at], here[at], after[at]
    times_s = (at + 1 + 0.5 * (before - after) / ((before - here) + (after - here))) * WAVE_STEP / FS
    outdone = (np.abs(times_s - times_s[:, None]) < CLOSEST_P_S) & (here > here[:, None])
    return times_s[~outdone.any(axis=1)]
