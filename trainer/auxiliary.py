"""Extra targets that teach the encoder more per exam than six rare labels can. None of them feeds a score."""

import numpy as np

# PTB-XL statements that resemble or confound the six labels. Stores keep them as bits, in this order.
STATEMENTS = (
    *("NORM", "SR", "SARRH", "AFLT", "PACE", "SVARR", "SVTAC", "PAC", "PVC", "BIGU", "LPR", "WPW"),
    *("IRBBB", "ILBBB", "IVCD", "LAFB", "LPFB", "LVH", "RVH", "LAO/LAE", "IMI", "ASMI", "ISC_", "NDT"),
)
KNOWN = 1 << 31
CODED = 1 << 30  # its labels come from any source's codes, not from a site or CODE, whose own word stands
# Heart rate, PR and QRS are regressed as logarithms: these are their centres and spreads.
TYPICAL = np.array([72.0, 165.0, 100.0], np.float32)
LOG_SPREAD = np.array([0.2, 0.15, 0.15], np.float32)


def statement_bit(code: str) -> int:
    return 1 << STATEMENTS.index(code)


def has_statement(bits: np.ndarray | int, code: str) -> np.ndarray:
    return np.bitwise_and(bits, statement_bit(code)) != 0


def statement_bits(codes: frozenset[str]) -> int:
    """The statements are not `KNOWN` for a source that uses another vocabulary."""
    bits = sum(statement_bit(code) for code in STATEMENTS if code in codes)
    return CODED * bool(codes) | (KNOWN | bits if any(not code.isdigit() for code in codes) else 0)


def statement_targets(bits: np.ndarray) -> np.ndarray:
    present = bits[:, None] >> np.arange(len(STATEMENTS)) & 1
    return np.where(bits[:, None] & KNOWN, present, np.nan).astype(np.float32)


def measurement_targets(measured: np.ndarray) -> np.ndarray:
    return np.log(measured.astype(np.float32) / TYPICAL) / LOG_SPREAD
