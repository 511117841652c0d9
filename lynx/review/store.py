"""Sessions, their exams and their reviews. Who may see which of them is for `desk` to decide."""

from __future__ import annotations

import json
import secrets
import sqlite3
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field
from operator import itemgetter
from pathlib import Path
from typing import Any, TypeVar

from lynx.exam import Exam
from lynx.review import database, rows
from lynx.review.names import Reader, Refused, clean_name
from lynx.review.record import Assessment, Review, now

# A range, because SQLite would scan the session to answer `?2 IS NULL OR number = ?2`.
_ONE_OR_ALL = "session = ?1 AND number BETWEEN coalesce(?2, 1) AND coalesce(?2, 1e18)"
T = TypeVar("T")


@dataclass(frozen=True)
class Session:
    id: str
    name: str
    blind: bool
    created_at: str
    maker: Reader


@dataclass(frozen=True)
class Candidate:
    """An exam on its way into a session: read already, found unreadable, or to be read from `origin`."""

    name: str
    origin: dict[str, Any] = field(default_factory=dict)
    reference: dict[str, bool] = field(default_factory=dict)
    patient_group: str = ""
    exam: Exam | None = None
    problem: str | None = None


@dataclass(frozen=True)
class Item:
    """An exam's place in a session."""

    id: str
    number: int
    name: str
    origin: dict[str, Any]
    reference: dict[str, bool]  # the data set's labels; an unknown one is left out
    patient_group: str  # a hash that the exams of one patient share
    problem: str | None  # why its file could not be read
    copied: bool


@dataclass(frozen=True)
class Progress:
    exams: int
    unreadable: int
    scored: int  # refusals included, so that the count says nothing about a result

    @property
    def waiting(self) -> int:
        return self.exams - self.unreadable - self.scored


