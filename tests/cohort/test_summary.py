import json

import numpy as np
import pytest

from lynx import stats
from lynx.cohort import results, summary, thresholds
from lynx.cohort.evaluation import shared
from lynx.errors import LynxError
from lynx.labels import LABELS
from tests.cohort.made_up import made_up


def test_a_folder_gives_back_every_digit(tmp_path):
    """Even where labels and the site's columns are called like ours."""
    saved = made_up(labels=["id", "refusal", "Ω, x"], columns={"id": ["=1+1", None, "NA"] * 200})
    saved.probabilities[20, 0] = np.nextafter(0.5, 0)
    results.save(saved, tmp_path)
    loaded = results.load(tmp_path)
    assert loaded.about == saved.about
    for name in ("probabilities", "seed_probabilities", "truth", "calls", "scored", "checks"):
        np.testing.assert_equal(getattr(loaded, name), getattr(saved, name))
    assert loaded.columns.equals(saved.columns) and loaded.exams.equals(saved.exams)


def test_a_newer_resorted_or_incomplete_folder_is_refused(tmp_path):
    results.save(made_up(), tmp_path)
    header, *lines = (tmp_path / "predictions.csv").read_text().splitlines()
    (tmp_path / "predictions.csv").write_text("\n".join([header, *reversed(lines)]))
    with pytest.raises(LynxError, match="same order"):
        results.load(tmp_path)
    (tmp_path / results.ABOUT).write_text(json.dumps({"format_version": results.FORMAT_VERSION + 1}))
    with pytest.raises(LynxError, match="newer"):
        results.load(tmp_path)
    (tmp_path / results.ABOUT).unlink()
    with pytest.raises(LynxError, match="not an evaluation"):
        results.load(tmp_path)


def test_every_exam_is_in_one_cell_and_no_refusal_is_negative():
    evaluation = made_up(refused=100)
    for label in LABELS:
        cells = summary.cells(evaluation, label)
        assert (sum(cells.values()) == 1).all()
        assert (cells["refused_positive"] | cells["refused_other"]).sum() == 100
    scored_only = summary.estimates(evaluation, 0)["macro"]["f1"].value
    assert summary.macro_f1_with_refusals_missed(evaluation) < scored_only - 0.03


def test_five_of_five_has_a_wide_interval():
    evaluation = made_up(noise=0, refused=0).under("strict")
    evaluation.probabilities[:] = evaluation.reference[:] = 0
    evaluation.probabilities[:10:2] = evaluation.reference[:10:2] = 1
    assert summary.estimates(evaluation, 20)["AF"]["recall"] == pytest.approx(stats.proportion(5, 5))


def test_a_withheld_call_counts_as_not_made_with_the_screen():
    evaluation = made_up(noise=2)
    cells = summary.cells(evaluation, "AF")
    evaluation.checks["ruled_out"][cells["fp"] | ~evaluation.scored, evaluation.labels.index("AF")] = 1
    before, after = (summary.counts(side)["AF"] for side in (evaluation, evaluation.screened()))
    assert before["fp"] > 0 and after == before | {"fp": 0, "tn": before["tn"] + before["fp"]}


def test_a_difference_that_no_resample_changes_gets_a_verdict():
    def verdict(positives):
        truth = (np.arange(200) < positives)[:, None] * 1.0
        difference = stats.paired(truth, 0 * truth, truth, count=50, labels=["ST"])[2]["ST"]["f1"]
        return summary.ahead(difference, "f1", positives)

    assert (verdict(24), verdict(2)) == ("B is better", "too few positives")


def test_thresholds_come_only_from_other_patients_scored_by_the_same_model():
    test, validation = made_up(), made_up(first_id=1000)
    validation.truth["harmonised"][30:, 0] = 0
    fitted = thresholds.with_fitted(test, validation).about
    assert fitted.thresholds[0] == 0.5 and "kept for 1dAVb" in fitted.thresholds_from
    assert 0.5 not in fitted.thresholds[1:]
    assert thresholds.with_fitted(made_up(noise=3), validation).about.thresholds == fitted.thresholds
    with pytest.raises(LynxError, match="1 are in both"):
        thresholds.with_fitted(test, made_up(first_id=599))
    with pytest.raises(LynxError, match="another checkpoint"):
        thresholds.with_fitted(test, made_up(first_id=1000, model_sha256="1"))


def test_two_evaluations_are_paired_by_id():
    a = made_up()
    first, second = shared(a, a.subset(np.arange(500, 100, -1)))
    assert len(first) == 400
    np.testing.assert_equal(first.probabilities, second.probabilities)
    moved = made_up(labels=["MI", "AF"])
    moved.exams.loc[50, "signal_sha256"] = "another"
    assert [(len(side), list(side.labels)) for side in shared(a, moved)] == [(599, ["AF"])] * 2
    moved.exams["signal_sha256"] = "at another rate"
    with pytest.raises(LynxError, match="other signals"):
        shared(a, moved)
    with pytest.raises(LynxError, match="no exam in common"):
        shared(a, made_up(first_id=1000))


def test_thinned_curves_keep_their_area():
    evaluation = made_up(8000, noise=2)
    curves, found = (
        summary.curves(evaluation, "AF"),
        summary.estimates(evaluation, 0)["AF"],
    )
    roc, pr = curves["roc"], curves["precision_recall"]
    assert len(roc.x) <= summary.CURVE_POINTS + 1
    assert np.trapezoid(roc.y, roc.x) == pytest.approx(found["auroc"].value, abs=1e-3)
    assert np.trapezoid(pr.y, pr.x) == pytest.approx(found["auprc"].value, abs=5e-3)
    assert pr.operating_point == (found["recall"].value, found["precision"].value)
