from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lynx import LEADS, Exam, LynxError, sheet
from lynx.sheet import Settings, displayed, lay_out
from lynx.waves.rhythm import Beat, PWave, Rhythm

SETTINGS = st.builds(
    Settings,
    layout=st.sampled_from(list(sheet.LAYOUTS)),
    order=st.sampled_from(list(sheet.ORDERS)),
    speed_mm_s=st.sampled_from(sheet.SPEEDS_MM_S),
    gain_mm_mv=st.sampled_from(sheet.GAINS_MM_MV),
)


def sine(seconds=10.0, fs=500, hz=10):
    wave = np.sin(2 * np.pi * hz * np.arange(round(seconds * fs)) / fs)
    return Exam(np.arange(1, 13)[:, None] / 10 * wave, fs)


@given(SETTINGS)
def test_every_lead_is_drawn_at_the_printed_scale(settings):
    exam = sine(fs=1000)
    paper = lay_out(exam, settings)
    assert f"{settings.speed_mm_s} mm/s" in paper.caption
    assert f"{settings.gain_mm_mv} mm/mV" in paper.caption
    assert {panel.lead for panel in paper.panels} == set(range(12))
    for panel in paper.panels:
        (line,) = paper.trace(panel, exam.signal, exam.fs)
        assert np.diff(line[:, 0]) == pytest.approx(settings.speed_mm_s / 1000)
        assert np.ptp(line[:, 1]) == pytest.approx(2 * (panel.lead + 1) / 10 * settings.gain_mm_mv)
    assert paper.pulses
    assert all(np.ptp(pulse[:, 1]) == settings.gain_mm_mv for pulse in paper.pulses)


@given(SETTINGS, st.floats(0.5, 40), st.integers(130, 260))
def test_pages_hold_the_whole_strip_on_the_paper(settings, seconds, height_mm):
    exam = sine(seconds, fs=100)
    reached_s = 0
    for page in range(lay_out(exam, settings).pages):
        paper = lay_out(exam, settings, page=page, height_mm=height_mm)
        assert paper.height_mm <= height_mm
        assert min(panel.start_s for panel in paper.panels) <= reached_s + 1e-9
        reached_s = max(panel.end_s for panel in paper.panels)
        for panel in paper.panels:
            (line,) = paper.trace(panel, exam.signal, exam.fs)
            assert line[0, 0] >= sheet.MARGIN_MM - 1e-9 and line[-1, 0] <= paper.width_mm + 1e-9
            assert panel.y_mm % sheet.MAJOR_MM == 0 and panel.y_mm < paper.caption_mm[1]
    assert reached_s == pytest.approx(exam.duration_s, abs=0.051)


def test_columns_follow_each_other_in_time_above_the_rhythm_strip():
    paper = lay_out(sine())
    *leads, rhythm = paper.panels
    assert [panel.label for panel in leads] == list(LEADS)
    assert (rhythm.label, rhythm.start_s, rhythm.end_s) == ("II", 0, 10)
    for panel in leads:
        assert panel.x_mm == pytest.approx(rhythm.x_mm + 25 * panel.start_s)


def test_up_is_positive_except_in_cabreras_inverted_lead():
    paper = lay_out(sine(), Settings(layout="6x2", order="cabrera"))
    heights = {p.label: p.y_mm - paper.place(p, np.zeros(1), np.ones(1))[0, 1] for p in paper.panels[:6]}
    assert list(heights.items()) == [
        ("aVL", 10), ("I", 10), ("-aVR", -10), ("II", 10), ("aVF", 10), ("III", 10)
    ]  # fmt: skip


@pytest.mark.parametrize("display_filter", sheet.FILTERS)
def test_what_was_not_recorded_is_not_drawn(display_filter):
    signal = sine().signal.copy()
    signal[1] = np.nan
    signal[0, 2000:2500] = np.nan
    exam = Exam(signal, 500)
    paper = lay_out(exam)
    mv, fs = displayed(exam, display_filter)
    assert paper.panels[1].label == "II not recorded"
    assert paper.trace(paper.panels[1], mv, fs) == []
    assert paper.panels[-1].label == "I"
    before, after = paper.trace(paper.panels[-1], mv, fs)
    assert after[0, 0] - before[-1, 0] == pytest.approx(25, abs=0.2)


