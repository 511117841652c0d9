"""A background job's progress."""

import math
import time

import streamlit as st

from dashboard.text import literal
from lynx.support.jobs import Job

ESTIMATE_AFTER_S = 3


@st.fragment(run_every=1)
def follow(job: Job) -> None:
    """Reruns the page when the job has ended."""
    if not job.is_alive():
        st.rerun()
    count = f": {job.done:,} of {job.total:,}{_time_left(job)}" if job.total else "…"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.progress(min(job.done / (job.total or 1), 1.0), literal(job.name + count))
        st.button("Stop", on_click=job.stop)


def explain(job: Job) -> None:
    """Why a job that has ended has no result."""
    (st.info if job.stopped else st.error)(literal(job.problem))


def _time_left(job: Job) -> str:
    """From the first step that this tab saw, since starting up and resuming go at another pace."""
    if not job.done:
        return ""
    since, done_then = st.session_state.setdefault(
        f"progress:{id(job)}:{job.ident}", (time.monotonic(), job.done)
    )
    elapsed_s = time.monotonic() - since
    if elapsed_s < ESTIMATE_AFTER_S or job.done <= done_then:
        return ""
    minutes = (job.total - job.done) * elapsed_s / (job.done - done_then) / 60
    return ", under a minute left" if minutes < 1 else f", about {math.ceil(minutes):,} minutes left"
