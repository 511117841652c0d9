"""Slow work gives way to the readers' controls, with which it shares the processor and the interpreter."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import streamlit as st

from lynx.support import jobs

REST_S = 0.25  # a drag is over after this long without a step
LONGEST_WAIT_S = 1.0  # or readers who take turns to drag would hold another's audit up for good
LOOK_EVERY_S = 1 / 32
PROGRESS_EVERY_S = 0.1

_rest_at = 0.0


def note_step() -> None:
    global _rest_at
    _rest_at = time.monotonic() + REST_S


def give_way(check: Callable[[], None] = lambda: None) -> None:
    """Wait until every reader's controls are at rest. `check` raises if nobody wants the result any more."""
    deadline = time.monotonic() + LONGEST_WAIT_S
    check()
    while (left_s := min(_rest_at, deadline) - time.monotonic()) > 0:
        time.sleep(min(left_s, LOOK_EVERY_S))
        check()


@contextmanager
def auditing(check: Callable[[], None] = lambda: None) -> Iterator[None]:
    """In this block, slow work gives way between its steps."""
    with jobs.pausing(lambda: give_way(check)):
        yield


@contextmanager
def working(text: str) -> Iterator[None]:
    """As `auditing`, for a page, which shows `text` and the time taken meanwhile.

    A run can end only where it draws, so this is also what lets a click cut the work short.
    """
    line, started = st.empty(), time.monotonic()
    drawn = started

    def show_progress() -> None:
        nonlocal drawn
        if (now := time.monotonic()) - drawn >= PROGRESS_EVERY_S:
            drawn = now
            line.caption(f"{text} {now - started:.0f} s" if now - started >= 2 else text)

    with auditing(show_progress):
        yield
    line.empty()
