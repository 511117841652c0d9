"""The read form under the sheet. What it sends back goes to steps.py."""

from __future__ import annotations

from dataclasses import asdict
from functools import cache, partial
from pathlib import Path
from typing import Any

import streamlit as st

from dashboard.viewer.outbox import Outbox
from dashboard.viewer.scripts import importing
from dashboard.views.session import place, steps
from lynx.labels import FAST_BPM, LABELS, SLOW_BPM, Label, Labels
from lynx.review import ruling
from lynx.review.names import MODEL
from lynx.review.participant import Participant
from lynx.review.record import (
    ADJUDICATOR,
    MAX_NOTE_CHARS,
    OTHER_FINDINGS,
    VERDICT_OF,
    Assessment,
    Read,
    Review,
    error_classes,
)
from lynx.review.session_exam import SessionExam

KEY = "session_form"
USUAL_HEIGHT_PX = 135  # until the form has measured itself
# A reader marks these by their definitions, so the card must state them in the little room that it has.
TITLES = {
    "RBBB": "Complete RBBB",
    "LBBB": "Complete LBBB",
    "SB": f"Sinus bradycardia ≤{SLOW_BPM}/min",
    "ST": f"Sinus tachycardia ≥{FAST_BPM}/min",
}
# Three of the six can coexist only as AV block with a bundle-branch block and a sinus rate, so with these
# two keys no read needs more than two.
COMBINATIONS = {"7": ["1dAVb", "RBBB"], "8": ["1dAVb", "LBBB"]}


@cache
def _component() -> Any:
    def source(name: str) -> str:
        return (Path(__file__).with_name("static") / name).read_text(encoding="utf-8")

    # Streamlit loads a component's code from a blob, which cannot import a sibling, so they are joined.
    scripts = [
        importing("Outbox", "outbox.js"),
        importing("shortcut", "keys.js"),
        importing("element", "dom.js"),
    ]
    scripts += map(source, ("cards.js", "keyboard.js", "form.js"))
    return st.components.v2.component(
        "lynx_read_form", html=source("form.html"), css=source("form.css"), js="".join(scripts)
    )


def show(person: Participant, exam: SessionExam, model: Assessment | None, progress: str) -> None:
    """`model` is None while the exam is blind."""
    review, labels = person.review(exam), person.session.labels
    keys, key_help = label_keys(labels)
    data = {
        "outbox": _outbox(person).reply(),
        "place": place.exam_key(person, exam.number),
        "number": exam.number,
        "title": exam.title,
        "reader": person.reader.name,
        "progress": progress,
        "stage": "blind" if exam.blind else "signed" if review.final else "open",
        "adjudicating": exam.role == ADJUDICATOR,
        "draft": _entries(review.draft, review.reason),
        "signed": review.latest and _entries(review.read, ""),
        "signatures": len(review.history),
        "unsigned_changes": review.has_unsigned_changes,
        "labels": [_card(label, exam, review, model) for label in labels.values()],
        "keys": list(keys.items()),
        "key_help": key_help,
        "other_findings": list(OTHER_FINDINGS.items()),
        "touched": exam.own is not None,
        "urgent_alerts": ", ".join(a["name"] for a in model.alerts if a["urgent"]) if model else "",
        "flagged": bool(model and model.flags),
        "scored": bool(model and model.probabilities),
        "basis": model and steps.basis(exam, model),
        "unsettled": _unsettled(exam, labels),
        "remark": steps.refusals(person).get(exam.number, ""),
        "max_note": MAX_NOTE_CHARS,
    }
    _component()(key=KEY, data=data, on_outbox_change=partial(_on_outbox, person, _due()))


def label_keys(labels: Labels) -> tuple[dict[str, list[str]], str]:
    """The labels that each run of digits marks, and a line that says so."""
    digits = len(str(len(labels)))
    keys = {f"{number:0{digits}}": [label] for number, label in enumerate(labels, 1)}
    span = "-".join(dict.fromkeys([min(keys), max(keys)]))
    if set(labels) == set(LABELS):
        return keys | COMBINATIONS, f"{span}: a finding. 7, 8: AV block with RBBB, LBBB. With Shift: unsure."
    return keys, f"{span}: a finding. With Shift: unsure."


def _outbox(person: Participant) -> Outbox:
    return Outbox(f"form {place.tab_key(person)}")


def _due() -> list[Participant]:
    """The person whose steps have arrived and are still to be taken, if any."""
    return st.session_state.setdefault("session_due", [])


def _on_outbox(person: Participant, due: list[Participant]) -> None:
    due[:] = [person]  # before any use of st.session_state, at which a newer rerun can end this one
    take_steps()


def take_steps() -> None:
    """Also for the start of each run: Streamlit does not repeat a callback that a rerun has cut short."""
    if due := _due():
        _outbox(due[0]).receive(KEY, partial(steps.take, due[0]))
        due.clear()


def _entries(read: Read, reason: str) -> dict[str, Any]:
    return asdict(read.opinion()) | {"reason": reason}


def _unsettled(exam: SessionExam, labels: Labels) -> str:
    """Why an adjudicator's signature does not settle the exam."""
    if not (exam.adjudication and exam.awaits_own_ruling):
        return ""
    if later := ruling.reopening(exam.reviews):
        return f"{later[0].reader} has signed since the ruling, so this exam needs adjudication again."
    unsure = ", ".join(labels[key].short for key in exam.adjudication.read.unsure)
    return f"This exam still needs adjudication, because the ruling leaves unsure: {unsure}."


def _card(label: Label, exam: SessionExam, review: Review, model: Assessment | None) -> dict[str, Any]:
    key = label.key
    card: dict[str, Any] = {"key": key, "title": TITLES.get(key, label.name), "name": label.name}
    if model is None:
        return card
    for who, answers in (("model", model.answers), ("reference", exam.reference)):
        card[who] = VERDICT_OF[answers[key]] if key in answers else None
    card["model_said"] = card["model"] or "no score"
    if model.probabilities and key in model.withheld:
        card["model_said"] = f"withheld at {label.percent(model.probabilities[key])}"
        reason = model.withheld[key]  # which the viewer gives in full
        card["withheld"] = ", ".join(alert["name"] for alert in model.alerts if alert["text"] in reason)
    if review.first:
        card["first"] = review.first.read.diagnosis.get(key)
    if exam.role == ADJUDICATOR:
        said = {other.reader: _course(other, key) for other in exam.readings} | {MODEL: card["model_said"]}
        claims = exam.claims(key, model)
        card["opinions"] = [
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
