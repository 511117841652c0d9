"""Integrated Gradients over the raw node values, and the test that it depends on what was learnt.

Edges with their attributes and the RR intervals stay as they are along the path, as in the paper.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from statistics import correlation

import numpy as np
import torch

from lynx.audit.integral import MOST_STEPS, Integral, StraightPath
from lynx.audit.scoring import remembered, score
from lynx.audit.seeds import PerSeed, Record, per_seed, plain
from lynx.errors import LynxError
from lynx.graph.nodes import node_regions
from lynx.model.ensemble import GraphModel
from lynx.model.interface import Model
from lynx.model.network import Network
from lynx.probes.edited import Edited
from lynx.probes.probe import INTACT, REGIONS, Probe, require_choice
from lynx.probes.spans import region_spans
from lynx.table import Table
from lynx.waves.tracing import Tracing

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


@dataclass(frozen=True, eq=False)
class Attributions:
    """One label's attribution from each reference, and its test."""

    name: str
    by_reference: dict[str, Attribution]
    randomised: Randomisation

    def tables(self) -> list[Table]:
        def column(found: Attribution) -> list[str]:
            lifts = [lift.ensemble for lifts in (found.lift, found.paper_lift) for lift in lifts.values()]
            shares = found.completeness_error, found.unexplained_share
            return [*("-" if it is None else f"{it:.2f}" for it in lifts), *(f"{it:.0%}" for it in shares)]

        names = [
            f"Lift in {where.format(region)}" for where in ("{}", "the fixed {} window") for region in REGIONS
        ]
        names += ["Completeness error", "Not explained by nodes"]
        rows = list(zip(names, *map(column, self.by_reference.values()), strict=True))
        note = (
            f"A lift of 1 is the average node. {self.by_reference['zero'].caption} {self.randomised.sentence}"
        )
        return [Table(f"Attribution: {self.name}", ["From", *REFERENCES.values()], rows, note)]

    def to_dict(self) -> Record:
        content = {
            reference: {
                "steps": PerSeed(found.steps, found.seed_steps),
                "completeness_error": found.completeness_errors,
                "unexplained_share": found.unexplained_shares,
                "reference_logit": per_seed(float, found.reference_logits),
                "lift": found.lift,
                "paper_lift": found.paper_lift,
                "caption": found.caption,
            }
            for reference, found in self.by_reference.items()
        }
        return plain(content) | {
            "randomised": plain(self.randomised) | {"sentence": self.randomised.sentence}
        }


def require_graph(model: Model) -> GraphModel:
    if not isinstance(model, GraphModel):
        raise LynxError(f"{model.name or 'This model'} reads the signal itself, so it has no graph or nodes.")
    return model


def attributions(tracing: Tracing, model: Model, label: str) -> Attributions:
    found = {reference: attribution(tracing, model, label, reference) for reference in REFERENCES}
    return Attributions(model.labels[label].name, found, randomisation(tracing, model, label))


def attribution(
    tracing: Tracing,
    model: Model,
    label: str,
    reference: str = "zero",
    probe: Probe = INTACT,
    steps: int = FEWEST_STEPS,
) -> Attribution:
    """On the nodes of the probe's graph, in `steps` and any more that it needs."""
    if not isinstance(steps, int) or not 2 <= steps <= 1025:
        raise LynxError(f"steps must be a whole number between 2 and 1025, got {steps!r}.")
    require_choice("reference", reference, REFERENCES)
    graph_model, output = require_graph(model), model.labels.index(label)
    score(tracing, model, probe)  # which refuses what cannot be scored
    memo = tracing.cache.kept if (probe, steps) == (INTACT, FEWEST_STEPS) else tracing.cache.large
    return memo(
        (model, label, reference, probe, steps),
        lambda: _attribute(Edited(tracing, probe), graph_model, output, reference, steps),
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


def _path(edit: Edited, model: GraphModel, reference: str) -> StraightPath:
    batch = model.batch([model.graph(edit)])._replace(present=torch.tensor(model.scored_leads(edit)[None]))
    return StraightPath(batch, model.node_medians if reference == "median" else (0, 0), model.config)


@torch.inference_mode(False)  # which also turns gradients on, whatever the caller's mode
def _attribute(edit: Edited, model: GraphModel, output: int, reference: str, steps: int) -> Attribution:
    path = _path(edit, model, reference)
    integrals = [Integral(path, network, output, steps) for network in model.networks]
    for each in integrals:
        _refine([each])
    _refine(integrals)  # seeds that move the logit opposite ways leave the ensemble a smaller tolerance
    values = np.stack([each.values for each in integrals])
    graph = model.graph(edit)
    scored = path.batch.present[0].numpy()[graph.node_lead]
    own, fixed = (
        _lifts(values[:, scored], node_regions(graph, spans)[scored])
        for spans in (edit.spans, region_spans(edit.strip, "fixed"))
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


@remembered
def randomisation(tracing: Tracing, model: Model, label: str) -> Randomisation:
    trained, graph_model = attribution(tracing, model, label).seed_values, require_graph(model)
    with torch.inference_mode(False):
        path = _path(Edited(tracing), graph_model, "zero")
        random = Integral(path, _shuffled(graph_model), model.labels.index(label), FEWEST_STEPS).values
    return Randomisation(
        per_seed(lambda values: _rank_correlation(values, random), trained),
        per_seed(lambda values: _rank_correlation(np.abs(values), np.abs(random)), trained),
    )


@lru_cache(maxsize=2)
def _shuffled(model: GraphModel) -> Network:
    """The first seed with each tensor's entries in a random order: the same scale, and nothing learnt."""
    generator = torch.Generator().manual_seed(0)
    network = Network(model.config, outputs=len(model.labels)).eval().requires_grad_(False)
    network.load_state_dict(model.networks[0].state_dict())
    for weight in network.parameters():
        weight.copy_(weight.flatten()[torch.randperm(weight.numel(), generator=generator)].view_as(weight))
    return network


def _rank_correlation(a: np.ndarray, b: np.ndarray) -> float:
    if not (np.ptp(a) and np.ptp(b)):
        return 0.0
    return correlation(*(np.searchsorted(np.sort(values), values).tolist() for values in (a, b)))
