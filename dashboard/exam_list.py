"""The Exam page's list and the reader's place in it.

The tab remembers where the list came from, not the list, which may hold millions of exams.
"""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from itertools import chain
from typing import Any, Protocol

import streamlit as st

from dashboard import tab, uploads
from lynx.errors import LynxError
from lynx.exam import Exam


class Openable(Protocol):
    """It may also have a `note`, which is shown beside the trace."""

    @property
    def name(self) -> str: ...

    def read(self) -> Exam: ...


Origin = tuple[str, Any]  # a key of `LISTERS`, and plain JSON for its function
# The module and the function that list the exams again.
LISTERS = {
    "start": ("dashboard.examples", "initial_exams"),
    "examples": ("dashboard.examples", "examples"),
    "upload": ("dashboard.views.opening.files", "sources_of_upload"),
    "path": ("dashboard.views.opening.files", "folder_sources"),
    "sample": ("dashboard.views.opening.files", "sample_sources"),
    "cohort": ("dashboard.views.cohort", "reopen"),
}


def replace(sources: Sequence[Openable], origin: Origin, index: int = 0) -> None:
    kind, argument = _origin()
    if kind == "upload" and (kind, argument) != origin:
        uploads.let_go(argument)
    st.session_state["exams"] = sources
    _kept().update(origin=origin, choices={})
    go_to(index)


def hold_upload() -> None:
    """On whichever page a tab is reloaded, its upload stays."""
    kind, argument = _origin()
    if kind == "upload":
        uploads.hold(argument)


def sources() -> Sequence[Openable]:
    """Raises if the list cannot be made again, and tries anew the next time."""
    if "exams" not in st.session_state:
        kind, argument = _origin()
        module, function = LISTERS[kind]
        lister = getattr(import_module(module), function)
        if not (listed := lister() if argument is None else lister(argument)):
            raise LynxError("The list that you had open no longer holds any exam.")
        st.session_state["exams"] = listed
        _find_place(listed)
    return st.session_state["exams"]


def index() -> int:
    return _kept().get("index", 0)


def go_to(wanted: int) -> None:
    listed = st.session_state["exams"]
    at = min(max(wanted, 0), len(listed) - 1)
    _kept().update(index=at, exam=_identity(listed[at]), lost=False)


def choose(option: int | str) -> None:
    """Streamlit passes on an option's text if the browser sends one from a list that has been replaced."""
    if isinstance(option, int):
        go_to(option)


def lost_place() -> bool:
    """Whether the exam that the reader was at had left the list when the tab came back."""
    return _kept().get("lost", False)


def choices() -> tab.Entry:
    """For what the reader has said about the files of this list."""
    return _kept().setdefault("choices", {})


def _find_place(listed: Sequence[Openable]) -> None:
    """Files may have come or gone meanwhile, and the same number would then be another patient's."""
    wanted = _kept().get("exam")
    likeliest_first = chain([min(index(), len(listed) - 1)], range(len(listed)))
    found = next((at for at in likeliest_first if wanted in (None, _identity(listed[at]))), None)
    go_to(index() if found is None else found)
    _kept()["lost"] = found is None


def _identity(source: Openable) -> str:
    return getattr(source, "location", source.name)


def _origin() -> Origin:
    return _kept().get("origin", ("start", None))


def _kept() -> tab.Entry:
    return tab.entry("exams")
