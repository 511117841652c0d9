"""The graphs of one or more exams as the tensors that the network takes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor

from lynx.exam import LEADS
from lynx.graph.edges import Graph
from lynx.graph.nodes import starts
from lynx.waves.filter import FS

NodeTime = Literal["from_r", "normalised"]


class Batch(NamedTuple):
    x: Tensor  # (nodes, 2): amplitude, and time in s from R or as a share of the beat
    edges: Tensor  # (2, edges)
    edge_attr: Tensor  # (edges, 2): time difference in s, amplitude difference
    node_start: Tensor  # (units + 1,)
    slot: Tensor  # (units,): 12 * exam + lead, never decreasing
    rr_s: Tensor  # (units, 4): the RR interval before and after, and the lead's median and mean
    present: Tensor  # (exams, 12) bool: the leads that have units

    def to(self, device: torch.device) -> Batch:
        return Batch(*(tensor.to(device, non_blocking=True) for tensor in self))


def collate(graphs: Sequence[Graph], node_time: NodeTime) -> Batch:
    units = np.concatenate([graph.units for graph in graphs])
    counts = np.concatenate([np.diff(graph.node_start) for graph in graphs])
    sample = np.concatenate([graph.sample for graph in graphs]).astype(np.float32)
    amplitude = np.concatenate([graph.amplitude for graph in graphs], dtype=np.float32)
    offsets = starts(np.array([len(graph.sample) for graph in graphs]))
    edges = np.hstack([graph.edges + offset for graph, offset in zip(graphs, offsets, strict=False)])
    slot = np.concatenate(
        [len(LEADS) * exam + graph.lead for exam, graph in enumerate(graphs)], dtype=np.int64
    )

    if node_time == "from_r":
        time = (sample - np.repeat(units["r"], counts)) / FS
    else:
        last = np.maximum(units["stop"] - units["start"] - 1, 1)
        time = (sample - np.repeat(units["start"], counts)) / np.repeat(last, counts)
    source, target = edges
    edge_attr = np.stack([(sample[target] - sample[source]) / FS, amplitude[target] - amplitude[source]], 1)
    intervals = [units[name] for name in ("rr_before", "rr_after", "rr_median", "rr_mean")]
    rr_s = np.stack(intervals, 1, dtype=np.float32) / FS
    present = np.zeros((len(graphs), len(LEADS)), bool)
    present.flat[slot] = True
    x = np.stack([amplitude, time], 1, dtype=np.float32)
    return Batch(*map(torch.from_numpy, (x, edges, edge_attr, starts(counts), slot, rr_s, present)))
