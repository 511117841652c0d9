"""What a store holds of a session, apart from its signals and its reviews."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lynx.exam import Exam
from lynx.labels import Labels
from lynx.model.shipped import DEFAULT_MODEL, EARLIER_DEFAULTS, FIRST_MODEL, SHIPPED_MODELS
from lynx.review.names import Reader


@dataclass(frozen=True)
class SessionModel:
    """The model that every reader of a session is shown. The default is one that is yet to be chosen."""

    labels: Labels = field(default_factory=Labels)
    name: str = ""
    sha256: str = ""
    path: str = DEFAULT_MODEL  # or a shipped model's name, since an upgrade may move its file

    @property
    def file(self) -> Path:
        return SHIPPED_MODELS.get(self.path) or Path(self.path)

    @property
    def key(self) -> str:
        """Under which its results are stored. Format 1 stored them, without alerts, under the bare hash."""
        scoring = json.dumps([self.sha256, self.labels.thresholds])
        return self.sha256 and hashlib.sha256(scoring.encode()).hexdigest()

    def to_json(self) -> str:
        return json.dumps(vars(self) | {"labels": self.labels.thresholds})

    @classmethod
    def from_json(cls, text: str) -> SessionModel:
        stored = json.loads(text)
        if not stored:  # format 1 did not say
            return cls(path=FIRST_MODEL)
        if stored["path"] == DEFAULT_MODEL:
            stored["path"] = EARLIER_DEFAULTS.get(stored["sha256"], DEFAULT_MODEL)
        return cls(**stored | {"labels": Labels(stored["labels"], stored["labels"])})


@dataclass(frozen=True)
class Session:
    id: str
    name: str
    blind: bool
    created_at: str
    maker: Reader
    model: SessionModel

    @property
    def labels(self) -> Labels:
        return self.model.labels


@dataclass(frozen=True)
class Candidate:
    """An exam on its way into a session: read already, found unreadable, or to be read from `origin`."""

    name: str
    origin: dict[str, Any] = field(default_factory=dict)
    reference: dict[str, bool] = field(default_factory=dict)
    patient_group: str = ""
    exam: Exam | None = None
    problem: str | None = None
    code: str = ""  # its study code, if that is not to be the recording's own


@dataclass(frozen=True)
class Item:
    """An exam's place in a session."""

    id: str
    number: int
    name: str
    code: str  # empty until its signal is copied, unless one was given
    origin: dict[str, Any]
    reference: dict[str, bool]  # the data set's labels; an unknown one is left out
    patient_group: str  # a hash that the exams of one patient share
    problem: str | None  # why its file could not be read
    copied: bool

    @property
    def place(self) -> str:
        """The file, archive or data set that it came from; empty for an upload."""
        return self.origin.get("dataset") or self.origin.get("source", {}).get("path", "")


@dataclass(frozen=True)
class Progress:
    exams: int
    unreadable: int
    scored: int  # refusals included, so that the count says nothing about a result

    @property
    def waiting(self) -> int:
        return self.exams - self.unreadable - self.scored
