import pytest

from lynx.model.loading import load_model
from trainer.cli import main

SETTINGS = ["width=16", "hidden=16", "gate=16", "batch_size=2", "epochs=2"]


def test_a_run_that_was_stopped_after_one_epoch_ends_as_the_unbroken_one_did(released):
    options = ["--device", "cpu", "--seeds", "0", "--set", *SETTINGS]
    assert main(["fit", str(released / "graph-store"), "-o", str(released / "run"), *options]) == 0
    resumed, unbroken = (
        load_model(folder / "model.safetensors").training["seeds"][0]
        for folder in (released / "run", released)
    )
    assert resumed["exams_seen"] == unbroken["exams_seen"]
    for ours, theirs in zip(resumed["history"], unbroken["history"], strict=True):
        assert ours["loss"] == pytest.approx(theirs["loss"], abs=1e-3)
