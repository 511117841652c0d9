"""Filtering and ordering a worklist. It sees only `CaseFile`s, so it cannot give a blind exam away."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import Any

from lynx.labels import LABELS
from lynx.review.case_file import STATUSES, CaseFile

UNSETTLED = "Needs adjudication"


def mentioned(file: CaseFile) -> list[str]:
    """The labels that a committed read, the model or the reference holds present."""
    sides = [review.read.answers for review in file.reviews]
    sides += [file.model.answers if file.model else {}, file.reference or {}]
    return [label for label in LABELS if any(side.get(label) for side in sides)]


def flags(file: CaseFile) -> tuple[str, ...]:
    """The audit's flags, or why the model gave no score."""
    if file.model is None:
        return ()
    return (file.model.refusal,) if file.model.refusal else file.model.flags


def disputed(file: CaseFile) -> list[str]:
    """The labels on which any two parties differ."""
    labels = {label for labels in file.disagreements.values() for label in labels}
    return [label for label in LABELS if label in labels]


ORDERS: dict[str, Callable[[CaseFile], Any]] = {
    "Number": lambda file: file.number,
    "Status": lambda file: STATUSES.index(file.status),
    "Label": lambda file: [LABELS.index(label) for label in mentioned(file)] or [len(LABELS)],
    "Disagreement": lambda file: -len(disputed(file)),
    "Audit flag": lambda file: -len(flags(file)),
}


def select(
    files: Sequence[CaseFile],
    statuses: Collection[str] = (),
    labels: Collection[str] = (),
    disagreements: Collection[str] = (),
    flagged: bool = False,
    order: str = "Number",
) -> list[CaseFile]:
    """The files that pass every filter given. Within a filter, one match is enough."""

    def passes(file: CaseFile) -> bool:
        return (
            (not statuses or file.status in statuses)
            and (not labels or any(label in labels for label in mentioned(file)))
            and (not flagged or bool(flags(file)))
            and (
                not disagreements
                or any(pair in disagreements for pair in file.disagreements)
                or (UNSETTLED in disagreements and file.needs_adjudication)
            )
        )

    return sorted(filter(passes, files), key=ORDERS[order])


def next_unsigned(queue: Sequence[int], current: int | None, signed: Collection[int]) -> int | None:
    """The first exam after `current` that is still to be signed, going round to those that were skipped."""
    start = queue.index(current) + 1 if current in queue else 0
    return next((n for n in (*queue[start:], *queue[:start]) if n not in signed and n != current), None)
