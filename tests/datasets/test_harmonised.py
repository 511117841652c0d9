import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lynx.datasets import Entry, harmonise
from lynx.datasets import statements as said
from lynx.labels import LABELS
from lynx.waves.measurements import Measurements

NAN = np.nan
RIGHT, LEFT = said.SIDE_ONLY.values()


def harmonised(codes, source="ptbxl", **measured):
    labels = said.stated_labels(frozenset(codes))
    if source == "cpsc":
        labels[[LABELS.index("SB"), LABELS.index("ST")]] = NAN
    entry = Entry("x:1", "x:1", labels, load=None, source=source, codes=frozenset(codes))
    return dict(zip(LABELS, harmonise(entry, Measurements(**measured)), strict=True))


@pytest.mark.parametrize(
    ("codes", "rate_bpm", "slow", "fast"),
    [
        (["SBRAD"], 44, 1, 0),
        (["SBRAD"], 50.4, 1, 0),
        (["SBRAD"], 51, NAN, 0),
        (["426177001"], 55, 0, 0),
        (["SBRAD"], None, NAN, 0),
        (["SR"], 47, 1, 0),
        (["NORM"], 47, 1, 0),
        (["SR"], 51, 0, 0),
        (["AFIB"], 42, 0, 0),
        (["PACE"], 50, 0, 0),
        (["SR", "3AVB"], 35, 0, 0),
        (["SR", "BIGU"], 40, NAN, 0),
        (["STACH"], 99.6, 0, 1),
        (["STACH"], 98, 0, NAN),
        (["STACH"], 92, 0, 0),
        (["SR"], 104, 0, 1),
        (["AFLT"], 150, 0, 0),
        (["SVTAC"], 170, 0, 0),
        (["SBRAD"], 102, 0, NAN),
    ],
)
def test_rate_labels(codes, rate_bpm, slow, fast):
    labels = harmonised(codes, heart_rate_bpm=rate_bpm, p_waves=True)
    np.testing.assert_equal([labels["SB"], labels["ST"]], [slow, fast])


def test_a_rate_alone_earns_no_label_without_p_waves_or_a_sinus_statement():
    assert np.isnan(harmonised(["CRBBB"], heart_rate_bpm=130, rr_cv=0.1)["ST"])


def test_an_irregular_rhythm_earns_no_unstated_label():
    assert np.isnan(harmonised(["SR", "PVC"], heart_rate_bpm=110, rr_cv=0.3)["ST"])
    assert harmonised(["STACH", "PVC"], heart_rate_bpm=110, rr_cv=0.3)["ST"] == 1


@pytest.mark.parametrize(
    ("codes", "rate_bpm", "fast"),
    [
        ([RIGHT], 120, NAN),
        ([RIGHT], None, NAN),
        ([RIGHT], 70, 0),
        (["426783006"], 120, 1),
        (["164889003"], 120, 0),
    ],
)
def test_cpsc_has_no_rate_classes(codes, rate_bpm, fast):
    np.testing.assert_equal(harmonised(codes, "cpsc", heart_rate_bpm=rate_bpm)["ST"], fast)


@pytest.mark.parametrize(
    ("codes", "pr_ms", "block"),
    [
        (["1AVB"], None, 1),
        (["LPR"], 230, 1),
        (["LPR"], 190, NAN),
        (["LPR"], None, NAN),
        (["SR"], 230, 0),
        ([said.AV_BLOCK_OF_ANY_DEGREE], 230, NAN),
    ],
)
def test_long_pr(codes, pr_ms, block):
    np.testing.assert_equal(harmonised(codes, pr_ms=pr_ms)["1dAVb"], block)


@pytest.mark.parametrize(
    ("source", "codes", "qrs_ms", "right", "left"),
    [
        ("ptbxl", ["CRBBB"], 100, 1, 0),
        ("ptbxl", ["IRBBB"], 125, 0, 0),
        ("chapman", [LEFT], 95, 0, 0),
        ("chapman", [LEFT], 114, 0, NAN),
        ("chapman", [LEFT], None, 0, NAN),
        ("chapman", [LEFT], 150, 0, 1),
        ("chapman", [LEFT, RIGHT], 150, 1, 0),
        ("cpsc", [RIGHT], 100, 0, 0),
        ("cpsc", [RIGHT], 135, 1, 0),
        ("georgia", [RIGHT], None, 1, 0),
        ("ningbo", [RIGHT, "713426002"], 122, 0, 0),
        ("ningbo", [RIGHT, "713427006"], 105, 1, 0),
        ("ningbo", [said.BLOCK_OF_EITHER_SIDE], 140, NAN, NAN),
    ],
)
def test_bundle_branch_blocks(source, codes, qrs_ms, right, left):
    labels = harmonised(codes, source, qrs_ms=qrs_ms)
    np.testing.assert_equal([labels["RBBB"], labels["LBBB"]], [right, left])


@given(
    st.sets(st.sampled_from(["SR", "SBRAD", "STACH", "AFIB", "PACE", "BIGU"]), min_size=1), st.floats(20, 250)
)
def test_no_rate_label_contradicts_the_measured_rate(codes, rate_bpm):
    labels = harmonised(codes, heart_rate_bpm=rate_bpm, p_waves=True)
    assert labels["SB"] != 1 or rate_bpm < 50.5
    assert labels["ST"] != 1 or rate_bpm >= 99.5
