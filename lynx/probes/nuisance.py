"""Changes of a recording that leave the heart's signal as it is, and so should change no call."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import fft
from scipy.ndimage import uniform_filter1d

from lynx.exam import WINDOW_S
from lynx.probes.normal import normal_beat
from lynx.probes.time_map import looped, resample, wrapped
from lynx.waves.filter import FS, bridge_gaps
from lynx.waves.tracing import Tracing

HUM_MV, WANDER_MV, WANDER_HZ, NOISE_MV = 0.05, 0.2, 0.3, 0.02
MAINS_HZ = (50, 60)
HUM_WINDOW_S = 0.4
HIGH_PASS_HZ, LOWEST_HUM_HZ = 0.5, 40
NOISE_FROM_HZ, NOISE_WINDOW_S, NOISE_MARGIN = 12, 0.06, 3
SHIFT_S, PADDING_S = 0.25, 1.0
LEAST_PADDING_S = 0.1
USUAL_GAINS = (0.67, 1.5)
FURTHEST_GAIN = 2.0


@dataclass(frozen=True)
class Change:
    cause: str  # "gain", "hum", "wander", "noise", "shift", "sampling" or "padding"
    phrase: str  # what is done, as the subject of a sentence
    apply: Callable[[Tracing], Tracing | None]  # None where it would change nothing


def _changed(tracing: Tracing, signal: np.ndarray, fs: float | None = None, earlier_s: float = 0) -> Tracing:
    """A reader's corrections of the beats still hold in the changed recording."""
    exam, corrections = tracing.exam, tracing.corrections
    added, removed = (
        [s - earlier_s for s in times if s >= earlier_s]
        for times in (corrections.added_s, corrections.removed_s)
    )
    changed = replace(exam, signal=np.where(exam.present[:, None], signal, np.nan), fs=fs or exam.fs)
    return Tracing(changed, replace(corrections, added_s=added, removed_s=removed), tracing.delineator)


def _moving(tracing: Tracing) -> tuple[int, int]:
    """The first and the last sample that are not part of a still end."""
    moves = np.flatnonzero(np.diff(bridge_gaps(tracing.exam.signal)).any(axis=0))
    return moves[0] + 1, moves[-1]


def _changed_inside(
    tracing: Tracing, signal: np.ndarray, fs: float | None = None, earlier_s: float = 0
) -> Tracing:
    """Padding stays as it is, or a call that rests on it would be put down to hum, noise or a shift."""
    (first, last), exam = _moving(tracing), tracing.exam
    if exam.duration_s - (last - first) / exam.fs > LEAST_PADDING_S:
        at = np.arange(signal.shape[1]) * (exam.fs / (fs or exam.fs))
        signal = np.select([at < first, at > last], [exam.signal[:, :1], exam.signal[:, -1:]], signal)
    return _changed(tracing, signal, fs, earlier_s)


def _gain(factor: float, tracing: Tracing) -> Tracing:
    return _changed(tracing, factor * tracing.exam.signal)


def _usual_size(tracing: Tracing) -> Tracing | None:
    factor = normal_beat().scale_mv / tracing.undelineated.scale_mv
    if USUAL_GAINS[0] <= factor <= USUAL_GAINS[1]:
        return None
    return _gain(np.clip(factor, 1 / FURTHEST_GAIN, FURTHEST_GAIN), tracing)


def _sine(mv: float, hz: float, tracing: Tracing) -> Tracing | None:
    exam = tracing.exam
    if hz > exam.fs / 2:
        return None
    wave = mv * np.cos(2 * np.pi * hz * np.arange(exam.signal.shape[1]) / exam.fs)
    return _changed_inside(tracing, exam.signal + wave)


def _noise(tracing: Tracing) -> Tracing:
    signal = tracing.exam.signal
    return _changed_inside(tracing, signal + np.random.default_rng(0).normal(0, NOISE_MV, signal.shape))


