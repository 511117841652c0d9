import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from lynx import Exam, InfeasibleProbe, LynxError, Probe, analyze
from lynx.probes.edits import edit
from lynx.probes.probe import RATE_MODES, SEQUENCES
from lynx.simulator import simulate
from lynx.waves.filter import FS
from lynx.waves.strip import P_ONSET, T_OFFSET
from tests.audit.exams import case_of, kinds, probes, sinus_kinds
from tests.audit.models import random_model

SAMPLE_MS = 1000 / FS
rates = st.integers(30, 160)


def feasible(case, probe):
    try:
        return case.view(probe)
    except InfeasibleProbe:
        assume(False)


def afresh(view):
    """What the edited signal measures when nothing is carried over from the edit."""
    return analyze(Exam(view.strip.mv, FS), random_model()).measurements


def assert_unchanged(after, before, *fields, within_ms=SAMPLE_MS):
    for field in fields:
        assert getattr(after, field) == pytest.approx(getattr(before, field), abs=within_ms), field


@given(kinds, st.sampled_from(list(RATE_MODES)), st.sampled_from(["lynx", "paper", "fixed"]))
def test_an_empty_probe_changes_nothing(kind, mode, regions):
    case = case_of(kind)
    probe = Probe(rate_mode=mode, regions=regions, delete=set(), leads=set(case.waves), rr_variation=1)
    assert case.view(probe).strip is case.strip
    assert case.graph(probe) is case.graph()
    assert case.score(probe).logits == case.score().logits


@given(sinus_kinds)
def test_imposing_what_was_recorded_changes_nothing(kind):
    case = case_of(kind)
    measured = case.measurements
    view = case.view(Probe(heart_rate=measured.heart_rate_bpm, pr_ms=measured.pr_ms, qrs_ms=measured.qrs_ms))
    np.testing.assert_array_equal(view.strip.mv, case.strip.mv)
    assert view.scores.logits == case.score().logits


@settings(max_examples=60)
@given(kinds, rates, st.sampled_from(list(RATE_MODES)))
def test_an_imposed_rate_is_the_rate_then_measured(kind, bpm, mode):
    case = case_of(kind)
    view = feasible(case, Probe(heart_rate=bpm, rate_mode=mode))
    assert 60_000 / view.measurements.heart_rate_bpm == pytest.approx(60_000 / bpm, abs=0.6 * SAMPLE_MS)
    if mode != "uniform":
        assert_unchanged(view.measurements, case.measurements, "pr_ms", "qrs_ms")
    if mode == "preserve":
        assert_unchanged(view.measurements, case.measurements, "qt_ms")


@given(sinus_kinds, st.integers(35, 120))
def test_the_edited_signal_itself_has_that_rate_and_those_intervals(kind, bpm):
    case = case_of(kind)
    found = afresh(feasible(case, Probe(heart_rate=bpm, rate_mode="preserve")))
    assert found.heart_rate_bpm == pytest.approx(bpm, rel=0.02)
    assert_unchanged(found, case.measurements, "pr_ms", "qrs_ms", within_ms=15)
    assert_unchanged(found, case.measurements, "qt_ms", within_ms=25)


@given(kinds, rates)
def test_preserving_keeps_every_sample_from_p_onset_to_t_offset(kind, bpm):
    case = case_of(kind)
    before, after = case.strip, feasible(case, Probe(heart_rate=bpm, rate_mode="preserve")).strip
    beat = len(before.r) // 2
    marks = np.nanmedian(np.nan_to_num(before.marks[:, beat], nan=before.r[beat])[before.usable], axis=0)
    offsets = np.arange(marks[P_ONSET] + 2, marks[T_OFFSET] - 2).astype(int) - before.r[beat]
    assert len(offsets) > 0.15 * FS
    np.testing.assert_array_equal(
        after.mv[:, after.r[beat] + offsets], before.mv[:, before.r[beat] + offsets]
    )


@given(kinds, rates)
def test_adaptive_equals_preserve_while_that_is_feasible(kind, bpm):
    case = case_of(kind)
    preserved = feasible(case, Probe(heart_rate=bpm, rate_mode="preserve"))
    np.testing.assert_array_equal(case.view(Probe(heart_rate=bpm)).strip.mv, preserved.strip.mv)


def test_past_the_end_of_diastole_only_adaptive_goes_on_and_only_qt_gives_way():
    case = case_of("sinus")
    with pytest.raises(InfeasibleProbe, match=r"no room.*QT.*140"):
        case.score(Probe(heart_rate=140, rate_mode="preserve"))
    after = case.view(Probe(heart_rate=140)).measurements
    assert_unchanged(after, case.measurements, "pr_ms", "qrs_ms")
    assert after.qt_ms < case.measurements.qt_ms - 50


def test_a_uniform_change_scales_every_interval():
    before = case_of("sinus").measurements
    after = (
        case_of("sinus").view(Probe(heart_rate=before.heart_rate_bpm / 1.5, rate_mode="uniform")).measurements
    )
    for field in ("pr_ms", "qrs_ms", "qt_ms"):
        assert getattr(after, field) == pytest.approx(1.5 * getattr(before, field), rel=0.02)


def test_the_ends_of_the_strip_follow_the_rate():
    strip = case_of("slow").view(Probe(heart_rate=120)).strip
    assert max(strip.r[0], strip.mv.shape[1] - strip.r[-1]) <= 0.55 * FS


