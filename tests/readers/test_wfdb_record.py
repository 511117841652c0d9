import numpy as np
import pytest
import wfdb

import lynx
from lynx import LEADS
from lynx.readers import MissingDetails
from tests.readers import making
from tests.readers.making import COUNTS, FS, MV, assert_holds, edited, refusal


@pytest.mark.parametrize("name", ["exam", "exam.hea", "exam.mat"])
def test_a_record_opens_by_any_of_its_names(tmp_path, monkeypatch, name):
    making.wfdb(tmp_path, suffix=".mat", gains=["200.0(0)/mv"] * 12)
    monkeypatch.chdir(tmp_path)
    exam = lynx.read(name)
    assert_holds(exam)
    assert (exam.name, exam.age_years, exam.sex) == ("exam.hea", 61, "F")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("exam 12 250 2500", "exam.mat 12 250 2500 05-May-2020 14:50:55"),
        ("exam 12 250 2500", "\ufeffexam 12 250 2500"),
        ("exam 12 250 2500", "# first\n\nexam 12 250"),
        ("200/mV", "0.2/µV"),
        ("\n", "\r\n"),
    ],
)
def test_headers_as_data_sets_write_them(tmp_path, old, new):
    assert_holds(lynx.read(edited(making.wfdb(tmp_path, suffix=".mat"), old, new)))


@pytest.mark.parametrize("folder", ["a [1]*", "b::c", "é ü"])
def test_folder_and_header_names_are_only_names(tmp_path, folder):
    (tmp_path / folder).mkdir()
    header = making.wfdb(tmp_path / folder)
    assert_holds(lynx.read(header))
    assert_holds(lynx.read(header.rename(header.with_name("exam (1).HEA"))))


def test_fifteen_leads_in_two_files(tmp_path):
    header = making.wfdb(tmp_path, names=[lead.lower() for lead in LEADS])
    COUNTS[:3].T.astype("<i2").tofile(tmp_path / "exam.xyz")
    edited(header, "exam 12", "exam 15")
    edited(header, "v6\n", "v6\n" + "".join(f"exam.xyz 16 200 16 0 0 0 0 v{axis}\n" for axis in "xyz"))
    assert_holds(lynx.read(header))
    assert len(lynx.readers.find_exams(tmp_path)) == 1


def test_a_window_of_a_long_record(tmp_path):
    long = np.hstack([COUNTS // 2] * 7 + [COUNTS])
    exam = lynx.read(making.wfdb(tmp_path, long), start_s=70)
    assert_holds(exam)
    assert exam.window == "70-80 s of 80 s"


def test_the_missing_file_is_named(tmp_path):
    header = making.wfdb(tmp_path)
    moved = (tmp_path / "exam.dat").rename(tmp_path / "other.dat")
    refusal(header, "signal file exam.dat is missing")
    refusal(moved, "header other.hea is missing")


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        (" 2500", " 2501", "exam.dat is cut short: it holds 2,500 of 2,501"),
        (" 2500", " 999999999999", "over the limit"),
        ("16+0", "16x99999999", "over the limit"),
        ("exam 12", "exam 13", "declares 13 signals but describes 12"),
    ],
)
def test_declarations_are_checked_before_reading(tmp_path, old, new, says):
    refusal(edited(making.wfdb(tmp_path), old, new), says)


def test_a_header_cannot_name_a_file_outside_its_folder(tmp_path):
    making.wfdb(tmp_path)
    (tmp_path / "inner").mkdir()
    for name in (
        "../exam.dat",
        str(tmp_path / "exam.dat"),
        "..\\exam.dat",
        (tmp_path / "exam.dat").as_uri(),
        "..",
    ):
        refusal(edited(making.wfdb(tmp_path / "inner"), "exam.dat", name), "outside its own folder")
    header = making.wfdb(tmp_path / "inner")
    header.with_suffix(".dat").unlink()
    header.with_suffix(".dat").symlink_to(tmp_path / "exam.dat")
    refusal(header, "outside its own folder")


