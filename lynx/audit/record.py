"""Every audit of one exam as plain data, which the command line prints and the report draws."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from copy import deepcopy
from dataclasses import dataclass, fields, is_dataclass
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from lynx.audit.attribution import REFERENCES
from lynx.audit.criteria import EXPECTED_REGION, criterion
from lynx.audit.regions import DELETED
from lynx.audit.seeds import PerSeed, column, per_seed
from lynx.audit.text import as_text
from lynx.audit.timing import AXES, Trial
from lynx.audit.words import LABEL_NAMES, NOT_ASSESSED, summary
from lynx.exam import LEADS
from lynx.labels import LABELS, sigmoid
from lynx.probes.probe import AVAILABILITY, REGION_DEFINITIONS, REGIONS, SEQUENCES
from lynx.probes.spans import FIXED_S

if TYPE_CHECKING:
    from lynx.case import Case

FORMAT_VERSION = 1
DEFINITIONS = tuple(product(REGION_DEFINITIONS, AVAILABILITY))  # the default comes first
Record = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Audit:
    """`to_dict` gives what docs/audits.md describes, and `str` the same as text."""

    _content: Record

    def to_dict(self) -> Record:
        return deepcopy(self._content)

    def __str__(self) -> str:
        return as_text(self._content)


def run_audit(case: Case, attributed: Collection[str]) -> Audit:
    calls, model = case.score().calls, case.model
    content = {
        "format_version": FORMAT_VERSION,
        "exam": case.exam.name,
        "window": case.exam.window,
        "model": {"name": model.name, "sha256": model.sha256, "seeds": len(model.networks)},
        "calls": calls,
        "summary": summary(calls),
        "not_assessed": NOT_ASSESSED,
        "cautions": case.cautions,
        "flags": plain(case.flags()),
        "labels": {label: _label(case, label, label in attributed) for label in LABELS},
    }
    return Audit(content)


def _label(case: Case, label: str, attributed: bool) -> Record:
    scores, found = case.score(), criterion(label, case.measurements)
    return {
        "name": LABEL_NAMES[label],
        "called": label in scores.calls,
        "score": score(scores.seed_logits, label),
        "criterion": plain(found) | {"text": found.text},
        "finding": plain(case.finding(label)),
        "expected_region": EXPECTED_REGION.get(label),
        "regions": [regions(case, label, *definition) for definition in DEFINITIONS],
        "control": control(case, label),
        "leads": leads(case, label),
        "sequence": sequence(case, label),
        "sweeps": {name: sweep(case, label, name) for name in AXES},
        "tipping": plain(case.tipping_point(label)),
        "attribution": attribution(case, label) if attributed else None,
    }


def regions(case: Case, label: str, definition: str = "lynx", availability: str = "any") -> Record:
    game = case.region_game(definition, availability)
    states = sorted(range(len(DELETED)), key=lambda state: (len(DELETED[state]), -state))
    return {
        "definition": definition,
        "availability": availability,
        "description": describe_definition(definition, availability),
        "coverage": game.coverage,
        "shapley": _each(REGIONS, game.values[..., column(label)]),
        "leading": plain(game.leading(label)),
        "states": [{"deleted": list(DELETED[s]), "score": score(game.logits[:, s], label)} for s in states],
    }


def describe_definition(definition: str, availability: str) -> str:
    fixed = {"any": "in every beat", "complete": "in beats that the paper's delineator completes"}
    rules = fixed if definition in FIXED_S else AVAILABILITY
    return f"{REGION_DEFINITIONS[definition]}, {rules[availability]}"


def control(case: Case, label: str) -> Record:
    at, controls = column(label), {region: case.control(region) for region in REGIONS}
    return {
        region: found
        and {
            "effect": plain(per_seed(float, found.effect[:, at])),
            "random_effects": [plain(per_seed(float, draw)) for draw in found.random_effects[..., at].T],
            "largest_random": plain(found.largest_random(label)),
            "exceeds_all": plain(found.exceeds_all(label)),
        }
        for region, found in controls.items()
    }


def leads(case: Case, label: str) -> Record:
    game = case.lead_game()
    alone, left_out = (
        {lead: score(logits[:, index], label) for index, lead in enumerate(LEADS)}
        for logits in (game.alone, game.left_out)
    )
    return {
        "shapley": _each(LEADS, game.values[..., column(label)]),
        "alone": alone,
        "left_out": left_out,
        "smallest_set": plain(game.smallest_set(label)),
        "empty": score(game.logits[:, 0], label),
    }


def sequence(case: Case, label: str) -> Record:
    return {
        name: {"description": SEQUENCES[name], **_trial(trial, label)}
        for name, trial in case.sequence_tests().items()
    }


def sweep(case: Case, label: str, name: str) -> Record:
    axis = AXES[name]
    return {
        "title": axis.title,
        "unit": axis.unit,
        "recorded": axis.recorded(case.measurements),
        "points": [{"value": value, **_trial(trial, label)} for value, trial in case.sweep(name).items()],
    }


def attribution(case: Case, label: str) -> Record:
    content = {}
    for reference in REFERENCES:
        found = case.attribution(label, reference)
        content[reference] = {
            "steps": PerSeed(found.steps, found.seed_steps),
            "completeness_error": found.completeness_errors,
            "unexplained_share": found.unexplained_shares,
            "reference_logit": per_seed(float, found.reference_logits),
            "lift": found.lift,
            "paper_lift": found.paper_lift,
            "caption": found.caption,
        }
    randomised = case.randomisation(label)
    return plain(content) | {"randomised": plain(randomised) | {"sentence": randomised.sentence}}


def plain(value: Any) -> Any:
    """Dataclasses as dicts and tuples as lists, so that the result equals its own JSON round trip."""
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, list | tuple) else value


def _each(names: tuple[str, ...], values: np.ndarray) -> Record:
    return {name: plain(per_seed(float, seeds)) for name, seeds in zip(names, values.T, strict=True)}


def _trial(trial: Trial, label: str) -> Record:
    return {"score": trial.scores and score(trial.scores.seed_logits, label), "infeasible": trial.infeasible}


def score(seed_logits: np.ndarray, label: str) -> Record | None:
    logits = seed_logits[:, column(label)].astype(np.float64)
    if np.isnan(logits).any():
        return None
    logit = logits.mean()
    return {"probability": float(sigmoid(logit)), "logit": float(logit), "seed_logits": logits.tolist()}
