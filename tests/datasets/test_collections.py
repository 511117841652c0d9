"""PTB-XL, Challenge folders and manifests."""

import shutil
from collections import Counter

import numpy as np
import pytest

from lynx.datasets import open_dataset
from lynx.datasets.entry import hashed_fold
from lynx.errors import LynxError
from lynx.simulator import simulate
from tests.datasets.layouts import write_ptbxl, write_record

SIGNAL = simulate().exam.signal
NAN = np.nan


def test_ptbxl_prefers_500_hz_and_counts_any_likelihood(tmp_path):
    codes = {"AFIB": 0.0, "IRBBB": 100.0, "LPR": 0.0, "LAO/LAE": 50.0}
    rows = write_ptbxl(tmp_path, [{"ecg_id": 1, "scp_codes": codes, "sex": 1}, {"ecg_id": 1002, "age": 300}])
    write_record(tmp_path / rows[0]["filename_hr"], SIGNAL, 500)
    for row in rows:
        write_record(tmp_path / row["filename_lr"], SIGNAL[:, ::5], 100)
    first, second = open_dataset(tmp_path)
    assert [entry.read().fs for entry in (first, second, open_dataset(tmp_path, fs=100)[0])] == [
        500,
        100,
        100,
    ]
    assert first.labels.tolist() == [0, 0, 0, 0, 1, 0] and first.codes == set(codes)
    assert (first.id, first.fold, first.read().sex, second.sex, second.age_years) == (
        "ptbxl:1",
        9,
        "F",
        "M",
        None,
    )
    with pytest.raises(LynxError):
        open_dataset(tmp_path, fs=500)[1].read()


def test_ptbxl_has_the_published_counts_and_no_patient_in_two_folds(data):
    entries = list(open_dataset(data / "ptbxl", fs=100))
    assert sum(entry.labels for entry in entries).tolist() == [793, 541, 536, 637, 1514, 826]
    assert len({(entry.patient, entry.fold) for entry in entries}) == len(
        {entry.patient for entry in entries}
    )


@pytest.mark.parametrize(
    ("record", "comment", "labels"),
    [
        ("JS00001", "#Dx: 164889003,59118001", [0, 1, 0, 0, 1, 0]),
        ("E00001", "# Dx: 733534002, 270492004\r", [1, 0, 1, 0, 0, 0]),
        ("A0001", "#Dx: 426783006", [0, 0, 0, NAN, 0, NAN]),
        ("JS10646", "#Dx: 164890007", [0, 0, 0, 0, 0, 0]),
        ("JS10647", "#Dx: 164890007", [0, 0, 0, 0, NAN, 0]),
        ("JS10648", "#Dx: 426177001", [0, 0, 0, 1, 0, 0]),
        ("JS10649", "#Dx: Unknown", [NAN] * 6),
    ],
)
def test_challenge_labels_follow_each_sources_coding(tmp_path, record, comment, labels):
    write_record(tmp_path / "g1" / record, SIGNAL, 500, comments=["#Age: NaN", "#Sex: Female", comment])
    (entry,) = open_dataset(tmp_path)
    np.testing.assert_equal(entry.labels, labels)
    assert (entry.age_years, entry.sex, entry.fold) == (None, "F", hashed_fold(record))
    assert np.allclose(entry.read().signal, SIGNAL, atol=1e-3)


def test_challenge_folds_never_change_and_are_even():
    assert hashed_fold("JS00001") == 4
    sizes = Counter(hashed_fold(f"JS{number:05}") for number in range(5000))
    assert sorted(sizes) == list(range(1, 11)) and min(sizes.values()) > 430


def test_the_challenges_copy_of_ptbxl_is_recognised_and_a_repeat_listed_once(tmp_path):
    for place in ("a/HR00009", "b/HR00009"):
        write_record(tmp_path / place, SIGNAL, 500, comments=["#Dx: 426783006"])
    (entry,) = open_dataset(tmp_path)
    assert (entry.id, entry.fold) == ("ptbxl:9", 0)


def test_a_sites_records_of_one_name_are_all_kept(tmp_path):
    for place in ("monday/1", "tuesday/1"):
        write_record(tmp_path / place, SIGNAL, 500, comments=["#Dx: 426783006"])
    assert [entry.name for entry in open_dataset(tmp_path)] == ["monday/1", "tuesday/1"]


def test_real_challenge_records_open(data):
    entries = {entry.name: entry for entry in open_dataset(data / "formats" / "wfdb")}
    for name, source in {"E00271": "georgia", "JS20000": "ningbo", "6000": "ptbxl"}.items():
        assert (entries[name].source, entries[name].read().signal.shape) == (source, (12, 5000))
    assert sum(entry.labels for entry in open_dataset(data / "chapman")).tolist() == [
        21,
        20,
        13,
        302,
        113,
        93,
    ]


