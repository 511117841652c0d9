"""Reports of format 1 are older than the screen, the verdicts, and the choice of how much to audit."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from lynx.exam import Exam
from lynx.support.memo import kept_property
from lynx.waves.alerts import Alert
from lynx.waves.delineation import EARLIER_DELINEATORS
from lynx.waves.measurements import MOST_RR_SKEW, Measurements, measure
from lynx.waves.strip import Strip
from lynx.waves.tracing import Tracing

# Judgements on the numbers, by rules that have changed since.
SUPERSEDED = {"format_version", "flags", "finding", "quality", "withheld"}


class Unscreened(Tracing):
    """As format 1 saw an exam: no call withheld, every P wave kept, and a rate that ignores an empty end."""

    def __init__(self, exam: Exam, blocked_p: bool) -> None:
        super().__init__(exam, delineator=EARLIER_DELINEATORS[0])
        self.blocked_p = blocked_p  # as the report has it, since the rule that found it is gone

    @property
    def strip(self) -> Strip:
        return self.delineated

    @property
    def alerts(self) -> tuple[Alert, ...]:
        return ()

    @kept_property
    def measurements(self) -> Measurements:
        measured = replace(measure(self.strip, self.exam.calibrated), blocked_p=self.blocked_p)
        rate, median_rate, rr = self.strip.heart_rate_bpm, self.strip.median_rate_bpm, np.diff(self.strip.r)
        if not (measured.heart_rate_bpm and rate and median_rate):
            return measured
        qt_ms = measured.qt_ms if abs(np.log(rate / median_rate)) <= MOST_RR_SKEW else None
        return replace(
            measured,
            heart_rate_bpm=rate,
            median_rate_bpm=median_rate,
            rr_cv=float(rr.std() / rr.mean()),
            qtc_bazett_ms=qt_ms and qt_ms * (rate / 60) ** (1 / 2),
            qtc_fridericia_ms=qt_ms and qt_ms * (rate / 60) ** (1 / 3),
        )


def comparable(stated: Any, computed: Any, key: str = "") -> tuple[Any, Any]:
    """Both, without what only one of the formats has."""
    if isinstance(stated, dict) and isinstance(computed, dict):
        # A pin's intervals were then measured on other beats than the recording's.
        gone = SUPERSEDED | ({"measurements"} if key == "pins" else set())
        names = [name for name in computed if name in stated and name not in gone]
        pairs = {name: comparable(stated[name], computed[name], name) for name in names}
        return {name: it[0] for name, it in pairs.items()}, {name: it[1] for name, it in pairs.items()}
    if isinstance(stated, list) and isinstance(computed, list):
        computed = computed[:-1] if key == "regions" else computed  # the last is by normal waves
        if len(stated) == len(computed):
            items = [comparable(*pair, key) for pair in zip(stated, computed, strict=True)]
            return [it[0] for it in items], [it[1] for it in items]
    return stated, computed
