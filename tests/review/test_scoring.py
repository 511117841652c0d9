import io
import shutil
import zipfile
from dataclasses import replace

import numpy as np
import pydicom
import pytest
import wfdb

import lynx
from lynx.datasets import open_dataset
from lynx.model.checkpoint import load_model
from lynx.readers import find_exams
from lynx.review import export, intake, scoring
from lynx.review.database import StoreError
from lynx.review.names import Refused
from lynx.review.store import Candidate, Progress, Store
from lynx.simulator import simulate, teaching_cases
from tests.review.helpers import MAKER, calls, complete, desk_of, make_session, read

BARE = {"fs": 500, "unit": "mV", "leads": "standard"}


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "exams").mkdir()
    for key in ("AF", "RBBB"):
        np.save(folder / f"{key}.npy", teaching_cases()[key].signal)
    (folder / "torn.npy").write_bytes((folder / "AF.npy").read_bytes()[:500])
    return folder


def session_of(store, folder):
    candidates = [intake.from_source(source, **BARE) for source in find_exams(folder)]
    return intake.create_session(store, "Folder", MAKER, candidates, blind=False)


def finish(store, session, model=None, **options):
    job = scoring.keep_scoring(store, session.id, model or load_model(), **options)
    job.join()
    return job


@pytest.mark.parametrize("steps_done", [1, 4])
def test_scoring_resumes_where_it_stopped_and_lists_unreadable_files(store, folder, steps_done):
    session, model = session_of(store, folder), load_model()
    for step, _ in zip(scoring.steps(store, session.id, model), range(steps_done), strict=False):
        step()
    restarted = Store()
    assert restarted.progress(session.id).waiting
    assert finish(restarted, session).problem is None
    assert restarted.progress(session.id, model.sha256) == Progress(exams=3, unreadable=1, scored=2)
    assert not list(scoring.steps(restarted, session.id, model))
    desk = desk_of(restarted, session, model=model.sha256)
    assert [name for name, _ in desk.unreadable()] == ["torn.npy"]
    for file in desk.worklist():
        assert (
            file.model.probabilities
            == lynx.analyze(lynx.read(folder / file.name, **BARE)).score().probabilities
        )


def test_a_session_outlives_its_files_and_is_scored_again_by_another_model(store, folder):
    session = session_of(store, folder)
    finish(store, session)
    shutil.rmtree(folder)
    other = replace(load_model(), sha256="b" * 64)
    assert store.progress(session.id, other.sha256).waiting == 2
    finish(store, session, other)
    assert [file.model.calls for file in desk_of(store, session, model=other.sha256).worklist()] == [
        ("AF",),
        ("RBBB",),
    ]


def test_a_file_that_lacks_its_rate_is_listed_and_not_guessed_at(folder):
    candidate = intake.from_upload(*find_exams(folder / "AF.npy"))
    assert candidate.exam is None
    assert "sampling rate" in candidate.problem


def test_files_that_were_away_can_be_tried_again(store, folder):
    session = session_of(store, folder)
    away = folder.rename(folder.with_name("away"))
    finish(store, session)
    assert store.progress(session.id).unreadable == 3
    away.rename(folder)
    intake.retry_unreadable(store, session.id)
    finish(store, session)
    assert store.progress(session.id) == Progress(3, 1, 2)


def test_an_exam_that_cannot_be_scored_is_no_negative_result(store):
    session = store.create_session(
        "Flat", MAKER, [Candidate("flat", exam=lynx.Exam(np.zeros((12, 5000)), 500))], False
    )
    finish(store, session)
    found = desk_of(store, session, model=load_model().sha256).file(1).model
    assert found.refusal
    assert (found.probabilities, found.answers) == (None, {})


@pytest.mark.parametrize(
    ("fault", "scored"), [(StoreError("The disk is full."), 0), (ZeroDivisionError(), 1)]
)
def test_a_failed_job_says_why_and_resumes_when_asked(store, folder, monkeypatch, fault, scored):
    session, faults, assessment_of = session_of(store, folder), [fault], scoring.assessment_of

    def failing_once(case):
        if faults:
            raise faults.pop()
        return assessment_of(case)

    monkeypatch.setattr(scoring, "assessment_of", failing_once)
    assert finish(store, session).problem
    assert finish(store, session).problem
    assert store.progress(session.id).scored == scored
    assert finish(store, session, retry=True).problem is None
    assert store.progress(session.id).scored == 2


def test_a_blind_session_does_not_keep_the_order_of_its_selection(store):
    names = [str(n) for n in range(40)]
    for blind in (False, True):
        session = intake.create_session(store, "S", MAKER, [Candidate(name) for name in names], blind)
        order = [item.name for item in store.items(session.id)]
        assert (order != names, sorted(order)) == (blind, sorted(names))


