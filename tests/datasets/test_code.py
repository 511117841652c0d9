import pickle
import shutil
import tarfile

import h5py
import numpy as np
import pandas as pd
import pytest

import lynx
from lynx.datasets import harmonise, open_dataset
from lynx.errors import LynxError
from lynx.labels import LABELS
from lynx.simulator import simulate
from lynx.waves.measurements import Measurements
from tests.datasets.layouts import as_matlab, one_hot, write_record

SAMPLES = 2934
CODE15_COLUMNS = ["1dAVb", "RBBB", "LBBB", "SB", "ST", "AF"]
CODE_TEST_LEADS = [0, 1, 2, 4, 5, 3, *range(6, 12)]
STORED_LEADS, STORED_NAMES = [0, 1, *range(6, 12)], ["DI", "DII", "V1", "V2", "V3", "V4", "V5", "V6"]


def simulated():
    return [simulate(heart_rate_bpm=55 + 15 * k, fs=400, seed=k).exam.signal[:, :SAMPLES] for k in range(3)]


@pytest.fixture(scope="module", params=["simulated", "real"])
def signals(request):
    if request.param == "simulated":
        return simulated()
    exams = map(lynx.read, sorted((request.getfixturevalue("data") / "code15").glob("*.hea"))[:8])
    return [exam.signal[:, :SAMPLES] for exam in exams if exam.signal.shape[1] >= SAMPLES][:3]


def write_tracings(path, signals, exam_ids=None):
    tracings = np.zeros((len(signals), 4096, 12), np.float32)
    tracings[:, 581 : 581 + SAMPLES] = 2 * np.transpose(signals, (0, 2, 1))
    with h5py.File(path, "w") as file:
        file["tracings"] = tracings
        if exam_ids:
            file["exam_id"] = exam_ids


def assert_holds(entry, signal, *labels, fs=400, leads=slice(None)):
    exam = pickle.loads(pickle.dumps(entry)).read()
    assert exam.fs == fs and exam.present.all()
    np.testing.assert_allclose(exam.signal[leads], signal[leads], atol=2e-3)
    assert entry.labels.tolist() == list(one_hot(*labels).values())


def write_code_test(folder, signals):
    (folder / "annotations").mkdir()
    write_tracings(folder / "ecg_tracings.hdf5", [signal[CODE_TEST_LEADS] for signal in signals])
    truth = pd.DataFrame([one_hot("AF"), one_hot(), one_hot("ST", "RBBB")])
    truth.to_csv(folder / "annotations" / "gold_standard.csv", index=False)
    (folder / "attributes.csv").write_text("age,sex\n34,M\n70,F\n52,F\n")


def test_code_test_is_joined_by_row_in_its_own_lead_order(tmp_path, signals):
    write_code_test(tmp_path, signals)
    first, second, third = open_dataset(tmp_path)
    assert_holds(first, signals[0], "AF")
    assert_holds(third, signals[2], "RBBB", "ST")
    assert (second.id, second.read().age_years, second.read().sex) == ("code-test:1", 70, "F")
    assert len({first.patient, second.patient, third.patient}) == 3


def test_code_test_of_unequal_lengths_or_without_tracings_is_refused(tmp_path):
    write_code_test(tmp_path, simulated()[:2])
    with pytest.raises(LynxError, match=r"has 2 exams but .* has 3"):
        open_dataset(tmp_path)
    (tmp_path / "ecg_tracings.hdf5").unlink()
    with pytest.raises(LynxError, match=r"not its ecg_tracings\.hdf5"):
        open_dataset(tmp_path)


def write_code15(folder, signals):
    blank = np.zeros((12, SAMPLES))
    write_tracings(folder / "exams_part0.hdf5", [signals[0], signals[1], blank], [30, 10, 0])
    write_tracings(folder / "exams_part1.hdf5", [blank, signals[2], blank], [40, 20, 0])
    rows = [
        (10, 7, "ST", True),
        (20, 7, "AF", True),
        (30, 8, "SB", False),
        (40, 9, "", False),
        (50, 9, "", False),
    ]
    table = pd.DataFrame(
        {"exam_id": exam, "age": exam + 30, "is_male": male, "patient_id": patient}
        | {label: label == present for label in CODE15_COLUMNS}
        for exam, patient, present, male in rows
    )
    table.to_csv(folder / "exams.csv", index=False)


def test_code15_is_joined_on_exam_id_and_column_name(tmp_path, signals):
    write_code15(tmp_path, signals)
    entries = {entry.name: entry for entry in open_dataset(tmp_path)}
    assert list(entries) == ["30", "10", "40", "20"]  # no filler row, and no exam of an absent part
    assert_holds(entries["30"], signals[0], "SB")
    assert_holds(entries["10"], signals[1], "ST")
    assert_holds(entries["20"], signals[2], "AF")
    assert entries["10"].patient == entries["20"].patient != entries["30"].patient
    assert [(entries[x].age_years, entries[x].sex) for x in ("10", "30")] == [(40, "M"), (60, "F")]
    assert not np.nan_to_num(entries["40"].read().signal).any()
    assert harmonise(entries["30"], Measurements(heart_rate_bpm=70)).tolist() == entries["30"].labels.tolist()


