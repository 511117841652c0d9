"""Slow work gives way to the readers' controls, with which it shares the processor and the interpreter."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import streamlit as st

REST_S = 0.25  # a drag is over after this long without a step
LONGEST_WAIT_S = 1.0  # or readers who take turns to drag would hold another's audit up for good

_rest_at = 0.0
_auditing = ContextVar("auditing", default=False)


def note_step() -> None:
    global _rest_at
    _rest_at = time.monotonic() + REST_S


def give_way() -> None:
    """Wait until every reader's controls are at rest."""
    deadline = time.monotonic() + LONGEST_WAIT_S
    while (left_s := min(_rest_at, deadline) - time.monotonic()) > 0:
        time.sleep(left_s)


@contextmanager
def auditing(on: bool = True) -> Iterator[None]:
    """In this block, a `PacedCase` gives way before each rescoring."""
    before = _auditing.set(on)
    try:
        yield
    finally:
        _auditing.reset(before)


def before_rescoring() -> None:
    if _auditing.get():
        give_way()
        st.session_state.get("anything")  # any access ends a run that the reader has left behind
