"""The eight states of PR, QRS and T taken away, their Shapley values, and random stretches as a yardstick."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import compress, product
from typing import Any

import numpy as np

from lynx.audit.scoring import intact, remembered, score, try_edits, try_probes
from lynx.audit.seeds import PerSeed, Record, by_name, named_records, per_seed, plain, score_record
from lynx.audit.shapley import coalitions, shapley
from lynx.audit.tables import logit_table, score_table, tabulate
from lynx.labels import Label, Labels
from lynx.model.interface import Model
from lynx.probes.edited import Edited
from lynx.probes.probe import (
    AVAILABILITY,
    REGION_DEFINITIONS,
    REGION_PROBES,
    REGIONS,
    Probe,
    name_regions,
    require_choice,
)
from lynx.probes.spans import FIXED_S
from lynx.table import Table
from lynx.waves.tracing import Tracing

DELETED = [tuple(compress(REGIONS, ~kept)) for kept in coalitions(len(REGIONS))]  # the last is intact
FEWEST_FIRST = sorted(range(len(DELETED)), key=lambda state: (len(DELETED[state]), -state))
DEFINITIONS = tuple(product(REGION_DEFINITIONS, AVAILABILITY))  # the default comes first
RANDOM_STRETCHES = 6
# One draw from each equal part of the rest of the cycle, so that a few cover it; seeded, as reports repeat.
PHASES = (np.arange(RANDOM_STRETCHES) + np.random.default_rng(0).random(RANDOM_STRETCHES)) / RANDOM_STRETCHES


@dataclass(frozen=True, eq=False)
class RegionGame:
    labels: Labels
    method: str  # a key of REGION_PROBES
    definition: str
    availability: str
    logits: np.ndarray  # (seeds, states, labels), in the order of DELETED
    values: np.ndarray  # (seeds, regions, labels) Shapley values
    coverage: dict[str, float]  # the share of the usable leads' beats in which each region is taken away

    @property
    def description(self) -> str:
        if self.method == "normal":
            return "normal waves in the regions' place"
        return describe_definition(self.definition, self.availability)

    def probe(self, regions: tuple[str, ...] | str) -> Probe:
        return _probe(self.method, regions, self.definition, self.availability)

    def shapley(self, label: str) -> PerSeed[dict[str, float]]:
        return by_name(REGIONS, self.values[..., self.labels.index(label)])

    def leading(self, label: str) -> PerSeed[str | None]:
        return per_seed(leader, self.values[..., self.labels.index(label)])

    def tables(self, label: str | None = None) -> list[Table]:
        done = REGION_PROBES[self.method]
        states = [(name_regions(DELETED[state]) or "intact", self.logits[:, state]) for state in FEWEST_FIRST]
        values = [
            (f"{region} (in {self.coverage[region]:.0%} of beats)", self.values[:, index])
            for index, region in enumerate(REGIONS)
        ]
        return [
            score_table(f"Probability with regions {done}", self.labels, states, label),
            logit_table(f"Shapley values of regions {done}, in logits", self.labels, values, label),
        ]

    def to_dict(self, label: str) -> Record:
        at = self.labels.index(label)
        return {
            "method": self.method,
            "definition": self.definition,
            "availability": self.availability,
            "description": self.description,
            "coverage": dict(self.coverage),
            "shapley": named_records(REGIONS, self.values[..., at]),
            "leading": plain(self.leading(label)),
            "states": [
                {"deleted": list(DELETED[state]), "score": score_record(self.logits[:, state, at])}
                for state in FEWEST_FIRST
            ],
        }


@dataclass(frozen=True, eq=False)
class Control:
    """How far each logit falls on deleting one region, and on deleting a stretch as long elsewhere."""

    labels: Labels
    region: str
    effect: np.ndarray  # (seeds, labels)
    random_effects: np.ndarray  # (seeds, stretches, labels)

    def largest_random(self, label: str) -> PerSeed[float]:
        """The yardstick: the random deletion that moved the logit furthest, up or down."""
        effects = self.random_effects[..., self.labels.index(label)]
        return per_seed(lambda random: float(max(random, key=abs)), effects)

    def exceeds_all(self, label: str) -> PerSeed[bool]:
        """Whether the region moves the logit further, up or down, than every random stretch does."""
        at = self.labels.index(label)
        effects = self.effect[:, at], self.random_effects[..., at]
        return per_seed(lambda own, random: bool(abs(own) > np.abs(random).max()), *effects)

    def tables(self, label: str | None = None) -> list[Table]:
        rows = [(self.region, self.effect)]
        rows += [(f"random stretch {k}", it) for k, it in enumerate(self.random_effects.swapaxes(0, 1), 1)]
        title = f"Fall in the logit on deleting {self.region}, and equally long stretches elsewhere"
        return [logit_table(title, self.labels, rows, label)]

    def to_dict(self, label: str) -> Record:
        at = self.labels.index(label)
        return {
            "effect": plain(per_seed(float, self.effect[:, at])),
            "random_effects": [plain(per_seed(float, draw)) for draw in self.random_effects[..., at].T],
            "largest_random": plain(self.largest_random(label)),
            "exceeds_all": plain(self.exceeds_all(label)),
        }


def leader(values: np.ndarray) -> str | None:
    """The region that adds most to the logit, or None if none adds anything."""
    return REGIONS[values.argmax()] if values.max() > 0 else None


def describe_definition(definition: str, availability: str) -> str:
    fixed = {"any": "in every beat", "complete": "in beats that the paper's delineator completes"}
    rules = fixed if definition in FIXED_S else AVAILABILITY
    return f"{REGION_DEFINITIONS[definition]}, {rules[availability]}"


def leaders_table(games: list[RegionGame], label: str | None = None) -> Table:
    def name(game: RegionGame) -> str:
        how = "normal waves" if game.method == "normal" else f"{game.definition}, {game.availability}"
        return f"{how} ({'/'.join(f'{100 * share:.0f}' for share in game.coverage.values())})"

    def cell(_: Label, region: str | None) -> str:
        return region or "none"

    title = "Leading region by each method, with the coverage of PR/QRS/T in %"
    rows = [(name(game), game.leading) for game in games]
    return tabulate(title, games[0].labels, rows, label, cell)


def region_game(
    tracing: Tracing,
    model: Model,
    regions: str = "lynx",
    availability: str = "any",
    method: str | None = None,
) -> RegionGame:
    """By the model's own `method` unless one is given. Normal waves go only where our delineator says."""
    if (regions, availability) != DEFINITIONS[0]:
        Probe(regions=regions, availability=availability)  # which refuses unknown ones
        method = "delete"
    method = model.region_probe if method is None else method
    require_choice("method", method, REGION_PROBES)
    return _play(tracing, model, method, regions, availability)


