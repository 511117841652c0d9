"""Copying and scoring a session's exams in the background. What is left to do is read from the store."""

from __future__ import annotations

import atexit
import logging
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

_jobs: dict[tuple[Path, str, str], Job] = {}
_jobs_lock = threading.Lock()
_turn = threading.Lock()  # one exam at a time over all sessions, which leaves the other cores to the readers


def assess(case: Case) -> Assessment:
    model = case.model
    if case.refusal:
        return Assessment(model.sha256, model.name, None, refusal=case.refusal)
    scores = case.score()
    flags = tuple(flag.sentence for flag in case.quick_flags())
    return Assessment(model.sha256, model.name, scores.probabilities, tuple(scores.calls), flags)


def steps(store: Store, session_id: str, model: Model) -> Iterator[Callable[[], None]]:
    """The remaining work. Copying goes first, so that the session soon stops depending on its files."""

    def copy(item: Item) -> None:
        with suppress(UnreadableFile):  # it is listed with its reason
            copied(store, session_id, item)

    def score(item: Item) -> None:
        store.put_assessment(item.id, assess(analyze(store.exam(item.id), model)))

    yield from (
        partial(copy, item) for item in store.items(session_id) if not item.copied and not item.problem
    )
    done = store.assessments(session_id, model.sha256)
    yield from (
        partial(score, item) for item in store.items(session_id) if item.copied and item.id not in done
    )


class Job(threading.Thread):
    def __init__(self, work: Iterator[Callable[[], None]], pause: Callable[[], None]) -> None:
        super().__init__(name="session scoring", daemon=True)
        self.error: str | None = None
        self._work, self._pause = work, pause
        self._stopping = threading.Event()

    def run(self) -> None:
        try:
            for step in self._work:
                self._pause()
                if self._stopping.is_set():
                    return
                self._take(step)
        except LynxError as error:
            self.error = str(error)

    def _take(self, step: Callable[[], None]) -> None:
        try:
            with _turn:
                step()
        except LynxError:
            raise
        except Exception:  # a fault on one exam must not keep the others from being scored
            logging.getLogger(__name__).exception("An exam of a session could not be scored.")
            self.error = "An exam could not be scored because of an internal error, which is in the log."

    def stop(self) -> None:
        self._stopping.set()
        self.join()


def keep_scoring(
    store: Store,
    session_id: str,
    model: Model,
    *,
    retry: bool = False,
    pause: Callable[[], None] = lambda: None,
) -> Job:
    """The job for this session and model, started if it is not running. A failed one waits for `retry`.

    It calls `pause` before each exam, so that more urgent work can have the processor.
    """
    key = store.path, session_id, model.sha256
    with _jobs_lock:
        job = _jobs.get(key)
        if job is None or (not job.is_alive() and (retry or job.error is None)):
            job = _jobs[key] = Job(steps(store, session_id, model), pause)
            job.start()
        return job


@atexit.register
def stop_all() -> None:
    """Python aborts if it exits while a thread is inside torch."""
    with _jobs_lock:
        while _jobs:
            _jobs.popitem()[1].stop()
