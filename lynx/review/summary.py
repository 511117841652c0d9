"""What a session's signed reads add up to: agreement, changes after the reveal, and classed errors."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from lynx import stats
from lynx.review.names import CONCLUSION, MODEL, REFERENCE
from lynx.review.record import Review
from lynx.review.session_exam import SessionExam

BLIND, FINAL, NO_STAGE = "Blind first read", "Final read", ""
UNCLASSED = "unclassed"
Answers = dict[str, bool]


@dataclass(frozen=True)
class Agreement:
    """Two sets of answers on one label, over the exams on which both took a side."""

    first: str
    second: str
    stage: str
    label: str
    both: int
    only_first: int
    only_second: int
    neither: int
    kappa: float | None  # None where it is undefined, as when neither ever calls the label

    @property
    def exams(self) -> int:
        return self.both + self.only_first + self.only_second + self.neither


@dataclass(frozen=True)
class Change:
    """A verdict that differs between the blind first read and the read in force."""

    reader: str
    number: int
    label: str
    before: str
    after: str
    towards_model: bool | None  # None without a score, or when the new verdict takes no side


@dataclass(frozen=True)
class Tally:
    reader: str
    signed: int
    blind: int  # of the signed
    changed: int  # of the blind
    amended: int
    unreadable: int
    unsure: int  # exams with an unsure label
    reasons_right: int
    reasons_wrong: int
    urgent: int


@dataclass(frozen=True)
class Summary:
    readers: list[Tally]
    agreement: list[Agreement]
    changes: list[Change]
    errors: dict[str, Counter[str]]  # by who made them, then by class
    adjudicated: int
    informed: int  # reads amended after seeing the other readers, which their kappa leaves out
    models: list[str]  # the hashes of the models behind the figures


def summarise(exams: Sequence[SessionExam], labels: Iterable[str]) -> Summary:
    changes = [
        change for exam in exams for review in exam.readings for change in _changes(exam.number, review)
    ]
    errors: dict[str, Counter[str]] = defaultdict(Counter)
    by_reader: dict[str, list[Review]] = defaultdict(list)
    for exam in exams:
        for who, _, name in exam.errors:
            errors[who][name or UNCLASSED] += 1
        for review in exam.readings:
            by_reader[review.reader].append(review)
    seen = [signed.seen for exam in exams for review in exam.reviews for signed in review.history]
    return Summary(
        readers=[_tally(reader, reviews) for reader, reviews in sorted(by_reader.items())],
        agreement=_agreement(exams, list(labels)),
        changes=changes,
        errors=dict(sorted(errors.items())),
        adjudicated=sum(exam.adjudication is not None for exam in exams),
        informed=sum(exam.independent(one) is not one.latest for exam in exams for one in exam.readings),
        models=sorted({assessment.model_sha256 for assessment in seen if assessment}),
    )


def _tally(reader: str, reviews: list[Review]) -> Tally:
    reasons = Counter(reason for review in reviews for reason in review.read.reasons.values())
    return Tally(
        reader,
        signed=len(reviews),
        blind=sum(review.first is not None for review in reviews),
        changed=sum(bool(r.first and r.first.read.diagnosis != r.read.diagnosis) for r in reviews),
        amended=sum(bool(review.amendments) for review in reviews),
        unreadable=sum(review.read.unreadable for review in reviews),
        unsure=sum(bool(review.read.unsure) for review in reviews),
        reasons_right=reasons["right"],
        reasons_wrong=reasons["wrong"],
        urgent=sum(review.read.urgent for review in reviews),
    )


def _changes(number: int, review: Review) -> Iterator[Change]:
    if review.first is None:
        return
    model, answers = review.seen.answers if review.seen else {}, review.read.answers
    for label in review.read.verdicts:
        before, after = (read.diagnosis.get(label, "unreadable") for read in (review.first.read, review.read))
        if before != after:
            towards = answers[label] == model[label] if label in answers and label in model else None
            yield Change(review.reader, number, label, before, after, towards)


def _pairs(exam: SessionExam, concluded: bool) -> Iterator[tuple[tuple[str, str, str], Answers, Answers]]:
    """Each reader is compared with the model that they saw, which need not be today's."""
    readings = sorted(exam.readings, key=lambda review: review.reader)
    blind = [review.first for review in readings if review.first]
    final = [review.latest for review in readings if review.latest]
    ruling = exam.adjudication
    truths = {REFERENCE: exam.reference, CONCLUSION: exam.conclusion if concluded else {}}
    independent = [exam.independent(review) for review in readings]
    for stage, reads, apart in ((BLIND, blind, blind), (FINAL, final, independent)):
        for one, other in combinations(apart, 2):
            yield (one.reader, other.reader, stage), one.read.answers, other.read.answers
        for signed in reads:
            for who, answers in {MODEL: signed.seen.answers if signed.seen else {}, **truths}.items():
                yield (signed.reader, who, stage), signed.read.answers, answers
    judged = ruling or next(iter(readings), None)
    if judged and judged.seen:
        for who, answers in truths.items():
            yield (MODEL, who, NO_STAGE), judged.seen.answers, answers


def _agreement(exams: Sequence[SessionExam], labels: list[str]) -> list[Agreement]:
    # The disputed exams alone would understate agreement, and the others alone would overstate it.
    concluded = any(exam.adjudication for exam in exams) and not any(
        exam.needs_adjudication for exam in exams
    )
    tables: dict[tuple[str, str, str], list] = defaultdict(list)
    for exam in exams:
        for key, *sides in _pairs(exam, concluded):
            if all(sides):
                tables[key].append([[side.get(label, np.nan) for label in labels] for side in sides])
    rank = {MODEL: 1, CONCLUSION: 2, REFERENCE: 3}
    found = []
    for key in sorted(tables, key=lambda key: (rank.get(key[1], 0), key[0] == MODEL, key)):
        for label, (first, second) in zip(labels, np.array(tables[key], float).T, strict=True):
            cells, kappa = stats.confusion(first, second), stats.kappa(first, second)
            defined = None if np.isnan(kappa) else kappa
            found.append(Agreement(*key, label, cells.tp, cells.fn, cells.fp, cells.tn, defined))
    return found
