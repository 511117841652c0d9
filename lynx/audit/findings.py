"""A finding per label in plain sentences, made by rules from the audits' numbers."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from lynx.audit import words
from lynx.audit.criteria import BLOCKS, criterion
from lynx.audit.flags import MOST_NAMED, Flag, any_of, label_flags
from lynx.audit.leads import LeadGame, lead_game
from lynx.audit.regions import RANDOM_STRETCHES, RegionGame, control, region_game
from lynx.audit.scoring import intact, remembered, score
from lynx.audit.stability import sequence_tests
from lynx.audit.tipping import tipping_point
from lynx.audit.words import REGION_NAMES
from lynx.exam import LEADS
from lynx.labels import Label, sigmoid
from lynx.model.interface import Model, Scores
from lynx.probes.probe import SEQUENCES
from lynx.text import listing
from lynx.waves.tracing import Tracing

VERDICTS = {
    "holds": "the call holds up",
    "doubtful": "the call is doubtful",
    "withheld": "the call is withheld",
    "not_called": "not called",
}
NEAR_THRESHOLD = 1.0  # logits: from 27%, for a threshold of 50%
LOW_COVERAGE = 0.8
# With these the model is reading something else than it was made for, whatever its audits say.
DOUBTING_CAUTIONS = {
    *("lead_reversal", "limb_relations", "child", "rate_range"),
    *("model_lacks_leads", "model_lacks_voltage"),
}


@dataclass(frozen=True)
class Finding:
    label: str
    verdict: str  # a key of VERDICTS
    headline: str
    against: tuple[str, ...]  # what argues against the verdict or, if withheld, against the call
    sentences: tuple[str, ...]  # the criterion, and what the score rests on
    flags: tuple[Flag, ...]
    brief: bool  # uncalled, unflagged and far from its threshold, so one line says it all
    details: tuple[str, ...] = ()  # controls and seeds
    taught: str = ""


def findings(tracing: Tracing, model: Model) -> dict[str, Finding]:
    """A brief one has its criterion and no audits."""
    verdicts = {key: verdict(tracing, model, key) for key in model.labels}
    return {key: found if found.brief else finding(tracing, model, key) for key, found in verdicts.items()}


def calls_first(found: Iterable[Finding]) -> list[Finding]:
    return sorted(found, key=lambda it: (list(VERDICTS).index(it.verdict), it.brief))


@remembered
def verdict(tracing: Tracing, model: Model, key: str) -> Finding:
    """The finding without the sentences on what the score rests on."""
    scores, flags = intact(tracing, model), label_flags(tracing, model, key)
    against = [flag.sentence for flag in flags]
    if key in scores.withheld:
        state, against = "withheld", [scores.withheld[key]]
    elif key in scores.calls:
        cautions = *model.cautions_for(tracing), *tracing.quality.cautions
        against += [str(it) for it in cautions if it.code in DOUBTING_CAUTIONS or it in model.cautions]
        state = "doubtful" if against else "holds"
    else:
        state = "not_called"
    headline = f"{model.labels[key].short}: {VERDICTS[state]} ({scores.percent(key)})"
    brief = not flags and scores.margin(key) < -NEAR_THRESHOLD
    sentences = tuple(filter(None, [_criterion(tracing, scores, key)]))
    return Finding(key, state, headline, tuple(against), sentences, flags, brief)


@remembered
def finding(tracing: Tracing, model: Model, key: str) -> Finding:
    found, scores, label = verdict(tracing, model, key), intact(tracing, model), model.labels[key]
    over = key in scores.over_threshold
    regions, leads = region_game(tracing, model), lead_game(tracing, model)
    tipping = tipping_point(tracing, model, key)
    if not any(regions.coverage.values()):
        region = "No region was delineated, so none could be tested."
    else:
        region = _region_for(tracing, model, regions, label) if over else _region_against(regions, key)
    sentences = [
        *found.sentences,
        region,
        f"{_strongest_leads(leads, key, over)} {_fewest_leads(leads, label)}".strip(),
        tipping.sentence if tipping else "",
        _sequence(tracing, model, key) if over else "",
    ]
    details = [*(_controls(tracing, model, regions, label) if over else ()), _seeds(scores, regions, label)]
    return replace(
        found,
        sentences=tuple(filter(None, sentences)),
        details=tuple(filter(None, details)),
        taught=words.taught(model.taught),
    )


def _criterion(tracing: Tracing, scores: Scores, key: str) -> str:
    if (found := criterion(key, tracing.measurements)) is None:
        return ""
    if key in scores.ruled_out:
        return f"{found.measured}: the criterion does not apply, given the alert."
    if found.met and key in BLOCKS:
        return (
            f"{found.measured} is wide enough for either block ({found.rule}). Morphology is for the reader."
        )
    state = {True: "is met", False: "is not met", None: "cannot be checked"}[found.met]
    note = (
        "Whether the P waves are sinus is for the reader."
        if found.met and key in ("SB", "ST")
        else found.note
    )
    return f"{found.measured}: the criterion ({found.rule}) {state}. {note}".strip()


def _region_for(tracing: Tracing, model: Model, game: RegionGame, label: Label) -> str:
    if not (leading := game.leading(label.key).ensemble):
        return "No region leads: neither PR, QRS nor T adds to the score."
    recorded, remark = intact(tracing, model), ""
    before, after = recorded.percent(label.key), score(tracing, model, game.probe(leading)).percent(label.key)
    if label.key in recorded.calls and leading == label.expected_region and before != after:
        remark = ", as expected"
    elif label.definition and not label.expected_region:
        remark = "; a rhythm has no expected region"
    moves = (
        f"leaves the probability at {after}"
        if before == after
        else f"takes the probability from {before} to {after}"
    )
    edit = "Deleting it" if game.method == "delete" else "A normal one in its place"
    return f"Of the three regions the {REGION_NAMES[leading]} contributes most{remark}. {edit} {moves}."


def _region_against(game: RegionGame, key: str) -> str:
    region, value = max(game.shapley(key).ensemble.items(), key=lambda item: abs(item[1]))
    side = "towards" if value > 0 else "against"
    return f"Of the three regions the {REGION_NAMES[region]} weighs most, and counts {side} the label."


def _controls(tracing: Tracing, model: Model, game: RegionGame, label: Label) -> list[str]:
    """How far the leading region can be believed."""
    if (label.definition and not label.expected_region) or not any(game.coverage.values()):
        return []
    sentences, leading, deleting = [], game.leading(label.key).ensemble, game.method == "delete"
    if deleting and leading and (found := control(tracing, model, leading)):
        which = "None" if found.exceeds_all(label.key).ensemble else "At least one"
        sentences.append(
            f"{which} of {RANDOM_STRETCHES} equally long random stretches moves the score as far as the "
            f"{REGION_NAMES[leading]} does."
        )
    if label.is_over(game.logits[:, 0, model.labels.index(label.key)].mean()):
        sentences.append(
            f"The call stays even with all three regions {'deleted' if deleting else 'made normal'}."
        )
    if (expected := label.expected_region) and game.coverage[expected] < LOW_COVERAGE:
        sentences.append(f"The {REGION_NAMES[expected]} was found in {game.coverage[expected]:.0%} of beats.")
    return sentences


def _strongest_leads(game: LeadGame, key: str, over: bool) -> str:
    """Names the leads whose Shapley value is at least half the greatest on the verdict's side."""
    errors = game.shapley_errors(key)
    pull = {lead: value if over else -value for lead, value in game.shapley(key).ensemble.items()}
    ranked = sorted((lead for lead in pull if pull[lead] > 2 * errors[lead]), key=lambda lead: -pull[lead])
    strong = [lead for lead in ranked if pull[lead] >= pull[ranked[0]] / 2]
    named, side = strong[:MOST_NAMED], "for the call" if over else "against the label"
    if not strong:
        return f"No lead stands out {side}."
    if len(strong) > 2 * MOST_NAMED:
        return f"The evidence {side} is spread over the leads, with most in {listing(named)}."
    return f"The evidence {side} is strongest in lead{'s' * (len(named) > 1)} {listing(named)}."


