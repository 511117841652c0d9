"""Connect the nodes of each beat, and cut nodes out of a connected graph."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from lynx.graph.nodes import Nodes
from lynx.support.compiled import compiled

Topology = Literal["visibility", "chain"]


@dataclass(frozen=True, eq=False)
class Graph(Nodes):
    edges: np.ndarray  # (2, edges) int64, forward in time, ordered by source and then target


def connect(nodes: Nodes, topology: Topology = "visibility") -> Graph:
    """Natural visibility (the paper's Equation 1), over node positions and not times; or neighbours only."""
    reach = len(nodes.sample) if topology == "visibility" else 1
    edges = _visible_pairs(nodes.amplitude.astype(np.float64), nodes.node_start, reach)
    return Graph(nodes.units, nodes.node_start, nodes.sample, nodes.amplitude, edges)


def delete(graph: Graph, doomed: np.ndarray) -> Graph:
    """Drop the marked nodes with their edges and bridge each gap. Visibility is not recomputed.

    A beat that would keep fewer than two nodes keeps its two ends, where the paper leaves it whole.
    """
    keep = ~doomed
    bare = np.flatnonzero(np.diff(np.append(0, np.cumsum(keep))[graph.node_start]) < 2)
    keep[graph.node_start[bare]] = keep[graph.node_start[bare + 1] - 1] = True
    rank = np.append(0, np.cumsum(keep))
    node_start = rank[graph.node_start]
    edges = _surviving_pairs(graph.edges, keep, rank, node_start)
    return Graph(graph.units, node_start, graph.sample[keep], graph.amplitude[keep], edges)


@compiled
def _visible_pairs(amplitude: np.ndarray, node_start: np.ndarray, reach: int) -> np.ndarray:
    sizes = node_start[1:] - node_start[:-1]
    # Room for every pair; the pages that stay unwritten are never really allocated.
    pairs = np.empty(((sizes * (sizes - 1) // 2).sum() + 1, 2), np.int32)
    count = 0
    for unit in range(len(sizes)):
        stop = node_start[unit + 1]
        for i in range(node_start[unit], stop):
            steepest = -np.inf
            for j in range(i + 1, min(stop, i + 1 + reach)):
                slope = (amplitude[j] - amplitude[i]) / (j - i)
                # Written always and kept only if visible: the branch would be unpredictable.
                pairs[count, 0], pairs[count, 1] = i, j
                count += slope > steepest
                steepest = max(steepest, slope)
    return np.ascontiguousarray(pairs[:count].T).astype(np.int64)


@compiled
def _surviving_pairs(
    edges: np.ndarray, keep: np.ndarray, rank: np.ndarray, node_start: np.ndarray
) -> np.ndarray:
    """Every survivor is linked to the next in its beat, which is an old edge or else the bridge."""
    ends_beat = np.zeros(rank[-1], np.bool_)
    ends_beat[node_start[1:] - 1] = True
    out = np.empty((2, edges.shape[1]), np.int64)
    count = 0
    for edge in range(edges.shape[1]):
        i, j = edges[0, edge], edges[1, edge]
        if not keep[i] or ends_beat[rank[i]]:
            continue
        if j == i + 1 or (keep[j] and rank[j] > rank[i] + 1):
            out[0, count], out[1, count] = rank[i], rank[i] + 1 if j == i + 1 else rank[j]
            count += 1
    return out[:, :count].copy()
