"""The shipped graph model's own scores follow the definitions, before any alert withholds a call."""

import pytest

import lynx
from lynx.datasets import open_dataset
from lynx.model.loading import load_model
from lynx.simulator import simulate
from tests.benchmarks.definitions import shares


def over_threshold(**settings):
    return lynx.analyze(simulate(**settings, seed=11).exam).score().over_threshold


@pytest.mark.parametrize("pr_ms", [150, 190, 220, 260, 330, 450])
def test_first_degree_block_follows_the_pr_however_long(pr_ms):
    assert over_threshold(heart_rate_bpm=62, pr_ms=pr_ms) == ["1dAVb"] * (pr_ms > 200)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"rhythm": "AF", "conduction": "LBBB"}, ["LBBB", "AF"]),
        ({"rhythm": "AF", "conduction": "RBBB"}, ["RBBB", "AF"]),
        ({"heart_rate_bpm": 120, "conduction": "LBBB"}, ["LBBB", "ST"]),
        ({"heart_rate_bpm": 120, "conduction": "RBBB"}, ["RBBB", "ST"]),
        ({"heart_rate_bpm": 112, "ectopic": "ventricular"}, ["ST"]),
        ({"heart_rate_bpm": 106, "pr_ms": 250}, ["1dAVb", "ST"]),
    ],
)
def test_rare_combinations_get_every_label(settings, expected):
    assert over_threshold(**settings) == expected


@pytest.mark.parametrize(
    "settings",
    [{"rhythm": rhythm} for rhythm in ("flutter", "SVT", "VT", "wenckebach", "2:1_block", "paced")]
    + [{"conduction": "pre_excitation"}],
)
def test_a_look_alike_gets_no_label(settings):
    assert over_threshold(**settings) == []


def test_real_exams_follow_the_measured_pr(data):
    entries = [entry for entry in open_dataset(data / "ptbxl", fs=100) if entry.fold == 9][::4]
    found = {name: calls.mean() for name, calls in shares(entries, [load_model()], edited_exams=0).items()}
    assert found["Measured PR 215 ms or more: 1dAVb"] >= 0.9
    assert found["Measured PR 190 ms or less: 1dAVb"] <= 0.02
