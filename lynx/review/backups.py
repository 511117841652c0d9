"""Copying the store to one file, and merging such a file back in without losing anything."""

from __future__ import annotations

import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from lynx.review import database, rows
from lynx.review.database import DamagedStore, StoreError
from lynx.review.record import now
from lynx.support.files import replacing


def backup(target: str | Path, store_path: Path | None = None) -> str:
    """Write a consistent copy, even while readers work, and say what it holds. Nothing is overwritten."""
    target, source = Path(target).expanduser(), store_path or database.default_path()
    if target.is_dir():
        target /= f"reviews-{_stamp()}.sqlite"
    if target.exists():
        raise StoreError(f"{target} exists already; choose another name, so that the older backup is kept.")
    if not source.exists():
        raise StoreError(f"There are no reviews to back up: {source} does not exist.")
    with replacing(target) as draft:
        draft.touch(mode=0o600)
        with database.connection(source) as db:
            try:
                with database.connection(draft) as copy:
                    db.backup(copy)
            except DamagedStore as error:
                raise DamagedStore(source) from error
        if not is_sound(draft):  # the copy is checked, because readers cannot save while the store is
            raise DamagedStore(source)
        sessions, signed = _counts(draft)
    return f"Backed up to {target} (sessions: {sessions}, signed reads: {signed})."


def restore(source: str | Path, store_path: Path | None = None) -> str:
    """Add whatever the backup has and the store lacks.

    A damaged store is set aside, not deleted, and what can still be read of it goes into the new one.
    """
    source, path = Path(source).expanduser(), store_path or database.default_path()
    if not source.is_file():
        raise StoreError(f"There is no backup file at {source}.")
    if not is_sound(source):
        raise StoreError(f"{source} is damaged or is not a backup of reviews; nothing was changed.")
    notes = []
    if path.exists() and path.stat().st_size and not is_sound(path):
        aside = path.with_name(f"damaged-{_stamp()}-{secrets.token_hex(2)}.sqlite")
        with database.explained(path):
            path.rename(aside)
        database.create(path)
        with suppress(DamagedStore):
            _merge(aside, path)
        notes.append(
            f"What could be read of the damaged store is in it too; the damaged store is kept as {aside}."
        )
    database.create(path)
    before = _counts(path)
    if diverged := _merge(source, path):
        notes.append(
            f"Reviews that were signed differently in the backup, and stay as they are here: {diverged}."
        )
    sessions, signed = (after - earlier for after, earlier in zip(_counts(path), before, strict=True))
    return " ".join(
        [f"Restored from {source} (sessions added: {sessions}, signed reads added: {signed}).", *notes]
    )


def is_sound(path: Path) -> bool:
    """Whether every page, index and value checks out. This reads the whole file."""
    try:
        with database.connection(path) as db:
            database.check_format(db, path)
            return db.execute("PRAGMA integrity_check").fetchone()[0] == "ok" and all(
                rows.is_decodable(table, row)
                for table in database.TABLES
                for row in db.execute(f"SELECT * FROM {table}")
            )
    except DamagedStore:
        return False


def _merge(source: Path, path: Path) -> int:
    """Copy what `path` lacks, all or nothing. Returns how many reviews have gone separate ways."""
    diverged = 0
    with database.connection(source) as old, database.transaction(path) as db:
        for table in database.TABLES:
            for row in _readable(old, table):
                with suppress(sqlite3.IntegrityError):  # it is here already, or its parent was lost to damage
                    _insert(db, table, row)
                if table == "exams":  # an exam gets its reference only when its signal is copied
                    update = "UPDATE exams SET reference = ? WHERE id = ? AND reference = '{}'"
                    db.execute(update, (row["reference"], row["id"]))
                diverged += table == "reviews" and not _catch_up(db, row)
        db.execute("UPDATE exams SET problem = NULL WHERE id IN (SELECT exam FROM signals)")
        rows.fill_codes(db)
    return diverged


def _insert(db: sqlite3.Connection, table: str, row: sqlite3.Row) -> None:
    """A row of an older format lacks the last columns, which get their defaults."""
    columns = [column["name"] for column in db.execute(f"PRAGMA table_info({table})")][: len(row)]
    db.execute(f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(row))})", tuple(row))


def _readable(db: sqlite3.Connection, table: str) -> Iterator[sqlite3.Row]:
    try:
        yield from (row for row in db.execute(f"SELECT * FROM {table}") if rows.is_decodable(table, row))
    except sqlite3.DatabaseError as error:
        if not database.is_damage(error):
            raise


def _catch_up(db: sqlite3.Connection, row: sqlite3.Row) -> bool:
    """Take the row's history where it continues ours. False if the two were signed differently."""
    theirs, ours = rows.review(row), rows.review(rows.stored_review(db, row["exam"], row["reader"]) or row)
    shared = min(len(ours.history), len(theirs.history))
    if ours.history[:shared] != theirs.history[:shared]:
        return False
    if len(theirs.history) > shared:
        if not ours.history or ours.draft != ours.history[-1].read or ours.reason:
            theirs = replace(theirs, draft=ours.draft, reason=ours.reason)
        rows.put_review(db, row["exam"], row["reader"], theirs)
    return True


def _counts(path: Path) -> tuple[int, int]:
    with database.connection(path) as db:
        return tuple(
            db.execute(
                "SELECT (SELECT count(*) FROM sessions), count(*) FROM reviews WHERE signed"
            ).fetchone()
        )


def _stamp() -> str:
    return now()[:19].replace(":", "")
