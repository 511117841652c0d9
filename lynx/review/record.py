"""What a reader says about one exam: a draft that can change, and signed reads that cannot."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from lynx.labels import LABELS, MOST_LABELS, Labels
from lynx.review.names import MODEL, Reader, Refused

Json = dict[str, Any]

PRESENT, ABSENT, UNSURE = VERDICTS = ("present", "absent", "unsure")
VERDICT_OF = {True: PRESENT, False: ABSENT, None: UNSURE}  # by answer
REASONS = ("right", "wrong")
READER, ADJUDICATOR = "reader", "adjudicator"
# What else an ECG may show than the model's labels.
OTHER_FINDINGS = {
    "paced": "Paced",
    "flutter": "Flutter",
    "svt_or_vt": "SVT or VT",
    "higher_block": "Higher block",
    "pre_excitation": "Pre-excitation",
    "ischaemia": "Ischaemia",
    "other": "Other",
}
# Ribeiro et al. 2020 give people and the network different classes.
READER_ERRORS = ("measurement", "noise", "conceptual", "attention")
MODEL_ERRORS = ("measurement", "noise", "unexplained")
MAX_NOTE_CHARS = 5000

SIGNATURE_VERSION = 2
# The version that added each field to a signature's read and to what was seen. A new field needs a new one.
_ADDED_IN = {"read": {"other": 2, "urgent": 2, "corrections": 2}, "seen": {"withheld": 2, "alerts": 2}}


def now(timespec: str = "seconds") -> str:
    """In a form that sorts as text."""
    return datetime.now(UTC).isoformat(timespec=timespec)


@dataclass(frozen=True)
class Assessment:
    """What one model made of one exam."""

    model_sha256: str
    model_name: str
    probabilities: dict[str, float] | None  # None when it could not score the exam
    calls: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    refusal: str | None = None
    withheld: dict[str, str] = field(default_factory=dict)  # the reason, by label
    alerts: tuple[Json, ...] = ()  # each with its code, name, text, and whether it is urgent

    def __post_init__(self) -> None:
        vars(self).update(calls=tuple(self.calls), flags=tuple(self.flags), alerts=tuple(self.alerts))

    @property
    def answers(self) -> dict[str, bool]:
        """Yes or no by label. A withheld call, or an exam that was not scored, is no answer at all."""
        return {key: key in self.calls for key in self.probabilities or () if key not in self.withheld}


@dataclass(frozen=True)
class Read:
    verdicts: dict[str, str]
    reasons: dict[str, str] = field(default_factory=dict)  # is the model's reason right? Missing: not judged
    unreadable: bool = False
    note: str = ""
    calipers: tuple[Json, ...] = ()
    pins: tuple[Json, ...] = ()
    errors: dict[str, dict[str, str]] = field(default_factory=dict)  # an adjudicator's: label, whose, class
    other: tuple[str, ...] = ()  # keys of OTHER_FINDINGS
    urgent: bool = False
    corrections: Json = field(default_factory=dict)  # a `Corrections.to_dict()`

    def __post_init__(self) -> None:
        if not 0 < len(self.verdicts) <= MOST_LABELS or not set(self.verdicts.values()) <= set(VERDICTS):
            raise Refused("Each label must be marked present, absent or unsure.")
        if not set(self.reasons) <= set(self.verdicts) or not set(self.reasons.values()) <= set(REASONS):
            raise Refused("The model's reason for a label can be judged right or wrong.")
        for label, classes in self.errors.items():
            for who, name in classes.items():
                if label not in self.verdicts or name not in error_classes(who):
                    raise Refused(f"An error of {who} is one of: {', '.join(error_classes(who))}.")
        if not set(self.other) <= set(OTHER_FINDINGS):
            raise Refused(f"The other findings are: {', '.join(OTHER_FINDINGS)}.")
        marks = [self.calipers, self.pins, self.corrections]
        # Through JSON, so that a read equals itself after it is stored.
        calipers, pins, corrections = json.loads(json.dumps(marks)) if any(marks) else ((), (), {})
        vars(self).update(
            calipers=tuple(calipers),
            pins=tuple(pins),
            corrections=corrections,
            errors={label: by for label, by in self.errors.items() if by},
            other=tuple(filter(self.other.__contains__, OTHER_FINDINGS)),
        )

    @classmethod
    def blank(cls, labels: Iterable[str]) -> Read:
        return cls(dict.fromkeys(labels, ABSENT))

    @property
    def is_blank(self) -> bool:
        """Whether the form is as it started, with answers that are nobody's."""
        return self.opinion() == Read.blank(self.verdicts)

    @property
    def answers(self) -> dict[str, bool]:
        """Yes or no for the labels on which the reader took a side."""
        return {label: verdict == PRESENT for label, verdict in self.diagnosis.items() if verdict != UNSURE}

    @property
    def unsure(self) -> tuple[str, ...]:
        return tuple(label for label, verdict in self.diagnosis.items() if verdict == UNSURE)

    @property
    def present(self) -> tuple[str, ...]:
        return tuple(label for label, yes in self.answers.items() if yes)

    @property
    def diagnosis(self) -> dict[str, str]:
        """The verdicts, or none at all when the trace was unreadable."""
        return {} if self.unreadable else self.verdicts

    def opinion(self) -> Read:
        """This read without the marks on the trace, which the form does not show."""
        return replace(self, calipers=(), pins=(), corrections={})


