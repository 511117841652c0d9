"""The panel under the sheet: findings in clinical words first, then the tests behind them.

Only what is on show is computed, so the first findings wait for no slow audit. No chart is drawn
until the reader picks a test: loading Plotly freezes the tab, and with it the sliders.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import streamlit as st

from dashboard import pacing
from dashboard.text import literal
from lynx.audit.criteria import FLAG_NAMES
from lynx.audit.words import NOT_ASSESSED, SHORT_NAMES, percent, summary
from lynx.labels import LABELS

if TYPE_CHECKING:
    from lynx.case import Case

CARDS_IN_A_ROW = 3


@st.fragment
def panel(case: Case, key: str = "exam") -> None:
    """For an exam that can be scored. `key` is that of the viewer which the buttons act on."""
    from dashboard.views.audit.screens import TESTS, Subject  # it imports torch

    scores, exam_key = case.score(), f"{key}:{case.exam.sha256[:16]}:{case.model.sha256[:16]}"
    # A new key for each exam, so that the last one's findings never stand under this one's trace.
    with st.container(key=f"audit:{exam_key}"), pacing.working("Testing the calls…"):
        st.subheader("Audit of the exam as recorded", anchor=False)
        st.markdown(f"**{literal(summary(scores.calls))}**")
        with st.container(key="audit_flags", gap="xsmall"):
            for flag in case.flags():
                st.warning(f"**{FLAG_NAMES[flag.kind]}.** {literal(flag.sentence)}", icon=":material/flag:")
        in_question = case.labels_in_question()
        carded = [label for label in in_question if label in scores.calls or case.flags()]
        with st.container(key="audit_findings"):
            for first in range(0, len(carded), CARDS_IN_A_ROW):
                row = carded[first : first + CARDS_IN_A_ROW]
                for label, column in zip(row, st.columns(len(row), border=True), strict=True):
                    with column:
                        _finding(case, label)
        st.markdown(NOT_ASSESSED)

        label = st.segmented_control(
            "Label",
            LABELS,
            default=in_question[0],
            required=True,
            format_func=lambda label: literal(f"{SHORT_NAMES[label]} {percent(scores.probabilities[label])}"),
            key=f"audit_label:{exam_key}",
        )
        with st.container(key="audit_other", border=label not in carded):
            if label not in carded:
                _finding(case, label)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            test = st.segmented_control("Show a test of it", list(TESTS), key=f"audit_test:{exam_key}")
            deep = st.toggle("Logits and seeds", key=f"audit_deep:{key}", disabled=not test)
        if test:
            with st.container(key="audit_test"), st.spinner("Rescoring…"):
                TESTS[test](Subject(case, label, deep, key))


def _finding(case: Case, label: str) -> None:
    finding = case.finding(label)
    lines = [f"**{literal(finding.headline)}**", *(f"- {literal(line)}" for line in finding.sentences)]
    st.markdown("\n".join(lines))
