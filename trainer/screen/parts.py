"""Real exams taken apart into P waves, QRS-T complexes, fibrillatory waves and noise.

PTB-XL has 30 exams of second- or third-degree block and no marked P wave. Put together again in
other rhythms, these parts give any number of examples whose every P wave is known.
"""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from scipy import fft

from lynx.datasets import statements as said
from lynx.exam import LEADS
from lynx.waves.filter import FS, median
from lynx.waves.measurements import Measurements, measure, measured_beats
from lynx.waves.rhythm import Atria
from lynx.waves.screen.inputs import QRST, mean_beat, slopes, without_beats
from lynx.waves.strip import P_OFFSET, P_ONSET, QRS_OFFSET, QRS_ONSET, Strip

MEASURED = [LEADS.index(lead) for lead in ("I", "II", *LEADS[6:])]  # the other limb leads follow from these
SINUS = {"SR", "STACH", "SBRAD", "SARRH"}
# The atrial network never sees a real exam of these kinds, so all of them can test it.
KEPT_OUT = {"2AVB", "3AVB", "PSVT", "SVTAC"}
REGULAR_RR_CV = 0.08
MARGIN = 4  # samples cut with each wave, whose faint ends reach beyond the marks
SPIKE_MARGIN = 12
LONGEST_QRST = round(0.8 * FS)  # with the U wave, which must not pass for a P wave
MOST_NOISES = 700
CYCLE_S = (0.17, 0.31)  # of flutter
DOUBTFUL, FLUTTER_LIKE = 0.36, 0.55  # periodicities


@dataclass(frozen=True, eq=False)
class Complex:
    """A QRS with its T and U waves. Positions are samples from its first."""

    mv: np.ndarray  # (8, samples), zero at both ends
    onset: int
    r: int
    offset: int
    rr_s: float  # the interval to which its QT belongs


@dataclass(frozen=True, eq=False)
class Example:
    """Positions are in samples."""

    slope: np.ndarray  # (8, samples) from `slopes`
    r: np.ndarray
    usual: np.ndarray  # (beats,) bool
    atria: Atria
    p: np.ndarray = field(default_factory=lambda: np.zeros(0))  # the middle of every P wave
    unknown: np.ndarray = field(default_factory=lambda: np.zeros((0, 2)))  # spans that may hide one more
    flutter: np.ndarray | None = field(default_factory=lambda: np.zeros(0))  # None if not known
    block: bool = False


@dataclass
class Parts:
    p_waves: list[np.ndarray] = field(default_factory=list)  # each (8, samples) in mV
    conducted: list[Complex] = field(default_factory=list)
    ventricular: list[Complex] = field(default_factory=list)  # ectopic or paced
    noise: list[np.ndarray] = field(default_factory=list)  # these three are (8, samples) of slopes
    fibrillation: list[np.ndarray] = field(default_factory=list)
    flutter: list[np.ndarray] = field(default_factory=list)
    whole: dict[Atria, list[Example]] = field(default_factory=dict)

    def add(self, strip: Strip, codes: frozenset[str]) -> None:
        measured = measure(strip)
        flutter, fibrillation = bool(codes & said.FLUTTER), "AFIB" in codes
        if (codes & KEPT_OUT and not flutter) or not strip.usable.all() or measured.qrs_ms is None:
            return
        marks = strip.global_marks
        usual, mv = measured_beats(strip, marks), strip.mv[MEASURED]
        slope, regular = slopes(mv), (measured.rr_cv or 0) < REGULAR_RR_CV
        if "PACE" in codes:
            if measured.qrs_ms >= 140:
                self.ventricular += _complex(mv, strip.r, marks, usual, SPIKE_MARGIN)
        elif (flutter or fibrillation) and not codes & (SINUS | {"2AVB", "3AVB"}):
            waves = _between_beats(slope, strip.r, usual, *QRST)
            if not (atria := _without_p_waves(flutter, fibrillation, regular, _periodicity(waves))):
                return
            peaks = None if atria == "flutter" else np.zeros(0)
            self._keep(Example(slope.astype(np.float16), strip.r, usual, atria, flutter=peaks))
            if usual[1:-1].all() and not regular and len(strip.r) < 19:
                getattr(self, atria).append(waves)
            if atria == "fibrillation":
                self.conducted += _complex(mv, strip.r, marks, usual, MARGIN)
        elif codes & SINUS and not (flutter or fibrillation) and measured.pr_ms and not _hides_p(measured):
            self._keep(_sinus_example(slope, strip.r, marks, usual, regular))
            self._take_sinus_apart(mv, slope, strip.r, marks, usual, regular)

    def _keep(self, example: Example) -> None:
        self.whole.setdefault(example.atria, []).append(example)

    def _take_sinus_apart(
        self,
        mv: np.ndarray,
        slope: np.ndarray,
        r: np.ndarray,
        marks: np.ndarray,
        usual: np.ndarray,
        regular: bool,
    ) -> None:
        wide = ~usual & (marks[:, QRS_OFFSET] - marks[:, QRS_ONSET] > 0.13 * FS)
        for beat in np.flatnonzero(wide[1:-1])[:1] + 1:
            self.ventricular += _complex(mv, r, marks, np.arange(len(r)) == beat, MARGIN)
        self.conducted += _complex(mv, r, marks, usual, MARGIN)
        if regular and usual[1:-1].all() and np.diff(r).mean() > 0.6 * FS:
            onset, offset, qrs = np.nanmedian(marks[:, [P_ONSET, P_OFFSET, QRS_ONSET]].T - r, axis=1).astype(
                int
            )
            offsets = np.arange(onset - MARGIN, min(offset + MARGIN, qrs))
            if len(offsets) > 0.06 * FS:
                self.p_waves.append(level(mean_beat(mv, r[1:-1], offsets)))
            if len(self.noise) < MOST_NOISES:
                self.noise.append(_between_beats(slope, r, np.ones(len(r), bool), MARGIN * 2 - onset, 2 * FS))


