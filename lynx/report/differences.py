"""Where a report's numbers and verdicts differ from recomputed ones. Its sentences are not compared."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from lynx.exam import unpack

# (absolute, relative) by the innermost key of a value's path that is listed here: what another processor's
# rounding would explain.
TOLERANCES = {
    "": (0.01, 0.001),  # logits, measurements, shares
    "probability": (0.002, 0),
    "probabilities": (0.002, 0),
    # Integrated Gradients adds steps until it converges, so noise can change how many it takes.
    "attribution": (0.05, 0.1),
    "attribution_maps": (0, 0.15),
    "steps": (math.inf, 0),
}
# Text under these keys names a label, a lead, a region or a kind. Any other text is prose.
CODES = {
    *("calls", "labels", "verdict", "code", "caution_codes", "kind", "causes", "reader"),
    *("ensemble", "seeds", "deleted", "method", "definition", "availability", "sweep", "direction"),
}


def differences(stated: Any, computed: Any, path: tuple[str, ...] = ()) -> Iterator[str]:
    """One sentence for each value that differs."""
    where = ".".join(path)
    if _is_text(stated) and _is_text(computed):
        if stated != computed and path[-1] in CODES:
            yield f"{where} is {stated!r:.80} in the report and {computed!r:.80} when recomputed"
    elif isinstance(computed, dict) and isinstance(stated, dict):
        if "zlib_base64" in computed:
            if not _same_array(unpack(stated), unpack(computed), _tolerance(path)[1]):
                yield f"{where} is not the recomputed array"
        elif stated.keys() != computed.keys():
            yield f"{where} differs in its entries {', '.join(sorted(stated.keys() ^ computed.keys()))}"
        else:
            for key in computed:
                yield from differences(stated[key], computed[key], (*path, key))
    elif isinstance(computed, list) and isinstance(stated, list) and len(stated) == len(computed):
        for k, pair in enumerate(zip(stated, computed, strict=True)):
            yield from differences(*pair, (*path, str(k)))
    elif not _same_value(stated, computed, *_tolerance(path)):
        yield f"{where} is {stated!r:.80} in the report and {computed!r:.80} when recomputed"


def _is_text(value: Any) -> bool:
    return isinstance(value, str) or (isinstance(value, list) and all(isinstance(it, str) for it in value))


def _tolerance(path: tuple[str, ...]) -> tuple[float, float]:
    return TOLERANCES[next((key for key in reversed(path) if key in TOLERANCES), "")]


def _same_array(stated: np.ndarray, computed: np.ndarray, relative: float) -> bool:
    if stated.shape != computed.shape or (np.isnan(stated) != np.isnan(computed)).any():
        return False
    return bool(np.nansum((stated - computed) ** 2) <= relative**2 * np.nansum(computed**2))


def _same_value(stated: Any, computed: Any, absolute: float, relative: float) -> bool:
    if {type(stated), type(computed)} <= {int, float}:
        return abs(stated - computed) <= absolute + relative * abs(computed)
    return type(stated) is type(computed) and stated == computed
