from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lynx
from lynx.exam import Exam
from lynx.simulator import alert_cases, simulate, teaching_cases
from lynx.simulator.timing import RHYTHMS
from lynx.waves.alerts import KINDS, suspect
from lynx.waves.corrections import Corrections
from lynx.waves.screen.inputs import slopes, without_beats
from lynx.waves.strip import P_ONSET
from lynx.waves.tracing import Tracing
from tests.waves.made import lead_pattern, paced, times_s, with_bumps, with_leads
from trainer.screen.made_faults import FAULTS

SINUS = simulate()
RAISED = {
    "wenckebach": "av_block", "2:1_block": "av_block", "complete_block": "av_block", "pause": "pause",
    "flutter": "flutter", "SVT": "svt", "VT": "wide_tachycardia", "VF": "chaotic",
    "pre_excitation": "pre_excitation", "paced": "paced", "long_qt": "long_qt",
}  # fmt: skip


def codes(exam, **corrections):
    return [alert.code for alert in Tracing(exam, Corrections(**corrections)).alerts]


def withheld(exam):
    return set().union(*(alert.withholds for alert in Tracing(exam).alerts))


@pytest.mark.parametrize("key", alert_cases())
def test_each_alert_case_raises_its_alert_and_leaves_no_call(key):
    case = lynx.analyze(alert_cases()[key])
    assert [alert.code for alert in case.alerts] == [RAISED[key]]
    assert case.alerts[0].text.startswith("Suspected")
    assert case.refusal or not case.score().calls


@pytest.mark.parametrize(
    "exam",
    [
        *teaching_cases().values(),
        simulate(ectopic="ventricular").exam,
        simulate(ectopic="supraventricular").exam,
        simulate(heart_rate_bpm=32).exam,
        simulate(heart_rate_bpm=135, pr_ms=140, conduction="LBBB").exam,
        simulate(heart_rate_bpm=150, rhythm="AF", conduction="LBBB").exam,
        simulate(pause_s=2.2).exam,
        simulate(noise_mv=0.08, wander_mv=0.4).exam,
        simulate(noise_mv=0, wander_mv=0).exam,
        with_leads(SINUS.exam, slice(6), np.nan),
        with_leads(
            SINUS.exam, slice(None), np.where(abs(times_s(SINUS.exam) - 5) < 1.5, np.nan, SINUS.exam.signal)
        ),
        replace(SINUS.exam, signal=SINUS.exam.signal / 1000),
    ],
)
def test_what_the_labels_describe_raises_nothing(exam):
    assert codes(exam) == []


@pytest.mark.parametrize("fault", FAULTS)
def test_a_made_fault_raises_its_alert(fault):
    code, make = FAULTS[fault]
    source = simulate(ectopic="ventricular") if code == "wide_tachycardia" else simulate(conduction="RBBB")
    assert code in codes(make(Tracing(source.exam), np.random.default_rng(0)))


@pytest.mark.parametrize(
    "rhythm", ["sinus", "wenckebach", "mobitz_2", "2:1_block", "3:1_block", "complete_block"]
)
@pytest.mark.parametrize("fs", [100, 500])
def test_every_p_wave_is_found_and_the_conducted_ones_have_their_pr(rhythm, fs):
    truth = simulate(rhythm=rhythm, fs=fs, seed=2)
    found = Tracing(truth.exam).rhythm
    onsets_s = np.array([wave.onset_s for wave in found.p_waves])
    inside_s = truth.p_s[(truth.p_s[:, 0] > 0.1) & (truth.p_s[:, 1] < 9.9), 0]
    assert np.abs(onsets_s - inside_s[:, None]).min(axis=1).max() < 0.04
    assert len(onsets_s) <= len(truth.p_s)
    assert found.atrial_rate_bpm == pytest.approx(60 / np.diff(truth.p_s[:, 0]).mean(), abs=1.5)
    assert 30 < found.p_axis_deg < 75
    pr_ms = np.array([beat.pr_ms for beat in found.beats], float)
    np.testing.assert_allclose(pr_ms[1:], 1000 * (truth.marks_s[1:, 2] - truth.marks_s[1:, 0]), atol=25)
    assert any(wave.conduction == "blocked" for wave in found.p_waves) == (
        rhythm not in ("sinus", "complete_block")
    )


@pytest.mark.parametrize("key", ["complete_block", "flutter"])
def test_a_wave_that_was_not_conducted_is_never_a_pr(key):
    tracing = Tracing(alert_cases()[key])
    assert np.isnan(tracing.strip.marks[..., P_ONSET]).all()
    assert tracing.measurements.pr_ms is None


