"""Integrated Gradients over the raw node values, and the test that it depends on what was learnt.

Edges with their attributes and the RR intervals stay as they are along the path, as in the paper.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from statistics import correlation
from typing import TYPE_CHECKING

import numpy as np
import torch

from lynx.audit.integral import MOST_STEPS, Integral, StraightPath
from lynx.audit.seeds import PerSeed, column, per_seed
from lynx.model.ensemble import Model
from lynx.model.network import Network
from lynx.probes.probe import REGIONS, Probe
from lynx.probes.spans import node_regions, region_spans

if TYPE_CHECKING:
    from lynx.case import Case

REFERENCES = {"zero": "zero", "median": "the training median"}
TOLERANCE = 0.05
FEWEST_STEPS = 13  # with fewer, the sum can be right by luck while the map is not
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
        changes = self.seed_logits - self.reference_logits
        return per_seed(_relative_error, self.seed_values.sum(1) - changes, changes)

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
        doubt = "" if self.completeness_error < TOLERANCE else f", above the {TOLERANCE:.0%} aimed for"
        return (
            f"Integrated Gradients from {REFERENCES[self.reference]}, {self.steps} steps, completeness error "
            f"{self.completeness_error:.1%}{doubt}; single nodes are less exact, so read it by waves. "
            f"Of the logit {logit:+.1f}, node values add {logit - rest:+.1f} and leave {rest:+.1f} "
            f"({self.unexplained_share:.0%} by size) unexplained."
        )


@dataclass(frozen=True)
class Randomisation:
    """Rank correlations over nodes with the attribution of a network whose weights were shuffled."""

    correlation: PerSeed[float]
    size_correlation: PerSeed[float]  # of absolute values: any network gives large nodes large ones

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


def _relative_error(miss: float, change: float) -> float:
    return float(abs(miss) / max(abs(change), 1e-6))


def _refine(integrals: list[Integral]) -> None:
    """Add steps until the mean of the integrals is complete to within the tolerance."""
    change = sum(each.end_logit - each.start_logit for each in integrals)
    while _relative_error(miss := sum(each.misses.sum() for each in integrals), change) >= TOLERANCE:
        blame = {each: np.sign(miss) * each.misses for each in integrals if each.steps < MOST_STEPS}
        if not blame:
            return
        worst = max(blame, key=lambda each: blame[each].max())
        worst.halve(int(blame[worst].argmax()))


def _path(case: Case, reference: str, probe: Probe) -> StraightPath:
    _, present = case.lead_embeddings(probe)
    batch = case.model.batch([case.graph(probe)])._replace(present=torch.tensor(present[None]))
    start = case.model.node_medians if reference == "median" else (0, 0)
    return StraightPath(batch, start, case.model.config, case.pause)


@torch.inference_mode(False)  # which also turns gradients on, whatever the caller's mode
def attribute(case: Case, label: str, reference: str, probe: Probe, steps: int) -> Attribution:
    path = _path(case, reference, probe)
    integrals = [Integral(path, network, column(label), steps) for network in case.model.networks]
    for each in integrals:
        _refine([each])
    _refine(integrals)  # seeds that move the logit opposite ways leave the ensemble a smaller tolerance
    values = np.stack([each.values for each in integrals])
    graph = case.graph(probe)
    scored = path.batch.present[0].numpy()[graph.node_lead]
    own, fixed = (
        _lifts(values[:, scored], node_regions(graph, spans)[scored])
        for spans in (case.spans(probe), region_spans(case.edited(probe), "fixed"))
    )
    return Attribution(
        reference,
        values,
        np.array([each.end_logit for each in integrals]),
        np.array([each.start_logit for each in integrals]),
        tuple(each.steps for each in integrals),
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
    random = Integral(_path(case, "zero", Probe()), _shuffled(case.model), column(label), FEWEST_STEPS).values
    return Randomisation(
        per_seed(lambda values: _rank_correlation(values, random), trained),
        per_seed(lambda values: _rank_correlation(np.abs(values), np.abs(random)), trained),
    )


@lru_cache(maxsize=2)
def _shuffled(model: Model) -> Network:
    """The first seed with each tensor's entries in a random order: the same scale, and nothing learnt."""
    generator = torch.Generator().manual_seed(0)
    network = Network(model.config).eval().requires_grad_(False)
    network.load_state_dict(model.networks[0].state_dict())
    for weight in network.parameters():
        weight.copy_(weight.flatten()[torch.randperm(weight.numel(), generator=generator)].view_as(weight))
    return network


def _rank_correlation(a: np.ndarray, b: np.ndarray) -> float:
    if not (np.ptp(a) and np.ptp(b)):
        return 0.0
    return correlation(*(np.searchsorted(np.sort(values), values).tolist() for values in (a, b)))
