"""The eight deletion states of PR, QRS and T, their Shapley values, and random stretches as a yardstick."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from lynx.audit.seeds import PerSeed, column, per_seed
from lynx.audit.shapley import coalitions, shapley
from lynx.graph.edges import delete
from lynx.probes.probe import REGIONS, Probe
from lynx.probes.spans import in_regions
from lynx.waves.strip import Strip

if TYPE_CHECKING:
    from lynx.case import Case

DELETED = [tuple(compress(REGIONS, ~kept)) for kept in coalitions(len(REGIONS))]  # the last is intact
RANDOM_STRETCHES = 6
# One draw from each equal part of the rest of the cycle, so that a few cover it; seeded, as reports repeat.
PHASES = (np.arange(RANDOM_STRETCHES) + np.random.default_rng(0).random(RANDOM_STRETCHES)) / RANDOM_STRETCHES


@dataclass(frozen=True, eq=False)
class RegionGame:
    logits: np.ndarray  # (seeds, states, 6), in the order of DELETED
    values: np.ndarray  # (seeds, regions, 6) Shapley values
    coverage: dict[str, float]  # the share of the usable leads' beats in which each region is deleted

    def shapley(self, label: str) -> PerSeed[dict[str, float]]:
        return per_seed(
            lambda v: dict(zip(REGIONS, v.tolist(), strict=True)), self.values[..., column(label)]
        )

    def leading(self, label: str) -> PerSeed[str | None]:
        return per_seed(leader, self.values[..., column(label)])


@dataclass(frozen=True, eq=False)
class Control:
    """How far each logit falls on deleting one region, and on deleting a stretch as long elsewhere."""

    effect: np.ndarray  # (seeds, 6)
    random_effects: np.ndarray  # (seeds, stretches, 6)

    def largest_random(self, label: str) -> PerSeed[float]:
        """The yardstick: the random deletion that moved the logit furthest, up or down."""
        return per_seed(lambda random: float(max(random, key=abs)), self.random_effects[..., column(label)])

    def exceeds_all(self, label: str) -> PerSeed[bool]:
        """Whether the region moves the logit further, up or down, than every random stretch does."""
        effects = self.effect[:, column(label)], self.random_effects[..., column(label)]
        return per_seed(lambda own, random: bool(abs(own) > np.abs(random).max()), *effects)


def leader(values: np.ndarray) -> str | None:
    """The region that adds most to the logit, or None if none adds anything."""
    return REGIONS[values.argmax()] if values.max() > 0 else None


def play_regions(case: Case, definition: Probe) -> RegionGame:
    probes = (
        Probe(delete=gone, regions=definition.regions, availability=definition.availability)
        for gone in DELETED
    )
    states = case.score_graphs([case.graph(probe) for probe in probes])
    logits = np.stack([scores.seed_logits for scores in states], axis=1)
    coverage = {
        region: float(np.isfinite(span[case.strip.usable, :, 0]).mean())
        for region, span in case.spans(definition).items()
    }
    return RegionGame(logits, shapley(logits), coverage)


def run_control(case: Case, region: str) -> Control | None:
    """None if the region was delineated nowhere."""
    spans, graph, intact = case.spans(), case.graph(), case.score().seed_logits
    if np.isnan(spans[region]).all():
        return None
    nowhere = dict.fromkeys(REGIONS, np.full_like(spans[region], np.nan))
    stretches = (nowhere | {region: displace(spans[region], case.strip, phase)} for phase in PHASES)
    graphs = [delete(graph, in_regions(graph, stretch, {region})) for stretch in stretches]
    effects = [intact - scores.seed_logits for scores in case.score_graphs(graphs)]
    return Control(intact - case.score(Probe(delete={region})).seed_logits, np.stack(effects, axis=1))


def displace(span: np.ndarray, strip: Strip, phase: float) -> np.ndarray:
    """Slide each span off itself: phase 0 starts where it ends, and phase 1 ends where it starts.

    Like a region, the stretch keeps its place in the cycle from beat to beat and from lead to lead.
    """
    length, rr = np.diff(span)[..., 0], np.diff(strip.r)
    side, cycle = (1, np.append(rr, rr[-1])) if phase < 0.5 else (-1, np.append(rr[0], rr))
    room = cycle - 2 * length
    # A region longer than half its cycle cannot be avoided; half a cycle away overlaps it least.
    shift = np.where(room > 0, length + min(phase, 1 - phase) * room, cycle / 2)
    return span + side * shift[..., None]
