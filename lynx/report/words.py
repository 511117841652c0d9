"""How numbers, calls and signatures are put into words."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import UTC, datetime

from lynx.model.interface import Scores
from lynx.review import ruling
from lynx.review.record import ADJUDICATOR, Review, Signed
from lynx.text import MEASUREMENTS
from lynx.waves.measurements import Measurements

NONE = "–"
# `verify` looks for these on the page, so they belong to the format and stay as they are.
CALLED, WITHHELD, NOT_CALLED, DOUBTFUL = "CALLED", "WITHHELD", "Not called", "doubtful"
SIGNED, UNSIGNED, UNSETTLED, ALTERED = "SIGNED", "UNSIGNED", "NOT SETTLED", "ALTERED"


def minus(number: str) -> str:
    return number.replace("-", "−")


def signed(value: float) -> str:
    return minus(f"{value:+.1f}") if round(value, 1) else "0.0"


def whole(value: float | None) -> str:
    return NONE if value is None else minus(str(round(value)))


def moment(iso: str) -> str:
    return datetime.fromisoformat(iso).astimezone(UTC).strftime("%Y-%m-%d %H:%M UTC")


def score(scores: Scores, label: str) -> str:
    """Such as "CALLED 97%", or the percentage alone under the threshold."""
    state = CALLED if label in scores.calls else WITHHELD if label in scores.withheld else ""
    return f"{state} {scores.percent(label)}".strip()


def changed(measured: Measurements, other: Measurements) -> dict[str, str]:
    """By field, each of `measured` that is not printed the same in `other`, such as "QRS 118 ms"."""
    phrases = {}
    for field, (name, unit, cart_field) in MEASUREMENTS.items():
        value = getattr(measured, field)
        if cart_field and whole(value) != whole(getattr(other, field)):
            shown = "not measurable" if value is None else whole(value) + unit.replace("ms", " ms")
            phrases[field] = f"{name} {shown}"
    return phrases


def signer(signature: Signed) -> str:
    role = "adjudicator, " if signature.role == ADJUDICATOR else ""
    return f"{signature.reader} ({role}{'name from login' if signature.verified else 'name self-declared'})"


def stamp(reviews: Sequence[Review]) -> tuple[str, str]:
    """The stamp and the line under it. It says nothing about the model being right."""
    if not all(review.intact for review in reviews):
        return ALTERED, "A read was changed after signing"
    if not (signatures := ruling.in_force(reviews)):
        return UNSIGNED, "No reader has signed"
    if not ruling.settled(reviews):
        return UNSETTLED, "It needs another ruling" if ruling.last_ruling(reviews) else "The readers differ"
    first = signatures[0]
    done = "Adjudicated" if first.role == ADJUDICATOR else "For the model's labels"
    done = "As unreadable" if first.read.unreadable else done
    verified = all(signature.verified for signature in signatures)
    return SIGNED, done if verified else f"{done}; name self-declared"
