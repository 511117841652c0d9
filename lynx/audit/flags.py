"""What argues against a call, or for one that was not made."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress

import numpy as np

from lynx.audit.criteria import BLOCKS, criterion
from lynx.audit.leads import lead_game
from lynx.audit.regions import region_game
from lynx.audit.scoring import intact, remembered
from lynx.audit.stability import nuisance_tests, rate_tests, sequence_tests
from lynx.audit.tipping import tipping_point
from lynx.audit.words import REGION_NAMES
from lynx.exam import LEADS
from lynx.labels import Label
from lynx.model.interface import Model, Scores
from lynx.probes.nuisance import CHANGES
from lynx.text import listing
from lynx.waves.measurements import Measurements
from lynx.waves.tracing import Tracing

FIRM_MARGIN = np.log(0.6 / 0.4)  # in logits: 60% for a threshold of 50%
MOST_NAMED = 3
FLAG_NAMES = {  # gravest first
    "exclusive": "Calls that exclude each other",
    "call_without_criterion": "Called, but not borne out by the measurements",
    "criterion_without_call": "Measured, but not called",
    "nuisance": "Overturned by a change that should not matter",
    "rate_dependent": "Overturned by the heart rate alone",
    "unexpected_region": "Rests on the wrong wave",
    "fragile": "Easily overturned",
}
EXCLUSIVE = {
    ("1dAVb", "AF"): "there is no PR interval in atrial fibrillation",
    ("SB", "ST"): "the rate cannot be both slow and fast",
    ("SB", "AF"): "the rhythm is either sinus or fibrillating",
    ("AF", "ST"): "the rhythm is either sinus or fibrillating",
    BLOCKS: "a complete block of both branches would conduct no beat",
}
# For each known label: what is measured, and its state when the criterion is met.
SIGNS = {
    "1dAVb": ("PR", "long"),
    "RBBB": ("QRS", "wide"),
    "LBBB": ("QRS", "wide"),
    "SB": ("the rhythm", "slow sinus"),
    "AF": ("the rhythm", "irregular without P waves"),
    "ST": ("the rhythm", "fast sinus"),
}


@dataclass(frozen=True)
class Flag:
    kind: str  # a key of FLAG_NAMES
    labels: tuple[str, ...]
    sentence: str
    title: str  # a few words, such as "PR is long, but not called"
    causes: tuple[str, ...] = ()  # of a `nuisance` flag: each overturning `Change.cause`


def quick_flags(scores: Scores, measurements: Measurements) -> tuple[Flag, ...]:
    """The flags that cost no rescoring. A label that an alert rules out gets none."""
    fragile = (_fragile(scores.labels[label], _weak_scores(label, scores)) for label in scores.calls)
    return _gravest_first([*_conflicts(scores, measurements), *fragile])


def all_flags(tracing: Tracing, model: Model) -> tuple[Flag, ...]:
    """Only a call that stands needs its audits to be flagged."""
    scores = intact(tracing, model)
    audited = (flag for label in scores.calls for flag in _audited(tracing, model, label))
    return _gravest_first([*_conflicts(scores, tracing.measurements), *audited])


def label_flags(tracing: Tracing, model: Model, label: str) -> tuple[Flag, ...]:
    scores = intact(tracing, model)
    own = [flag for flag in _conflicts(scores, tracing.measurements) if label in flag.labels]
    return _gravest_first([*own, *(_audited(tracing, model, label) if label in scores.calls else ())])


def any_of(leads: list[str]) -> str:
    return f"lead {listing(leads, 'or')}" if len(leads) <= MOST_NAMED else f"any of {len(leads)} leads"


def _gravest_first(flags: Iterable[Flag | None]) -> tuple[Flag, ...]:
    return tuple(sorted(filter(None, flags), key=lambda flag: list(FLAG_NAMES).index(flag.kind)))


def _conflicts(scores: Scores, measurements: Measurements) -> list[Flag]:
    """Where the calls contradict each other or the measurements."""
    calls, labels = scores.calls, scores.labels
    flags = [
        Flag(
            "exclusive",
            (a, b),
            f"{labels[a].short} and {labels[b].in_sentence} are both called, but {why}.",
            FLAG_NAMES["exclusive"],
        )
        for (a, b), why in EXCLUSIVE.items()
        if a in calls and b in calls
    ]
    blocks = tuple(block for block in BLOCKS if block in labels)
    for key, label in labels.items():
        if key in scores.ruled_out or (found := criterion(key, measurements)) is None:
            continue
        subject, sign = SIGNS[key]
        if key in calls and not found.met:
            state = "cannot be checked" if found.met is None else "is not met"
            sentence = f"{label.short} is called, but its criterion ({found.rule}) {state}. {found.measured}."
            title = f"Called, but {subject} {'cannot be checked' if found.met is None else f'is not {sign}'}"
            flags.append(Flag("call_without_criterion", (key,), sentence, title))
        if key in calls or not found.met:
            continue
        title = f"{subject[0].upper()}{subject[1:]} is {sign}, but not called"
        if key not in blocks:
            missed = f"{label.short} is not called ({scores.percent(key)})"
            sentence = f"{missed}, but its criterion ({found.rule}) is met. {found.measured}."
            flags.append(Flag("criterion_without_call", (key,), sentence, title))
        elif key == blocks[0] and not set(blocks) & set(calls):  # a call of either accounts for a wide QRS
            missed = "Neither RBBB nor LBBB is" if blocks == BLOCKS else f"{key} is not"
            sentence = f"{missed} called, but {found.measured} is wide. Check its morphology."
            flags.append(Flag("criterion_without_call", blocks, sentence, title))
    return flags


@remembered
def _audited(tracing: Tracing, model: Model, key: str) -> tuple[Flag, ...]:
    label = model.labels[key]
    return _gravest_first(
        [
            _nuisance(tracing, model, label),
            _rate_dependent(tracing, model, label),
            _unexpected_region(tracing, model, label),
            _fragile(label, _weaknesses(tracing, model, label)),
        ]
    )


def _nuisance(tracing: Tracing, model: Model, label: Label) -> Flag | None:
    tests = nuisance_tests(tracing, model)
    margins = {key: scores.margin(label.key) for key, trial in tests.items() if (scores := trial.scores)}
    changes = [CHANGES[key] for key in sorted(tests.withdrawing(label.key), key=margins.__getitem__)]
    if not changes:
        return None
    causes = tuple(dict.fromkeys(change.cause for change in changes))
    phrases = [change.phrase for change in changes[:MOST_NAMED]]
    phrases += [f"{len(changes) - MOST_NAMED} more"] if len(changes) > MOST_NAMED else []
    sentence = (
        f"The call of {label.in_sentence} is overturned by a change to the recording that should not matter: "
        f"{listing(phrases, 'or')}."
    )
    return Flag("nuisance", (label.key,), sentence, f"Overturned by {listing(causes, 'or')}", causes)


def _rate_dependent(tracing: Tracing, model: Model, label: Label) -> Flag | None:
    if label.definition and not label.expected_region:  # a rhythm
        return None
    if "no_padding" in nuisance_tests(tracing, model).withdrawing(label.key):
        return None  # an imposed rate also stretches the padding, so the rate is not tested alone
    if not (rates := rate_tests(tracing, model).withdrawing(label.key)):
        return None
    unless = "" if label.definition else " That is right only if the label is about the rate."
    sentence = (
        f"The heart rate alone overturns the call of {label.in_sentence}: with the same waves it is "
        f"withdrawn at {listing(map(str, rates))} beats/min.{unless}"
    )
    return Flag("rate_dependent", (label.key,), sentence, FLAG_NAMES["rate_dependent"])


def _unexpected_region(tracing: Tracing, model: Model, label: Label) -> Flag | None:
    expected, leading = label.expected_region, region_game(tracing, model).leading(label.key).ensemble
    if expected is None or expected == leading:
        return None
    actual = f"the {REGION_NAMES[leading]}" if leading else "no region"
    sentence = f"For {label.in_sentence} the {REGION_NAMES[expected]} should lead, but {actual} does."
    return Flag("unexpected_region", (label.key,), sentence, f"Does not rest on the {REGION_NAMES[expected]}")


def _weak_scores(label: str, scores: Scores) -> list[str]:
    """What the scores alone say against a call, as clauses."""
    votes = scores.labels[label].is_over(scores.seed_logits[:, scores.labels.index(label)])
    clauses = (
        [f"its probability is only {scores.percent(label)}"] if scores.margin(label) < FIRM_MARGIN else []
    )
    if not votes.all():
        clauses.append(f"it is made by only {votes.sum()} of the {len(votes)} seeds")
    return clauses


def _weaknesses(tracing: Tracing, model: Model, label: Label) -> list[str]:
    """Changes that should not decide a call, and here do."""
    clauses = _weak_scores(label.key, intact(tracing, model))
    without = lead_game(tracing, model).left_out[..., model.labels.index(label.key)].mean(0, dtype=np.float64)
    if needed := list(compress(LEADS, without < label.threshold_logit)):
        clauses.append(f"leaving out {any_of(needed)} withdraws it")
    # Shuffling joins halves of different RR intervals, and the evener rhythm may rightly be read otherwise.
    if label.expected_region and "shuffled" in sequence_tests(tracing, model).withdrawing(label.key):
        clauses.append("shuffling the beats withdraws it")
    if (tipping := tipping_point(tracing, model, label.key)) and tipping.near:
        clauses.append("its tipping point is within measuring error of the recorded value")
    return clauses


def _fragile(label: Label, clauses: list[str]) -> Flag | None:
    if not clauses:
        return None
    sentence = f"The call of {label.in_sentence} is fragile: {listing(clauses)}."
    return Flag("fragile", (label.key,), sentence, FLAG_NAMES["fragile"])
