"""Bringing exams into a session. Each signal is copied into the store, and its file is not needed again."""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from lynx.datasets import Entry, open_dataset
from lynx.datasets.entry import digest
from lynx.errors import LynxError, UnreadableFile
from lynx.exam import LABELS, Exam
from lynx.readers import Source
from lynx.review.record import Refused
from lynx.review.store import Candidate, Item, Session, Store

MAX_EXAMS = 5000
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
        return Candidate(source.name, problem=str(error))


def from_entry(dataset: str | Path, entry: Entry, labels: np.ndarray | None = None) -> Candidate:
    """An exam of a labelled data set. `labels` replace the entry's own as the reference."""
    values = zip(LABELS, entry.labels if labels is None else labels, strict=True)
    reference = {label: bool(value) for label, value in values if not np.isnan(value)}
    origin = {"dataset": str(Path(dataset).absolute()), "entry": entry.id}
    return Candidate(entry.name, origin, reference, digest(entry.patient))


def sample(exams: Sequence[T], count: int | None = None) -> list[T]:
    """All of the exams, or `count` drawn at random, in their own order."""
    count = min(len(exams), count or len(exams))
    _check_size(count)
    return [exams[index] for index in sorted(random.sample(range(len(exams)), count))]


def create_session(store: Store, name: str, candidates: Sequence[Candidate], blind: bool = True) -> Session:
    """A blind session is shuffled, since folders and selections are often ordered by label or by score."""
    _check_size(len(candidates))
    return store.create_session(
        name, random.sample(candidates, len(candidates)) if blind else candidates, blind
    )


def copied(store: Store, session_id: str, item: Item) -> Exam:
    """The item's exam from the store, after copying it there if that has yet to happen."""
    if not item.copied:
        try:
            exam = _read(session_id, item)
        except LynxError as error:
            store.set_problem(item.id, str(error))
            raise UnreadableFile(f"The file of exam {item.number} cannot be read.") from error
        store.put_exam(item.id, exam)
    return store.exam(item.id)


def retry_unreadable(store: Store, session_id: str) -> None:
    """Queue the unreadable files again, as after a drive has come back. Uploads are gone by then."""
    _entries.cache_clear()
    for item in store.items(session_id):
        if item.problem and item.origin:
            store.set_problem(item.id, None)


def _read(session_id: str, item: Item) -> Exam:
    if item.problem or not item.origin:
        raise UnreadableFile(item.problem or "The stored signal is lost.")
    if "source" in item.origin:
        return Source(**item.origin["source"]).read(**item.origin["options"])
    dataset, rows = _entries(session_id, item.origin["dataset"])
    if item.origin["entry"] not in rows:
        raise UnreadableFile("The data set no longer lists this exam.")
    return dataset[rows[item.origin["entry"]]].read()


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
