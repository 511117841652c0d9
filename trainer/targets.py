"""What an exam is trained towards, when the labels' definitions count for more than its source's habits.

PTB-XL's readers state first-degree block in under half of the exams with a PR of 210-220 ms, and call many
a right bundle-branch block of 125 ms incomplete. Other hospitals do neither.
"""

import numpy as np

from lynx.labels import LABELS, LONG_PR_MS, WIDE_QRS_MS, sigmoid
from trainer.auxiliary import CODED, has_statement
from trainer.recipes import Recipe
from trainer.store import MEASURED

AV_BLOCK, RBBB, LBBB, SB, AF, ST = range(len(LABELS))
INCOMPLETE = {RBBB: "IRBBB", LBBB: "ILBBB"}
# Where the odds are even. We measure PR about 4 ms longer than carts do, which print it in steps of 4 ms,
# and a wide QRS about 4 ms shorter.
PR_LIMIT_MS, QRS_LIMIT_MS = LONG_PR_MS + 7, WIDE_QRS_MS - 4
SOFTNESS_MS = 3.0  # the odds grow by a factor of e for each of these past the limit


def by_definition(exams: np.ndarray, recipe: Recipe) -> np.ndarray:
    """(exams,) bool. A store of 0.2 has none, since it also holds a PR for flutter, pacing and block."""
    return (exams["statements"] & CODED > 0) & (recipe.definitions and recipe.labels == "harmonised")


def defined(exams: np.ndarray, recipe: Recipe) -> np.ndarray:
    """(exams, labels) from rows of a store, between 0 and 1; NaN if unknown."""
    labels, chosen = exams[recipe.labels].astype(np.float32), by_definition(exams, recipe)
    pr_ms, qrs_ms = (exams["measured"][:, MEASURED.index(name)] for name in ("pr_ms", "qrs_ms"))
    conducted = chosen & ~np.isnan(pr_ms) & (labels[:, AF] != 1)
    labels[conducted, AV_BLOCK] = sigmoid((pr_ms[conducted] - PR_LIMIT_MS) / SOFTNESS_MS)
    for label, code in INCOMPLETE.items():
        shaped = chosen & has_statement(exams["statements"], code) & ~np.isnan(qrs_ms)
        labels[shaped, label] = sigmoid((qrs_ms[shaped] - QRS_LIMIT_MS) / SOFTNESS_MS)
    return labels


def truth(exams: np.ndarray, recipe: Recipe) -> np.ndarray:
    """0, 1 or NaN: what validation and calibration count as right."""
    return defined(exams, recipe).round()


def soft_labels(exams: np.ndarray, recipe: Recipe) -> np.ndarray:
    labels = defined(exams, recipe)
    return labels + recipe.strict_share * np.nan_to_num(exams["strict"] - labels)