def test_only_dissociation_withholds_the_bundle_blocks():
    assert "LBBB" in withheld(simulate(rhythm="complete_block", conduction="LBBB").exam)
    assert "LBBB" not in withheld(simulate(rhythm="2:1_block", conduction="LBBB").exam)


def test_a_pause_withholds_fibrillation_only_where_there_are_p_waves():
    assert ["AF" in withheld(simulate(rhythm=r, pause_s=3).exam) for r in ("sinus", "AF")] == [True, False]


def test_a_slow_regular_rhythm_without_p_waves_is_an_escape():
    assert codes(simulate(rhythm="SVT", heart_rate_bpm=38).exam) == ["av_block"]


@pytest.mark.parametrize("rate_bpm", [72, 140])
def test_flutter_waves_are_counted(rate_bpm):
    rhythm = Tracing(simulate(rhythm="flutter", heart_rate_bpm=rate_bpm).exam).rhythm
    atrial_bpm = rate_bpm * round(300 / rate_bpm)
    assert rhythm.atrial_rate_bpm == pytest.approx(atrial_bpm, abs=3)
    assert len(rhythm.flutter_waves_s) == pytest.approx(atrial_bpm / 6, abs=2)


@pytest.mark.parametrize("kind", ["ventricular", "supraventricular"])
def test_ectopic_beats_are_marked(kind):
    beats = Tracing(simulate(ectopic=kind).exam).rhythm.beats
    assert {k: beat.ectopic for k, beat in enumerate(beats) if beat.ectopic} == {3: kind, 8: kind}


@pytest.mark.parametrize("rhythm", ["VT", "SVT"])
def test_a_burst_of_tachycardia_is_found(rhythm):
    burst = abs(times_s(SINUS.exam) - 5.1) < 1.6
    exam = replace(SINUS.exam, signal=np.where(burst, simulate(rhythm=rhythm).exam.signal, SINUS.exam.signal))
    assert RAISED[rhythm] in codes(exam)


@pytest.mark.parametrize("empty", [slice(2500, None), slice(2500)])
def test_the_rate_counts_an_empty_end(empty):
    signal = simulate(wander_mv=0).exam.signal.copy()
    signal[:, empty] = np.random.default_rng(0).normal(0, 0.005, (12, 2500))
    tracing = Tracing(Exam(signal, 500))
    assert [alert.code for alert in tracing.alerts] == ["pause"]
    assert tracing.measurements.heart_rate_bpm < 42
    assert tracing.measurements.rr_cv > 0.5


@pytest.mark.parametrize("beating_s", [0, 1, 2.5])
def test_asystole_is_an_alert_even_where_no_score_is_given(beating_s):
    noise = np.random.default_rng(0).normal(0, 0.005, SINUS.exam.signal.shape)
    assert codes(
        Exam(simulate(wander_mv=0).exam.signal * (times_s(SINUS.exam) < beating_s) + noise, 500)
    ) == ["pause"]


def test_a_chaotic_rhythm_has_no_rate():
    assert Tracing(alert_cases()["VF"]).measurements.heart_rate_bpm is None


@pytest.mark.parametrize("size_mv", [np.nan, 0, 0.5])
def test_nothing_and_white_noise_are_refused_without_an_alert(size_mv):
    assert codes(Exam(size_mv * np.random.default_rng(0).normal(size=(12, 5000)), 500)) == []


def test_spikes_are_placed_and_each_chamber_withholds_its_own_calls():
    assert len(Tracing(paced()[0]).rhythm.spikes_s) == 2 * len(paced()[1])
    truth = simulate()
    at_s = np.round(truth.marks_s[:, 0] * 500) / 500
    atrial = with_bumps(truth.exam, at_s, 0.001, lead_pattern(1, 2, [-2, -1, 1, 1, 1, 1]))
    assert Tracing(atrial).rhythm.spikes_s == pytest.approx(at_s, abs=0.006)
    assert withheld(atrial) == {"AF", "1dAVb", "SB", "ST"}
    assert withheld(alert_cases()["paced"]) >= {"RBBB", "LBBB", "1dAVb"}


@pytest.mark.parametrize("fs", [100, 500])
def test_a_small_spike_tells_pacing_from_a_bundle_branch_block(fs):
    truth = simulate(conduction="LBBB", qrs_ms=170, fs=fs)
    at_s, spike = np.round((truth.marks_s[:, 2] - 0.01) * fs) / fs, lead_pattern(0.05, 0.1, [0.12] * 6)
    assert (codes(truth.exam), codes(with_bumps(truth.exam, at_s, 0.001, spike))) == ([], ["paced"])


