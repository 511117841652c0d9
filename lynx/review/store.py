"""Sessions, their exams and their reviews. Who may see which of them is for `view` to decide."""

from __future__ import annotations

import hashlib
import json
import secrets
import shutil
import sqlite3
from collections.abc import Callable, Iterable
from dataclasses import asdict, replace
from operator import itemgetter
from pathlib import Path
from typing import Any, TypeVar

from lynx.exam import Exam
from lynx.review import database, rows
from lynx.review.names import Reader, Refused, clean_name
from lynx.review.record import Assessment, Review, now
from lynx.review.session import Candidate, Item, Progress, Session, SessionModel

# A range, because SQLite would scan the session to answer `?2 IS NULL OR number = ?2`.
_ONE_OR_ALL = "session = ?1 AND number BETWEEN coalesce(?2, 1) AND coalesce(?2, 1e18)"
T = TypeVar("T")


class SessionGone(Refused):
    def __init__(self, message: str = "That session has been deleted, with its reads.") -> None:
        super().__init__(message)


class Store:
    """Safe to share between threads and processes. Whatever a method has returned from is on the disk.

    Methods that take a `number` give the whole session without one, and else only that exam.
    """

    def __init__(self, path: Path | None = None) -> None:
        self.path = path or database.default_path()
        database.create(self.path)

    def create_session(
        self,
        name: str,
        maker: Reader,
        candidates: Iterable[Candidate],
        blind: bool,
        model: SessionModel | None = None,
    ) -> Session:
        name, model = clean_name(name, "A session's name"), model or SessionModel()
        session = Session(secrets.token_hex(8), name, blind, now(), maker, model)
        with database.transaction(self.path) as db:
            facts = session.id, name, blind, session.created_at, maker.name, maker.verified, model.to_json()
            db.execute("INSERT INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?)", facts)
            for number, new in enumerate(candidates, 1):
                exam_id, documents = f"{session.id}-{number}", map(json.dumps, (new.origin, new.reference))
                row = (exam_id, session.id, number, _storable(new.name), *documents, new.patient_group)
                row += (new.problem and _storable(new.problem), new.code)
                db.execute("INSERT INTO exams VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
                if new.exam is not None:
                    rows.put_exam(db, exam_id, new.exam)
        return session

    def sessions(self) -> list[Session]:
        """Newest first."""
        return self._select(_session, "SELECT * FROM sessions ORDER BY created_at DESC, rowid DESC")

    def session(self, session_id: str) -> Session:
        return _only(self._select(_session, "SELECT * FROM sessions WHERE id = ?", session_id))

    def set_model(self, session_id: str, model: SessionModel) -> None:
        self._write("UPDATE sessions SET model = ? WHERE id = ?", model.to_json(), session_id)

    def delete_session(self, session_id: str) -> None:
        """Remove the session with its signals, reads and printed reports. SQLite overwrites what it frees."""
        folder = self.reports_folder(self.session(session_id))
        self._write("DELETE FROM sessions WHERE id = ?", session_id)
        shutil.rmtree(folder, ignore_errors=True)

    def reports_folder(self, session: Session) -> Path:
        """Where its printed reports wait for an export."""
        # Hashed, because a restored backup may call a session anything.
        return self.path.parent / "reports" / hashlib.sha256(session.id.encode()).hexdigest()[:16]

    def items(self, session_id: str, number: int | None = None) -> list[Item]:
        query = f"""SELECT exams.*, id IN (SELECT exam FROM signals) AS copied FROM exams
            WHERE {_ONE_OR_ALL} ORDER BY number"""
        return self._select(_item, query, session_id, number)

    def readable_numbers(self, session_id: str) -> list[int]:
        query = "SELECT number FROM exams WHERE session = ? AND problem IS NULL ORDER BY number"
        return self._select(itemgetter(0), query, session_id)

    def progress(self, session_id: str, model_key: str = "") -> Progress:
        """How far this model has come, or without one, any model."""
        query = """SELECT count(*), count(problem), total(problem IS NULL AND EXISTS (
            SELECT 1 FROM assessments WHERE exam = id AND ?2 IN (model, '')))
            FROM exams WHERE session = ?1"""
        return self._select(lambda row: Progress(*map(int, row)), query, session_id, model_key)[0]

    def set_problem(self, exam_id: str, problem: str | None) -> None:
        query = "UPDATE exams SET problem = ? WHERE id = ? AND id NOT IN (SELECT exam FROM signals)"
        self._write(query, problem and _storable(problem), exam_id)

    def put_exam(self, exam_id: str, exam: Exam, reference: dict[str, bool]) -> None:
        """Keep the exam, unless one is kept already: what has been read must not change."""
        with database.transaction(self.path) as db:
            _require_exam(db, exam_id)
            rows.put_exam(db, exam_id, exam)
            db.execute(
                "UPDATE exams SET problem = NULL, reference = ? WHERE id = ?",
                (json.dumps(reference), exam_id),
            )

    def recording(self, exam_id: str) -> Exam:
        query = "SELECT header, samples, name, code FROM signals JOIN exams ON id = exam WHERE id = ?"
        return _only(self._select(_recording, query, exam_id))

    def put_assessment(self, exam_id: str, model_key: str, assessment: Assessment) -> None:
        row = (exam_id, model_key, json.dumps(asdict(assessment)))
        with database.transaction(self.path) as db:
            _require_exam(db, exam_id)
            db.execute("INSERT OR REPLACE INTO assessments VALUES (?, ?, ?)", row)

    def assessments(
        self, session_id: str, model_key: str, number: int | None = None
    ) -> dict[str, Assessment]:
        """By exam id. Without a model, those stored last."""
        query = f"""SELECT exam, body FROM assessments JOIN exams ON id = exam
            WHERE {_ONE_OR_ALL} AND ?3 IN (model, '') ORDER BY assessments.rowid"""
        values = session_id, number, model_key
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
        """The name as this reader first wrote it in the session, so that they stay one reader in it."""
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
        self._write(query, reader.key, now("microseconds"), session_id)

    def overseers(self, session_id: str) -> dict[str, str]:
        """Since when each has seen everyone's reads, by the reader's key."""
        query = "SELECT reader, since FROM overseers WHERE session = ?"
        return dict(self._select(itemgetter(0, 1), query, session_id))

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
    model = SessionModel.from_json(row["model"])
    return Session(row["id"], row["name"], bool(row["blind"]), row["created_at"], maker, model)


def _item(row: sqlite3.Row) -> Item:
    place = row["id"], row["number"], row["name"], row["code"], *rows.origin_and_reference(row)
    return Item(*place, row["patient_group"], row["problem"], bool(row["copied"]))


def _recording(row: sqlite3.Row) -> Exam:
    return replace(rows.exam(row), name=row["name"], study_code=row["code"])


def _storable(text: str) -> str:
    """A file's name need not be Unicode, and SQLite's text must be."""
    return text.encode(errors="backslashreplace").decode()


def _only(found: list[T]) -> T:
    if not found:
        raise SessionGone
    return found[0]


def _require_exam(db: sqlite3.Connection, exam_id: str) -> None:
    _only(db.execute("SELECT 1 FROM exams WHERE id = ?", (exam_id,)).fetchall())
