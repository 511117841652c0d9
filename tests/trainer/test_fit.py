import os
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import lynx
from lynx.model.loading import load_model
from lynx.model.network import Network
from lynx.simulator import simulate
from tests.trainer.made_up import SMALL, build
from trainer import sampling
from trainer.calibration import platt_scaling
from trainer.cli import main
from trainer.learner import GraphFeeder, GraphLearner
from trainer.recipes import PRESETS, Recipe, with_settings
from trainer.store import EXAM, NO_FOLD, Store

NOT_FOR_FITTING = (
    *("charset_normalizer", "defusedxml", "edfio", "httpx", "indexed_gzip", "joblib", "matplotlib"),
    *("neurokit2", "pandas", "platformdirs", "plotly", "pydicom", "reportlab", "streamlit", "wfdb"),
    *("bs4", "tomli_w", "sierraecg", "starlette", "torch_geometric"),
)


@pytest.fixture(autouse=True)
def one_thread():
    """As in the processes that `start` makes: another thread count would sum in another order."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


def fit_arguments(store, run, *options):
    return ["fit", str(store), "-o", str(run), *options]


def fit(store, run, *options):
    assert main(fit_arguments(store, run, *options)) == 0
    return load_model(run / "model.safetensors")


def start(arguments, **environment):
    environment = os.environ | {"OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": "lo"} | environment
    hidden = f"import runpy, sys; sys.modules.update(dict.fromkeys({NOT_FOR_FITTING}))"
    script = f"{hidden}; runpy.run_module('trainer', run_name='__main__')"
    return subprocess.Popen([sys.executable, "-c", script, *arguments], env=environment)


def weights(model):
    return torch.nn.utils.parameters_to_vector(model.networks[0].parameters())


def test_training_learns_the_labels_and_draws_curves(built, tmp_path):
    model = fit(built, tmp_path, *SMALL, "epochs=25", "learning_rate=0.02")
    for settings, calls in [({"heart_rate_bpm": 42}, ["SB"]), ({"heart_rate_bpm": 130}, ["ST"]), ({}, [])]:
        assert lynx.analyze(simulate(**settings, seed=99).exam, model).score().calls == calls
    curves = EventAccumulator(str(tmp_path / "seed0")).Reload()
    losses = [point.value for point in curves.Scalars("validation/loss")]
    assert losses == pytest.approx([epoch["loss"] for epoch in model.training["seeds"][0]["history"]])


def test_a_run_that_diverges_says_so_and_saves_no_such_state(built, tmp_path, capsys):
    assert main(fit_arguments(built, tmp_path, *SMALL, "learning_rate=1e30")) == 1
    assert "diverged" in capsys.readouterr().err
    assert not list(tmp_path.rglob("*.pt"))


def test_two_processes_without_the_other_libraries_train_as_one_does(built, tmp_path):
    options = [*SMALL, "epochs=2", "crop=false", "optimizer=adamw", "positive_repeats=1", "calibrate=false"]
    arguments = fit_arguments(built, tmp_path / "two", *options, "--rendezvous", f"file://{tmp_path}/meet")
    processes = [start(arguments, RANK=str(rank), WORLD_SIZE="2") for rank in range(2)]
    assert [process.wait(240) for process in processes] == [0, 0]
    two, one = load_model(tmp_path / "two/model.safetensors"), fit(built, tmp_path / "one", *options)
    # Adam turns rounding noise in a near-zero gradient into a whole step, so a few weights do differ.
    untrained = fit(built, tmp_path / "none", *SMALL, "epochs=1", "learning_rate=0")
    apart, moved = ((weights(model) - weights(one)).abs().quantile(0.9) for model in (two, untrained))
    assert apart < 0.05 * moved


@pytest.mark.parametrize("preset", ["compact", "paper"])
def test_a_step_reads_no_value_back_from_its_device(built, preset):
    """A GPU would have to finish its queue first. The "meta" device has no values, so any read fails."""
    recipe = PRESETS[preset]
    batch, targets = GraphFeeder(Store([built]), recipe, recipe.network).examples(np.arange(2), None)
    learner = GraphLearner(Network(recipe.network, "pyg"), recipe).to("meta")
    learner(batch.to("meta"), {name: values.to("meta") for name, values in targets.items()}).backward()
    assert all(weight.grad is not None for weight in learner.parameters())


def test_loader_processes_give_the_same_weights(built, tmp_path):
    alone, fed = (fit(built, tmp_path / count, *SMALL, "epochs=2", "--loaders", count) for count in "01")
    assert torch.equal(weights(alone), weights(fed))


def test_a_damaged_part_is_named_from_a_loader_process(built, tmp_path, capsys):
    part = min(shutil.copytree(built, tmp_path / "store").glob("*.h5"))
    content = part.read_bytes()
    part.write_bytes(content[:-20_000] + bytes(100) + content[-19_900:])
    assert main(fit_arguments(tmp_path / "store", tmp_path / "run", *SMALL, "--loaders", "1")) == 1
    assert capsys.readouterr().err.splitlines()[-1].startswith(f"lynx-train: {part} is damaged")


def test_the_papers_recipe_is_two_commands(dataset, tmp_path):
    assert build(dataset, tmp_path / "store", "--preset", "paper") == 0
    options = ["--preset", "paper", "--seeds", "0", "--bf16", "--set", "epochs=1", "exams_per_epoch=4"]
    model = fit(tmp_path / "store", tmp_path / "run", *options)
    assert model.preprocessing.beats == "per_lead"
    case = lynx.analyze(simulate().exam, model)
    assert case.score(lynx.Probe(heart_rate=50, delete={"QRS"})).logits != case.score().logits


def test_training_stops_early_and_keeps_the_best_epoch(built, tmp_path):
    model = fit(built, tmp_path, *SMALL, "select=f1", "patience=2", "learning_rate=0", "epochs=9")
    (seed,) = model.training["seeds"]
    assert (seed["best_epoch"], seed["epoch"]) == (0, 3)


def test_fine_tuning_starts_from_each_shipped_seed(built, tmp_path):
    tuned = fit(built, tmp_path, "--preset", "finetune", "--set", "epochs=1", "calibrate=false")
    assert tuned.training["init_sha256"] == load_model().sha256
    assert 0 < (weights(tuned) - weights(load_model())).abs().max() < 0.01


def test_a_run_is_not_resumed_with_other_settings(built, tmp_path, capsys):
    before = fit(built, tmp_path, *SMALL, "epochs=1")
    assert main(fit_arguments(built, tmp_path, *SMALL, "epochs=2")) == 1
    assert "other data or settings" in capsys.readouterr().err
    assert load_model(tmp_path / "model.safetensors").sha256 == before.sha256


@pytest.mark.parametrize("setting", ["colour=red", "epochs=many", "epochs=0", "topology=ring", "width=50"])
def test_a_bad_setting_is_named(setting):
    with pytest.raises(lynx.LynxError, match=setting.partition("=")[0]):
        with_settings(Recipe(), [setting])


def table_of(seed, size=400):
    rng, table = np.random.default_rng(seed), np.zeros(size, EXAM)
    table["patient"] = rng.choice(rng.integers(2**63, size=size), size)
    table["fold"] = rng.choice([NO_FOLD, 1, 2, 9, 10], size, p=[0.5, 0.2, 0.2, 0.05, 0.05])
    table["augmented"] = rng.random(size) < 0.2
    table["strict"][:, 0] = rng.random(size) < 0.1
    return table


@given(st.integers(0, 10_000))
def test_no_patient_is_in_two_splits_and_copies_never_validate(seed):
    table = table_of(seed)
    train, validation = sampling.split(table, Recipe(validation_share=0.2), [1, 2], [9])
    patients = [set(table["patient"][rows]) for rows in (train, validation, table["fold"] == 10)]
    assert sum(map(len, patients)) == len(set.union(*patients))
    assert not table["augmented"][validation].any()


def test_the_papers_epoch_has_every_positive_and_fresh_negatives():
    table, recipe = table_of(0), replace(PRESETS["paper"], negatives_per_epoch=50)
    positives = set(np.flatnonzero(table["strict"][:, 0]))
    first, second = (sampling.epoch_rows(table, np.arange(len(table)), recipe, 0, epoch) for epoch in (0, 1))
    assert positives <= set(first) & set(second) and set(first) != set(second)
    assert len(first) == len(set(first)) == len(positives) + 50


def test_calibration_undoes_oversampling():
    rng = np.random.default_rng(0)
    true_logits = rng.normal(-4, 3, (20_000, 1))
    labels = (rng.random(true_logits.shape) < 1 / (1 + np.exp(-true_logits))).astype(float)
    scale, shift = platt_scaling(1.3 * true_logits + 2, labels)[:, 0]
    assert [1.3 * scale, 2 * scale + shift] == pytest.approx([1, 0], abs=0.08)
