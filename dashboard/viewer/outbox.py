"""How a component hands over the work of a reader. static/outbox.js is the half in the browser.

The browser sends each step again until it is acknowledged here, which happens only once it is stored. So a
dropped connection, a reload, a restart or a full disk delays a step but loses none. After a reload or a
restart a step may arrive a second time, and taking it again must change nothing.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import streamlit as st

from lynx.errors import LynxError

Step = dict[str, Any]  # as the component posted it, with an "id"


@dataclass(frozen=True)
class Outbox:
    """Steps are taken only at the address to which they were posted, such as one reader's session."""

    address: str

    def reply(self) -> dict[str, Any]:
        """For the component's data, where `Outbox.connect` reads it."""
        return st.session_state.setdefault(
            f"outbox:{self.address}", {"address": self.address, "acknowledged": [], "failure": None}
        )

    def receive(self, key: str, take: Callable[[Step], None]) -> None:
        """Take in order the new steps of the component with that key, from its `on_outbox_change`.

        If `take` raises a `LynxError`, that step and those after it wait, and the reader is told why.
        """
        reply, sent = self.reply(), st.session_state.get(key, {}).get("outbox")
        if not sent or sent["address"] != self.address:
            return
        # The browser has dropped the steps that it no longer sends, so they can be forgotten.
        reply["acknowledged"] = [step["id"] for step in sent["steps"] if step["id"] in reply["acknowledged"]]
        reply["failure"] = None
        try:
            for step in sent["steps"]:
                if step["id"] not in reply["acknowledged"]:
                    take(step)
                    reply["acknowledged"].append(step["id"])
        except LynxError as error:
            reply["failure"] = str(error)
