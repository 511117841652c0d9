"""What a reader says about one exam: a draft that can change, and signed reads that cannot."""

from __future__ import annotations

import hashlib
import json
import unicodedata
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from lynx.audit.words import LABEL_NAMES
from lynx.errors import LynxError
from lynx.labels import LABELS

PRESENT, ABSENT, UNSURE = VERDICTS = ("present", "absent", "unsure")
VERDICT_OF = {True: PRESENT, False: ABSENT, None: UNSURE}  # by answer
REASONS = ("right", "wrong")
READER, ADJUDICATOR = "reader", "adjudicator"
# These stand where a reader's name would, so no reader may take one.
MODEL, REFERENCE, CONCLUSION = PARTIES = ("Model", "Reference", "Conclusion")
# Ribeiro et al. 2020 give people and the network different classes.
READER_ERRORS = ("measurement", "noise", "conceptual", "attention")
MODEL_ERRORS = ("measurement", "noise", "unexplained")
MAX_NAME_CHARS = 200
MAX_NOTE_CHARS = 5000


class Refused(LynxError):
    """The step does not apply to the review as it stands, so repeating it will not help."""


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def clean_name(text: str, what: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", text).split())
    if not 0 < len(name) <= MAX_NAME_CHARS or not name.isprintable():
        raise Refused(f"{what} must have 1 to {MAX_NAME_CHARS} printable characters.")
    return name


@dataclass(frozen=True)
class Reader:
    name: str
    verified: bool = False  # True when the name comes from a login

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", clean_name(self.name, "A reader's name"))
        if self.name.casefold() in map(str.casefold, PARTIES):
            raise Refused(f"A reader cannot be called {self.name}, because summaries use that word.")

    @property
    def key(self) -> str:
        """Who this is, whatever the letter case. In a login's "Name (address)", the name may change."""
        return (self.name.rpartition(" (")[2].removesuffix(")") if self.verified else self.name).casefold()


@dataclass(frozen=True)
class Assessment:
    """What one model made of one exam."""

    model_sha256: str
    model_name: str
    probabilities: dict[str, float] | None  # None when it could not score the exam
    calls: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    refusal: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "calls", tuple(self.calls))
        object.__setattr__(self, "flags", tuple(self.flags))

    @property
    def answers(self) -> dict[str, bool]:
        """Yes or no by label. An exam that was not scored has no answers, not six negative ones."""
        return {} if self.probabilities is None else {label: label in self.calls for label in LABELS}


@dataclass(frozen=True)
class Read:
    verdicts: dict[str, str] = field(default_factory=lambda: dict.fromkeys(LABELS, ABSENT))
    reasons: dict[str, str] = field(default_factory=dict)  # is the model's reason right? Missing: not judged
    unreadable: bool = False
    note: str = ""
    calipers: tuple[dict[str, Any], ...] = ()
    pins: tuple[dict[str, Any], ...] = ()
    errors: dict[str, dict[str, str]] = field(default_factory=dict)  # an adjudicator's: label, party, class

    def __post_init__(self) -> None:
        if set(self.verdicts) != set(LABELS) or not set(self.verdicts.values()) <= set(VERDICTS):
            raise Refused(f"Each of {', '.join(LABELS)} must be marked present, absent or unsure.")
        if not set(self.reasons) <= set(LABELS) or not set(self.reasons.values()) <= set(REASONS):
            raise Refused("The model's reason for a label can be judged right or wrong.")
        for label, classes in self.errors.items():
            for party, name in classes.items():
                if label not in LABELS or name not in error_classes(party):
                    raise Refused(f"An error of {party} is one of: {', '.join(error_classes(party))}.")
        # Through JSON, so that a read equals itself after it is stored.
        for name in ("calipers", "pins"):
            marks = tuple(json.loads(json.dumps(mark)) for mark in getattr(self, name))
            object.__setattr__(self, name, marks)
        object.__setattr__(self, "errors", {label: by for label, by in self.errors.items() if by})

    @property
    def answers(self) -> dict[str, bool]:
        """Yes or no for the labels on which the reader took a side."""
        if self.unreadable:
            return {}
        return {label: self.verdicts[label] == PRESENT for label in LABELS if self.verdicts[label] != UNSURE}

    @property
    def present(self) -> tuple[str, ...]:
        return tuple(label for label, yes in self.answers.items() if yes)

    @property
    def diagnosis(self) -> dict[str, str]:
        """The verdicts, or none at all when the trace was unreadable."""
        return {} if self.unreadable else self.verdicts

    def opinion(self) -> Read:
        """This read without the calipers and pins, which the form does not show."""
        return replace(self, calipers=(), pins=())


