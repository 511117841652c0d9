import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lynx import LABELS, LEADS, LynxError, analyze
from lynx.simulator import TEACHING_POINTS, alert_cases, simulate, teaching_cases
from lynx.waves.strip import P_OFFSET, P_ONSET, QRS_OFFSET, QRS_ONSET, T_OFFSET, T_ONSET

CLEAN = {"noise_mv": 0, "wander_mv": 0}
hearts = st.fixed_dictionaries(
    {
        "heart_rate_bpm": st.floats(30, 220),
        "pr_ms": st.floats(80, 600),
        "qrs_ms": st.floats(60, 220),
        "conduction": st.sampled_from(["normal", "RBBB", "LBBB"]),
        "rhythm": st.sampled_from(["sinus", "AF"]),
        "seed": st.integers(0, 1000),
    }
)


def stretch(simulation, lead, start, end):
    """One lead of the third beat between two of its marks."""
    first, last = np.ceil(simulation.marks_s[2, [start, end]] * simulation.exam.fs).astype(int)
    return simulation.exam.signal[LEADS.index(lead), first:last]


def deflections(mv):
    """The signs of a complex's successive deflections, such as "+-+" for rsR'."""
    signs = np.sign(mv[np.abs(mv) > 0.03])
    return "".join("+" if sign > 0 else "-" for sign in signs[np.diff(signs, prepend=0) != 0])


@given(hearts)
def test_limb_leads_obey_einthoven_and_goldberger(settings):
    one, two, three, avr, avl, avf = simulate(**settings).exam.signal[:6]
    np.testing.assert_allclose(one + three, two, atol=1e-12)
    np.testing.assert_allclose(avr + avl + avf, 0, atol=1e-12)
    np.testing.assert_allclose(avf, (two + three) / 2, atol=1e-12)


@given(hearts)
def test_the_truth_is_what_was_asked_for(settings):
    simulation = simulate(**settings)
    marks = simulation.marks_s
    assert simulation.exam.synthetic
    assert np.isfinite(simulation.exam.signal).all()
    assert simulation.heart_rate_bpm == pytest.approx(settings["heart_rate_bpm"], rel=0.01)
    np.testing.assert_allclose(marks[:, QRS_OFFSET] - marks[:, QRS_ONSET], settings["qrs_ms"] / 1000)
    assert marks[0, QRS_ONSET] > 0
    assert marks[-1, QRS_OFFSET] < simulation.exam.duration_s
    assert (marks[:-1, T_OFFSET] < marks[1:, QRS_ONSET]).all()
    assert ((marks[:, QRS_ONSET] < simulation.r_s) & (simulation.r_s < marks[:, QRS_OFFSET])).all()
    if settings["rhythm"] == "AF":
        assert np.isnan(marks[:, :QRS_ONSET]).all()
        assert (np.diff(marks[:, QRS_ONSET:]) > 0).all()
    else:
        assert (np.diff(marks) > 0).all()
        np.testing.assert_allclose(marks[:, QRS_ONSET] - marks[:, P_ONSET], settings["pr_ms"] / 1000)


@pytest.mark.parametrize("conduction", ["normal", "RBBB", "LBBB"])
def test_the_signal_leaves_and_regains_the_baseline_at_the_marks(conduction):
    simulation = simulate(conduction=conduction, fs=1000, **CLEAN)
    size_mv = np.abs(simulation.exam.signal).max(axis=0)
    marks = np.ceil(simulation.marks_s * 1000).astype(int)
    assert not size_mv[marks[2, T_OFFSET] : marks[3, P_ONSET]].any()
    assert size_mv[marks[2, T_OFFSET] - 12] > 0.01
    assert size_mv[marks[3, P_ONSET] + 12] > 0.01
    onset = marks[3, QRS_ONSET]
    assert size_mv[onset] < 0.03 < 0.06 < size_mv[onset + 8]


def test_normal_conduction_looks_normal():
    normal = simulate(**CLEAN)
    qrs = {lead: stretch(normal, lead, QRS_ONSET, QRS_OFFSET) for lead in LEADS}
    assert deflections(qrs["V1"]) == "+-"
    assert deflections(qrs["V6"]).startswith("-+")
    r_over_s = [qrs[lead].max() / -qrs[lead].min() for lead in LEADS[6:]]
    assert r_over_s == sorted(r_over_s)
    assert r_over_s[1] < 1 < r_over_s[3]
    assert 0 < np.degrees(np.arctan2(qrs["aVF"].sum(), qrs["I"].sum())) < 90
    assert 0.08 < stretch(normal, "II", P_ONSET, P_OFFSET).max() < 0.25
    assert all(stretch(normal, lead, T_ONSET, T_OFFSET).mean() > 0.05 for lead in ("I", "II", "V3", "V6"))


def test_rbbb_has_rsr_in_v1_a_wide_s_on_the_left_and_a_discordant_t():
    rbbb = simulate(conduction="RBBB", **CLEAN)
    v1 = stretch(rbbb, "V1", QRS_ONSET, QRS_OFFSET)
    assert deflections(v1).startswith("+-+")
    assert v1.argmax() > len(v1) / 2
    assert stretch(rbbb, "V1", T_ONSET, T_OFFSET).mean() < -0.05
    for lead in ("I", "V6"):
        qrs = stretch(rbbb, lead, QRS_ONSET, QRS_OFFSET)
        assert (qrs[qrs.argmax() :] < -0.05).sum() / rbbb.exam.fs > 0.04


