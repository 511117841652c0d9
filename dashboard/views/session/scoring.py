"""The progress of a session's scoring. Showing it is also what resumes the work after a restart."""

import streamlit as st

from dashboard.cases import current_model
from dashboard.pacing import give_way
from dashboard.text import literal
from lynx.review.desk import Desk
from lynx.review.scoring import keep_scoring
from lynx.support.jobs import Job


def resume(desk: Desk, retry: bool = False) -> Job[None]:
    return keep_scoring(desk.store, desk.session.id, current_model(), retry=retry, pause=give_way)


@st.fragment(run_every=2)
def follow(desk: Desk, then_rerun: bool = False) -> None:
    """A rerun shows the last scores, but it would also close a dialog."""
    progress = desk.store.progress(desk.session.id, desk.model_sha256)
    if not progress.waiting:
        if then_rerun:
            st.rerun()
        return
    job = resume(desk)
    if job.problem and not job.is_alive():
        st.error(f"Scoring has stopped. {literal(job.problem)}")
        if st.button("Resume scoring", key=f"resume_{desk.session.id}"):
            resume(desk, retry=True)
    else:
        done = progress.exams - progress.waiting
        st.progress(
            done / progress.exams, f"Scoring: {done:,} of {progress.exams:,}. You can read meanwhile."
        )
