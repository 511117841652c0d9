"""One exam and one model. The dashboard, the CLI and the report all show a `Case`, so they cannot differ."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from lynx.audit.attribution import (
    FEWEST_STEPS,
    Attribution,
    Attributions,
    Randomisation,
    attribution,
    attributions,
    randomisation,
    require_graph,
)
from lynx.audit.findings import Finding, finding, findings
from lynx.audit.flags import Flag, all_flags, quick_flags
from lynx.audit.leads import LeadGame, lead_game
from lynx.audit.record import Audit, audit, labels_in_question
from lynx.audit.regions import Control, RegionGame, control, region_game
from lynx.audit.scoring import Trials, refusal, score
from lynx.audit.stability import nuisance_tests, rate_tests, sequence_tests
from lynx.audit.sweeps import AXES, Sweep, sweep
from lynx.audit.tipping import TippingPoint, tipping_point
from lynx.audit.wave_map import WaveMap, wave_map
from lynx.errors import LynxError
from lynx.exam import Exam
from lynx.graph.edges import Graph
from lynx.labels import Labels
from lynx.model.ensemble import GraphModel
from lynx.model.interface import Model, Scores
from lynx.model.loading import load_model
from lynx.probes.edited import Edited
from lynx.probes.probe import INTACT, REGIONS, Probe, require_choice
from lynx.probes.spans import Spans
from lynx.support.jobs import pausing
from lynx.waves.alerts import Alert
from lynx.waves.corrections import Corrections
from lynx.waves.delineation import BeatWaves
from lynx.waves.measurements import Measurements, measure
from lynx.waves.quality import Caution, Quality
from lynx.waves.strip import Strip
from lynx.waves.tracing import Tracing

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class View:
    """A trace with the graph, measurements and scores that belong to it."""

    probe: Probe
    strip: Strip  # after the probe's edits; it may be longer or shorter than the exam
    spans: Spans
    graph: Graph | None  # after deletion, and with the dropped leads; None for a model without graphs
    measurements: Measurements
    scores: Scores | None  # None when the exam cannot be scored


def analyze(
    exam: Exam, model: str | Path | Model | None = None, corrections: Corrections | None = None
) -> Case:
    """Pair an exam (its first 10 s, if longer) with the shipped model, a model's file or a `Model`."""
    if not isinstance(model, str | Path | Model | None):
        raise LynxError(f"A model must be a path or a lynx.WaveformModel; got {type(model).__name__}.")
    return Case(Tracing(exam, corrections), model if isinstance(model, Model) else load_model(model))


