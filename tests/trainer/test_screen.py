import json

import numpy as np
import pytest
from safetensors import safe_open

from lynx.datasets import open_dataset
from lynx.simulator import simulate
from lynx.waves.screen.networks import KIND, WEIGHTS
from tests.datasets.layouts import write_ptbxl, write_record
from trainer.cli import main
from trainer.screen import made_faults, measure
from trainer.screen.fit import Lessons
from trainer.screen.remix import SAMPLES, remixed
from trainer.screen.strips import training_entries

EXAMS = [
    (1, "SR NORM", {}),
    (2, "SR PVC", {"ectopic": "ventricular", "heart_rate_bpm": 60}),
    (3, "AFIB", {"rhythm": "AF"}),
    (4, "SR WPW", {"conduction": "pre_excitation"}),
    (5, "3AVB", {"rhythm": "complete_block"}),
    (9, "SR NORM", {}),
    (9, "2AVB", {"rhythm": "2:1_block"}),
    (10, "SR CLBBB", {"conduction": "LBBB"}),
    (10, "SBRAD", {"rhythm": "2:1_block"}),  # a block that its statement missed
]


@pytest.fixture(scope="module")
def ptbxl(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ptbxl")
    rows = [
        {"ecg_id": k, "strat_fold": fold, "scp_codes": dict.fromkeys(codes.split(), 0.0)}
        for k, (fold, codes, _) in enumerate(EXAMS, 1)
    ]
    for row, (*_, settings) in zip(write_ptbxl(folder, rows), EXAMS, strict=True):
        write_record(folder / row["filename_lr"], simulate(**settings, fs=100).exam.signal, 100)
    return folder


def training_record(path):
    with safe_open(path, "pt") as file:
        return json.loads(file.metadata()[KIND])["training"]


def test_a_remixed_example_has_a_wave_where_its_targets_say(ptbxl, tmp_path):
    entries = training_entries(open_dataset(ptbxl))
    assert {entry.fold for entry in entries} == {1, 2, 3, 4, 5}
    parts, rng = Lessons.of(entries, tmp_path, 0).parts, np.random.default_rng(0)
    examples = [remixed(parts, rng) for _ in range(150)]
    assert {(one.atria, one.block) for one in examples} == {
        ("p_waves", True), ("p_waves", False), ("flutter", False), ("fibrillation", False), ("none", False),
    }  # fmt: skip
    for one in examples:
        size = np.linalg.norm(one.slope, axis=0)
        assert size.take(one.r[:, None] + np.arange(-15, 16), mode="clip").max(axis=1).min() > np.median(size)
        assert (one.atria == "p_waves") == bool(len(one.p))
        if one.block and len(one.r) < 8:
            p = one.p[(one.p > 20) & (one.p < SAMPLES - 20)].astype(int)
            assert np.median(size[p[:, None] + np.arange(-15, 16)].max(axis=1)) > np.percentile(size, 40)


def test_the_command_trains_records_its_splits_and_overwrites_nothing_else(ptbxl, tmp_path, monkeypatch):
    monkeypatch.setattr(measure, "FAULTS", {})
    weights, other = tmp_path / "screen.safetensors", tmp_path / "notes.txt"
    assert main(["screen", str(ptbxl), "-o", str(weights), "--steps", "10"]) == 0
    assert training_record(weights)["trained_folds"] == list(range(1, 9))
    other.write_text("mine")
    assert main(["screen", str(ptbxl), "-o", str(other)]) == 1
    assert other.read_text() == "mine"


def test_the_command_counts_hits_and_unstated_alerts(ptbxl, tmp_path, capsys):
    assert main(["screen", str(ptbxl), "--sheet", str(tmp_path / "sheet.pdf")]) == 0
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in capsys.readouterr().out.splitlines()]
    assert ["Fold 9", "1", "1 (100%)", "1 (100%)"] in [row[1:5] for row in rows]
    assert ["Fold 10", "2", "1 (50.0%)"] in [row[:3] for row in rows]
    assert [row[2] for row in rows if row and row[0] in made_faults.FAULTS].count("1 of 1") >= 7
    assert (tmp_path / "sheet.pdf").read_bytes().startswith(b"%PDF")


def test_the_shipped_weights_say_where_they_came_from():
    record = training_record(WEIGHTS)
    assert record["commit"] and max(record["trained_folds"]) < min(record["validation_folds"])
