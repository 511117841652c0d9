from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lynx.exam import Exam
from lynx.simulator import simulate
from lynx.waves.filter import FS
from lynx.waves.prepare import prepare
from tests.waves.made import bigeminy, lead_pattern, paced, times_s, with_bumps, with_leads


def assert_beats(exam, true_s):
    np.testing.assert_allclose(prepare(exam).r / FS, true_s, atol=0.06)


@pytest.mark.parametrize("rate", [30, 45, 70, 140, 180, 220])
@pytest.mark.parametrize("kind", [{}, {"conduction": "RBBB"}, {"conduction": "LBBB"}, {"rhythm": "AF"}])
def test_every_beat_is_found_at_any_rate(rate, kind):
    truth = simulate(heart_rate_bpm=rate, pr_ms=120, **kind)
    assert_beats(truth.exam, truth.r_s)


@given(st.lists(st.sampled_from([1, -1]), min_size=12, max_size=12), st.sampled_from([1e-3, 1, 1e3]))
def test_polarity_and_unit_do_not_move_a_beat(signs, gain):
    exam = simulate().exam
    flipped = replace(exam, signal=exam.signal * gain * np.array(signs)[:, None])
    np.testing.assert_array_equal(prepare(flipped).r, prepare(exam).r)


@pytest.mark.parametrize("conduction", ["normal", "RBBB", "LBBB"])
def test_the_instant_is_steady_and_the_same_at_any_sampling_rate(conduction):
    truth = simulate(conduction=conduction, noise_mv=0.03)
    r = prepare(truth.exam).r
    assert np.ptp(r / FS - truth.r_s) < 4 / FS
    for fs in (100, 257, 1000):
        assert np.abs(prepare(simulate(conduction=conduction, fs=fs).exam).r - r).max() <= 2


@given(st.sets(st.integers(0, 11), min_size=6, max_size=6))
def test_any_six_leads_give_the_beats(lost):
    truth = simulate()
    assert_beats(with_leads(truth.exam, list(lost), np.nan), truth.r_s)


def test_noise_wander_and_hum_add_no_beat():
    truth = simulate(noise_mv=0.12, wander_mv=0.5)
    hum = np.sin(2 * np.pi * 50 * times_s(truth.exam))
    assert_beats(replace(truth.exam, signal=truth.exam.signal + hum), truth.r_s)


def test_a_knock_on_one_electrode_is_no_beat():
    truth = simulate(heart_rate_bpm=50)
    knock = lead_pattern(4, 0, np.zeros(6))
    assert_beats(with_bumps(truth.exam, truth.r_s[2:5] + 0.7, 0.012, knock), truth.r_s)


def test_a_peaked_t_wave_is_no_beat():
    truth = simulate(heart_rate_bpm=60)
    tall = lead_pattern(0.8, 1.2, [0.8, 2, 2, 2, 1.5, 1])
    assert_beats(with_bumps(truth.exam, np.append(truth.r_s + 0.27, 0.1), 0.03, tall), truth.r_s)


@pytest.mark.parametrize("make", [bigeminy, paced])
def test_ectopic_beats_count_and_pacing_spikes_do_not(make):
    assert_beats(*make())


@pytest.mark.parametrize("rate", [90, 112, 125, 140])
def test_a_broad_ectopic_beat_is_no_t_wave_at_a_fast_rate(rate):
    truth = simulate(heart_rate_bpm=rate, ectopic="ventricular")
    assert prepare(truth.exam).heart_rate_bpm == pytest.approx(rate, rel=0.03)


def test_a_peaked_t_wave_before_a_dropped_beat_is_no_beat():
    truth = simulate(heart_rate_bpm=80, pause_s=1.5)
    tall = lead_pattern(0.8, 1.2, [0.8, 2, 2, 2, 1.5, 1])
    assert_beats(with_bumps(truth.exam, truth.r_s + 0.27, 0.03, tall), truth.r_s)


def test_a_giant_atrial_spike_is_no_beat():
    truth = simulate(heart_rate_bpm=60, pr_ms=220)
    spike = lead_pattern(1, 2, [-1.5, -1.5, 1, 1.5, 1.5, 1.5])
    assert_beats(with_bumps(truth.exam, truth.marks_s[:, 0], 0.006, spike), truth.r_s)


@pytest.mark.parametrize("samples", [1, 2, 40, 400])
@pytest.mark.parametrize("value", [0, np.nan, 1e300])
def test_any_exam_gives_a_strip(samples, value):
    strip = prepare(Exam(value * np.random.default_rng(0).normal(size=(12, samples)), 500))
    assert np.isfinite(strip.mv).all()
    assert strip.marks.shape == (12, len(strip.r), 6)
    assert len(strip.bounds) == len(strip.r) + 1
