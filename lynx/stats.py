"""Metrics, intervals and agreement, for models and readers alike.

Functions take one label's exams as 1-D arrays unless they say (exams, 6). An exam that is NaN in any
input is left out, and a result that is undefined is NaN. A score at or above its threshold is a call.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lynx.labels import LABELS

CALL_METRICS = ("precision", "recall", "specificity", "f1")
METRICS = (*CALL_METRICS, "auroc", "auprc", "ece")
MACRO = "macro"
RESAMPLES = 1000
CALIBRATION_BINS = 15
_Z_95 = 1.959964
_BLOCK_WEIGHTS = 2_000_000  # resamples x exams held at once


class Estimate(NamedTuple):
    """A value and its 95% interval."""

    value: float
    low: float
    high: float


Summary = dict[str, dict[str, Estimate]]  # by label or MACRO, then by metric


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
        return _ratio(self.tp, self.tp + self.fp)

    @property
    def recall(self) -> Any:
        return _ratio(self.tp, self.tp + self.fn)

    @property
    def specificity(self) -> Any:
        return _ratio(self.tn, self.tn + self.fp)

    @property
    def f1(self) -> Any:
        return _ratio(2 * self.tp, 2 * self.tp + self.fp + self.fn)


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
    return float(_ratio(2 * (tp * tn - fp * fn), (tp + fp) * (fp + tn) + (tp + fn) * (fn + tn)))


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


def metrics(
    truth: ArrayLike, scores: ArrayLike, threshold: float = 0.5, weights: np.ndarray | None = None
) -> dict[str, Any]:
    """Every one of METRICS. With `weights` (resamples, exams), each is an array over the resamples.

    AUROC counts ties as half. AUPRC is average precision. ECE is over bins of equal width.
    """
    truth, scores = np.asarray(truth, float), np.asarray(scores, float)
    if weights is None:
        once = metrics(truth, scores, threshold, np.ones((1, len(truth))))
        return {name: float(values[0]) for name, values in once.items()}

    # A resample only reweights the exams, so they are sorted once and every count is a cumulative sum.
    order = np.argsort(scores)[: np.count_nonzero(~np.isnan(scores))]
    positive, negative = order[truth[order] == 1], order[truth[order] == 0]
    positives_below, negatives_below = (_cumulative(weights, exams) for exams in (positive, negative))
    positives, negatives = positives_below[:, -1], negatives_below[:, -1]
    fn = positives_below[:, np.searchsorted(scores[positive], threshold)]
    tn = negatives_below[:, np.searchsorted(scores[negative], threshold)]
    counts = Confusion(positives - fn, negatives - tn, fn, tn)

    weight = weights[:, positive]
    beaten = negatives_below[:, np.searchsorted(scores[negative], scores[positive], "left")]
    beaten_or_tied = negatives_below[:, np.searchsorted(scores[negative], scores[positive], "right")]
    tp = positives[:, None] - positives_below[:, np.searchsorted(scores[positive], scores[positive])]
    precision = np.nan_to_num(_ratio(tp, tp + negatives[:, None] - beaten))

    both = np.concatenate([positive, negative])
    excess = np.zeros((len(truth), CALIBRATION_BINS))
    excess[both, _bins(scores[both])] = scores[both] - truth[both]
    return {name: getattr(counts, name) for name in CALL_METRICS} | {
        "auroc": _ratio((weight * (beaten + beaten_or_tied)).sum(axis=1), 2 * positives * negatives),
        "auprc": _ratio((weight * precision).sum(axis=1), positives),
        "ece": _ratio(np.abs(weights @ excess).sum(axis=1), positives + negatives),
    }


def resamples(
    n: int, count: int = RESAMPLES, seed: int = 0, groups: ArrayLike | None = None
) -> Iterator[np.ndarray]:
    """Blocks (resamples, n) of how often each exam is drawn. Exams of one group (patient) go together."""
    group = np.arange(n) if groups is None else np.unique(np.asarray(groups), return_inverse=True)[1]
    size = int(group.max(initial=0)) + 1
    random = np.random.default_rng(seed)
    block = max(1, _BLOCK_WEIGHTS // max(n, 1))
    for done in range(0, count, block):
        draws = random.integers(size, size=(min(block, count - done), size))
        yield np.array([np.bincount(draw, minlength=size)[group] for draw in draws], float)


def interval(draws: ArrayLike) -> tuple[float, float]:
    """The central 95% of bootstrap draws. NaN if they do not vary: 5 right of 5 is not certainty."""
    (values,) = known(draws)
    low, high = np.percentile(values, [2.5, 97.5]) if len(values) else (0, 0)
    return (float(low), float(high)) if high - low > 1e-12 else (math.nan, math.nan)


def proportion(k: int, n: int) -> Estimate:
    """k of n, with Wilson's interval."""
    if not n:
        return Estimate(math.nan, math.nan, math.nan)
    centre = (k + _Z_95**2 / 2) / (n + _Z_95**2)
    half = _Z_95 * math.sqrt(k * (n - k) / n + _Z_95**2 / 4) / (n + _Z_95**2)
    return Estimate(k / n, max(0.0, centre - half), min(1.0, centre + half))


