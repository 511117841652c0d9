"""The SQLite file behind the sessions: where it lives, its format, and its failures in plain words."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from lynx.errors import LynxError
from lynx.review import rows
from lynx.support.folders import data_folder
from lynx.support.versions import require_readable

FORMAT = 2
APPLICATION_ID = int.from_bytes(b"LYNX")
BUSY_TIMEOUT_S = 30

# As format 1 made them. Parents come before their children, the order in which a restore copies them.
TABLES = {
    "sessions": """id TEXT PRIMARY KEY, name TEXT NOT NULL, blind INTEGER NOT NULL, created_at TEXT NOT NULL,
        maker TEXT NOT NULL, maker_verified INTEGER NOT NULL""",
    "overseers": """session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE, reader TEXT NOT NULL,
        since TEXT NOT NULL, PRIMARY KEY (session, reader)""",
    "exams": """id TEXT PRIMARY KEY, session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
        number INTEGER NOT NULL, name TEXT NOT NULL, origin TEXT NOT NULL, reference TEXT NOT NULL,
        patient_group TEXT NOT NULL, problem TEXT, UNIQUE (session, number)""",
    "signals": """exam TEXT PRIMARY KEY REFERENCES exams ON DELETE CASCADE, header TEXT NOT NULL,
        samples BLOB NOT NULL""",
    "assessments": """exam TEXT NOT NULL REFERENCES exams ON DELETE CASCADE, model TEXT NOT NULL,
        body TEXT NOT NULL, PRIMARY KEY (exam, model)""",
    "reviews": """exam TEXT NOT NULL REFERENCES exams ON DELETE CASCADE, reader TEXT NOT NULL,
        signed INTEGER NOT NULL, body TEXT NOT NULL, PRIMARY KEY (exam, reader)""",
    "saves": """exam TEXT NOT NULL REFERENCES exams ON DELETE CASCADE, token TEXT NOT NULL,
        PRIMARY KEY (exam, token)""",
}
# Each has a default, so that the rows of an older backup still fit.
ADDED_IN_2 = {"sessions": "model TEXT NOT NULL DEFAULT '{}'", "exams": "code TEXT NOT NULL DEFAULT ''"}
# The default rollback journal suits this better than a write-ahead log: it holds nothing between
# transactions, so deleted signals linger in no second file, and a read-only disk can still be read.
PRAGMAS = ("foreign_keys = ON", "secure_delete = ON", "synchronous = EXTRA", "temp_store = MEMORY")
CAUSES = {
    sqlite3.SQLITE_FULL: "the disk is full",
    sqlite3.SQLITE_READONLY: "the disk or the file is read-only",
    sqlite3.SQLITE_CANTOPEN: "the disk or the folder is read-only or out of reach",
    sqlite3.SQLITE_IOERR: "the disk is full or failing",
    sqlite3.SQLITE_BUSY: "another program keeps it locked",
}
# A plain SQLITE_ERROR from our fixed statements means that a table or a column is gone.
DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


class StoreError(LynxError):
    """The store could not be read or written. Nothing was changed, so the step can be tried again."""


class DamagedStore(StoreError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"The review store {path} is damaged; bring back a backup with `lynx restore`.")


def default_path() -> Path:
    return data_folder() / "reviews" / "reviews.sqlite"


def create(path: Path) -> None:
    """Make the store if it is not there, for its owner alone, and bring an older one up to date."""
    with explained(path):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)  # SQLite gives its journal the same mode
        if os.name == "posix" and path.stat().st_mode & 0o077:
            path.chmod(0o600)
    with connection(path) as db:
        if _is_empty(db):
            db.execute("PRAGMA auto_vacuum = FULL")  # so that the file shrinks when a session is deleted
            db.execute("BEGIN IMMEDIATE")
            for name, columns in TABLES.items():
                db.execute(f"CREATE TABLE IF NOT EXISTS {name} ({columns})")
            db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            db.execute(f"PRAGMA user_version = {max(_version(db), 1)}")
            db.execute("COMMIT")
        if check_format(db, path) < FORMAT:
            _migrate(db)


def _migrate(db: sqlite3.Connection) -> None:
    """All or nothing. Reviews are not touched, so their hashes stand."""
    db.execute("BEGIN IMMEDIATE")
    if _version(db) == 1:  # another process may have done it while this one waited
        for table, column in ADDED_IN_2.items():
            db.execute(f"ALTER TABLE {table} ADD COLUMN {column}")
        rows.fill_codes(db)
        db.execute("PRAGMA user_version = 2")
    db.execute("COMMIT")


def _is_empty(db: sqlite3.Connection) -> bool:
    return db.execute("SELECT 1 FROM sqlite_master").fetchone() is None


def _version(db: sqlite3.Connection) -> int:
    return db.execute("PRAGMA user_version").fetchone()[0]


def check_format(db: sqlite3.Connection, path: Path) -> int:
    if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise StoreError(f"{path} is not a LYNX-ECG review store.")
    return require_readable(path, _version(db), FORMAT)


def _code(error: sqlite3.DatabaseError) -> int:
    # Python raises without a code when stored text is not UTF-8.
    return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF


def is_damage(error: sqlite3.DatabaseError) -> bool:
    return _code(error) in DAMAGE


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StoreError(f"The review store {path} cannot be used: {error.strerror}.") from error
    except UnicodeDecodeError as error:  # SQLite's message quotes the bytes of a damaged schema
        raise DamagedStore(path) from error
    except sqlite3.DatabaseError as error:
        if is_damage(error):
            raise DamagedStore(path) from error
        raise StoreError(
            f"The review store {path} cannot be used: {CAUSES.get(_code(error), error)}."
        ) from error


@contextmanager
def connection(path: Path) -> Iterator[sqlite3.Connection]:
    """A connection of its own for each use, so that threads and processes share only the file."""
    address = f"{path.absolute().as_uri()}?mode=rw"  # never creates a file, which would have the wrong mode
    with (
        explained(path),
        closing(sqlite3.connect(address, BUSY_TIMEOUT_S, isolation_level=None, uri=True)) as db,
    ):
        db.row_factory = sqlite3.Row
        for pragma in PRAGMAS:
            db.execute(f"PRAGMA {pragma}")
        yield db


@contextmanager
def transaction(path: Path) -> Iterator[sqlite3.Connection]:
    """All of the block is on the disk when it ends, or none of it. Closing rolls back after an error."""
    with connection(path) as db:
        db.execute("BEGIN IMMEDIATE")
        yield db
        db.execute("COMMIT")
