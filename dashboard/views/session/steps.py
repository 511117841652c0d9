"""Taking the steps that the read form sends through its outbox."""

from __future__ import annotations

import hashlib
from typing import Any

import streamlit as st

from dashboard.cases import case_of
from dashboard.viewer.outbox import Step
from dashboard.views.session import place, scoring
from lynx.case import Case
from lynx.errors import LynxError
from lynx.exam import Exam
from lynx.model.interface import Model
from lynx.review.names import Refused
from lynx.review.participant import Participant
from lynx.review.record import ADJUDICATOR, Assessment, Read
from lynx.review.scoring import assessment_of
from lynx.review.session_exam import SessionExam
from lynx.review.worklist import next_unsigned
from lynx.waves.corrections import Corrections


def refusals(person: Participant) -> dict[int, str]:
    """By exam, why its last step was not taken. Sending that again would not help."""
    return st.session_state.setdefault(f"{place.tab_key(person)}:refusals", {})


def corrected_case(recording: Exam, model: Model, draft: Read) -> Case:
    return case_of(recording, model, Corrections.from_dict(draft.corrections))


def basis(exam: SessionExam, model: Assessment) -> str:
    """Stands for what a signature answers: the model's result and, for an adjudicator, the readers' reads."""
    reads = [review.history[-1].sha256 for review in exam.readings if exam.role == ADJUDICATOR]
    shown = model.model_sha256, model.calls, model.withheld, [alert["code"] for alert in model.alerts], reads
    return hashlib.sha256(repr(shown).encode()).hexdigest()


def take(person: Participant, step: Step) -> None:
    number, kind, refused = step["number"], step["kind"], refusals(person)
    refused.pop(number, None)
    try:
        if kind == "edit":
            _edit(person, number, step["id"], step["before"], step["after"])
        elif kind == "discard":
            person.discard(number, step["id"])
        elif kind in ("commit", "commit_and_sign", "sign", "amend"):
            _freeze(person, step)
        else:
            _move(person, number, kind)
    except Refused as error:
        refused[number] = str(error)


def _read(entries: dict[str, Any]) -> Read:
    return Read(**{name: value for name, value in entries.items() if name != "reason"})


def _edit(
    person: Participant, number: int, token: str, before: dict[str, Any], after: dict[str, Any]
) -> None:
    if _read(before) != _read(after):
        person.edit(number, token, _read(before), _read(after))
    if before["reason"] != after["reason"]:
        person.edit_reason(number, f"{token}-reason", before["reason"], after["reason"])


def _freeze(person: Participant, step: Step) -> None:
    kind, number, shown = step["kind"], step["number"], _read(step["shown"])
    person.session = person.store.session(person.session.id)  # its model may have changed since the last run
    if isinstance(model := scoring.session_model(person), str):
        raise LynxError(model)
    exam = person.exam(number)
    seen = assessment_of(corrected_case(person.recording(number), model, person.review(exam).draft))
    if kind.startswith("commit"):
        person.commit(number, step["id"], shown, seen)
        if kind == "commit" or not person.exam(number).agreed:
            return
    elif step["basis"] != basis(exam, seen):
        raise Refused("The model's result or a reader's read has just changed. Look again, and then sign.")
    person.sign(number, f"{step['id']}-sign", shown, seen, step["shown"]["reason"], step["heeded"])
    if step["goes_on"]:
        _move(person, number, "unsigned")


def _move(person: Participant, number: int, where: str) -> None:
    session_id = person.session.id
    if place.current() != (session_id, number):
        return  # the step was sent again after it had taken effect
    queue = place.queue(person)
    if where == "unsigned":
        target = next_unsigned(queue, number, person.finished_numbers())
        place.go(session_id, target, None if target else "Every exam in this list is signed.")
    elif where in ("next", "previous") and number in queue:
        place.go(session_id, queue[(queue.index(number) + (1 if where == "next" else -1)) % len(queue)])
    else:
        place.go(session_id)