def test_lbbb_has_a_late_monophasic_r_on_the_left_and_a_discordant_t():
    lbbb = simulate(conduction="LBBB", **CLEAN)
    for lead in ("I", "V6"):
        qrs = stretch(lbbb, lead, QRS_ONSET, QRS_OFFSET)
        assert deflections(qrs).startswith("+")
        assert qrs.min() > -0.1
        assert qrs.argmax() / lbbb.exam.fs > 0.06
        assert stretch(lbbb, lead, T_ONSET, T_OFFSET).mean() < -0.05
    assert stretch(lbbb, "V1", QRS_ONSET, QRS_OFFSET).min() < -1
    assert stretch(lbbb, "V1", T_ONSET, T_OFFSET).mean() > 0.1


@pytest.mark.parametrize("seed", range(5))
def test_af_is_irregular_and_sinus_rhythm_only_breathes(seed):
    af, sinus = (np.diff(simulate(rhythm=r, heart_rate_bpm=85, seed=seed).r_s) for r in ("AF", "sinus"))
    assert af.std() / af.mean() > 0.1
    assert 0.003 < sinus.std() / sinus.mean() < 0.03


@pytest.mark.parametrize(("rate", "seed"), [(35, 62), (30, 69), (46, 87), (65, 101)])
def test_a_few_irregular_beats_still_have_the_rate_that_was_asked_for(rate, seed):
    made = simulate(rhythm="AF", heart_rate_bpm=rate, qrs_ms=220, seed=seed)
    assert made.heart_rate_bpm == pytest.approx(rate)


def test_the_rate_that_was_asked_for_is_the_rate_shown():
    case = analyze(simulate(rhythm="AF", heart_rate_bpm=92).exam)
    assert round(case.measurements.heart_rate_bpm) == 92


def test_af_has_f_waves_in_v1():
    af = simulate(rhythm="AF", heart_rate_bpm=35, **CLEAN)
    start, end = (np.array([af.marks_s[1, T_OFFSET], af.marks_s[2, QRS_ONSET]]) * af.exam.fs).astype(int)
    diastole = af.exam.signal[LEADS.index("V1"), start:end]
    assert diastole.std() > 0.015
    assert 4 < np.abs(np.fft.rfft(diastole, 5000)).argmax() / 10 < 10


@pytest.mark.parametrize(
    ("rhythm", "p_per_beat"),
    [("wenckebach", 4 / 3), ("mobitz_2", 4 / 3), ("2:1_block", 2), ("3:1_block", 3), ("SVT", 0), ("VT", 0)],
)
def test_each_rhythm_has_its_share_of_p_waves(rhythm, p_per_beat):
    made = simulate(rhythm=rhythm, duration_s=60, fs=100)
    assert len(made.p_s) / len(made.r_s) == pytest.approx(p_per_beat, rel=0.05)


def test_pr_grows_before_the_dropped_beat_in_wenckebach_only():
    for rhythm, grows in (("wenckebach", True), ("mobitz_2", False)):
        marks = simulate(rhythm=rhythm).marks_s
        assert (np.ptp(marks[:, QRS_ONSET] - marks[:, P_ONSET]) > 0.1) == grows


def test_a_pause_is_as_long_as_was_asked():
    assert np.diff(simulate(pause_s=3).r_s).max() == pytest.approx(3)


def test_qt_follows_the_rate_and_qtc_stays_normal():
    rates = np.array([40, 60, 90, 130])
    qt_ms = np.array([simulate(heart_rate_bpm=rate).qt_ms for rate in rates])
    assert (np.diff(qt_ms) < 0).all()
    np.testing.assert_allclose(qt_ms * (rates / 60) ** (1 / 3), 395, atol=25)


def test_the_seed_fixes_the_signal_and_the_beats_do_not_depend_on_sampling():
    assert np.array_equal(simulate(seed=3).exam.signal, simulate(seed=3).exam.signal)
    assert not np.array_equal(simulate(seed=3).exam.signal, simulate(seed=4).exam.signal)
    coarse, fine = (simulate(rhythm="AF", fs=fs, **CLEAN).exam.signal for fs in (100, 500))
    np.testing.assert_allclose(coarse, fine[:, ::5], atol=1e-9)


def test_noise_has_the_stated_size():
    noise = simulate(noise_mv=0.05, wander_mv=0).exam.signal - simulate(**CLEAN).exam.signal
    np.testing.assert_allclose(noise[6:].std(axis=1), 0.05)


@pytest.mark.parametrize(
    "setting",
    [
        {"heart_rate_bpm": 300},
        {"pr_ms": float("nan")},
        {"conduction": "WPW"},
        {"rhythm": "torsades"},
        {"ectopic": "ventricular", "rhythm": "AF"},
        {"pause_s": 0.2},
        {"fs": "500"},
    ],
)
def test_impossible_settings_are_named(setting):
    with pytest.raises(LynxError, match=next(iter(setting))):
        simulate(**setting)


def test_teaching_cases_cover_every_label_and_say_that_they_are_synthetic():
    cases = teaching_cases()
    assert set(cases) == {*LABELS, "sinus"}
    cases |= alert_cases()
    assert set(cases) == set(TEACHING_POINTS)
    assert all(exam.synthetic and "Synthetic" in exam.name for exam in cases.values())