def _filtered(signal: np.ndarray, fs: float, gain: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """By the cosine transform, which mirrors the ends and so adds no step there."""
    hz = np.arange(signal.shape[1]) * fs / (2 * signal.shape[1])
    return fft.idct(fft.dct(signal) * gain(hz))


def _hum(tracing: Tracing) -> np.ndarray:
    """Each mains line's local amplitude and phase. A notch filter would leave the hum at both ends."""

    def find() -> np.ndarray:
        fs, signal = tracing.exam.fs, bridge_gaps(tracing.exam.signal)
        rest, size = signal - signal.mean(1, keepdims=True), round(HUM_WINDOW_S * fs)
        hum = np.zeros_like(signal)
        for hz in (mains * harmonic for harmonic in (1, 2, 3) for mains in MAINS_HZ):
            if hz <= fs / 2 or (hz in MAINS_HZ and fs - hz >= LOWEST_HUM_HZ):  # 60 Hz shows as 40 at 100 Hz
                turning = np.exp(2j * np.pi * hz * np.arange(signal.shape[1]) / fs)
                local = uniform_filter1d(uniform_filter1d((rest - hum) * turning.conj(), size), size)
                hum += (1 if hz == fs / 2 else 2) * (local * turning).real
        return hum

    return tracing.cache.large("hum", find)


def _without_hum(tracing: Tracing) -> Tracing:
    return _changed_inside(tracing, tracing.exam.signal - _hum(tracing))


def _without_wander(tracing: Tracing) -> Tracing:
    signal, fs = bridge_gaps(tracing.exam.signal), tracing.exam.fs
    return _changed_inside(tracing, _filtered(signal, fs, lambda hz: hz**8 / (hz**8 + HIGH_PASS_HZ**8)))


def _without_noise(tracing: Tracing) -> Tracing:
    """Fast activity fades wherever it is no stronger than usual for its lead. So a QRS or a notch stays.

    The hum stays too, so that a call which rests on it is not put down to noise.
    """
    signal, fs = bridge_gaps(tracing.exam.signal), tracing.exam.fs
    fast = _filtered(signal - _hum(tracing), fs, lambda hz: hz**8 / (hz**8 + NOISE_FROM_HZ**8))
    power = uniform_filter1d(fast**2, round(NOISE_WINDOW_S * fs)).clip(1e-12)
    noise_share = (NOISE_MARGIN * np.median(power, axis=1, keepdims=True) / power).clip(max=1)
    return _changed_inside(tracing, signal - noise_share**2 * fast)


def _repeated(tracing: Tracing, at_s: np.ndarray) -> np.ndarray:
    exam = tracing.exam
    return resample(bridge_gaps(exam.signal), exam.fs, looped(tracing.undelineated, at_s * FS) / FS)


def _shifted(tracing: Tracing) -> Tracing:
    exam = tracing.exam
    samples = np.arange(exam.signal.shape[1]) + round(SHIFT_S * exam.fs)
    return _changed_inside(tracing, _repeated(tracing, samples / exam.fs), earlier_s=SHIFT_S)


def _other_rate(tracing: Tracing) -> Tracing:
    exam = tracing.exam
    fs = 250 if exam.fs > 250 else 500
    signal = _filtered(bridge_gaps(exam.signal), exam.fs, lambda hz: hz < fs / 2)
    at_s = np.arange(round(exam.duration_s * fs)) / fs
    return _changed_inside(tracing, resample(signal, exam.fs, at_s), fs)


def _padded(tracing: Tracing) -> Tracing:
    signal, samples = tracing.exam.signal.copy(), round(PADDING_S * tracing.exam.fs)
    signal[:, :samples] = signal[:, -samples:] = 0
    return _changed(tracing, signal)


def _without_padding(tracing: Tracing) -> Tracing | None:
    """Still ends are padding, and so is whatever a model adds to a short recording. Beats take its place."""
    exam, (first, last) = tracing.exam, _moving(tracing)
    if (last - first) / exam.fs > WINDOW_S - LEAST_PADDING_S:
        return None
    at_s = (first + np.arange(round(WINDOW_S * exam.fs))) / exam.fs
    at_s = wrapped(at_s, *tracing.undelineated.bounds[[1, -2]] / FS)
    return _changed(tracing, resample(bridge_gaps(exam.signal), exam.fs, at_s), earlier_s=at_s[0])


CHANGES = {
    "less_gain": Change("gain", f"{USUAL_GAINS[0]:g} times the gain", partial(_gain, USUAL_GAINS[0])),
    "more_gain": Change("gain", f"{USUAL_GAINS[1]:g} times the gain", partial(_gain, USUAL_GAINS[1])),
    "usual_gain": Change("gain", "scaling it to a usual size", _usual_size),
    **{
        f"hum_{hz}": Change("hum", f"adding {HUM_MV:g} mV of {hz} Hz hum", partial(_sine, HUM_MV, hz))
        for hz in MAINS_HZ
    },
    "no_hum": Change("hum", "removing mains hum", _without_hum),
    "wander": Change(
        "wander", f"adding {WANDER_MV:g} mV of baseline wander", partial(_sine, WANDER_MV, WANDER_HZ)
    ),
    "no_wander": Change("wander", "removing baseline wander", _without_wander),
    "noise": Change("noise", f"adding {NOISE_MV:g} mV of noise", _noise),
    "no_noise": Change("noise", "removing noise", _without_noise),
    "shift": Change("shift", f"starting {SHIFT_S:g} s later", _shifted),
    "sampling": Change("sampling", "another sampling rate", _other_rate),
    "padding": Change("padding", f"blanking {PADDING_S:g} s at each end", _padded),
    "no_padding": Change("padding", "filling its padding with its own beats", _without_padding),
}
