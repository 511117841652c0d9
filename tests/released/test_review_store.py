import sqlite3
from contextlib import closing

import pytest

from lynx import review
from lynx.labels import LABELS
from lynx.model.loading import load_model
from lynx.review import database, export, rows
from lynx.review.backups import is_sound
from lynx.review.names import Reader
from lynx.review.participant import Participant
from lynx.review.store import Store
from lynx.review.view import SessionView
from tests.review.helpers import amend, read

SESSION, NOT_COPIED = "126955315d5d23e0", "34478b104ff8ebac"


@pytest.fixture(params=["opened", "restored"])
def store(request, released):
    if request.param == "opened":
        return Store(released / "reviews.sqlite")
    before = (released / "reviews.sqlite").read_bytes()
    review.restore(released / "reviews.sqlite", released / "new.sqlite")
    assert (released / "reviews.sqlite").read_bytes() == before
    return Store(released / "new.sqlite")


def test_every_read_is_there_and_intact(store):
    view = SessionView(store, SESSION)
    exam = view.exam(1)
    second, first, adjudicator = exam.reviews
    assert all(one.intact for one in exam.reviews) and exam.adjudication == adjudicator.latest
    assert [signed.kind for signed in first.history] == ["first", "final", "amendment"]
    assert (first.read.present, second.read.present, second.read.unsure) == (("RBBB",), ("LBBB",), ("1dAVb",))
    assert (first.read.calipers[0]["end_s"], first.read.pins[0]["heart_rate"]) == (1.8, 45)
    assert first.read.note.startswith("Примечание") and ("Reader A", "RBBB", "attention") in exam.errors
    assert (exam.conclusion, exam.needs_adjudication) == (read("RBBB").answers, False)
    assert (exam.model.calls, exam.reference) == (("RBBB",), {"RBBB": True, "AF": False})
    recording = view.recording(1)
    assert (recording.sha256, recording.cart.qrs_ms) == (first.latest.signal_sha256, 139)
    assert exam.code == f"ECG-{recording.sha256[:12]}"
    assert export.reads_csv([exam], LABELS).count(b"\r\n") == 7


def test_so_are_drafts_roles_and_the_files_that_were_not_read(store):
    a, b, c = (
        Participant(store, SESSION, reader)
        for reader in (Reader("Reader A"), Reader("B (b@example.org)", verified=True), Reader("Reader C"))
    )
    assert (a.is_maker, a.exam(2).status, c.oversees) == (True, "First read", True)
    assert (b.exam(2).blind, b.exam(2).own.draft) == (True, read(unreadable=True, note="A draft"))
    assert [(item.name, item.problem) for item in a.unreadable()] == [("empty.csv", "The file is empty.")]
    assert store.items(NOT_COPIED)[0].origin["options"]["fs"] == 100


def test_a_session_keeps_the_model_that_its_readers_saw(store):
    seen = SessionView(store, SESSION).exam(1).model.model_sha256
    assert load_model(store.session(SESSION).model.file).sha256 == seen


def test_a_new_amendment_continues_an_old_history(store):
    amend(Participant(store, SESSION, Reader("Reader A")), 1, read("RBBB", urgent=True))
    exam = SessionView(store, SESSION).exam(1)
    assert [signed.version for signed in exam.reviews[1].history] == [1, 1, 1, 2]
    assert exam.reviews[1].intact and exam.needs_adjudication and is_sound(store.path)


def test_a_migration_that_is_cut_short_leaves_the_old_store(released, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(database.StoreError):
        patch.setattr(rows, "fill_codes", fail)
        Store(released / "reviews.sqlite")
    with closing(sqlite3.connect(released / "reviews.sqlite")) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (1,)
    assert len(Store(released / "reviews.sqlite").sessions()) == 2
