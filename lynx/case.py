"""One exam and one model. The dashboard, the CLI and the report all show a `Case`, so they cannot differ."""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from torch import Tensor

from lynx.audit.attribution import FEWEST_STEPS, REFERENCES, Attribution, Randomisation, attribute, randomise
from lynx.audit.criteria import Flag, conflicts, gravest_first, quick_flags
from lynx.audit.findings import Finding, find
from lynx.audit.leads import LeadGame, play_leads
from lynx.audit.record import Audit, run_audit
from lynx.audit.regions import Control, RegionGame, play_regions, run_control
from lynx.audit.timing import AXES, TippingPoint, Trial, attempt, find_tipping_point, run_sweep
from lynx.errors import CannotScore, InfeasibleProbe, LynxError
from lynx.exam import LEADS, Exam
from lynx.graph.edges import Graph, connect, delete
from lynx.graph.nodes import find_nodes, prepare_strip
from lynx.labels import LABELS
from lynx.model.checkpoint import load_model
from lynx.model.ensemble import Model, Scores
from lynx.probes.edits import edit
from lynx.probes.probe import REGIONS, SEQUENCES, Probe, require_choice
from lynx.probes.spans import Spans, in_regions, region_spans
from lynx.support.memo import Memo
from lynx.waves.delineation import BeatWaves, delineate, wave_table
from lynx.waves.measurements import Measurements, measure
from lynx.waves.quality import Quality, assess, refusal
from lynx.waves.strip import Strip

# Once glibc has freed a block this large it keeps smaller ones for reuse: M_MMAP_THRESHOLD in mallopt(3).
# Otherwise each rescoring hands its tensors back to the system and spends a third of its time on page faults.
np.empty(30_000_000, np.uint8)

INTACT = Probe()
Embedding = tuple[Tensor, np.ndarray]  # (seeds, 12, width), and the (12,) mask of the leads to score


@dataclass(frozen=True, eq=False)
class View:
    """A trace with the graph, measurements and scores that belong to it."""

    probe: Probe
    strip: Strip  # after the probe's edits; it may be longer or shorter than the exam
    spans: Spans
    graph: Graph  # after deletion; dropped leads are still in it
    measurements: Measurements
    scores: Scores | None  # None when the exam cannot be scored


def analyze(exam: Exam, model: str | Path | Model | None = None) -> Case:
    """Pair an exam (its first 10 s, if longer) with the shipped model or a checkpoint."""
    if not isinstance(exam, Exam):
        raise LynxError(f"analyze takes an Exam, such as lynx.read(path) gives; got {type(exam).__name__}.")
    return Case(exam, model if isinstance(model, Model) else load_model(model))


