"""Folders and archives."""

import os
import sys
import tempfile
from zipfile import ZIP_BZIP2, ZipFile

import pytest

import lynx
from lynx.readers import Source, find_exams, limits
from lynx.readers import archive as archives
from tests.readers import making
from tests.readers.making import assert_holds, refusal, zipped


@pytest.fixture
def collection(tmp_path):
    folder = tmp_path / "exams"
    (folder / "b").mkdir(parents=True)
    for stem in ("10", "2", "lost"):
        making.wfdb(folder, stem=stem)
    (folder / "lost.hea").unlink()
    making.wfdb(folder, stem="signals").rename(folder / "renamed.hea")
    making.dicom(folder / "b", name="IM0001")
    for name in ("README.txt", "LICENSE.txt", "RECORDS", "2.atr", "plot.png", "._2.hea", "broken.xml"):
        (folder / name).write_bytes(b"other")
    return folder


NAMES = ["2.hea", "10.hea", "broken.xml", "lost.dat", "renamed.hea", "IM0001"]


def outcomes(sources):
    def outcome(source):
        try:
            return source.read().name
        except lynx.LynxError as error:
            return str(error)

    return [outcome(source) for source in sources]


def test_a_folder_lists_each_exam_once_and_bad_files_fail_alone(collection):
    sources = find_exams(collection)
    assert [source.name for source in sources] == NAMES
    assert [name == result for name, result in zip(NAMES, outcomes(sources), strict=True)] == [
        1,
        1,
        0,
        0,
        1,
        1,
    ]


def test_an_archive_lists_and_reads_as_its_folder_does(collection, tmp_path, monkeypatch):
    files = {str(path.relative_to(tmp_path)): path for path in collection.rglob("*") if path.is_file()}
    archive = zipped(tmp_path / "all.zip", files | {"__MACOSX/exams/2.hea": b"fork"})
    (tmp_path / "temp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temp"))
    sources = find_exams(archive)
    assert outcomes(sources) == outcomes(find_exams(collection))
    assert sources[0].location == f"{archive}/exams/2.hea"
    assert not list((tmp_path / "temp").iterdir())
    refusal(archive, 'holds 6 exams; choose one, such as record="exams/2.hea"')
    assert_holds(lynx.read(archive, record="10.hea"))


def test_a_shell_glob_names_each_record_once(collection):
    paths = [
        collection / name for name in ("2.atr", "2.dat", "2.hea", "renamed.hea", "signals.dat", "10.dat")
    ]
    assert [source.read().name for source in find_exams(paths)] == ["2.hea", "renamed.hea", "10.hea"]


def test_paths_without_exams_are_listed_so_that_they_fail(tmp_path):
    (tmp_path / "empty").mkdir()
    paths = [tmp_path / "empty", tmp_path / "absent", zipped(tmp_path / "a.zip", {"plot.png": b"x"})]
    for outcome, cause in zip(
        outcomes(find_exams(paths)), ("folder", "no such file", "archive"), strict=True
    ):
        assert cause in outcome


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_pipes_and_loops_of_links_do_not_hang_a_listing(tmp_path):
    os.mkfifo(tmp_path / "pipe.csv")
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "loop").symlink_to(tmp_path)
    (outcome,) = outcomes(find_exams(tmp_path))
    assert "ordinary file" in outcome


def test_members_cannot_leave_their_folder(tmp_path, monkeypatch):
    (tmp_path / "a/temp").mkdir(parents=True)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "a/temp"))
    exam = making.scp(tmp_path)
    archive = zipped(tmp_path / "all.zip", {"../up.scp": exam, str(tmp_path / "root.scp"): exam})
    assert outcomes(find_exams(archive)) == ["up.scp", "root.scp"]
    assert [path.name for path in tmp_path.rglob("*.scp")] == ["exam.scp"]


def test_a_zipped_header_finds_signals_only_beside_itself(tmp_path):
    header = making.wfdb(tmp_path)
    archive = zipped(tmp_path / "all.zip", {"a/exam.hea": header, "b/exam.dat": tmp_path / "exam.dat"})
    assert "exam.dat is missing" in outcomes([Source(str(archive), "a/exam.hea")])[0]


def test_an_archive_from_windows_with_backslashes(tmp_path):
    header = making.wfdb(tmp_path)
    files = {"ecgs\\exam.hea": header, "ecgs\\exam.dat": header.with_suffix(".dat"), "ecgs\\README.txt": b"x"}
    assert_holds(lynx.read(zipped(tmp_path / "exams.zip", files)))


