"""Integrated Gradients over the raw node values, and the test that it depends on what was learnt.

Edges with their attributes and the RR intervals stay as they are along the path, as in the paper.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from lynx.audit.probe import REGIONS, Probe
from lynx.audit.seeds import PerSeed, column, per_seed
from lynx.audit.spans import node_regions, region_spans
from lynx.graph.batch import Batch
from lynx.model.ensemble import Model
from lynx.model.network import Network

if TYPE_CHECKING:
    from lynx.case import Case

REFERENCES = {"zero": "zero", "median": "the training median"}
TOLERANCE = 0.05
FEWEST_STEPS, MOST_STEPS = 15, 127
UNRELATED = 0.5  # rank correlation


@dataclass(frozen=True, eq=False)
class Attribution:
    reference: str
    seed_values: np.ndarray  # (seeds, nodes) logits, summed over each node's two values
    seed_logits: np.ndarray  # (seeds,)
    reference_logits: np.ndarray  # (seeds,) with every node at the reference
    seed_steps: tuple[int, ...]
    lift: dict[str, PerSeed[float | None]]  # a region's share of absolute attribution over its share of nodes
    paper_lift: dict[str, PerSeed[float | None]]  # the same in the paper's fixed windows

    @property
    def values(self) -> np.ndarray:
        return self.seed_values.mean(0)

    @property
    def steps(self) -> int:
        return max(self.seed_steps)

    @property
    def completeness_errors(self) -> PerSeed[float]:
        return per_seed(_relative_error, self.seed_values.sum(1), self.seed_logits - self.reference_logits)

    @property
    def completeness_error(self) -> float:
        return self.completeness_errors.ensemble

    @property
    def unexplained_shares(self) -> PerSeed[float]:
        """The logit is the reference's plus the nodes' part: the first's size over the sum of both sizes."""
        return per_seed(
            lambda logit, rest: float(abs(rest) / (abs(rest) + abs(logit - rest) or 1)),
            self.seed_logits,
            self.reference_logits,
        )

    @property
    def unexplained_share(self) -> float:
        return self.unexplained_shares.ensemble

    @property
    def caption(self) -> str:
        logit, rest = self.seed_logits.mean(), self.reference_logits.mean()
        doubt = "" if self.completeness_error < TOLERANCE else ", too large to trust the map"
        return (
            f"Integrated Gradients from {REFERENCES[self.reference]}, {self.steps} steps, completeness error "
            f"{self.completeness_error:.1%}{doubt}. Node values explain {logit - rest:+.1f} of the logit "
            f"{logit:+.1f}; the other {rest:+.1f} ({self.unexplained_share:.0%} by size) they do not."
        )


@dataclass(frozen=True)
class Randomisation:
    """Rank correlations over nodes with the attribution of a network whose weights were shuffled."""

    correlation: PerSeed[float]
    size_correlation: PerSeed[
        float
    ]  # of absolute values; large nodes get large attributions from any network

    @property
    def sentence(self) -> str:
        signed, size = self.correlation.ensemble, self.size_correlation.ensemble
        verdict = (
            "changes"
            if abs(signed) < UNRELATED
            else "stays much the same, so it shows little of what was learnt"
        )
        return (
            f"With the weights randomised the attribution {verdict} "
            f"(rank correlation {signed:+.2f}; {size:+.2f} between sizes alone)."
        )


class Integral:
    """One network's gradients along the straight path, by Fejér's second rule.

    Its points crowd towards the ends like Gauss-Legendre's, but each doubling reuses all the earlier ones.
    """

    def __init__(self, network: Network, batch: Batch, start: Tensor, output: int) -> None:
        self.network, self.batch, self.start, self.output = network, batch, start, output
        self.slopes: dict[float, np.ndarray] = {}  # of the logit along the path, node by node
        with torch.no_grad():
            self.reference_logit, self.logit = (float(self._logit(x)) for x in (start, batch.x))
        self.integrate(FEWEST_STEPS)

    def integrate(self, steps: int) -> None:
        turns = np.arange(1, steps + 1) / (steps + 1)
        odd = np.arange(1, steps + 1, 2)
        weights = 2 * np.sin(np.pi * turns) / (steps + 1) * (np.sin(np.pi * np.outer(turns, odd)) @ (1 / odd))
        for turn in turns:
            if turn not in self.slopes:
                self.slopes[turn] = self._slope(float(np.sin(np.pi * turn / 2) ** 2))
        self.values = weights @ np.stack([self.slopes[turn] for turn in turns])

    @property
    def miss(self) -> float:
        return abs(self.values.sum() - (self.logit - self.reference_logit))

    def _logit(self, x: Tensor) -> Tensor:
        return self.network(self.batch._replace(x=x))[0, self.output]

    def _slope(self, share: float) -> np.ndarray:
        x = torch.lerp(self.start, self.batch.x, share).requires_grad_()
        (gradient,) = torch.autograd.grad(self._logit(x), x)
        return (gradient * (self.batch.x - self.start)).sum(1).numpy()