def _without_p_waves(flutter: bool, fibrillation: bool, regular: bool, periodicity: float) -> Atria | None:
    """What the statements say, if the trace agrees: a cart's "fibrillation/flutter" is coded AFIB."""
    if periodicity > FLUTTER_LIKE or (flutter and (not fibrillation or periodicity > DOUBTFUL)):
        return "flutter"
    return None if flutter or regular or periodicity > DOUBTFUL else "fibrillation"


def _periodicity(waves: np.ndarray) -> float:
    """The best lead's mean correlation with itself one to four flutter cycles later."""
    correlation = fft.irfft(np.abs(fft.rfft(waves, 2 * waves.shape[1])) ** 2)
    lags = np.outer(np.arange(CYCLE_S[0] * FS, CYCLE_S[1] * FS, 0.5), [1, 2, 3, 4]).round().astype(int)
    return float((correlation[:, lags].mean(axis=2) / (correlation[:, :1] + 1e-12)).max())


def _hides_p(measured: Measurements) -> bool:
    """So slow a rhythm may be a block that the statement missed."""
    return (measured.heart_rate_bpm or 0) < 42


def _sinus_example(
    slope: np.ndarray, r: np.ndarray, marks: np.ndarray, usual: np.ndarray, regular: bool
) -> Example:
    """Its P waves are model-labelled, by the delineator."""
    p = marks[:, [P_ONSET, P_OFFSET]].mean(axis=1)
    lead = np.nanmedian(r - p)
    rr = np.diff(r, prepend=r[0] - median(np.diff(r)))
    on_time = usual & (np.abs(rr / median(rr) - 1) < 0.15)
    p = np.where(on_time if regular else on_time & np.isnan(p), r - lead, p)
    # A P wave may hide in or around an ectopic beat, in a pause, and at either end.
    doubtful = np.isnan(p) | ~usual | (rr > 1.4 * median(rr))
    spans = np.column_stack([r - rr, r + np.where(usual, 0, 0.5 * FS)])[doubtful]
    ends = [[0, r[0] - lead - 0.1 * FS], [r[-1] + 0.7 * median(rr) - lead, slope.shape[1]]]
    return Example(slope.astype(np.float16), r, usual, "p_waves", p[~np.isnan(p)], np.vstack([spans, ends]))


def _complex(
    mv: np.ndarray, r: np.ndarray, marks: np.ndarray, chosen: np.ndarray, margin: int
) -> list[Complex]:
    """The mean of the chosen beats that have room for their T wave, if there are any."""
    room = np.append(np.fmin(marks[1:, P_ONSET], marks[1:, QRS_ONSET]), np.nan) - r
    chosen = chosen & (room > 0.28 * FS) & (r > 0.2 * FS)
    if not chosen.any():
        return []
    end = int(median(room[chosen]))
    onset, offset = median(marks[chosen][:, [QRS_ONSET, QRS_OFFSET]].T - r[chosen]).astype(int)
    first = onset - margin
    mean = mean_beat(
        mv, r[chosen & (room >= end - MARGIN)], np.arange(first, min(end - MARGIN, LONGEST_QRST))
    )
    return [Complex(level(mean), margin, -first, offset - first, float(median(np.diff(r))) / FS)]


def level(mv: np.ndarray) -> np.ndarray:
    return mv - np.linspace(mv[:, 0], mv[:, -1], mv.shape[1], axis=1, dtype=np.float32)


def _between_beats(
    slope: np.ndarray, r: np.ndarray, usual: np.ndarray, before: int, after: int
) -> np.ndarray:
    """What the mean beat leaves. It is clipped, as each QRS leaves a remnant."""
    rest = without_beats(slope, r, usual, before, after)
    limit = 4.5 * median(np.abs(rest))[:, None]
    return rest.clip(-limit, limit)
