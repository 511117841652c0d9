"""Beats laid out in a rhythm, with breathing, noise and baseline wander."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Real

import numpy as np

from lynx.errors import LynxError
from lynx.exam import FS_RANGE_HZ, Exam
from lynx.simulator import heart
from lynx.waves.strip import P_OFFSET, P_ONSET, QRS_OFFSET, QRS_ONSET, T_OFFSET, T_ONSET

RHYTHMS = ("sinus", "AF")
LIMITS = {
    "heart_rate_bpm": (30, 220),
    "pr_ms": (80, 600),
    "qrs_ms": (60, 220),
    "fs": FS_RANGE_HZ,
    "duration_s": (1, 600),
    "noise_mv": (0, 10),
    "wander_mv": (0, 10),
}
BREATH_HZ = 0.24
END_MARGIN_S = 0.02  # a QRS that would end later is left out, so that none is cut
P_S = 0.105
ATRIAL_RECOVERY_S = 0.2
QT_AT_60_S = 0.4
QT_EXPONENT = 0.42  # between Fridericia's 1/3 and Bazett's 1/2


@dataclass(frozen=True, eq=False)
class Simulation:
    """A synthetic exam and the truth about it. It lists every QRS in the signal; none is cut by an edge."""

    exam: Exam
    # (beats, 6) in seconds, in the order of `lynx.waves.strip.MARKS`, the same for every lead. The P marks
    # are NaN in AF. The first P and the last T may lie outside the signal.
    marks_s: np.ndarray
    r_s: np.ndarray  # (beats,) where the cardiac vector is longest

    @property
    def heart_rate_bpm(self) -> float:
        """60 over the mean RR interval, as it is measured."""
        return 60 / float(np.diff(self.r_s).mean())

    @property
    def qt_ms(self) -> float:
        return 1000 * float(np.median(self.marks_s[:, T_OFFSET] - self.marks_s[:, QRS_ONSET]))


def simulate(
    *,
    heart_rate_bpm: float = 70,
    pr_ms: float = 160,
    qrs_ms: float | None = None,
    conduction: str = "normal",
    rhythm: str = "sinus",
    fs: float = 500,
    duration_s: float = 10,
    noise_mv: float = 0.008,
    wander_mv: float = 0.04,
    seed: int = 0,
) -> Simulation:
    """Simulate an adult's resting ECG. `qrs_ms` defaults to what is typical for the `conduction`.

    `noise_mv` and `wander_mv` are RMS values in each measured lead. The same arguments give the same signal.
    """
    _check_choice("conduction", conduction, tuple(heart.CONDUCTIONS))
    _check_choice("rhythm", rhythm, RHYTHMS)
    ventricles = heart.CONDUCTIONS[conduction]
    qrs_ms = ventricles.qrs_ms if qrs_ms is None else qrs_ms
    given = (heart_rate_bpm, pr_ms, qrs_ms, fs, duration_s, noise_mv, wander_mv)
    for (name, (low, high)), value in zip(LIMITS.items(), given, strict=True):
        if not isinstance(value, Real) or not low <= value <= high:
            raise LynxError(f"{name} must be between {low} and {high}, got {value!r}.")

    # Separate streams, so that the beats stay put when only the noise or the sampling rate changes.
    rhythm_rng, atrial_rng, noise_rng = np.random.default_rng(seed).spawn(3)
    time_s = np.arange(round(duration_s * fs)) / fs
    qrs_s = qrs_ms / 1000
    onsets_s = _qrs_onsets(60 / heart_rate_bpm, qrs_s, rhythm, duration_s, rhythm_rng)
    marks_s = _marks(onsets_s, pr_ms / 1000 if rhythm == "sinus" else np.nan, qrs_s)
    finished = marks_s[:, QRS_OFFSET] < duration_s - END_MARGIN_S

    mv = _ventricular_waves(ventricles, marks_s[finished], time_s)
    mv += _p_waves(marks_s, time_s) if rhythm == "sinus" else _f_waves(time_s, atrial_rng)
    # Breathing tilts the heart, so each lead's amplitude swings at a phase of its own.
    phases = rhythm_rng.uniform(0, np.pi, (len(mv), 1))
    mv *= 1 + 0.04 * np.sin(2 * np.pi * BREATH_HZ * time_s + phases)
    mv += noise_mv * _muscle_noise(mv.shape, fs, noise_rng) + wander_mv * _wander(len(mv), time_s, noise_rng)

    marks_s = marks_s[finished][1:]  # the first beat lies before the signal and shows only its T wave
    phase = np.linspace(0, 1, 201)
    peak = phase[np.square(heart.wave(ventricles.qrs, phase)).sum(axis=0).argmax()]
    exam = Exam(heart.twelve_leads(mv), fs, name="Simulated ECG", synthetic=True)
    return Simulation(exam, marks_s, marks_s[:, QRS_ONSET] + peak * qrs_s)


def _check_choice(name: str, value: str, allowed: tuple[str, ...]) -> None:
    if value not in allowed:
        raise LynxError(f"{name} must be one of {', '.join(allowed)}, got {value!r}.")


def _qrs_onsets(
    rr_s: float, qrs_s: float, rhythm: str, duration_s: float, rng: np.random.Generator
) -> np.ndarray:
    """From one beat before the signal to past its end, with a mean interval of `rr_s` inside it."""
    beats = np.arange(int(2 * duration_s / rr_s) + 4)
    if rhythm == "AF":
        # Impulses reach the AV node at random, but it stays refractory for a while after each beat.
        refractory_s = max(0.6 * rr_s, 0.24, qrs_s + 0.04)
        variation = (rr_s - refractory_s) * (rng.gamma(2.5, size=len(beats)).clip(max=6) / 2.18 - 1)
    else:
        # Respiratory sinus arrhythmia, which fades as the rate rises.
        breath = np.sin(2 * np.pi * (BREATH_HZ * rr_s * beats + rng.random()))
        variation = rr_s * min(rr_s, 1) * (0.018 * breath + 0.005 * rng.standard_normal(len(beats)))
    first_s = 0.6 * (rr_s - qrs_s)
    intervals_s = _fit(rr_s + variation, rr_s, duration_s - END_MARGIN_S - qrs_s - first_s)
    return first_s + np.concatenate([[-rr_s, 0], np.cumsum(np.maximum(intervals_s, qrs_s + 0.04))])


def _fit(intervals_s: np.ndarray, mean_s: float, room_s: float) -> np.ndarray:
    """Scale the intervals so that those that fit into `room_s` have exactly this mean."""
    count = int((room_s - 0.001) / mean_s)
    if count < 1:
        return intervals_s
    scaled_s = intervals_s * mean_s / intervals_s[:count].mean()
    # One more beat would move the mean.
    scaled_s[count] = max(scaled_s[count], room_s - count * mean_s + 0.001)
    return scaled_s


def _marks(onsets_s: np.ndarray, pr_s: float, qrs_s: float) -> np.ndarray:
    """(beats, 6) boundaries of all but the last beat, which only says where its predecessor must end."""
    following_s = np.diff(onsets_s)
    preceding_s = np.concatenate([following_s[:1], following_s[:-1]])
    # Repolarisation remembers the prevailing rate far more than the last interval.
    rr_s = 0.8 * np.median(following_s) + 0.2 * preceding_s
    qt_s = QT_AT_60_S * rr_s**QT_EXPONENT + 0.75 * (qrs_s - 0.09)
    st_t_s = np.minimum(qt_s, following_s - 0.01) - qrs_s
    p_s = np.minimum(P_S, pr_s - 0.02)
    offsets_s = np.broadcast_arrays(-pr_s, p_s - pr_s, 0, qrs_s, qrs_s + 0.3 * st_t_s, qrs_s + st_t_s)
    return onsets_s[:-1, None] + np.stack(offsets_s, axis=1)


def _repeat(
    lobes: tuple[heart.Lobe, ...], start_s: np.ndarray, end_s: np.ndarray, time_s: np.ndarray
) -> np.ndarray:
    """(8, samples): the wave drawn once between each start and end."""
    mv = np.zeros((len(heart.LEAD_VECTORS), len(time_s)))
    for start, end in zip(start_s, end_s, strict=True):
        span = slice(*np.searchsorted(time_s, (start, end)))
        mv[:, span] += heart.wave(lobes, (time_s[span] - start) / (end - start))
    return mv


def _ventricular_waves(ventricles: heart.Ventricles, marks_s: np.ndarray, time_s: np.ndarray) -> np.ndarray:
    qrs_onset, qrs_offset, t_onset, t_offset = marks_s[:, [QRS_ONSET, QRS_OFFSET, T_ONSET, T_OFFSET]].T
    # Muscle that was activated first is already recovering when the QRS ends, which lifts the J point.
    recovery = qrs_onset + 0.6 * (qrs_offset - qrs_onset)
    return (
        _repeat(ventricles.qrs, qrs_onset, qrs_offset, time_s)
        + _repeat(ventricles.st, recovery, t_offset, time_s)
        + _repeat(ventricles.t, t_onset, t_offset, time_s)
    )


def _p_waves(marks_s: np.ndarray, time_s: np.ndarray) -> np.ndarray:
    onset, offset = marks_s[:, [P_ONSET, P_OFFSET]].T
    recovery = _repeat(heart.ATRIAL_RECOVERY, offset, offset + ATRIAL_RECOVERY_S, time_s)
    return _repeat(heart.P_WAVE, onset, offset, time_s) + recovery


def _f_waves(time_s: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Wavelets at 5-9 Hz that beat against each other, so that size and spacing keep changing."""
    shape = (len(heart.F_WAVE), 24, 1)
    wavelets = np.sin(2 * np.pi * (rng.normal(6.8, 1.1, shape) * time_s + rng.random(shape)))
    return heart.lead_gains(heart.F_WAVE) @ (0.7 * wavelets.sum(axis=1) / np.sqrt(shape[1] / 2))


def _muscle_noise(shape: tuple[int, ...], fs: float, rng: np.random.Generator) -> np.ndarray:
    """Unit RMS, falling off above 40 Hz as it does behind a cart's filter."""
    hz = np.fft.rfftfreq(shape[1], 1 / fs)
    noise = np.fft.irfft(np.fft.rfft(rng.standard_normal(shape)) / np.hypot(1, hz / 40), shape[1])
    return noise / noise.std(axis=1, keepdims=True)


def _wander(leads: int, time_s: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """About unit RMS, from breathing and from slower drift of the electrodes."""
    hz = np.array([0.05, 0.11, BREATH_HZ])[:, None]
    swings = np.sin(2 * np.pi * (hz * time_s + rng.random((leads, len(hz), 1))))
    return swings.sum(axis=1) / np.sqrt(len(hz) / 2)
