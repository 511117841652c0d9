import io
import os
import shutil
import zipfile
from dataclasses import replace

import numpy as np
import pydicom
import pytest
import wfdb

import lynx
from lynx.datasets import open_dataset
from lynx.model.loading import load_model
from lynx.readers import find_exams
from lynx.review import backup, export, intake, restore, scoring
from lynx.review.database import StoreError
from lynx.review.names import Refused
from lynx.review.session import Candidate, Progress
from lynx.review.store import Store
from lynx.simulator import simulate, teaching_cases
from tests.model import made_up
from tests.review.helpers import MAKER, calls, complete, join, make_session, read

BARE = {"fs": 500, "unit": "mV", "leads": "standard"}


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "exams").mkdir()
    for key in ("AF", "RBBB"):
        np.save(folder / f"{key}.npy", teaching_cases()[key].signal)
    (folder / "torn.npy").write_bytes((folder / "AF.npy").read_bytes()[:500])
    return folder


def create(store, candidates, model=None, **options):
    described = scoring.described(model or load_model(), None)
    return intake.create_session(store, "S", MAKER, candidates, False, described, **options)


def session_of(store, folder, **options):
    return create(store, [intake.from_source(source, **BARE) for source in find_exams(folder)], **options)


def finish(store, session, model=None, **options):
    job = scoring.keep_scoring(store, session, model or load_model(), **options)
    job.join()
    return job


@pytest.mark.parametrize("steps_done", [1, 4])
def test_scoring_resumes_where_it_stopped_and_lists_unreadable_files(store, folder, steps_done):
    session, model = session_of(store, folder), load_model()
    for step, _ in zip(scoring.steps(store, session, model), range(steps_done), strict=False):
        step()
    restarted = Store()
    assert restarted.progress(session.id).waiting
    assert finish(restarted, session).problem is None
    assert restarted.progress(session.id, session.model.key) == Progress(exams=3, unreadable=1, scored=2)
    assert not list(scoring.steps(restarted, session, model))
    person = join(restarted, session)
    assert [item.name for item in person.unreadable()] == ["torn.npy"]
    for exam in person.worklist():
        assert (
            exam.model.probabilities
            == lynx.analyze(lynx.read(folder / exam.file_name, **BARE)).score().probabilities
        )


def test_a_session_outlives_its_files_and_is_scored_again_by_another_model(store, folder):
    session = session_of(store, folder)
    finish(store, session)
    shutil.rmtree(folder)
    stricter = load_model().with_thresholds({"RBBB": 0.999999})
    session = scoring.adopt(store, session, stricter, None)
    assert store.progress(session.id, session.model.key).waiting == 2
    finish(store, session, stricter)
    assert [exam.model.calls for exam in join(store, session).worklist()] == [("AF",), ()]
    with pytest.raises(Refused):
        scoring.adopt(store, make_session(store, labels=["MI"]), stricter, None)


def test_a_file_name_that_is_not_unicode_is_read(store, folder):
    for name in ("AF", "torn"):
        (folder / f"{name}.npy").rename(folder / os.fsdecode(b"M\xfcller %s.npy" % name.encode()))
    finish(store, session := session_of(store, folder))
    assert store.progress(session.id) == Progress(3, 1, 2)
    person = join(store, session)
    assert all(person.recording(exam.number).name.encode() for exam in person.worklist())


def test_an_exams_code_is_the_typed_one_or_the_manifests_id_or_a_hash(store, folder):
    rows = "file,id,fs,unit,leads,AF\nAF.npy,P-7,500,mV,standard,1\nRBBB.npy,,500,mV,standard,0\n"
    (folder / "manifest.csv").write_text(rows)
    candidates = [intake.from_entry(folder, entry) for entry in open_dataset(folder)]
    hashed = lynx.read(folder / "RBBB.npy", **BARE).code
    for study, codes in (("", ["P-7", hashed]), ("AUDIT", ["AUDIT-0001", "AUDIT-0002"])):
        person = join(store, create(store, candidates, study=study))
        assert [person.recording(number).code for number in (1, 2)] == codes
        assert [exam.code for exam in person.worklist()] == codes


