"""A network together with the way it is fed and its loss: all that the training loop needs to know."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lynx.graph.batch import Batch, collate
from lynx.graph.edges import connect
from lynx.model.config import NetworkConfig
from lynx.model.network import Network, mlp
from trainer import auxiliary
from trainer.recipes import Recipe
from trainer.sampling import crop
from trainer.store import MEASURED, Store

Examples = tuple[Any, dict[str, Tensor]]  # the network's input, and targets by name


def masked_mean(loss: Any, output: Tensor, target: Tensor) -> Tensor:
    """Mean of an elementwise loss, in which an unknown (NaN) target counts as zero."""
    known = ~target.isnan()
    return (loss(output.float(), target.nan_to_num(), reduction="none") * known).mean()


def label_loss(logits: Tensor, labels: Tensor) -> Tensor:
    return masked_mean(functional.binary_cross_entropy_with_logits, logits, labels)


@dataclass
class Feeder(ABC):
    """Turns rows of a store into tensors. It runs in loader processes, so it holds no network."""

    store: Store
    recipe: Recipe

    @abstractmethod
    def inputs(self, rows: np.ndarray, rng: np.random.Generator | None) -> Any:
        """With `rng`, for a training step; without, whole and unaltered."""

    def examples(self, rows: np.ndarray, rng: np.random.Generator | None) -> Examples:
        exams = self.store.table[rows]
        targets = {
            "labels": exams[self.recipe.labels].astype(np.float32),
            "measured": auxiliary.measurement_targets(exams["measured"]),
            "statements": auxiliary.statement_targets(exams["statements"]),
        }
        return self.inputs(rows, rng), {name: torch.from_numpy(values) for name, values in targets.items()}


class Learner(nn.Module):
    """`network` maps inputs to logits and is what gets saved; `forward` is the training loss."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, inputs: Any, targets: dict[str, Tensor]) -> Tensor:
        return label_loss(self.network(inputs), targets["labels"])


@dataclass
class GraphFeeder(Feeder):
    config: NetworkConfig

    def inputs(self, rows: np.ndarray, rng: np.random.Generator | None) -> Batch:
        exams = [self.store.nodes(row) for row in rows]
        if rng is not None and self.recipe.crop:
            exams = [crop(nodes, rng) for nodes in exams]
        return collate([connect(nodes, self.config.topology) for nodes in exams], self.config.node_time)


class GraphLearner(Learner):
    network: Network

    def __init__(self, network: Network, recipe: Recipe) -> None:
        super().__init__(network)
        self.recipe = recipe
        if recipe.auxiliary_weight:
            self.measure = mlp(network.config.width, network.config.gate, len(MEASURED))
            self.describe = mlp(network.config.width, network.config.gate, len(auxiliary.STATEMENTS))

    def forward(self, inputs: Batch, targets: dict[str, Tensor]) -> Tensor:
        network, recipe = self.network, self.recipe
        leads = network.embed_leads(inputs)
        pooled = network.pool(leads, inputs.present)
        loss = label_loss(network.head(network.head_dropout(pooled)), targets["labels"])
        exam, lead = inputs.present.nonzero(as_tuple=True)
        alone = leads[exam, lead]
        if recipe.single_lead_weight:
            loss = loss + recipe.single_lead_weight * label_loss(network.head(alone), targets["labels"][exam])
        if recipe.auxiliary_weight:
            measured = torch.cat([targets["measured"], targets["measured"][exam]])
            error = masked_mean(functional.huber_loss, self.measure(torch.cat([pooled, alone])), measured)
            statements = label_loss(self.describe(pooled), targets["statements"])
            loss = loss + recipe.auxiliary_weight * (error + statements)
        return loss
