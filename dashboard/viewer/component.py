"""Put the viewer on a page."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import cache
from typing import TYPE_CHECKING, Any
from uuid import uuid4

import streamlit as st

from dashboard.cases import case_of, fingerprint
from dashboard.viewer.marks import Edit, Marks
from dashboard.viewer.outbox import Outbox, Step
from dashboard.viewer.scripts import STATIC, base_url, importing
from dashboard.viewer.station import Station
from lynx import sheet
from lynx.audit.words import SHORT_NAMES
from lynx.exam import LEADS, Exam
from lynx.probes import probe as probes

if TYPE_CHECKING:
    from dashboard.navigation import Openable
    from lynx.model.ensemble import Model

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


@cache
def _component() -> Callable[..., Any]:
    return st.components.v2.component(
        "lynx_viewer",
        html=(STATIC / "viewer.html").read_text("utf-8"),
        css=(STATIC / "viewer.css").read_text("utf-8"),
        js=importing("default: mount", "main.js") + "export default mount;",
    )


def viewer(
    exam: Exam,
    *,
    key: str = "exam",
    place: str | None = None,
    blind: bool = False,
    loading: bool = False,
    reserve_px: int = 0,
    model: Model | None = None,
    second_model: Model | None = None,
    marks: Marks | None = None,
    on_edit: Callable[[Edit], None] | None = None,
    others: Sequence[Openable] = (),
    study_code: str | None = None,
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
    exam_id, case = place or content, None if blind else case_of(exam, model)
    subject = exam_id, content, case and case.model
    if state.get("subject") != subject:
        state.update(subject=subject, station=Station(exam.first_window(), case), shown=False, command=None)

    outbox, marks = Outbox(f"viewer {exam_id}"), marks or Marks(tuple(calipers), tuple(pins))

    def take(step: Step) -> None:
        edit = Edit(step["id"], step["kind"], step["before"], step["after"])
        if on_edit:
            on_edit(edit)
        elif on_change:
            state["marks"] = now = edit.apply(state["marks"])
            removed = {"calipers": [], "pins": []} | {edit.kind: [edit.before] if edit.before else []}
            on_change(list(now.calipers), list(now.pins), removed)

    state["marks"] = marks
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
        "marks": asdict(marks),
        "outbox": outbox.reply(),
        "command": state["command"],
        "options": OPTIONS,
    }
    told = _component()(
        key=key,
        data=[data],  # Streamlit would import pandas to search a bare dict, before the first trace
        on_outbox_change=lambda: outbox.receive(key, take),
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
