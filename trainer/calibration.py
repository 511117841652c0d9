"""Undo what oversampling and augmentation did to each label's prior, inside the network's last layer."""

import numpy as np
import torch
from scipy.optimize import minimize
from torch import nn

# Pulls towards no change, with about the weight of a few exams: a small split cannot derail a label.
PRIOR_WEIGHTS = np.array([8.0, 0.5])  # on the logarithm of the scale, and on the shift


def calibrate(last_layer: nn.Linear, logits: np.ndarray, labels: np.ndarray) -> None:
    """Platt scaling of each label on validation exams at their natural prevalence."""
    for row, (logit, label) in enumerate(zip(logits.T.astype(float), labels.T, strict=True)):
        known = ~np.isnan(label)
        if len(np.unique(label[known])) < 2:
            continue
        log_scale, shift = minimize(_penalised_loss, np.zeros(2), (logit[known], label[known])).x
        with torch.no_grad():
            last_layer.weight[row] *= np.exp(log_scale)
            last_layer.bias[row] = last_layer.bias[row] * np.exp(log_scale) + shift


def _penalised_loss(change: np.ndarray, logit: np.ndarray, label: np.ndarray) -> float:
    adjusted = np.exp(change[0]) * logit + change[1]
    return float(np.sum(np.logaddexp(0, adjusted) - label * adjusted) + PRIOR_WEIGHTS @ change**2)
