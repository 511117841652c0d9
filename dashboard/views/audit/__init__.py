"""The panel under the sheet: each model's findings first, then the tests behind them.

Only what is on show is computed, so the findings wait for no other audit. No chart is drawn until the
reader picks a test: loading Plotly freezes the tab, and with it the sliders.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

import streamlit as st

from dashboard import pacing
from dashboard.text import literal
from dashboard.views.audit import cards
from lynx.errors import LynxError

if TYPE_CHECKING:
    from lynx.case import Case
    from lynx.model.interface import Scores

NARROWEST_MODEL_PX = 340


@st.fragment
def panel(case: Case, key: str = "exam", second: Case | None = None) -> None:
    """`key` is that of the viewer which the buttons act on, and `second` the same exam with another model."""
    cases = [case] if second is None else [case, second]
    if all(each.refusal for each in cases):
        return
    corrected = case.tracing.corrections
    subject = f"{key}:{case.exam.sha256[:16]}:{hash((corrected, *(each.model for each in cases)))}"
    # A new key for each subject, so that the last one's findings never stand under this one's trace.
    with st.container(key=f"audit:{subject}"):
        st.subheader(f"Audit of the exam as {'corrected' if corrected else 'recorded'}", anchor=False)
        with st.grid(len(cases), min_column_width=NARROWEST_MODEL_PX, gap="medium"):
            columns = [st.container(key=f"audit_findings_{k}", gap="xsmall") for k in range(len(cases))]
        audited = {}
        for number, (each, column) in enumerate(zip(cases, columns, strict=True)):
            with column, pacing.working("Testing the calls…"), _explaining(each):
                cards.show_findings(each)
                audited[number] = each
        if audited:
            _tests(audited, key, subject)


def _tests(cases: dict[int, Case], viewer_key: str, subject: str) -> None:
    from dashboard.views.audit.screens import Subject, tests_of

    with st.container(horizontal=True, vertical_alignment="bottom"):
        number = next(iter(cases))
        if len(cases) > 1:
            names = {number: f"{number + 1}. {case.model.name}" for number, case in cases.items()}
            number = st.selectbox(
                "Of the model", names, 0, names.__getitem__, f"audit_model:{subject}", width=220
            )
        case = cases[number]
        label = st.selectbox(
            "Label",
            case.labels,
            case.labels.index(case.labels_in_question()[0]),
            partial(_scored, case.score()),
            f"audit_label:{subject}:{number}",
            width=280,
        )
        tests = tests_of(case)
        test = st.pills("Show a test of it", list(tests), key=f"audit_test:{subject}")
        advanced = st.toggle(
            "Advanced",
            key=f"audit_advanced:{viewer_key}",
            help="Logits, each seed, other definitions of the regions, and other ways to change the rate",
            disabled=not test,
        )
    if test:
        with st.container(key="audit_test"), pacing.working("Rescoring…"), _explaining(case):
            if case.findings()[label].brief:
                cards.show_card(case.finding(label))
            tests[test](Subject(case, number, label, advanced, viewer_key))


@contextmanager
def _explaining(case: Case) -> Iterator[None]:
    """One model's failure must not hide the other's findings."""
    try:
        yield
    except LynxError as error:
        st.error(literal(f"{case.model.name}: {error}"))


def _scored(scores: Scores, label: str) -> str:
    withheld = ", withheld" if label in scores.withheld else ""
    return f"{scores.labels[label].short} ({scores.percent(label)}{withheld})"