def test_a_damaged_or_missing_code15_part_is_named(tmp_path):
    write_code15(tmp_path, simulated())
    part = tmp_path / "exams_part1.hdf5"
    part.write_bytes(part.read_bytes()[:5000])
    with pytest.raises(LynxError, match=r"exams_part1\.hdf5"):
        open_dataset(tmp_path)
    for part in tmp_path.glob("*.hdf5"):
        part.unlink()
    with pytest.raises(LynxError, match="unzip"):
        open_dataset(tmp_path)


def write_code100(folder, signals, packed, listed_with_folder=True):
    records = {
        "S0000000/TNMG5_N10": (signals[1], 400),
        "S0000000/TNMG5_N2": (signals[0], 400),
        "S0000000/TNMG51_N1": (signals[1], 300),
        "S0010000/TNMG10000_N1": (signals[2], 600),
        "S0010000/TNMG10002_N1": (signals[2], 600),  # not annotated
    }
    for name, (signal, fs) in records.items():
        header = write_record(folder / name, signal[STORED_LEADS], fs, STORED_NAMES)
        if fs != 300:
            as_matlab(header)
    for group in ("S0000000", "S0010000") if packed else ():
        with tarfile.open(folder / f"{group}.tar.gz", "w:gz", compresslevel=1) as archive:
            archive.add(folder / group, group)
        shutil.rmtree(folder / group)
    lines = [name if listed_with_folder else name.partition("/")[2] for name in records]
    (folder / "RECORDS.txt").write_text("\n".join(lines) + "\n")
    rows = [(10000, 7, "AF"), (77, 9, "SB"), (5, 7, "ST"), (51, 8, "LBBB")]
    table = pd.DataFrame({"id_exam": e, "id_patient": p, "sex": "F"} | one_hot(x) for e, p, x in rows)
    table[["id_exam", "id_patient", "sex", *CODE15_COLUMNS]].to_csv(folder / "annotations.csv", index=False)


@pytest.mark.parametrize("listed_with_folder", [True, False])
@pytest.mark.parametrize("packed", [True, False])
def test_code100_reads_each_exams_first_record(tmp_path, signals, packed, listed_with_folder):
    write_code100(tmp_path, signals, packed, listed_with_folder)
    dataset = pickle.loads(pickle.dumps(open_dataset(tmp_path)))
    assert [entry.id for entry in dataset] == ["code100:5", "code100:51", "code100:77", "code100:10000"]
    assert_holds(dataset[3], signals[2], "AF", fs=600, leads=STORED_LEADS)
    assert_holds(dataset[1], signals[1], "LBBB", fs=300, leads=STORED_LEADS)
    assert_holds(dataset[0], signals[0], "ST", leads=STORED_LEADS)
    assert dataset[0].patient == dataset[3].patient and dataset[0].sex == "F"
    with pytest.raises(LynxError, match="lists no record"):
        dataset[2].read()


@pytest.mark.parametrize("moved", ["S0*", "[SR]*"])
def test_code100_traces_may_lie_in_their_own_folder(tmp_path, moved):
    signals = simulated()
    write_code100(tmp_path, signals, packed=True)
    (tmp_path / "ecg-traces").mkdir()
    for path in list(tmp_path.glob(moved)):
        shutil.move(path, tmp_path / "ecg-traces")
    assert_holds(open_dataset(tmp_path)[0], signals[0], "ST", leads=STORED_LEADS)


def test_a_bad_code100_archive_fails_only_its_own_exams(tmp_path):
    write_code100(tmp_path, simulated(), packed=True)
    archive = tmp_path / "S0000000.tar.gz"
    archive.write_bytes(archive.read_bytes()[:20_000])
    dataset = open_dataset(tmp_path)
    with pytest.raises(LynxError, match=r"S0000000\.tar\.gz is damaged"):
        dataset[0].read()
    archive.unlink()
    with pytest.raises(LynxError, match="neither is its archive"):
        dataset[0].read()
    assert dataset[3].read().fs == 600


def test_an_exam_annotated_twice_is_refused(tmp_path):
    write_code100(tmp_path, simulated(), packed=False)
    with (tmp_path / "annotations.csv").open("a") as table:
        table.write("5,7,F" + ",0" * len(LABELS) + "\n")
    with pytest.raises(LynxError, match=r"line 6.*twice"):
        open_dataset(tmp_path)