def test_a_file_that_lacks_its_rate_is_listed_and_not_guessed_at(store, folder):
    candidate = intake.from_upload(*find_exams(folder / "AF.npy"))
    assert candidate.exam is None
    assert "sampling rate" in candidate.problem
    with pytest.raises(Refused, match="sampling rate"):
        create(store, [candidate])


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
    session = create(store, [Candidate("flat", exam=lynx.Exam(np.zeros((12, 5000)), 500))])
    finish(store, session)
    found = join(store, session).exam(1).model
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
    session = create(store, [intake.from_entry(folder, entry) for entry in open_dataset(folder)])
    person = join(store, session)
    finish(store, session)
    first, second = person.worklist()
    assert (first.reference, second.reference) == ({"AF": True}, {"AF": False, "RBBB": True})
    assert first.patient_group == second.patient_group
    assert person.recording(second.number).sha256 == lynx.read(folder / "RBBB.npy", **BARE).sha256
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
    finish(store, session := create(store, candidates))
    assert [exam.reference["SB"] for exam in join(store, session).worklist()] == [True, False]


def test_the_manifest_trains_without_the_original_files(store, folder, tmp_path):
    lacking = np.array(teaching_cases()["SB"].signal)
    lacking[8] = np.nan
    np.save(folder / "lacking.npy", lacking)
    person = join(store, session_of(store, folder))
    with pytest.raises(Refused):
        export.write_labels(person, io.BytesIO())
    numbers = {exam.file_name: exam.number for exam in person.worklist()}
    complete(person, numbers["AF.npy"], read("AF", unsure=["RBBB"]), calls())
    complete(person, numbers["lacking.npy"], read("SB"), calls())
    complete(person, numbers["RBBB.npy"], read(unreadable=True), calls())
    shutil.rmtree(folder)

    export.write_labels(person, archive := io.BytesIO())
    zipfile.ZipFile(archive).extractall(tmp_path / "labels")

    entries = list(open_dataset(tmp_path / "labels"))
    np.testing.assert_array_equal([e.labels for e in entries], [[0, np.nan, 0, 0, 1, 0], [0, 0, 0, 1, 0, 0]])
    assert [e.read().sha256 for e in entries] == [
        person.recording(numbers[n]).sha256 for n in ("AF.npy", "lacking.npy")
    ]


def test_deleting_a_session_ends_its_job_and_a_restored_one_is_scored(store, folder, tmp_path):
    session = session_of(store, folder)
    backup(tmp_path / "copy.sqlite")
    finish(store, session, pause=lambda: store.delete_session(session.id))
    restore(tmp_path / "copy.sqlite")
    assert finish(store, session).problem is None
    assert store.progress(session.id).scored == 2


def test_a_caution_that_a_blind_reader_has_not_seen_counts_as_a_flag():
    sinus = teaching_cases()["sinus"]
    limb = sinus.signal[[0, 2, 1, 4, 3, 5]] * np.c_[[-1, 1, 1, 1, 1, 1]]  # the arms' cables swapped
    swapped = replace(sinus, signal=np.vstack([limb, sinus.signal[6:]]))
    assert scoring.assessment_of(lynx.analyze(sinus)).flags == ()
    assert "reversal" in scoring.assessment_of(lynx.analyze(swapped)).flags[0]


def test_an_assessment_holds_the_alerts_and_what_they_withhold():
    found = scoring.assessment_of(lynx.analyze(simulate(heart_rate_bpm=52, pause_s=3.2).exam))
    assert [(alert["code"], alert["urgent"]) for alert in found.alerts] == [("pause", True)]
    assert found.probabilities["SB"] > 0.5 and "SB" in found.withheld and "SB" not in found.answers


def test_a_model_that_fails_on_one_exam_still_scores_the_others(store):
    def predict(batch):
        return np.where(batch.max((1, 2))[:, None] > 4, np.nan, made_up.predict(batch))

    model, exam = lynx.WaveformModel(predict, **made_up.KEYS), teaching_cases()["RBBB"]
    model.sha256 = "c" * 64
    exams = [Candidate("tall", exam=replace(exam, signal=exam.signal * 7)), Candidate("usual", exam=exam)]
    session = create(store, exams, model)
    assert finish(store, session, model).problem is None
    failed, scored = (exam.model for exam in join(store, session).worklist())
    assert (failed.answers, scored.answers) == ({}, {"LARGE": False, "UPV1": True})
