"""Values as the XML formats write them."""

import base64
import re
from xml.etree.ElementTree import Element

import numpy as np

from lynx.errors import UnreadableFile
from lynx.readers import limits
from lynx.readers.facts import number
from lynx.readers.statements import cart_statements
from lynx.readers.units import millivolts

_PERSONAL_TAG = re.compile(r"(name|id|mrn|operator|physician|doctor|technician|family|given)$", re.IGNORECASE)


def text(element: Element, *paths: str) -> str:
    """The first of `paths` that has any text."""
    return next(filter(None, ((element.findtext(path) or "").strip() for path in paths)), "")


def attribute(element: Element, path: str, name: str) -> str:
    found = element.find(path)
    return "" if found is None else found.get(name, "")


def count_mv(size: str, unit: str) -> float | None:
    """The size of one count in mV, if the file states both its number and its unit."""
    amount, unit_mv = number(size), millivolts(unit)
    return amount * unit_mv if amount and unit_mv else None


def listed_samples(digits: str | None) -> np.ndarray:
    """Numbers separated by spaces or commas."""
    spaced = (digits or "").replace(",", " ")
    limits.check(len(spaced) // 2, limits.VALUES, "The number of samples")
    return np.fromstring(spaced, sep=" ") if spaced.strip() else np.zeros(0)


def base64_samples(encoded: str | None) -> np.ndarray:
    return np.frombuffer(base64.b64decode(encoded or ""), "<i2")


def check_length(samples: int, declared: float | None) -> None:
    if declared and samples < declared:
        raise UnreadableFile(
            f"A lead is cut short: it holds {samples:,} of {declared:,.0f} declared samples."
        )


def statements(root: Element, lines: list[str]) -> tuple[str, ...]:
    """`lines`, without any name or ID that the file holds elsewhere."""
    personal = (element for element in root.iter() if _PERSONAL_TAG.search(element.tag))
    fields = (f"{field.text or ''} {field.get('extension', '')} {field.get('id', '')}" for field in personal)
    return cart_statements(lines, fields)
