"""The one pass over a label's exams, from the highest score down, that all its metrics come from."""

from functools import partial

import numpy as np

from lynx.support.compiled import compiled


@partial(compiled, error_model="numpy")  # a check for division by zero would keep the loops scalar
def tally(
    weights: np.ndarray,
    rows: np.ndarray,
    positive: np.ndarray,
    ends_step: np.ndarray,
    called: int,
    bins: np.ndarray,
    excess: np.ndarray,
) -> np.ndarray:
    """(tp, fp, positives, negatives, pairs ranked rightly, summed precision, calibration gap) by resample.

    `weights` is (patients, resamples), and `rows` gives each exam's patient. A step of the curve ends
    where `ends_step`, and the first `called` exams are calls. `excess` is the score less the truth.
    """
    resamples = weights.shape[1]
    found = np.zeros((7, resamples))
    tp, fp, positives, negatives = found[0], found[1], found[2], found[3]
    pairs, precisions, total_gap = found[4], found[5], found[6]
    new_positives, new_negatives = np.zeros(resamples), np.zeros(resamples)  # of the step under way
    gaps = np.zeros((bins.max() + 1 if len(bins) else 0, resamples))
    for exam in range(len(rows)):
        weight, gap, over = weights[rows[exam]], gaps[bins[exam]], excess[exam]
        new = new_positives if positive[exam] else new_negatives
        for k in range(resamples):
            new[k] += weight[k]
            gap[k] += weight[k] * over
        if ends_step[exam]:
            for k in range(resamples):
                pairs[k] += new_negatives[k] * (positives[k] + new_positives[k] / 2)
            for k in range(resamples):
                positives[k] += new_positives[k]
                negatives[k] += new_negatives[k]
            for k in range(resamples):
                precisions[k] += new_positives[k] * positives[k] / max(positives[k] + negatives[k], 1e-30)
            new_positives[:] = new_negatives[:] = 0
        if exam + 1 == called:
            for k in range(resamples):
                tp[k], fp[k] = positives[k] + new_positives[k], negatives[k] + new_negatives[k]
    for gap in gaps:
        for k in range(resamples):
            total_gap[k] += abs(gap[k])
    return found
