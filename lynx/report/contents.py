"""What one report is about. The PDF and the JSON are both made from this, and `verify` makes it again."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from lynx.audit.record import Audit
from lynx.case import Case, View
from lynx.errors import CannotScore, InfeasibleProbe, LynxError
from lynx.exam import LEADS, Exam
from lynx.model.interface import Scores
from lynx.probes.probe import Probe
from lynx.review.record import Review
from lynx.sheet import Settings, blank_unrecorded
from lynx.waves.corrections import Corrections
from lynx.waves.filter import FS
from lynx.waves.tracing import Tracing

Json = dict[str, Any]
CALIPER_NUMBERS = ("start_s", "end_s", "start_mv", "end_mv")


@dataclass(frozen=True, eq=False)
class Contents:
    cases: Sequence[Case]  # one for each model, on the same tracing
    exam: Exam  # as it is printed: with its study code, and its file's name only if that was asked for
    reviews: Sequence[Review] = ()
    pins: Sequence[Probe] = ()
    calipers: Sequence[Json] = ()
    full: bool = False
    paper: str = "A4"
    settings: Settings = field(default_factory=Settings)
    mapped: Collection[str] | None = None  # the labels to paint on the trace, if not those in question

    @property
    def tracing(self) -> Tracing:
        return self.cases[0].tracing

    @cached_property
    def audits(self) -> dict[Case, Audit]:
        """Of the models that can score the exam."""
        return {case: case.audit(self.mapped, self.full) for case in self.cases if not case.refusal}

    @cached_property
    def uncorrected(self) -> Tracing:
        return self._corrected(None) if self.tracing.corrections else self.tracing

    @cached_property
    def other_corrections(self) -> dict[str, Tracing]:
        """By reader, for those who corrected the exam otherwise than this report shows it."""
        own = {review.reader: Corrections.from_dict(review.read.corrections) for review in self.reviews}
        return {
            name: self._corrected(it) for name, it in own.items() if it and it != self.tracing.corrections
        }

    def _corrected(self, corrections: Corrections | None) -> Tracing:
        return Tracing(self.exam, corrections, self.tracing.delineator)

    def prefix(self, case: Case) -> str:
        """Two models may have the same name, so each gets a letter."""
        return f"Model {'AB'[self.cases.index(case)]}: " if len(self.cases) > 1 else ""

    def name(self, case: Case) -> str:
        return f"{self.prefix(case) or 'Model: '}{case.model.name or 'unnamed'}"

    def calipers_on(self, probe: Probe) -> dict[str, Json]:
        """By the name under which each is printed."""
        return {
            f"C{k}": it for k, it in enumerate(self.calipers, 1) if probe_of(it.get("probe", {})) == probe
        }


def try_pin(case: Case, probe: Probe) -> Scores | str:
    """The scores, or why there are none: it may have been pinned under another model."""
    try:
        return case.score(probe)
    except (CannotScore, InfeasibleProbe) as error:
        return str(error)


def simulated_mv(case: Case, view: View) -> np.ndarray:
    return blank_unrecorded(view.strip.mv, case.exam) if view.strip is case.strip else view.strip.mv


def spans_s(view: View, regions: Iterable[str]) -> list[list[list[float]]]:
    """For each lead, the start and end of every stretch of those regions."""
    spans = [np.empty((len(LEADS), 0, 2)), *(span for name, span in view.spans.items() if name in regions)]
    return [lead[np.isfinite(lead).all(axis=1)].round(4).tolist() for lead in np.concatenate(spans, 1) / FS]


def node_attribution(case: Case, label: str) -> np.ndarray:
    """Each node's attribution at its place in the 300 Hz signal, and zero between the nodes."""
    graph, logits = case.graph(), np.zeros(case.strip.mv.shape)
    np.add.at(logits, (graph.node_lead, graph.sample), case.attribution(label).values)
    return logits


def probe_of(pin: Probe | Json) -> Probe:
    try:
        probe = pin if isinstance(pin, Probe) else Probe(**pin)
    except TypeError as error:
        raise LynxError(f"A pinned probe must be a Probe or its to_dict(), got {pin!r}.") from error
    return Probe() if probe.is_empty else probe


def readers_calipers(reviews: Sequence[Review]) -> list[Json]:
    return [checked_caliper(caliper, review.reader) for review in reviews for caliper in review.read.calipers]


def checked_caliper(caliper: Json, reader: str | None = None) -> Json:
    numbers = [caliper.get(name) for name in CALIPER_NUMBERS]
    if caliper.get("lead") not in LEADS or not all(isinstance(n, Real) and math.isfinite(n) for n in numbers):
        raise LynxError(f"A caliper needs a lead and the numbers {', '.join(CALIPER_NUMBERS)}.")
    return {
        "lead": caliper["lead"],
        "rhythm": bool(caliper.get("rhythm")),
        **{name: float(caliper[name]) for name in CALIPER_NUMBERS},
        **{name: caliper[name] for name in ("cycle", "march", "filter", "probe") if caliper.get(name)},
        "reader": reader,
    }
