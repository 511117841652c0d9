"""The read form under the sheet, and the saving of what it sends.

The browser keeps each step in an outbox and sends it again until it is acknowledged here, which happens
only once it is on the disk. So a dropped connection, a restart or a full disk delays a step but loses none.
"""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import Any

import streamlit as st

from dashboard.cases import case_of, current_model
from dashboard.views import session_place
from lynx.errors import LynxError
from lynx.exam import LABEL_NAMES, LABELS
from lynx.review.case_file import CaseFile
from lynx.review.desk import Desk
from lynx.review.record import (
    ABSENT,
    ADJUDICATOR,
    MAX_NOTE_CHARS,
    MODEL,
    PRESENT,
    Assessment,
    Read,
    Refused,
    Review,
    error_classes,
)
from lynx.review.scoring import assess
from lynx.review.worklist import next_unsigned

TITLES = (
    "First-degree AV block",
    "Complete RBBB",
    "Complete LBBB",
    "Sinus bradycardia ≤50/min",
    "Atrial fibrillation",
    "Sinus tachycardia ≥100/min",
)
BASE_PX, LINE_PX = 100, 21
KEY = "session_form"


def _source(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


# Streamlit loads a component's code from a blob, which cannot import a sibling, so the two are joined.
_form = st.components.v2.component(
    "lynx_read_form",
    html=_source("session_form.html"),
    css=_source("session_form.css"),
    js=_source("session_cards.js") + _source("session_form.js"),
)


def height_px(file: CaseFile) -> int:
    """As low as it can be, because the sheet gets the rest of the window."""
    lines = (not file.blind) + bool(file.reference) + len(file.readings) * (file.role == ADJUDICATOR)
    return BASE_PX + LINE_PX * lines


def form(desk: Desk, file: CaseFile, model: Assessment | None, queue: list[int], signed: set[int]) -> None:
    """`model` is None while the exam is blind."""
    review = desk.review(file)
    reply = st.session_state.get(_reply_key(desk), {})
    data = {
        "seat": session_place.seat(desk),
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
        "touched": file.own is not None,
        "flagged": bool(model and model.flags),
        "model": model and model.model_sha256,
        "scored": bool(model and model.answers),
        "remark": reply["message"] if reply.get("number") == file.number else "",
        "acknowledged": reply.get("acknowledged", []),
        "failure": reply.get("failure"),
        "max_note": MAX_NOTE_CHARS,
        "height": height_px(file),
    }
    _form(key=KEY, data=data, on_outbox_change=lambda: _receive(desk))


def _label(
    label: str, title: str, file: CaseFile, review: Review, model: Assessment | None
) -> dict[str, Any]:
    card: dict[str, Any] = {"key": label, "title": title, "name": LABEL_NAMES[label]}
    if model is None:
        return card
    card |= {"model": _word(model.answers.get(label)), "reference": _word((file.reference or {}).get(label))}
    if review.first:
        card["first"] = review.first.read.diagnosis.get(label)
    if file.role == ADJUDICATOR:
        said = {other.reader: _course(other, label) for other in file.readings} | {
            MODEL: card["model"] or "no score"
        }
        claims = file.claims(model)[label]
        card["parties"] = [
            {"name": name, "said": words, "claims": [_word(yes) for yes in claims.get(name, ())]}
            | {"classes": error_classes(name)}
            for name, words in said.items()
        ]
    return card


def _word(answer: bool | None) -> str | None:
    return None if answer is None else PRESENT if answer else ABSENT


def _course(review: Review, label: str) -> str:
    """A reader's verdict, with the blind one before it if that was different."""
    steps = (
        signed.read.diagnosis.get(label, "unreadable") for signed in (review.first, review.latest) if signed
    )
    return " → ".join(dict.fromkeys(steps))


def _reply_key(desk: Desk) -> str:
    """A step that leaves the form is acknowledged only when the reader comes back to that session."""
    return f"{session_place.seat(desk)}:reply"


def _receive(desk: Desk) -> None:
    outbox = st.session_state[KEY].get("outbox") or {}
    if outbox.get("seat") != session_place.seat(desk):
        return
    earlier = st.session_state.get(_reply_key(desk), {})
    done = earlier.get("acknowledged", [])
    if all(step["id"] in done for step in outbox["steps"]):
        return
    reply: dict[str, Any] = {"acknowledged": []}
    for step in outbox["steps"]:
        try:
            if step["id"] not in done:
                _take(desk, step)
        except Refused as error:
            reply |= {"number": step["number"], "message": str(error)}
        except LynxError as error:
            reply["failure"] = str(error)
            break
        reply["acknowledged"].append(step["id"])
    st.session_state[_reply_key(desk)] = reply


def _take(desk: Desk, step: dict[str, Any]) -> None:
    kind, number, token = step["kind"], step["number"], step["id"]
    if kind == "edit":
        desk.edit(number, token, Read(**step["before"]), Read(**step["after"]))
    elif kind in ("commit", "commit_and_sign", "sign", "amend"):
        shown = Read(**step["shown"])
        seen = assess(case_of(desk.recording(number), current_model()))
        if kind.startswith("commit"):
            desk.commit(number, token, shown, seen)
        elif step["model"] != seen.model_sha256:
            raise Refused("The model changed before this was signed. Look at its calls, and sign again.")
        if kind in ("sign", "amend") or (
            kind == "commit_and_sign" and _all_agree(desk.file(number), shown, seen)
        ):
            desk.sign(number, f"{token}-sign", shown, seen, step.get("reason", ""))
            if kind != "amend":
                _move(desk, number, "unsigned")
    else:
        _move(desk, number, kind)


def _all_agree(file: CaseFile, read: Read, seen: Assessment) -> bool:
    """Whether the reveal holds nothing to think about."""
    return bool(read.answers) and read.answers == seen.answers and not seen.flags and not file.disagreements


def _move(desk: Desk, number: int, where: str) -> None:
    if session_place.current() != (desk.session.id, number):
        return  # the step was sent again after it had taken effect
    queue = session_place.queue(desk)
    if where == "unsigned":
        target = next_unsigned(queue, number, desk.signed_numbers())
        session_place.go(desk.session.id, target, None if target else "Every exam in this list is signed.")
    elif where in ("next", "previous") and number in queue:
        session_place.go(
            desk.session.id, queue[(queue.index(number) + (1 if where == "next" else -1)) % len(queue)]
        )
    else:
        session_place.go(desk.session.id)