@remembered
def _play(tracing: Tracing, model: Model, method: str, regions: str, availability: str) -> RegionGame:
    probes = [_probe(method, gone, regions, availability) for gone in DELETED]
    trials = try_probes(tracing, model, probes)
    # Normal waves cannot be placed at all where the waves were not delineated.
    logits = np.stack([(trial.scores or intact(tracing, model)).seed_logits for trial in trials], axis=1)
    coverage = dict.fromkeys(REGIONS, 0.0)
    if trials[0].scores:
        for region, span in Edited(tracing, probes[0]).spans.items():
            coverage[region] = float(np.isfinite(span[tracing.strip.usable, :, 0]).mean())
    return RegionGame(model.labels, method, regions, availability, logits, shapley(logits), coverage)


def _probe(method: str, gone: tuple[str, ...] | str, regions: str, availability: str) -> Probe:
    edit: dict[str, Any] = {method: gone}
    return Probe(**edit, regions=regions, availability=availability)


@remembered
def control(tracing: Tracing, model: Model, region: str) -> Control | None:
    """None if the region was delineated nowhere."""
    recorded, probe = intact(tracing, model).seed_logits, Probe(delete={region})
    if np.isnan(Edited(tracing).spans[region]).all():
        return None
    trials = try_edits(tracing, model, [Edited(tracing, probe, displaced=phase) for phase in PHASES])
    effects = np.stack([recorded - trial.scores.seed_logits for trial in trials if trial.scores], axis=1)
    return Control(model.labels, region, recorded - score(tracing, model, probe).seed_logits, effects)
