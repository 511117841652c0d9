"""Beats laid out in a rhythm, with breathing, noise and baseline wander."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Real

import numpy as np

from lynx.errors import LynxError
from lynx.exam import FS_RANGE_HZ, Exam
from lynx.simulator import heart, timing
from lynx.simulator.timing import BREATH_HZ, END_MARGIN_S, RHYTHMS, Timing
from lynx.waves.strip import P_OFFSET, P_ONSET, QRS_OFFSET, QRS_ONSET, T_OFFSET, T_ONSET

LIMITS = {
    "heart_rate_bpm": (20, 220),
    "pr_ms": (80, 600),
    "qrs_ms": (60, 220),
    "qt_at_60_ms": (300, 700),
    "pause_s": (0, 600),
    "fs": FS_RANGE_HZ,
    "duration_s": (1, 600),
    "noise_mv": (0, 10),
    "wander_mv": (0, 10),
}
ECTOPIC = ("ventricular", "supraventricular")
OWN_CONDUCTION = {"VT": "ventricular", "paced": "paced"}
P_S = 0.105
ATRIAL_RECOVERY_S = 0.2
QT_EXPONENT = 0.42  # between Fridericia's 1/3 and Bazett's 1/2
SPIKE_S = 0.002


@dataclass(frozen=True, eq=False)
class Simulation:
    """A synthetic exam and the truth about it. It lists every QRS in the signal; none is cut by an edge."""

    exam: Exam
    # (beats, 6) in seconds, in the order of `lynx.waves.strip.MARKS`, the same for every lead. The P marks
    # are NaN where none was conducted. The first P and the last T may lie outside the signal.
    marks_s: np.ndarray
    r_s: np.ndarray  # (beats,) where the cardiac vector is longest
    p_s: np.ndarray  # (P waves, 2): onset and offset of every P wave whose middle is in the signal

    @property
    def heart_rate_bpm(self) -> float:
        """60 over the mean RR interval, as it is measured."""
        return 60 / float(np.diff(self.r_s).mean())

    @property
    def qt_ms(self) -> float:
        return 1000 * float(np.median(self.marks_s[:, T_OFFSET] - self.marks_s[:, QRS_ONSET]))


def simulate(
    *,
    heart_rate_bpm: float | None = None,
    pr_ms: float | None = None,
    qrs_ms: float | None = None,
    qt_at_60_ms: float = 400,
    conduction: str | None = None,
    rhythm: str = "sinus",
    ectopic: str | None = None,
    pause_s: float = 0,
    fs: float = 500,
    duration_s: float = 10,
    noise_mv: float = 0.008,
    wander_mv: float = 0.04,
    seed: int = 0,
) -> Simulation:
    """Simulate an adult's resting ECG. What is left out is typical for the `rhythm` and the `conduction`.

    `noise_mv` and `wander_mv` are RMS values in each measured lead. The same arguments give the same signal.
    """
    _check_choice("rhythm", rhythm, tuple(RHYTHMS))
    conduction = conduction or OWN_CONDUCTION.get(rhythm, "normal")
    _check_choice("conduction", conduction, tuple(heart.CONDUCTIONS))
    ventricles = heart.CONDUCTIONS[conduction]
    heart_rate_bpm = RHYTHMS[rhythm] if heart_rate_bpm is None else heart_rate_bpm
    pr_ms = ventricles.pr_ms if pr_ms is None else pr_ms
    qrs_ms = ventricles.qrs_ms if qrs_ms is None else qrs_ms
    given = (heart_rate_bpm, pr_ms, qrs_ms, qt_at_60_ms, pause_s, fs, duration_s, noise_mv, wander_mv)
    for (name, (low, high)), value in zip(LIMITS.items(), given, strict=True):
        if not isinstance(value, Real) or not low <= value <= high:
            raise LynxError(f"{name} must be between {low} and {high}, got {value!r}.")

    # Separate streams, so that the beats stay put when only the noise or the sampling rate changes.
    rhythm_rng, atrial_rng, noise_rng = np.random.default_rng(seed).spawn(3)
    time_s = np.arange(round(duration_s * fs)) / fs
    rr_s, pr_s, qrs_s = 60 / heart_rate_bpm, pr_ms / 1000, qrs_ms / 1000
    event_s = timing.EVENT_SHARE * duration_s
    beats = timing.timing(rhythm, rr_s, pr_s, qrs_s, duration_s, rhythm_rng)
    beats = _disturbed(beats, rhythm, ectopic, pause_s, event_s)
    p_width_s = min(P_S, pr_s - 0.02)
    marks_s = _marks(beats, p_width_s, qrs_s, qt_at_60_ms / 1000)
    p_s = np.vstack([marks_s[:, [P_ONSET, P_OFFSET]], np.add.outer(beats.lone_p_s, [0, p_width_s])])
    end_s = event_s if rhythm == "VF" else duration_s
    finished = marks_s[:, QRS_OFFSET] < end_s - END_MARGIN_S
    marks_s, ventricular, p_s = marks_s[finished], beats.ventricular[:-1][finished], p_s[p_s[:, 0] < end_s]

    mv = _ventricular_waves(ventricles, marks_s[~ventricular], time_s)
    mv += _ventricular_waves(heart.CONDUCTIONS["ventricular"], marks_s[ventricular], time_s)
    mv += _p_waves(p_s, time_s)
    if rhythm == "AF":
        mv += fibrillatory_waves(heart.F_WAVE, (6.8, 1.1), time_s, atrial_rng)
    elif rhythm == "VF":
        mv += fibrillatory_waves(heart.VF_WAVE, (5, 0.7), time_s, atrial_rng) * (4 * (time_s - end_s)).clip(
            0, 1
        )
    elif rhythm == "flutter":
        cycle_s = rr_s / max(2, round(timing.FLUTTER_BPM / heart_rate_bpm))
        mv += heart.wave(heart.FLUTTER_WAVE, ((time_s - beats.qrs_s[0]) / cycle_s + 0.2) % 1)
    elif rhythm == "paced":
        at = np.searchsorted(time_s, marks_s[marks_s[:, QRS_ONSET] > 0, QRS_ONSET])
        mv[:, at] += heart.lead_gains(heart.PACING_SPIKE) * min(1, SPIKE_S * fs)
    # Breathing tilts the heart, so each lead's amplitude swings at a phase of its own.
    phases = rhythm_rng.uniform(0, np.pi, (len(mv), 1))
    mv *= 1 + 0.04 * np.sin(2 * np.pi * BREATH_HZ * time_s + phases)
    mv += noise_mv * _muscle_noise(mv.shape, fs, noise_rng) + wander_mv * _wander(len(mv), time_s, noise_rng)

    marks_s = marks_s[1:]  # the first beat lies before the signal and shows only its T wave
    phase = np.linspace(0, 1, 201)
    peak = phase[np.square(heart.wave(ventricles.qrs, phase)).sum(axis=0).argmax()]
    exam = Exam(heart.twelve_leads(mv), fs, name="Simulated ECG", synthetic=True)
    shown = (p_s.mean(axis=1) > 0) & (p_s.mean(axis=1) < duration_s)
    return Simulation(exam, marks_s, marks_s[:, QRS_ONSET] + peak * qrs_s, np.sort(p_s[shown], axis=0))


def _check_choice(name: str, value: str, allowed: tuple[str, ...]) -> None:
    if value not in allowed:
        raise LynxError(f"{name} must be one of {', '.join(allowed)}, got {value!r}.")


def _disturbed(beats: Timing, rhythm: str, ectopic: str | None, pause_s: float, event_s: float) -> Timing:
    if ectopic is not None:
        _check_choice("ectopic", ectopic, ECTOPIC)
        if rhythm != "sinus":
            raise LynxError(f"ectopic beats are simulated in sinus rhythm only, not in {rhythm}.")
        chosen = np.arange(len(beats.qrs_s)) % timing.ECTOPIC_EVERY == timing.ECTOPIC_EVERY - 1
        beats = timing.with_ectopic_beats(beats, ectopic, chosen, timing.COUPLING)
    if not pause_s:
        return beats
    if pause_s < np.diff(beats.qrs_s).mean():
        raise LynxError(f"pause_s must be longer than the usual RR interval, got {pause_s!r}.")
    return timing.with_pause(beats, event_s, pause_s)


def _marks(beats: Timing, p_s: float, qrs_s: float, qt_at_60_s: float) -> np.ndarray:
    """(beats, 6) boundaries of all but the last beat, which only says where its predecessor must end."""
    following_s, pr_s = np.diff(beats.qrs_s), beats.pr_s[:-1]
    preceding_s = np.concatenate([following_s[:1], following_s[:-1]])
    width_s = np.where(beats.ventricular[:-1], heart.CONDUCTIONS["ventricular"].qrs_ms / 1000, qrs_s)
    # Repolarisation remembers the prevailing rate far more than the last interval.
    rr_s = 0.8 * np.median(following_s) + 0.2 * preceding_s
    qt_s = qt_at_60_s * rr_s**QT_EXPONENT + 0.75 * (width_s - 0.09)
    st_t_s = np.maximum(np.minimum(qt_s, following_s - 0.01) - width_s, 0.01)
    offsets_s = np.broadcast_arrays(-pr_s, p_s - pr_s, 0, width_s, width_s + 0.3 * st_t_s, width_s + st_t_s)
    return beats.qrs_s[:-1, None] + np.stack(offsets_s, axis=1)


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


def _p_waves(p_s: np.ndarray, time_s: np.ndarray) -> np.ndarray:
    onset, offset = p_s.T
    recovery = _repeat(heart.ATRIAL_RECOVERY, offset, offset + ATRIAL_RECOVERY_S, time_s)
    return _repeat(heart.P_WAVE, onset, offset, time_s) + recovery


def fibrillatory_waves(
    axes: tuple[heart.Lobe, ...], hz: tuple[float, float], time_s: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Wavelets, with this mean frequency and spread, that beat so that size and spacing keep changing."""
    shape = (len(axes), 24, 1)
    wavelets = np.sin(2 * np.pi * (rng.normal(*hz, shape) * time_s + rng.random(shape)))
    return heart.lead_gains(axes) @ (0.7 * wavelets.sum(axis=1) / np.sqrt(shape[1] / 2))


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
