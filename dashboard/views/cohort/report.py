"""Making the site report from the page."""

from __future__ import annotations

from datetime import UTC, datetime
from functools import partial

import numpy as np
import streamlit as st

from dashboard import access
from dashboard.text import literal
from dashboard.views.cohort import audits, selection, work
from dashboard.views.cohort.selection import Side
from lynx.cohort import reasons
from lynx.cohort.evaluation import Evaluation
from lynx.cohort.site import document, wording
from lynx.cohort.site.marks import ALARMS, PassMarks
from lynx.cohort.summary import RATE_NAMES
from lynx.errors import LynxError
from lynx.readers import typed_path
from lynx.support.jobs import Job

_MADE = "cohort_site_report"  # the evaluation's identity, and its report


def show(side: Side) -> None:
    evaluation = side.evaluation
    with st.form("cohort_pass_marks"):
        st.markdown("**Pass marks.** A label passes if the whole 95% interval of each figure meets its mark.")
        with st.container(horizontal=True):
            typed = {
                name: percent / 100
                for name, title in RATE_NAMES.items()
                if (
                    percent := st.number_input(
                        f"{title}, at least (%)", 0.1, 99.99, None, 1.0, "%g", width=170
                    )
                )
            }
            if alarms := st.number_input(
                "False alarms per 1,000, at most", 0.1, 999.0, None, 1.0, "%g", width=220
            ):
                typed[ALARMS] = alarms
        file = st.text_input(
            "Or a file of pass marks", placeholder="marks.toml, which can give each label its own"
        )
        asked = st.form_submit_button("Make the report", type="primary", disabled=bool(work.running()))
    if asked:
        try:
            _start(side, _marks(evaluation, typed, file))
        except LynxError as error:
            st.error(literal(error))
        else:
            st.rerun()
    identity, made = st.session_state.get(_MADE, (None, None))
    if identity == _identity(evaluation):
        with st.container(horizontal=True):
            for label, data, suffix in (("PDF", made.pdf, "pdf"), ("JSON", made.json, "json")):
                st.download_button(
                    f"Download the {label}",
                    data,
                    f"site-report.{suffix}",
                    f"application/{suffix}",
                    on_click="ignore",
                )
        st.markdown(literal("\n".join(wording.conclusions(made.content))))


def _identity(evaluation: Evaluation) -> str:
    return repr([evaluation.about, evaluation.label_set, evaluation.review])


def _marks(evaluation: Evaluation, typed: dict[str, float], file: str) -> PassMarks:
    if not file.strip():
        return PassMarks.of(typed, evaluation.labels, datetime.now(UTC))
    if typed:
        raise LynxError("Give the pass marks in the boxes or in a file, not in both.")
    return PassMarks.read(access.allowed_folder(typed_path(file)), evaluation.labels)


def _start(side: Side, marks: PassMarks) -> None:
    evaluation = side.evaluation
    if access.served():  # the report prints the worst errors' traces
        wrong = (evaluation.reference == 1 - evaluation.calls).any(axis=1)
        selection.entries_of(evaluation.subset(np.flatnonzero(wrong)))
    found = audits.saved(evaluation)
    drawn = {} if found or evaluation.about.from_table else audits.draw(evaluation, reasons.PER_LABEL)
    st.session_state.pop(_MADE, None)
    work.start(
        _MADE, "Making the site report", partial(_make, evaluation, marks, found, drawn), len(drawn) + 1
    )


def _make(
    evaluation: Evaluation,
    marks: PassMarks,
    found: reasons.Reasons | None,
    drawn: dict[int, list[str]],
    job: Job,
) -> tuple[str, document.SiteReport]:
    audited = audits.run(evaluation, drawn, job) if drawn else found
    return _identity(evaluation), document.build(evaluation, marks, audited)
