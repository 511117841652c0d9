import edfio
import numpy as np
import pytest

import lynx
from lynx import LEADS
from tests.readers.making import COUNTS, FS, MV, assert_holds, edf, edited, refusal


def test_other_signals_and_other_rates_are_ignored(tmp_path):
    breathing = edfio.EdfSignal(np.arange(100.0), 10, label="Resp")
    exam = lynx.read(edf(tmp_path, others=[breathing]))
    assert_holds(exam)
    assert exam.sex == "F"


def test_a_window_of_a_long_record(tmp_path):
    assert_holds(lynx.read(edf(tmp_path, np.hstack([COUNTS // 2] * 7 + [COUNTS])), start_s=70))


def test_no_dimension_means_no_unit(tmp_path):
    refusal(edf(tmp_path, unit=""), "does not state its unit")


def test_flat_chest_leads_stay_flat_and_are_not_scored(tmp_path):
    exam = lynx.read(edf(tmp_path, COUNTS * (np.arange(12) < 6)[:, None]))
    assert set(lynx.analyze(exam).quality.leads) == set(LEADS[6:])


def test_gaps_are_refused(tmp_path):
    path = edited(edf(tmp_path), "EDF+C", "EDF+D")
    assert_holds(lynx.read(path))
    refusal(edited(path, "+9\x14\x14", "+4\x14\x14"), "has gaps")


def test_bdf(tmp_path):
    signals = [
        edfio.BdfSignal(lead, FS, label=name, physical_dimension="mV")
        for name, lead in zip(LEADS, MV, strict=True)
    ]
    edfio.Bdf(signals).write(tmp_path / "exam.bdf")
    assert_holds(lynx.read(tmp_path / "exam.bdf"))


@pytest.mark.parametrize("fs", [1, FS])
def test_numbered_channels_beside_a_marker_are_asked_about(tmp_path, fs):
    marker = edfio.EdfSignal(np.arange(10.0 * fs), fs, label="Marker")
    path = edf(tmp_path, labels=range(1, 13), others=[marker])
    assert refusal(path, None).missing == ("leads",)
    assert_holds(lynx.read(path, leads="standard"))
    assert_holds(lynx.read(path, leads=[*LEADS, "-"]))
