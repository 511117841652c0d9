import re
from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import butter, sosfilt

from lynx.exam import LEADS, Exam
from lynx.simulator import simulate, teaching_cases
from lynx.waves.quality import refusal
from lynx.waves.tracing import Tracing
from tests.waves.made import lead_pattern, strip_of, times_s, with_leads

EXAM = simulate().exam
NOISE = np.random.default_rng(0).normal(size=EXAM.signal.shape)


def quality(exam):
    return Tracing(exam).quality


def why_refused(exam):
    return refusal(exam, strip_of(exam))


def only_caution(exam):
    assert why_refused(exam) is None
    (caution,) = quality(exam).cautions
    return caution


@pytest.mark.parametrize("name", teaching_cases())
def test_a_clean_exam_raises_nothing(name):
    found = quality(teaching_cases()[name])
    assert (why_refused(teaching_cases()[name]), found.leads, found.cautions) == (None, {}, ())


@pytest.mark.parametrize(
    ("signal", "reason"),
    [
        (0 * NOISE, "all leads are flat"),
        (0 * NOISE + 3.7, "all leads are flat"),
        (np.nan * NOISE, "all leads are missing"),
        (np.sin(2 * np.pi * 50 * times_s(EXAM) + NOISE[:, :1]), "flat"),
        (np.sin(2 * np.pi * 60 * times_s(EXAM)) + 0.02 * NOISE, "flat|noise"),
        (EXAM.signal * (times_s(EXAM) < 2), "flat"),
        ((times_s(EXAM) % 1 < 0.2) + 0.01 * NOISE, "test pulses"),
        (EXAM.signal[:, :1000], "lasts 2 s"),
        (EXAM.signal[:, :1], "lasts 0 s"),
        (np.where(np.arange(12)[:, None] < 5, EXAM.signal, np.nan), "has 5: aVF, V1, .* are missing"),
        (np.where(np.arange(12)[:, None] < 5, EXAM.signal, 0.1 * NOISE), "noise"),
    ],
)
def test_what_is_no_ecg_is_refused_with_its_reason(signal, reason):
    assert re.search(reason, why_refused(Exam(signal, 500)))


@pytest.mark.parametrize("band_hz", [(0.1, 240), (0.5, 3), (1, 10), (8, 12), (0.5, 40)])
@pytest.mark.parametrize("sources", [1, 3, 12])
def test_noise_of_any_colour_is_refused_however_alike_the_leads(band_hz, sources):
    coloured = sosfilt(butter(4, band_hz, "bandpass", fs=500, output="sos"), NOISE[:sources])
    assert "noise" in why_refused(Exam(NOISE[:, :sources] @ coloured, 500))


@pytest.mark.parametrize(
    ("fault", "lead", "scored"),
    [
        ("missing", np.nan, False),
        ("incomplete", np.where(times_s(EXAM) < 5, EXAM.signal[9], np.nan), False),
        ("flat", 0.4, False),
        ("flat", 0.002 * NOISE[0], False),
        ("only noise", 0.3 * NOISE[0], False),
        ("noisy", EXAM.signal[9] + 0.4 * NOISE[0], True),
        ("clipped", np.minimum(EXAM.signal[9], 0.6), True),
        ("interrupted", np.where(np.abs(times_s(EXAM) - 5) > 0.4, EXAM.signal[9], np.nan), True),
        ("interrupted", np.where(np.abs(times_s(EXAM) - 5) > 0.8, EXAM.signal[9], 0), True),
        ("implausible in amplitude", 12 * EXAM.signal[9], True),
    ],
)
def test_a_leads_fault_is_named(fault, lead, scored):
    exam = with_leads(EXAM, 9, lead)
    assert quality(exam).leads == {"V4": fault}
    assert f"V4 is {fault}" in only_caution(exam)
    assert strip_of(exam).usable[9] == scored


@pytest.mark.parametrize("gain", [0.01, 1000])
def test_a_wrong_unit_is_suspected_unless_the_exam_claims_none(gain):
    exam = replace(EXAM, signal=gain * EXAM.signal)
    assert "all leads are implausible" in only_caution(exam)
    assert not quality(replace(exam, calibrated=False)).cautions


@pytest.mark.parametrize("rhythm", ["sinus", "AF"])
@pytest.mark.parametrize(
    ("limb_leads", "cables"),
    [
        ("-I III II aVL aVR aVF", "two arms"),
        ("-III -II -I aVF aVL aVR", "right arm's cable with the left leg"),
    ],
)
def test_swapped_cables_are_suspected(limb_leads, cables, rhythm):
    exam = simulate(rhythm=rhythm).exam
    rows = [
        exam.signal[LEADS.index(name.strip("-"))] * (-1 if "-" in name else 1) for name in limb_leads.split()
    ]
    assert cables in only_caution(with_leads(exam, slice(6), rows))


def test_a_swap_with_the_neutral_cable_is_suspected():
    first = EXAM.signal[0]
    assert (
        "right leg"
        in quality(with_leads(EXAM, slice(6), np.outer(lead_pattern(1, 0.03, []), first))).cautions[-1]
    )


def test_leads_in_the_wrong_order_are_suspected():
    assert "Einthoven" in quality(with_leads(EXAM, slice(3, 6), EXAM.signal[[4, 5, 3]])).cautions[-1]


def test_without_p_waves_lead_i_alone_shows_swapped_arms():
    exam = simulate(rhythm="AF").exam
    first, second = -0.3 * exam.signal[1], 0.7 * exam.signal[1]  # a vertical heart, so aVR stays negative
    assert "two arms" in only_caution(with_leads(exam, slice(6), lead_pattern(first, second, [])))


def test_an_upright_lead_i_is_no_reversal_where_v5_and_v6_are_negative():
    exam = simulate(rhythm="AF", conduction="RBBB").exam
    assert not quality(with_leads(exam, [10, 11], -exam.signal[0])).cautions


def test_a_missing_limb_lead_is_no_reversal():
    assert only_caution(with_leads(EXAM, 2, np.nan)).code == "missing_leads"


def test_a_printout_is_refused_by_its_layout():
    printed = times_s(EXAM) // 2.5 == np.arange(12)[:, None] // 3
    assert "3x4" in why_refused(Exam(np.where(printed, EXAM.signal, np.nan), 500))


def test_other_cautions():
    assert only_caution(replace(EXAM, age_years=0)).code == "child"
    assert not quality(replace(EXAM, age_years=18)).cautions
    assert only_caution(simulate(heart_rate_bpm=28).exam).code == "rate_range"


def test_a_short_window_is_not_called_a_short_record():
    short = replace(EXAM, signal=EXAM.signal[:, :2700])
    assert "recorded" in only_caution(short)
    assert "window" in only_caution(replace(short, start_s=33, record_duration_s=38.4))
    assert "window" in why_refused(Exam(EXAM.signal[:, :1500], 500, start_s=35, record_duration_s=38))


def test_a_rate_that_a_block_explains_is_not_blamed_on_the_recording():
    assert not quality(simulate(rhythm="3:1_block", heart_rate_bpm=27).exam).cautions
