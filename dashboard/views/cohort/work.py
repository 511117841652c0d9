"""The page's slow work. It outlives its tab, and one piece runs at a time."""

from __future__ import annotations

import os
from collections.abc import Callable
from threading import Lock
from typing import Any

import streamlit as st

from dashboard import pacing
from dashboard.views import progress
from lynx.errors import LynxError
from lynx.support.jobs import Job
from lynx.support.workers import cores

_lock = Lock()
_latest: Job | None = None
_AWAITED = "cohort_awaited"


def workers() -> int:
    """Unless the server is told otherwise, a core stays for the readers."""
    return max(1, int(os.environ.get("LYNX_COHORT_WORKERS") or cores() - 1))


def start(slot: str, title: str, work: Callable[[Job], Any], total: int) -> None:
    """What it gives comes out of `arrivals`, under `slot`."""
    global _latest

    def paced(job: Job) -> Any:
        with pacing.auditing():
            return work(job)

    with _lock:
        if job := running():
            raise LynxError(f"{job.name} is still under way; wait for it, or stop it.")
        _latest = Job(title, paced, total)
        st.session_state[_AWAITED] = slot, _latest


def running() -> Job | None:
    return _latest if _latest and _latest.is_alive() else None


def arrivals() -> dict[str, Any]:
    """The result that has become ready since the last run, by its slot. Meanwhile, shows the progress."""
    # Another tab's job has no slot, so that this tab's choices stay.
    slot, job = st.session_state.get(_AWAITED) or (None, running())
    if job and job.is_alive():
        progress.follow(job)
        return {}
    st.session_state.pop(_AWAITED, None)
    if job and job.problem:
        progress.explain(job)
    return {slot: job.result} if slot and job and job.result else {}