@pytest.mark.parametrize(
    ("display_filter", "wander", "hum"), [("none", 1, 1), ("baseline", 0, 1), ("band", 0, 0)]
)
def test_filters_remove_what_they_name_and_keep_the_ecg_band(display_filter, wander, hum):
    exam = Exam(5 + sum(sine(hz=hz).signal for hz in (0.1, 10, 60)), 500)
    mv, _ = displayed(exam, display_filter)
    amplitude = 2 * np.abs(np.fft.rfft(mv[9])) / mv.shape[1]
    assert amplitude[[0, 1, 100, 600]] == pytest.approx([0, wander, 1, hum], abs=0.06)


def test_an_uncalibrated_exam_gets_no_pulse_and_no_gain():
    paper = lay_out(replace(sine(), calibrated=False))
    assert paper.pulses == ()
    assert "UNCALIBRATED" in paper.caption and "mm/mV" not in paper.caption


def test_the_caption_names_the_stretch_that_is_shown():
    window = replace(sine(), start_s=20, record_duration_s=38.4)
    assert "20-30 s of 38.4 s" in lay_out(window).caption
    assert "25-30 s of 38.4 s" in lay_out(window, Settings(speed_mm_s=50), page=1).caption
    assert "SIMULATED 6.7-16.7 s of 16.7 s" in lay_out(window, simulated_s=16.7, page=1).caption
    assert "overlap" in lay_out(sine(6)).caption and "overlap" not in lay_out(sine()).caption


def test_an_unknown_setting_is_refused_by_name():
    with pytest.raises(LynxError, match=r"speed_mm_s.*30"):
        Settings(speed_mm_s=30)


@pytest.mark.parametrize(("leads", "factor"), [(range(12), 1000), (range(12), 200), ([8], 1000)])
def test_a_wrong_unit_is_shrunk_to_fit_and_labelled(leads, factor):
    signal = sine().signal.copy()
    signal[list(leads)] *= factor
    paper = lay_out(Exam(signal, 500))
    for panel in paper.panels:
        (line,) = paper.trace(panel, signal, 500)
        assert 1 < np.ptp(line[:, 1]) < 50
        assert ("÷" in panel.label) == (panel.lead in leads) == (panel.mm_per_mv != 10)
    assert "÷" in paper.caption and "÷" not in lay_out(sine()).caption


def test_the_overhang_holds_the_tallest_wave():
    signal = sine().signal.copy()
    signal[9, 4000] = 4
    paper = lay_out(sine())
    assert paper.overhang_mm(sine().signal) == (0, 0)
    (line,) = paper.trace(paper.panels[9], signal, 500)
    assert -paper.overhang_mm(signal)[0] < line[:, 1].min() < 0


@pytest.mark.parametrize(
    ("ends", "reading"),
    [
        ({"end_s": 1.249}, ["249 ms"]),
        ({"end_s": 0.2, "cycle": True}, ["800 ms", "75/min"]),
        ({"end_s": 1.8, "march": True, "end_mv": -1}, ["800 ms", "75/min", "1.00 mV"]),
        ({"end_mv": 1.5, "cycle": True}, ["1.50 mV"]),
    ],
)
def test_a_caliper_reads_only_what_it_measured(ends, reading):
    caliper = {"start_s": 1, "end_s": 1, "start_mv": 0, "end_mv": 0} | ends
    assert sheet.caliper_reading(caliper, calibrated=True) == reading


@given(SETTINGS, st.sampled_from(LEADS), st.floats(0, 10), st.floats(0, 10))
def test_every_caliper_can_be_reached_from_every_layout(settings, lead, start_s, end_s):
    exam = sine(fs=100)
    found, page = sheet.caliper_page({"lead": lead, "start_s": start_s, "end_s": end_s}, exam, settings)
    panels = [panel for panel in lay_out(exam, found, page=page).panels if LEADS[panel.lead] == lead]
    assert any(all(p.start_s - 0.002 <= s <= p.end_s + 0.002 for s in (start_s, end_s)) for p in panels)


@pytest.mark.parametrize("layout", sheet.LAYOUTS)
def test_the_rhythms_marks_lie_on_a_row_that_spans_the_strip(layout):
    waves = PWave(1, 1.1, "conducted"), PWave(2, 2.1, "blocked")
    beats = Beat(1.2, None, 160, None), Beat(5, 3800, None, "ventricular")
    marks = sheet.rhythm_marks(Rhythm("p_waves", beats, waves, pauses_s=((1.2, 5),)))
    assert [(mark.kind, mark.start_s) for mark in marks] == [
        ("blocked", 2.05),
        ("ectopic", 5),
        ("pause", 1.2),
    ]
    row = sheet.rhythm_row(lay_out(sine(), Settings(layout=layout)))
    assert (row[0].label, row[0].start_s, row[-1].end_s) == ("II", 0, 10)
