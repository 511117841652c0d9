"""Whether a PDF shows the numbers and verdicts of its JSON, however they are worded and laid out."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence

from lynx.labels import Label, Labels
from lynx.report import words
from lynx.report.contents import Json
from lynx.report.text import printable
from lynx.review.record import Review

INTERVALS = {"Rate": "heart_rate_bpm", "PR": "pr_ms", "QRS": "qrs_ms", "QT": "qt_ms"}
FIRST_MODELS_CELL = ".{1,60}?"


def not_shown(text: str, content: Json, reviews: Sequence[Review]) -> list[str]:
    """What `text` should show and does not."""
    text = _squeezed(text)
    return [name for name, pattern in _expected(content, reviews) if not re.search(pattern, text)]


def _expected(content: Json, reviews: Sequence[Review]) -> Iterator[tuple[str, str]]:
    yield "the report's hash", _literal(f"Report {content['content_sha256'][:12]}")
    rows = (name + _literal(words.whole(content["measurements"][field])) for name, field in INTERVALS.items())
    yield "the measurements", ".{0,15}".join(rows)
    if content["format_version"] > 1:
        yield "the stamp", "(?<!UN)" + _literal(words.stamp(reviews)[0])
    elif not any(review.final for review in reviews):
        yield "the stamp", "UNCONFIRMED"
    for alert in content.get("alerts", ()):
        yield f"the alert {alert['code']}", _literal(alert["text"])
    for results, identity, gap in (
        (content, content["model"], ""),
        (content.get("second"), content.get("second_model"), f"(?:{FIRST_MODELS_CELL})?"),
    ):
        if identity and results and results["refusal"]:
            yield "that it was not scored", "NOTSCORED"
        elif identity and results:
            for label in Labels(results["probabilities"], identity.get("thresholds")).values():
                yield f"the score of {label.key}", _literal(label.name) + ":?" + gap + _cell(results, label)


def _cell(results: Json, label: Label) -> str:
    percent = _literal(label.percent(results["probabilities"][label.key]))
    if label.key in results["calls"]:
        doubtful = results["audit"]["labels"][label.key]["finding"].get("verdict") == "doubtful"
        return words.CALLED + percent + words.DOUBTFUL * doubtful
    if label.key in results.get("withheld", ()):
        return words.WITHHELD + percent
    return f"(?:{_literal(words.NOT_CALLED)})?{percent}"


def _literal(text: str) -> str:
    return re.escape(_squeezed(printable(text)))


def _squeezed(text: str) -> str:
    """Lines break anywhere, and PDFium gives a hyphen at a line's end, or a ligature, otherwise."""
    return re.sub(r"[\s\x02\ufffe-]", "", unicodedata.normalize("NFKC", text))
