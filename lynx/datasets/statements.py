"""What PTB-XL's SCP-ECG acronyms and the PhysioNet Challenge's SNOMED CT codes say about the six labels."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Set

import numpy as np

from lynx.labels import LABELS

SIDE_ONLY = {"RBBB": "59118001", "LBBB": "164909002"}  # these do not say that the block is complete
STATED_BY = {
    "1dAVb": {"1AVB", "270492004"},
    "RBBB": {"CRBBB", "713427006", SIDE_ONLY["RBBB"]},
    "LBBB": {"CLBBB", "733534002", SIDE_ONLY["LBBB"]},
    "SB": {"SBRAD", "426177001"},
    "AF": {"AFIB", "164889003", "426749004", "314208002"},  # also chronic and rapid
    "ST": {"STACH", "427084000"},
}
# How sites and other tools head the six labels' columns.
OTHER_NAMES = {
    "1dAVb": ("1AVB", "IAVB", "AVB1", "1° AVB", "1st degree AV block", "first-degree AV block"),
    "RBBB": ("CRBBB", "right bundle-branch block", "complete right bundle-branch block"),
    "LBBB": ("CLBBB", "left bundle-branch block", "complete left bundle-branch block"),
    "SB": ("SBRAD", "sinus brady", "sinus bradycardia"),
    "AF": ("AFib", "atrial fibrillation"),
    "ST": ("STACH", "sinus tachy", "sinus tachycardia"),
}
INCOMPLETE = {"RBBB": {"713426002"}, "LBBB": {"251120003"}}
BLOCK_OF_EITHER_SIDE = "6374002"
LONG_PR = {"LPR", "164947007"}
AV_BLOCK_OF_ANY_DEGREE = "233917008"
FLUTTER = {"AFLT", "164890007"}
PERHAPS_AF = {"195080001", "282825002"}  # fibrillation and flutter; paroxysmal
SINUS = {"SR", "SARRH", "426783006", "427393009"}

NOT_SINUS = (
    STATED_BY["AF"]
    | FLUTTER
    | {"195080001"}
    | {"PACE", "10370003", "251268003", "251266004"}  # paced
    | {"2AVB", "3AVB", "195042002", "54016002", "426183003", "27885002", "50799005"}  # high-degree block
    | {"SVTAC", "PSVT", "426761007", "67198005", "713422000", "251166008", "233897008"}  # supraventricular
    | {"106068003", "233892002", "17366009", "195101003"}  # ectopic or wandering atrial
    | {"29320008", "426664006", "426648003"}  # junctional
    | {"49260003", "61277005", "81898007", "164895002", "425856008", "164896001", "111288001"}  # ventricular
)
# With these the rhythm may be sinus, but the rate of the QRS complexes need not be the sinus node's.
UNCERTAIN_SINUS_RATE = (
    {"SVARR", "BIGU", "TRIGU", "11157007", "251173003", "251168009", "251180001"}  # patterned ectopy
    | {"251170000", "65778007", "5609005", "426995002", "75532003"}  # blocked beats, pauses and escapes
    | {AV_BLOCK_OF_ANY_DEGREE}
)


def stated_labels(
    codes: frozenset[str], labels: Iterable[str] = LABELS, stated_by: Mapping[str, Set[str]] = STATED_BY
) -> np.ndarray:
    """(labels,) float32: 1 where one of a label's statements is present; NaN for a label that has none."""
    stated = [bool(codes & stated_by[label]) if label in stated_by else np.nan for label in labels]
    return np.array(stated, np.float32)


def statements_by_label(labels: Iterable[str], named: Mapping[str, Set[str]]) -> dict[str, Set[str]]:
    """The codes that state each label, for those of the six and those that `named` has in any letter case."""
    by_name = {name.casefold(): codes for name, codes in named.items()}
    found = {label: STATED_BY.get(label) or by_name.get(label.casefold()) for label in labels}
    return {label: codes for label, codes in found.items() if codes}