def test_a_manifest_gives_labels_by_name_and_the_details_that_a_file_lacks(tmp_path):
    write_record(tmp_path / "ecgs" / "long", np.tile(SIGNAL, 2), 500)
    np.save(tmp_path / "bare.npy", SIGNAL * 1000)
    (tmp_path / "manifest.csv").write_text(
        "\ufefffile,ST,AF,patient,fold,start_s,fs,unit,leads,age,sex,comment\n"
        "ecgs/long.hea,1,,MRN-0042,3,,,,,61,male,x\n"
        "ecgs/long.hea,False,TRUE,MRN-0042,3,10,,,,,,\n"
        f"{tmp_path / 'bare.npy'},0,1.0,,,,500,uV,standard,,,\n",
        "utf-8",
    )
    first, second, third = open_dataset(tmp_path)
    np.testing.assert_equal([first.labels, second.labels], [[NAN] * 5 + [1], [NAN] * 4 + [1, 0]])
    assert (first.fold, third.fold, first.age_years, first.sex) == (3, None, 61, "M")
    assert first.patient == second.patient != third.patient and "0042" not in first.patient
    assert first.id != second.id and second.read().start_s == 10
    assert np.allclose(third.read().signal, SIGNAL)


def test_label_columns_in_another_case_or_with_spaces_are_not_lost(tmp_path):
    (tmp_path / "manifest.csv").write_text("file ,1dAVB,RBBB ,af\na.xml,1,0,1\n")
    np.testing.assert_equal(open_dataset(tmp_path)[0].labels, [1, 0, NAN, NAN, 1, NAN])


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("patient", ["Patient", "Patient ID"])
def test_a_manifest_from_a_spreadsheet_keeps_its_patients_together(tmp_path, separator, patient):
    text = f"File,{patient},Fold,1d AVb\na.xml,7,1,1\n,,,\nb.xml,7,2,0\n"
    (tmp_path / "manifest.csv").write_text(text.replace(",", separator), "utf-8-sig", newline="\r\n")
    a, b = open_dataset(tmp_path)
    assert a.patient == b.patient and (a.fold, b.fold, a.labels[0], b.labels[0]) == (1, 2, 1, 0)


def test_manifests_share_patients_but_not_ids(tmp_path):
    for name in ("train", "test"):
        (tmp_path / f"{name}.csv").write_text("file,AF,patient\n1.xml,1,007\n2.xml,1,7\n")
    train, test = open_dataset(tmp_path / "train.csv"), open_dataset(tmp_path / "test.csv")
    assert train[0].id != test[0].id and train[0].patient == test[0].patient != test[1].patient
    with pytest.raises(LynxError):
        train[0].read()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b'file,AF\n"a,1\n', "quote that is not closed"),
        (b"file,AF\n", "no rows"),
        (b"path,AF\na,1\n", "no column named file"),
        (b"file,diagnosis\na,AF\n", "none of the label columns"),
        (b"file,AF\na,1\nb,2\n", "line 3: AF must be 0, 1 or empty"),
        (b"file,AF\na,1\n\n,\nb,2\n", "line 5: AF must be"),
        (b"file,AF\na,maybe\n", "line 2: AF must be"),
        (b"file,AF\n,1\n", "line 2: the file is missing"),
        (b"file,AF\na,1\na,0\n", "line 3: this exam is listed twice"),
        (b"file,AF,id\na,1,x\nb,0,x\n", "line 3: this exam is listed twice"),
        (b"file,AF,fold\na,1,test\n", "line 2: fold must be a whole number"),
        (b"file,AF,ST\na,b,1,0\n", "more cells than"),
        (b"file,AF,fold\na,1,2019\n", "line 2: fold must be a whole number from 0 to 100"),
        (b"file,AF,af\na,1,0\n", "two columns named AF"),
        (b"file,AF,AF\na,1,0\n", "two columns named AF"),
    ],
)
def test_a_bad_manifest_is_refused_with_its_line(tmp_path, content, cause):
    (tmp_path / "labels.csv").write_bytes(content)
    with pytest.raises(LynxError, match=cause):
        open_dataset(tmp_path / "labels.csv")


def test_other_paths_are_refused(tmp_path):
    with pytest.raises(LynxError, match="does not exist"):
        open_dataset(tmp_path / "absent")
    write_record(tmp_path / "unlabelled", SIGNAL, 500)
    with pytest.raises(LynxError, match="not a labelled data set"):
        open_dataset(tmp_path)


def test_a_name_garbled_by_its_code_page_is_explained(tmp_path):
    (tmp_path / "labels.csv").write_bytes("file,AF\nŁódź.dcm,1\n".encode("cp1250"))
    with pytest.raises(LynxError, match="UTF-8"):
        open_dataset(tmp_path / "labels.csv")[0].read()


