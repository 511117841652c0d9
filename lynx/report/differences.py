"""Where a report's results differ from recomputed ones by more than another processor would explain."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from lynx.report.twin import unpack

# (absolute, relative) by the innermost key of a value's path that is listed here.
TOLERANCES = {
    "": (0.01, 0.001),  # logits, measurements, shares
    "probability": (0.002, 0),
    "probabilities": (0.002, 0),
    # Integrated Gradients adds steps until it converges, so noise can change how many it takes.
    "attribution": (0.05, 0.1),
    "attribution_maps": (0, 0.15),
    "steps": (math.inf, 0),
}
NUMBER = re.compile(r"[-+−]?\d+(?:\.\d+)?")


def differences(stated: Any, computed: Any, path: tuple[str, ...] = ()) -> Iterator[str]:
    """One sentence for each value that differs."""
    where = ".".join(path)
    absolute, relative = TOLERANCES[next((key for key in reversed(path) if key in TOLERANCES), "")]
    if isinstance(computed, dict) and isinstance(stated, dict):
        if "zlib_base64" in computed:
            if not _same_array(unpack(stated), unpack(computed), relative):
                yield f"{where} is not the recomputed array"
        elif stated.keys() != computed.keys():
            yield f"{where} differs in its entries {', '.join(sorted(stated.keys() ^ computed.keys()))}"
        else:
            for key in computed:
                yield from differences(stated[key], computed[key], (*path, key))
    elif isinstance(computed, list) and isinstance(stated, list) and len(stated) == len(computed):
        for k, pair in enumerate(zip(stated, computed, strict=True)):
            yield from differences(*pair, (*path, str(k)))
    elif not _same_value(stated, computed, absolute, relative):
        yield f"{where} is {stated!r:.80} in the report and {computed!r:.80} when recomputed"


def _same_array(stated: np.ndarray, computed: np.ndarray, relative: float) -> bool:
    if stated.shape != computed.shape or (np.isnan(stated) != np.isnan(computed)).any():
        return False
    return bool(np.nansum((stated - computed) ** 2) <= relative**2 * np.nansum(computed**2))


def _same_value(stated: Any, computed: Any, absolute: float, relative: float) -> bool:
    if type(stated) is float and type(computed) is float:
        return abs(stated - computed) <= absolute + relative * abs(computed)
    if isinstance(stated, str) and isinstance(computed, str):
        return _same_sentence(stated, computed, relative)
    return math.isinf(absolute) or (type(stated) is type(computed) and stated == computed)


def _same_sentence(stated: str, computed: str, relative: float) -> bool:
    """The same words, and numbers that could have been rounded the other way."""
    if NUMBER.split(stated) != NUMBER.split(computed):
        return False
    for pair in zip(NUMBER.findall(stated), NUMBER.findall(computed), strict=True):
        first, second = (float(number.replace("−", "-")) for number in pair)
        last_digit = 10.0 ** -len(pair[1].partition(".")[2])
        if abs(first - second) > 1.001 * last_digit + relative * abs(second):
            return False
    return True
