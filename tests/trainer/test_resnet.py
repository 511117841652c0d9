import numpy as np
import pytest
import torch

from lynx.errors import LynxError
from lynx.exam import Exam
from lynx.model.checkpoint import load_model
from lynx.simulator import simulate
from trainer import resnet


def test_the_layers_are_the_papers():
    network = resnet.ResNet()
    long = [m for m in network.modules() if isinstance(m, torch.nn.Conv1d) and m.kernel_size == (16,)]
    assert [m.out_channels for m in long] == [64] * 5 + [128] * 4
    assert [m.stride[0] for m in long] == [1] + [1, 4] * 4
    logits = network(torch.randn(2, 12, 4096))
    logits.sum().backward()
    assert logits.shape == (2, 6) and all(p.grad.any() for p in network.parameters())


@pytest.mark.parametrize("fs", [300, 500])
def test_the_input_is_centred_mv_at_400_hz(fs):
    wave = np.sin(2 * np.pi * 3 * np.arange(7 * fs) / fs)
    signal = np.vstack([np.tile(wave, (11, 1)), wave * np.nan])
    prepared = resnet.prepare(Exam(signal, fs))
    assert prepared.shape == (12, 4096) and prepared.dtype == np.float32
    assert not prepared[11].any() and not prepared[:, :648].any() and not prepared[:, -648:].any()
    assert np.allclose(prepared[0, 648:-648], np.sin(2 * np.pi * 3 * np.arange(2800) / 400), atol=0.03)
    assert resnet.prepare(Exam(np.tile(signal, 3), fs)).shape == (12, 4096)


def test_a_checkpoint_scores_as_its_networks_did(tmp_path, monkeypatch):
    networks, exam, path = (
        [resnet.ResNet((8,) * 4) for _ in range(2)],
        simulate().exam,
        tmp_path / "r.safetensors",
    )
    signal = torch.from_numpy(resnet.prepare(exam))[None]
    networks[0](signal)  # moves the normalisation's running statistics
    resnet.save_resnet(networks, {}, path)
    expected = torch.cat([network.eval()(signal) for network in networks]).detach().numpy()
    assert resnet.is_resnet(path) and np.allclose(resnet.load_resnet(path).seed_logits(exam), expected)
    with pytest.raises(LynxError, match="not a LYNX checkpoint"):
        load_model(path)

    with monkeypatch.context() as patch:
        patch.setattr(resnet, "FORMAT_VERSION", 99)
        resnet.save_resnet(networks, {}, tmp_path / "newer")
    with pytest.raises(LynxError, match="newer"):
        resnet.load_resnet(tmp_path / "newer")