CLEAN = "File,Patient ID,1dAVb,AF,Gerät\r\n2026/ä.npy,001,0,1,Süd; 2\r\n2026/b.npy,002,1,0,Nord; 1\r\n"
SAVES = {
    "Windows-1252": CLEAN.encode("cp1252"),
    "Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "backslashes": CLEAN.replace("/", "\\").encode(),
    "a sep line": ("sep=|\r\n" + CLEAN.replace(",", "|")).encode(),
    "a title": ("AF, by file,,,\r\n\r\n" + CLEAN).encode(),
    "spaces": CLEAN.replace(",", " , ").encode(),
    "other label names": CLEAN.replace("1dAVb", "1AVB").replace("AF", "AFib").encode(),
    "a row of totals": (CLEAN + "Total,,1,1,\r\n,,,,\r\n").encode(),
    "a code fence": f"```csv\n{CLEAN}```\n".encode(),
    "no-break spaces and NULs": CLEAN.replace("; 2", ";\xa02\0").encode(),
    "margins": CLEAN.replace("\r\n", ",,\r\n").encode(),
    "decomposed accents": CLEAN.replace("ä.", "a\u0308.").encode(),
}


@pytest.mark.parametrize("save", SAVES)
def test_a_manifest_as_people_save_it_equals_the_clean_one(tmp_path, save):
    (tmp_path / "2026").mkdir()
    (tmp_path / "2026" / "ä.npy").touch()

    def entries(content):
        (tmp_path / "manifest.csv").write_bytes(content)
        return [(e.patient, e.path, str(e.labels), e.columns) for e in open_dataset(f'"{tmp_path}"')]

    assert entries(SAVES[save]) == entries(CLEAN.encode())
    assert open_dataset(tmp_path)[0].columns == {"Gerät": "Süd; 2"}


def test_a_manifest_gives_any_labels_and_keeps_its_other_columns(tmp_path):
    write_record(tmp_path / "Doe_1950", SIGNAL, 500)
    text = (
        'file,id,mi,STTC,LVH,Report,Ward\nDoe_1950.hea,S-1,1,,0,"Old MI,\ninferior",ICU\ngone.xml,,0,1,1,,\n'
    )
    (tmp_path / "manifest.csv").write_text(text)
    dataset = open_dataset(tmp_path, labels=["STTC", "MI", "HYP"])
    first, second = dataset
    np.testing.assert_equal(first.labels, [NAN, 1, NAN])
    assert (first.columns, first.report) == ({"LVH": "0", "Ward": "ICU"}, "Old MI,\ninferior")
    assert (first.read().code, second.study_code, dataset.harmonises) == ("S-1", "", False)
    assert all(name in " ".join(dataset.notes) for name in ("HYP", "LVH"))
    with pytest.raises(LynxError, match=r"gone\.xml"):
        second.read()


def test_a_zip_with_a_manifest_is_a_data_set(tmp_path):
    write_record(tmp_path / "set" / "ecgs" / "a", SIGNAL, 500)
    (tmp_path / "set" / "manifest.csv").write_text("file,AF\necgs/a.hea,1\n")
    (entry,) = open_dataset(shutil.make_archive(tmp_path / "labels", "zip", tmp_path, "set"))
    assert entry.labels[4] == 1 and np.allclose(entry.read().signal, SIGNAL, atol=1e-3)


def test_challenge_labels_by_code_or_abbreviation(tmp_path):
    write_record(tmp_path / "JS00001", SIGNAL, 500, comments=["#Dx: 164890007,164865005"])
    (entry,) = open_dataset(tmp_path, labels=["afl", "164865005", "LVH", "CD", "AF"])
    np.testing.assert_equal(entry.labels, [1, 1, 0, NAN, 0])
    assert entry.statements == ("atrial flutter", "myocardial infarction")


def test_ptbxl_has_the_published_counts_of_its_classes(data):
    entries = list(open_dataset(data / "ptbxl", fs=100, labels=["NORM", "MI", "STTC", "CD", "HYP", "AFLT"]))
    assert sum(entry.labels for entry in entries).tolist() == [9514, 5469, 5235, 4898, 2649, 73]
    assert entries[0].report and entries[0].columns["site"] == "0" and "sinus rhythm" in entries[0].statements


def test_a_manifests_numbers_may_carry_units_and_a_lost_age_is_noted(tmp_path):
    np.save(tmp_path / "a.npy", np.tile(SIGNAL, 5))
    rows = "file;AF;fs;start_s;age;unit;leads\na.npy;1;1.000 Hz;2,5 s;6 months;mV;standard\nb;0;;;old\n"
    (tmp_path / "manifest.csv").write_text(rows)
    dataset = open_dataset(tmp_path, labels=["AF"])
    exam = dataset[0].read()
    assert (exam.fs, exam.start_s, exam.age_years, dataset[1].age_years) == (1000, 2.5, 0.5, None)
    assert len(dataset.notes) == 1 and "line 3" in dataset.notes[0]