def test_a_wide_qrs_may_explain_a_long_qt():
    wide = {"conduction": "LBBB", "qrs_ms": 180, "heart_rate_bpm": 60}
    assert [codes(simulate(**wide, qt_at_60_ms=qt).exam) for qt in (440, 560)] == [[], ["long_qt"]]


def test_alerts_follow_a_readers_beats():
    assert "pause" in codes(SINUS.exam, removed_s=SINUS.r_s[4:7].tolist())
    assert codes(alert_cases()["pause"], added_s=[4.7]) == []


def test_alerts_follow_a_readers_boundaries():
    assert codes(SINUS.exam, boundaries_ms={"t_offset": 520}) == ["long_qt"]
    assert codes(alert_cases()["long_qt"], boundaries_ms={"t_offset": 350}) == []
    assert codes(SINUS.exam, boundaries_ms={"p_onset": -190, "qrs_onset": -90}) == ["pre_excitation"]
    assert codes(alert_cases()["pre_excitation"], boundaries_ms={"qrs_onset": -30}) == []
    assert codes(alert_cases()["SVT"], boundaries_ms={"qrs_offset": 100}) == ["wide_tachycardia"]
    assert codes(simulate(heart_rate_bpm=135).exam, boundaries_ms={"p_onset": None}) == ["svt"]
    assert "flutter" not in codes(alert_cases()["flutter"], boundaries_ms={"p_onset": -220})


def test_only_an_alert_that_withholds_everything_reaches_other_labels():
    reaching = {code for code in KINDS if suspect(code, "").rules_out("MI")}
    assert reaching == {"chaotic", "wide_tachycardia", "time_scale"}


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.sampled_from(list(RHYTHMS)),
    st.floats(20, 220),
    st.floats(0.02, 10),
    st.sets(st.integers(0, 11)),
    st.integers(0, 99),
)
def test_any_exam_gets_a_rhythm_in_order(rhythm, rate_bpm, seconds, lost, seed):
    exam = simulate(rhythm=rhythm, heart_rate_bpm=rate_bpm, fs=250, seed=seed).exam
    tracing = Tracing(
        with_leads(replace(exam, signal=exam.signal[:, : round(250 * seconds)]), list(lost), np.nan)
    )
    assert [alert.code for alert in tracing.alerts] == [
        c for c in KINDS if c in {a.code for a in tracing.alerts}
    ]
    assert len(tracing.rhythm.beats) == len(tracing.strip.r)
    conducted = sum(wave.conduction == "conducted" for wave in tracing.rhythm.p_waves)
    assert conducted == sum(beat.pr_ms is not None for beat in tracing.rhythm.beats)
    assert all(
        0 <= wave.onset_s <= wave.offset_s <= tracing.strip.duration_s for wave in tracing.rhythm.p_waves
    )


def test_the_compiled_loops_do_what_numpy_would():
    signal = np.random.default_rng(0).normal(size=(2, 100)).astype(np.float32)
    kernel = np.array([1] * 6 + [0] * 3 + [-1] * 6) / 6
    np.testing.assert_allclose(slopes(signal)[1, 7:-7], np.convolve(signal[1], kernel, "valid"), atol=1e-5)
    beats = signal.reshape(2, 4, 25)
    rest = without_beats(signal, np.arange(5, 100, 25), np.array([True, True, False, True]), 5, 40)
    expected = (beats - beats[:, [0, 1, 3]].mean(axis=1, keepdims=True)) * np.c_[[1, 1, 0, 1]]
    np.testing.assert_allclose(rest.reshape(beats.shape), expected, atol=1e-5)


def test_a_peaked_t_wave_in_an_even_rhythm_is_no_block(data):
    assert codes(lynx.read(data / "formats/muse_xml/cvrg_muse_2008.xml")) == []


def test_real_exams_that_the_model_misreads_raise_their_alert(data):
    expected = {
        "av_block": (959, 8210, 8620, 7688, 16151, 13938, 1222, 11500), "wide_tachycardia": (7304,),
        "svt": (14286, 6767), "flutter": (336, 1773), "pre_excitation": (11889,), "paced": (13764,),
    }  # fmt: skip
    for code, ids in expected.items():
        for tracing in (
            Tracing(lynx.read(next(data.glob(f"ptbxl/records100/*/{ecg_id:05}_lr.hea")))) for ecg_id in ids
        ):
            assert code in [alert.code for alert in tracing.alerts], tracing.exam.name
            assert not {"lead_reversal", "rate_range"} & {caution.code for caution in tracing.cautions}
