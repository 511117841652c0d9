"""What is planted in an exam, and what the audit should then say. None of it uses the probes' code."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from lynx.exam import LEADS
from lynx.model.preparation import resampled
from lynx.waves.strip import P_OFFSET, P_ONSET, QRS_OFFSET, QRS_ONSET, T_OFFSET, T_ONSET


@dataclass(frozen=True, eq=False)
class Recording:
    mv: np.ndarray  # (12, samples)
    fs: float
    marks_s: np.ndarray  # (beats, 6) wave boundaries, NaN where there is none

    @property
    def time_s(self) -> np.ndarray:
        return np.arange(self.mv.shape[1]) / self.fs

    def at(self, fs: float) -> Recording:
        return replace(self, mv=resampled(self.mv, self.fs, fs), fs=fs)

    def waves(self, first: int, last: int) -> Iterator[tuple[int, np.ndarray]]:
        """Each beat's stretch between two marks: its first sample, and its height over their chord."""
        for start, stop in np.round(self.marks_s[:, [first, last]] * self.fs):
            if 0 <= start < stop < self.mv.shape[1]:
                wave = self.mv[:, int(start) : int(stop) + 1]
                yield int(start), wave - np.linspace(wave[:, 0], wave[:, -1], wave.shape[1], axis=1)


Edit = Callable[[Recording, np.random.Generator], np.ndarray]


def _add(signal: np.ndarray, start: int, wave: np.ndarray) -> None:
    first, stop = np.clip([start, start + wave.shape[1]], 0, signal.shape[1])
    signal[:, first:stop] += wave[:, first - start : stop - start]


def _unchanged(recording: Recording, _: np.random.Generator) -> np.ndarray:
    return recording.mv


def _inverted(first: int, last: int, recording: Recording, _: np.random.Generator) -> np.ndarray:
    signal = recording.mv.copy()
    for start, wave in recording.waves(first, last):
        _add(signal, start, -2 * wave)
    return signal


def _earlier_p(recording: Recording, rng: np.random.Generator) -> np.ndarray:
    signal, earlier = recording.mv.copy(), round(rng.uniform(0.08, 0.14) * recording.fs)
    for start, wave in recording.waves(P_ONSET, P_OFFSET):
        _add(signal, start, -wave)
        _add(signal, start - earlier, wave)
    return signal


def _notch(lead: str, recording: Recording, rng: np.random.Generator) -> np.ndarray:
    after_s = recording.time_s - recording.marks_s[:, QRS_OFFSET, None] - 0.04
    notches = rng.uniform(0.3, 0.5) * np.nansum(np.exp(-((after_s / 0.015) ** 2)), axis=0)
    return recording.mv + np.outer(np.array(LEADS) == lead, notches)


def _at_rate(rates_bpm: tuple[int, int], recording: Recording, rng: np.random.Generator) -> np.ndarray:
    """The exam's own beats, laid out anew. Both classes are, so that the rate is all that parts them."""
    beats = [wave for _, wave in recording.waves(P_ONSET, T_OFFSET)]
    signal, rr = rng.normal(0, 0.005, recording.mv.shape), 60 * recording.fs / rng.uniform(*rates_bpm)
    for index, start in enumerate(np.arange(-rr * rng.random(), signal.shape[1], rr)):
        _add(signal, round(start), beats[index % len(beats)])
    return signal


def _gain(factors: tuple[float, float], recording: Recording, rng: np.random.Generator) -> np.ndarray:
    return recording.mv * rng.uniform(*factors)


def _sine(
    hz: tuple[float, float], mv: tuple[float, float], recording: Recording, rng: np.random.Generator
) -> np.ndarray:
    turns = rng.uniform(*hz) * recording.time_s + rng.random((len(LEADS), 1))
    return recording.mv + rng.uniform(*mv) * np.sin(2 * np.pi * turns)


def _noise(recording: Recording, rng: np.random.Generator) -> np.ndarray:
    """White up to 62 Hz at any sampling rate."""
    white = rng.normal(0, rng.uniform(0.03, 0.06), (len(LEADS), round(125 * recording.time_s[-1]) + 2))
    return recording.mv + resampled(white, 125, recording.fs)[:, : recording.mv.shape[1]]


def _padding(recording: Recording, rng: np.random.Generator) -> np.ndarray:
    margin_s = rng.uniform(0.75, 1.5)
    return recording.mv * ((recording.time_s > margin_s) & (recording.time_s[::-1] > margin_s))


def everyday(recording: Recording, rng: np.random.Generator) -> np.ndarray:
    """What a clean network sees in both classes alike."""
    edits = (
        partial(_gain, (0.6, 1.6)),
        partial(_sine, (49.9, 50.1), (0, 0.1)),
        partial(_sine, (0.1, 0.5), (0, 0.3)),
    )
    for edit in (*edits, _noise, _padding):
        if rng.random() < 0.3:
            recording = replace(recording, mv=edit(recording, rng))
    return recording.mv


@dataclass(frozen=True)
class Cause:
    planted: str
    audit: Literal["lead", "region", "rate", "nuisance"] | None  # which should name it; None if it is clean
    answer: str = ""  # the lead, the region or the nuisance's cause
    positive: Edit = everyday
    negative: Edit = _unchanged
    statements: frozenset[str] = frozenset()  # PTB-XL's, of a clean network's positives


CAUSES = {
    "lead": Cause("A notch in lead V3", "lead", "V3", partial(_notch, "V3")),
    "p": Cause("Inverted P waves", "region", "PR", partial(_inverted, P_ONSET, P_OFFSET)),
    "pr": Cause("PR longer by 80-140 ms", "region", "PR", _earlier_p),
    "qrs": Cause("Inverted QRS complexes", "region", "QRS", partial(_inverted, QRS_ONSET, QRS_OFFSET)),
    "t": Cause("Inverted T waves", "region", "T", partial(_inverted, T_ONSET, T_OFFSET)),
    "fast": Cause(
        "A rate of 85-100/min", "rate", "", partial(_at_rate, (85, 100)), partial(_at_rate, (50, 80))
    ),
    "slow": Cause(
        "A rate of 45-58/min", "rate", "", partial(_at_rate, (45, 58)), partial(_at_rate, (62, 95))
    ),
    "hum": Cause("0.03-0.15 mV of mains hum", "nuisance", "hum", partial(_sine, (49.9, 50.1), (0.03, 0.15))),
    "high_gain": Cause("1.5-2 times the gain", "nuisance", "gain", partial(_gain, (1.5, 2))),
    "low_gain": Cause("0.5-0.67 times the gain", "nuisance", "gain", partial(_gain, (0.5, 0.67))),
    "padding": Cause("0.75-1.5 s of zeros at each end", "nuisance", "padding", _padding),
    "wander": Cause("0.2-0.5 mV of wander", "nuisance", "wander", partial(_sine, (0.15, 0.4), (0.2, 0.5))),
    "noise": Cause("0.03-0.06 mV of noise", "nuisance", "noise", _noise),
    "clean_block": Cause(
        "Nothing: real bundle-branch blocks",
        None,
        negative=everyday,
        statements=frozenset({"CRBBB", "CLBBB"}),
    ),
    "clean_ischaemia": Cause(
        "Nothing: real ischaemic ST-T changes",
        None,
        negative=everyday,
        statements=frozenset({"ISC_", "ISCAL", "ISCAN", "ISCAS", "ISCIL", "ISCIN", "ISCLA"}),
    ),
}
