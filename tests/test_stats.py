import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, chi2
from sklearn import metrics as reference
from sklearn.linear_model import LogisticRegression

from lynx import stats
from lynx.labels import LABELS, sigmoid


def labelled(seed, shape=200, decimals=2):
    random = np.random.default_rng(seed)
    truth = (random.random(shape) < 0.3).astype(float)
    return truth, np.clip(0.3 * truth + 0.7 * random.random(shape), 0, 1).round(decimals)


@given(st.integers(0, 1000), st.integers(1, 4))
def test_metrics_equal_scikit_learn_with_and_without_ties(seed, decimals):
    truth, scores = labelled(seed, decimals=decimals)
    found, calls = stats.metrics(truth, scores), scores >= 0.5
    assert found["auroc"] == pytest.approx(reference.roc_auc_score(truth, scores))
    assert found["auprc"] == pytest.approx(reference.average_precision_score(truth, scores))
    assert found["f1"] == pytest.approx(reference.f1_score(truth, calls))
    assert found["precision"] == pytest.approx(reference.precision_score(truth, calls))
    assert found["recall"] == pytest.approx(reference.recall_score(truth, calls))
    assert found["specificity"] == pytest.approx(reference.recall_score(1 - truth, ~calls))
    assert stats.kappa(truth, calls) == pytest.approx(reference.cohen_kappa_score(truth, calls))


@given(st.integers(0, 1000))
def test_a_weighted_resample_equals_the_exams_drawn(seed):
    truth, scores = labelled(seed)
    truth[:5], scores[3:9] = np.nan, np.nan
    (weights,) = stats.resamples(len(truth), 1, seed)
    drawn = np.repeat(np.arange(len(truth)), weights[0].astype(int))
    expected = stats.metrics(*stats.known(truth[drawn], scores[drawn]))
    assert {k: v[0] for k, v in stats.metrics(truth, scores, 0.5, weights).items()} == pytest.approx(expected)


def test_calibration_error_by_hand():
    truth, scores = [0, 0, 0, 1, 1, 1], [0.1, 0.1, 0.1, 0.1, 0.9, 1.0]
    assert stats.metrics(truth, scores)["ece"] == pytest.approx((abs(0.4 - 1) + 0.1) / 6)
    assert stats.calibration(truth, scores, least=2)[2].tolist() == [4, 2]
    mean, positives, exams = stats.calibration(truth, scores, least=1)
    assert (mean.round(6).tolist(), positives.tolist(), exams.tolist()) == (
        [0.1, 0.9, 1],
        [1, 1, 1],
        [4, 1, 1],
    )


@pytest.mark.parametrize(("only_a", "only_b"), [(3, 0), (5, 5), (2, 11), (1400, 1500)])
def test_mcnemar_equals_scipy(only_a, only_b):
    a, b = [1] * only_a + [0] * only_b + [1, 0], [0] * only_a + [1] * only_b + [1, 0]
    found, n = stats.mcnemar(np.ones(len(a)), a, b), only_a + only_b
    assert found[:2] == (only_a, only_b)
    assert found.exact_p == pytest.approx(binomtest(only_a, n).pvalue)
    assert found.chi2_p == pytest.approx(chi2.sf((only_a - only_b) ** 2 / n, 1))


def test_undefined_results_are_nan():
    assert np.isnan(stats.kappa([0, 0], [0, 0]))
    assert np.isnan(stats.mcnemar([np.nan], [1], [1]).exact_p)
    assert np.isnan(list(stats.metrics([], []).values())).all()
    assert np.isnan(stats.metrics([0, 0], [0.1, 0.2])["auroc"])
    assert np.isnan(stats.summarise(np.zeros((0, 6)), np.zeros((0, 6)), count=5)["macro"]["f1"]).all()


def test_a_perfect_small_sample_gets_no_interval_of_zero_width():
    truth = np.tile([[0.0], [1.0]], (5, 6))
    value, low, high = stats.summarise(truth, truth, count=100)["AF"]["f1"]
    assert value == 1 and np.isnan([low, high]).all()
    assert stats.proportion(5, 5)[1:] == pytest.approx(binomtest(5, 5).proportion_ci(method="wilson"))


