"""The read form under the sheet. What it sends back goes to steps.py."""

from __future__ import annotations

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from dashboard.views.session import place, steps
from lynx.audit.words import LABEL_NAMES
from lynx.labels import LABELS
from lynx.review.case_file import CaseFile
from lynx.review.desk import Desk
from lynx.review.names import MODEL
from lynx.review.record import ADJUDICATOR, MAX_NOTE_CHARS, VERDICT_OF, Assessment, Review, error_classes

TITLES = (
    "First-degree AV block",
    "Complete RBBB",
    "Complete LBBB",
    "Sinus bradycardia ≤50/min",
    "Atrial fibrillation",
    "Sinus tachycardia ≥100/min",
)
# The labels that each digit marks. Three findings can coexist only as AV block with a bundle-branch block
# and a sinus rate, so with the last two digits no read needs more than two.
DIGITS = [*([label] for label in LABELS), ["1dAVb", "RBBB"], ["1dAVb", "LBBB"]]
BASE_PX, LINE_PX = 100, 21
KEY = "session_form"


def _source(name: str) -> str:
    return (Path(__file__).with_name("static") / name).read_text(encoding="utf-8")


# Streamlit loads a component's code from a blob, which cannot import a sibling, so the two are joined.
_form = st.components.v2.component(
    "lynx_read_form",
    html=_source("form.html"),
    css=_source("form.css"),
    js=_source("cards.js") + _source("form.js"),
)


def height_px(file: CaseFile) -> int:
    """As low as it can be, because the sheet gets the rest of the window."""
    lines = (not file.blind) + bool(file.reference) + len(file.readings) * (file.role == ADJUDICATOR)
    return BASE_PX + LINE_PX * lines


def show(desk: Desk, file: CaseFile, model: Assessment | None, queue: list[int], signed: set[int]) -> None:
    """`model` is None while the exam is blind."""
    review = desk.review(file)
    reply = steps.last_reply(desk)
    data = {
        "seat": place.seat(desk),
        "number": file.number,
        "title": file.title,
        "reader": desk.reader.name,
        "logged_in": desk.reader.verified,
        "progress": f"{len(signed.intersection(queue))} of {len(queue)} signed",
        "stage": "blind" if file.blind else "signed" if review.final else "open",
        "adjudicating": file.role == ADJUDICATOR,
        "draft": asdict(review.draft.opinion()),
        "signed": review.latest and asdict(review.read.opinion()),
        "labels": [
            _label(label, title, file, review, model) for label, title in zip(LABELS, TITLES, strict=True)
        ],
        "digits": DIGITS,
        "touched": file.own is not None,
        "flagged": bool(model and model.flags),
        "model": model and model.model_sha256,
        "scored": bool(model and model.answers),
        "remark": reply.refusals.get(file.number, ""),
        "acknowledged": reply.acknowledged,
        "failure": reply.failure,
        "max_note": MAX_NOTE_CHARS,
        "height": height_px(file),
    }
    _form(key=KEY, data=data, on_outbox_change=partial(_on_outbox, desk, _due()))


def _due() -> list[Desk]:
    """The desk at which steps have arrived and are still to be taken, if any."""
    return st.session_state.setdefault("session_due", [])


def _on_outbox(desk: Desk, due: list[Desk]) -> None:
    due[:] = [desk]  # before any use of st.session_state, at which a newer rerun can end this one
    take_steps()


def take_steps() -> None:
    """Also for the start of each run: Streamlit does not repeat a callback that a rerun has cut short."""
    if due := _due():
        steps.receive(due[0], st.session_state.get(KEY, {}).get("outbox"))
        due.clear()


def _label(
    label: str, title: str, file: CaseFile, review: Review, model: Assessment | None
) -> dict[str, Any]:
    card: dict[str, Any] = {"key": label, "title": title, "name": LABEL_NAMES[label]}
    if model is None:
        return card
    for party, answers in (("model", model.answers), ("reference", file.reference or {})):
        card[party] = VERDICT_OF[answers[label]] if label in answers else None
    if review.first:
        card["first"] = review.first.read.diagnosis.get(label)
    if file.role == ADJUDICATOR:
        said = {other.reader: _course(other, label) for other in file.readings}
        said[MODEL] = card["model"] or "no score"
        claims = file.claims(model)[label]
        card["parties"] = [
            {"name": name, "said": words, "claims": [VERDICT_OF[yes] for yes in claims.get(name, ())]}
            | {"classes": error_classes(name)}
            for name, words in said.items()
        ]
    return card


def _course(review: Review, label: str) -> str:
    """A reader's verdict, with the blind one before it if that was different."""
    verdicts = (
        signed.read.diagnosis.get(label, "unreadable") for signed in (review.first, review.latest) if signed
    )
    return " → ".join(dict.fromkeys(verdicts))
