"""Trained networks of one configuration, whose logits are averaged, and the scores that they give."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor

from lynx.graph.batch import Batch, collate
from lynx.graph.edges import Graph
from lynx.graph.settings import Preprocessing
from lynx.labels import LABELS, Labels, sigmoid
from lynx.model.config import NetworkConfig
from lynx.model.features import encode
from lynx.model.network import Network


@dataclass(frozen=True, eq=False)
class Scores:
    seed_logits: np.ndarray  # (seeds, 6)

    @property
    def logits(self) -> dict[str, float]:
        return dict(zip(LABELS, self.seed_logits.mean(0, dtype=np.float64).tolist(), strict=True))

    @property
    def probabilities(self) -> dict[str, float]:
        return {label: float(sigmoid(np.array(logit))) for label, logit in self.logits.items()}

    @property
    def calls(self) -> list[str]:
        """The labels at a probability of 0.5 or more."""
        return [label for label, logit in self.logits.items() if logit >= 0]


@dataclass(frozen=True, eq=False)
class Model:
    networks: tuple[Network, ...]  # one per seed, in evaluation mode
    preprocessing: Preprocessing
    node_medians: tuple[float, float]  # of the raw node values in training: a reference for attribution
    training: dict[str, Any] = field(default_factory=dict)  # how each seed was trained
    name: str = ""
    sha256: str = ""  # of the checkpoint file
    labels: Labels = field(default_factory=Labels)

    @property
    def config(self) -> NetworkConfig:
        return self.networks[0].config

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
    def logits(self, leads: Tensor, present: np.ndarray | Tensor) -> np.ndarray:
        """(seeds, ..., 6) from `embed_leads` and masks (..., 12) of the leads to keep."""
        mask = torch.as_tensor(present)
        return torch.stack([net.score(z, mask) for net, z in zip(self.networks, leads, strict=True)]).numpy()