def test_wfdb_defaults_are_not_taken_for_facts(tmp_path):
    header = edited(making.wfdb(tmp_path, gains=["0"] * 12, names=[""] * 12), " 250 2500", "")
    with pytest.raises(MissingDetails) as caught:
        lynx.read(header)
    assert caught.value.missing == ("fs", "unit", "leads")
    assert_holds(lynx.read(header, fs=FS, unit="5uV", leads="standard"))


def normalising_gains(values):
    return [f"{np.ptp(lead)}({lead[0] % 17})/mV" for lead in values]


@pytest.mark.parametrize("samples", [2500, 1500])
def test_gains_that_rescale_each_lead_are_undone(tmp_path, samples):
    """Also in an excerpt, whose leads no longer span 1 mV each."""
    microvolts = COUNTS * 5
    exam = lynx.read(making.wfdb(tmp_path, microvolts[:, :samples], gains=normalising_gains(microvolts)))
    assert_holds(exam, MV[:, :samples])
    assert exam.calibrated and "no calibration" in exam.notes[0]


def test_rescaled_counts_of_unknown_size_are_not_called_millivolts(tmp_path):
    stretched = COUNTS * np.arange(5, 17)[:, None]
    exam = lynx.read(making.wfdb(tmp_path, stretched, gains=normalising_gains(stretched)))
    assert not exam.calibrated
    assert lynx.analyze(exam).measurements.qrs_axis_deg is None


def test_honest_gains_may_differ_between_leads(tmp_path):
    factors = np.arange(5, 17)
    exam = lynx.read(
        making.wfdb(tmp_path, COUNTS * factors[:, None], gains=[f"{200 * k}/mV" for k in factors])
    )
    assert_holds(exam)
    assert exam.calibrated and not exam.notes


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("storage", ["212", "24"])
def test_records_that_wfdb_scales_and_writes(tmp_path, storage):
    wfdb.wrsamp(
        "auto",
        FS,
        ["mV"] * 12,
        list(LEADS),
        p_signal=MV.T.copy(),
        fmt=[storage] * 12,
        write_dir=str(tmp_path),
    )
    assert_holds(lynx.read(tmp_path / "auto.hea"), tolerance_mv=0.001)


def test_a_list_of_segments_is_refused(tmp_path):
    refusal(making.written(tmp_path / "a.hea", "a/2 12 250 5000\nb 2500\nc 2500\n"), "only lists segments")


@pytest.mark.parametrize("folder", ["medians/", "/data/out/", "C:\\ecg\\"])
def test_a_folder_in_the_names_is_the_headers_own(tmp_path, folder):
    header = edited(making.wfdb(tmp_path, stem="00017"), "00017", f"{folder}00017")
    files = {path.name: path for path in tmp_path.iterdir()}
    assert_holds(lynx.read(header))
    assert_holds(lynx.read(making.zipped(tmp_path / "a.zip", files)))


@pytest.mark.parametrize(
    "comment", ["<age>: 61 <sex>: F <diagnoses> none", "Stage: 3, Age: 61, Gender: female"]
)
def test_age_and_sex_on_one_line(tmp_path, comment):
    exam = lynx.read(edited(making.wfdb(tmp_path), "Age: 61\n# Sex: Female", comment))
    assert (exam.age_years, exam.sex) == (61, "F")


def test_the_challenges_copy_of_code15_has_the_scale_of_the_original(tmp_path):
    header = making.wfdb(tmp_path, 10 * making.COUNTS, gains=["1000/mV"] * 12)
    assert_holds(lynx.read(edited(header, "# Age", "# Source: CODE-15%\n# Age")))


def test_a_folder_before_the_signal_file_alone(tmp_path):
    assert_holds(lynx.read(edited(making.wfdb(tmp_path), "exam.dat", "out/medians/exam.dat")))
