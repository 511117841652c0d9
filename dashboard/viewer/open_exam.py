"""An exam that one tab has open in a viewer, which is all that the tab may ask about."""

from __future__ import annotations

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from dashboard.cases import case_of
from dashboard.viewer.marks import Marks
from lynx.errors import LynxError
from lynx.exam import Exam
from lynx.waves.corrections import Corrections

if TYPE_CHECKING:
    from dashboard.exam_list import Openable
    from lynx.case import Case
    from lynx.model.interface import Model

# The tab's session holds the only strong reference, so a token ends with its exam or its session.
_OPEN: WeakValueDictionary[str, OpenExam] = WeakValueDictionary()


@dataclass(eq=False)
class OpenExam:
    """Only a page that has admitted the reader makes one, and its token is the key to the routes."""

    exam: Exam
    models: tuple[Model, ...]  # none while the reader is blind: there is then no analysis to leak
    others: Sequence[Openable] = ()  # which may be laid over its median beats
    marks_of: Callable[[Exam], Marks] | None = None  # what the reader has left on one of those
    token: str = field(default_factory=secrets.token_urlsafe)
    probe: dict[str, Any] = field(default_factory=dict)  # of the last frame that was asked for
    _other: tuple[Openable, Exam] | None = None

    def __post_init__(self) -> None:
        _OPEN[self.token] = self

    def cases(self, corrections: dict[str, Any]) -> list[Case]:
        """One for each model."""
        self._require_revealed()
        return [case_of(self.exam, model, Corrections.from_dict(corrections)) for model in self.models]

    def other_case(self, index: int, name: str) -> Case:
        """With the reader's corrections, and scored by the first model."""
        self._require_revealed()
        if not 0 <= index < len(self.others) or self.others[index].name != name:
            raise LynxError("That exam is no longer in the list.")
        source = self.others[index]
        if not self._other or self._other[0] is not source:
            self._other = source, source.read()
        exam = self._other[1]
        marks = self.marks_of(exam) if self.marks_of else Marks()
        return case_of(exam, self.models[0], Corrections.from_dict(marks.corrections))

    def _require_revealed(self) -> None:
        if not self.models:
            raise LynxError("The model is hidden until the first read is committed.")


def find(token: str) -> OpenExam:
    if found := _OPEN.get(token):
        return found
    raise LynxError("This exam is no longer open. Reload the page if it does not come back.")