def test_intervals_have_the_binomial_width_and_widen_for_repeated_patients():
    values = np.random.default_rng(0).random(400) < 0.3

    def recall(calls, groups=None):
        table = np.tile(calls[:, None], 6).astype(float)
        return stats.summarise(np.ones_like(table), table, count=500, groups=groups)["AF"]["recall"]

    alone = recall(values)
    assert alone == pytest.approx(stats.proportion(values.sum(), 400), abs=0.008)
    repeated = recall(np.tile(values, 4), groups=np.tile(np.arange(400), 4))
    assert repeated == pytest.approx(alone)


def test_macro_skips_labels_without_positives_but_not_labels_never_called():
    truth, scores = labelled(0, (300, 6))
    truth[:, 0], scores[:, 1] = 0, 0
    found = stats.summarise(truth, scores, count=0)
    assert found["macro"]["f1"].value == pytest.approx(np.mean([found[x]["f1"].value for x in LABELS[1:]]))
    precisions = [found[label]["precision"].value for label in LABELS[2:]]
    assert found["macro"]["precision"].value == pytest.approx(sum(precisions) / 5)


def test_pairing_finds_a_difference_that_separate_intervals_hide():
    truth, a = labelled(1, (600, 6), 4)
    b = a - 0.01 * truth * (a > 0.01)
    b[0] = np.nan
    first, second = (stats.summarise(truth[1:], x[1:], count=200)["macro"]["auroc"] for x in (a, b))
    paired = stats.paired(truth, a, b, count=200)[2]["macro"]["auroc"]
    assert first.low < second.high and paired.low > 0
    assert paired.value == pytest.approx(first.value - second.value)


@given(st.integers(0, 1000))
def test_no_threshold_beats_the_fitted_one(seed):
    truth, scores = labelled(seed, 60)
    best = stats.metrics(truth, scores, stats.best_threshold(truth, scores))["f1"]
    assert best == max(stats.confusion(truth, scores >= t).f1 for t in scores)


def test_a_rare_label_stays_in_every_resamples_mean():
    truth, _ = labelled(0, (400, 2))
    truth[:, 1], truth[0, 1] = 0, 1
    scores = truth * [1, 0]  # the first label is always right, and the rare one always missed
    scores[1:4, 0] = 1 - scores[1:4, 0]
    macro = stats.summarise(truth, scores, count=200, labels="ab")["macro"]
    assert all(0.47 < macro[name].low < macro[name].high <= 0.5 for name in ("precision", "recall", "f1"))


def test_the_interval_of_a_well_calibrated_models_error_holds_its_value():
    random = np.random.default_rng(0)
    scores = random.random((2000, 6))
    value, low, high = stats.summarise(1.0 * (random.random((2000, 6)) < scores), scores, count=100)["macro"][
        "ece"
    ]
    assert low < value < high


def test_f1_is_undefined_without_a_positive_exam():
    assert np.isnan(stats.metrics([0, 0], [0.9, 0.1])["f1"])


def test_a_patients_repeated_exams_do_not_narrow_a_proportion():
    hits, patients = np.arange(50) < 40, np.arange(50)
    for each in (hits, np.ones(50)):
        once = stats.proportion(each.sum(), 50)
        assert stats.patient_proportion(each, patients) == pytest.approx(once)
        assert stats.patient_proportion(np.tile(each, 3), np.tile(patients, 3)) == pytest.approx(once)


def test_the_calibration_slope_equals_scikit_learns():
    random = np.random.default_rng(0)
    logits = random.normal(-2, 3, 3000)
    truth = random.random(3000) < sigmoid(logits / 2)
    slope = stats.calibration_slope(truth, sigmoid(logits))
    fitted = LogisticRegression(C=np.inf, tol=1e-8).fit(logits[:, None], truth)
    assert slope.value == pytest.approx(fitted.coef_[0, 0], abs=1e-3) and slope.low < 0.5 < slope.high
    assert np.isnan(stats.calibration_slope([0, 0, 1], [0.1, 0.2, 0.9]).value)


@given(st.integers(0, 1000), st.floats(0.05, 1))
def test_the_threshold_for_a_recall_makes_the_fewest_calls_that_reach_it(seed, recall):
    truth, scores = labelled(seed, 60)
    calls = scores >= stats.threshold_for_recall(truth, scores, recall)
    fewer = scores > scores[calls].min()
    assert stats.confusion(truth, fewer).recall < recall <= stats.confusion(truth, calls).recall + 1e-9


def test_statistics_and_entries_import_no_heavy_library():
    code = "import sys, lynx.stats, lynx.datasets; print({'scipy', 'pandas', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
