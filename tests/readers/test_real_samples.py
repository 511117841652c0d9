"""Exports of real carts, against values that other decoders gave."""

import csv

import numpy as np
import pytest
import sierraecg

import lynx
from lynx.readers import MissingDetails, example_exam
from lynx.readers.leads import limb_misfit
from tests.readers.making import refusal

REFUSED = {"scp/contec_limb_only.scp": "32,767 of 37,855", "wfdb/100.hea": "not a 12-lead ECG"}


def opened(folder, row):
    if row["file"].startswith("pip:"):
        return example_exam()
    if not row["file"].startswith("csv/"):
        return lynx.read(folder / row["file"])
    with pytest.raises(MissingDetails) as caught:
        lynx.read(folder / row["file"])
    assert caught.value.missing == ("fs", "unit", "leads")
    unit = "5uV" if "contec" in row["file"] else "uV"
    return lynx.read(folder / row["file"], fs=float(row["fs_hz"]), unit=unit, leads="standard")


def test_each_sample_has_its_expected_rate_amplitudes_and_cart_values(data):
    with (data / "formats/expected.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["file"] not in REFUSED]
    assert len(rows) > 20
    for row in rows:
        exam = opened(data / "formats", row)
        assert (exam.fs, exam.duration_s) == (float(row["fs_hz"]), 10), row["file"]
        pulse_s = 1 if "pulse" in row["note"] else 0.01
        assert 0 <= float(row["duration_s"]) + 0.001 - (exam.record_duration_s or 10) < pulse_s, row["file"]
        for lead in ("I", "II", "V1", "V6"):
            expected = pytest.approx(float(row[f"ptp_mv_first10s_{lead}"] or "nan"), abs=0.0011, nan_ok=True)
            assert np.ptp(exam.signal[lynx.LEADS.index(lead)]) == expected, (row["file"], lead)
        for column, field in (
            ("cart_hr", "heart_rate_bpm"),
            ("cart_pr_ms", "pr_ms"),
            ("cart_qrs_ms", "qrs_ms"),
        ):
            assert getattr(exam.cart, field, None) == (float(row[column]) if row[column] else None), row[
                "file"
            ]


@pytest.mark.parametrize("file", REFUSED)
def test_bad_samples_are_refused(data, file):
    refusal(data / "formats" / file, REFUSED[file])


def test_one_recording_in_three_formats_is_one_signal(data):
    files = ["dicom/ecgtoolkit_eli250.dcm", "hl7_aecg/hl7_example_eli250.xml", "scp/ecgtoolkit_eli250.scp"]
    first, *others = (lynx.read(data / "formats" / file) for file in files)
    for exam in others:
        np.testing.assert_allclose(exam.signal, first.signal, atol=1e-9)
        assert exam.cart == first.cart
        assert lynx.analyze(exam).score().calls == lynx.analyze(first).score().calls


def test_philips_samples_equal_sierraecg_and_lose_their_pulse(data):
    for path in (data / "formats/sierra_xml").iterdir():
        theirs = np.array([lead.samples for lead in sierraecg.read_file(str(path)).leads]) * 0.005
        exam = lynx.read(path, start_s=1)
        np.testing.assert_allclose(exam.signal, theirs[:, 500 : 500 + exam.signal.shape[1]])
        assert 9.5 < exam.duration_s <= 9.6


def test_ludb_gives_millivolts_that_obey_einthoven(data):
    for path in sorted((data / "ludb/data").glob("*.hea"))[:40]:
        exam = lynx.read(path)
        stored = np.fromfile(path.with_suffix(".dat"), "<i2").reshape(-1, 12).T
        np.testing.assert_allclose(exam.signal, stored / 1000)
        assert limb_misfit(exam.signal) < 0.05
        assert "no calibration" in exam.notes[0]


def test_a_georgia_record_opens(data):
    exam = lynx.read(data / "formats/wfdb/E00271.hea")
    assert (exam.signal[1, 0], exam.age_years, exam.sex) == (-0.073, 83, "F")


def test_real_carts_statements(data):
    philips = lynx.read(data / "formats/sierra_xml/v103_129DYPRG.xml")
    assert philips.cart_statements[2:] == (
        "Inferior infarct, acute (LCx)",
        ">>> Acute MI <<<",
        "ABNORMAL ECG",
    )
    assert lynx.read(data / "formats/hl7_aecg/hl7_example_eli250.xml").cart_statements == ("Sinus Rhythm",)
    assert example_exam().cart_statements == ("RITMO SINUSALE", "ECG NORMALE")


def test_a_real_schiller_export(data):
    exam = lynx.read(data / "failing/files/schiller_sema.xml")
    assert (exam.fs, exam.cart.heart_rate_bpm, exam.cart.pr_ms, exam.cart.qrs_ms) == (500, 59, 214, 146)
    assert np.ptp(exam.signal[1]) == pytest.approx(1.475)
