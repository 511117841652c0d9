"""The models here follow known rules, so each sentence has a right answer."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lynx import LABELS, Probe, analyze
from lynx.audit.criteria import criterion
from lynx.audit.flags import quick_flags
from lynx.labels import Labels
from lynx.model.interface import Scores
from lynx.simulator import simulate
from lynx.waves.alerts import suspect
from lynx.waves.measurements import Measurements
from lynx.waves.tracing import Tracing
from tests.audit.exams import exam_of
from tests.audit.models import rule_model
from tests.model.made_up import function_model

SINUS = Measurements(heart_rate_bpm=70, rr_cv=0.02, pr_ms=160, qrs_ms=95, p_waves=True)
FIBRILLATING = {"rr_cv": 0.2, "pr_ms": None, "p_waves": False}


def ruled(kind, rule, seeds=3):
    return analyze(exam_of(kind), rule_model(rule, seeds))


@pytest.mark.parametrize(
    ("label", "measured", "met"),
    [
        ("1dAVb", {"pr_ms": 200.4}, False),
        ("1dAVb", {"pr_ms": 200.6}, True),
        ("1dAVb", FIBRILLATING, None),
        ("RBBB", {"qrs_ms": 119.4}, False),
        ("LBBB", {"qrs_ms": 119.6}, True),
        ("SB", {"heart_rate_bpm": 50.4}, True),
        ("SB", {"heart_rate_bpm": 50.6}, False),
        ("SB", {"heart_rate_bpm": 45, **FIBRILLATING}, False),
        ("ST", {"heart_rate_bpm": 99.6}, True),
        ("ST", {"heart_rate_bpm": 150, "pr_ms": None, "p_waves": False}, None),
        ("ST", {"heart_rate_bpm": 112, "rr_cv": 0.4}, None),
        ("SB", {"heart_rate_bpm": 37, "blocked_p": True}, None),
        ("ST", {"heart_rate_bpm": 55, "blocked_p": True}, None),
        ("1dAVb", {"pr_ms": 240, "blocked_p": True}, None),
        ("1dAVb", {"blocked_p": True}, False),
        ("AF", FIBRILLATING, True),
        ("AF", {"rr_cv": 0.2}, False),
        ("AF", {"pr_ms": None, "p_waves": False}, False),
    ],
)
def test_a_criterion_is_decided_on_the_number_shown(label, measured, met):
    assert criterion(label, replace(SINUS, **measured)).met is met


def test_dissociated_p_waves_are_not_said_to_be_absent():
    dissociated = replace(SINUS, pr_ms=None, p_waves=False, blocked_p=True)
    assert "no P waves" not in criterion("AF", dissociated).measured


def test_nothing_measured_decides_nothing():
    assert {criterion(label, Measurements()).met for label in LABELS} == {None}


@pytest.mark.parametrize(("bpm", "said"), [(50, False), (51, True), (59, True), (60, False)])
def test_the_other_definition_of_bradycardia_is_mentioned_where_it_matters(bpm, said):
    assert ("under 60" in criterion("SB", replace(SINUS, heart_rate_bpm=bpm)).note) is said


@pytest.mark.parametrize(
    ("logits", "measured", "flags"),
    [
        ({}, {}, []),
        ({"LBBB": 3}, {}, [("call_without_criterion", "LBBB")]),
        ({"LBBB": 3}, {"qrs_ms": 150}, []),
        ({}, {"qrs_ms": 150}, [("criterion_without_call", "RBBB", "LBBB")]),
        ({}, {"pr_ms": 240}, [("criterion_without_call", "1dAVb")]),
        ({"1dAVb": 0.2}, {"pr_ms": 240}, [("fragile", "1dAVb")]),
        ({"1dAVb": [6, 6, -1]}, {"pr_ms": 240}, [("fragile", "1dAVb")]),
        (
            {"1dAVb": 3, "AF": 3},
            FIBRILLATING,
            [("exclusive", "1dAVb", "AF"), ("call_without_criterion", "1dAVb")],
        ),
        (
            {"SB": 3, "ST": 3},
            {"heart_rate_bpm": 45},
            [("exclusive", "SB", "ST"), ("call_without_criterion", "ST")],
        ),
    ],
)
def test_quick_flags(logits, measured, flags):
    scores = Scores(np.array([np.broadcast_to(logits.get(label, -5.0), 3) for label in LABELS]).T)
    assert [(flag.kind, *flag.labels) for flag in quick_flags(scores, replace(SINUS, **measured))] == flags


@given(st.floats(0, 1), st.sampled_from([0.5, 0.004, 0.0731, 0.29, 0.995]))
def test_a_shown_probability_is_never_certain_and_agrees_with_the_call(probability, threshold):
    for shown_for in (probability, threshold, threshold - 1e-9):
        shown = float(Labels(["X"], {"X": threshold})["X"].percent(shown_for).strip("<>%"))
        assert 0 < shown < 100
        assert (shown >= round(100 * threshold, 6)) == (shown_for >= threshold)


def test_a_tipping_point_is_exact_for_the_ensemble_and_close_for_each_seed():
    case = ruled("sinus", lambda bpm, _, seed: {"SB": 44.5 + 2 * seed - bpm})
    tipping = case.tipping_point("SB")
    assert (tipping.value.ensemble, tipping.criterion) == (47, 50) and "47" in tipping.sentence
    assert [case.score(Probe(heart_rate=bpm)).calls for bpm in (47, 46)] == [[], ["SB"]]
    assert tipping.value.seeds == pytest.approx([44.5, 46.5, 48.5], abs=0.6)


def test_a_response_that_turns_back_gives_the_nearest_change_and_says_so():
    case = ruled("sinus", lambda bpm, *_: {"ST": min(bpm - 84.5, 105 - bpm)}, seeds=1)
    point = case.tipping_point("ST")
    assert point.value.ensemble == 84 and "110" in point.sentence


def test_without_a_tipping_point_the_sentence_says_how_far_it_looked():
    case = ruled("AF", lambda *_: {"AF": 5, "RBBB": 5})
    for label, end_of_sweep in (("AF", "regular"), ("RBBB", "60 ms")):
        point = case.tipping_point(label)
        assert point.value.ensemble is None and end_of_sweep in point.sentence
    assert "cannot be measured" in case.tipping_point("1dAVb").sentence
    assert {case.tipping_point(label).value.ensemble for label in LABELS} == {None}


def test_a_search_that_cannot_start_claims_no_test_and_keeps_what_the_sweep_saw():
    case = analyze(
        simulate(heart_rate_bpm=170, pr_ms=110).exam, rule_model(lambda bpm, *_: {"ST": 135 - bpm})
    )
    sentence = case.tipping_point("ST").sentence
    assert "is called at 130 beats/min" in sentence and "tested" not in sentence


def test_making_a_regular_rhythm_regular_is_not_reported_as_a_test():
    case = analyze(simulate(rhythm="SVT").exam, rule_model(lambda *_: {"AF": 5}))
    assert case.measurements.rr_cv < 0.015 and "still called" not in case.tipping_point("AF").sentence


def test_doubling_no_rr_variation_is_not_reported_as_a_test():
    case = ruled("fast", lambda *_: {})
    assert case.measurements.rr_cv < 0.025 and "does not appear" not in case.tipping_point("AF").sentence


def test_a_tipping_point_far_from_its_criterion_is_marked():
    points = [ruled("slow", lambda bpm, *_, at=at: {"SB": at - bpm}).tipping_point("SB") for at in (51, 62)]
    assert [point.far_from_criterion for point in points] == [False, True]


def test_thresholds_decide_calls_and_tipping_points():
    model = rule_model(lambda bpm, *_: {"SB": (50.5 - bpm) / 4}).with_thresholds({"SB": 1 / (1 + np.e)})
    case = analyze(simulate(heart_rate_bpm=52).exam, model)
    assert case.score().calls == ["SB"] and case.score().probabilities["SB"] < 0.5
    assert case.tipping_point("SB").value.ensemble == 54


def test_a_withheld_call_is_audited_and_never_as_expected(monkeypatch):
    alert = suspect("pre_excitation", "pre-excitation")
    monkeypatch.setattr(Tracing, "alerts", (alert,))
    case = analyze(exam_of("LBBB"))
    scores, finding = case.score(), case.finding("LBBB")
    assert (scores.calls, scores.withheld) == ([], {"LBBB": alert.text}) and scores.probabilities[
        "LBBB"
    ] > 0.5
    assert case.score(Probe(heart_rate=60)).withheld == scores.withheld
    assert (finding.verdict, finding.against, case.flags()) == ("withheld", (alert.text,), ())
    assert case.region_game().leading("LBBB").ensemble == "QRS"
    audit = case.audit(full=False)
    assert "as expected" not in str(audit)
    assert audit.to_dict()["labels"]["LBBB"]["criterion"]["met"] is None


def test_only_a_label_that_is_called_flagged_or_near_is_audited_unasked():
    case = ruled("long PR", lambda *_: {"SB": -0.5, "ST": 4})
    assert [label for label, it in case.findings().items() if not it.brief] == ["1dAVb", "SB", "ST"]
    assert set(case.audit(full=False).sweeps) == {"pr", "adaptive"}


def test_a_shape_call_that_the_rate_overturns_is_flagged_and_a_rhythm_is_not():
    case = ruled("slow", lambda bpm, *_: {"SB": 50 - bpm, "RBBB": 65 - bpm})
    assert [flag.labels for flag in case.flags() if flag.kind == "rate_dependent"] == [("RBBB",)]


def test_a_finding_says_what_deletion_and_single_leads_do():
    case = ruled(
        "slow",
        lambda _, kept, __: {
            "SB": 9 if any(kept.values()) else -9,
            "AF": np.where(kept["V2"] & ~kept["I"], 3, -3),
        },
    )
    assert "Any one lead" in " ".join(case.finding("SB").sentences)
    assert "sinus is for the reader" in case.finding("SB").sentences[0]
    assert "lead V2" in " ".join(case.finding("AF").sentences)

    case = analyze(exam_of("LBBB"))
    before, after = (case.score(Probe(delete=gone)).percent("LBBB") for gone in ((), "QRS"))
    assert f"{before} to {after}" in case.finding("LBBB").sentences[1]


def test_a_call_that_needs_certain_leads():
    case = ruled(
        "LBBB",
        lambda _, kept, __: {"LBBB": np.where(kept["V1"] & (kept["I"] | kept["V6"]), 4, -4) + kept["V6"]},
    )
    assert case.lead_game().smallest_set("LBBB").ensemble is None  # a sample cannot tell
    assert case.lead_game().smallest_set("RBBB").ensemble is None
    exact = dict.fromkeys(case.waves, 0) | {"V1": 16 / 3, "I": 4 / 3, "V6": 7 / 3}
    errors = case.lead_game().shapley_errors("LBBB")
    for lead, value in case.lead_shapley("LBBB").items():
        assert abs(value - exact[lead]) < 3 * errors[lead] < 2
    assert [flag.kind for flag in case.flags()] == ["unexpected_region", "fragile"]
    assert "lead V1" in case.flags()[1].sentence


def test_a_call_within_measuring_error_of_its_tipping_point_is_fragile():
    recorded = ruled("slow", lambda *_: {}).measurements.heart_rate_bpm
    for margin, fragile in ((0.4, True), (6, False)):
        case = ruled("slow", lambda bpm, *_, margin=margin: {"SB": 10 * (recorded + margin - bpm)})
        assert [flag.kind for flag in case.flags()] == ["fragile"] * fragile


def test_a_call_on_zeros_in_place_of_missing_leads_is_doubtful():
    model, exam = function_model(), exam_of("LBBB")
    lacking = replace(exam, signal=np.where(np.arange(12)[:, None] == 10, np.nan, exam.signal))
    case = analyze(lacking, model)
    (caution,) = model.cautions_for(case.tracing)
    assert case.finding("LARGE").verdict == "doubtful" and caution in case.finding("LARGE").against


def test_seeds_that_disagree_are_named():
    finding = ruled("slow", lambda _, __, seed: {"SB": (4, 4, -2)[seed]}).finding("SB")
    assert finding.verdict == "doubtful" and "88%" in finding.headline
    assert "2 of 3" in finding.details[-1] and "12%" in finding.details[-1]


def test_a_tipping_point_never_takes_in_the_recorded_value():
    made = simulate(heart_rate_bpm=50)
    at_50_4_bpm = replace(made.exam, fs=made.exam.fs * 50.4 / 60 * np.diff(made.r_s).mean())
    case = analyze(at_50_4_bpm, rule_model(lambda bpm, *_: {"SB": 50.1 - bpm}))
    assert "just below" in case.tipping_point("SB").sentence
