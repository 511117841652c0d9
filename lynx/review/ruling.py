"""What the signed reviews of one exam add up to. Worklists, exports and the report's stamp all ask here."""

from __future__ import annotations

from collections.abc import Sequence

from lynx.review.record import ADJUDICATOR, READER, Json, Review, Signed, differing


def readings(reviews: Sequence[Review]) -> list[Review]:
    """The signed reviews of readers."""
    return [review for review in reviews if review.role == READER and review.final]


def last_ruling(reviews: Sequence[Review]) -> Signed | None:
    rulings = [review.latest for review in reviews if review.role == ADJUDICATOR and review.latest]
    return max(rulings, key=lambda signed: (signed.at, signed.reader), default=None)


def reopening(reviews: Sequence[Review]) -> list[Signed]:
    """The reads that the last ruling has not answered: later amendments, and later readers who differ."""
    ruling = last_ruling(reviews)
    return [
        signed
        for signed in (review.history[-1] for review in readings(reviews))
        if ruling
        and signed.at > ruling.at
        and (signed.kind == "amendment" or signed.read.diagnosis != ruling.read.diagnosis)
    ]


def in_force(reviews: Sequence[Review]) -> list[Signed]:
    """The ruling unless it was reopened, and else each reader's latest signature."""
    if (ruling := last_ruling(reviews)) and not reopening(reviews):
        return [ruling]
    return [review.history[-1] for review in readings(reviews)]


def settled(reviews: Sequence[Review]) -> bool:
    """Whether a ruling stands and leaves nothing unsure, or without one, whether the readers say the same."""
    if ruling := last_ruling(reviews):
        return not ruling.read.unsure and not reopening(reviews)
    reads = [review.read for review in readings(reviews)]
    return bool(reads) and all(read.diagnosis == reads[0].diagnosis for read in reads)


def consensus(reviews: Sequence[Review]) -> dict[str, bool]:
    """The labels that every reader answered alike. One who is unsure leaves the label open."""
    first, *others = [review.read.answers for review in readings(reviews)] or [{}]
    return {label: yes for label, yes in first.items() if all(other.get(label) == yes for other in others)}


def conclusion(reviews: Sequence[Review]) -> dict[str, bool]:
    """The ruling's answers that no reader has contradicted since, or without a ruling the consensus."""
    if not (ruling := last_ruling(reviews)):
        return consensus(reviews)
    answers = ruling.read.answers
    disputed = {label for signed in reopening(reviews) for label in differing(answers, signed.read.answers)}
    return {label: yes for label, yes in answers.items() if label not in disputed}


def corrections_in_force(reviews: Sequence[Review]) -> Json:
    """Those of the first read in force that has any."""
    return next((signed.read.corrections for signed in in_force(reviews) if signed.read.corrections), {})
