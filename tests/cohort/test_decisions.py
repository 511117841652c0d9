"""Thresholds, disputed labels and verdicts, on made-up scores."""

from datetime import datetime

import numpy as np
import pytest

from lynx import stats
from lynx.cohort import disputes, summary, thresholds
from lynx.cohort.site.marks import PassMarks, judge
from lynx.errors import LynxError
from lynx.labels import Labels
from tests.cohort.made_up import made_up


def finding(found, positives, negatives=500, false_calls=0, **about):
    evaluation = made_up(positives + negatives, refused=0, labels=["AF"], **about).under("strict")
    evaluation.exams["patient"], rows = evaluation.exams["id"], np.arange(len(evaluation))
    evaluation.reference[:, 0] = rows < positives
    evaluation.probabilities[:, 0] = (rows < found) | (rows >= len(rows) - false_calls)
    return evaluation


def test_a_threshold_is_fitted_on_other_patients_than_it_is_reported_on():
    evaluation = made_up(4000, noise=2)
    fitting, held_out = thresholds.halves(evaluation)
    assert not set(fitting.exams["patient"]) & set(held_out.exams["patient"])
    assert set(thresholds.halves(evaluation.subset(np.arange(3999, 2000, -1))).fitting.exams["id"]) <= set(
        fitting.exams["id"]
    )
    threshold = thresholds.fit(fitting, "AF", 0.9)
    own, other = (stats.metrics(*side.of("AF")[:2], threshold)["recall"] for side in (fitting, held_out))
    assert 0.9 <= own < 0.905 and other == pytest.approx(0.9, abs=0.06)
    assert thresholds.fit(fitting.subset(np.arange(30)), "AF", 0.9) is None
    assert (
        thresholds.table(held_out, evaluation.labels["AF"], threshold).rows[2][-1] == "1.000"
    )  # the criterion


def test_unflagged_calls_leave_out_the_flagged_and_the_withheld():
    evaluation = made_up(noise=2)
    wrong = np.flatnonzero(summary.cells(evaluation, "1dAVb")["fp"])
    evaluation.checks["flagged"][wrong[::2], 0], evaluation.checks["ruled_out"][wrong[1::2], 0] = 1, 1
    found = thresholds.unflagged(evaluation, "1dAVb")
    assert (found["unflagged"][1].value, found["flagged"][0], found["flagged"][1].value) == (1, len(wrong), 0)


def test_an_error_is_disputed_only_where_the_criterion_sides_with_the_model():
    evaluation = made_up(6, refused=0, labels=["RBBB", "LBBB"]).under("strict")
    evaluation.reference[:] = [[0, 0], [0, 0], [0, 1], [1, 0], [1, 0], [0, 0]]
    evaluation.probabilities[:] = [[1, 0], [1, 0], [1, 1], [0, 0], [0, 0], [1, 0]]
    evaluation.checks["criterion"][:] = np.array([1, 0, 1, 0, np.nan, 1])[:, None]
    evaluation.checks["ruled_out"][5] = 1
    assert np.argwhere(disputes.disputed(evaluation)).tolist() == [[0, 0], [3, 0]]


def test_a_review_gets_undisputed_exams_too_and_its_conclusions_flow_back():
    evaluation = made_up(noise=2)
    rows = np.flatnonzero(summary.cells(evaluation, "AF")["fp"])
    listed = disputes.for_review(evaluation, rows)
    assert set(rows) < set(listed) and len(set(listed)) == len(listed)
    after = disputes.reviewed(
        evaluation, {signal: {"AF": True} for signal in evaluation.exams["signal_sha256"][rows]}
    )
    before_counts, after_counts = summary.counts(evaluation), summary.counts(after)
    assert after_counts == before_counts | {
        "AF": before_counts["AF"] | {"fp": 0, "tp": before_counts["AF"]["tp"] + len(rows)}
    }
    assert after.review and disputes.reviewed(evaluation, {}) is evaluation


@pytest.mark.parametrize(
    ("evaluation", "marks", "outcome"),
    [
        (finding(97, 100), {"sensitivity": 0.9}, "pass"),
        (finding(70, 100), {"sensitivity": 0.9}, "fail"),
        (finding(92, 100), {"sensitivity": 0.9}, "not_enough"),
        (finding(12, 12), {"sensitivity": 0.5}, "not_enough"),
        (finding(12, 12), {"specificity": 0.5}, "not_enough"),
        (finding(12, 12, false_calls=99), {"specificity": 0.9}, "fail"),
        (finding(12, 12), {}, "not_enough"),
        (finding(0, 0), {"npv": 0.5}, "not_enough"),
        (finding(100, 100), {}, "not_judged"),
        (finding(100, 100, seen=True), {"sensitivity": 0.9}, "not_judged"),
        (finding(0, 100), {"ppv": 0.5}, "fail"),
        (finding(100, 100, false_calls=2), {"false_alarms_per_1000": 20}, "pass"),
        (finding(100, 100, false_calls=40), {"sensitivity": 0.9, "false_alarms_per_1000": 20}, "fail"),
    ],
)
def test_verdicts(evaluation, marks, outcome):
    verdict = judge(evaluation, "AF", marks)
    assert verdict.outcome == outcome
    assert (verdict.exams_needed or 0) > len(evaluation) or outcome != "not_enough"


def test_refusing_the_hard_positives_earns_no_pass():
    evaluation = finding(60, 100)
    evaluation.probabilities[60:100] = np.nan
    assert judge(evaluation, "AF", {"sensitivity": 0.8}).outcome == "not_judged"


def test_the_exams_needed_are_about_enough_and_repeats_are_no_new_patients():
    marks = {"sensitivity": 0.9}
    times = judge(finding(47, 50, 50), "AF", marks).exams_needed / 100
    more, fewer = (finding(47 * k, 50 * k, 50 * k) for k in (int(times) + 1, int(times) - 1))
    assert (judge(more, "AF", marks).outcome, judge(fewer, "AF", marks).outcome) == ("pass", "not_enough")
    assert judge(finding(10, 10).subset(np.arange(510).repeat(9)), "AF", marks).outcome == "not_enough"


def test_pass_marks_are_checked(tmp_path):
    (tmp_path / "marks.toml").write_text(
        'sensitivity = 0.8\nppv = 0.5\n["1dAVb"]\nsensitivity = 0.7\n', "utf-8-sig"
    )
    marks = PassMarks.read(tmp_path / "marks.toml", Labels()).by_label
    assert (marks["1dAVb"], marks["AF"]["sensitivity"]) == ({"sensitivity": 0.7, "ppv": 0.5}, 0.8)
    for content in ({"sensitivity": 90}, {"recall": 0.9}, {"MI": {"ppv": 0.5}}, {"ppv": "0.5"}):
        with pytest.raises(LynxError):
            PassMarks.of(content, Labels(), datetime.now())
