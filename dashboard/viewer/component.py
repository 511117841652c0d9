"""Put the viewer on a page."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any
from uuid import uuid4

import streamlit as st

from dashboard.cases import case_of, fingerprint
from dashboard.viewer.station import Station
from lynx import sheet
from lynx.audit.words import SHORT_NAMES
from lynx.errors import LynxError
from lynx.exam import LEADS, Exam
from lynx.probes import probe as probes

STATIC = Path(__file__).with_name("static")
Mark = dict[str, Any]  # a caliper, or a pinned probe

OPTIONS = {
    "defaults": asdict(sheet.Settings()),
    "settings": {
        "layout": [(name, name.replace("x", "×")) for name in sheet.LAYOUTS],
        "speed_mm_s": [(speed, speed) for speed in sheet.SPEEDS_MM_S],
        "gain_mm_mv": [(gain, gain) for gain in sheet.GAINS_MM_MV],
        "display_filter": list(sheet.FILTERS.items()),
        "rhythm_lead": [(lead, f"Strip {lead}") for lead in LEADS],
    },
    "labels": list(SHORT_NAMES.items()),
    "leads": LEADS,
    "regions": probes.REGIONS,
    **{
        name: [(value, words[0].upper() + words[1:]) for value, words in choices.items()]
        for name, choices in {
            "rate_modes": probes.RATE_MODES,
            "sequences": probes.SEQUENCES,
            "definitions": probes.REGION_DEFINITIONS,
            "availability": probes.AVAILABILITY,
        }.items()
    },
}


def base_url() -> str:
    return str(Path("/", st.get_option("server.baseUrlPath"), "viewer").as_posix())


@cache
def _component() -> Callable[..., Any]:
    # Streamlit loads inline code from a blob, against which no import of a sibling module resolves.
    main = f'import(new URL("{base_url()}/static/main.js", location.href))'
    return st.components.v2.component(
        "lynx_viewer",
        html=(STATIC / "viewer.html").read_text("utf-8"),
        css=(STATIC / "viewer.css").read_text("utf-8"),
        js=f"const main = await {main};\nexport default main.default;",
    )


def viewer(
    exam: Exam,
    *,
    key: str = "exam",
    place: str | None = None,
    blind: bool = False,
    loading: bool = False,
    reserve_px: int = 0,
    calipers: Sequence[Mark] = (),
    pins: Sequence[Mark] = (),
    on_change: Callable[[list[Mark], list[Mark], dict[str, list[Mark]]], None] | None = None,
    report: bool = True,
    notes: Sequence[str] = (),
) -> bool:
    """Fill the rest of the window's height, less `reserve_px`, with the exam.

    Returns whether the exam has been painted and the controls have come to rest, which the viewer
    reports with a rerun: the moment to start slow work.

    The zoom and the marks belong to `place`, or without one to the exam with its name and details.
    While `blind`, the model is neither loaded nor run; `loading` then keeps the room for its scores.
    `on_change(calipers, pins, removed)` gets the whole lists and what this tab took out of each,
    perhaps more than once; pass back what was stored.
    `notes` are shown above the scores.
    """
    state = st.session_state.setdefault(f"{key}:viewer", {})
    content = fingerprint(exam)
    exam_id, case = place or content, None if blind else case_of(exam)
    subject = exam_id, content, case and case.model
    if state.get("subject") != subject:
        state.update(subject=subject, station=Station(exam.first_window(), case), shown=False, command=None)

    def save() -> None:
        marks = st.session_state[key].get("marks")  # a remount takes every entry away, which is a change too
        if on_change and marks and marks["exam"] == exam_id:
            try:
                on_change(marks["calipers"], marks["pins"], marks["removed"])
            except LynxError as error:  # without an acknowledgement, the browser sends them again
                state["unsaved"] = f"Calipers and pins are not saved yet. {error}"
            else:
                state.update(saved=marks["revision"], unsaved=None)

    data = {
        "key": key,
        "url": base_url(),
        "token": state["station"].token,
        "exam": exam_id,
        "blind": blind,
        "loading": loading,
        "reserve_px": reserve_px,
        "report": report,
        "notes": list(notes),
        "marks": {"calipers": list(calipers), "pins": list(pins)},
        "saves": on_change is not None,
        "saved": state.get("saved"),
        "unsaved": state.get("unsaved"),
        "command": state["command"],
        "options": OPTIONS,
    }
    told = _component()(
        key=key,
        data=[data],  # Streamlit would import pandas to search a bare dict, before the first trace
        on_marks_change=save,
        # These are read below instead: a callback is lost when a click cuts its run short.
        on_shown_change=lambda: None,
        on_inspect_change=lambda: None,
    )
    state["shown"] |= told.get("shown") == state["station"].token
    wanted = told.get("inspect")
    if case and wanted and wanted["exam"] == exam_id and wanted != state.get("inspected"):
        from dashboard.viewer.inspector import inspect_beat  # it imports torch

        state["inspected"] = wanted
        inspect_beat(case, probes.Probe(**wanted["probe"]), wanted["lead"], wanted["beat"], wanted["label"])
    return bool(state["shown"])


def show(probe: probes.Probe | None = None, attribution: str | None = None, key: str = "exam") -> None:
    """From a widget's callback: put a probe, or a label's attribution, on the sheet and scroll to it."""
    command = {"id": uuid4().hex, "probe": probe and probe.to_dict(), "attribution": attribution}
    st.session_state.setdefault(f"{key}:viewer", {})["command"] = command
    st.rerun()  # the widget may belong to a fragment that does not hold the viewer
