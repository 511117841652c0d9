"""Lead names in their usual spellings, and the relations between the limb leads."""

import re
from collections.abc import Sequence
from functools import lru_cache
from unicodedata import normalize

import numpy as np

from lynx.exam import LEADS

# Each limb lead as a combination of I and II (Einthoven and Goldberger).
LIMB_AXES = np.array([[1, 0], [0, 1], [-1, 1], [-0.5, -0.5], [1, -0.5], [-0.5, 1]])
LIMBS = len(LIMB_AXES)
INVERTED_AVR = "-aVR"  # stored by carts that print in Cabrera's order
# Shared by SCP-ECG and ISO/IEEE 11073, and through them by DICOM.
LEAD_CODES = {1: "I", 2: "II", 61: "III", 62: "aVR", 63: "aVL", 64: "aVF", 65: INVERTED_AVR} | {
    number + 2: f"V{number}" for number in range(1, 7)
}
ORDERS = {
    "standard": LEADS,
    "code-test": ("I", "II", "III", "aVL", "aVF", "aVR", *LEADS[LIMBS:]),
    "cabrera": ("aVL", "I", INVERTED_AVR, "II", "aVF", "III", *LEADS[LIMBS:]),
    "mortara": ("I", "II", *LEADS[LIMBS:], "III", "aVR", "aVL", "aVF"),
    "mimic": ("I", "II", "III", "aVR", "aVF", "aVL", *LEADS[LIMBS:]),
    "eight": ("I", "II", *LEADS[LIMBS:]),
    "limb": LEADS[:LIMBS],
}

_SPELLINGS = (
    {lead.casefold(): lead for lead in LEADS}
    | {f"c{number}": f"V{number}" for number in range(1, 7)}
    | {f"d{lead.casefold()}": lead for lead in LEADS[:3]}
    | {f"d{number}": lead for number, lead in enumerate(LEADS[:3], 1)}
    | {"avrneg": INVERTED_AVR}
)
_DECORATION = re.compile(r",.*|\(.*?\)|\[.*?\]|mdc|ecg|ekg|lead|ableitung|d[eé]riva\w*?(?:on|ón|ção)|-ref$")


@lru_cache(maxsize=1024)
def lead_named(text: str) -> str | None:
    """The standard lead that `text` spells, such as "Lead I (Einthoven)", "DII" or "MDC_ECG_LEAD_AVR"."""
    folded = normalize("NFKC", text[:80]).casefold().replace("−", "-")
    lead = _SPELLINGS.get(re.sub(r"[\W_]", "", _DECORATION.sub("", folded)))
    if re.search(r"(^|[\s_])-\w", folded):  # a lead stored upside down
        return INVERTED_AVR if lead == "aVR" else None
    return lead


def are_column_numbers(names: Sequence[str]) -> bool:
    """R calls unnamed columns V1, V2, ... V12, and other tools C1 or D1: those are not leads."""
    folded = [name.casefold() for name in names if name]
    prefix = folded[0][0] if folded else ""
    return len(folded) > 6 and folded == [f"{prefix}{number + 1}" for number in range(len(folded))]


def derive_limb_leads(signal: np.ndarray) -> list[str]:
    """Fill the absent limb leads of a (12, samples) array from two recorded ones, and name them."""
    absent = np.isnan(signal[:LIMBS]).all(axis=1)
    if not absent.any():
        return []
    # A flat lead is a loose electrode; leads computed from it would look real and be wrong.
    sources = [lead for lead in np.flatnonzero(~absent) if np.nanmax(signal[lead]) > np.nanmin(signal[lead])]
    if len(sources) < 2:
        return []
    weights = LIMB_AXES[absent] @ np.linalg.inv(LIMB_AXES[sources[:2]])
    signal[:LIMBS][absent] = weights @ signal[sources[:2]]
    return [LEADS[lead] for lead in np.flatnonzero(absent)]


def arrange(values: np.ndarray, leads: Sequence[str | None]) -> np.ndarray:
    """(channels, samples) -> (12, samples) in the order of `LEADS`, with NaN for the absent ones."""
    signal = np.full((len(LEADS), values.shape[1]), np.nan)
    for channel, lead in zip(values, leads, strict=True):
        if lead == INVERTED_AVR and "aVR" not in leads:
            signal[LEADS.index("aVR")] = -channel
        elif lead in LEADS:
            signal[LEADS.index(lead)] = channel
    return signal


def limb_misfit(signal: np.ndarray) -> float | None:
    """The share of the limb leads' amplitude that their relations leave unexplained, from 0 to 1.

    None when there is nothing to check: fewer than three limb leads, or flat ones.
    """
    present = ~np.isnan(signal[:LIMBS]).all(axis=1)
    # Differences ignore each lead's offset and wander, which some carts filter lead by lead. They span about
    # 10 ms of a window, because from one sample to the next at a high rate they would be mostly rounding.
    limbs, lag = signal[:LIMBS][present], max(1, signal.shape[1] // 1000)
    slopes = limbs[:, lag:] - limbs[:, :-lag]
    slopes = np.where(np.isnan(slopes).any(axis=0), 0, slopes)
    if present.sum() < 3 or not slopes.any():
        return None
    axes = LIMB_AXES[present]
    # Not `@` and `norm`: at this size they wake BLAS's threads, which then compete with torch's.
    misfit = slopes - np.einsum("ab,bt->at", axes @ np.linalg.pinv(axes), slopes)
    return float(np.sqrt(np.square(misfit).sum() / np.square(slopes).sum()))
