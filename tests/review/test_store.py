import os
import random
import resource
import shutil
import signal
import sqlite3
import stat
import tempfile
import time
from contextlib import closing
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest

from lynx.errors import LynxError
from lynx.exam import CartMeasurements, Exam
from lynx.review import backup, database, restore
from lynx.review.backups import is_sound
from lynx.review.database import DamagedStore, StoreError
from lynx.review.names import Refused
from lynx.review.session import Candidate
from lynx.review.store import Store
from tests.review.helpers import MAKER, calls, complete, draft, enter, join, make_session, noise, read

NOBODY = 65534


def sql(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)


def fork(work):
    """Run `work(say)` in a child, which is far cheaper than starting Python. Returns its id and output."""
    reading, writing = os.pipe()
    if pid := os.fork():
        os.close(writing)
        return pid, os.fdopen(reading)
    try:
        work(lambda text: os.write(writing, f"{text}\n".encode()))
    except Exception as error:
        os.write(writing, f"{type(error).__name__}: {error}\n".encode())
    finally:
        os._exit(0)


def output_of(work):
    pid, output = fork(work)
    with output:
        text = output.read()
    os.waitpid(pid, 0)
    return text


def test_an_exam_comes_back_bit_for_bit(store):
    samples = np.array(noise().signal)
    samples[3] = np.nan
    cart = CartMeasurements(pr_ms=np.float32(212))
    exam = Exam(
        samples,
        np.int64(100),
        "zażółć.xml",
        10.0,
        38.4,
        61.0,
        "F",
        cart,
        False,
        True,
        ("A note.",),
        ("Acute MI",),
        "S-1",
    )
    session = store.create_session("One", MAKER, [Candidate(exam.name, exam=exam)], True)
    stored = join(Store(), session).recording(1)
    assert stored.signal.tobytes() == exam.signal.tobytes()
    assert all(getattr(stored, f.name) == getattr(exam, f.name) for f in fields(exam) if f.name != "signal")


def test_the_store_and_its_journal_are_private(tmp_path):
    umask = os.umask(0)
    try:
        store = Store(tmp_path / "reviews" / "reviews.sqlite")
        with database.transaction(store.path) as db:
            db.execute("INSERT INTO sessions VALUES ('a', 'b', 1, 'c', 'A', 0, '{}')")
            modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in tmp_path.rglob("*")}
    finally:
        os.umask(umask)
    assert modes == {"reviews": 0o700, "reviews.sqlite": 0o600, "reviews.sqlite-journal": 0o600}
    store.path.chmod(0o644)
    assert stat.S_IMODE(Store(store.path).path.stat().st_mode) == 0o600


def test_a_newer_format_and_another_programs_file_are_refused_untouched(store, tmp_path):
    sql(store.path, f"PRAGMA user_version = {database.FORMAT + 1}")
    sql(other := tmp_path / "other.sqlite", "CREATE TABLE things (a)")
    for path, cause in ((store.path, "newer"), (other, "not a LYNX-ECG review store")):
        before = path.read_bytes()
        with pytest.raises(LynxError, match=cause):
            Store(path)
        assert path.read_bytes() == before


def test_deleting_a_session_removes_its_bytes_and_no_others(store):
    doomed = store.create_session(
        "Doomed session", MAKER, [Candidate("doomed.hea", exam=noise(7, 1000))], True
    )
    kept = make_session(store)
    for session, note in ((doomed, "a doomed note"), (kept, "a kept note")):
        complete(join(store, session), 1, read(note=f"an early {note}"), calls(), read(note=note))
    with database.connection(store.path) as db:
        blob = db.execute("SELECT samples FROM signals WHERE exam LIKE ?", (f"{doomed.id}%",)).fetchone()[0]
    pieces = [blob[start : start + 16] for start in range(128, len(blob) - 16, 256)]
    assert np.mean([piece in store.path.read_bytes() for piece in pieces]) > 0.9
    late = join(store, doomed)

    store.delete_session(doomed.id)

    on_disk = b"".join(path.read_bytes() for path in store.path.parent.iterdir())
    assert not any(piece in on_disk for piece in [*pieces, b"oomed", doomed.id.encode()])
    assert join(store, kept).exam(1).own.read.note == "a kept note"
    with pytest.raises(Refused, match="deleted"):
        late.edit(1, "t", read(), read("AF"))


