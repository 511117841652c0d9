"""The hierarchy: GINE within each beat, GATv2 along each lead, attention over beats and then over leads.

Leads stay independent until `Network.pool`, so every subset of leads is scored from one set of embeddings.
"""

from __future__ import annotations

from typing import cast

import torch
from torch import Tensor, nn
from torch_geometric.nn import GATv2Conv, GINEConv, global_max_pool, global_mean_pool
from torch_geometric.nn.aggr import AttentionalAggregation

from lynx.exam import LABELS, LEADS
from lynx.graph.batch import Batch
from lynx.model import kernels
from lynx.model.config import NetworkConfig
from lynx.model.evidence import Evidence
from lynx.model.features import SIZES, Features, encode


def mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(inplace=True), nn.Linear(hidden, outputs))


class Network(nn.Module):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        self.use_kernels = True  # False gives the plain PyG path, which a GPU always takes
        width, gate = config.width, config.gate
        node_size, edge_size, beat_size = SIZES[config.features]

        self.embed = nn.Linear(node_size, width)
        self.lead = nn.Embedding(len(LEADS), width)
        self.gine = nn.ModuleList(
            GINEConv(mlp(width, config.hidden, width), train_eps=True, edge_dim=edge_size)
            for _ in range(config.beat_layers)
        )
        self.gine_norms = nn.ModuleList(nn.LayerNorm(width) for _ in self.gine)
        if config.features == "compact":
            self.readout = nn.Linear(2 * width, width)
            self.timing = mlp(beat_size, gate, width)
            nn.init.normal_(self.lead.weight, std=0.2)  # at unit size it would drown the signal

        self.direction = nn.Embedding(2, width)
        self.gat = nn.ModuleList(
            GATv2Conv(width, width // config.heads, config.heads, add_self_loops=False, edge_dim=width)
            for _ in range(config.lead_layers)
        )
        self.gat_norms = nn.ModuleList(nn.LayerNorm(width) for _ in self.gat)
        self.beat_pool = AttentionalAggregation(mlp(width, gate, 1))
        self.lead_gate = mlp(width, gate, 1)
        self.head = mlp(width, gate, len(LABELS))
        self.evidence = Evidence(width) if config.evidence else None
        # Each label's scale and shift, fitted after training.
        self.calibration = nn.Buffer(torch.stack([torch.ones(len(LABELS)), torch.zeros(len(LABELS))]))
        self.dropout, self.head_dropout = nn.Dropout(config.dropout), nn.Dropout(config.head_dropout)

    def forward(self, batch: Batch) -> Tensor:
        """(exams, 6) logits."""
        return self.score(self.embed_leads(batch), batch.present)

    def embed_leads(self, batch: Batch, features: Features | None = None) -> Tensor:
        """(exams, 12, width), with any evidence in further channels; zeros for an absent lead."""
        return self.embed_nodes_and_leads(batch, features or encode(batch, self.config))[1]

    def embed_nodes_and_leads(self, batch: Batch, features: Features) -> tuple[Tensor, Tensor]:
        fused = self.use_kernels and batch.x.is_cpu and not features.edge.requires_grad
        nodes, pooled = (self._fused_beats if fused else self._plain_beats)(batch, features)
        if features.beat is None:
            h = pooled[:, : self.config.width]
        else:
            h = self.readout(pooled) + self.timing(features.beat)
        h = h + self.lead(batch.slot % len(LEADS))

        earlier = torch.nonzero(batch.slot[:-1] == batch.slot[1:])[:, 0]
        links = torch.stack([torch.cat([earlier, earlier + 1]), torch.cat([earlier + 1, earlier])])
        direction = self.direction.weight.repeat_interleave(len(earlier), 0)
        for conv, norm in zip(self.gat, self.gat_norms, strict=True):
            h = norm(h + self.dropout(conv(h, links, direction)))
        leads = self.beat_pool(h, batch.slot, dim_size=batch.present.numel())
        if self.evidence:
            leads = torch.cat([leads, self.evidence(nodes, batch)], 1)
        return nodes, leads.view(*batch.present.shape, -1)

    def _plain_beats(self, batch: Batch, features: Features) -> tuple[Tensor, Tensor]:
        """The nodes after the GINE layers, and (units, 2 x width): each beat's mean and maximum of them."""
        h = self.embed(features.node)
        for conv, norm in zip(self.gine, self.gine_norms, strict=True):
            h = norm(h + self.dropout(conv(h, features.edges, features.edge)))
        unit = torch.repeat_interleave(batch.node_start.diff(), output_size=len(h))
        return h, torch.cat(
            [pool(h, unit, len(batch.slot)) for pool in (global_mean_pool, global_max_pool)], 1
        )

    def _fused_beats(self, batch: Batch, features: Features) -> tuple[Tensor, Tensor]:
        h = self.embed(features.node)
        conv: GINEConv
        for conv, norm in zip(self.gine, self.gine_norms, strict=True):
            update = conv.nn(kernels.gine_sum(h, features.edges, features.edge, conv.lin, conv.eps))
            h = kernels.add_and_norm(h, self.dropout(update), cast(nn.LayerNorm, norm))
        return h, kernels.mean_and_max(h, batch.node_start)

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