def test_one_damaged_member_does_not_hide_the_others(tmp_path):
    archive = zipped(tmp_path / "all.zip", dict.fromkeys(["a.scp", "b.scp"], making.scp(tmp_path)))
    content = bytearray(archive.read_bytes())
    content[36:60] = bytes(24)
    archive.write_bytes(content)
    first, second = outcomes(find_exams(archive))
    assert "damaged" in first and second == "b.scp"


def test_archives_that_cannot_be_unpacked_safely(tmp_path):
    exam = making.scp(tmp_path)
    inner = zipped(tmp_path / "inner.zip", {"exam.scp": exam})
    refusal(zipped(tmp_path / "outer.zip", {"inner.zip": inner}), "archive inside an archive")
    refusal(zipped(tmp_path / "bzip.zip", {"exam.scp": exam}, compression=ZIP_BZIP2), "unusual compression")
    with ZipFile(tmp_path / "locked.zip", "w") as archive:
        archive.write(exam, "exam.scp")
        archive.infolist()[0].flag_bits |= 1
    refusal(tmp_path / "locked.zip", "password")


@pytest.mark.parametrize(
    ("name", "says"), [("exam.edf", "limit of 1,024 MB"), ("exam.csv", "limit of 64 MB")]
)
def test_expansion_is_refused_before_unpacking(tmp_path, name, says):
    with ZipFile(tmp_path / "bomb.zip", "w") as archive:
        archive.writestr(name, b"0,0\n")
        archive.infolist()[0].file_size = 2**40
    refusal(tmp_path / "bomb.zip", says)


@pytest.mark.parametrize("count", [3, 100])
def test_the_number_of_files_is_limited(tmp_path, monkeypatch, count):
    monkeypatch.setattr(limits, "ZIP_FILES", 2)
    refusal(zipped(tmp_path / "many.zip", {f"{k}.csv": b"" for k in range(count)}), "limit of 2")


def test_a_folder_past_its_limit_fails_alone(collection, monkeypatch):
    monkeypatch.setattr(limits, "FOLDER_FILES", 3)
    too_many, fine = outcomes(find_exams([collection, collection / "2.hea"]))
    assert "over the limit of 3" in too_many and fine == "2.hea"


def test_files_that_are_no_exams_are_counted_by_reason(tmp_path):
    files = {
        "a.pdf": b"%PDF-1.7",
        "b.pdf": b"%PDF-1.4",
        "c.png": b"\x89PNG",
        "d.ecg": b"\0\1",
        "README.txt": b"x",
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    making.wfdb(tmp_path)
    listing = find_exams(tmp_path)
    assert (len(listing), sorted(listing.skipped.values())) == (1, [1, 1, 2])
    assert ".ecg" in " ".join(listing.notes)
    assert find_exams(zipped(tmp_path / "all.zip", files)).skipped == listing.skipped


def test_equal_names_show_the_folders_that_differ(tmp_path):
    for place in ("all/a", "all/b/old"):
        (tmp_path / place).mkdir(parents=True)
        making.scp(tmp_path / place)
    making.dicom(tmp_path / "all/a")
    assert outcomes(find_exams(tmp_path)) == ["exam.dcm", "a/exam.scp", "b/old/exam.scp"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems store only Unicode names")
@pytest.mark.parametrize("write", making.WRITERS, ids=lambda write: write.__name__)
def test_a_name_that_is_not_utf8(tmp_path, write):
    path = write(tmp_path)
    path.rename(tmp_path / os.fsdecode(b"M\xfcller" + path.suffix.encode()))
    assert outcomes(find_exams(tmp_path)) == [f"Müller{path.suffix}"]


def test_an_archives_index_is_read_once_for_all_its_exams_and_again_when_it_changes(tmp_path, monkeypatch):
    opened, exam = [], making.scp(tmp_path)
    monkeypatch.setattr(archives, "ZipFile", lambda path: opened.append(path) or ZipFile(path))
    path = zipped(tmp_path / "all.zip", dict.fromkeys(["a.scp", "b.scp"], exam))
    assert outcomes(find_exams(path)) == ["a.scp", "b.scp"] and lynx.read(path, record="b.scp")
    assert len(opened) == 1
    assert lynx.read(zipped(path, {"c.scp": exam})).name == "c.scp"
