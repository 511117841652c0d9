"""The weights here are random: these tests are about the path from files to figures, not about accuracy."""

import json

import numpy as np
import pandas as pd
import pytest
import torch

import lynx
from lynx.cohort import planning, results, scoring
from lynx.errors import LynxError
from lynx.graph.settings import Preprocessing
from lynx.labels import LABELS
from lynx.model.checkpoint import save_model
from lynx.model.config import NetworkConfig
from lynx.model.ensemble import GraphModel
from lynx.model.network import Network
from lynx.model.resnet import ResNet, ResNetConfig, save_resnet
from lynx.simulator import simulate
from lynx.support import workers
from tests.datasets.layouts import write_ptbxl, write_record
from trainer.cli import main

# fold, rate, statement
EXAMS = [
    (9, 44, "SR"),
    (9, 56, "SBRAD"),
    (9, 120, "STACH"),
    (9, 0, "STACH"),
    (9, None, "SR"),
    (1, 70, "SR"),
    (8, 70, "SR"),
]


def checkpoint(path, nodes="turning", filter="tapered", folds=(1,), **network):
    torch.manual_seed(0)
    networks = tuple(Network(NetworkConfig(width=8, hidden=8, gate=8, **network)) for _ in range(2))
    save_model(
        GraphModel(
            networks,
            Preprocessing(nodes=nodes, filter=filter),
            (0, 0),
            {"trained_folds": {"ptbxl": folds}, "validation_folds": {"ptbxl": [8]}},
        ),
        path,
    )
    return path


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    rows = [{"ecg_id": k, "strat_fold": f, "scp_codes": {code: 0}} for k, (f, _, code) in enumerate(EXAMS)]
    for row, (_, rate, _) in zip(write_ptbxl(folder, rows), EXAMS, strict=True):
        if rate is not None:
            signal = simulate(heart_rate_bpm=rate).exam.signal if rate else np.zeros((12, 5000))
            write_record(folder / row["filename_hr"], signal, 500)
    checkpoint(folder / "model.safetensors")
    return folder


def evaluate(site, out, *options, model=None):
    model = model or site / "model.safetensors"
    return main(
        ["evaluate", str(site), "--model", str(model), "-o", str(out), "--resamples=5", *map(str, options)]
    )


@pytest.fixture(scope="module")
def folder(site):
    assert evaluate(site, site / "out") == 0
    return site / "out"


def test_predictions_are_the_cases_and_training_and_validation_folds_are_left_out(site, folder):
    evaluation = results.load(folder)
    assert evaluation.about.folds == [9] and not evaluation.about.cautions
    assert list(evaluation.about.left_out.values()) == [1, 1]
    assert planning.for_model(site, site / "model.safetensors", [8]).about.seen
    for entry, probabilities in zip(evaluation.entries()[:3], evaluation.probabilities, strict=False):
        case = lynx.analyze(entry.read(), site / "model.safetensors")
        assert probabilities == pytest.approx(list(case.score().probabilities.values()), abs=1e-9)
    assert evaluation.exams.loc[2, "qrs_ms"] == case.measurements.qrs_ms
    slow = LABELS.index("SB")
    assert (
        evaluation.truth["strict"][:2, slow].tolist(),
        evaluation.truth["harmonised"][:2, slow].tolist(),
    ) == ([0, 1], [1, 0])


def test_refused_exams_are_listed_counted_and_have_no_score(folder):
    predictions = pd.read_csv(folder / "predictions.csv")[3:]
    assert predictions["refusal"].str.match("Cannot score|Unreadable").all()
    assert predictions[list(LABELS)].isna().all(axis=None)
    strict = json.loads((folder / "metrics.json").read_text(), parse_constant=pytest.fail)["strict"]
    counts = strict["counts"]["ST"]
    assert (strict["exams"], strict["scored"], counts["refused_positive"], counts["tp"] + counts["fn"]) == (
        5,
        3,
        1,
        1,
    )
    assert list(strict["by_seed"]) == ["1", "2"] and list(strict["by_age"]) == ["40-59"]
    assert strict["with_screen"]["counts"]["ST"] == counts
    assert "3 scored, 2 refused" in (folder / "metrics.md").read_text("utf-8")
    assert (folder / "curves_strict.png").read_bytes().startswith(b"\x89PNG")