class Store:
    """Safe to share between threads and processes. Whatever a method has returned from is on the disk.

    Methods that take a `number` give the whole session without one, and else only that exam.
    """

    def __init__(self, path: Path | None = None) -> None:
        self.path = path or database.default_path()
        database.create(self.path)

    def create_session(
        self, name: str, maker: Reader, candidates: Iterable[Candidate], blind: bool
    ) -> Session:
        session = Session(secrets.token_hex(8), clean_name(name, "A session's name"), blind, now(), maker)
        with database.transaction(self.path) as db:
            facts = session.id, session.name, blind, session.created_at, maker.name, maker.verified
            db.execute("INSERT INTO sessions VALUES (?, ?, ?, ?, ?, ?)", facts)
            for number, new in enumerate(candidates, 1):
                exam_id, documents = f"{session.id}-{number}", map(json.dumps, (new.origin, new.reference))
                row = (exam_id, session.id, number, new.name, *documents, new.patient_group, new.problem)
                db.execute("INSERT INTO exams VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
                if new.exam is not None:
                    rows.put_exam(db, exam_id, new.exam)
        return session

    def sessions(self) -> list[Session]:
        """Newest first."""
        return self._select(_session, "SELECT * FROM sessions ORDER BY created_at DESC, rowid DESC")

    def session(self, session_id: str) -> Session:
        return _only(self._select(_session, "SELECT * FROM sessions WHERE id = ?", session_id))

    def delete_session(self, session_id: str) -> None:
        """Remove the session with its signals and reads. SQLite overwrites what it frees."""
        self._write("DELETE FROM sessions WHERE id = ?", session_id)

    def items(self, session_id: str, number: int | None = None) -> list[Item]:
        query = f"""SELECT exams.*, id IN (SELECT exam FROM signals) AS copied FROM exams
            WHERE {_ONE_OR_ALL} ORDER BY number"""
        return self._select(_item, query, session_id, number)

    def readable_numbers(self, session_id: str) -> list[int]:
        query = "SELECT number FROM exams WHERE session = ? AND problem IS NULL ORDER BY number"
        return self._select(itemgetter(0), query, session_id)

    def progress(self, session_id: str, model_sha256: str | None = None) -> Progress:
        """How far this model has come, or without one, any model."""
        query = """SELECT count(*), count(problem), total(EXISTS (
            SELECT 1 FROM assessments WHERE exam = id AND (?2 IS NULL OR model = ?2)))
            FROM exams WHERE session = ?1"""
        return self._select(lambda row: Progress(*map(int, row)), query, session_id, model_sha256)[0]

    def set_problem(self, exam_id: str, problem: str | None) -> None:
        query = "UPDATE exams SET problem = ? WHERE id = ? AND id NOT IN (SELECT exam FROM signals)"
        self._write(query, problem, exam_id)

    def put_exam(self, exam_id: str, exam: Exam, reference: dict[str, bool]) -> None:
        """Keep the exam, unless one is kept already: what has been read must not change."""
        with database.transaction(self.path) as db:
            _require_exam(db, exam_id)
            rows.put_exam(db, exam_id, exam)
            db.execute(
                "UPDATE exams SET problem = NULL, reference = ? WHERE id = ?",
                (json.dumps(reference), exam_id),
            )

    def exam(self, exam_id: str) -> Exam:
        return _only(self._select(rows.exam, "SELECT * FROM signals WHERE exam = ?", exam_id))

    def put_assessment(self, exam_id: str, assessment: Assessment) -> None:
        row = (exam_id, assessment.model_sha256, json.dumps(asdict(assessment)))
        with database.transaction(self.path) as db:
            _require_exam(db, exam_id)
            db.execute("INSERT OR REPLACE INTO assessments VALUES (?, ?, ?)", row)

    def assessments(
        self, session_id: str, model_sha256: str, number: int | None = None
    ) -> dict[str, Assessment]:
        """By exam id."""
        query = (
            f"SELECT exam, body FROM assessments JOIN exams ON id = exam WHERE {_ONE_OR_ALL} AND model = ?3"
        )
        values = session_id, number, model_sha256
        return dict(self._select(lambda row: (row["exam"], rows.assessment(row)), query, *values))

    def reviews(self, session_id: str, number: int | None = None) -> dict[str, dict[str, Review]]:
        """By exam id, then by the reader's key."""
        query = f"""SELECT exam, reader, body FROM reviews JOIN exams ON id = exam
            WHERE {_ONE_OR_ALL} ORDER BY number, reader"""
        found: dict[str, dict[str, Review]] = {}
        for row, review in self._select(lambda row: (row, rows.review(row)), query, session_id, number):
            found.setdefault(row["exam"], {})[row["reader"]] = review
        return found

    def signed_numbers(self, session_id: str, reader: Reader) -> set[int]:
        query = (
            "SELECT number FROM reviews JOIN exams ON id = exam WHERE session = ? AND reader = ? AND signed"
        )
        return set(self._select(itemgetter(0), query, session_id, reader.key))

    def count_others_reviews(self, session_id: str, reader: Reader) -> int:
        query = "SELECT count(*) FROM reviews JOIN exams ON id = exam WHERE session = ? AND reader != ?"
        return self._select(itemgetter(0), query, session_id, reader.key)[0]

    def spelling(self, session_id: str, reader: Reader) -> str:
        """The name as this reader first wrote it in the session, so that they stay one party in it."""
        query = "SELECT body FROM reviews JOIN exams ON id = exam WHERE session = ? AND reader = ? LIMIT 1"
        earlier = self._select(rows.review, query, session_id, reader.key)
        return earlier[0].reader if earlier else reader.name

    def update(
        self, exam_id: str, reader: Reader, token: str, change: Callable[[Review | None], Review]
    ) -> None:
        """Apply `change` to the review as it is stored now, once per `token` however often it is sent."""
        with database.transaction(self.path) as db:
            _require_exam(db, exam_id)
            if db.execute("INSERT OR IGNORE INTO saves VALUES (?, ?)", (exam_id, token)).rowcount:
                row = rows.stored_review(db, exam_id, reader.key)
                rows.put_review(
                    db, exam_id, reader.key, change(self._decoded(rows.review, row) if row else None)
                )

    def add_overseer(self, session_id: str, reader: Reader) -> None:
        query = "INSERT OR IGNORE INTO overseers SELECT id, ?, ? FROM sessions WHERE id = ?"
        self._write(query, reader.key, now(), session_id)

    def is_overseer(self, session_id: str, reader: Reader) -> bool:
        query = "SELECT 1 FROM overseers WHERE session = ? AND reader = ?"
        return bool(self._select(itemgetter(0), query, session_id, reader.key))

    def _write(self, statement: str, *values: Any) -> None:
        with database.transaction(self.path) as db:
            db.execute(statement, values)

    def _select(self, decode: Callable[[sqlite3.Row], T], query: str, *values: Any) -> list[T]:
        with database.connection(self.path) as db:
            found = db.execute(query, values).fetchall()
        return [self._decoded(decode, row) for row in found]

    def _decoded(self, decode: Callable[[sqlite3.Row], T], row: sqlite3.Row) -> T:
        try:
            return decode(row)
        except rows.UNDECODABLE as error:
            raise database.DamagedStore(self.path) from error


def _session(row: sqlite3.Row) -> Session:
    maker = Reader(row["maker"], bool(row["maker_verified"]))
    return Session(row["id"], row["name"], bool(row["blind"]), row["created_at"], maker)


def _item(row: sqlite3.Row) -> Item:
    place = row["id"], row["number"], row["name"], *rows.origin_and_reference(row)
    return Item(*place, row["patient_group"], row["problem"], bool(row["copied"]))


def _only(found: list[T]) -> T:
    if not found:
        raise Refused("This session has been deleted.")
    return found[0]


def _require_exam(db: sqlite3.Connection, exam_id: str) -> None:
    _only(db.execute("SELECT 1 FROM exams WHERE id = ?", (exam_id,)).fetchall())
