"""How the twin's numbers and states are put into words."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import UTC, datetime

from lynx.report.twin import Json
from lynx.review.record import ADJUDICATOR, Review, Signed
from lynx.sheet import SHORTEST_CYCLE_S

NONE = "–"
RESEARCH_ONLY = "Research use only. Not a medical device; not for diagnosis or treatment."


def minus(number: str) -> str:
    return number.replace("-", "−")


def signed(value: float | None, digits: int = 1) -> str:
    if value is None:
        return NONE
    return minus(f"{value:+.{digits}f}") if round(value, digits) else f"{0:.{digits}f}"


def whole(value: float | None) -> str:
    return NONE if value is None else minus(str(round(value)))


def share(value: float | None) -> str:
    return NONE if value is None else f"{whole(100 * value)}%"


def sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]


def moment(iso: str) -> str:
    return datetime.fromisoformat(iso).astimezone(UTC).strftime("%Y-%m-%d %H:%M UTC")


def caliper_reading(caliper: Json, calibrated: bool) -> tuple[str, str, str]:
    """The interval, the rate if it were one RR interval, and the height."""
    interval_s = abs(caliper["end_s"] - caliper["start_s"])
    rate = f"{whole(60 / interval_s)}/min" if interval_s >= SHORTEST_CYCLE_S else NONE
    height = f"{abs(caliper['end_mv'] - caliper['start_mv']):.2f} mV" if calibrated else NONE
    return f"{whole(1000 * interval_s)} ms", rate, height


def caliper_summary(caliper: Json, calibrated: bool) -> str:
    interval, _, height = caliper_reading(caliper, calibrated)
    return f"{interval}, {height}" if calibrated else interval


def signer(signature: Signed) -> str:
    role = "adjudicator, " if signature.role == ADJUDICATOR else ""
    return f"{signature.reader} ({role}{'name from login' if signature.verified else 'name self-declared'})"


def deciding(reviews: Sequence[Review]) -> list[Signed]:
    """The signatures in force: the adjudicator's if there is one, or else all the readers'."""
    signatures = [review.latest for review in reviews if review.latest and review.intact]
    return [signature for signature in signatures if signature.role == ADJUDICATOR] or signatures


def status(reviews: Sequence[Review]) -> tuple[bool, str]:
    """Whether the exam has a confirmed read, and why. It says nothing about the model being right."""
    if not all(review.intact for review in reviews):
        return False, "A signed read was altered"
    if not (signatures := deciding(reviews)):
        return False, "No reader has signed"
    first = signatures[0]
    if any(signature.read.diagnosis != first.read.diagnosis for signature in signatures):
        return False, "The readers differ"
    done = "Adjudicated" if first.role == ADJUDICATOR else "Read signed"
    done = "Signed as unreadable" if first.read.unreadable else done
    verified = all(signature.verified for signature in signatures)
    return True, done if verified else f"{done}; name self-declared"
