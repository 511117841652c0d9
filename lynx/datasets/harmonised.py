"""Other sources' labels under CODE's definitions, which are the product's.

Sources disagree most on rate: Chapman calls sinus bradycardia below 60/min, and PTB-XL often leaves it
unsaid at 45. A measurement decides only what the statements leave open, and NaN marks what stays doubtful.
"""

from __future__ import annotations

from math import nan
from typing import TYPE_CHECKING

import numpy as np

from lynx.datasets import statements as said
from lynx.datasets.entry import Entry
from lynx.labels import FAST_BPM, LABELS, LONG_PR_MS, SLOW_BPM, WIDE_QRS_MS

if TYPE_CHECKING:
    from lynx.waves.measurements import Measurements

ROUNDING_BPM = 0.5  # 50.4/min is reported as 50
RATE_DOUBT = 0.02  # how far a cart's rate commonly lies from ours
IRREGULAR_RR_CV = 0.2  # above it, the rhythm may not be the sinus node's
NARROW_QRS_MS = 110  # the criterion less about two errors of the measurement
_SAYS_INCOMPLETE_APART = {"ptbxl", "georgia"}  # so their plain "bundle-branch block" is complete


def harmonise(entry: Entry, measurements: Measurements) -> np.ndarray:
    """As `entry.labels`. Those other than the six, and CODE's and a manifest's, are kept as they are."""
    if not entry.codes:
        return entry.labels.copy()
    own = dict(zip(entry.label_keys, entry.labels.tolist(), strict=True))
    # The rules look at the opposite label too, whether or not it was asked for.
    stated = dict(zip(LABELS, said.stated_labels(entry.codes).tolist(), strict=True)) | own
    labels = {
        "1dAVb": _av_block(stated["1dAVb"], entry.codes, measurements.pr_ms),
        "RBBB": _bundle_branch_block("RBBB", stated, entry, measurements.qrs_ms),
        "LBBB": _bundle_branch_block("LBBB", stated, entry, measurements.qrs_ms),
        "SB": _sinus_rate("SB", stated, entry.codes, measurements),
        "AF": nan if stated["AF"] == 0 and entry.codes & said.PERHAPS_AF else stated["AF"],
        "ST": _sinus_rate("ST", stated, entry.codes, measurements),
    }
    return np.array([labels.get(key, value) for key, value in own.items()], np.float32)


def _av_block(stated: float, codes: frozenset[str], pr_ms: float | None) -> float:
    if stated == 1:
        return 1
    if codes & said.LONG_PR:  # the same finding under another name
        return 1 if pr_ms is not None and pr_ms > LONG_PR_MS else nan
    return nan if said.AV_BLOCK_OF_ANY_DEGREE in codes else stated


def _bundle_branch_block(label: str, stated: dict[str, float], entry: Entry, qrs_ms: float | None) -> float:
    narrow = qrs_ms is not None and qrs_ms < NARROW_QRS_MS
    if stated[label] != 1:
        side_unknown = said.BLOCK_OF_EITHER_SIDE in entry.codes and 1 not in (stated["RBBB"], stated["LBBB"])
        return nan if side_unknown and not narrow else stated[label]
    if entry.codes & said.STATED_BY[label] != {said.SIDE_ONLY[label]}:
        return 1
    if entry.codes & said.INCOMPLETE[label]:
        return 0
    if entry.source in _SAYS_INCOMPLETE_APART:
        return 1
    if narrow or (label == "LBBB" and stated["RBBB"] == 1):  # beside RBBB, a left block is fascicular
        return 0
    return 1 if qrs_ms is not None and qrs_ms >= WIDE_QRS_MS else nan


def _sinus_rate(label: str, stated: dict[str, float], codes: frozenset[str], measured: Measurements) -> float:
    rate_bpm = measured.heart_rate_bpm
    if stated[label] != 1 and codes & said.NOT_SINUS:
        return 0
    if rate_bpm is None:
        return nan if stated[label] == 1 else stated[label]
    limit_bpm, opposite = (SLOW_BPM, "ST") if label == "SB" else (FAST_BPM, "SB")
    short_bpm = (rate_bpm - limit_bpm if label == "SB" else limit_bpm - rate_bpm) - ROUNDING_BPM
    if short_bpm >= 0:
        return nan if stated[label] == 1 and short_bpm < RATE_DOUBT * limit_bpm else 0
    if stated[label] == 1:
        return 1
    # A source with no class for this label has none for flutter or junctional rhythm either.
    rhythm_unknown = not codes & said.SINUS and (np.isnan(stated[label]) or not measured.p_waves)
    irregular = (measured.rr_cv or 0) > IRREGULAR_RR_CV or codes & said.UNCERTAIN_SINUS_RATE
    return nan if rhythm_unknown or irregular or stated[opposite] == 1 else 1