def test_100_kills_lose_no_acknowledged_save(store):
    """Each child drafts, commits, signs and amends as fast as it can, and is killed at a random moment."""
    person, rng = join(store, make_session(store, 100)), random.Random(0)

    def work(number, say):
        for step in range(10_000):
            enter(person, number, shown := read(note=str(step)))
            say(f"{step} 0")
            if step:
                person.sign(number, str(step), shown, calls(), "again")
            else:
                person.commit(number, str(step), shown, calls())
            say(f"{step} 1")

    for number in range(1, 101):
        pid, output = fork(lambda say, number=number: work(number, say))
        with output:
            acknowledged = [output.readline() for _ in range(rng.randint(1, 5))]
            time.sleep(rng.uniform(0, 0.01))
            os.kill(pid, signal.SIGKILL)
            assert os.waitpid(pid, 0)[1] == signal.SIGKILL
            step, frozen = map(int, [*acknowledged, *output][-1].split())
        review = person.exam(number).own
        assert int(review.draft.note) >= step
        assert len(review.history) >= step + frozen
        assert [signed.read.note for signed in review.history] == [str(n) for n in range(len(review.history))]
        assert review.intact
    assert is_sound(store.path)


def test_a_full_disk_is_named_and_the_save_can_be_sent_again(store, monkeypatch):
    person = join(store, make_session(store))
    enter(person, 1, read("AF"))
    long = read("AF", note="x" * 5000)
    with monkeypatch.context() as patch:
        patch.setattr(database, "PRAGMAS", (*database.PRAGMAS, "max_page_count = 1"))
        with pytest.raises(StoreError, match="the disk is full"):
            person.edit(1, "t", read("AF"), long)
        with pytest.raises(StoreError, match="the disk is full"):
            make_session(store)
        assert (draft(person, 1), len(store.sessions())) == (read("AF"), 1)
    person.edit(1, "t", read("AF"), long)
    assert draft(person, 1) == long


@pytest.mark.parametrize("room_bytes", [0, 6000, 40_000])
def test_writes_that_the_system_cuts_short_lose_nothing(store, tmp_path, room_bytes):
    person = join(store, make_session(store))
    enter(person, 1, read("AF"))

    def without_room(step):
        def work(say):
            resource.setrlimit(resource.RLIMIT_FSIZE, (room_bytes, room_bytes))
            step()

        return output_of(work)

    assert "disk is full" in without_room(lambda: enter(person, 1, read(note="x" * 5000)))
    assert draft(person, 1) == read("AF")
    assert "disk is full" in without_room(lambda: backup(tmp_path / "copy.sqlite"))
    assert [path.name for path in tmp_path.iterdir()] == ["data"]
    assert is_sound(store.path)


def test_a_read_only_store_can_be_read_and_says_why_it_cannot_be_written(store):
    session = make_session(store)
    enter(join(store, session), 1, read("AF"))
    with tempfile.TemporaryDirectory() as name:
        folder, owner = Path(name), os.getuid() or NOBODY  # root may write anywhere
        path = Path(shutil.copy(store.path, folder))
        for entry, mode in ((path, 0o400), (folder, 0o500)):
            os.chown(entry, owner, -1)
            entry.chmod(mode)

        def work(say):
            os.setuid(owner)
            try:
                Store(folder / "new" / "reviews.sqlite")
            except StoreError as error:
                say(error)
            person = join(Store(path), session)
            say(draft(person, 1).present)
            enter(person, 1, read())

        creating, reading, writing = output_of(work).splitlines()
    assert creating.endswith("Permission denied.")
    assert reading == "('AF',)"
    assert writing.startswith("StoreError") and "read-only" in writing


