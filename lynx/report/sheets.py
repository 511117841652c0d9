"""The ECG sheets of a report: the recording, the attribution painted on it, and pinned probes."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from reportlab.lib.units import mm
from reportlab.platypus import Flowable, PageBreak

from lynx.audit.words import SHORT_NAMES, percent
from lynx.exam import LEADS, Exam
from lynx.labels import LABELS, sigmoid
from lynx.report import words
from lynx.report.ecg import HEADROOM_MM, Ecg
from lynx.report.text import HEADING, MUTED, TITLE, bold, notice, para, table, tinted
from lynx.report.twin import Json, unpack
from lynx.sheet import MODEL_FILTER, Settings, displayed, lay_out
from lynx.text import MEASUREMENTS
from lynx.waves.filter import FS

FULL_PAGE_MM, PIN_MM = 165, 130
MODEL_VIEW = Settings(display_filter=MODEL_FILTER)
SMALL_GAIN = Settings(gain_mm_mv=5, display_filter="baseline")
PIN_MEASUREMENTS = ("heart_rate_bpm", "pr_ms", "qrs_ms", "qt_ms")


def recorded(content: Json, exam: Exam, settings: Settings, height_mm: float, page: int = 0) -> Ecg:
    mv, fs = displayed(exam, settings.display_filter)
    sheet = lay_out(exam, settings, height_mm=height_mm, page=page)
    return Ecg(sheet, mv, fs, stamp="SYNTHETIC" if exam.synthetic else "", calipers=content["calipers"])


def further_sheets(content: Json, exam: Exam, front: Ecg) -> list[Flowable]:
    """The sheet as the reader had set it, and one at half gain if page 1 cuts off a lead."""
    wanted = {Settings(**content["sheet"]): "The ECG with the reader's display settings"}
    if front.off_paper():
        wanted.setdefault(SMALL_GAIN, "The ECG at half gain, because page 1 cuts off part of it")
    wanted.pop(Settings(), None)
    story: list[Flowable] = []
    for settings, title in wanted.items():
        for page in range(lay_out(exam, settings).pages):
            story += [PageBreak(), para(title, TITLE), recorded(content, exam, settings, FULL_PAGE_MM, page)]
    return story


def painted(content: Json, exam: Exam, label: str, room: float) -> Ecg:
    ecg = recorded(content, exam, MODEL_VIEW, room / mm - HEADROOM_MM)
    legend = "Orange dots raise the score, blue rings lower it; larger is stronger"
    return replace(ecg, calipers=(), attribution=unpack(content["attribution_maps"][label]), remarks=[legend])


def pinned_probes(content: Json, exam: Exam) -> list[Flowable]:
    story: list[Flowable] = []
    for number, pin in enumerate(content["pins"], 1):
        title = f"Pinned probe {number}, SIMULATED: {pin['description']}"
        if pin["infeasible"]:
            story += [para(title, HEADING), notice(f"It could not be run. {pin['infeasible']}")]
        else:
            story += [PageBreak(), para(title, TITLE), _outcome(content, pin), _simulated(pin, exam)]
    return story


def _simulated(pin: Json, exam: Exam) -> Ecg:
    mv = unpack(pin["trace"])
    dropped = [lead for lead in LEADS if lead not in pin["probe"].get("leads", LEADS)]
    settings = replace(MODEL_VIEW, rhythm_lead=next(x for x in ("II", "V1", *LEADS) if x not in dropped))
    sheet = lay_out(exam, settings, height_mm=PIN_MM, simulated_s=mv.shape[1] / FS)
    remarks = {
        "All of it was scored": sheet.pages > 1,
        "Shaded: deleted": any(pin["deleted_s"]),
        "Grey: dropped": dropped,
    }
    shown = [remark for remark, applies in remarks.items() if applies]
    return Ecg(
        sheet, mv, FS, "SIMULATED: not a recording", shown, deleted_s=pin["deleted_s"], dropped=dropped
    )


def _outcome(content: Json, pin: Json) -> Flowable:
    """Each measurement and score of the edited trace under its intact value."""
    states = {"As recorded": content, "Simulated": pin}
    measured = [
        [name, *(words.whole(state["measurements"][field]) for field in PIN_MEASUREMENTS)]
        for name, state in states.items()
    ]
    scored = [[_score(state, label) for label in LABELS] for state in states.values()]
    if len(pin["seed_logits"]) > 1:
        seeds = sigmoid(np.array(pin["seed_logits"])).T
        measured.append([tinted("Its seeds", MUTED), *[""] * len(PIN_MEASUREMENTS)])
        scored.append([tinted(" ".join(map(percent, row)), MUTED) for row in seeds])
    names = (f"{MEASUREMENTS[field].name}, {MEASUREMENTS[field].unit}" for field in PIN_MEASUREMENTS)
    header = ["", *names, *(SHORT_NAMES[label] for label in LABELS)]
    rows = [left + right for left, right in zip(measured, scored, strict=True)]
    return table(header, rows, [22, *[16] * 4, *[29] * 6], numeric=range(1, len(header)), shaded=[1])


def _score(state: Json, label: str) -> str:
    text = percent(state["probabilities"][label])
    return bold(f"CALLED {text}") if label in state["calls"] else text
