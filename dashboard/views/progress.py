"""A background job's progress."""

import streamlit as st

from dashboard.text import literal
from lynx.support.jobs import Job


@st.fragment(run_every=1)
def follow(job: Job) -> None:
    """Reruns the page when the job has ended."""
    if not job.is_alive():
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.progress(job.done / job.total, literal(f"{job.name}: {job.done:,} of {job.total:,}"))
        st.button("Stop", on_click=job.stop)


def explain(job: Job) -> None:
    """Why a job that has ended has no result."""
    (st.info if job.stopped else st.error)(literal(job.problem))
