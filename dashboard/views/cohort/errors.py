"""Where the model fails, and where the reference may be what is wrong."""

from __future__ import annotations

import numpy as np
import streamlit as st

from dashboard import pacing
from dashboard.tables import show_table
from dashboard.text import literal
from dashboard.views.cohort import address, caches, selection
from dashboard.views.cohort.selection import Selection, Side
from lynx.cohort import disputes, failures

MOST_GROUPS = 30


def failure_groups(side: Side) -> None:
    with pacing.working("Searching the groups…"):
        groups, tested = caches.search(side.evaluation)
    if not groups:
        st.markdown("**No group of exams was found in which errors are out of line.**")
        st.caption(failures.method(tested))
        return
    listed = {str(number): group for number, group in enumerate(groups[:MOST_GROUPS], 1)}
    more = f" (the surest {MOST_GROUPS} of {len(groups)})" * (len(groups) > MOST_GROUPS)
    sentences = {number: literal(group.sentence) for number, group in listed.items()}
    group = listed[address.choose(st.radio, f"Groups whose errors are out of line{more}", "group", sentences)]
    st.caption(failures.method(tested))
    selection.show(Selection.of(side, group.sentence, group.error_rows, group.label.key))


def label_errors(side: Side) -> None:
    evaluation = side.evaluation
    if not any(label.definition for label in evaluation.labels.values()):
        st.info(
            "None of these labels has a measured criterion. To review their errors, choose them under Exams."
        )
        return
    if not evaluation.was_screened:
        st.info("This evaluation holds no measured criteria. Score the data set again to get them.")
        return
    show_table(disputes.table(evaluation))
    found = disputes.disputed(evaluation)
    if not len(rows := np.flatnonzero(found.any(axis=1))):
        return
    st.caption(
        "A blind session also gets some exams on which model and reference agree, so that being in it "
        "gives nothing away. Once its readers have signed, its conclusions replace the reference on this "
        "page."
    )
    labels = [evaluation.about.label_keys[column] for column in found[rows].argmax(axis=1)]
    title = "The measured criterion sides with the model, against the reference"
    selection.show(Selection(side, title, rows, labels), blind_controls=True)
