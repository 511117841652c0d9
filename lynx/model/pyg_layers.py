"""The network's layers from PyTorch Geometric: what a GPU runs, and what `cpu_layers` are held equal to."""

import torch
from torch import Tensor, nn
from torch_geometric.nn import GATv2Conv, GINEConv, global_max_pool, global_mean_pool
from torch_geometric.nn.aggr import AttentionalAggregation

from lynx.model.mlp import mlp

Embed = nn.Linear
AttentionPool = AttentionalAggregation


class GINE(GINEConv):
    def __init__(self, width: int, hidden: int, edge_size: int) -> None:
        super().__init__(mlp(width, hidden, width), train_eps=True, edge_dim=edge_size)


class AddAndNorm(nn.LayerNorm):
    def forward(self, h: Tensor, update: Tensor) -> Tensor:  # type: ignore[override]
        return super().forward(h + update)


class MeanAndMax(nn.Module):
    def forward(self, h: Tensor, node_start: Tensor) -> Tensor:
        unit = torch.repeat_interleave(node_start.diff(), output_size=len(h))
        pools = global_mean_pool, global_max_pool
        return torch.cat([pool(h, unit, len(node_start) - 1) for pool in pools], 1)


class ChainGAT(GATv2Conv):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__(width, width // heads, heads, add_self_loops=False, edge_dim=width)

    def forward(self, h: Tensor, has_neighbour: Tensor, direction: Tensor) -> Tensor:
        # An edge from no neighbour leads to a spare row: to leave it out would mean waiting for the GPU.
        beats, spare = torch.arange(len(h), device=h.device), len(h)
        ends = torch.stack([beats - 1, beats + 1, beats, beats]).view(2, 2, -1)
        edges = torch.where(has_neighbour, ends, spare).flatten(1)
        sides = direction[:, None].expand(-1, len(h), -1).flatten(0, 1)
        return super().forward(nn.functional.pad(h, (0, 0, 0, 1)), edges, sides)[:-1]