def read_everything(path):
    store = Store(path)
    for session in store.sessions():
        person = join(store, session)
        for exam in person.worklist():
            person.recording(exam.number)


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(b"not a database" * 100),
        lambda path: path.write_bytes(path.read_bytes()[:20_000]),
        lambda path: sql(path, "DROP TABLE reviews"),
        lambda path: sql(path, "UPDATE reviews SET body = '{'"),
        lambda path: sql(path, "UPDATE sessions SET model = '{'"),
        lambda path: path.write_bytes(path.read_bytes().replace(b'"absent"', b'"absenT"')),
        lambda path: sql(path, "UPDATE signals SET samples = substr(samples, 1, 999)"),
    ],
)
def test_a_damaged_store_says_so_and_a_backup_mends_it(store, tmp_path, damage):
    session = make_session(store)
    complete(join(store, session), 1, read("AF"), calls())
    backup(copy := tmp_path / "copy.sqlite")
    damage(store.path)
    damaged = store.path.read_bytes()
    with pytest.raises(DamagedStore, match="lynx restore"):
        read_everything(store.path)
    with pytest.raises(DamagedStore):
        backup(tmp_path / "bad.sqlite")

    assert "damaged store is kept" in restore(copy)

    read_everything(store.path)
    assert join(store, session).exam(1).own.read.present == ("AF",)
    assert [path.read_bytes() for path in store.path.parent.glob("damaged-*")] == [damaged]


def test_reads_made_after_the_backup_are_saved_from_a_damaged_store(store, tmp_path):
    person = join(store, make_session(store))
    backup(copy := tmp_path / "copy.sqlite")
    complete(person, 2, read("AF"), calls())
    sql(store.path, "UPDATE signals SET samples = x'00'")
    restore(copy)
    assert person.exam(2).own.read.present == ("AF",)
    assert person.recording(2).sha256 == person.exam(2).own.final.signal_sha256


def test_damage_anywhere_gives_a_clear_error_or_none(store):
    person = join(store, make_session(store))
    complete(person, 1, read("AF"), calls("AF"))
    sound, rng, noticed = store.path.read_bytes(), random.Random(0), 0
    for page in range(0, len(sound), 4096):
        for start in (page, page + 3900):
            store.path.write_bytes(sound[:start] + rng.randbytes(150) + sound[start + 150 :])
            try:
                read_everything(store.path)
            except LynxError:
                noticed += 1
    assert noticed > 20


def test_a_backup_is_private_complete_and_never_overwritten(store, tmp_path):
    session = make_session(store)
    complete(join(store, session), 1, read("AF"), calls())
    copy = tmp_path / "copy.sqlite"
    assert "sessions: 1, signed reads: 1" in backup(copy)
    assert stat.S_IMODE(copy.stat().st_mode) == 0o600
    for taken in (copy, store.path):
        with pytest.raises(StoreError, match="exists already"):
            backup(taken)
    restore(copy, elsewhere := tmp_path / "elsewhere" / "reviews.sqlite")
    assert join(Store(elsewhere), session).worklist() == join(store, session).worklist()
    assert "sessions added: 0, signed reads added: 0" in restore(copy, elsewhere)


def test_restoring_keeps_all_that_was_done_since_the_backup(store, tmp_path):
    deleted, continued = make_session(store), make_session(store)
    person = join(store, continued)
    person.commit(1, "t", read(), calls())
    backup(copy := tmp_path / "copy.sqlite")
    store.delete_session(deleted.id)
    complete(person, 1, read("AF"), calls())
    enter(person, 2, read(note="a draft"))
    new, before = make_session(store), person.worklist()
    assert "sessions added: 1" in restore(copy)
    assert person.worklist() == before
    assert set(store.sessions()) == {deleted, continued, new}


def test_a_newer_backup_continues_a_review_but_replaces_no_signature(store, tmp_path):
    session = make_session(store)
    here = join(store, session)
    here.commit(1, "t", read(), calls())
    there = join(Store(Path(shutil.copy(store.path, tmp_path))), session)
    for number in (1, 2, 3):
        complete(there, number, read("AF"), calls())
    complete(here, 2, read("SB"), calls())
    enter(here, 3, unsigned := read(note="unsigned"))
    assert "stay as they are here: 1" in restore(there.store.path)
    assert [exam.own.read.present for exam in here.worklist()] == [("AF",), ("SB",), ("AF",)]
    assert draft(here, 3) == unsigned


def test_a_bad_backup_changes_nothing(store, tmp_path):
    make_session(store)
    backup(newer := tmp_path / "newer.sqlite")
    sql(newer, f"PRAGMA user_version = {database.FORMAT + 1}")
    (text := tmp_path / "notes.txt").write_text("Not a backup. " * 50)
    (empty := tmp_path / "empty").touch()
    before = store.path.read_bytes()
    for bad in (newer, text, empty, tmp_path, tmp_path / "missing"):
        with pytest.raises(LynxError):
            restore(bad)
    assert store.path.read_bytes() == before