def error_classes(party: str) -> tuple[str, ...]:
    return MODEL_ERRORS if party == MODEL else READER_ERRORS


def differing(first: dict[str, bool], second: dict[str, bool]) -> tuple[str, ...]:
    """The labels that both answered, and answered differently."""
    return tuple(label for label in first if label in second and first[label] != second[label])


@dataclass(frozen=True)
class Signed:
    """A frozen read. Its hash covers every other field, the previous read's hash among them."""

    kind: str  # "first" (blind), "final" or "amendment"
    read: Read
    reader: str
    verified: bool
    role: str
    at: str  # UTC, ISO 8601
    signal_sha256: str
    seen: Assessment | None  # for a first read, what was revealed right after it
    reason: str = ""  # why it was amended
    previous: str = ""
    sha256: str = ""

    def content_sha256(self) -> str:
        content = asdict(self)
        del content["sha256"]
        return hashlib.sha256(json.dumps(content, sort_keys=True, separators=(",", ":")).encode()).hexdigest()

    @property
    def intact(self) -> bool:
        return self.sha256 == self.content_sha256()


@dataclass(frozen=True)
class Review:
    """One person's work on one exam."""

    reader: str
    role: str = READER
    draft: Read = field(default_factory=Read)
    history: tuple[Signed, ...] = ()

    @property
    def first(self) -> Signed | None:
        return next((signed for signed in self.history if signed.kind == "first"), None)

    @property
    def final(self) -> Signed | None:
        return next((signed for signed in self.history if signed.kind == "final"), None)

    @property
    def amendments(self) -> tuple[Signed, ...]:
        return tuple(signed for signed in self.history if signed.kind == "amendment")

    @property
    def latest(self) -> Signed | None:
        """The signature in force, or None while the read is unconfirmed."""
        return self.history[-1] if self.final else None

    @property
    def read(self) -> Read:
        return self.latest.read if self.latest else self.draft

    @property
    def seen(self) -> Assessment | None:
        """The model's result as the reader had it when they last committed or signed."""
        return self.history[-1].seen if self.history else None

    @property
    def intact(self) -> bool:
        hashes = ["", *(signed.sha256 for signed in self.history)]
        return all(s.intact and s.previous == before for s, before in zip(self.history, hashes, strict=False))

    def model_change(self, model_sha256: str) -> str | None:
        """A sentence for when the scores on show come from another model than the reader saw."""
        if self.seen is None or self.seen.model_sha256 == model_sha256:
            return None
        calls = ", ".join(LABEL_NAMES[label] for label in self.seen.calls) or "none of the six labels"
        result = "could not score it" if self.seen.probabilities is None else f"called {calls}"
        return (
            f"{self.reader} read this exam with model {self.seen.model_sha256[:8]}, which {result}; "
            f"the scores shown now are from model {model_sha256[:8]}."
        )

    def frozen(
        self, kind: str, reader: Reader, signal_sha256: str, seen: Assessment | None, reason: str = ""
    ) -> Review:
        """This review with its draft appended to the history."""
        previous = self.history[-1].sha256 if self.history else ""
        signed = Signed(
            kind,
            self.draft,
            reader.name,
            reader.verified,
            self.role,
            now(),
            signal_sha256,
            seen,
            reason,
            previous,
        )
        return replace(self, history=(*self.history, replace(signed, sha256=signed.content_sha256())))

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Review:
        history = tuple(
            Signed(**{**s, "read": Read(**s["read"]), "seen": s["seen"] and Assessment(**s["seen"])})
            for s in data["history"]
        )
        return cls(data["reader"], data["role"], Read(**data["draft"]), history)