@given(sinus_kinds, st.integers(120, 340))
def test_the_pr_slider_moves_only_pr(kind, ms):
    case = case_of(kind)
    after = feasible(case, Probe(pr_ms=ms, rate_mode="preserve")).measurements
    assert after.pr_ms == pytest.approx(ms, abs=SAMPLE_MS)
    assert after.heart_rate_bpm == case.measurements.heart_rate_bpm
    assert_unchanged(after, case.measurements, "qrs_ms", "qt_ms")


@given(kinds, st.integers(70, 200))
def test_the_qrs_slider_moves_only_qrs_and_qt_with_it(kind, ms):
    case = case_of(kind)
    before, after = case.measurements, feasible(case, Probe(qrs_ms=ms, rate_mode="preserve")).measurements
    assert after.qrs_ms == pytest.approx(ms, abs=1.2 * SAMPLE_MS)
    assert after.qt_ms - after.qrs_ms == pytest.approx(before.qt_ms - before.qrs_ms, abs=SAMPLE_MS)
    assert_unchanged(after, before, "pr_ms")


@pytest.mark.parametrize(("field", "ms"), [("pr_ms", 260), ("pr_ms", 130), ("qrs_ms", 140)])
def test_an_imposed_interval_is_in_the_signal_and_not_only_in_the_marks(field, ms):
    assert getattr(afresh(case_of("sinus").view(Probe(**{field: ms}))), field) == pytest.approx(ms, abs=15)


def test_af_has_no_pr_to_set():
    with pytest.raises(InfeasibleProbe, match="PR cannot be set"):
        case_of("AF").score(Probe(pr_ms=200))


@given(st.floats(0, 2))
def test_rr_variation_scales_the_spread_and_keeps_the_rate(factor):
    case = case_of("AF")
    before, after = np.diff(case.strip.r), np.diff(feasible(case, Probe(rr_variation=factor)).strip.r)
    assert after.std() == pytest.approx(factor * before.std(), rel=0.08, abs=0.5)
    assert np.mean(after) == pytest.approx(np.mean(before), abs=1)


def test_each_sequence_does_what_it_says():
    strip = case_of("AF").strip
    shuffled, template, template_rr, equalized = (edit(strip, Probe(sequence=name)) for name in SEQUENCES)

    def beats(strip):
        return [beat.tobytes() for beat in np.split(strip.mv, strip.bounds[1:-1], axis=1)]

    assert beats(shuffled) != beats(strip) and sorted(beats(shuffled)) == sorted(beats(strip))
    assert len(set(beats(template))) == 1 and beats(template)[0] in beats(strip)
    assert len(set(np.diff(template.r))) == 1
    np.testing.assert_array_equal(np.diff(template_rr.r), np.diff(strip.r))
    np.testing.assert_allclose(template_rr.mv[:, template_rr.r], template.mv[:, template.r])
    assert len(set(np.diff(equalized.bounds)[1:-1])) == 1


@pytest.fixture(scope="module", params=[0, 1])
def bigeminy(request):
    narrow, wide = (simulate(conduction=kind) for kind in ("normal", "LBBB"))
    time_s = np.arange(narrow.exam.signal.shape[1]) / narrow.exam.fs
    is_wide = np.abs(time_s[:, None] - narrow.r_s).argmin(1) % 2 != request.param
    exam = replace(narrow.exam, signal=np.where(is_wide, wide.exam.signal, narrow.exam.signal))
    return analyze(exam, random_model())


def test_the_template_of_bigeminy_is_a_conducted_beat(bigeminy):
    assert bigeminy.view(Probe(sequence="template")).measurements.qrs_ms < 110


@pytest.mark.parametrize("qrs_ms", [60, 200, 300])
def test_a_qrs_imposed_on_bigeminy_is_the_qrs_then_measured(bigeminy, qrs_ms):
    """Once all beats are wide, the ectopic ones must not be taken for the dominant shape."""
    assert bigeminy.view(Probe(qrs_ms=qrs_ms)).measurements.qrs_ms == pytest.approx(qrs_ms, abs=SAMPLE_MS)


@settings(max_examples=150)
@given(kinds, probes)
def test_any_combination_works_or_is_infeasible(kind, probe):
    assert Probe(**json.loads(json.dumps(probe.to_dict()))) == probe
    try:
        view = case_of(kind).view(probe)
    except InfeasibleProbe as error:
        assert str(error).endswith(".")
        return
    assert np.isfinite(view.scores.seed_logits).all()
    assert (np.diff(view.strip.r) > 0).all() and (np.diff(view.graph.node_start) >= 2).all()
    assert not (np.diff(view.strip.marks) < -1e-6).any()
    if probe.heart_rate:
        assert view.measurements.heart_rate_bpm == pytest.approx(probe.heart_rate, rel=0.01)


@pytest.mark.parametrize(
    "bad",
    [
        {"heart_rate": 0},
        {"heart_rate": float("nan")},
        {"delete": {"ST"}},
        {"leads": ["V7"]},
        {"sequence": "x"},
    ],
)
def test_a_bad_probe_names_its_field(bad):
    with pytest.raises(LynxError, match=next(iter(bad))):
        Probe(**bad)
