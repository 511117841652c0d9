"""Taking the steps that the read form sends.

The browser keeps each step in an outbox and sends it again until it is acknowledged here, which happens
only once it is on the disk. So a dropped connection, a restart or a full disk delays a step but loses none.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from dashboard.cases import case_of
from dashboard.views.session import place
from lynx.errors import LynxError
from lynx.review.desk import Desk
from lynx.review.names import Refused
from lynx.review.record import Read
from lynx.review.scoring import assessment_of
from lynx.review.worklist import next_unsigned

Step = dict[str, Any]


@dataclass
class Reply:
    acknowledged: list[str] = field(default_factory=list)
    refusals: dict[int, str] = field(default_factory=dict)  # by exam; sending these again would not help
    failure: str | None = None  # why the steps that are not acknowledged have to wait


def last_reply(desk: Desk) -> Reply:
    """A step that leaves the form is acknowledged only when the reader comes back to that session."""
    return st.session_state.get(f"{place.seat(desk)}:reply", Reply())


def receive(desk: Desk, outbox: dict[str, Any] | None) -> None:
    if not outbox or outbox["seat"] != place.seat(desk):
        return
    done = last_reply(desk).acknowledged
    if all(step["id"] in done for step in outbox["steps"]):
        return
    reply = Reply()
    for step in outbox["steps"]:
        try:
            if step["id"] not in done:
                _take(desk, step)
        except Refused as error:
            reply.refusals[step["number"]] = str(error)
        except LynxError as error:
            reply.failure = str(error)
            break
        reply.acknowledged.append(step["id"])
    st.session_state[f"{place.seat(desk)}:reply"] = reply


def _take(desk: Desk, step: Step) -> None:
    if step["kind"] == "edit":
        desk.edit(step["number"], step["id"], Read(**step["before"]), Read(**step["after"]))
    elif step["kind"] in ("commit", "commit_and_sign", "sign", "amend"):
        _freeze(desk, step)
    else:
        _move(desk, step["number"], step["kind"])


def _freeze(desk: Desk, step: Step) -> None:
    kind, number, shown = step["kind"], step["number"], Read(**step["shown"])
    seen = assessment_of(case_of(desk.recording(number)))
    if kind.startswith("commit"):
        desk.commit(number, step["id"], shown, seen)
        if kind == "commit" or not desk.file(number).agreed:
            return
    elif step["model"] != seen.model_sha256:
        raise Refused("The model changed before this was signed. Look at its calls, and sign again.")
    desk.sign(number, f"{step['id']}-sign", shown, seen, step.get("reason", ""))
    if kind != "amend":
        _move(desk, number, "unsigned")


def _move(desk: Desk, number: int, where: str) -> None:
    if place.current() != (desk.session.id, number):
        return  # the step was sent again after it had taken effect
    queue = place.queue(desk)
    if where == "unsigned":
        target = next_unsigned(queue, number, desk.signed_numbers())
        place.go(desk.session.id, target, None if target else "Every exam in this list is signed.")
    elif where in ("next", "previous") and number in queue:
        place.go(desk.session.id, queue[(queue.index(number) + (1 if where == "next" else -1)) % len(queue)])
    else:
        place.go(desk.session.id)
