"""What every kind of model must do, for the viewer, the audits and the reports to work on it."""

import numpy as np
import pytest
import torch

import lynx
from lynx.model.loading import load_model, save_thresholds
from lynx.model.resnet import ResNet, ResNetConfig, save_resnet
from lynx.probes.edited import Edited
from lynx.simulator import simulate
from lynx.support.workers import in_order
from lynx.waves.tracing import Tracing
from tests.model import made_up

PROBES = [
    lynx.Probe(heart_rate=45),
    lynx.Probe(heart_rate=120, pr_ms=130),
    lynx.Probe(qrs_ms=90),
    lynx.Probe(sequence="template"),
    lynx.Probe(delete={"QRS"}),
    lynx.Probe(normal={"QRS", "T"}),
    lynx.Probe(leads={"II", "V1"}),
]


def resnet_checkpoint(folder):
    torch.manual_seed(0)
    config = ResNetConfig(fs=100, samples=1024, kernel=5, first_width=4, widths=(4,) * 4)
    save_resnet([ResNet(config), ResNet(config)], {}, folder / "resnet.safetensors")
    return load_model(folder / "resnet.safetensors")


def other_thresholds(folder):
    save_thresholds(folder / "site.toml", load_model(), {"RBBB": 0.9})
    return load_model(folder / "site.toml")


KINDS = {
    "graph": lambda _: load_model(),
    "other thresholds": other_thresholds,
    "function": lambda _: made_up.function_model(),
    "onnx": lambda folder: load_model(made_up.write_model(folder)),
    "onnx, fixed batch": lambda folder: load_model(made_up.write_model(folder, batch=3)),
    "resnet checkpoint": resnet_checkpoint,
    "shipped resnet": lambda _: load_model("ribeiro-resnet"),
}


@pytest.fixture(scope="module", params=KINDS)
def model(request, tmp_path_factory):
    return KINDS[request.param](tmp_path_factory.mktemp("model"))


@pytest.fixture(scope="module")
def tracing():
    return Tracing(simulate(conduction="RBBB", seed=3).exam)


def test_it_has_a_name_labels_and_a_hash_of_its_file(model):
    assert model.name.strip() and 1 <= len(model.labels) <= 30
    assert len(model.sha256) == (64 if model.path else 0)
    assert model.path is None or load_model(model.path) is model


def test_a_score_is_finite_and_does_not_depend_on_its_batch(model, tracing):
    edits = [Edited(tracing, probe) for probe in [lynx.Probe(), *PROBES]]
    together = model.logits(edits)
    assert together.shape == (len(edits), model.seeds, len(model.labels)) and np.isfinite(together).all()
    np.testing.assert_allclose(together[::-1], [model.logits([edit])[0] for edit in edits[::-1]], atol=1e-3)


def test_every_probe_reaches_it_and_leaves_the_exam_alone(model, tracing):
    case, before = lynx.Case(tracing, model), tracing.exam.signal.copy()
    assert all(case.score(probe).logits != case.score().logits for probe in PROBES)
    np.testing.assert_array_equal(tracing.exam.signal, before)


def test_calls_follow_its_thresholds(model, tracing):
    scores = lynx.Case(tracing, model).score()
    over = [key for key, label in model.labels.items() if scores.probabilities[key] >= label.threshold]
    assert scores.over_threshold == over


def test_shapley_values_sum_to_what_they_share_out(model, tracing):
    case, label = lynx.Case(tracing, model), list(model.labels)[1]
    logit = case.score().logits[label]
    without_regions = case.score(lynx.Probe(**{model.region_probe: {"PR", "QRS", "T"}})).logits[label]
    assert sum(case.region_shapley(label).values()) == pytest.approx(logit - without_regions, abs=1e-3)
    without_leads = case.lead_game().logits[:, 0, 1].mean()
    assert sum(case.lead_shapley(label).values()) == pytest.approx(logit - without_leads, abs=1e-3)


def test_it_scores_a_short_exam_with_gaps_and_missing_leads_at_any_rate(model):
    signal = simulate(fs=257, duration_s=6).exam.signal.copy()
    signal[8:], signal[1, 100:110] = np.nan, np.nan
    case = lynx.analyze(lynx.Exam(signal, 257), model)
    assert np.isfinite(list(case.score().logits.values())).all()
    assert case.has_graph != ("model_lacks_leads" in [caution.code for caution in case.cautions])


def test_it_refuses_a_flat_line(model):
    with pytest.raises(lynx.CannotScore):
        lynx.analyze(lynx.Exam(np.zeros((12, 5000)), 500), model).score()


def logits_in_worker(path):
    torch.set_num_threads(1)
    return lynx.analyze(simulate().exam, path).score().logits


def test_a_worker_process_gives_the_same_scores(model):
    if model.path:
        (found,) = in_order(logits_in_worker, [model.path], 2)
        assert found == pytest.approx(lynx.analyze(simulate().exam, model).score().logits, abs=1e-4)
