"""The pages, and how one page sends the reader to another."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module

import streamlit as st

from dashboard import exam_list
from dashboard.exam_list import Openable, Origin

# address: (title, module with a `page` function). A module is imported when its page is first visited.
PAGES = {
    "exam": ("Exam", "dashboard.views.exam"),
    "sessions": ("Sessions", "dashboard.views.session"),
    "cohort": ("Cohort", "dashboard.views.cohort"),
}


def page(address: str) -> st.Page:
    title, module = PAGES[address]
    return st.Page(
        lambda: import_module(module).page(), title=title, url_path=address, default=address == "exam"
    )


def switch_to(address: str) -> None:
    st.switch_page(page(address))


def open_exams(sources: Sequence[Openable], origin: Origin, index: int = 0) -> None:
    """Go to the Exam page with these exams as its list. Only the one that is shown gets read."""
    exam_list.replace(sources, origin, index)
    switch_to("exam")
