"""Bringing exams into a session. Each signal is copied into the store, and its file is not needed again."""

from __future__ import annotations

import random
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from lynx.datasets import Entry, harmonise, open_dataset
from lynx.datasets.entry import digest
from lynx.errors import LynxError, UnreadableFile
from lynx.exam import Exam
from lynx.labels import KNOWN
from lynx.readers import Source
from lynx.readers.details import MissingDetails
from lynx.review.names import Reader, Refused, clean_name
from lynx.review.session import Candidate, Item, Session, SessionModel
from lynx.review.store import Store
from lynx.simulator import teaching_cases

MAX_EXAMS = 25_000
MAX_STUDY_CHARS = 40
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


def from_entry(dataset: str | Path, entry: Entry, fs: int | None = None) -> Candidate:
    """An exam of a labelled data set, whose labels are harmonised when its signal is read.

    As published they would fault a reader for following the form: Chapman calls 58/min sinus bradycardia.
    """
    origin = {"dataset": str(Path(dataset).absolute()), "entry": entry.id, "harmonise": True, "fs": fs}
    return Candidate(entry.name, origin, patient_group=digest(entry.patient))


def with_reference(candidate: Candidate, labels: Iterable[str], reference: np.ndarray) -> Candidate:
    """With this reference in place of the data set's own. NaN is unknown."""
    origin = candidate.origin | {"harmonise": False}
    return replace(candidate, origin=origin, reference=_known(labels, reference))


def teaching_candidates(labels: Iterable[str]) -> list[Candidate]:
    """The simulator's cases, so that a session can be tried without any file."""
    simulated = [label for label in labels if label in KNOWN]
    return [
        Candidate(exam.name, reference={label: label == case for label in simulated}, exam=exam)
        for case, exam in teaching_cases().items()
        if case in KNOWN or case == "sinus"
    ]


def sample(exams: Sequence[T], count: int | None = None) -> list[T]:
    """All of the exams, or `count` drawn at random, in their own order."""
    count = min(len(exams), count or len(exams))
    _check_size(count)
    return [exams[index] for index in sorted(random.sample(range(len(exams)), count))]


def create_session(
    store: Store,
    name: str,
    maker: Reader,
    candidates: Sequence[Candidate],
    blind: bool = True,
    model: SessionModel | None = None,
    study: str = "",
) -> Session:
    """A blind session is shuffled, since folders and selections are often ordered by label or by score.

    With `study`, each exam's code is that text and its number.
    """
    _check_size(len(candidates))
    if all(candidate.problem for candidate in candidates):
        raise Refused(f"None of the files can be read. {candidates[0].name}: {candidates[0].problem}")
    ordered = random.sample(candidates, len(candidates)) if blind else candidates
    if study.strip():
        if len(study := clean_name(study, "A study code")) > MAX_STUDY_CHARS:
            raise Refused(f"A study code can have at most {MAX_STUDY_CHARS} characters.")
        ordered = [replace(new, code=f"{study}-{number:04}") for number, new in enumerate(ordered, 1)]
    return store.create_session(name, maker, ordered, blind, model)


def copied(store: Store, session: Session, item: Item) -> Exam:
    """The item's recording from the store, after copying it there if that has yet to happen."""
    if not item.copied:
        try:
            exam, reference = _read(session, item)
        except LynxError as error:
            store.set_problem(item.id, _reason(error))
            raise UnreadableFile(f"The file of exam {item.number} cannot be read.") from error
        store.put_exam(item.id, exam, reference)
    return store.recording(item.id)


def retry_unreadable(store: Store, session_id: str) -> None:
    """Queue the unreadable files again, as after a drive has come back. Uploads are gone by then."""
    _entries.cache_clear()
    for item in store.items(session_id):
        if item.problem and item.origin:
            store.set_problem(item.id, None)


def _read(session: Session, item: Item) -> tuple[Exam, dict[str, bool]]:
    if item.problem or not item.origin:
        raise UnreadableFile(item.problem or "The stored signal is lost.")
    if "source" in item.origin:
        return Source(**item.origin["source"]).read(**item.origin["options"]), item.reference
    dataset, rows = _entries(session, item.origin["dataset"], item.origin.get("fs"))
    if item.origin["entry"] not in rows:
        raise UnreadableFile("The data set no longer lists this exam.")
    entry = dataset[rows[item.origin["entry"]]]
    exam = entry.read().first_window()
    if not item.origin["harmonise"]:
        return exam, item.reference
    from lynx.waves.tracing import Tracing  # imports torch

    return exam, _known(session.labels, harmonise(entry, Tracing(exam).measurements))


def _reason(error: LynxError) -> str:
    if isinstance(error, MissingDetails):
        return f"{error.problem}; what it lacks can be given when a session is made."
    return str(error)


def _known(labels: Iterable[str], values: np.ndarray) -> dict[str, bool]:
    return {label: bool(value) for label, value in zip(labels, values, strict=True) if not np.isnan(value)}


@lru_cache(maxsize=2)
def _entries(session: Session, path: str, fs: int | None) -> tuple[Sequence[Entry], dict[str, int]]:
    """Cached by session too, because the data set may have changed by the time of the next."""
    dataset = open_dataset(path, fs=fs, labels=session.labels)
    return dataset, {entry.id: row for row, entry in enumerate(dataset)}


def _check_size(count: int) -> None:
    if not count:
        raise Refused("There is no exam to put in the session.")
    if count > MAX_EXAMS:
        raise Refused(f"A session holds at most {MAX_EXAMS:,} exams, not {count:,}; draw a sample of them.")
