from unittest.mock import Mock

import numpy as np
import pytest
import torch

from lynx import LABELS, LEADS, Probe, analyze
from lynx.audit import attribution
from lynx.graph.nodes import in_regions
from lynx.simulator import simulate
from tests.audit.exams import case_of, exam_of
from tests.audit.models import random_model


# Without encodings the two rules are the same sum; with them, they converge on the same integral.
@pytest.mark.parametrize(("recipe", "steps", "error"), [("paper", 9, 1e-3), ("compact", 129, 0.05)])
@pytest.mark.parametrize("reference", ["zero", "median"])
def test_it_equals_captum_on_the_plain_network(reference, recipe, steps, error, monkeypatch):
    captum = pytest.importorskip("captum.attr")
    case = analyze(simulate(duration_s=5).exam, random_model(1, recipe))
    monkeypatch.setattr(attribution, "TOLERANCE", np.inf)  # the same points as Captum, and no more
    ours = case.attribution("RBBB", reference, steps=steps)
    (network,), batch = case.model.networks, case.model.batch([case.graph()])
    network = network.on("pyg")
    start = torch.tensor(case.model.node_medians) * (reference == "median")
    method = captum.IntegratedGradients(lambda x: network(batch._replace(x=x[0])))
    ends = batch.x[None], start.expand_as(batch.x)[None]
    theirs = method.attribute(
        *ends, LABELS.index("RBBB"), n_steps=steps, method="riemann_trapezoid", internal_batch_size=1
    )
    theirs = theirs[0].sum(1).numpy() * steps / (steps - 1)  # Captum's trapezoids are 1 / steps wide
    assert np.abs(ours.values - theirs).sum() < error * np.abs(theirs).sum()


@pytest.mark.parametrize(("kind", "label"), [("sinus", "1dAVb"), ("LBBB", "LBBB")])
def test_nodes_and_the_reference_add_up_to_the_logit(kind, label):
    case = analyze(exam_of(kind))
    with torch.inference_mode():  # as a caller may have it
        found = case.attribution(label)
    logit, rest = case.score().logits[label], found.reference_logits.mean()
    error = abs(found.values.sum() + rest - logit) / abs(logit - rest)
    assert found.completeness_error == pytest.approx(error, abs=1e-3) and error < 0.05
    assert found.unexplained_share == pytest.approx(abs(rest) / (abs(rest) + abs(logit - rest)), abs=1e-3)
    inside, sizes = in_regions(case.graph(), case.view().spans, {"QRS"}), np.abs(found.values)
    assert found.lift["QRS"].ensemble == pytest.approx(sizes[inside].sum() / sizes.sum() / inside.mean())
    assert abs(case.randomisation(label).correlation.ensemble) < 0.5


def test_under_a_probe_it_follows_that_graph_and_those_leads():
    case, probe = case_of("AF"), Probe(heart_rate=60, delete={"T"}, leads={"II"})
    found, graph = case.attribution("AF", probe=probe), case.graph(probe)
    assert set(graph.node_lead[found.values != 0]) == {LEADS.index("II")}
    assert found.seed_logits.mean() == pytest.approx(case.score(probe).logits["AF"], abs=1e-5)
    assert found.lift["PR"].ensemble is None


def test_steps_are_added_only_until_the_error_is_under_five_per_cent():
    found = analyze(exam_of("LBBB")).attribution("LBBB", steps=2)
    assert found.steps > 2 and max(found.completeness_errors.seeds) < 0.05
    assert found.steps < attribution.MOST_STEPS and f"{found.steps} steps" in found.caption


def test_it_gives_way_before_every_step_and_an_abandoned_one_is_not_kept():
    case = analyze(exam_of("slow"), random_model())
    case.pause = Mock(side_effect=[None, None, TimeoutError])
    with pytest.raises(TimeoutError):
        case.attribution("SB")
    case.pause = Mock()
    assert sum(case.attribution("SB").seed_steps) == case.pause.call_count
