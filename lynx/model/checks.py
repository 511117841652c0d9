"""What a model of someone else's gives back: read as logits, and doubted where it looks wrong."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import logsumexp

from lynx.errors import LynxError
from lynx.model.description import Description
from lynx.readers.units import millivolts
from lynx.waves.quality import Caution

LEAST_PROBABILITY = 1e-7  # float32 cannot tell a probability that is closer to 1 from 1
SATURATED_LOGIT = 15.0
SATURATED_SHARE = 0.75
# A model that tells a bundle-branch block from sinus rhythm in any way moves some logit by several units.
CONSTANT_RANGE = 0.5
SLUGGISH_RANGE = 1.5  # doubted only where another unit does far better
REPEAT_TOLERANCE = 0.05


def as_logits(output: Any, exams: int, description: Description, name: str) -> np.ndarray:
    """(exams, labels) float64. Of exclusive classes, each one's logit is against all the others."""
    labels = len(description.labels)
    try:
        values = np.asarray(output.detach().cpu().double() if hasattr(output, "detach") else output)
        values = values.astype(np.float64)
    except (TypeError, ValueError, RuntimeError):
        values = None
    if values is None or output is None:
        raise LynxError(f"{name} returned {type(output).__name__}, not an array of numbers.")
    if [size for size in values.shape if size != 1] != [size for size in (exams, labels) if size != 1]:
        wanted = f"{exams} exam{'s' * (exams > 1)} and {labels} label{'s' * (labels > 1)}"
        raise LynxError(
            f"{name} returned an array of shape {values.shape} for {wanted}, not {exams, labels}."
        )
    values = values.reshape(exams, labels)
    if not np.isfinite(values).all():
        raise LynxError(f"{name} returned {'NaN' if np.isnan(values).any() else 'infinity'} for a score.")
    if description.output == "softmax":
        return values - logsumexp(np.where(np.eye(labels, dtype=bool), -np.inf, values[:, None]), axis=2)
    if description.output == "logits":
        return values
    if (beyond := values[np.abs(values - 0.5) > 0.501]).size:
        raise LynxError(f'{name} returned {beyond[0]:.3g}, which is no probability; try output = "logits".')
    values = values.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
    return np.log(values / (1 - values))


def connect(
    predict: Callable[[np.ndarray], Any], examples: np.ndarray, description: Description, name: str
) -> tuple[Caution, ...]:
    """Score the prepared example exams, and name the mistakes that would otherwise fail silently."""

    def logits(inputs: np.ndarray) -> np.ndarray:
        return as_logits(predict(inputs.copy()), len(inputs), description, name)

    output = predict(examples.copy())
    scores = as_logits(output, len(examples), description, name)
    raw = as_logits(output, len(examples), description.model_copy(update={"output": "logits"}), name)
    found = {}
    if not np.allclose(logits(examples[-1:]), scores[-1:], rtol=0.01, atol=REPEAT_TOLERANCE):
        found["unrepeatable_outputs"] = (
            f"{name} scores the same exam differently each time or in other company, so its audits mean "
            "nothing; it may have been left in training mode."
        )
    if description.output != "probabilities" and raw.min() >= 0 and raw.max() <= 1 and np.ptp(raw, 0).any():
        found["outputs_are_probabilities"] = (
            f"{name} gives only outputs between 0 and 1 on the example exams; if they are probabilities, "
            'its scores are wrong until it has output = "probabilities".'
        )
    elif _is_saturated(scores):
        advice = _advice(logits, examples, description, 0)
        found["saturated_outputs"] = (
            f"{name} gives saturated outputs, at 0% or 100%, on the example exams; {advice or _CHECK}."
        )
    elif (moved := _range(scores)) < SLUGGISH_RANGE:
        advice = _advice(logits, examples, description, moved)
        if advice or moved < CONSTANT_RANGE:
            found["constant_outputs"] = (
                f"{name} gives almost constant outputs on very different example exams; {advice or _CHECK}."
            )
    return tuple(Caution(code, text) for code, text in found.items())


_CHECK = "check the unit and scale in its description"


def _advice(
    logits: Callable[[np.ndarray], np.ndarray], examples: np.ndarray, description: Description, moved: float
) -> str | None:
    """Name a unit in which the outputs vary as they should."""
    own_mv = millivolts(description.unit) or 1
    for unit, unit_mv in (("mV", 1), ("uV", 1e-3)):
        if description.scale or unit_mv == own_mv:
            continue
        try:
            scores = logits(examples * np.float32(own_mv / unit_mv))
        except LynxError:  # only a guess of ours has failed
            continue
        if not _is_saturated(scores) and _range(scores) > max(3 * moved, CONSTANT_RANGE):
            return f'its unit is given as "{description.unit}", and they vary as they should with "{unit}"'
    return None


def _range(scores: np.ndarray) -> float:
    return float(np.ptp(scores, axis=0).max())


def _is_saturated(scores: np.ndarray) -> bool:
    return bool((np.abs(scores) > SATURATED_LOGIT).mean() >= SATURATED_SHARE)


def first_line(error: object) -> str:
    """Of another library's message, to end a sentence of ours."""
    return " ".join(str(error).split())[:300].rstrip(". ") or "no reason given"
