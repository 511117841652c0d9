"""What one viewer in one browser tab is allowed to ask for."""

from __future__ import annotations

import secrets
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from lynx.errors import LynxError
from lynx.exam import Exam

if TYPE_CHECKING:
    from lynx.case import Case

# The tab's session holds the only strong reference, so a token ends with its exam or its session.
_OPEN: WeakValueDictionary[str, Station] = WeakValueDictionary()


@dataclass(eq=False)
class Station:
    """Only a page that has admitted the reader makes one, and its token is the key to the routes."""

    exam: Exam
    case: Case | None  # None while the reader is blind: there is then nothing of the model to leak
    token: str = field(default_factory=secrets.token_urlsafe)
    probe: dict[str, Any] = field(default_factory=dict)  # of the last frame that was asked for
    report: tuple[str, Any] | None = None  # the last one, so that a PDF and its JSON twin are of one issue

    def __post_init__(self) -> None:
        _OPEN[self.token] = self

    def revealed(self) -> Case:
        if self.case is None:
            raise LynxError("The model is hidden until the first read is committed.")
        return self.case


def find(token: str) -> Station:
    if station := _OPEN.get(token):
        return station
    raise LynxError("This exam is no longer open. Reload the page if it does not come back.")
