"""Copying and scoring a session's exams in the background. What is left to do is read from the store."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from lynx.case import Case, analyze
from lynx.errors import LynxError, UnreadableFile
from lynx.model.interface import Model
from lynx.model.shipped import DEFAULT_MODEL, SHIPPED_MODELS, model_file
from lynx.review.intake import copied
from lynx.review.names import Refused
from lynx.review.record import Assessment
from lynx.review.session import Item, Session, SessionModel
from lynx.review.store import SessionGone, Store
from lynx.support.jobs import Job
from lynx.text import listing

_jobs: dict[tuple[Path, str, str], Job[None]] = {}
_jobs_lock = threading.Lock()
_turn = threading.Lock()  # one exam at a time over all sessions, which leaves the other cores to the readers


def described(model: Model, path: Path | None) -> SessionModel:
    """`path` is None for the shipped graph model."""
    shipped = {file: name for name, file in SHIPPED_MODELS.items()}
    file = model_file(path or DEFAULT_MODEL)
    return SessionModel(model.labels, model.name, model.sha256, shipped.get(file) or str(file.absolute()))


def require_labels(session: Session, model: Model) -> None:
    if set(model.labels) != set(session.labels):
        raise Refused(
            f"This session's reads are of {listing(session.labels)}, "
            f"and {model.name} has other labels: {listing(model.labels)}."
        )


def adopt(store: Store, session: Session, model: Model, path: Path | None) -> Session:
    """The session with this model, for every reader. Signed reads keep the results that their readers saw."""
    if (chosen := described(model, path)) != session.model:
        require_labels(session, model)
        store.set_model(session.id, chosen)
        return store.session(session.id)
    return session


def assessment_of(case: Case) -> Assessment:
    identity = case.model.sha256, case.model.name
    alerts = tuple({"code": a.code, "name": a.name, "text": a.text, "urgent": a.urgent} for a in case.alerts)
    try:
        scores = case.score()
    except LynxError as error:  # a poor signal, or a model that fails on this one exam
        return Assessment(*identity, None, refusal=str(error), alerts=alerts)
    # A blind reader has not seen the cautions, so like a flag they must stop a one-key signature.
    cautions = (str(caution) for caution in case.cautions if caution.code != "file_note")
    flags = (*cautions, *(flag.sentence for flag in case.quick_flags()))
    return Assessment(
        *identity, scores.probabilities, tuple(scores.calls), flags, withheld=scores.withheld, alerts=alerts
    )


def steps(store: Store, session: Session, model: Model) -> Iterator[Callable[[], None]]:
    """The remaining work. Copying goes first, so that the session soon stops depending on its files."""

    def copy(item: Item) -> None:
        with suppress(UnreadableFile):  # it is listed with its reason
            copied(store, session, item)

    def score(item: Item) -> None:
        found = assessment_of(analyze(store.recording(item.id), model))
        store.put_assessment(item.id, session.model.key, found)

    yield from (partial(copy, item) for item in store.items(session.id) if not (item.copied or item.problem))
    done = store.assessments(session.id, session.model.key)
    yield from (
        partial(score, item) for item in store.items(session.id) if item.copied and item.id not in done
    )


def keep_scoring(
    store: Store,
    session: Session,
    model: Model,
    *,
    retry: bool = False,
    pause: Callable[[], None] = lambda: None,
) -> Job[None]:
    """The job for a session and its model, started if it is not running. A failed one waits for `retry`.

    It calls `pause` before each exam, so that more urgent work can have the processor.
    """

    def work(job: Job[None]) -> None:
        for step in steps(store, session, model):
            pause()
            try:
                if store.session(session.id).model.key != session.model.key:
                    return  # another model has been chosen, which has a job of its own
                with _turn:
                    step()
            except SessionGone:
                return  # not a failure, which would still stand when a backup brings the session back
            except LynxError:
                raise
            except Exception:  # a fault on one exam must not keep the others from being scored
                job.log_fault()
            job.step()

    key = store.path, session.id, session.model.key
    with _jobs_lock:
        job = _jobs.get(key)
        if job is None or (not job.is_alive() and (retry or job.problem is None)):
            job = _jobs[key] = Job("Scoring", work)
        return job
