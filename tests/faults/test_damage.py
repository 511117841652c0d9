"""One wrong byte anywhere is refused by name, or changes nothing."""

import random
import shutil

import torch

from lynx.errors import LynxError
from lynx.model.checkpoint import SHIPPED, load_checkpoint
from tests.trainer.made_up import SMALL
from trainer.cli import main
from trainer.store import Store

HEAD_BYTES = 3000  # where each format keeps its settings and structure


def damaged(path, places):
    """Writes the file with one byte changed, at `places` places in turn, half of them in its head."""
    sound, rng = path.read_bytes(), random.Random(0)
    for number in range(places):
        at = rng.randrange(HEAD_BYTES if number % 2 else len(sound))
        path.write_bytes(sound[:at] + bytes([sound[at] ^ 1 << rng.randrange(8)]) + sound[at + 1 :])
        yield


def assert_refused_or_unchanged(path, places, content):
    sound, refused = content(), 0
    for _ in damaged(path, places):
        try:
            assert content() == sound
        except LynxError as error:
            assert path.name in str(error)
            refused += 1
    assert refused > places / 2


def test_a_graph_store(built, tmp_path):
    def content():
        opened = Store([tmp_path])
        amplitudes = [opened.nodes(row).amplitude.tobytes() for row in range(len(opened))]
        return opened.metadata, opened.table.tobytes(), amplitudes

    part = min(built.glob("*.h5"))
    assert_refused_or_unchanged(tmp_path / shutil.copy(part, tmp_path), 400, content)


def test_a_checkpoint(tmp_path):
    copies = (tmp_path / str(number) / SHIPPED.name for number in range(1000))

    def content():
        (copy := next(copies)).parent.mkdir()  # a new path, since a loaded model is kept
        model = load_checkpoint(shutil.copy(tmp_path / SHIPPED.name, copy))
        weights = [torch.cat([t.flatten() for t in net.state_dict().values()]) for net in model.networks]
        return model.config, model.preprocessing, torch.cat(weights).numpy().tobytes()

    assert_refused_or_unchanged(tmp_path / shutil.copy(SHIPPED, tmp_path), 50, content)


def test_a_training_runs_state(built, tmp_path, capsys):
    def content():
        if main(["fit", str(built), "-o", str(tmp_path), *SMALL, "epochs=1", "calibrate=false"]):
            raise LynxError(capsys.readouterr().err)
        return (tmp_path / "model.safetensors").read_bytes()

    content()
    assert_refused_or_unchanged(tmp_path / "seed0" / "state.pt", 20, content)
