"""Exams, assessments and reviews as rows of the store, and back."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Callable
from contextlib import suppress

from lynx.errors import LynxError
from lynx.exam import Exam
from lynx.review.record import Assessment, Review
from lynx.review.session import SessionModel

# SQLite does not notice damage inside a value, so it shows as one of these when the row is decoded.
UNDECODABLE = (ValueError, LookupError, TypeError, AttributeError, LynxError)


def put_exam(db: sqlite3.Connection, exam_id: str, exam: Exam) -> None:
    exam = exam.first_window()
    header, samples = exam.to_parts()
    db.execute("INSERT OR IGNORE INTO signals VALUES (?, ?, ?)", (exam_id, json.dumps(header), samples))
    db.execute("UPDATE exams SET code = ? WHERE id = ? AND code = ''", (exam.code, exam_id))


def exam(row: sqlite3.Row) -> Exam:
    return Exam.from_parts(json.loads(row["header"]), row["samples"])


def fill_codes(db: sqlite3.Connection) -> None:
    """Give a study code to each stored signal that has none, as in format 1."""
    for (exam_id,) in db.execute("SELECT id FROM exams JOIN signals ON exam = id WHERE code = ''").fetchall():
        with suppress(*UNDECODABLE):  # damage is reported when that exam is opened
            code = exam(db.execute("SELECT * FROM signals WHERE exam = ?", (exam_id,)).fetchone()).code
            db.execute("UPDATE exams SET code = ? WHERE id = ?", (code, exam_id))


def put_review(db: sqlite3.Connection, exam_id: str, reader_key: str, review: Review) -> None:
    row = (exam_id, reader_key, review.final is not None, json.dumps(review.to_dict()))
    db.execute("INSERT OR REPLACE INTO reviews VALUES (?, ?, ?, ?)", row)


def review(row: sqlite3.Row) -> Review:
    return Review.from_dict(json.loads(row["body"]))


def stored_review(db: sqlite3.Connection, exam_id: str, reader_key: str) -> sqlite3.Row | None:
    return db.execute("SELECT * FROM reviews WHERE exam = ? AND reader = ?", (exam_id, reader_key)).fetchone()


def assessment(row: sqlite3.Row) -> Assessment:
    return Assessment(**json.loads(row["body"]))


def origin_and_reference(row: sqlite3.Row) -> tuple[dict, dict]:
    return json.loads(row["origin"]), json.loads(row["reference"])


_DECODERS: dict[str, Callable[[sqlite3.Row], object]] = {
    "sessions": lambda row: SessionModel.from_json(dict(row).get("model", "{}")),  # format 1 has none
    "exams": origin_and_reference,
    "signals": exam,
    "assessments": assessment,
    "reviews": review,
}


def is_decodable(table: str, row: sqlite3.Row) -> bool:
    try:
        _DECODERS.get(table, tuple)(row)
    except UNDECODABLE:
        return False
    return True
