"""Models that read the recorded signal by a known rule, so that each audit has a right answer."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from lynx import LEADS, InfeasibleProbe, LynxError, Probe, analyze
from lynx.audit.shapley import coalitions, sample_coalitions, sampled_shapley, shapley
from lynx.probes.edited import Edited
from lynx.probes.normal import PARTS
from lynx.probes.nuisance import CHANGES
from lynx.probes.probe import REGIONS
from lynx.simulator import simulate
from lynx.waves.filter import FS, band_pass
from lynx.waves.tracing import Tracing
from tests.audit.exams import case_of, exam_of, kinds, probes
from tests.audit.models import SignalModel

V3 = LEADS.index("V3")
MADE = simulate(seed=2)
TIME_S = np.arange(MADE.exam.signal.shape[1]) / MADE.exam.fs


def plus(wave):
    return replace(MADE.exam, signal=MADE.exam.signal + wave)


@given(kinds, probes)
def test_the_recording_follows_the_same_edit_as_the_filtered_signal(kind, probe):
    edit = Edited(case_of(kind).tracing, replace(probe, delete=(), leads=None))
    try:
        exam, strip = edit.recorded(), edit.strip
    except InfeasibleProbe:
        assume(False)
    assert exam.signal.shape == edit.tracing.exam.signal.shape
    assert (exam.present == edit.tracing.exam.present).all()
    shared = min(strip.bounds[-2], round(exam.duration_s * FS))
    # Filtered again, since an edit moves waves into and out of the band.
    ours, theirs = band_pass(strip.mv, FS)[1, :shared], band_pass(exam.signal, exam.fs)[1, :shared]
    assert np.corrcoef(ours, theirs)[0, 1] > 0.95


def test_an_unedited_recording_is_passed_as_it_was_read():
    assert Edited(Tracing(MADE.exam)).recorded() is MADE.exam


@pytest.mark.parametrize("bpm", [40, 120])
def test_an_imposed_rate_fills_the_whole_recording(bpm):
    again = Tracing(Edited(Tracing(MADE.exam), Probe(heart_rate=bpm)).recorded())
    assert again.measurements.heart_rate_bpm == pytest.approx(bpm, rel=0.02)
    assert again.strip.duration_s - again.strip.r[-1] / FS < 1.2 * 60 / bpm


@pytest.mark.parametrize(
    ("kind", "region", "interval", "normal_ms"),
    [("LBBB", "QRS", "qrs_ms", 93), ("long PR", "PR", "pr_ms", 158), ("AF", "PR", "pr_ms", 158)],
)
def test_a_normal_wave_has_a_normal_duration_and_moves_no_beat(kind, region, interval, normal_ms):
    case, probe = case_of(kind), Probe(normal={region})
    view = case.view(probe)
    assert getattr(view.measurements, interval) == pytest.approx(normal_ms, abs=8 if kind == "AF" else 3)
    assert list(view.strip.r) == list(case.strip.r) and view.strip.mv.shape == case.strip.mv.shape
    if kind != "AF":
        afresh = Tracing(Edited(case.tracing, probe).recorded()).measurements
        assert getattr(afresh, interval) == pytest.approx(normal_ms, abs=15)


@given(st.integers(30, 220), st.sets(st.sampled_from(REGIONS), min_size=1))
def test_normal_waves_fit_at_any_rate(bpm, regions):
    strip = Edited(Tracing(simulate(heart_rate_bpm=bpm, pr_ms=110).exam), Probe(normal=regions)).strip
    assert np.isfinite(strip.mv).all() and np.abs(strip.mv).max() < 5


def test_the_audit_finds_the_wave_and_lead_that_a_model_reads():
    t_middles = MADE.marks_s[:, 4:].mean(1)
    exam = plus(
        np.outer(np.arange(12) == V3, -2.5 * np.exp(-(((TIME_S - t_middles[:, None]) / 0.04) ** 2)).sum(0))
    )
    model = SignalModel(lambda it: -4 * np.percentile(band_pass(it.signal, it.fs)[V3], 7) - 2)
    case = analyze(exam, model)
    finding = case.finding("X")
    assert case.score().calls == ["X"] and finding.verdict != "not_called"
    assert sum(model.passes) <= 150 and np.mean(model.passes) > 5
    assert case.region_game().leading("X").ensemble == "T"
    assert [lead for lead, value in case.lead_shapley("X").items() if abs(value) > 1e-6] == ["V3"]
    lead, part = np.unravel_index(case.wave_map().falls[..., 0].argmax(), (12, len(PARTS)))
    assert (LEADS[lead], list(PARTS)[part]) == ("V3", "T wave")
    content = case.audit().to_dict()
    assert json.loads(json.dumps(content, allow_nan=False)) == content and content["labels"]["X"]["map"]
    assert case.tipping_point("X") is None and case.view().graph is None
    with pytest.raises(LynxError):
        case.attribution("X")


def power_at(hz):
    return lambda it: (
        np.abs(it.signal[0] @ np.exp(2j * np.pi * hz * np.arange(it.signal.shape[1]) / it.fs)) / it.fs
    )


@pytest.mark.parametrize(
    ("cause", "exam", "rule"),
    [
        ("hum", plus(0.1 * np.sin(2 * np.pi * 60 * TIME_S)), lambda it: 20 * power_at(60)(it) - 3),
        ("wander", plus(0.5 * np.sin(2 * np.pi * 0.2 * TIME_S)), lambda it: 4 * power_at(0.2)(it) - 3),
        (
            "gain",
            plus(MADE.exam.signal),
            lambda it: 20 * (np.ptp(it.signal[1]) / np.ptp(MADE.exam.signal[1]) - 1.7),
        ),
        ("padding", plus(-MADE.exam.signal * (TIME_S > 8.5)), lambda it: 50 * np.mean(~it.signal.any(0)) - 3),
    ],
)
def test_a_call_that_rests_on_a_nuisance_is_flagged_with_its_cause(cause, exam, rule):
    case = analyze(exam, SignalModel(rule))
    assert [flag.causes[0] for flag in case.flags() if flag.kind == "nuisance"] == [cause]
    assert case.finding("X").verdict == "doubtful"
    assert cause != "padding" or "rate_dependent" not in [flag.kind for flag in case.flags()]


@pytest.mark.parametrize(("fs", "hz"), [(500, 49.8), (500, 120), (257, 60.1), (100, 50)])
def test_hum_is_removed_up_to_both_ends_and_is_not_taken_for_noise(fs, hz):
    exam = simulate(fs=fs).exam
    hum = 0.3 * np.cos(2 * np.pi * hz * np.arange(exam.signal.shape[1]) / fs + 1)
    tracing = Tracing(replace(exam, signal=exam.signal + hum))
    assert np.abs(CHANGES["no_hum"].apply(tracing).exam.signal - exam.signal).max() < 0.06
    assert (CHANGES["no_noise"].apply(tracing).exam.signal - exam.signal).std() > 0.9 * hum.std()


def test_the_shipped_model_holds_on_a_textbook_block():
    finding = analyze(exam_of("LBBB")).finding("LBBB")
    assert (finding.verdict, finding.against) == ("holds", ()) and finding.taught


@given(st.integers(7, 12), st.integers(0, 99))
def test_sampled_values_are_exact_for_pairs_and_within_their_errors_otherwise(players, seed):
    rng = np.random.default_rng(seed)
    alone, pairs = rng.normal(size=players), rng.normal(size=(players, players))

    def worth(members):
        quadratic = members @ alone + ((members @ pairs) * members).sum(1)
        return np.column_stack([quadratic, np.tanh(members @ alone)])

    members = sample_coalitions(players, 30)
    (values, errors), exact = sampled_shapley(members, worth(members)), shapley(worth(coalitions(players)))
    np.testing.assert_allclose(values[:, 0], exact[:, 0], atol=1e-8)
    np.testing.assert_allclose(values.sum(0), exact.sum(0))
    assert np.mean(np.abs(values - exact)[:, 1] < 2.5 * errors[:, 1]) > 0.6
