"""Trained graph networks of one configuration, whose logits are averaged."""

from __future__ import annotations

import hashlib
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from lynx.exam import LEADS
from lynx.graph.batch import Batch, collate
from lynx.graph.edges import Graph, connect, delete
from lynx.graph.nodes import find_nodes, in_regions, prepare_strip
from lynx.graph.settings import Preprocessing
from lynx.labels import Labels
from lynx.model.config import NetworkConfig
from lynx.model.features import encode
from lynx.model.interface import Model
from lynx.model.network import Network
from lynx.probes.edited import Edited
from lynx.waves.corrections import correct_beats
from lynx.waves.filter import FS
from lynx.waves.strip import Strip


@dataclass(frozen=True, eq=False)
class GraphModel(Model):
    networks: tuple[Network, ...] = field()  # in evaluation mode; field() drops the base class's default
    preprocessing: Preprocessing
    node_medians: tuple[float, float]  # of the raw node values in training: a reference for attribution
    training: dict[str, Any] = field(default_factory=dict)
    name: str = ""
    sha256: str = ""
    labels: Labels = field(default_factory=Labels)
    path: Path | None = None
    region_probe: ClassVar[str] = "delete"

    @property
    def config(self) -> NetworkConfig:
        return self.networks[0].config

    @property
    def taught(self) -> frozenset[str]:
        recipe, copies = self.training.get("recipe", {}), self.training.get("train_copies")
        aims = {
            "region": recipe.get("auxiliary_weight") and self.config.evidence,
            "timing": recipe.get("augmented") and copies,
            "nuisance": recipe.get("crop") or (recipe.get("augmented") and copies),
            "leads": recipe.get("single_lead_weight") or recipe.get("crop"),
        }
        return frozenset(
            [*(aim for aim, aimed in aims.items() if aimed), *self.training.get("init_taught", ())]
        )

    def scored_leads(self, edit: Edited) -> np.ndarray:
        if self.preprocessing.beats == "shared":
            return self._strip(edit).usable & edit.kept_leads
        return np.isin(range(len(LEADS)), self._whole_graph(edit).lead) & edit.kept_leads

    def refusal(self, edit: Edited) -> str | None:
        if reason := edit.tracing.refusal:
            return reason
        if edit.probe.leads is None and not self.scored_leads(edit).any():
            return "No lead passes this model's rules for beats."
        return super().refusal(edit)

    def logits(self, edits: Sequence[Edited]) -> np.ndarray:
        embeddings = zip(edits, self.embeddings(edits), strict=True)
        return np.stack([self.pool(leads, self.scored_leads(edit)) for edit, leads in embeddings])

    def graph(self, edit: Edited) -> Graph:
        """The graphs of all usable leads, dropped or not, after the edits and deletions."""
        whole = self._whole_graph(edit)
        return delete(whole, in_regions(whole, edit.spans, edit.probe.delete)) if edit.probe.delete else whole

    def embeddings(self, edits: Sequence[Edited]) -> list[Tensor]:
        """(seeds, 12, width) for each. Eight together take two thirds of the time of eight alone.

        They are looked up by content: many probes give the same graph, and must then give the same score.
        """
        graphs = [self.graph(edit) for edit in edits]
        places = [(edit.tracing.cache.small, self._content(g)) for edit, g in zip(edits, graphs, strict=True)]
        found = {(memo, key): memo.get(key) for memo, key in places}
        if fresh := {
            place: graph for place, graph in zip(places, graphs, strict=True) if found[place] is None
        }:
            embedded = self.embed_leads(self.batch(list(fresh.values()))).unbind(1)
            for (memo, key), leads in zip(fresh, embedded, strict=True):
                found[memo, key] = memo.put(key, leads)
        return [found[place] for place in places]

    def batch(self, graphs: Sequence[Graph]) -> Batch:
        return collate(graphs, self.config.node_time)

    @torch.inference_mode()
    def embed_leads(self, batch: Batch) -> Tensor:
        """(seeds, exams, 12, width)."""
        features = encode(batch, self.config)
        # Level by level: the beats' large tensors would push the leads' many small steps out of the cache.
        beats = {network: network.embed_beats(batch, features) for network in self.networks}
        return torch.stack([network.join_beats(batch, features, beats[network]) for network in self.networks])

    @torch.inference_mode()
    def pool(self, leads: Tensor, present: np.ndarray | Tensor) -> np.ndarray:
        """(seeds, ..., labels) logits from `embed_leads` and masks (..., 12) of the leads to keep."""
        mask = torch.as_tensor(present)
        return torch.stack([net.score(z, mask) for net, z in zip(self.networks, leads, strict=True)]).numpy()

    def _whole_graph(self, edit: Edited) -> Graph:
        settings, topology = self.preprocessing, self.config.topology
        return edit.from_signal(
            ("graph", settings, topology), lambda: connect(find_nodes(self._strip(edit), settings), topology)
        )

    def _strip(self, edit: Edited) -> Strip:
        tracing = edit.tracing
        if self.preprocessing.filter == "tapered":
            return edit.strip if edit.changes_signal else tracing.undelineated
        own = tracing.cache.kept(
            ("strip", self.preprocessing.filter),
            lambda: correct_beats(prepare_strip(tracing.exam, self.preprocessing), tracing.corrections),
        )
        if not edit.changes_signal:
            return own
        at = np.arange(edit.strip.mv.shape[1])
        mv = edit.from_signal(
            self.preprocessing.filter, lambda: edit.apply(own.mv[:, : tracing.strip.mv.shape[1]], FS, at)
        )
        return replace(edit.strip, mv=mv, usable=own.usable, scale_mv=own.scale_mv)

    def _content(self, graph: Graph) -> Hashable:
        nodes = b"".join(part.tobytes() for part in (graph.units, graph.sample, graph.amplitude))
        return self.networks, hashlib.sha256(nodes).digest(), graph.edges.shape
