"""Every metric with its bootstrap interval. A resample only reweights the exams, so they are sorted once."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lynx.labels import LABELS
from lynx.stats.counts import Confusion, Estimate, calibration_bins, known, ratio
from lynx.support.jobs import pause

CALL_METRICS = ("precision", "recall", "specificity", "f1")
METRICS = (*CALL_METRICS, "auroc", "auprc", "ece")
MACRO = "macro"
RESAMPLES = 1000
_BLOCK_WEIGHTS = 4_000_000  # resamples x patients held at once

Summary = dict[str, dict[str, Estimate]]  # by label or MACRO, then by metric
Scored = tuple[np.ndarray, np.ndarray, ArrayLike]  # truth and scores (exams, labels), and the thresholds


def metrics(
    truth: ArrayLike, scores: ArrayLike, threshold: float = 0.5, weights: np.ndarray | None = None
) -> dict[str, Any]:
    """Every one of METRICS. With `weights` (resamples, exams), each is an array over the resamples.

    AUROC counts ties as half. AUPRC is average precision. ECE is over bins of equal width.
    """
    truth, scores = np.asarray(truth, float), np.asarray(scores, float)
    measure = _measurer(truth, scores, threshold, np.arange(len(truth)))
    if weights is None:
        return dict(zip(METRICS, measure(np.ones((len(truth), 1), np.float32))[:, 0].tolist(), strict=True))
    return dict(zip(METRICS, measure(np.ascontiguousarray(weights.T, np.float32)), strict=True))


def resamples(
    n: int, count: int = RESAMPLES, seed: int = 0, groups: ArrayLike | None = None
) -> Iterator[np.ndarray]:
    """Blocks (resamples, n) of how often each exam is drawn. Exams of one group (patient) go together."""
    group = _numbered(n, groups)
    return (block[group].T.astype(float) for block in _blocks(int(group.max(initial=0)) + 1, count, seed))


def interval(draws: ArrayLike) -> tuple[float, float]:
    """The central 95% of bootstrap draws. NaN if they do not vary: 5 right of 5 is not certainty."""
    (values,) = known(draws)
    low, high = np.percentile(values, [2.5, 97.5]) if len(values) else (0, 0)
    return (float(low), float(high)) if high - low > 1e-12 else (math.nan, math.nan)


def macro_labels(truth: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """(labels,) those in the macro mean: they have a scored positive and a scored negative exam."""
    scored = np.where(np.isnan(scores), np.nan, truth)
    return (scored == 1).any(axis=0) & (scored == 0).any(axis=0)


def summarise(
    truth: np.ndarray,
    scores: np.ndarray,
    thresholds: ArrayLike = 0.5,
    count: int = RESAMPLES,
    groups: ArrayLike | None = None,
    labels: Iterable[str] = LABELS,
) -> Summary:
    """Every metric of (exams, labels) scores, per label and macro. `count=0` gives no intervals."""
    return estimates(draws([(truth, scores, thresholds)], count, groups)[0], labels)


def paired(
    truth: np.ndarray,
    a: np.ndarray,
    b: np.ndarray,
    thresholds: tuple[ArrayLike, ArrayLike] = (0.5, 0.5),
    count: int = RESAMPLES,
    groups: ArrayLike | None = None,
    labels: Iterable[str] = LABELS,
) -> tuple[Summary, Summary, Summary]:
    """a, b and a minus b, all on the exams that both scored and with the same resamples."""
    truth, labels = np.where(np.isnan(a) | np.isnan(b), np.nan, truth), list(labels)
    first, second = draws([(truth, a, thresholds[0]), (truth, b, thresholds[1])], count, groups)
    return estimates(first, labels), estimates(second, labels), estimates(first - second, labels)


def draws(tables: Sequence[Scored], count: int, groups: ArrayLike | None) -> list[np.ndarray]:
    """For each table of the same exams, (labels and macro, METRICS, the exams as they are and resamples)."""
    group = _numbered(len(tables[0][0]), groups)
    patients = int(group.max(initial=0)) + 1
    measures = [
        _measurer(*label, group)
        for truth, scores, thresholds in tables
        for label in zip(
            truth.T, scores.T, np.broadcast_to(np.asarray(thresholds), len(truth.T)), strict=True
        )
    ]
    blocks = chain([np.ones((patients, 1), np.float32)], _blocks(patients, count, seed=0))
    found = np.concatenate([[measure(block) for measure in measures] for block in blocks], axis=2)
    return [_with_macro(table) for table in np.split(found, len(tables))]


def estimates(drawn: np.ndarray, labels: Iterable[str]) -> Summary:
    """Of one array that `draws` gave, or of the difference between two."""
    return {
        label: {name: Estimate(float(v[0]), *interval(v[1:])) for name, v in zip(METRICS, row, strict=True)}
        for label, row in zip((*labels, MACRO), drawn, strict=True)
    }


def _with_macro(table: np.ndarray) -> np.ndarray:
    has_both_kinds = ~np.isnan(table[:, METRICS.index("auroc")])
    # A resample may lose a rare label's few positives. Dropping the label there would shift the mean, so it
    # takes its figures from a resample that kept some.
    for label, whole in zip(table, has_both_kinds, strict=True):
        if whole[0] and not whole.all():
            kept = np.flatnonzero(whole)
            label[:, ~whole] = label[:, np.resize(kept[::-1], np.count_nonzero(~whole))]
    # Noise raises ECE, and a resample adds more. Unshifted, the interval could lie wholly above the value.
    ece = table[:, METRICS.index("ece")]
    if ece.shape[1] > 1:
        excess = ratio(np.nansum(ece[:, 1:], axis=1), np.isfinite(ece[:, 1:]).sum(axis=1)) - ece[:, 0]
        ece[:, 1:] = np.maximum(ece[:, 1:] - excess[:, None], 0)
    # A label that is never called has no precision; leaving it out would reward the silence.
    averaged = np.nan_to_num(table[has_both_kinds[:, 0]])
    return np.concatenate([table, ratio(averaged.sum(axis=0), len(averaged))[None]])


def _measurer(
    truth: np.ndarray, scores: np.ndarray, threshold: float, group: np.ndarray
) -> Callable[[np.ndarray], np.ndarray]:
    """A function from weights (groups, resamples) to (METRICS, resamples)."""
    from lynx.stats.ranking import tally  # imports Numba

    order = np.flatnonzero(~np.isnan(truth) & ~np.isnan(scores))
    order = order[np.argsort(-scores[order])]
    score, positive = scores[order].astype(float), (truth[order] == 1).astype(np.uint8)
    # Equal scores are one step of the curves, and so is a run of negative exams.
    level = np.cumsum(np.diff(score, prepend=np.inf) != 0)
    has_positive = np.bincount(level, positive)[level] > 0
    ends_step = np.append((np.diff(level) > 0) & (has_positive[:-1] | has_positive[1:]), True)
    called, bins = np.count_nonzero(score >= threshold), calibration_bins(score).astype(np.uint8)
    exams = group[order], positive, ends_step, called, bins, score - positive

    def measure(weights: np.ndarray) -> np.ndarray:
        tp, fp, positives, negatives, pairs, precisions, gap = tally(weights, *exams)
        counts = Confusion(tp, fp, positives - tp, negatives - fp)
        ranked = ratio([pairs, precisions, gap], [positives * negatives, positives, positives + negatives])
        return np.array([*(getattr(counts, name) for name in CALL_METRICS), *ranked])

    return measure


def _numbered(n: int, groups: ArrayLike | None) -> np.ndarray:
    return np.arange(n) if groups is None else np.unique(np.asarray(groups), return_inverse=True)[1]


def _blocks(patients: int, count: int, seed: int) -> Iterator[np.ndarray]:
    """(patients, resamples) of how often each is drawn."""
    random, size = np.random.default_rng(seed), max(1, _BLOCK_WEIGHTS // patients)
    for done in range(0, count, size):
        pause()
        block = np.empty((min(size, count - done), patients), np.uint8)
        for row in block:
            row[:] = np.bincount(random.integers(patients, size=patients), minlength=patients)
        yield np.ascontiguousarray(block.T).astype(np.float32)
