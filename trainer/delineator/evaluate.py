"""Beats and boundaries against LUDB's cardiologists, for our delineator and for the paper's."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.signal import resample_poly

from lynx.exam import LEADS, Exam
from lynx.waves.delineation import DELINEATOR
from lynx.waves.filter import FS, amplitude_scale, paper_band_pass
from lynx.waves.strip import MARKS, P_ONSET, QRS_ONSET
from lynx.waves.tracing import Tracing
from trainer.delineator.ludb import QRS, Record

TOLERANCE_S = 0.15  # as in ANSI/AAMI EC57
# An exam -> for each lead, its beats (beats,) and their marks (beats, marks), in seconds.
Delineator = Callable[[Exam], list[tuple[np.ndarray, np.ndarray]]]


@dataclass(frozen=True)
class Accuracy:
    errors_ms: dict[str, np.ndarray]  # by mark: found less annotated, NaN where none was within tolerance
    beats_found: int  # these three count each lead's beats
    beats_missed: int
    beats_false: int
    false_p: np.ndarray  # for each lead and beat of the records without P waves: whether one was marked

    @classmethod
    def pooled(cls, parts: list[Accuracy]) -> Accuracy:
        return cls(
            {mark: np.concatenate([part.errors_ms[mark] for part in parts]) for mark in MARKS},
            sum(part.beats_found for part in parts),
            sum(part.beats_missed for part in parts),
            sum(part.beats_false for part in parts),
            np.concatenate([part.false_p for part in parts]),
        )

    @property
    def marks_found(self) -> float:
        return float(np.isfinite(np.concatenate(list(self.errors_ms.values()))).mean())

    def figures(self) -> dict[str, str]:
        found = {mark: errors[np.isfinite(errors)] for mark, errors in self.errors_ms.items()}
        return {
            "Beat sensitivity": _percent(self.beats_found, self.beats_found + self.beats_missed),
            "Beat precision": _percent(self.beats_found, self.beats_found + self.beats_false),
            **{mark: f"{ms.mean():+.1f} ± {ms.std():.1f}" if len(ms) else "-" for mark, ms in found.items()},
            "Marks found": f"{self.marks_found:.2%}",
            "P where none": _percent(self.false_p.sum(), len(self.false_p)),
        }


def _percent(count: int, total: int) -> str:
    return f"{count / total:.2%}" if total else "-"


def ours(weights: Path = DELINEATOR) -> Delineator:
    """The marks that a reader is shown: the screen has taken away those of dissociated and flutter waves."""

    def run(exam: Exam) -> list[tuple[np.ndarray, np.ndarray]]:
        strip = Tracing(exam, delineator=weights).strip
        return [(strip.r / FS, marks / FS) for marks in strip.marks]

    return run


def the_papers(exam: Exam) -> list[tuple[np.ndarray, np.ndarray]]:
    from lynx.waves.paper import lead_marks, lead_r_peaks  # NeuroKit2 takes seconds to import

    mv = paper_band_pass(exam.signal, exam.fs)
    return [((r := lead_r_peaks(lead)) / FS, lead_marks(lead, r) / FS) for lead in mv / amplitude_scale(mv)]


def at_100_hz(record: Record) -> Record:
    signal = resample_poly(record.exam.signal, 100, round(record.exam.fs), axis=1, padtype="line")
    return replace(record, exam=Exam(signal, 100))


def accuracy(delineator: Delineator, records: list[Record]) -> Accuracy:
    errors: list[list[float]] = [[] for _ in MARKS]
    found = missed = false = 0
    false_p: list[bool] = []
    for record in records:
        # A beat is real if any lead's annotation has it; now and then one lead's leaves it out.
        every_peak = record.peak_s[record.kind == QRS]
        for lead, (beats, marks) in zip(range(len(LEADS)), delineator(record.exam), strict=True):
            for column, own in enumerate(errors):
                truth = record.span_s[(record.lead == lead) & (record.kind == column // 2), column % 2]
                own.extend(1000 * _nearest(truth[~np.isnan(truth)], marks[:, column]))
            matched = np.isfinite(
                _nearest(record.peak_s[(record.lead == lead) & (record.kind == QRS)], beats)
            )
            annotated = (beats > every_peak.min() - TOLERANCE_S) & (beats < every_peak.max() + TOLERANCE_S)
            found, missed = found + matched.sum(), missed + (~matched).sum()
            false += np.isnan(_nearest(beats[annotated], every_peak)).sum()
            if not record.has_p_waves:
                false_p.extend(~np.isnan(marks[annotated & ~np.isnan(marks[:, QRS_ONSET]), P_ONSET]))
    return Accuracy(
        dict(zip(MARKS, map(np.array, errors), strict=True)), found, missed, false, np.array(false_p)
    )


def _nearest(truth_s: np.ndarray, found_s: np.ndarray) -> np.ndarray:
    """For each true time, the signed distance to the nearest found one; NaN beyond the tolerance."""
    distances = np.append(found_s[~np.isnan(found_s)], np.inf) - truth_s[:, None]
    nearest = distances[np.arange(len(truth_s)), np.abs(distances).argmin(axis=1)]
    return np.where(np.abs(nearest) <= TOLERANCE_S, nearest, np.nan)
