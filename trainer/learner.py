"""A network together with the way it is fed and its loss: all that the training loop needs to know."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lynx.exam import LEADS
from lynx.graph.batch import Batch, collate
from lynx.graph.edges import connect
from lynx.model.config import NetworkConfig
from lynx.model.evidence import CONDUCTION_LABELS, strongest
from lynx.model.features import encode, per_node, to_next_beat_s
from lynx.model.mlp import mlp
from lynx.model.network import Network
from trainer import auxiliary
from trainer.recipes import Recipe
from trainer.sampling import crop
from trainer.store import MEASURED, Store
from trainer.targets import AV_BLOCK, soft_labels

EVIDENCE_MARGIN = 1.5  # in logits
EVIDENCE_WEIGHT = 0.3
STRAY_VOTE_WEIGHT = 0.3
# Seconds from R in which nodes are taught to vote for 1dAVb, RBBB and LBBB.
VOTING_WINDOWS_S = ((-0.5, -0.1), (-0.075, 0.075), (-0.075, 0.075))
ONSET_TO_R_S = 0.05
Examples = tuple[Any, dict[str, Tensor]]  # the network's input, and targets by name


def masked_mean(loss: Any, output: Tensor, target: Tensor) -> Tensor:
    """Mean of an elementwise loss, in which an unknown (NaN) target counts as zero."""
    known = ~target.isnan()
    return (loss(output.float(), target.nan_to_num(), reduction="none") * known).mean()


def label_loss(logits: Tensor, labels: Tensor) -> Tensor:
    return masked_mean(functional.binary_cross_entropy_with_logits, logits, labels)


def evidence_loss(
    evidence: Tensor, votes: Tensor, batch: Batch, labels: Tensor, pr_s: Tensor | None
) -> Tensor:
    """Evidence must tell the labels apart by itself, or it would simply stay high.

    The margin makes it generous, so that it seldom holds back a right call. Votes from outside a label's
    window are penalised: otherwise the T wave, which hears from every earlier node, casts them all.
    """
    start_s, end_s = torch.tensor(VOTING_WINDOWS_S).to(votes.device, non_blocking=True).T
    inside = (batch.x[:, 1:] >= start_s) & (batch.x[:, 1:] <= end_s)
    if pr_s is not None:  # a P wave may lie at the end of the beat before
        reach_s = per_node(batch, pr_s[batch.slot // len(LEADS)]) + ONSET_TO_R_S
        inside[:, AV_BLOCK] |= to_next_beat_s(batch)[:, 0] <= reach_s
    stray = functional.softplus(strongest(votes.masked_fill(inside, -40), batch.node_start)).mean()
    own = label_loss(evidence - EVIDENCE_MARGIN, labels[:, :CONDUCTION_LABELS])
    return EVIDENCE_WEIGHT * own + STRAY_VOTE_WEIGHT * stray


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
            "labels": soft_labels(exams, self.recipe),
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
        raise NotImplementedError

    def calibrate(self, scale: Tensor, shift: Tensor) -> None:
        """Make each label's logit `scale` times what it is, plus `shift`."""
        raise NotImplementedError

    def finished(self) -> Any:
        """The network as it is saved."""
        return self.network.cpu().eval()


@dataclass
class GraphFeeder(Feeder):
    config: NetworkConfig

    def inputs(self, rows: np.ndarray, rng: np.random.Generator | None) -> Batch:
        exams = [self.store.nodes(row) for row in rows]
        if rng is not None and self.recipe.crop:
            exams = [crop(nodes, rng) for nodes in exams]
        return collate([connect(nodes, self.config.topology) for nodes in exams], self.config.node_time)

    def examples(self, rows: np.ndarray, rng: np.random.Generator | None) -> Examples:
        batch, targets = super().examples(rows, rng)
        pr_ms = self.store.table["measured"][rows, MEASURED.index("pr_ms")].astype(np.float32)
        present = batch.present.nonzero()  # here, since on a GPU it would wait
        return batch, targets | {"present": present, "pr_s": torch.from_numpy(pr_ms / 1000)}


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
        features = encode(inputs, network.config)
        beats = network.embed_beats(inputs, features)
        leads = network.join_beats(inputs, features, beats)
        pooled = network.pool(leads, inputs.present)
        labels, width = targets["labels"], network.config.width
        loss = label_loss(network.decide(pooled), labels)
        exam, lead = targets["present"].T
        alone = leads[exam, lead]
        if recipe.single_lead_weight:
            loss = loss + recipe.single_lead_weight * label_loss(network.decide(alone), labels[exam])
        if beats.votes is not None:
            pr_s = targets["pr_s"] if network.config.features == "cycle" else None
            loss = loss + evidence_loss(pooled[:, width:], beats.votes, inputs, labels, pr_s)
        if recipe.auxiliary_weight:
            embeddings = torch.cat([pooled, alone])[:, :width]
            measured = torch.cat([targets["measured"], targets["measured"][exam]])
            error = masked_mean(functional.huber_loss, self.measure(embeddings), measured)
            statements = label_loss(self.describe(pooled[:, :width]), targets["statements"])
            loss = loss + recipe.auxiliary_weight * (error + statements)
        return loss

    def calibrate(self, scale: Tensor, shift: Tensor) -> None:
        self.network.calibration.mul_(scale)[1].add_(shift)
