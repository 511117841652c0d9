"""`lynx sessions` and `lynx export`. The exams are too short to audit, which keeps their reports quick."""

import csv
import io
import json
import zipfile
from dataclasses import replace

import pytest

from lynx import report
from lynx.cli import main
from lynx.model.loading import load_model
from lynx.report import session_export
from lynx.report.session_export import Options, SessionExport
from lynx.review import scoring
from lynx.review.session import Candidate
from lynx.review.store import SessionGone
from lynx.review.view import SessionView
from lynx.simulator import simulate
from tests.review.helpers import MAKER, amend, calls, complete, enter, join, mark, read

CALIPER = {"id": "c", "lead": "II", "start_s": 1.0, "end_s": 1.5, "start_mv": 0.0, "end_mv": 0.0}


@pytest.fixture
def session(store):
    """Reader A has signed exams 1 to 3, and Reader B exam 1. Nobody has signed exam 4."""
    exams = [
        replace(simulate(duration_s=3, fs=100, seed=n).exam, name=f"Zzyzx 1951 {n}.xml") for n in range(4)
    ]
    candidates = [Candidate(exam.name, exam=exam) for exam in exams]
    session = store.create_session("Ward", MAKER, candidates, True, scoring.described(load_model(), None))
    for name, number in (("Reader A", 1), ("Reader A", 2), ("Reader A", 3), ("Reader B", 1)):
        complete(join(store, session, name), number, read("AF", urgent=number == 2), calls("AF"))
    enter(join(store, session, "Reader B"), 4, read(note="An unsigned thought"))
    return session


@pytest.fixture
def printed(monkeypatch):
    """The numbers of the exams whose reports are printed."""
    numbers, real = [], session_export._print
    monkeypatch.setattr(session_export, "_print", lambda *args: numbers.append(args[-1][0]) or real(*args))
    return numbers


def members(file):
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rows(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def test_the_owner_exports_every_signed_read_under_study_codes_and_can_map_them(
    store, session, tmp_path, capfd
):
    assert main(["export", session.id, "-o", str(tmp_path / "out.zip"), "--workers", "2"]) == 0
    found = members(tmp_path / "out.zip")
    assert sorted(name for name in found if name.endswith(".pdf")) == [
        f"reports/exam-000{n}.pdf" for n in "123"
    ]
    assert all(one.ok for one in report.verify_all(tmp_path / "out.zip").values())
    assert not [
        name for name, content in found.items() if b"Zzyzx" in content or b"unsigned thought" in content
    ]
    assert not store.reports_folder(session).exists()
    reads = rows(found["reads.csv"])
    assert {row["reader"] for row in reads} == {"Reader A", "Reader B"}
    assert reads[0]["code"].encode() in found["reports/exam-0001.json"]

    capfd.readouterr()
    assert main(["sessions", session.id]) == 0
    files = {row["code"]: row["file"] for row in rows(capfd.readouterr().out.encode())}
    assert files[reads[0]["code"]] == "Zzyzx 1951 0.xml"
    assert main(["sessions", "--json"]) == 0
    listed = json.loads(capfd.readouterr().out)
    assert [listed[key] for key in ("id", "exams", "signed", "urgent", "readers")] == [session.id, 4, 3, 1, 2]
    assert main(["sessions"]) == 0 and session.id in capfd.readouterr().out


def test_an_export_resumes_and_prints_again_only_what_was_amended(store, session, printed):
    def export():
        return SessionExport(SessionView(store, session.id), Options(None, file_names=True))

    next(export().print_reports(1))
    list(export().print_reports(1))
    assert printed == [1, 2, 3]
    person = join(store, session)
    amend(person, 2, read("SB"))
    mark(person, 3, calipers=[CALIPER])
    export().write(file := io.BytesIO())
    assert printed == [1, 2, 3, 2]
    found = members(file)
    assert b"A second look" in found["reports/exam-0002.json"]
    assert all(b"Zzyzx" in found[name] for name in ("reads.csv", "reports/exam-0001.json"))


def test_a_reader_gets_no_report_that_was_printed_for_an_adjudicator(store, session):
    list(SessionExport(SessionView(store, session.id), Options(None)).print_reports(1))
    SessionExport(join(store, session, "Reader B"), Options(None)).write(file := io.BytesIO())
    found = members(file)
    assert [name for name in found if name.endswith(".pdf")] == ["reports/exam-0001.pdf"]
    assert not [name for name, content in found.items() if b"Reader A" in content]


def test_deleting_a_session_takes_its_printed_reports_along(store, session):
    printing = SessionExport(SessionView(store, session.id), Options(None)).print_reports(1)
    next(printing)
    assert store.reports_folder(session).stat().st_mode & 0o077 == 0
    store.delete_session(session.id)
    with pytest.raises(SessionGone):
        next(printing)
    assert not store.reports_folder(session).exists()


def test_a_bad_export_is_refused_before_any_work(store, session, tmp_path, printed, capsys):
    (foreign := tmp_path / "notes.zip").write_text("Somebody's notes")
    out = str(tmp_path / "out.zip")
    unsigned = store.create_session("Unsigned", MAKER, [Candidate("a")], True)
    for arguments in ([session.id, "-o", str(foreign)], ["nosuchid", "-o", out], [unsigned.id, "-o", out]):
        assert main(["export", *arguments]) == 1
    store.set_model(session.id, replace(session.model, path=str(tmp_path / "moved.safetensors")))
    assert main(["export", session.id, "-o", out]) == 1
    assert "--model" in capsys.readouterr().err.splitlines()[-1]
    assert (foreign.read_text(), printed, (tmp_path / "out.zip").exists()) == ("Somebody's notes", [], False)