def error_classes(who: str) -> tuple[str, ...]:
    return MODEL_ERRORS if who == MODEL else READER_ERRORS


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
    version: int = 1  # the first release stored none

    def payload(self) -> Json:
        """What is hashed: the fields of its own version, and any later one that has been filled in."""
        content = asdict(self)
        del content["sha256"]
        if self.version == 1:
            del content["version"]
        for part, added_in in _ADDED_IN.items():
            for name, version in added_in.items():
                if content[part] and version > self.version and not content[part][name]:
                    del content[part][name]
        return content

    def content_sha256(self) -> str:
        text = json.dumps(self.payload(), sort_keys=True, separators=(",", ":"))
        return hashlib.sha256(text.encode()).hexdigest()

    @property
    def intact(self) -> bool:
        return self.sha256 == self.content_sha256()


@dataclass(frozen=True)
class Review:
    """One person's work on one exam."""

    reader: str
    role: str = READER
    draft: Read = field(default_factory=lambda: Read.blank(LABELS))
    history: tuple[Signed, ...] = ()
    reason: str = ""  # for the amendment that the draft is to become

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
    def has_unsigned_changes(self) -> bool:
        return self.draft != self.read or bool(self.reason)

    def as_signed(self) -> Review:
        """Without an amendment that is still being typed."""
        return replace(self, draft=self.read, reason="")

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
        labels = Labels(self.read.verdicts)
        calls = ", ".join(labels[key].name for key in self.seen.calls) or "none of its labels"
        result = "could not score it" if self.seen.probabilities is None else f"called {calls}"
        return (
            f"{self.reader} read this exam with model {self.seen.model_sha256[:8]}, which {result}; "
            f"the scores shown now are from model {model_sha256[:8]}."
        )

    def frozen(
        self, kind: str, reader: Reader, signal_sha256: str, seen: Assessment | None, reason: str = ""
    ) -> Review:
        """This review with its draft appended to the history."""
        signed = Signed(
            kind,
            self.draft,
            reader.name,
            reader.verified,
            self.role,
            now("microseconds"),  # the times decide whether a ruling came before an amendment
            signal_sha256,
            seen,
            reason,
            previous=self.history[-1].sha256 if self.history else "",
            version=SIGNATURE_VERSION,
        )
        history = (*self.history, replace(signed, sha256=signed.content_sha256()))
        return replace(self, history=history, reason="")

    def to_dict(self) -> Json:
        return asdict(self)

    @classmethod
    def from_dict(cls, data: Json) -> Review:
        history = tuple(
            Signed(**{**s, "read": Read(**s["read"]), "seen": s["seen"] and Assessment(**s["seen"])})
            for s in data["history"]
        )
        return cls(data["reader"], data["role"], Read(**data["draft"]), history, data.get("reason", ""))
