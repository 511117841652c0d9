"""Bringing exams into a session. Each signal is copied into the store, and its file is not needed again."""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from lynx.datasets import Entry, harmonise, open_dataset
from lynx.datasets.entry import digest
from lynx.errors import LynxError, UnreadableFile
from lynx.exam import Exam
from lynx.labels import LABELS
from lynx.readers import Source
from lynx.readers.details import MissingDetails
from lynx.review.names import Reader, Refused
from lynx.review.store import Candidate, Item, Session, Store
from lynx.simulator import teaching_cases
from lynx.waves.measurements import measure
from lynx.waves.prepare import prepare

MAX_EXAMS = 25_000
T = TypeVar("T")


def from_source(source: Source, **options: Any) -> Candidate:
    """A file that will be read in the background, if need be after a restart. Options are `lynx.read`'s."""
    place = {**asdict(source), "path": str(Path(source.path).absolute())}
    return Candidate(source.name, {"source": place, "options": options})


def from_upload(source: Source, **options: Any) -> Candidate:
    """A file that will not outlast the page, so it is read now."""
    try:
        return Candidate(source.name, exam=source.read(**options))
    except LynxError as error:
        return Candidate(source.name, problem=_reason(error))


def from_entry(dataset: str | Path, entry: Entry, labels: np.ndarray | None = None) -> Candidate:
    """An exam of a labelled data set, with `labels` as its reference.

    Without them, the entry's own are harmonised when its signal is read. As published they would fault a
    reader for following the form: Chapman, for one, calls 58/min sinus bradycardia.
    """
    origin = {"dataset": str(Path(dataset).absolute()), "entry": entry.id, "harmonise": labels is None}
    return Candidate(entry.name, origin, {} if labels is None else _known(labels), digest(entry.patient))


def teaching_candidates() -> list[Candidate]:
    """The simulator's cases, so that a session can be tried without any file."""
    return [
        Candidate(exam.name, reference={label: label == case for label in LABELS}, exam=exam)
        for case, exam in teaching_cases().items()
    ]


def sample(exams: Sequence[T], count: int | None = None) -> list[T]:
    """All of the exams, or `count` drawn at random, in their own order."""
    count = min(len(exams), count or len(exams))
    _check_size(count)
    return [exams[index] for index in sorted(random.sample(range(len(exams)), count))]


def create_session(
    store: Store, name: str, maker: Reader, candidates: Sequence[Candidate], blind: bool = True
) -> Session:
    """A blind session is shuffled, since folders and selections are often ordered by label or by score."""
    _check_size(len(candidates))
    ordered = random.sample(candidates, len(candidates)) if blind else candidates
    return store.create_session(name, maker, ordered, blind)


def copied(store: Store, session_id: str, item: Item) -> Exam:
    """The item's exam from the store, after copying it there if that has yet to happen."""
    if not item.copied:
        try:
            exam, reference = _read(session_id, item)
        except LynxError as error:
            store.set_problem(item.id, _reason(error))
            raise UnreadableFile(f"The file of exam {item.number} cannot be read.") from error
        store.put_exam(item.id, exam, reference)
    return store.exam(item.id)


def retry_unreadable(store: Store, session_id: str) -> None:
    """Queue the unreadable files again, as after a drive has come back. Uploads are gone by then."""
    _entries.cache_clear()
    for item in store.items(session_id):
        if item.problem and item.origin:
            store.set_problem(item.id, None)


def _read(session_id: str, item: Item) -> tuple[Exam, dict[str, bool]]:
    if item.problem or not item.origin:
        raise UnreadableFile(item.problem or "The stored signal is lost.")
    if "source" in item.origin:
        return Source(**item.origin["source"]).read(**item.origin["options"]), item.reference
    dataset, rows = _entries(session_id, item.origin["dataset"])
    if item.origin["entry"] not in rows:
        raise UnreadableFile("The data set no longer lists this exam.")
    entry = dataset[rows[item.origin["entry"]]]
    exam = entry.read().first_window()
    if not item.origin["harmonise"]:
        return exam, item.reference
    from lynx.waves.delineation import delineate  # imports torch

    return exam, _known(harmonise(entry, measure(delineate(prepare(exam)), exam.calibrated)))


def _reason(error: LynxError) -> str:
    if isinstance(error, MissingDetails):
        return f"{error.problem}; what it lacks can be given when a session is made."
    return str(error)


def _known(labels: np.ndarray) -> dict[str, bool]:
    return {label: bool(value) for label, value in zip(LABELS, labels, strict=True) if not np.isnan(value)}


@lru_cache(maxsize=2)
def _entries(session_id: str, path: str) -> tuple[Sequence[Entry], dict[str, int]]:
    """Cached by session too, because the data set may have changed by the time of the next."""
    dataset = open_dataset(path)
    return dataset, {entry.id: row for row, entry in enumerate(dataset)}


def _check_size(count: int) -> None:
    if not count:
        raise Refused("There is no exam to put in the session.")
    if count > MAX_EXAMS:
        raise Refused(f"A session holds at most {MAX_EXAMS:,} exams, not {count:,}; draw a sample of them.")
