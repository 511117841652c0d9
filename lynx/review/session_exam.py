"""One exam of a session with the reads that one person may see, and how those reads differ."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

from lynx.review import ruling
from lynx.review.names import MODEL
from lynx.review.record import OTHER_FINDINGS, READER, Assessment, Json, Read, Review, Signed, differing

UNREAD, STARTED, FIRST_READ, CHANGED, SIGNED, AMENDED = STATUSES = (
    "Unread",
    "Started",
    "First read",
    "Unsigned changes",
    "Signed",
    "Amended",
)
PAIRS = ("Between readers", "Reader and model", "Reader and reference", "Model and reference")


@dataclass
class SessionExam:
    """While `blind`, it holds nothing but the number and the reader's own draft."""

    number: int
    blind: bool
    role: str  # in which the person works on this exam
    own: Review | None
    file_name: str = ""
    code: str = ""  # what exports call it
    model: Assessment | None = None  # what this person saw, else the session's model's once it is there
    alerts: tuple[Json, ...] = ()
    reference: dict[str, bool] = field(default_factory=dict)
    others: tuple[Review, ...] = ()  # signed ones only
    patient_group: str = ""
    informed: frozenset[str] = frozenset()  # the hashes of amendments by readers who had seen the others

    @property
    def title(self) -> str:
        return f"Exam {self.number}"

    @property
    def stem(self) -> str:
        """Of its files in exports."""
        return f"exam-{self.number:04}"

    @property
    def status(self) -> str:
        if self.own is None:
            return UNREAD
        if not self.own.final:
            return FIRST_READ if self.own.first else STARTED
        return CHANGED if self.own.has_unsigned_changes else AMENDED if self.own.amendments else SIGNED

    @property
    def reviews(self) -> tuple[Review, ...]:
        """Those with something committed, the person's own first."""
        return (self.own, *self.others) if self.own and self.own.history else self.others

    @property
    def signed(self) -> bool:
        return any(review.final for review in self.reviews)

    @property
    def readings(self) -> list[Review]:
        return ruling.readings(self.reviews)

    @property
    def adjudication(self) -> Signed | None:
        return ruling.last_ruling(self.reviews) if self.reviews else None

    @property
    def conclusion(self) -> dict[str, bool]:
        return ruling.conclusion(self.reviews)

    @property
    def urgent(self) -> bool:
        """Whether anybody has marked it so. One's own mark counts before it is signed."""
        return any(review.read.urgent for review in self.others) or bool(self.own and self.own.draft.urgent)

    @property
    def other_findings(self) -> list[str]:
        found = {code for signed in ruling.in_force(self.reviews) for code in signed.read.other}
        return [code for code in OTHER_FINDINGS if code in found]

    def independent(self, review: Review) -> Signed:
        """The last of a reader's signatures that was made without sight of the other readers."""
        return next(signed for signed in reversed(review.history) if signed.sha256 not in self.informed)

    @cached_property
    def disagreements(self) -> dict[str, set[str]]:
        """The labels in dispute, by which of `PAIRS` differ on them."""
        if not (self.reviews or self.reference):  # as most exams of a long worklist are
            return {}
        reads = [review.read for review in self.reviews if review.role == READER]
        signed = [review.read.diagnosis for review in self.readings]
        model = self.model.answers if self.model else {}
        found = (
            {key for one in signed for key in one if any(other.get(key) != one[key] for other in signed)},
            {label for read in reads for label in differing(read.answers, model)},
            {label for read in reads for label in differing(read.answers, self.reference)},
            set(differing(model, self.reference)),
        )
        return {pair: labels for pair, labels in zip(PAIRS, found, strict=True) if labels}

    @property
    def agreed(self) -> bool:
        """Whether the reveal holds nothing to think about: no doubt, alert or flag, and nobody differs."""
        if not (self.own and self.model and self.model.answers) or self.alerts or self.model.flags:
            return False
        return self.own.read.answers == self.model.answers and not self.disagreements

    @property
    def needs_adjudication(self) -> bool:
        """No ruling settles it, and the readers differ or are unsure, or the model differs from them."""
        if self.adjudication:
            return not ruling.settled(self.reviews)
        if not (readings := self.readings):
            return False
        model = self.model or readings[0].seen
        return (
            not ruling.settled(readings)
            or bool(readings[0].read.unsure)
            or bool(model and differing(self.conclusion, model.answers))
        )

    @property
    def awaits_own_ruling(self) -> bool:
        return self.role != READER and self.needs_adjudication

    def claims(self, label: str, model: Assessment | None) -> dict[str, set[bool]]:
        """Each side taken, by who took it. A first read that was put right later was still an error."""
        stated = [(MODEL, model.answers)] if model else []
        for review in self.readings:
            stated += [(review.reader, one.read.answers) for one in (review.first, review.latest) if one]
        claims: dict[str, set[bool]] = {}
        for who, answers in stated:
            if label in answers:
                claims.setdefault(who, set()).add(answers[label])
        return claims

    def overruled(self, verdict: Read, model: Assessment | None) -> list[tuple[str, str, str | None]]:
        """(who, label, class or None) for each answer that an adjudicator's verdict makes an error."""
        return [
            (who, label, verdict.errors.get(label, {}).get(who))
            for label, truth in verdict.answers.items()
            for who, sides in self.claims(label, model).items()
            if (not truth) in sides
        ]

    @property
    def errors(self) -> list[tuple[str, str, str | None]]:
        return self.overruled(self.adjudication.read, self.adjudication.seen) if self.adjudication else []
