"""Put the viewer on a page."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import cache
from typing import TYPE_CHECKING, Any
from uuid import uuid4

import streamlit as st

from dashboard.cases import fingerprint
from dashboard.models import current as current_model
from dashboard.viewer.marks import Edit, Marks
from dashboard.viewer.open_exam import OpenExam
from dashboard.viewer.outbox import Outbox
from dashboard.viewer.scripts import STATIC, base_url, importing
from lynx import sheet
from lynx.exam import LEADS, Exam
from lynx.probes import probe as probes
from lynx.waves.corrections import BOUNDARIES

if TYPE_CHECKING:
    from dashboard.exam_list import Openable
    from lynx.model.interface import Model

OPTIONS = {
    "defaults": asdict(sheet.Settings()),
    "settings": {
        "layout": [(name, name.replace("x", "×")) for name in sheet.LAYOUTS],
        "speed_mm_s": [(speed, speed) for speed in sheet.SPEEDS_MM_S],
        "gain_mm_mv": [(gain, gain) for gain in sheet.GAINS_MM_MV],
        "display_filter": list(sheet.FILTERS.items()),
        "rhythm_lead": [(lead, f"Strip {lead}") for lead in LEADS],
    },
    "boundaries": list(BOUNDARIES.items()),
    "region_edits": [("delete", "Delete"), ("normal", "Make normal")],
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
        css="".join(
            (STATIC / f"{part}.css").read_text("utf-8") for part in ("viewer", "readout", "check", "narrow")
        ),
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
    marks_of: Callable[[Exam], Marks] | None = None,
    report: bool = True,
    notes: Sequence[str] = (),
) -> bool:
    """Fill the rest of the window's height, less `reserve_px`, with the exam.

    Returns whether the exam has been painted, which the viewer reports with a rerun: the moment to start
    slow work.

    The zoom and the marks belong to `place`, or without one to the exam with its name and details.
    While `blind`, nothing is analysed and no model is loaded; `loading` then keeps the room for the scores.
    `on_edit` is to store `edit.apply(stored)`, and the page to pass that back as `marks`.
    The `others` can be laid over the median beats, each with the corrections that `marks_of` gives for it
    (in any thread). The `notes` are shown above the measurements.
    """
    state = st.session_state.setdefault(f"{key}:viewer", {})
    content = fingerprint(exam)
    exam_id = place or content
    models = () if blind else tuple(filter(None, [model or current_model(), second_model]))
    if state.get("subject") != (subject := (exam_id, content, models)):
        state.update(subject=subject, opened=OpenExam(exam, models), shown=False, command=None)
    opened: OpenExam = state["opened"]
    opened.others, opened.marks_of = others, marks_of
    outbox = Outbox(f"viewer {exam_id}")

    def receive() -> None:
        if on_edit:  # or the edits wait in the browser for a viewer that can store them
            outbox.receive(key, lambda it: on_edit(Edit(it["id"], it["kind"], it["before"], it["after"])))

    data = {
        "key": key,
        "url": base_url(),
        "token": opened.token,
        "exam": exam_id,
        "blind": blind,
        "loading": loading,
        "reserve_px": reserve_px,
        "report": report,
        "study_code": exam.study_code if report and models else None,
        "models": " ".join(model.sha256 for model in models),
        "has_others": bool(models and len(others)),
        "notes": list(notes),
        "marks": asdict(marks or Marks()),
        "outbox": outbox.reply(),
        "command": state["command"],
        "options": OPTIONS,
    }
    told = _component()(
        key=key,
        data=[data],  # Streamlit would import pandas to search a bare dict, before the first trace
        on_outbox_change=receive,
        # These are read below instead: a callback is lost when a click cuts its run short.
        on_shown_change=lambda: None,
        on_inspect_change=lambda: None,
    )
    state["shown"] |= told.get("shown") == opened.token
    wanted = told.get("inspect")
    if models and wanted and wanted["exam"] == exam_id and wanted != state.get("inspected"):
        from dashboard.viewer.inspector import inspect_beat  # it imports torch

        state["inspected"] = wanted
        graphs = [case for case in opened.cases(wanted["corrections"]) if case.has_graph]
        case = graphs[min(wanted["model"], len(graphs) - 1)]
        inspect_beat(case, probes.Probe(**wanted["probe"]), wanted["lead"], wanted["beat"], wanted["label"])
    return bool(state["shown"])


def show(
    probe: probes.Probe | None = None, attribution: str | None = None, key: str = "exam", model: int = 0
) -> None:
    """From a widget's callback: put a probe, or a label's attribution, on the sheet and scroll to it.

    `model` is 1 for a label of the second model.
    """
    explained = attribution and {"model": model, "label": attribution}
    command = {"id": uuid4().hex, "probe": probe and probe.to_dict(), "explained": explained}
    st.session_state.setdefault(f"{key}:viewer", {})["command"] = command
    st.rerun()  # the widget may belong to a fragment that does not hold the viewer
