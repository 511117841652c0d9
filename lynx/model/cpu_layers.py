"""Faster stand-ins for `pyg_layers` on a CPU, with the same weights under the same names.

They also spare every command the import of PyTorch Geometric, which takes as long as that of torch.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from lynx.model import kernels
from lynx.model.mlp import mlp

# oneDNN compiles a product for each new shape, so the nodes are padded to a multiple of this.
# The extra rows have no edges and belong to no beat.
NODE_BLOCK = 128


def _perceptron(h: Tensor, *layers: nn.Linear) -> Tensor:
    """Linear layers with ReLU between, as 1x1 convolutions over a column of nodes.

    Torch gives those to oneDNN, which on AMD processors is twice as fast as the BLAS behind `linear`.
    The dilation changes nothing but that choice, which one thread would otherwise not get.
    """
    column = h[None, :, None].permute(0, 3, 1, 2)
    for index, layer in enumerate(layers):
        column = column.relu_() if index else column
        column = functional.conv2d(column, layer.weight[..., None, None], layer.bias, dilation=2)
    return column.permute(0, 2, 3, 1).flatten(0, 2)


class Embed(nn.Linear):
    def forward(self, features: Tensor) -> Tensor:
        return _perceptron(functional.pad(features, (0, 0, 0, -len(features) % NODE_BLOCK)), self)


class GINE(nn.Module):
    def __init__(self, width: int, hidden: int, edge_size: int) -> None:
        super().__init__()
        self.eps = nn.Parameter(torch.zeros(1))
        self.nn = mlp(width, hidden, width)
        self.lin = nn.Linear(edge_size, width)

    def forward(self, h: Tensor, edges: Tensor, edge: Tensor) -> Tensor:
        first, _, second = self.nn.children()
        return _perceptron(kernels.gine_sum(h, edges, edge, self.lin, self.eps), first, second)  # type: ignore[arg-type]


class AddAndNorm(nn.LayerNorm):
    def forward(self, h: Tensor, update: Tensor) -> Tensor:  # type: ignore[override]
        return kernels.add_and_norm(h, update, self)


class MeanAndMax(nn.Module):
    def forward(self, h: Tensor, node_start: Tensor) -> Tensor:
        return kernels.mean_and_max(h, node_start)


class ChainGAT(nn.Module):
    """GATv2 where a beat's only neighbours are the rows above and below it, so nothing is scattered."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.att = nn.Parameter(torch.empty(1, heads, width // heads))
        self.bias = nn.Parameter(torch.zeros(width))
        self.lin_l, self.lin_r = nn.Linear(width, width), nn.Linear(width, width)
        self.lin_edge = nn.Linear(width, width, bias=False)
        for weight in (self.att[0], self.lin_l.weight, self.lin_r.weight, self.lin_edge.weight):
            nn.init.xavier_uniform_(weight)

    def forward(self, h: Tensor, has_neighbour: Tensor, direction: Tensor) -> Tensor:
        by_head, linked = self.att.shape[1:], has_neighbour[..., None]
        source = self.lin_l(h)
        neighbours = torch.stack([source.roll(1, 0), source.roll(-1, 0)])
        mixed = functional.leaky_relu(neighbours + self.lin_r(h) + self.lin_edge(direction)[:, None], 0.2)
        score = (mixed.unflatten(2, by_head) * self.att).sum(3)
        weights = torch.where(linked, score, -1e9).softmax(0) * linked
        return (weights[..., None] * neighbours.unflatten(2, by_head)).sum(0).flatten(1) + self.bias


class AttentionPool(nn.Module):
    def __init__(self, gate_nn: nn.Module) -> None:
        super().__init__()
        self.gate_nn = gate_nn

    def forward(self, h: Tensor, group: Tensor, dim_size: int) -> Tensor:
        gate = self.gate_nn(h)[:, 0].float()
        peak = gate.new_zeros(dim_size).scatter_reduce(0, group, gate.detach(), "amax", include_self=False)
        odds = (gate - peak[group]).exp()
        weights = odds / odds.new_zeros(dim_size).index_add(0, group, odds)[group]
        return h.new_zeros(dim_size, h.shape[1]).index_add(0, group, weights[:, None] * h)
