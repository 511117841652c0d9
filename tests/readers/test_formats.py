"""What holds for every format."""

import pickle

import numpy as np
import pytest

import lynx
from lynx.readers import example_exam, find_exams, limits
from tests.readers import making
from tests.readers.making import COUNT_MV, WRITERS, assert_holds, refusal

each_format = pytest.mark.parametrize("write", WRITERS, ids=lambda write: write.__name__)


@each_format
def test_the_signal_comes_back_in_millivolts(tmp_path, write):
    path = write(tmp_path)
    exam = lynx.read(path)
    # MUSE stores eight leads, and the other four carry the rounding of two.
    assert_holds(exam, tolerance_mv=1.51 * COUNT_MV if write is making.muse else 1e-6)
    assert (exam.name, exam.window, exam.calibrated) == (path.name, "0-10 s", True)


@pytest.mark.parametrize("write", WRITERS[1:8], ids=lambda write: write.__name__)
def test_the_cart_and_the_demographics_come_along(tmp_path, write):
    exam = lynx.read(write(tmp_path))
    assert (exam.cart.pr_ms, exam.cart.qrs_ms, exam.cart.qt_ms, exam.age_years, exam.sex) == (
        160,
        90,
        None,
        61,
        "F",
    )
    assert exam.cart_statements == making.STATEMENTS


@each_format
def test_a_zipped_file_equals_the_file(tmp_path, write):
    plain = lynx.read(write(tmp_path))
    archive = making.zipped(
        tmp_path / "all.zip", {f"export/{path.name}": path for path in tmp_path.iterdir()}
    )
    (source,) = find_exams(archive)
    for exam in (lynx.read(archive), pickle.loads(pickle.dumps(source)).read()):
        assert (exam.sha256, exam.name) == (plain.sha256, plain.name)


@each_format
@pytest.mark.parametrize("share", [0, 0.001, 0.4, 0.97])
def test_a_file_that_is_cut_short_is_refused(tmp_path, write, share):
    path = write(tmp_path)
    content = path.read_bytes()
    cut = content[: int(share * len(content) * (0.9 if write is making.wfdb else 1))]
    if write is making.table and share > 0.1:  # a table cut between two rows is just a shorter one
        cut = cut[: cut.rindex(b"\n") + 30]
    path.write_bytes(cut)
    refusal(path, "empty" if not cut else None)


@pytest.mark.parametrize("write", [making.dicom, making.muse, making.philips, making.scp, making.edf])
def test_content_outranks_a_wrong_suffix(tmp_path, write):
    path = write(tmp_path)
    assert lynx.read(path).sha256 == lynx.read(path.rename(tmp_path / "renamed.csv")).sha256


@pytest.mark.parametrize(
    "suffix", [".hea", ".dat", ".dcm", ".xml", ".scp", ".edf", ".h5", ".npy", ".csv", ".zip", ""]
)
@pytest.mark.parametrize(
    "content",
    [
        np.random.default_rng(0).bytes(5000),
        f"Dear {making.PATIENT},\nsee you on 3 May.\n".encode(),
        bytes(4000),
    ],
    ids=["random", "letter", "zeros"],
)
def test_other_files_get_one_sentence(tmp_path, suffix, content):
    (tmp_path / f"other{suffix}").write_bytes(content)
    refusal(tmp_path / f"other{suffix}", None)


@pytest.mark.parametrize(
    ("name", "content", "says"),
    [
        ("scan.dcm", b"%PDF-1.7 ...", "a PDF"),
        ("scan.xml", b"\x89PNG\r\n", "an image"),
        ("book.xlsx", b"PK\3\4....", "save it as CSV"),
        ("page.xml", b"<html><body/></html>", "not a GE MUSE"),
    ],
)
def test_common_mistakes_are_named(tmp_path, name, content, says):
    (tmp_path / name).write_bytes(content)
    refusal(tmp_path / name, says)


def test_a_file_past_the_size_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.FILE_BYTES + limits.MB)
    refusal(tmp_path / "huge.csv", "65.0 MB, over the limit of 64 MB")


def test_paths_that_are_no_files(tmp_path):
    refusal(tmp_path / "absent.hea", "no such file")
    refusal("http://localhost/exam.hea", "no such file")
    refusal(tmp_path, "holds no ECG file")
    refusal("a\0b", "no such file")
    refusal(None, "must be text")


def test_the_example_is_real_and_anonymous():
    exam = example_exam()
    assert (exam.fs, exam.cart.pr_ms, exam.synthetic) == (1000, 161, False)
    assert np.ptp(exam.signal[1]) == pytest.approx(1.346, abs=0.001)
    assert "1971" not in repr(exam.notes) + exam.name
