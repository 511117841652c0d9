import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, chi2
from sklearn import metrics as reference

from lynx import stats
from lynx.labels import LABELS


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


def test_statistics_and_entries_import_no_heavy_library():
    code = "import sys, lynx.stats, lynx.datasets; print({'scipy', 'pandas', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
