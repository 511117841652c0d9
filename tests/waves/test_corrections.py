import json
import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lynx.errors import LynxError
from lynx.exam import CartMeasurements
from lynx.simulator import simulate
from lynx.waves.corrections import Corrections
from lynx.waves.tracing import Tracing

EXAM = simulate(heart_rate_bpm=62, seed=3).exam


@pytest.fixture(scope="module")
def found():
    return Tracing(EXAM)


def test_the_median_beats_boundaries_span_the_intervals_that_are_shown(found):
    at, measured = found.median_beats.boundaries_ms, found.measurements
    assert at["qrs_onset"] - at["p_onset"] == pytest.approx(measured.pr_ms)
    assert at["qrs_offset"] - at["qrs_onset"] == pytest.approx(measured.qrs_ms)
    assert at["t_offset"] - at["qrs_onset"] == pytest.approx(measured.qt_ms)
    assert abs(found.median_beats.ms[found.median_beats.mv[1].argmax()]) < 20


@given(st.integers(-380, -140), st.integers(-90, -20), st.integers(20, 140), st.integers(220, 500))
def test_the_intervals_are_the_distances_between_the_readers_boundaries(p, onset, offset, t):
    boundaries = {"p_onset": p, "qrs_onset": onset, "qrs_offset": offset, "t_offset": t}
    tracing = Tracing(EXAM, Corrections(boundaries))
    measured = tracing.measurements
    assert (measured.pr_ms, measured.qrs_ms) == pytest.approx((onset - p, offset - onset))
    assert measured.qt_ms == pytest.approx(t - onset)
    assert not (np.diff(tracing.strip.marks) < 0).any()


def test_a_readers_t_offset_stands_even_inside_the_next_p_wave():
    exam = simulate(heart_rate_bpm=95, pr_ms=240).exam
    measured = Tracing(exam, Corrections({"qrs_onset": -40, "t_offset": 420})).measurements
    assert measured.qt_ms == pytest.approx(460, abs=1)


def test_one_boundary_moves_alone(found):
    before = found.median_beats.boundaries_ms
    wider = Tracing(EXAM, Corrections({"qrs_offset": before["qrs_offset"] + 40})).measurements
    assert wider.qrs_ms == pytest.approx(found.measurements.qrs_ms + 40, abs=0.01)
    assert (wider.pr_ms, wider.qt_ms) == (found.measurements.pr_ms, found.measurements.qt_ms)


def test_a_reader_can_find_a_p_wave_or_deny_one():
    assert Tracing(EXAM, Corrections({"p_onset": None})).measurements.pr_ms is None
    fibrillation = simulate(rhythm="AF", heart_rate_bpm=60, seed=1).exam
    assert Tracing(fibrillation, Corrections({"p_onset": -200})).measurements.pr_ms == pytest.approx(
        155, abs=20
    )


def test_a_removed_beat_comes_back_in_its_place_from_a_click_beside_it(found):
    at_s = found.median_beats.beats_s[4]
    without = Tracing(EXAM, Corrections(removed_s=[at_s]))
    assert len(without.strip.r) == len(found.strip.r) - 1
    assert without.measurements.rr_cv > 0.2
    again = Tracing(EXAM, Corrections(removed_s=[at_s], added_s=[at_s + 0.04]))
    assert again.strip.r == pytest.approx(found.strip.r, abs=4)


def test_an_excluded_beat_counts_for_the_rate_and_not_for_the_intervals(found):
    tracing = Tracing(EXAM, Corrections(excluded_s=found.median_beats.beats_s[2:4]))
    assert list(np.flatnonzero(found.median_beats.used != tracing.median_beats.used)) == [2, 3]
    assert tracing.measurements.heart_rate_bpm == found.measurements.heart_rate_bpm
    nothing = Tracing(EXAM, Corrections(excluded_s=found.median_beats.beats_s))
    assert nothing.median_beats is None and nothing.measurements.qrs_ms is None


@pytest.mark.parametrize(
    "stored",
    [
        {"boundaries_ms": {"u_onset": 1}},
        {"boundaries_ms": {"qrs_onset": None}},
        {"boundaries_ms": {"qrs_offset": float("nan")}},
        {"boundaries_ms": {"qrs_offset": 200, "t_offset": 100}},
        {"boundaries_ms": {"p_onset": -35}},
        {"added_s": [11]},
        {"added_s": 3},
        {"beats": []},
    ],
)
def test_impossible_corrections_are_refused(stored):
    with pytest.raises(LynxError):
        Tracing(EXAM, Corrections.from_dict(stored)).measurements  # noqa: B018


def test_corrections_survive_json():
    made = Corrections({"t_offset": 300, "p_onset": None}, added_s=[2.5, 1], excluded_s=[4])
    again = Corrections.from_dict(json.loads(json.dumps(made.to_dict())))
    assert again == made and hash(again) == hash(made) and len(made.describe()) == 4
    assert not Corrections()


@pytest.mark.parametrize(("cart_pr_ms", "codes"), [(200, []), (201, ["cart_disagrees"])])
def test_the_cart_is_contradicted_only_across_a_criterion(cart_pr_ms, codes):
    cautions = Tracing(replace(EXAM, cart=CartMeasurements(pr_ms=cart_pr_ms))).cautions
    assert [caution.code for caution in pickle.loads(pickle.dumps(cautions))] == codes
