import json

import numpy as np
import pytest

from lynx.cohort import results, summary
from lynx.errors import LynxError
from lynx.labels import LABELS
from tests.cohort.made_up import made_up


def test_a_folder_gives_back_every_digit(tmp_path):
    saved = made_up()
    saved.probabilities[20, 0] = np.nextafter(0.5, 0)
    results.save(saved, tmp_path)
    loaded = results.load(tmp_path)
    assert loaded.about == saved.about
    for name in ("probabilities", "seed_probabilities", "truth", "calls", "scored"):
        np.testing.assert_equal(getattr(loaded, name), getattr(saved, name))


def test_a_newer_resorted_or_incomplete_folder_is_refused(tmp_path):
    results.save(made_up(), tmp_path)
    header, *lines = (tmp_path / "predictions.csv").read_text().splitlines()
    (tmp_path / "predictions.csv").write_text("\n".join([header, *reversed(lines)]))
    with pytest.raises(LynxError, match="same order"):
        results.load(tmp_path)
    (tmp_path / results.ABOUT).write_text(json.dumps({"format_version": 2}))
    with pytest.raises(LynxError, match="newer"):
        results.load(tmp_path)
    (tmp_path / results.ABOUT).unlink()
    with pytest.raises(LynxError, match="not an evaluation"):
        results.load(tmp_path)


def test_every_exam_is_in_one_cell_and_no_refusal_is_negative():
    evaluation = made_up(refused=100)
    for label in LABELS:
        cells = summary.cells(evaluation, "harmonised", label)
        assert (sum(cells.values()) == 1).all()
        assert (cells["refused_positive"] | cells["refused_other"]).sum() == 100
    scored_only = summary.estimates(evaluation, "strict", 0)["macro"]["f1"].value
    assert summary.macro_f1_with_refusals_missed(evaluation, "strict") < scored_only - 0.03


def test_groups_share_out_the_exams():
    evaluation = made_up()
    groups = summary.groups(evaluation)
    assert [sum(map(len, groups[by].values())) for by in ("seed", "sex", "age")] == [1200, 600, 600]
    assert groups["age"]["40-59"].exams["age_years"].agg(["min", "max"]).tolist() == [40, 59]
    np.testing.assert_equal(groups["seed"]["2"].probabilities, evaluation.seed_probabilities[:, 1])


def test_thresholds_come_only_from_other_patients_scored_by_the_same_model():
    test, validation = made_up(), made_up(first_id=1000)
    validation.truth["harmonised"][30:, 0] = 0
    fitted = summary.with_fitted_thresholds(test, validation).about
    assert fitted.thresholds[0] == 0.5 and "kept for 1dAVb" in fitted.thresholds_from
    assert 0.5 not in fitted.thresholds[1:]
    assert summary.with_fitted_thresholds(made_up(noise=3), validation).about.thresholds == fitted.thresholds
    with pytest.raises(LynxError, match="1 are in both"):
        summary.with_fitted_thresholds(test, made_up(first_id=599))
    with pytest.raises(LynxError, match="another checkpoint"):
        summary.with_fitted_thresholds(test, made_up(first_id=1000, model_sha256="1"))


def test_two_evaluations_are_paired_by_id():
    a = made_up()
    first, second = summary.shared(a, a.subset(np.arange(500, 100, -1)))
    assert len(first) == 400
    np.testing.assert_equal(first.probabilities, second.probabilities)
    with pytest.raises(LynxError, match="no exam in common"):
        summary.shared(a, made_up(first_id=1000))


def test_thinned_curves_keep_their_area():
    evaluation = made_up(8000, noise=2)
    curves, found = (
        summary.curves(evaluation, "strict", "AF"),
        summary.estimates(evaluation, "strict", 0)["AF"],
    )
    roc, pr = curves["roc"], curves["precision_recall"]
    assert len(roc.x) <= summary.CURVE_POINTS + 1
    assert np.trapezoid(roc.y, roc.x) == pytest.approx(found["auroc"].value, abs=1e-3)
    assert np.trapezoid(pr.y, pr.x) == pytest.approx(found["auprc"].value, abs=5e-3)
    assert pr.operating_point == (found["recall"].value, found["precision"].value)
