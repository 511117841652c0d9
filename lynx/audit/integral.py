"""One network's gradients, summed by trapezoids along the straight path from a reference to the exam."""

from __future__ import annotations

from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from lynx.graph.batch import Batch
from lynx.model.config import NetworkConfig
from lynx.model.features import encode
from lynx.model.network import Network
from lynx.support.jobs import pause

MOST_STEPS = 65  # no trapezoid is halved beyond this many, so no more gradients than this need be kept


class StraightPath:
    """The raw node values move in a straight line. Their encodings, which all seeds share, do not."""

    def __init__(self, batch: Batch, start: tuple[float, float], config: NetworkConfig) -> None:
        self.batch = batch
        self.features = encode(batch, config)
        origin = batch.x.new_tensor(start)
        self.nodes = lru_cache(MOST_STEPS)(
            lambda share: encode(batch._replace(x=torch.lerp(origin, batch.x, share)), config).node
        )

    def step(self, network: Network, output: int, share: float) -> tuple[float, Tensor]:
        """The logit at a share of the way, and its gradient with respect to the encoded nodes."""
        pause()
        nodes = self.nodes(share).detach().requires_grad_()
        leads = network.embed_leads(self.batch, self.features._replace(node=nodes))
        logit = network.score(leads, self.batch.present)[0, output]
        return logit.item(), torch.autograd.grad(logit, nodes)[0]


class Trapezoid(NamedTuple):
    start: float  # as a share of the way
    end: float
    values: np.ndarray  # (nodes,) logits
    miss: float  # their sum less the true change in the logit


class Integral:
    """A trapezoid is its ends' mean gradient times the exact change in the encodings between them.

    By the chain rule that is the integral over the raw values, but no step is spent on following the
    encodings' known curves. What is left is too rough for Gauss-Legendre's points to beat even ones.
    """

    def __init__(self, path: StraightPath, network: Network, output: int, steps: int) -> None:
        self._path = path
        self._step = lru_cache(MOST_STEPS)(lambda share: path.step(network, output, share))
        self.start_logit, _ = self._step(0.0)
        self._trapezoids = [self._trapezoid(*ends) for ends in pairwise(np.linspace(0, 1, steps).tolist())]
        self.end_logit, _ = self._step(1.0)

    @property
    def steps(self) -> int:
        return len(self._trapezoids) + 1

    @property
    def values(self) -> np.ndarray:
        return np.array([trapezoid.values for trapezoid in self._trapezoids], np.float64).sum(0)

    @property
    def misses(self) -> np.ndarray:
        return np.array([trapezoid.miss for trapezoid in self._trapezoids])

    def halve(self, index: int) -> None:
        start, end, *_ = self._trapezoids[index]
        middle = (start + end) / 2
        self._trapezoids[index : index + 1] = self._trapezoid(start, middle), self._trapezoid(middle, end)

    def _trapezoid(self, start: float, end: float) -> Trapezoid:
        (logit_before, before), (logit_after, after) = self._step(start), self._step(end)
        values = torch.linalg.vecdot(before + after, self._path.nodes(end) - self._path.nodes(start)) / 2
        return Trapezoid(
            start, end, values.numpy(), values.double().sum().item() - logit_after + logit_before
        )