def test_sizes_past_the_limits_are_refused(store):
    for exams in ([], range(2_000_000)):
        with pytest.raises(Refused):
            intake.sample(exams)
    assert len(set(intake.sample(range(2_000_000), 40))) == 40


def test_a_data_set_brings_its_reference_and_no_patient_id(store, folder):
    (folder / "manifest.csv").write_text(
        "file,patient,fs,unit,leads,AF,RBBB\nAF.npy,MRN-1234,500,mV,standard,1,\nRBBB.npy,MRN-1234,500,mV,standard,0,1\n"
    )
    session = intake.create_session(
        store, "S", MAKER, [intake.from_entry(folder, e) for e in open_dataset(folder)], False
    )
    desk = desk_of(store, session)
    finish(store, session)
    first, second = desk.worklist()
    assert (first.reference, second.reference) == ({"AF": True}, {"AF": False, "RBBB": True})
    assert first.patient_group == second.patient_group
    assert desk.exam(second).sha256 == lynx.read(folder / "RBBB.npy", **BARE).sha256
    assert b"MRN-1234" not in store.path.read_bytes()


def test_identifiers_inside_a_file_do_not_reach_the_store(store, tmp_path):
    dicom = pydicom.dcmread(pydicom.examples.get_path("waveform"))
    dicom.PatientName, dicom.PatientID, dicom.PatientBirthDate = "Surname^Given", "MRN-1234", "19710123"
    dicom.save_as(tmp_path / "exam.dcm")
    session = intake.create_session(
        store, "S", MAKER, [intake.from_upload(*find_exams(tmp_path / "exam.dcm"))]
    )
    assert store.items(session.id)[0].copied
    assert not [text for text in (b"Surname", b"MRN-1234", b"19710123") if text in store.path.read_bytes()]


def test_a_reference_follows_the_definitions_on_the_form(store, tmp_path):
    for name, rate in (("JS00001", 45), ("JS00002", 57)):
        signal = simulate(heart_rate_bpm=rate).exam.signal.T
        stated = ["Dx: 426177001"]  # sinus bradycardia, which Chapman calls below 60/min
        wfdb.wrsamp(
            name,
            500,
            ["mV"] * 12,
            list(lynx.LEADS),
            signal,
            fmt=["16"] * 12,
            comments=stated,
            write_dir=tmp_path,
        )
    candidates = [intake.from_entry(tmp_path, entry) for entry in open_dataset(tmp_path)]
    finish(store, session := intake.create_session(store, "S", MAKER, candidates, blind=False))
    assert [file.reference["SB"] for file in desk_of(store, session).worklist()] == [True, False]


def test_the_manifest_trains_without_the_original_files(store, folder, tmp_path):
    lacking = np.array(teaching_cases()["SB"].signal)
    lacking[8] = np.nan
    np.save(folder / "lacking.npy", lacking)
    desk = desk_of(store, session_of(store, folder))
    with pytest.raises(Refused):
        export.manifest_zip(desk)
    numbers = {file.name: file.number for file in desk.worklist()}
    complete(desk, numbers["AF.npy"], read("AF", unsure=["RBBB"]), calls())
    complete(desk, numbers["lacking.npy"], read("SB"), calls())
    complete(desk, numbers["RBBB.npy"], read(unreadable=True), calls())
    shutil.rmtree(folder)

    zipfile.ZipFile(io.BytesIO(export.manifest_zip(desk))).extractall(tmp_path / "labels")

    entries = list(open_dataset(tmp_path / "labels"))
    np.testing.assert_array_equal([e.labels for e in entries], [[0, np.nan, 0, 0, 1, 0], [0, 0, 0, 1, 0, 0]])
    assert [e.read().sha256 for e in entries] == [
        desk.recording(numbers[n]).sha256 for n in ("AF.npy", "lacking.npy")
    ]


def test_deleting_a_session_ends_its_job(store):
    session = make_session(store)
    work = scoring.steps(store, session.id, load_model())
    step = next(work)
    store.delete_session(session.id)
    with pytest.raises(Refused, match="deleted"):
        step()


def test_a_caution_that_a_blind_reader_has_not_seen_counts_as_a_flag():
    sinus = teaching_cases()["sinus"]
    limb = sinus.signal[[0, 2, 1, 4, 3, 5]] * np.c_[[-1, 1, 1, 1, 1, 1]]  # the arms' cables swapped
    swapped = replace(sinus, signal=np.vstack([limb, sinus.signal[6:]]))
    assert scoring.assessment_of(lynx.analyze(sinus)).flags == ()
    assert "reversal" in scoring.assessment_of(lynx.analyze(swapped)).flags[0]
