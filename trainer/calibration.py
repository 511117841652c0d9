"""Undo what oversampling and augmentation did to each label's prior."""

import numpy as np
from scipy.optimize import minimize
from torch import Tensor

# Pulls towards no change, with about the weight of a few exams: a small split cannot derail a label.
PRIOR_WEIGHTS = np.array([8.0, 0.5])  # on the logarithm of the scale, and on the shift


def calibrate(calibration: Tensor, logits: np.ndarray, labels: np.ndarray) -> None:
    """Platt scaling on validation exams at natural prevalence, composed into the (2, 6) scales and shifts."""
    for column, (logit, label) in enumerate(zip(logits.T.astype(float), labels.T, strict=True)):
        known = ~np.isnan(label)
        if len(np.unique(label[known])) < 2:
            continue
        log_scale, shift = minimize(_penalised_loss, np.zeros(2), (logit[known], label[known])).x
        calibration[:, column] *= np.exp(log_scale)
        calibration[1, column] += shift


def _penalised_loss(change: np.ndarray, logit: np.ndarray, label: np.ndarray) -> float:
    adjusted = np.exp(change[0]) * logit + change[1]
    return float(np.sum(np.logaddexp(0, adjusted) - label * adjusted) + PRIOR_WEIGHTS @ change**2)
