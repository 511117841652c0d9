"""The statistics that need no resampling."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lynx.labels import sigmoid

CALIBRATION_BINS = 15
Z_95 = 1.959964


class Estimate(NamedTuple):
    """A value and its 95% interval."""

    value: float
    low: float
    high: float


class Confusion(NamedTuple):
    """Counts, or arrays of them with one element per resample."""

    tp: Any
    fp: Any
    fn: Any
    tn: Any

    @property
    def n(self) -> Any:
        return sum(self)

    @property
    def precision(self) -> Any:
        return ratio(self.tp, self.tp + self.fp)

    @property
    def recall(self) -> Any:
        return ratio(self.tp, self.tp + self.fn)

    @property
    def specificity(self) -> Any:
        return ratio(self.tn, self.tn + self.fp)

    @property
    def f1(self) -> Any:
        """Undefined without a positive exam, like recall."""
        positives = self.tp + self.fn
        return ratio(2 * self.tp, (positives + self.tp + self.fp) * (positives > 0))


class McNemar(NamedTuple):
    only_a_right: int
    only_b_right: int
    chi2_p: float  # without continuity correction, as Ribeiro et al. report it
    exact_p: float  # binomial; the one to trust when few exams are discordant


def known(*columns: ArrayLike) -> list[np.ndarray]:
    """The columns as floats, without the exams that are NaN in any of them."""
    table = np.array(columns, float)
    return list(table[:, ~np.isnan(table).any(axis=0)])


def confusion(truth: ArrayLike, calls: ArrayLike) -> Confusion:
    present, called = (column == 1 for column in known(truth, calls))
    cells = (present & called, ~present & called, present & ~called, ~present & ~called)
    return Confusion(*(int(cell.sum()) for cell in cells))


def kappa(a: ArrayLike, b: ArrayLike) -> float:
    """Cohen's kappa of two sets of calls. NaN if both always give the same one answer."""
    tp, fp, fn, tn = confusion(a, b)
    return float(ratio(2 * (tp * tn - fp * fn), (tp + fp) * (fp + tn) + (tp + fn) * (fn + tn)))


def mcnemar(truth: ArrayLike, a: ArrayLike, b: ArrayLike) -> McNemar:
    """Two-sided test of whether two sets of calls err equally often."""
    from scipy.special import bdtr

    answer, first, second = known(truth, a, b)
    _, only_b, only_a, _ = confusion(first == answer, second == answer)
    n = only_a + only_b
    if not n:
        return McNemar(0, 0, *[1.0 if len(answer) else math.nan] * 2)
    tail = float(bdtr(min(only_a, only_b), n, 0.5))
    return McNemar(only_a, only_b, math.erfc(abs(only_a - only_b) / math.sqrt(2 * n)), min(1.0, 2 * tail))


def proportion(k: float, n: float) -> Estimate:
    """k of n, with Wilson's interval."""
    if not n:
        return Estimate(math.nan, math.nan, math.nan)
    centre = (k + Z_95**2 / 2) / (n + Z_95**2)
    half = Z_95 * math.sqrt(k * (n - k) / n + Z_95**2 / 4) / (n + Z_95**2)
    return Estimate(k / n, max(0.0, centre - half), min(1.0, centre + half))


def patient_proportion(hits: ArrayLike, patients: np.ndarray) -> Estimate:
    """The share of exams that are hits. `patients` are whole numbers from 0.

    One patient's exams tend to agree, so Wilson's interval is taken over the number of independent exams
    that would give the same variance.
    """
    hit = np.asarray(hits, float)
    if not len(hit):
        return proportion(0, 0)
    share = float(hit.mean())
    variance = (np.bincount(patients, hit - share) ** 2).sum() / len(hit) ** 2
    # Where all agree, nothing shows that a second exam of a patient adds anything.
    exams = share * (1 - share) / variance if variance > 1e-18 else np.count_nonzero(np.bincount(patients))
    exams = min(float(exams), len(hit))
    return Estimate(share, *proportion(share * exams, exams)[1:])


def sweep(truth: ArrayLike, scores: ArrayLike) -> tuple[np.ndarray, Confusion]:
    """Each distinct score, from the highest, and the counts with it as threshold: ROC and PR curves."""
    answer, score = known(truth, scores)
    thresholds = np.unique(score)[::-1]
    positive, negative = np.sort(score[answer == 1]), np.sort(score[answer == 0])
    fn, tn = np.searchsorted(positive, thresholds), np.searchsorted(negative, thresholds)
    return thresholds, Confusion(len(positive) - fn, len(negative) - tn, fn, tn)


def best_threshold(truth: ArrayLike, scores: ArrayLike) -> float:
    """The threshold of highest F1, midway to the next lower score. Needs a scored positive exam."""
    thresholds, counts = sweep(truth, scores)
    best = int(np.argmax(counts.f1))
    return float(thresholds[best : best + 2].mean())


def threshold_for_recall(truth: ArrayLike, scores: ArrayLike, recall: float) -> float:
    """The highest threshold that reaches this recall, midway to the next lower score."""
    thresholds, counts = sweep(truth, scores)
    first = int(np.argmax(counts.recall >= recall - 1e-12))
    return float(thresholds[first : first + 2].mean())


def calibration_slope(truth: ArrayLike, scores: ArrayLike) -> Estimate:
    """Of the logistic regression of the truth on the logits. Under 1, the scores are too extreme."""
    answer, score = known(truth, scores)
    score = score.clip(1e-6, 1 - 1e-6)
    positive, negative = score[answer == 1], score[answer == 0]
    # Scores that separate the two kinds perfectly have no finite slope.
    if positive.min(initial=1) >= negative.max(initial=0) or negative.min(initial=1) >= positive.max(
        initial=0
    ):
        return proportion(0, 0)
    terms = np.c_[np.ones(len(score)), np.log(score / (1 - score))]
    weights = np.zeros(2)
    for _ in range(50):  # Newton's method
        fitted = sigmoid(terms @ weights)
        covariance = np.linalg.pinv(terms.T * (fitted * (1 - fitted)) @ terms)
        step = covariance @ terms.T @ (answer - fitted)
        weights += step
        if np.abs(step).max() < 1e-8:
            slope, half = float(weights[1]), Z_95 * math.sqrt(covariance[1, 1])
            return Estimate(slope, slope - half, slope + half)
    return proportion(0, 0)


def calibration(truth: ArrayLike, scores: ArrayLike, least: int = 15) -> list[np.ndarray]:
    """Mean score, positives and exams of each bin, pooled upwards until it holds `least` exams."""
    answer, score = known(truth, scores)
    bins = calibration_bins(score)
    pools, held = [0], 0
    for exams in np.bincount(bins):
        held += exams
        pools.append(pools[-1] + (held >= least))
        held *= held < least
    total, positives, exams = (np.bincount(np.take(pools, bins), w) for w in (score, answer, None))
    return [total / exams, positives.astype(int), exams]


def calibration_bins(scores: np.ndarray) -> np.ndarray:
    return np.clip(scores * CALIBRATION_BINS, 0, CALIBRATION_BINS - 1).astype(int)


def ratio(part: Any, whole: Any) -> Any:
    with np.errstate(invalid="ignore"):
        return np.true_divide(part, whole)
