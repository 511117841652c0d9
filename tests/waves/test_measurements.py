from dataclasses import replace

import numpy as np
import pytest

from lynx.exam import Exam
from lynx.simulator import simulate
from lynx.waves.measurements import FIELDS, LIMB_VECTORS, measure
from lynx.waves.strip import P_OFFSET, P_ONSET
from tests.waves.made import bigeminy, lead_pattern, strip_of, with_bumps, with_leads


def measured(exam):
    result = measure(strip_of(exam), exam.calibrated)
    assert {name for name in FIELDS if getattr(result, name) is None} == set(result.withheld)
    return result


@pytest.mark.parametrize("fs", [100, 500])
@pytest.mark.parametrize(
    ("rate", "pr_ms", "qrs_ms", "conduction"),
    [(40, 130, 90, "normal"), (70, 280, 90, "normal"), (130, 130, 80, "normal"), (75, 170, 150, "RBBB")],
)
def test_intervals_match_the_simulators(fs, rate, pr_ms, qrs_ms, conduction):
    truth = simulate(heart_rate_bpm=rate, pr_ms=pr_ms, qrs_ms=qrs_ms, conduction=conduction, fs=fs)
    found = measured(truth.exam)
    assert found.heart_rate_bpm == pytest.approx(rate, abs=1)
    assert found.pr_ms == pytest.approx(pr_ms, abs=12)
    assert found.qrs_ms == pytest.approx(qrs_ms, abs=12)
    assert found.qt_ms == pytest.approx(truth.qt_ms, abs=15)
    rr_s = 60 / found.heart_rate_bpm
    assert found.qtc_bazett_ms == pytest.approx(found.qt_ms / np.sqrt(rr_s))
    assert found.qtc_fridericia_ms == pytest.approx(found.qt_ms / np.cbrt(rr_s))
    assert found.p_waves
    assert found.rr_cv < 0.04


def test_fibrillation_has_no_pr():
    found = measured(simulate(rhythm="AF", heart_rate_bpm=90).exam)
    assert not found.p_waves
    assert "No P wave" in found.withheld["pr_ms"]
    assert found.rr_cv > 0.1
    assert found.qrs_ms == pytest.approx(90, abs=12)


def test_dissociated_p_waves_give_no_pr():
    truth = simulate(heart_rate_bpm=40)
    signal = truth.exam.signal.copy()
    for start, end in np.round(truth.marks_s[:, [P_ONSET, P_OFFSET]] * 500).astype(int):
        signal[:, start:end] = np.linspace(signal[:, start], signal[:, end], end - start, axis=1)
    p_wave = lead_pattern(0.08, 0.15, [0.06] * 6)
    found = measured(with_bumps(replace(truth.exam, signal=signal), np.arange(0.2, 10, 0.68), 0.022, p_wave))
    assert "no fixed distance" in found.withheld["pr_ms"]


def test_the_rate_in_bigeminy_is_the_count_of_beats():
    exam, beats_s = bigeminy()
    found = measured(replace(exam, signal=exam.signal[:, :4600]))
    assert found.heart_rate_bpm == pytest.approx(60 / np.diff(beats_s[beats_s < 9.2]).mean(), abs=1)
    assert abs(found.median_rate_bpm - found.heart_rate_bpm) > 10


def test_qt_is_withheld_when_the_next_p_rides_on_t():
    found = measured(simulate(heart_rate_bpm=110, pr_ms=280).exam)
    assert found.pr_ms == pytest.approx(280, abs=20)
    assert "hides" in found.withheld["qt_ms"]


@pytest.mark.parametrize("start_s", [0, 1.3])
def test_bigeminy_is_measured_on_its_conducted_beats(start_s):
    exam, _ = bigeminy()
    found = measured(replace(exam, signal=exam.signal[:, round(500 * start_s) :]))
    assert found.qrs_ms == pytest.approx(90, abs=12)
    assert found.pr_ms == pytest.approx(160, abs=12)


@pytest.mark.parametrize("axis_deg", [-120, -45, 0, 60, 110, 175])
@pytest.mark.parametrize("lost", [[], [0, 2, 5]])
def test_the_axis_is_the_direction_of_the_qrs(axis_deg, lost):
    exam = simulate().exam
    limb = (LIMB_VECTORS * np.exp(-1j * np.radians(axis_deg))).real[:, None] * exam.signal[1]
    exam = with_leads(with_leads(exam, slice(6), limb), lost, np.nan)
    assert measured(exam).qrs_axis_deg == pytest.approx(axis_deg, abs=1)


def test_the_axis_needs_calibrated_limb_leads():
    exam = simulate().exam
    assert "calibrated" in measured(replace(exam, calibrated=False)).withheld["qrs_axis_deg"]
    assert "limb leads" in measured(with_leads(exam, slice(5), np.nan)).withheld["qrs_axis_deg"]


def test_an_equiphasic_qrs_has_no_axis():
    exam = simulate(wander_mv=0).exam
    equiphasic = 8 * np.gradient(exam.signal[1]) * np.array(lead_pattern(0.5, 1, []))[:, None]
    assert "indeterminate" in measured(with_leads(exam, slice(6), equiphasic)).withheld["qrs_axis_deg"]


def test_a_spike_that_dwarfs_its_qrs_is_not_measured_in_its_place():
    truth = simulate(heart_rate_bpm=60, pr_ms=220)
    found = measured(
        with_bumps(truth.exam, truth.marks_s[:, 0], 0.006, lead_pattern(2, 4, [-3, -3, 2, 3, 3, 3]))
    )
    assert found.heart_rate_bpm == pytest.approx(60, abs=1)
    assert (found.qrs_ms, found.qt_ms) == (None, None)


def test_nothing_is_measured_in_noise():
    assert set(measured(Exam(np.random.default_rng(0).normal(size=(12, 5000)), 500)).withheld) == set(FIELDS)