class Case:
    """Each result is computed when first asked for, and kept with the tracing. Threads may share one."""

    def __init__(self, tracing: Tracing | Exam, model: Model) -> None:
        self.tracing = tracing if isinstance(tracing, Tracing) else Tracing(tracing)
        self.model = model

    # The recording

    @property
    def exam(self) -> Exam:
        return self.tracing.exam

    @property
    def strip(self) -> Strip:
        return self.tracing.strip

    @property
    def quality(self) -> Quality:
        return self.tracing.quality

    @property
    def cautions(self) -> list[Caution]:
        return [*self.model.cautions_for(self.tracing), *self.tracing.cautions]

    @property
    def alerts(self) -> tuple[Alert, ...]:
        return self.tracing.alerts

    @property
    def measurements(self) -> Measurements:
        return self.tracing.measurements

    @property
    def waves(self) -> dict[str, list[BeatWaves]]:
        return self.tracing.waves

    # The model and its scores

    @property
    def labels(self) -> Labels:
        return self.model.labels

    @property
    def has_graph(self) -> bool:
        return isinstance(self.model, GraphModel)

    @property
    def refusal(self) -> str | None:
        """Why the exam cannot be scored, or None."""
        return refusal(self.tracing, self.model)

    def score(self, probe: Probe | None = None) -> Scores:
        """Raises `CannotScore` for a poor signal and `InfeasibleProbe` for an edit that cannot be made."""
        return score(self.tracing, self.model, _probe(probe))

    def view(self, probe: Probe | None = None) -> View:
        """An exam that cannot be scored is shown as recorded, without scores, whatever the probe."""
        edit = Edited(self.tracing, INTACT if self.refusal else _probe(probe))
        scores = None if self.refusal else self.score(edit.probe)
        measured = measure(edit.strip, self.exam.calibrated) if edit.changes_signal else self.measurements
        graph = self.graph(edit.probe) if self.has_graph else None
        return View(edit.probe, edit.strip, edit.spans, graph, measured, scores)

    def graph(self, probe: Probe = INTACT) -> Graph:
        """The graphs of all usable leads after the probe's edits and deletions."""
        return require_graph(self.model).graph(Edited(self.tracing, probe))

    # Audits. Each holds the ensemble's result and every seed's.

    def pause(self) -> None:
        """Called between the steps of slow work. A subclass may wait here, or raise to abandon it."""

    def region_shapley(
        self,
        label: str,
        regions: str = "lynx",
        availability: str = "any",
        seed: int | None = None,
        method: str | None = None,
    ) -> dict[str, float]:
        """Logits that sum to the intact logit less the logit with PR, QRS and T all taken away."""
        return self.region_game(regions, availability, method).shapley(label).of(seed)

    def lead_shapley(self, label: str, seed: int | None = None) -> dict[str, float]:
        """Logits that sum to the intact logit less the logit with no lead."""
        return self.lead_game().shapley(label).of(seed)

    def region_game(
        self, regions: str = "lynx", availability: str = "any", method: str | None = None
    ) -> RegionGame:
        """`method` is "delete" or "normal". The default is the model's `region_probe`."""
        return self._run(region_game, regions, availability, method)

    def control(self, region: str) -> Control | None:
        require_choice("region", region, REGIONS)
        return self._run(control, region)

    def lead_game(self) -> LeadGame:
        return self._run(lead_game)

    def sequence_tests(self) -> Trials[str]:
        return self._run(sequence_tests)

    def nuisance_tests(self) -> Trials[str]:
        return self._run(nuisance_tests)

    def rate_tests(self) -> Trials[int]:
        return self._run(rate_tests)

    def sweep(self, axis: str) -> Sweep:
        require_choice("axis", axis, AXES)
        return self._run(sweep, axis)

    def tipping_point(self, label: str) -> TippingPoint | None:
        """None for a label whose definition is not known."""
        return self._run(tipping_point, self._key(label))

    def attribution(
        self,
        label: str,
        reference: str = "zero",
        probe: Probe | None = None,
        steps: int = FEWEST_STEPS,
    ) -> Attribution:
        """Integrated Gradients on the nodes of `self.graph(probe)`."""
        return self._run(attribution, label, reference, _probe(probe), steps)

    def attributions(self, label: str) -> Attributions:
        return self._run(attributions, self._key(label))

    def randomisation(self, label: str) -> Randomisation:
        return self._run(randomisation, self._key(label))

    def wave_map(self, probe: Probe | None = None) -> WaveMap:
        """For any model and all its labels. It takes up to 60 passes."""
        probe = _probe(probe)
        return self._run(wave_map) if probe.is_empty else self._run(wave_map, probe)

    def finding(self, label: str) -> Finding:
        return self._run(finding, self._key(label))

    def findings(self) -> dict[str, Finding]:
        """Those that are `brief` have no audits; `finding` audits any label."""
        return self._run(findings)

    def flags(self) -> tuple[Flag, ...]:
        """Every finding's flags, each once."""
        return self._run(all_flags)

    def quick_flags(self) -> tuple[Flag, ...]:
        """The flags that need only the scores and the measurements; none if the exam cannot be scored."""
        return () if self.refusal else quick_flags(self.score(), self.measurements)

    def labels_in_question(self) -> list[str]:
        return labels_in_question(self.tracing, self.model)

    def audit(self, attribute: Collection[str] | None = None, full: bool = True) -> Audit:
        """Every audit or, unless `full`, those that the findings rest on.

        Attribution costs most and is per label, so by default a full audit covers those in question.
        """
        if attribute is None:
            attribute = self.labels_in_question() if full else ()
        chosen = {self._key(label) for label in ([attribute] if isinstance(attribute, str) else attribute)}
        return self._run(audit, full, [label for label in self.labels if label in chosen])

    def _run(self, function: Callable[..., T], *settings: Any) -> T:
        with pausing(self.pause):
            return function(self.tracing, self.model, *settings)

    def _key(self, label: str) -> str:
        return self.labels.require(label).key


def _probe(probe: Probe | None) -> Probe:
    if not isinstance(probe, Probe | None):
        raise LynxError(f"A probe must be a lynx.Probe; got {type(probe).__name__}.")
    return probe or INTACT
