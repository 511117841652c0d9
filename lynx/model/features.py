"""Fixed encodings of a batch's raw values. They have no weights, so an ensemble computes them once."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from lynx.exam import LEADS
from lynx.graph.batch import Batch
from lynx.model.config import NetworkConfig

# The slowest wave tells diastole from the beat; the fastest resolves a few ms of PR or QRS.
TIME_HZ = (0.4, 0.7, 1.1, 1.8, 2.8, 4.5, 7.0, 11.0)
TYPICAL_RR_S = 0.85
SIZES = {
    "compact": (2 + 2 * len(TIME_HZ) + len(LEADS), 3, 6),
    "paper": (2, 2, 0),
}  # node, edge and beat features


class Features(NamedTuple):
    node: Tensor
    edges: Tensor
    edge: Tensor
    beat: Tensor | None
    has_neighbour: Tensor  # (2, units): whether the unit before, and the one after, is of the same lead


def encode(batch: Batch, config: NetworkConfig) -> Features:
    edges, edge = batch.edges, batch.edge_attr
    if config.bidirectional:
        edges, edge = torch.cat([edges, edges.flip(0)], 1), torch.cat([edge, -edge])
    if config.features == "paper":
        node, beat = batch.x, None
    else:
        node, edge, beat = _node(batch), _edge(edge), _beat(batch.rr_s)
    edge = edge if config.edge_attributes else torch.zeros_like(edge)
    same_lead = torch.nn.functional.pad(batch.slot[:-1] == batch.slot[1:], (1, 1))
    return Features(node, edges, edge, beat, torch.stack([same_lead[:-1], same_lead[1:]]))


def _squash(x: Tensor) -> Tensor:
    """Linear near zero and logarithmic beyond, so that P waves and QRS complexes share a scale."""
    x = x.clamp(-500, 500)  # further down, as after an electrode pop, the sum below would round to zero
    return torch.log(x + torch.sqrt(x * x + 1))  # asinh, which torch does not vectorise


def _node(batch: Batch) -> Tensor:
    x = batch.x
    lead = torch.nn.functional.one_hot(batch.slot % len(LEADS), len(LEADS)).to(x.dtype)
    lead = lead.repeat_interleave(batch.node_start.diff(), 0, output_size=len(x))
    phase = x[:, 1:] * (2 * math.pi * torch.tensor(TIME_HZ).to(x, non_blocking=True))
    return torch.cat([_squash(3 * x), phase.sin(), phase.cos(), lead], 1)


def _edge(attr: Tensor) -> Tensor:
    dt_s, da = attr.T.contiguous()
    return torch.stack([_squash(8 * dt_s), torch.log(dt_s.abs() / 0.04) / 2, _squash(2 * da)], 1)


def _beat(rr_s: Tensor) -> Tensor:
    log_rr = torch.log(rr_s / TYPICAL_RR_S)
    before, after, median = log_rr.T
    unevenness = torch.stack([after - before, (after - before).abs(), (before - median).abs()], 1)
    return torch.cat([3 * log_rr, _squash(40 * unevenness) / 2], 1)