def test_compare_reads_the_folder_and_agrees(folder, capsys):
    assert (
        main(["compare", "--truth", str(folder / "truth_strict.csv"), str(folder), "--json", "--resamples=5"])
        == 0
    )
    found = json.loads(capsys.readouterr().out)["out"]
    metrics = json.loads((folder / "metrics.json").read_text())["strict"]["metrics"]
    assert found["estimates"]["auroc"] == {label: row["auroc"] for label, row in metrics.items()}
    assert found["unanswered_positives"]["ST"] == 1


def test_training_exams_carry_a_caution_and_thresholds_their_source(site, folder, tmp_path, capsys):
    assert evaluate(site, tmp_path, "--folds", 1, "--thresholds-from", folder) == 0
    out = capsys.readouterr().out
    assert "overstate" in out and "fitted on PTB-XL, fold 9" in out


def test_mistakes_are_refused_before_scoring(site, folder, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(scoring, "evaluate", pytest.fail)
    (tmp_path / "predictions.csv").touch()
    for arguments, cause in [
        ((folder,), "already holds an evaluation"),
        ((tmp_path,), "holds other results"),
        ((tmp_path / "predictions.csv" / "out",), "Cannot write"),
        ((tmp_path / "new", "--folds", 9, 10), "no exam in fold 10"),
        ((tmp_path / "new", "--thresholds-from", folder), "other patients"),
    ]:
        assert evaluate(site, *arguments) == 1
        assert cause in capsys.readouterr().err


def test_a_resnet_is_judged_on_the_same_exams_and_labels(site, folder, tmp_path):
    save_resnet([ResNet(ResNetConfig(widths=(8,) * 4))], {}, tmp_path / "resnet")
    assert evaluate(site, tmp_path, "--folds", 9, model=tmp_path / "resnet") == 0
    theirs, ours = results.load(tmp_path), results.load(folder)
    np.testing.assert_equal((theirs.scored, theirs.truth), (ours.scored, ours.truth))
    assert theirs.exams["nodes"].isna().all() and np.isfinite(theirs.probabilities[:3]).all()


def test_a_design_comparison_has_its_own_graphs_and_the_same_truth(site, folder, tmp_path):
    path = checkpoint(tmp_path / "chain", "uniform", "paper", topology="chain")
    chain, ours = scoring.evaluate(planning.for_model(site, path)), results.load(folder)
    assert (chain.exams["edges"] < chain.exams["nodes"])[:3].all() and (
        ours.exams["edges"] > ours.exams["nodes"]
    )[:3].all()
    np.testing.assert_equal(
        (chain.truth, chain.exams["qrs_ms"].tolist()), (ours.truth, ours.exams["qrs_ms"].tolist())
    )


def test_workers_give_what_one_process_gives(site, folder, monkeypatch):
    monkeypatch.setattr(workers, "EXAMS_PER_WORKER", {"fork": 1, "spawn": 1})
    parallel = scoring.evaluate(planning.for_model(site, site / "model.safetensors"), workers=2)
    np.testing.assert_allclose(parallel.probabilities, results.load(folder).probabilities, atol=1e-6)


def test_a_checkpoint_replaced_midway_stops_the_run(site, tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "BATCH", 2)
    plan = planning.for_model(site, checkpoint(tmp_path / "best"))
    with pytest.raises(LynxError, match="has changed"):
        scoring.evaluate(plan, progress=lambda: checkpoint(tmp_path / "best", "uniform"))


def test_the_challenges_copy_of_ptbxl_never_passes_for_unseen(site, tmp_path):
    write_record(tmp_path / "HR00001", np.zeros((12, 50)), 500, comments=["#Dx: 426783006"])
    assert planning.for_model(tmp_path, site / "model.safetensors").about.cautions
    trained_on_copy = checkpoint(tmp_path / "copy.safetensors", folds=(0, 1))
    assert planning.for_model(site, trained_on_copy, [9]).about.cautions
