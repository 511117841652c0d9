"""Exams, assessments and reviews as rows of the store, and back."""

from __future__ import annotations

import io
import json
import sqlite3
import zlib
from collections.abc import Callable
from dataclasses import asdict, fields

import numpy as np

from lynx.errors import LynxError
from lynx.exam import CartMeasurements, Exam
from lynx.review.record import Assessment, Review

# SQLite does not notice damage inside a value, so it shows as one of these when the row is decoded.
UNDECODABLE = (ValueError, LookupError, TypeError, AttributeError, zlib.error, LynxError)


def put_exam(db: sqlite3.Connection, exam_id: str, exam: Exam) -> None:
    exam = exam.first_window()
    header = {part.name: getattr(exam, part.name) for part in fields(exam) if part.name != "signal"}
    header["cart"] = exam.cart and asdict(exam.cart)
    np.save(samples := io.BytesIO(), exam.signal)  # every bit, so that scores and hashes equal the file's
    row = (exam_id, json.dumps(header, default=np.generic.item), zlib.compress(samples.getvalue(), 1))
    db.execute("INSERT OR IGNORE INTO signals VALUES (?, ?, ?)", row)


def exam(row: sqlite3.Row) -> Exam:
    header = json.loads(row["header"])
    cart = header["cart"] and CartMeasurements(**header["cart"])
    signal = np.load(io.BytesIO(zlib.decompress(row["samples"])))  # zlib checks its checksum
    return Exam(signal, **{**header, "cart": cart, "notes": tuple(header["notes"])})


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
