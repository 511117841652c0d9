import json
from pathlib import Path

import pytest
import safetensors.torch
import torch

import lynx
from lynx.graph.settings import PREPROCESSING
from lynx.model import checkpoint
from lynx.model.config import NETWORKS
from lynx.model.ensemble import GraphModel
from lynx.model.network import Network
from lynx.readers import example_exam
from lynx.simulator import simulate


def saved(path, preset="compact"):
    torch.manual_seed(0)
    networks = tuple(Network(NETWORKS[preset]).eval() for _ in range(2))
    model = GraphModel(networks, PREPROCESSING[preset], (0.0, 0.5), {"note": "random weights"})
    checkpoint.save_model(model, path)
    return model


@pytest.mark.parametrize("preset", NETWORKS)
def test_a_checkpoint_brings_its_own_network_and_preprocessing(tmp_path, preset):
    model, exam = saved(tmp_path / "m.safetensors", preset), simulate().exam
    case = lynx.analyze(exam, model=tmp_path / "m.safetensors")
    assert (case.model.config, case.model.preprocessing) == (NETWORKS[preset], PREPROCESSING[preset])
    assert case.score().logits == pytest.approx(lynx.analyze(exam, model).score().logits, abs=1e-6)


@pytest.mark.parametrize("preset", NETWORKS)
def test_a_version_1_checkpoint_gives_the_logits_that_it_gave_when_saved(preset):
    """Tiny random networks. Never write them again: they stand for the files that users keep."""
    model = checkpoint.load_checkpoint(Path(__file__).parent / "version1" / f"{preset}.safetensors")
    logits = lynx.analyze(example_exam(), model).score().seed_logits[0]
    assert logits == pytest.approx(model.training["example_logits"], abs=1e-3)


def test_a_newer_format_is_refused_by_name(tmp_path):
    metadata = {checkpoint.METADATA_KEY: json.dumps({"format_version": checkpoint.FORMAT_VERSION + 1})}
    safetensors.torch.save_file({"x": torch.zeros(1)}, tmp_path / "m", metadata)
    with pytest.raises(lynx.LynxError, match="newer"):
        checkpoint.load_checkpoint(tmp_path / "m")


DAMAGE = {
    "empty": lambda content: b"",
    "truncated": lambda content: content[:-1000],
    "one weight changed": lambda content: content[:-999] + bytes([content[-999] ^ 1]) + content[-998:],
    "a setting changed": lambda content: content.replace(b"shared", b"sharet"),
    "text": lambda content: b"not a checkpoint",
    "another model": lambda content: safetensors.torch.save({"x": torch.zeros(1)}),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_checkpoint_never_scores(tmp_path, damage):
    path = tmp_path / "m.safetensors"
    saved(path)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(lynx.LynxError, match="damaged"):
        checkpoint.load_checkpoint(path)


def test_a_pickle_is_not_opened(tmp_path):
    torch.save({"x": 1}, tmp_path / "m.pt")
    with pytest.raises(lynx.LynxError, match="not a LYNX checkpoint"):
        checkpoint.load_checkpoint(tmp_path / "m.pt")
