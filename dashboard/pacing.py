"""Slow work gives way to the readers' controls, with which it shares the processor and the interpreter."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

REST_S = 0.25  # a drag is over after this long without a step
LONGEST_WAIT_S = 1.0  # or readers who take turns to drag would hold another's audit up for good
LOOK_EVERY_S = 1 / 32

_rest_at = 0.0
_check: ContextVar[Callable[[], None] | None] = ContextVar("check", default=None)


def note_step() -> None:
    global _rest_at
    _rest_at = time.monotonic() + REST_S


def give_way() -> None:
    """Wait until every reader's controls are at rest."""
    deadline = time.monotonic() + LONGEST_WAIT_S
    while (left_s := min(_rest_at, deadline) - time.monotonic()) > 0:
        time.sleep(min(left_s, LOOK_EVERY_S))
        _end_if_rerun()  # or a click would wait for another reader's drag


def _end_if_rerun() -> None:
    if get_script_run_ctx(suppress_warning=True):
        st.session_state.get("anything")  # any access ends a run that the reader has left behind


@contextmanager
def auditing(check: Callable[[], None] | None = _end_if_rerun) -> Iterator[None]:
    """In this block a `PacedCase` gives way between its steps, unless `check` is None.

    `check` is called after each wait, and raises if nobody wants the result any more.
    """
    before = _check.set(check)
    try:
        yield
    finally:
        _check.reset(before)


def between_steps() -> None:
    if check := _check.get():
        give_way()
        check()