class Case:
    """Computes each result when it is first asked for. Threads may share one."""

    def __init__(self, exam: Exam, model: Model) -> None:
        self.exam, self.model = exam.first_window(), model
        self._kept = Memo(256)  # there are fewer such results than this, so none is ever dropped
        # Strips and graphs are large and embeddings small; a drag or a sweep makes many of each.
        self._large, self._small = Memo(8), Memo(512)

    # The recording

    @property
    def strip(self) -> Strip:
        return self._kept("strip", lambda: delineate(self._undelineated))

    @property
    def refusal(self) -> str | None:
        """Why the exam cannot be scored, or None."""
        return self._kept("refusal", self._find_refusal)

    @property
    def quality(self) -> Quality:
        return self._kept("quality", lambda: assess(self.exam, self.strip, self.measurements))

    @property
    def cautions(self) -> list[str]:
        """What to read before any score: doubts about the signal, then notes on the file."""
        return list(dict.fromkeys([*self.quality.cautions, *self.exam.notes]))

    @property
    def measurements(self) -> Measurements:
        return self._kept("measurements", lambda: measure(self.strip, self.exam.calibrated))

    @property
    def waves(self) -> dict[str, list[BeatWaves]]:
        return self._kept("waves", lambda: wave_table(self.strip))

    # Probes

    def score(self, probe: Probe | None = None) -> Scores:
        """Raises `CannotScore` for a poor signal and `InfeasibleProbe` for an edit that cannot be made."""
        probe = _probe(probe)
        return self._small(("scores", probe), lambda: Scores(self.model.logits(*self.lead_embeddings(probe))))

    def view(self, probe: Probe | None = None) -> View:
        """An exam that cannot be scored is shown as recorded, without scores, whatever the probe."""
        probe = INTACT if self.refusal else _probe(probe)
        scores = None if self.refusal else self.score(probe)
        strip = self.edited(probe)
        measurements = self.measurements if strip is self.strip else measure(strip, self.exam.calibrated)
        return View(probe, strip, self.spans(probe), self.graph(probe), measurements, scores)

    def edited(self, probe: Probe = INTACT) -> Strip:
        part = probe.signal_part()
        if part.is_empty:
            return self.strip
        self._require_scorable()
        return self._large(("strip", part), lambda: edit(self.strip, part))

    def spans(self, probe: Probe = INTACT) -> Spans:
        key = "spans", probe.signal_part(), probe.regions, probe.availability
        return self._small(key, lambda: region_spans(self.edited(probe), *key[2:]))

    def graph(self, probe: Probe = INTACT) -> Graph:
        """The graphs of all usable leads after the probe's edits and deletions."""
        part = probe.graph_part()
        if part.is_empty:
            return self._kept("graph", lambda: self._build(self._undelineated))
        return self._large(("graph", part), lambda: self._edited_graph(part))

    def lead_embeddings(self, probe: Probe = INTACT) -> Embedding:
        self._require_scorable()
        part = probe.graph_part()
        memo = self._kept if part.is_empty else self._small
        leads, present = memo(("leads", part), lambda: self._embed(self.graph(part)))
        if probe.leads is not None:
            present = present & [lead in probe.leads for lead in LEADS]
        if not present.any():
            raise InfeasibleProbe("No usable lead is left to score.")
        return leads, present

    def score_graphs(self, graphs: Sequence[Graph]) -> list[Scores]:
        """Any graphs, with all their leads. Eight together take two thirds of the time of eight alone."""
        self.score()  # alone, so that not even its last digits depend on what was asked first
        self.pause()
        if fresh := {key: graph for graph in graphs if (key := _content(graph)) not in self._small}:
            for key, embedding in zip(fresh, self._run(list(fresh.values())), strict=True):
                self._small.put(key, embedding)
        return [Scores(self.model.logits(*self._embed(graph))) for graph in graphs]

    # Audits. Each holds the ensemble's result and every seed's.

    def pause(self) -> None:
        """Called between the steps of slow work. A subclass may wait here, or raise to abandon it."""

    def region_shapley(
        self, label: str, regions: str = "lynx", availability: str = "any", seed: int | None = None
    ) -> dict[str, float]:
        """Logits that sum to the intact logit less the logit with PR, QRS and T all deleted."""
        return self.region_game(regions, availability).shapley(label).of(seed)

    def lead_shapley(self, label: str, seed: int | None = None) -> dict[str, float]:
        """Logits that sum to the intact logit less the logit with no lead."""
        return self.lead_game().shapley(label).of(seed)

    def region_game(self, regions: str = "lynx", availability: str = "any") -> RegionGame:
        definition = Probe(regions=regions, availability=availability)
        return self._kept(("regions", definition), lambda: play_regions(self, definition))

    def control(self, region: str) -> Control | None:
        require_choice("region", region, REGIONS)
        return self._kept(("control", region), lambda: run_control(self, region))

    def lead_game(self) -> LeadGame:
        return self._kept("lead game", lambda: play_leads(self))

    def sequence_tests(self) -> dict[str, Trial]:
        return self._kept("sequences", lambda: {s: attempt(self, Probe(sequence=s)) for s in SEQUENCES})

    def sweep(self, axis: str) -> dict[int, Trial]:
        require_choice("axis", axis, AXES)
        return self._kept(("sweep", axis), lambda: run_sweep(self, axis))

    def tipping_point(self, label: str) -> TippingPoint:
        return self._kept(("tipping", _label(label)), lambda: find_tipping_point(self, label))

    def attribution(
        self, label: str, reference: str = "zero", probe: Probe | None = None, steps: int = FEWEST_STEPS
    ) -> Attribution:
        """Integrated Gradients on the nodes of `self.graph(probe)`, in `steps` and any more that it needs."""
        if not isinstance(steps, int) or not 2 <= steps <= 1025:
            raise LynxError(f"steps must be a whole number between 2 and 1025, got {steps!r}.")
        require_choice("reference", reference, REFERENCES)
        key = _label(label), reference, _probe(probe), steps
        memo = self._kept if key[2:] == (INTACT, FEWEST_STEPS) else self._large
        return memo(key, lambda: attribute(self, *key))

    def randomisation(self, label: str) -> Randomisation:
        return self._kept(("randomisation", _label(label)), lambda: randomise(self, label))

    def finding(self, label: str) -> Finding:
        return self._kept(("finding", _label(label)), lambda: find(self, label))

    def findings(self) -> dict[str, Finding]:
        return {label: self.finding(label) for label in LABELS}

    def flags(self) -> tuple[Flag, ...]:
        """Every finding's flags, each once. Only a call needs its audits to be flagged."""
        scores = self.score()
        of_calls = [flag for label in scores.calls for flag in self.finding(label).flags]
        return gravest_first([*conflicts(scores, self.measurements), *of_calls])

    def quick_flags(self) -> tuple[Flag, ...]:
        """The flags that need only the scores and the measurements; none if the exam cannot be scored."""
        return () if self.refusal else quick_flags(self.score(), self.measurements)

    def labels_in_question(self) -> list[str]:
        """Those called, then the likeliest of each flag's; failing both, the likeliest of all."""
        scores = self.score()
        groups = [flag.labels for flag in self.quick_flags()] or [LABELS]
        return list(
            dict.fromkeys(scores.calls + [max(group, key=scores.logits.__getitem__) for group in groups])
        )

    def audit(self, attribute: Collection[str] | None = None) -> Audit:
        """Every audit. Attribution costs most and is per label, so by default it covers those in question."""
        labels = self.labels_in_question() if attribute is None else attribute
        chosen = frozenset(map(_label, [labels] if isinstance(labels, str) else labels))
        return self._kept(("audit", chosen), lambda: run_audit(self, chosen))

    @property
    def _undelineated(self) -> Strip:
        return self._kept("undelineated", lambda: prepare_strip(self.exam, self.model.preprocessing))

    def _find_refusal(self) -> str | None:
        if reason := refusal(self.exam, self._undelineated):
            return reason
        return None if len(self.graph().units) else "No lead passes this model's rules for beats."

    def _build(self, strip: Strip) -> Graph:
        return connect(find_nodes(strip, self.model.preprocessing), self.model.config.topology)

    def _edited_graph(self, probe: Probe) -> Graph:
        if not probe.delete:
            return self._build(self.edited(probe))
        whole = self.graph(probe.signal_part())
        return delete(whole, in_regions(whole, self.spans(probe), probe.delete))

    def _embed(self, graph: Graph) -> Embedding:
        """Looked up by content: many probes give the same graph, and must then give the same score."""
        return self._small(_content(graph), lambda: self._run([graph])[0])

    def _run(self, graphs: Sequence[Graph]) -> list[Embedding]:
        if not all(len(graph.units) for graph in graphs):
            raise InfeasibleProbe("After this edit no lead passes the model's rules for beats.")
        batch = self.model.batch(graphs)
        return list(zip(self.model.embed_leads(batch).unbind(1), batch.present.numpy(), strict=True))

    def _require_scorable(self) -> None:
        if self.refusal:
            raise CannotScore(self.refusal)


def _content(graph: Graph) -> Hashable:
    nodes = b"".join(part.tobytes() for part in (graph.units, graph.sample, graph.amplitude))
    return hashlib.sha256(nodes).digest(), graph.edges.shape


def _probe(probe: Probe | None) -> Probe:
    if not isinstance(probe, Probe | None):
        raise LynxError(f"A probe must be a lynx.Probe; got {type(probe).__name__}.")
    return probe or INTACT


def _label(label: str) -> str:
    require_choice("label", label, LABELS)
    return label
