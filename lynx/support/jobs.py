"""Slow work in a thread of its own, which counts its steps and can be stopped between them."""

from __future__ import annotations

import atexit
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Thread
from typing import Generic, TypeVar
from weakref import WeakSet

from lynx.errors import LynxError

T = TypeVar("T")
_jobs: WeakSet[Job] = WeakSet()
_hooks: ContextVar[tuple[Callable[[], None], ...]] = ContextVar("hooks", default=())


def pause() -> None:
    """For slow work to call between its steps, while it holds nothing that a slider could be waiting for."""
    for hook in _hooks.get():
        hook()


@contextmanager
def pausing(hook: Callable[[], None]) -> Iterator[None]:
    """In this block and thread, `pause` also calls `hook`, which may wait, or raise to abandon the work."""
    before = _hooks.set(tuple(dict.fromkeys([*_hooks.get(), hook])))
    try:
        yield
    finally:
        _hooks.reset(before)


class Job(Thread, Generic[T]):
    """Starts `work(job)` at once. When it is no longer alive, it has a `result` or a `problem`."""

    def __init__(self, title: str, work: Callable[[Job[T]], T], total: int = 0) -> None:
        super().__init__(name=title, daemon=True)
        self.total, self.done = total, 0
        self.result: T | None = None
        self.problem: str | None = None
        self.stopped = False
        self._work = work
        _jobs.add(self)
        self.start()

    def run(self) -> None:
        try:
            self.result = self._work(self)
        except LynxError as error:
            self.problem = str(error)
        except Exception:
            self.log_fault()

    def step(self) -> None:
        """For `work` to call after each step."""
        self.done += 1
        if self.stopped:
            raise LynxError(f"{self.name} was stopped.")

    def stop(self) -> None:
        self.stopped = True

    def log_fault(self) -> None:
        """Record the exception that is being handled."""
        logging.getLogger(__name__).exception("A background job failed.")
        self.problem = f"{self.name} met an internal error, which is in the server's log."


@atexit.register
def _stop_all() -> None:
    """Python aborts if it exits while a thread is inside torch."""
    for job in list(_jobs):
        job.stop()
        job.join()
