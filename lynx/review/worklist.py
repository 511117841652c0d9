"""Filtering and ordering a worklist. It sees only `SessionExam`s, so it cannot give a blind exam away."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import Any

from lynx.review.session_exam import STATUSES, SessionExam

UNSETTLED = "Needs adjudication"


def mentioned(exam: SessionExam) -> set[str]:
    """The labels that a committed read, the model or the reference holds present, withheld calls too."""
    sides = [exam.reference, *(review.read.answers for review in exam.reviews)]
    called = (*exam.model.calls, *exam.model.withheld) if exam.model else ()
    return {*called, *(label for side in sides for label, yes in side.items() if yes)}


def flags(exam: SessionExam) -> tuple[str, ...]:
    """The audit's flags, or why the model gave no score."""
    if exam.model is None:
        return ()
    return (exam.model.refusal,) if exam.model.refusal else exam.model.flags


def disputed(exam: SessionExam) -> set[str]:
    """The labels on which any two of the readers, the model and the reference differ."""
    return {label for labels in exam.disagreements.values() for label in labels}


def is_urgent(exam: SessionExam) -> bool:
    return exam.urgent or any(alert["urgent"] for alert in exam.alerts)


WARNINGS: dict[str, Callable[[SessionExam], object]] = {
    "Urgent": is_urgent,
    "Any alert": lambda exam: exam.alerts,
    "Audit flag": flags,
}
# Each also gets the session's labels.
ORDERS: dict[str, Callable[[SessionExam, list[str]], Any]] = {
    "Alerts first": lambda exam, _: (not is_urgent(exam), not exam.alerts),
    "Number": lambda exam, _: exam.number,
    "Status": lambda exam, _: STATUSES.index(exam.status),
    "Label": lambda exam, labels: sorted(map(labels.index, mentioned(exam))) or [len(labels)],
    "Disagreement": lambda exam, _: -len(disputed(exam)),
    "Audit flag": lambda exam, _: -len(flags(exam)),
}


def select(
    exams: Sequence[SessionExam],
    statuses: Collection[str] = (),
    labels: Collection[str] = (),
    disagreements: Collection[str] = (),
    warnings: Collection[str] = (),
) -> list[SessionExam]:
    """The exams that pass every filter given. Within a filter, one match is enough."""
    return [
        exam
        for exam in exams
        if (not statuses or exam.status in statuses)
        and (not labels or not mentioned(exam).isdisjoint(labels))
        and (not warnings or any(WARNINGS[warning](exam) for warning in warnings))
        and (
            not disagreements
            or any(pair in disagreements for pair in exam.disagreements)
            or (UNSETTLED in disagreements and exam.needs_adjudication)
        )
    ]


def ordered(exams: Sequence[SessionExam], order: str, labels: Collection[str]) -> list[SessionExam]:
    keys = list(labels)
    return sorted(exams, key=lambda exam: ORDERS[order](exam, keys))


def next_unsigned(queue: Sequence[int], current: int | None, signed: Collection[int]) -> int | None:
    """The first exam after `current` that is still to be signed, going round to those that were skipped."""
    start = queue.index(current) + 1 if current in queue else 0
    return next((n for n in (*queue[start:], *queue[:start]) if n not in signed and n != current), None)
