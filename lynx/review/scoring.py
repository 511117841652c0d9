"""Copying and scoring a session's exams in the background. What is left to do is read from the store."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from lynx.case import Case, analyze
from lynx.errors import LynxError, UnreadableFile
from lynx.model.ensemble import Model
from lynx.review.intake import copied
from lynx.review.record import Assessment
from lynx.review.store import Item, Store
from lynx.support.jobs import Job

_jobs: dict[tuple[Path, str, str], Job[None]] = {}
_jobs_lock = threading.Lock()
_turn = threading.Lock()  # one exam at a time over all sessions, which leaves the other cores to the readers


def assessment_of(case: Case) -> Assessment:
    model = case.model
    if case.refusal:
        return Assessment(model.sha256, model.name, None, refusal=case.refusal)
    scores = case.score()
    # A blind reader has not seen the cautions, so like a flag they must stop a one-key signature.
    flags = (*case.quality.cautions, *(flag.sentence for flag in case.quick_flags()))
    return Assessment(model.sha256, model.name, scores.probabilities, tuple(scores.calls), flags)


def steps(store: Store, session_id: str, model: Model) -> Iterator[Callable[[], None]]:
    """The remaining work. Copying goes first, so that the session soon stops depending on its files."""

    def copy(item: Item) -> None:
        with suppress(UnreadableFile):  # it is listed with its reason
            copied(store, session_id, item)

    def score(item: Item) -> None:
        store.put_assessment(item.id, assessment_of(analyze(store.exam(item.id), model)))

    yield from (
        partial(copy, item) for item in store.items(session_id) if not item.copied and not item.problem
    )
    done = store.assessments(session_id, model.sha256)
    yield from (
        partial(score, item) for item in store.items(session_id) if item.copied and item.id not in done
    )


def keep_scoring(
    store: Store,
    session_id: str,
    model: Model,
    *,
    retry: bool = False,
    pause: Callable[[], None] = lambda: None,
) -> Job[None]:
    """The job for this session and model, started if it is not running. A failed one waits for `retry`.

    It calls `pause` before each exam, so that more urgent work can have the processor.
    """

    def work(job: Job[None]) -> None:
        for step in steps(store, session_id, model):
            pause()
            try:
                with _turn:
                    step()
            except LynxError:
                raise
            except Exception:  # a fault on one exam must not keep the others from being scored
                job.log_fault()
            job.step()

    key = store.path, session_id, model.sha256
    with _jobs_lock:
        job = _jobs.get(key)
        if job is None or (not job.is_alive() and (retry or job.problem is None)):
            job = _jobs[key] = Job("Scoring", work)
        return job
