"""Faults put into real exams, for the alerts that public data has too few examples of."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from lynx.exam import Exam
from lynx.waves.filter import FS
from lynx.waves.strip import QRS_OFFSET, QRS_ONSET
from lynx.waves.tracing import Tracing

Rng = np.random.Generator
NOISE_MV = 0.005


def _beats(tracing: Tracing) -> np.ndarray:
    return np.round(tracing.strip.r / FS * tracing.exam.fs).astype(int)


def _with(exam: Exam, signal: np.ndarray) -> Exam:
    return replace(exam, signal=signal[:, : exam.signal.shape[1]])


def _noise(samples: int, rng: Rng) -> np.ndarray:
    return rng.normal(0, NOISE_MV, (12, samples))


def _cut(tracing: Tracing, rng: Rng) -> int:
    """A sample between two beats, 1-6 s into the exam."""
    beats = _beats(tracing)
    k = min(int(np.searchsorted(beats, rng.uniform(1, 6) * tracing.exam.fs)), len(beats) - 1)
    return int(beats[k] - 0.4 * (beats[k] - beats[k - 1]) if k else beats[0] / 2)


def pause(tracing: Tracing, rng: Rng) -> Exam:
    exam, cut = tracing.exam, _cut(tracing, rng)
    still = exam.signal[:, cut, None] + _noise(round(rng.uniform(2.5, 4) * exam.fs), rng)
    return _with(exam, np.hstack([exam.signal[:, :cut], still, exam.signal[:, cut:]]))


def asystole(tracing: Tracing, rng: Rng) -> Exam:
    signal, cut = tracing.exam.signal, _cut(tracing, rng)
    return _with(
        tracing.exam, np.hstack([signal[:, :cut], signal[:, cut, None] + _noise(signal.shape[1], rng)])
    )


def fibrillation(tracing: Tracing, rng: Rng) -> Exam:
    """Three sources that wander in size and phase around one frequency, seen by all leads."""
    exam, cut = tracing.exam, _cut(tracing, rng) * rng.integers(2)
    time_s = np.arange(exam.signal.shape[1]) / exam.fs
    hz = rng.uniform(3.5, 7) + rng.uniform(0.3, 1) * rng.standard_normal((3, 12, 1))
    sources = np.sin(2 * np.pi * (hz * time_s + rng.random(hz.shape))).sum(axis=1)
    waves = rng.uniform(0.03, 0.12) * rng.normal(size=(12, 3)) @ sources + _noise(len(time_s), rng)
    return _with(exam, np.hstack([exam.signal[:, :cut], exam.signal[:, cut, None] + waves]))


def ventricular_tachycardia(tracing: Tracing, rng: Rng) -> Exam | None:
    """The exam's own ventricular ectopic, if it has one, at 130-220/min."""
    exam, marks = tracing.exam, tracing.strip.global_marks / FS
    ectopic = [k for k, beat in enumerate(tracing.rhythm.beats[:-1]) if beat.ectopic == "ventricular"]
    if not ectopic:
        return None
    onset_s, offset_s = marks[ectopic[0], [QRS_ONSET, QRS_OFFSET]]
    time_s, cycle_s = np.arange(exam.signal.shape[1]) / exam.fs, 60 / rng.uniform(130, 220)
    phase = (time_s / cycle_s + 0.03 * np.sin(time_s)) % 1
    source_s = np.interp(
        phase * cycle_s, (0, offset_s - onset_s, cycle_s), (onset_s, offset_s, offset_s + 0.3)
    )
    beats = np.array([np.interp(source_s, time_s, lead) for lead in exam.signal])
    step = np.array([np.interp((onset_s, offset_s + 0.3), time_s, lead) for lead in exam.signal]) @ [
        [-1],
        [1],
    ]
    return _with(exam, beats - step * phase + _noise(len(time_s), rng))


def tiled(tracing: Tracing, rng: Rng) -> Exam:
    exam, cut = tracing.exam, _cut(tracing, rng)
    beat = exam.signal[:, cut : cut + int(np.median(np.diff(_beats(tracing))))]
    return _with(exam, np.tile(beat, exam.signal.shape[1] // beat.shape[1] + 1))


# By name: the alert that it should raise, and how it is made.
FAULTS: dict[str, tuple[str, Callable[[Tracing, Rng], Exam | None]]] = {
    "Pause of 2.5-4 s": ("pause", pause),
    "Asystole to the end": ("pause", asystole),
    "Ventricular fibrillation": ("chaotic", fibrillation),
    "An ectopic beat as tachycardia": ("wide_tachycardia", ventricular_tachycardia),
    "Every lead inverted": ("inverted", lambda tracing, _: _with(tracing.exam, -tracing.exam.signal)),
    "One beat tiled": ("repeated_beat", tiled),
    "Sampling rate halved": ("time_scale", lambda tracing, _: replace(tracing.exam, fs=tracing.exam.fs / 2)),
    "Sampling rate doubled": ("time_scale", lambda tracing, _: replace(tracing.exam, fs=tracing.exam.fs * 2)),
}
