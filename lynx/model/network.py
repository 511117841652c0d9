"""The hierarchy: GINE within each beat, GATv2 along each lead, attention over beats and then over leads.

Leads stay independent until `Network.pool`, so every subset of leads is scored from one set of embeddings.
"""

from __future__ import annotations

from importlib import import_module
from typing import Literal, NamedTuple

import torch
from torch import Tensor, nn

from lynx.exam import LEADS
from lynx.graph.batch import Batch
from lynx.labels import LABELS
from lynx.model.config import NetworkConfig
from lynx.model.evidence import Evidence
from lynx.model.features import SIZES, Features, encode
from lynx.model.mlp import mlp

Backend = Literal["cpu", "pyg"]  # which of the two modules of layers; weights fit either


class Beats(NamedTuple):
    pooled: Tensor  # (units, 2 x node width): the mean and the maximum of each beat's nodes
    votes: Tensor | None  # (nodes, 3), if the network has evidence


class Network(nn.Module):
    def __init__(self, config: NetworkConfig, backend: Backend = "cpu", outputs: int = len(LABELS)) -> None:
        super().__init__()
        self.config, self.outputs = config, outputs
        layers = import_module(f"lynx.model.{backend}_layers")
        width, node_width, gate = config.width, config.node_channels, config.gate
        node_size, edge_size, beat_size = SIZES[config.features]

        self.embed = layers.Embed(node_size, node_width)
        self.lead = nn.Embedding(len(LEADS), width)
        self.gine = nn.ModuleList(
            layers.GINE(node_width, config.hidden, edge_size) for _ in range(config.beat_layers)
        )
        self.gine_norms = nn.ModuleList(layers.AddAndNorm(node_width) for _ in self.gine)
        self.node_pool = layers.MeanAndMax()
        if config.features != "paper":
            self.readout = nn.Linear(2 * node_width, width)
            self.timing = mlp(beat_size, gate, width)
            nn.init.normal_(self.lead.weight, std=0.2)  # at unit size it would drown the signal

        self.direction = nn.Embedding(2, width)
        self.gat = nn.ModuleList(layers.ChainGAT(width, config.heads) for _ in range(config.lead_layers))
        self.gat_norms = nn.ModuleList(nn.LayerNorm(width) for _ in self.gat)
        self.beat_pool = layers.AttentionPool(mlp(width, gate, 1))
        self.lead_gate = mlp(width, gate, 1)
        self.head = mlp(width, gate, outputs)
        self.evidence = Evidence(node_width) if config.evidence else None
        # Each label's scale and shift, fitted after training.
        self.calibration = nn.Buffer(torch.stack([torch.ones(outputs), torch.zeros(outputs)]))
        self.dropout, self.head_dropout = nn.Dropout(config.dropout), nn.Dropout(config.head_dropout)

    def on(self, backend: Backend) -> Network:
        """A copy with the same weights."""
        network = Network(self.config, backend, self.outputs).train(self.training)
        network.load_state_dict(self.state_dict())
        return network

    def forward(self, batch: Batch) -> Tensor:
        """(exams, labels) logits."""
        return self.score(self.embed_leads(batch), batch.present)

    def embed_leads(self, batch: Batch, features: Features | None = None) -> Tensor:
        """(exams, 12, width), with any evidence in further channels; zeros for an absent lead."""
        features = features or encode(batch, self.config)
        return self.join_beats(batch, features, self.embed_beats(batch, features))

    def embed_beats(self, batch: Batch, features: Features) -> Beats:
        nodes = self.embed(features.node)
        for conv, norm in zip(self.gine, self.gine_norms, strict=True):
            nodes = norm(nodes, self.dropout(conv(nodes, features.edges, features.edge)))
        # The CPU layers add rows, which must not vote.
        votes = self.evidence.vote(nodes)[: len(batch.x)] if self.evidence else None
        return Beats(self.node_pool(nodes, batch.node_start), votes)

    def join_beats(self, batch: Batch, features: Features, beats: Beats) -> Tensor:
        if features.beat is None:
            h = beats.pooled[:, : self.config.width]
        else:
            h = self.readout(beats.pooled) + self.timing(features.beat)
        h = h + self.lead(batch.slot % len(LEADS))
        for conv, norm in zip(self.gat, self.gat_norms, strict=True):
            h = norm(h + self.dropout(conv(h, features.has_neighbour, self.direction.weight)))
        leads = self.beat_pool(h, batch.slot, dim_size=batch.present.numel())
        if self.evidence:
            leads = torch.cat([leads, self.evidence(beats.votes, batch)], 1)
        return leads.view(*batch.present.shape, -1)

    def pool(self, leads: Tensor, present: Tensor) -> Tensor:
        """Attention over (..., 12, channels) where (..., 12) is present. No lead gives zeros."""
        gate = self.lead_gate(leads[..., : self.config.width]).squeeze(-1).float()
        weights = torch.where(present, gate, -1e9).softmax(-1) * present
        return (weights.unsqueeze(-2) @ leads).squeeze(-2)

    def decide(self, pooled: Tensor) -> Tensor:
        """Logits from a pooled embedding, or from one lead's."""
        embedding, evidence = pooled.tensor_split([self.config.width], -1)
        logits = self.head(self.head_dropout(embedding)).float()
        if self.evidence:
            logits = self.evidence.limit(logits, evidence)
        return logits * self.calibration[0] + self.calibration[1]

    def score(self, leads: Tensor, present: Tensor) -> Tensor:
        return self.decide(self.pool(leads, present))
