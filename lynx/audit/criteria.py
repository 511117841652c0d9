"""Each label's clinical criterion beside its call, and the flags that need no more than those two."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from lynx.audit.words import IN_SENTENCE, SHORT_NAMES, percent
from lynx.datasets.harmonised import IRREGULAR_RR_CV
from lynx.labels import FAST_BPM, LABELS, LONG_PR_MS, SLOW_BPM, WIDE_QRS_MS
from lynx.text import listing

if TYPE_CHECKING:
    from lynx.model.ensemble import Scores
    from lynx.waves.measurements import Measurements

EXPECTED_REGION = {"1dAVb": "PR", "RBBB": "QRS", "LBBB": "QRS"}
BLOCKS = ("RBBB", "LBBB")
IRREGULAR_PERCENT = 6  # RR variation, as SD over mean
OTHERS_SLOW_BPM = 60
FIRM_PROBABILITY = 0.6
FLAG_NAMES = {
    "exclusive": "Calls that exclude each other",
    "call_without_criterion": "Call without its criterion",
    "criterion_without_call": "Criterion without its call",
    "unexpected_region": "Unexpected leading region",
    "fragile": "Fragile call",
}
EXCLUSIVE = {
    ("1dAVb", "AF"): "there is no PR interval in atrial fibrillation",
    ("SB", "ST"): "the rate cannot be both slow and fast",
    ("SB", "AF"): "the rhythm is either sinus or fibrillating",
    ("AF", "ST"): "the rhythm is either sinus or fibrillating",
    BLOCKS: "a complete block of both branches would conduct no beat",
}


@dataclass(frozen=True)
class Criterion:
    measured: str
    rule: str
    met: bool | None  # None when the measurements cannot tell
    note: str = ""

    @property
    def text(self) -> str:
        return f"{self.measured} (criterion: {self.rule})"


@dataclass(frozen=True)
class Flag:
    kind: str  # a key of FLAG_NAMES
    labels: tuple[str, ...]
    sentence: str


def criterion(label: str, measurements: Measurements) -> Criterion:
    """For adults. It is decided on the rounded number that is shown: PR 200.3 ms is not "over 200"."""
    if label == "1dAVb":
        found = _interval(measurements, "PR", f"over {LONG_PR_MS} ms", LONG_PR_MS + 1)
        return _blocked(found.measured, found.rule) if found.met and measurements.blocked_p else found
    if label in BLOCKS:
        return _interval(measurements, "QRS", f"{WIDE_QRS_MS} ms or more", WIDE_QRS_MS)
    return _fibrillation(measurements) if label == "AF" else _sinus_rate(label, measurements)


def _blocked(measured: str, rule: str) -> Criterion:
    note = "Some P waves seem not to conduct, which this criterion does not allow for."
    return Criterion(f"{measured}, P possibly blocked", rule, None, note)


def _interval(measurements: Measurements, name: str, rule: str, least_ms: int) -> Criterion:
    field = f"{name.lower()}_ms"
    if (ms := getattr(measurements, field)) is None:
        return Criterion(f"{name} not measurable", rule, None, measurements.withheld.get(field, ""))
    return Criterion(f"{name} {round(ms)} ms", rule, round(ms) >= least_ms)


def _fibrillation(measurements: Measurements) -> Criterion:
    rule = "irregular RR and no P waves"
    if measurements.rr_cv is None:
        return Criterion("RR not measurable", rule, None, measurements.withheld.get("rr_cv", ""))
    variation = round(100 * measurements.rr_cv)
    measured = f"RR variation {variation}%, {'P waves found' if measurements.p_waves else 'no P waves found'}"
    if variation < IRREGULAR_PERCENT:
        return Criterion(measured, rule, False)
    if measurements.p_waves and measurements.pr_ms is None:  # as coarse fibrillatory waves would
        return Criterion(measured, rule, None, measurements.withheld.get("pr_ms", ""))
    return Criterion(measured, rule, not measurements.p_waves)


def _sinus_rate(label: str, measurements: Measurements) -> Criterion:
    rule = f"sinus, {SLOW_BPM}/min or less" if label == "SB" else f"sinus, {FAST_BPM}/min or more"
    if measurements.heart_rate_bpm is None:
        return Criterion("Rate not measurable", rule, None, measurements.withheld.get("heart_rate_bpm", ""))
    rate_bpm = round(measurements.heart_rate_bpm)
    measured, conducted = f"Rate {rate_bpm}/min", measurements.pr_ms is not None
    if measurements.blocked_p:  # the sinus rate is then not the rate that is measured
        return _blocked(measured, rule)
    if rate_bpm > SLOW_BPM if label == "SB" else rate_bpm < FAST_BPM:
        disputed = label == "SB" and rate_bpm < OTHERS_SLOW_BPM and conducted
        note = f"Some define sinus bradycardia as under {OTHERS_SLOW_BPM}/min." if disputed else ""
        return Criterion(measured, rule, False, note)
    if _fibrillation(measurements).met:
        return Criterion(f"{measured}, irregular, no P waves found", rule, False)
    if (measurements.rr_cv or 0) > IRREGULAR_RR_CV:
        return Criterion(
            f"{measured}, uneven", rule, None, "The ventricular rate need not be the sinus rate."
        )
    if conducted:
        return Criterion(measured, rule, True)
    # A P wave can hide in the T wave before it, so not finding one does not rule sinus rhythm out.
    return Criterion(
        f"{measured}, sinus rhythm unconfirmed", rule, None, measurements.withheld.get("pr_ms", "")
    )


def quick_flags(scores: Scores, measurements: Measurements) -> tuple[Flag, ...]:
    """The flags that cost no rescoring. `Case.flags` adds those that do."""
    fragile = [fragile_flag(label, weaknesses(label, scores)) for label in scores.calls]
    return gravest_first([*conflicts(scores, measurements), *filter(None, fragile)])


def gravest_first(flags: list[Flag]) -> tuple[Flag, ...]:
    return tuple(sorted(dict.fromkeys(flags), key=lambda flag: list(FLAG_NAMES).index(flag.kind)))


def conflicts(scores: Scores, measurements: Measurements) -> list[Flag]:
    """Where the calls contradict each other or the measurements."""
    calls, probabilities = scores.calls, scores.probabilities
    flags = [
        Flag("exclusive", (a, b), f"{SHORT_NAMES[a]} and {IN_SENTENCE[b]} are both called, but {why}.")
        for (a, b), why in EXCLUSIVE.items()
        if a in calls and b in calls
    ]
    for label in calls:
        found = criterion(label, measurements)
        if not found.met:
            state = "cannot be checked" if found.met is None else "is not met"
            sentence = (
                f"{SHORT_NAMES[label]} is called, but its criterion ({found.rule}) {state}. {found.measured}."
            )
            flags.append(Flag("call_without_criterion", (label,), sentence))
    for label in LABELS:
        if label not in (*calls, *BLOCKS) and (found := criterion(label, measurements)).met:
            called = f"{SHORT_NAMES[label]} is not called ({percent(probabilities[label])})"
            sentence = f"{called}, but its criterion ({found.rule}) is met. {found.measured}."
            flags.append(Flag("criterion_without_call", (label,), sentence))
    # The blocks share a criterion, so a call of either accounts for a wide QRS.
    if (wide := criterion("RBBB", measurements)).met and not set(BLOCKS) & set(calls):
        sentence = f"Neither RBBB nor LBBB is called, but {wide.measured} is wide. Check its morphology."
        flags.append(Flag("criterion_without_call", BLOCKS, sentence))
    return flags


def weaknesses(label: str, scores: Scores) -> list[str]:
    """What the scores alone say against a call, as clauses."""
    probability, votes = scores.probabilities[label], scores.seed_logits[:, LABELS.index(label)] >= 0
    clauses = [f"its probability is only {percent(probability)}"] if probability < FIRM_PROBABILITY else []
    if not votes.all():
        clauses.append(f"it is made by only {votes.sum()} of the {len(votes)} seeds")
    return clauses


def fragile_flag(label: str, clauses: list[str]) -> Flag | None:
    if not clauses:
        return None
    return Flag("fragile", (label,), f"The call of {IN_SENTENCE[label]} is fragile: {listing(clauses)}.")
