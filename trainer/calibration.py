"""Undo what oversampling and augmentation did to each label's prior."""

import numpy as np
from scipy.optimize import minimize

# Pulls towards no change, with about the weight of a few exams: a small split cannot derail a label.
PRIOR_WEIGHTS = np.array([8.0, 0.5])  # on the logarithm of the scale, and on the shift


def platt_scaling(logits: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """(2, labels): the scales and shifts that fit logits to validation exams at natural prevalence."""
    changes = np.zeros((2, logits.shape[1]), np.float32)
    for column, (logit, label) in enumerate(zip(logits.T.astype(float), labels.T, strict=True)):
        known = ~np.isnan(label)
        if len(np.unique(label[known])) == 2:
            changes[:, column] = minimize(_penalised_loss, np.zeros(2), (logit[known], label[known])).x
    return np.stack([np.exp(changes[0]), changes[1]])


def _penalised_loss(change: np.ndarray, logit: np.ndarray, label: np.ndarray) -> float:
    adjusted = np.exp(change[0]) * logit + change[1]
    return float(np.sum(np.logaddexp(0, adjusted) - label * adjusted) + PRIOR_WEIGHTS @ change**2)