def _fewest_leads(game: LeadGame, label: Label) -> str:
    at, smallest = game.labels.index(label.key), game.smallest_set(label.key).ensemble
    alone = list(compress(LEADS, label.is_over(game.alone[..., at].mean(0, dtype=np.float64))))
    if game.errors is not None and label.is_over(game.logits[:, 0, at].mean()):
        return "The model calls it with every lead blank too, so single leads prove nothing."
    if smallest is None:
        return f"Taken alone, {any_of(alone)} would call it." if alone else ""
    if not alone:
        return f"The smallest set of leads that keeps the call is {listing(smallest)}."
    if len(alone) == game.present.sum():
        return "Any one lead alone keeps the call."
    also = {1: "", 2: ", as does one other lead"}.get(len(alone), f", as do {len(alone) - 1} other leads")
    return f"Lead {smallest[0]} alone keeps the call{also}."


def _sequence(tracing: Tracing, model: Model, key: str) -> str:
    tests = sequence_tests(tracing, model)
    withdrawn = tests.withdrawing(key)
    if key == "AF" and tests["template"].scores:
        if "template" not in withdrawn:
            return "The call stays when one beat is repeated, so it does not need differences between beats."
        remark = ", as expected" if key in intact(tracing, model).calls else ""
        return f"Repeating one beat withdraws the call{remark}: it rests on differences between beats."
    if "template" in withdrawn and "template_rr" in withdrawn:
        withdrawn.remove("template_rr")
    ways = [SEQUENCES[name] for name in withdrawn]
    return f"The call is withdrawn with {listing(ways, 'or with')}." if ways else ""


def _seeds(scores: Scores, game: RegionGame, label: Label) -> str:
    logits = scores.seed_logits[:, scores.labels.index(label.key)]
    if len(logits) == 1:
        return ""
    votes = int(label.is_over(logits).sum())
    if 0 < votes < len(logits):
        each = listing(label.percent(probability) for probability in sigmoid(logits))
        return f"The seeds disagree: it is called by {votes} of {len(logits)} ({each})."
    if label.key in scores.withheld:  # their agreement is no comfort
        return ""
    sentence = "Both seeds agree" if len(logits) == 2 else f"All {len(logits)} seeds agree"
    if not votes or not label.expected_region:
        return f"{sentence}."
    leaders = [region or "none" for region in game.leading(label.key).seeds]
    if len(set(leaders)) == 1:
        return f"{sentence} on the call and on the leading region."
    return f"{sentence} on the call, but not on the leading region ({', '.join(leaders)})."
