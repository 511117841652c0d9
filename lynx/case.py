"""One exam and one model. The dashboard, the CLI and the report all show a `Case`, so they cannot differ."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar

import numpy as np
from cachetools import LRUCache
from torch import Tensor

from lynx.audit.edits import edit
from lynx.audit.probe import Probe
from lynx.audit.spans import Spans, in_regions, region_spans
from lynx.errors import CannotScore, InfeasibleProbe, LynxError
from lynx.exam import LEADS, Exam
from lynx.graph.edges import Graph, connect, delete
from lynx.graph.nodes import find_nodes, prepare_strip
from lynx.model.checkpoint import load_model
from lynx.model.ensemble import Model, Scores
from lynx.waves.delineation import BeatWaves, delineate, wave_table
from lynx.waves.measurements import Measurements, measure
from lynx.waves.quality import Quality, assess, refusal
from lynx.waves.strip import Strip

INTACT = Probe()
T = TypeVar("T")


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
    return Case(exam.first_window(), model if isinstance(model, Model) else load_model(model))


class Case:
    """Computes each result when it is first asked for. Threads may share one."""

    def __init__(self, exam: Exam, model: Model) -> None:
        self.exam, self.model = exam, model
        self._lock = Lock()
        # Strips and graphs are large and embeddings small; a drag or a sweep makes many of each.
        self._large: LRUCache = LRUCache(maxsize=8)
        self._small: LRUCache = LRUCache(maxsize=256)

    @cached_property
    def _undelineated(self) -> Strip:
        return prepare_strip(self.exam, self.model.preprocessing)

    @cached_property
    def strip(self) -> Strip:
        return delineate(self._undelineated)

    @cached_property
    def refusal(self) -> str | None:
        """Why the exam cannot be scored, or None."""
        if reason := refusal(self.exam, self._undelineated):
            return reason
        return None if len(self.graph().units) else "No lead passes this model's rules for beats."

    @cached_property
    def quality(self) -> Quality:
        return assess(self.exam, self.strip)

    @cached_property
    def measurements(self) -> Measurements:
        return measure(self.strip, self.exam.calibrated)

    @cached_property
    def waves(self) -> dict[str, list[BeatWaves]]:
        return wave_table(self.strip)

    def edited(self, probe: Probe = INTACT) -> Strip:
        part = probe.signal_part()
        if part.is_empty:
            return self.strip
        self._require_scorable()
        return self._once(self._large, ("strip", part), lambda: edit(self.strip, part))

    def spans(self, probe: Probe = INTACT) -> Spans:
        key = "spans", probe.signal_part(), probe.regions, probe.availability
        return self._once(self._small, key, lambda: region_spans(self.edited(probe), *key[2:]))

    def graph(self, probe: Probe = INTACT) -> Graph:
        """The graphs of all usable leads after the probe's edits and deletions."""
        part = probe.graph_part()
        if part.is_empty:
            return self._intact_graph
        return self._once(self._large, ("graph", part), lambda: self._edited_graph(part))

    def lead_embeddings(self, probe: Probe = INTACT) -> tuple[Tensor, np.ndarray]:
        """(seeds, 12, width), and the (12,) mask of the leads that the probe leaves to score."""
        self._require_scorable()
        part = probe.graph_part()
        leads, present = self._once(self._small, ("leads", part), lambda: self.embed(self.graph(part)))
        if probe.leads is not None:
            present = present & [lead in probe.leads for lead in LEADS]
        if not present.any():
            raise InfeasibleProbe("No usable lead is left to score.")
        return leads, present

    def embed(self, graph: Graph) -> tuple[Tensor, np.ndarray]:
        """Like `lead_embeddings`, uncached, for any graph."""
        if not len(graph.units):
            raise InfeasibleProbe("After this edit no lead passes the model's rules for beats.")
        batch = self.model.batch([graph])
        return self.model.embed_leads(batch)[:, 0], batch.present[0].numpy()

    def score(self, probe: Probe | None = None) -> Scores:
        """Raises `CannotScore` for a poor signal and `InfeasibleProbe` for an edit that cannot be made."""
        return Scores(self.model.logits(*self.lead_embeddings(probe or INTACT)))

    def view(self, probe: Probe | None = None) -> View:
        """An exam that cannot be scored is shown as recorded, without scores, whatever the probe."""
        probe = INTACT if probe is None or self.refusal else probe
        scores = None if self.refusal else self.score(probe)
        strip = self.edited(probe)
        measurements = self.measurements if strip is self.strip else measure(strip, self.exam.calibrated)
        return View(probe, strip, self.spans(probe), self.graph(probe), measurements, scores)

    @cached_property
    def _intact_graph(self) -> Graph:
        return self._build(self._undelineated)

    def _build(self, strip: Strip) -> Graph:
        return connect(find_nodes(strip, self.model.preprocessing), self.model.config.topology)

    def _edited_graph(self, probe: Probe) -> Graph:
        if not probe.delete:
            return self._build(self.edited(probe))
        whole = self.graph(probe.signal_part())
        return delete(whole, in_regions(whole, self.spans(probe), probe.delete))

    def _require_scorable(self) -> None:
        if self.refusal:
            raise CannotScore(self.refusal)

    def _once(self, cache: LRUCache, key: Any, compute: Callable[[], T]) -> T:
        with self._lock:
            value = cache.get(key)
        if value is None:
            value = compute()  # outside the lock, so that a slow audit never holds up a slider
            with self._lock:
                cache[key] = value
        return value