def _relative_error(total: float, change: float) -> float:
    return float(abs(total - change) / max(abs(change), 1e-6))


def _refine(integrals: list[Integral]) -> None:
    """Double the steps of one seed at a time, until each seed and the ensemble is within the tolerance."""
    changes = np.array([each.logit - each.reference_logit for each in integrals])
    while unfinished := [each for each in integrals if len(each.slopes) < MOST_STEPS]:
        if _relative_error(np.mean([each.values.sum() for each in integrals]), changes.mean()) < TOLERANCE:
            unfinished = [e for e in unfinished if e.miss >= TOLERANCE * abs(e.logit - e.reference_logit) > 0]
        if not unfinished:
            return
        worst = max(unfinished, key=lambda each: each.miss)
        worst.integrate(2 * len(worst.slopes) + 1)


def _path(case: Case, reference: str, probe: Probe) -> tuple[Batch, Tensor]:
    _, present = case.lead_embeddings(probe)
    batch = case.model.batch([case.graph(probe)])._replace(present=torch.tensor(present[None]))
    start = case.model.node_medians if reference == "median" else (0, 0)
    return batch, batch.x.new_tensor(start).repeat(len(batch.x), 1)


@torch.inference_mode(False)  # which also turns gradients on, whatever the caller's mode
def attribute(case: Case, label: str, reference: str, probe: Probe) -> Attribution:
    batch, start = _path(case, reference, probe)
    integrals = [Integral(network, batch, start, column(label)) for network in case.model.networks]
    _refine(integrals)
    values = np.stack([each.values for each in integrals])
    graph = case.graph(probe)
    scored = batch.present[0].numpy()[graph.node_lead]
    own, fixed = (
        _lifts(values[:, scored], node_regions(graph, spans)[scored])
        for spans in (case.spans(probe), region_spans(case.edited(probe), "fixed"))
    )
    return Attribution(
        reference,
        values,
        np.array([each.logit for each in integrals]),
        np.array([each.reference_logit for each in integrals]),
        tuple(len(each.slopes) for each in integrals),
        own,
        fixed,
    )


def _lifts(values: np.ndarray, region_of_node: np.ndarray) -> dict[str, PerSeed[float | None]]:
    def lift(inside: np.ndarray) -> PerSeed[float | None]:
        return per_seed(
            lambda v: (
                float(np.abs(v[inside]).mean() / np.abs(v).mean()) if inside.any() and v.any() else None
            ),
            values,
        )

    return {region: lift(region_of_node == index) for index, region in enumerate(REGIONS)}


@torch.inference_mode(False)
def randomise(case: Case, label: str) -> Randomisation:
    trained = case.attribution(label).seed_values
    random = Integral(_shuffled(case.model), *_path(case, "zero", Probe()), column(label)).values
    return Randomisation(
        per_seed(lambda values: _rank_correlation(values, random), trained),
        per_seed(lambda values: _rank_correlation(np.abs(values), np.abs(random)), trained),
    )


@lru_cache(maxsize=2)
def _shuffled(model: Model) -> Network:
    """The first seed with each tensor's entries in a random order: the same scale, and nothing learnt."""
    generator = torch.Generator().manual_seed(0)
    network = Network(model.config).eval().requires_grad_(False)
    network.load_state_dict(
        {
            name: weight.flatten()[torch.randperm(weight.numel(), generator=generator)].view_as(weight)
            for name, weight in model.networks[0].state_dict().items()
        }
    )
    return network


def _rank_correlation(a: np.ndarray, b: np.ndarray) -> float:
    if not (np.ptp(a) and np.ptp(b)):
        return 0.0
    return float(np.corrcoef([np.searchsorted(np.sort(values), values) for values in (a, b)])[0, 1])
