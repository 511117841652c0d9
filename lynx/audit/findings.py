"""A finding per label in plain sentences, made by rules from the audits' numbers."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from lynx.audit.criteria import BLOCKS, EXPECTED_REGION, Flag, conflicts, criterion, fragile_flag, weaknesses
from lynx.audit.regions import RANDOM_STRETCHES
from lynx.audit.seeds import column
from lynx.audit.words import IN_SENTENCE, REGION_NAMES, SHORT_NAMES, percent
from lynx.exam import LEADS
from lynx.labels import sigmoid
from lynx.probes.probe import SEQUENCES, Probe
from lynx.text import listing

if TYPE_CHECKING:
    from lynx.case import Case

MOST_LEADS_NAMED = 3
LOW_COVERAGE = 0.8
NO_REGIONS = "No region was delineated, so none could be deleted."


@dataclass(frozen=True)
class Finding:
    headline: str
    sentences: tuple[str, ...]
    flags: tuple[Flag, ...]


def find(case: Case, label: str) -> Finding:
    scores = case.score()
    called = label in scores.calls
    flags: list[Flag | None] = [f for f in conflicts(scores, case.measurements) if label in f.labels]
    if called:
        flags += [_unexpected_region(case, label), fragile_flag(label, _weaknesses(case, label))]
    region = _region_for if called else _region_against
    sentences = [
        _criterion(case, label),
        region(case, label) if any(case.region_game().coverage.values()) else NO_REGIONS,
        f"{_strongest_leads(case, label, called)} {_fewest_leads(case, label)}".strip(),
        case.tipping_point(label).sentence,
        _sequence(case, label) if called else "",
        _seeds(case, label),
    ]
    verdict = "called" if called else "not called"
    headline = f"{SHORT_NAMES[label]}: {verdict} ({percent(scores.probabilities[label])})"
    return Finding(headline, tuple(filter(None, sentences)), tuple(filter(None, flags)))


def _criterion(case: Case, label: str) -> str:
    found = criterion(label, case.measurements)
    state = {True: "is met", False: "is not met", None: "cannot be checked"}[found.met]
    if found.met and label in BLOCKS:
        return (
            f"{found.measured} is wide enough for either block ({found.rule}). Morphology is for the reader."
        )
    note = (
        "Whether the P waves are sinus is for the reader."
        if found.met and label in ("SB", "ST")
        else found.note
    )
    return f"{found.measured}: the criterion ({found.rule}) {state}. {note}".strip()


def _region_for(case: Case, label: str) -> str:
    game, expected = case.region_game(), EXPECTED_REGION.get(label)
    leading = game.leading(label).ensemble
    parts = ["No region leads: neither PR, QRS nor T adds to the score."]
    if leading:
        remark = {leading: ", as expected", None: "; a rhythm has no expected region"}.get(expected, "")
        before, after = (percent(case.score(p).probabilities[label]) for p in (None, Probe(delete=leading)))
        moves = (
            f"leaves the probability at {after}"
            if before == after
            else f"takes the probability from {before} to {after}"
        )
        parts = [
            f"Of the three regions the {REGION_NAMES[leading]} contributes most{remark}.",
            f"Deleting it {moves}.",
        ]
    if expected is None:
        return " ".join(parts)
    if leading and (control := case.control(leading)):
        random = f"{RANDOM_STRETCHES} equally long random stretches"
        exceeds = control.exceeds_all(label).ensemble
        parts.append(
            f"None of {random} moves it as far." if exceeds else f"At least one of {random} moves it as far."
        )
    if game.logits[:, 0, column(label)].mean() >= 0:
        parts.append("The call stays even with all three deleted.")
    if (coverage := game.coverage[expected]) < LOW_COVERAGE:
        parts.append(f"The {REGION_NAMES[expected]} was found in {coverage:.0%} of beats.")
    return " ".join(parts)


def _region_against(case: Case, label: str) -> str:
    region, value = max(case.region_shapley(label).items(), key=lambda item: abs(item[1]))
    side = "towards" if value > 0 else "against"
    return f"Of the three regions the {REGION_NAMES[region]} weighs most, and counts {side} the label."


def _strongest_leads(case: Case, label: str, called: bool) -> str:
    """Names the leads whose Shapley value is at least half the greatest on the verdict's side."""
    values = case.lead_shapley(label)
    pull = {lead: value if called else -value for lead, value in values.items()}
    ranked = sorted((lead for lead in pull if pull[lead] > 0), key=lambda lead: -pull[lead])
    strong = [lead for lead in ranked if pull[lead] >= pull[ranked[0]] / 2]
    named, side = strong[:MOST_LEADS_NAMED], "for the call" if called else "against the label"
    if not strong:
        return f"No lead stands out {side}."
    if len(strong) > 2 * MOST_LEADS_NAMED:
        return f"The evidence {side} is spread over the leads, with most in {listing(named)}."
    return f"The evidence {side} is strongest in lead{'s' * (len(named) > 1)} {listing(named)}."