def macro_labels(truth: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """(6,) the labels in the macro mean: those with a scored positive and a scored negative exam."""
    scored = np.where(np.isnan(scores), np.nan, truth)
    return (scored == 1).any(axis=0) & (scored == 0).any(axis=0)


def summarise(
    truth: np.ndarray,
    scores: np.ndarray,
    thresholds: ArrayLike = 0.5,
    count: int = RESAMPLES,
    groups: ArrayLike | None = None,
) -> Summary:
    """Every metric of (exams, 6) scores, per label and macro. `count=0` gives no intervals."""
    return _estimates(_draws(truth, scores, thresholds, count, groups))


def paired(
    truth: np.ndarray,
    a: np.ndarray,
    b: np.ndarray,
    thresholds: tuple[ArrayLike, ArrayLike] = (0.5, 0.5),
    count: int = RESAMPLES,
    groups: ArrayLike | None = None,
) -> tuple[Summary, Summary, Summary]:
    """a, b and a minus b, all on the exams that both scored and with the same resamples."""
    truth = np.where(np.isnan(a) | np.isnan(b), np.nan, truth)
    first, second = (_draws(truth, *side, count, groups) for side in ((a, thresholds[0]), (b, thresholds[1])))
    return _estimates(first), _estimates(second), _estimates(first - second)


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


def calibration(truth: ArrayLike, scores: ArrayLike, least: int = 15) -> list[np.ndarray]:
    """Mean score, positives and exams of each bin, pooled upwards until it holds `least` exams."""
    answer, score = known(truth, scores)
    bins = _bins(score)
    pools, held = [0], 0
    for exams in np.bincount(bins):
        held += exams
        pools.append(pools[-1] + (held >= least))
        held *= held < least
    total, positives, exams = (np.bincount(np.take(pools, bins), w) for w in (score, answer, None))
    return [total / exams, positives.astype(int), exams]


def _table(truth: np.ndarray, scores: np.ndarray, thresholds: ArrayLike, weights: np.ndarray) -> np.ndarray:
    """(6 labels and macro, METRICS, resamples)"""
    columns = zip(truth.T, scores.T, np.broadcast_to(np.asarray(thresholds), len(LABELS)), strict=True)
    table = np.array([list(metrics(*column, weights).values()) for column in columns])
    averaged = table[macro_labels(truth, scores)]
    # A label that is never called has no precision; leaving it out would reward the silence.
    averaged[:, 0] = np.nan_to_num(averaged[:, 0])
    macro = _ratio(np.nansum(averaged, axis=0), (~np.isnan(averaged)).sum(axis=0))
    return np.concatenate([table, macro[None]])


def _draws(
    truth: np.ndarray, scores: np.ndarray, thresholds: ArrayLike, count: int, groups: ArrayLike | None
) -> np.ndarray:
    """Like `_table`: first for the exams as they are, then for each of the seeded resamples."""
    blocks = chain([np.ones((1, len(truth)))], resamples(len(truth), count, groups=groups))
    return np.concatenate([_table(truth, scores, thresholds, weights) for weights in blocks], axis=2)


def _estimates(values: np.ndarray) -> Summary:
    return {
        label: {name: Estimate(float(v[0]), *interval(v[1:])) for name, v in zip(METRICS, row, strict=True)}
        for label, row in zip((*LABELS, MACRO), values, strict=True)
    }


def _cumulative(weights: np.ndarray, exams: np.ndarray) -> np.ndarray:
    sums = np.zeros((len(weights), len(exams) + 1))
    np.cumsum(weights.take(exams, axis=1), axis=1, out=sums[:, 1:])
    return sums


def _bins(scores: np.ndarray) -> np.ndarray:
    return np.clip(scores * CALIBRATION_BINS, 0, CALIBRATION_BINS - 1).astype(int)


def _ratio(part: Any, whole: Any) -> Any:
    with np.errstate(invalid="ignore"):
        return np.true_divide(part, whole)
