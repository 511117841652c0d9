"""All that can be said of an exam without a model. Each part is computed when it is first asked for."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from lynx.errors import LynxError
from lynx.exam import Exam
from lynx.support.memo import Cache, kept_property
from lynx.waves.alerts import Alert
from lynx.waves.corrections import Corrections, correct_beats, correct_boundaries, named_beats, require_order
from lynx.waves.delineation import DELINEATOR, BeatWaves, delineate, wave_table
from lynx.waves.measurements import FIELDS, Measurements, choose_beats, measure
from lynx.waves.median_beats import MedianBeats, median_beats, median_boundaries
from lynx.waves.prepare import prepare
from lynx.waves.quality import Caution, Quality, assess, refusal
from lynx.waves.rhythm import Rhythm
from lynx.waves.screen.conduction import find_rhythm
from lynx.waves.screen.evidence import Evidence, gather
from lynx.waves.screen.rules import raise_alerts
from lynx.waves.screen.signs import Signs
from lynx.waves.strip import P_WAVE, Strip


class Tracing:
    """The first 10 s of an exam, with a reader's corrections. Threads and models may share one."""

    def __init__(
        self, exam: Exam, corrections: Corrections | None = None, delineator: Path = DELINEATOR
    ) -> None:
        if not isinstance(exam, Exam):
            raise LynxError(f"An Exam is needed, such as lynx.read(path) gives; got {type(exam).__name__}.")
        if not isinstance(corrections, Corrections | None):
            raise LynxError(f"Corrections must be a lynx.Corrections; got {type(corrections).__name__}.")
        self.exam, self.corrections = exam.first_window(), corrections or Corrections()
        self.delineator = delineator
        self.cache = Cache()  # for whatever is derived from this tracing, here or by probes and audits

    @kept_property
    def undelineated(self) -> Strip:
        """The filtered signal and its beats, at a fraction of the cost of `strip`."""
        return correct_beats(prepare(self.exam), self.corrections)

    @kept_property
    def delineated(self) -> Strip:
        """With every P wave that the delineator puts before a QRS, whether or not it was conducted."""
        from lynx.waves.unet import shipped_unet  # reading an exam needs no torch

        strip = delineate(self.undelineated, shipped_unet(self.delineator))
        beats = choose_beats(strip, strip.global_marks, named_beats(strip.r, self.corrections.excluded_s))
        strip = replace(strip, measured=beats)
        if not (boundaries_ms := self.corrections.boundaries_ms):
            return strip
        require_order(median_boundaries(strip, measure(strip)) | dict(boundaries_ms))
        return correct_boundaries(strip, boundaries_ms, beats)

    @kept_property
    def strip(self) -> Strip:
        """A dissociated P wave or a flutter wave has no marks here, so that nothing takes it for a PR."""
        if not self._why_no_pr:
            return self.delineated
        marks = self.delineated.marks.copy()
        marks[..., P_WAVE] = np.nan
        return replace(self.delineated, marks=marks)

    @kept_property
    def refusal(self) -> str | None:
        """Why no model can score the exam, or None."""
        return refusal(self.exam, self.undelineated)

    @kept_property
    def measurements(self) -> Measurements:
        if self.rhythm.chaotic_s:
            return Measurements(withheld=dict.fromkeys(FIELDS, "The rhythm is chaotic."))
        measured = measure(self.strip, self.exam.calibrated, self.corrections.boundaries_ms.get("t_offset"))
        reason = {"pr_ms": self._why_no_pr} if self._why_no_pr else {}
        return replace(measured, blocked_p=self.rhythm.dropped_p > 0, withheld=measured.withheld | reason)

    @kept_property
    def waves(self) -> dict[str, list[BeatWaves]]:
        return wave_table(self.strip)

    @kept_property
    def median_beats(self) -> MedianBeats | None:
        return median_beats(self.strip, self.measurements)

    @kept_property
    def evidence(self) -> Evidence:
        return gather(self.delineated)

    @kept_property
    def rhythm(self) -> Rhythm:
        return find_rhythm(self.exam, self.delineated, self.evidence, self.corrections)

    @kept_property
    def alerts(self) -> tuple[Alert, ...]:
        parts = self.exam, self.strip, self.measurements, self.rhythm, self.evidence, self.corrections
        return raise_alerts(Signs(*parts))

    @kept_property
    def quality(self) -> Quality:
        return assess(self.exam, self.strip, self.measurements, self.alerts)

    @property
    def cautions(self) -> list[Caution]:
        """What to read before any score: doubts about the signal, then notes on the file."""
        notes = (Caution("file_note", note) for note in self.exam.notes)
        return list(dict.fromkeys([*self.quality.cautions, *notes]))

    @property
    def _why_no_pr(self) -> str | None:
        if self.rhythm.dissociated:
            return "The P waves keep a rate of their own."
        return "The atrial waves seem to be flutter waves." if self.rhythm.atria == "flutter" else None


def screen_together(tracings: Sequence[Tracing]) -> None:
    """Work out each part for all of them before the next part, whose code and weights then stay in the cache.

    That saves an eighth of a scoring. A tracing that fails does so again when it is asked itself.
    """
    for part in ("undelineated", "delineated", "evidence", "rhythm", "alerts", "quality"):
        for tracing in tracings:
            with suppress(Exception):
                getattr(tracing, part)
