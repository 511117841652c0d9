from dataclasses import astuple, replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from lynx.errors import LynxError
from lynx.exam import LEADS
from lynx.simulator import simulate
from lynx.support.weights import write_weights
from lynx.waves.boundaries import find_boundaries
from lynx.waves.delineation import delineate, wave_table
from lynx.waves.filter import FS
from lynx.waves.strip import P_ONSET, QRS_OFFSET, QRS_ONSET, T_OFFSET
from lynx.waves.unet import FORMAT_VERSION, KIND, Layout, UNet, features, load_unet, save_unet, shipped_unet
from tests.waves.made import strip_of, with_leads


def assert_ordered(marks):
    """Within each beat and from one beat to the next."""
    marks = marks.ravel()
    assert (np.diff(marks[~np.isnan(marks)]) >= 0).all()


@given(
    rate=st.integers(30, 220),
    pr_ms=st.integers(90, 420),
    conduction=st.sampled_from(["normal", "RBBB", "LBBB"]),
    rhythm=st.sampled_from(["sinus", "AF"]),
    noise_mv=st.sampled_from([0, 0.01, 0.1]),
)
def test_marks_are_always_ordered(rate, pr_ms, conduction, rhythm, noise_mv):
    truth = simulate(
        heart_rate_bpm=rate, pr_ms=pr_ms, conduction=conduction, rhythm=rhythm, noise_mv=noise_mv
    )
    strip = strip_of(truth.exam)
    for marks in (*strip.marks, strip.global_marks):
        assert_ordered(marks)
        np.testing.assert_array_equal(np.isnan(marks[:, ::2]), np.isnan(marks[:, 1::2]))


@given(st.integers(0, 2**32 - 1))
def test_the_waves_of_any_probabilities_lie_either_side_of_their_qrs(seed):
    rng = np.random.default_rng(seed)
    probabilities = np.repeat(rng.random((2, 100, 3), np.float32) ** 2, 9, axis=1)
    r = np.sort(rng.choice(np.arange(10, 890, 45), 8, replace=False))
    for marks in find_boundaries(probabilities, r):
        assert_ordered(marks[:, : T_OFFSET - 1])
        assert_ordered(marks[:, QRS_ONSET:])
        assert not ((marks < 0) | (marks > 899)).any()


def test_a_boundary_falls_between_samples():
    probabilities = np.zeros((1, 300, 3), np.float32)
    probabilities[0, 99:131, 1] = 0.5, *np.ones(31)
    marks = find_boundaries(probabilities, np.array([115]))[0, 0]
    assert marks[[QRS_ONSET, QRS_OFFSET]] == pytest.approx([99, 130.5])


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"fs": 100},
        {"heart_rate_bpm": 30},
        {"heart_rate_bpm": 140, "pr_ms": 130},
        {"pr_ms": 340},
        {"conduction": "RBBB"},
        {"conduction": "LBBB"},
    ],
)
@pytest.mark.parametrize("sign", [1, -1])
def test_boundaries_match_the_simulators(settings, sign):
    truth = simulate(**settings)
    strip = strip_of(replace(truth.exam, signal=sign * truth.exam.signal))
    errors_ms = 1000 * (strip.global_marks / FS - truth.marks_s)[1:-1]
    assert (np.abs(errors_ms[:, [P_ONSET, QRS_ONSET, QRS_OFFSET, T_OFFSET]]) < [20, 15, 20, 25]).all()


@pytest.mark.parametrize("rate", [45, 80, 150])
def test_fibrillation_has_no_p_but_keeps_qrs_and_t(rate):
    marks = strip_of(simulate(rhythm="AF", heart_rate_bpm=rate).exam).marks
    assert np.isnan(marks[..., :QRS_ONSET]).all()
    assert np.isfinite(marks[:, :-1, QRS_ONSET:]).mean() > 0.97


@pytest.mark.parametrize(("rate", "sureness", "kept"), [(130, 1, True), (130, 0.6, False), (70, 0.6, True)])
def test_an_unsure_p_wave_is_dropped_only_at_the_rates_of_flutter(rate, sureness, kept):
    unsure = SimpleNamespace(
        layout=Layout(),
        probabilities=lambda x: shipped_unet().probabilities(x) * np.float32([sureness, 1, 1]),
    )
    strip = delineate(strip_of(simulate(heart_rate_bpm=rate, pr_ms=130).exam), unsure)
    assert np.isfinite(strip.marks[..., P_ONSET]).any() == kept


def test_a_p_wave_before_its_beats_boundary_is_marked_whole():
    truth = simulate(heart_rate_bpm=85, pr_ms=340)
    strip = strip_of(truth.exam)
    onsets = strip.marks[1, 1:, P_ONSET]
    assert (onsets < strip.bounds[1:-1]).all()
    np.testing.assert_allclose(onsets / FS, truth.marks_s[1:, P_ONSET], atol=0.03)


def test_each_lead_has_one_record_per_beat_even_at_the_edges():
    truth = simulate()
    first, last = (
        round(500 * at) for at in (truth.marks_s[0, P_ONSET] + 0.03, truth.marks_s[-2, T_OFFSET] - 0.08)
    )
    exam = with_leads(replace(truth.exam, signal=truth.exam.signal[:, first:last]), 6, np.nan)
    table = wave_table(strip_of(exam))
    assert [len(table[lead]) for lead in LEADS] == [len(truth.r_s) - 1] * 12
    assert table["II"][0].p_onset is None
    assert table["II"][-1].t_offset is None
    assert None not in astuple(table["II"][1])
    assert table["II"][1].qrs_onset == pytest.approx(truth.marks_s[1, QRS_ONSET] - first / 500, abs=0.015)
    assert set(astuple(table["V1"][1])[1:]) == {None}


def test_one_stray_lead_does_not_move_the_global_marks():
    strip = strip_of(simulate().exam)
    marks = strip.marks.copy()
    marks[3] += [-20, 0, -9, 15, 0, 30]
    assert np.nanmax(np.abs(replace(strip, marks=marks).global_marks - strip.global_marks)) < 3


def test_saved_weights_give_the_same_probabilities(tmp_path):
    torch.manual_seed(0)
    network, signal = UNet(Layout()), np.random.default_rng(0).normal(size=(3, 401))
    network(features(signal)[None])  # moves the batch statistics, which loading folds away
    save_unet(network, tmp_path / "w", {})
    expected = network.eval().probabilities(signal)
    np.testing.assert_allclose(load_unet(tmp_path / "w").probabilities(signal), expected, atol=1e-5)


def test_newer_weights_are_refused(tmp_path):
    write_weights(tmp_path / "w", KIND, FORMAT_VERSION + 1, UNet(Layout()), {})
    with pytest.raises(LynxError, match="newer"):
        load_unet(tmp_path / "w")
