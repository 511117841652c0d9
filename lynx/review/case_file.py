"""One exam of a session with the reads that one person may see, and what those reads add up to."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from lynx.labels import LABELS
from lynx.review.names import MODEL
from lynx.review.record import ADJUDICATOR, READER, Assessment, Read, Review, differing

UNREAD, STARTED, FIRST_READ, SIGNED, AMENDED = STATUSES = (
    "Unread",
    "Started",
    "First read",
    "Signed",
    "Amended",
)
PAIRS = ("Between readers", "Reader and model", "Reader and reference", "Model and reference")


@dataclass(frozen=True)
class CaseFile:
    """While `blind`, it holds nothing but the number and the reader's own draft."""

    number: int
    blind: bool
    role: str  # in which the person works on this exam
    own: Review | None
    name: str | None = None
    model: Assessment | None = None  # what this person saw, else the current model's once it is there
    reference: dict[str, bool] | None = None
    others: tuple[Review, ...] = ()  # signed ones only
    patient_group: str = ""

    @property
    def title(self) -> str:
        return f"Exam {self.number}"

    @property
    def stem(self) -> str:
        """Its name in exports."""
        return f"exam-{self.number:04}"

    @property
    def status(self) -> str:
        if self.own is None:
            return UNREAD
        if self.own.final:
            return AMENDED if self.own.amendments else SIGNED
        return FIRST_READ if self.own.first else STARTED

    @property
    def reviews(self) -> tuple[Review, ...]:
        """Those with something committed, the person's own first."""
        return (self.own, *self.others) if self.own and self.own.history else self.others

    @property
    def signed(self) -> bool:
        return any(review.final for review in self.reviews)

    @property
    def readings(self) -> tuple[Review, ...]:
        """The signed reviews of readers."""
        return tuple(review for review in self.reviews if review.role == READER and review.final)

    @property
    def adjudication(self) -> Review | None:
        """The one signed last, should there be several."""
        signed = [review for review in self.reviews if review.role == ADJUDICATOR and review.final]
        return max(signed, key=lambda review: (review.history[-1].at, review.reader), default=None)

    @cached_property
    def consensus(self) -> dict[str, bool]:
        """The labels that every reader answered alike. One who is unsure leaves the label open."""
        answers = [review.read.answers for review in self.readings]
        votes = {label: {given.get(label) for given in answers} for label in LABELS}
        return {label: cast == {True} for label, cast in votes.items() if cast in ({True}, {False})}

    @property
    def labels(self) -> dict[str, bool]:
        """What the session concludes: the adjudicator's answers, or without one the consensus."""
        return self.adjudication.read.answers if self.adjudication else self.consensus

    @cached_property
    def disagreements(self) -> dict[str, set[str]]:
        """The labels in dispute, by pair of parties."""
        reads = [review.read for review in self.reviews if review.role == READER]
        signed = [review.read for review in self.readings]
        model, reference = self.model.answers if self.model else {}, self.reference or {}
        found = (
            {label for label in LABELS if len({read.diagnosis.get(label) for read in signed}) > 1},
            {label for read in reads for label in differing(read.answers, model)},
            {label for read in reads for label in differing(read.answers, reference)},
            set(differing(model, reference)),
        )
        return {pair: labels for pair, labels in zip(PAIRS, found, strict=True) if labels}

    @property
    def agreed(self) -> bool:
        """Whether the reveal holds nothing to think about: no doubt, no flag, and nobody differs."""
        if not (self.own and self.model and self.model.answers):
            return False
        return self.own.read.answers == self.model.answers and not (self.model.flags or self.disagreements)

    @property
    def needs_adjudication(self) -> bool:
        """The readers differ or are unsure, or the model differs from them, and nobody has ruled."""
        if self.adjudication or not any(review.read.diagnosis for review in self.readings):
            return False
        model = self.model.answers if self.model else {}
        return len(self.consensus) < len(LABELS) or bool(differing(self.consensus, model))

    def claims(self, model: Assessment | None) -> dict[str, dict[str, set[bool]]]:
        """By label and party, each side taken. A first read that was put right later was still an error."""
        stated = [(MODEL, model.answers)] if model else []
        for review in self.readings:
            stated += [
                (review.reader, signed.read.answers) for signed in (review.first, review.latest) if signed
            ]
        claims: dict[str, dict[str, set[bool]]] = {label: {} for label in LABELS}
        for party, answers in stated:
            for label, yes in answers.items():
                claims[label].setdefault(party, set()).add(yes)
        return claims

    def overruled(self, ruling: Read, model: Assessment | None) -> list[tuple[str, str, str | None]]:
        """(party, label, class or None) for each answer that this ruling makes an error."""
        claims = self.claims(model)
        return [
            (party, label, ruling.errors.get(label, {}).get(party))
            for label, truth in ruling.answers.items()
            for party, sides in claims[label].items()
            if (not truth) in sides
        ]

    @property
    def errors(self) -> list[tuple[str, str, str | None]]:
        return self.overruled(self.adjudication.read, self.adjudication.seen) if self.adjudication else []
