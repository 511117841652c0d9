import pytest
import torch

import lynx
from lynx.model.loading import load_model
from lynx.model.onnx_file import suggest
from lynx.model.resnet import ResNet, ResNetConfig
from lynx.simulator import simulate, teaching_cases
from trainer.cli import main

SMALL = ["first_width=8", "widths=16,16,16,16", "epochs=1", "batch_size=8"]


def test_the_layers_are_the_papers():
    network = ResNet(ResNetConfig())
    long = [m for m in network.modules() if isinstance(m, torch.nn.Conv1d) and m.kernel_size == (16,)]
    assert [m.out_channels for m in long] == [64] * 5 + [128] * 4
    assert [m.stride[0] for m in long] == [1] + [1, 4] * 4
    logits = network(torch.randn(2, 12, 4096))
    logits.sum().backward()
    assert logits.shape == (2, 6) and all(p.grad.any() for p in network.parameters())


def test_it_trains_in_the_same_loop_and_its_export_scores_as_it_does(built, tmp_path):
    checkpoint, description = tmp_path / "model.safetensors", tmp_path / "out" / "site.toml"
    fit = [
        "fit",
        str(built),
        "-o",
        str(tmp_path),
        "--preset",
        "resnet100",
        "--seeds",
        "0",
        "1",
        "--set",
        *SMALL,
    ]
    assert main(fit) == 0 and main(["export", str(checkpoint), "-o", str(description)]) == 0
    trained, exported = (lynx.analyze(simulate().exam, path) for path in (checkpoint, description))
    assert exported.score().logits == pytest.approx(trained.score().logits, abs=1e-3)
    assert trained.model.seeds == 2
    assert list(exported.model.training["validation_folds"].values()) == [[9]]
    assert suggest(description.with_suffix(".onnx"))["fs"] == 100
    assert b"site-packages" not in description.with_suffix(".onnx").read_bytes()


def test_the_shipped_one_is_small_untaught_and_calls_the_textbook_cases():
    model = load_model("ribeiro-resnet")
    assert model.path.with_suffix(".onnx").stat().st_size < 6e6 and not model.cautions and not model.taught
    assert model.training["trained_folds"] == {"ptbxl": [1, 2, 3, 4, 5, 6, 7, 8]}
    calls = {key: lynx.analyze(exam, model).score().over_threshold for key, exam in teaching_cases().items()}
    assert calls == {key: [key] if key in lynx.LABELS else [] for key in calls}