def _fewest_leads(case: Case, label: str) -> str:
    game = case.lead_game()
    smallest = game.smallest_set(label).ensemble
    alone = list(compress(LEADS, game.alone[..., column(label)].mean(0, dtype=np.float64) >= 0))
    if smallest is None:
        return f"Taken alone, {_any_of(alone)} would call it." if alone else ""
    if not alone:
        return f"The smallest set of leads that keeps the call is {listing(smallest)}."
    if len(alone) == game.present.sum():
        return "Any one lead alone keeps the call."
    also = {1: "", 2: ", as does one other lead"}.get(len(alone), f", as do {len(alone) - 1} other leads")
    return f"Lead {smallest[0]} alone keeps the call{also}."


def _any_of(leads: list[str]) -> str:
    return f"lead {listing(leads, 'or')}" if len(leads) <= MOST_LEADS_NAMED else f"any of {len(leads)} leads"


def _withdrawn_by(case: Case, label: str) -> list[str]:
    trials = case.sequence_tests()
    return [name for name, trial in trials.items() if trial.scores and label not in trial.scores.calls]


def _sequence(case: Case, label: str) -> str:
    withdrawn = _withdrawn_by(case, label)
    if label == "AF" and case.sequence_tests()["template"].scores:
        if "template" in withdrawn:
            return (
                "Repeating one beat withdraws the call, as expected: it rests on differences between beats."
            )
        return "The call stays when one beat is repeated, so it does not need differences between beats."
    if "template" in withdrawn and "template_rr" in withdrawn:
        withdrawn.remove("template_rr")
    ways = [SEQUENCES[name] for name in withdrawn]
    return f"The call is withdrawn with {listing(ways, 'or with')}." if ways else ""


def _seeds(case: Case, label: str) -> str:
    logits = case.score().seed_logits[:, column(label)]
    if len(logits) == 1:
        return "This model has one seed, so agreement between seeds cannot be checked."
    votes = int((logits >= 0).sum())
    if 0 < votes < len(logits):
        each = listing(percent(probability) for probability in sigmoid(logits))
        return f"The seeds disagree: it is called by {votes} of {len(logits)} ({each})."
    sentence = "Both seeds agree" if len(logits) == 2 else f"All {len(logits)} seeds agree"
    if not votes or label not in EXPECTED_REGION:
        return f"{sentence}."
    leaders = [region or "none" for region in case.region_game().leading(label).seeds]
    if len(set(leaders)) == 1:
        return f"{sentence} on the call and on the leading region."
    return f"{sentence} on the call, but not on the leading region ({', '.join(leaders)})."


def _unexpected_region(case: Case, label: str) -> Flag | None:
    expected, leading = EXPECTED_REGION.get(label), case.region_game().leading(label).ensemble
    if expected is None or expected == leading:
        return None
    actual = f"the {REGION_NAMES[leading]}" if leading else "no region"
    sentence = f"For {IN_SENTENCE[label]} the {REGION_NAMES[expected]} should lead, but {actual} does."
    return Flag("unexpected_region", (label,), sentence)


def _weaknesses(case: Case, label: str) -> list[str]:
    """Changes that should not decide a call, and here do."""
    clauses = weaknesses(label, case.score())
    without = case.lead_game().left_out[..., column(label)].mean(0, dtype=np.float64)
    if needed := list(compress(LEADS, without < 0)):
        clauses.append(f"leaving out {_any_of(needed)} withdraws it")
    # Shuffling joins halves of different RR intervals, and the evener rhythm may rightly be read otherwise.
    if label in EXPECTED_REGION and "shuffled" in _withdrawn_by(case, label):
        clauses.append("shuffling the beats withdraws it")
    if case.tipping_point(label).near:
        clauses.append("its tipping point is within measuring error of the recorded value")
    return clauses
