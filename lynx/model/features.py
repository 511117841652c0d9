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
NEXT_BEAT_S = (0.3, 0.55)  # two ranges of nearness to it
SIZES = {
    "cycle": (2 + 2 * len(TIME_HZ) + len(LEADS) + len(NEXT_BEAT_S), 3, 7),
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
        cycle = config.features == "cycle"
        node, edge, beat = _node(batch, cycle), _edge(edge), _beat(batch.rr_s, cycle)
    edge = edge if config.edge_attributes else torch.zeros_like(edge)
    same_lead = torch.nn.functional.pad(batch.slot[:-1] == batch.slot[1:], (1, 1))
    return Features(node, edges, edge, beat, torch.stack([same_lead[:-1], same_lead[1:]]))


def _squash(x: Tensor) -> Tensor:
    """Linear near zero and logarithmic beyond, so that P waves and QRS complexes share a scale."""
    x = x.clamp(-500, 500)  # further down, as after an electrode pop, the sum below would round to zero
    return torch.log(x + torch.sqrt(x * x + 1))  # asinh, which torch does not vectorise


def to_next_beat_s(batch: Batch) -> Tensor:
    """(nodes, 1). Beats meet halfway, so at a long PR and a fast rate a P wave lies in the beat before."""
    return per_node(batch, batch.rr_s[:, 1:2]) - batch.x[:, 1:]


def per_node(batch: Batch, per_unit: Tensor) -> Tensor:
    return per_unit.repeat_interleave(batch.node_start.diff(), 0, output_size=len(batch.x))


def _node(batch: Batch, cycle: bool) -> Tensor:
    x = batch.x
    lead = torch.nn.functional.one_hot(batch.slot % len(LEADS), len(LEADS)).to(x.dtype)
    phase = x[:, 1:] * (2 * math.pi * torch.tensor(TIME_HZ).to(x, non_blocking=True))
    columns = [_squash(3 * x), phase.sin(), phase.cos(), per_node(batch, lead)]
    if cycle:
        distance = to_next_beat_s(batch) / torch.tensor(NEXT_BEAT_S).to(x, non_blocking=True)
        columns.append(3 / (1 + distance.square().square()))
    return torch.cat(columns, 1)


def _edge(attr: Tensor) -> Tensor:
    dt_s, da = attr.T.contiguous()
    return torch.stack([_squash(8 * dt_s), torch.log(dt_s.abs() / 0.04) / 2, _squash(2 * da)], 1)


def _beat(rr_s: Tensor, cycle: bool) -> Tensor:
    log_rr = torch.log(rr_s / TYPICAL_RR_S)
    before, after, median, _ = log_rr.T
    unevenness = torch.stack([after - before, (after - before).abs(), (before - median).abs()], 1)
    return torch.cat([3 * (log_rr if cycle else log_rr[:, :3]), _squash(40 * unevenness) / 2], 1)
