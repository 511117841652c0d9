from dataclasses import replace

import numpy as np
import pytest
import torch

from lynx.graph.batch import collate
from lynx.graph.edges import connect
from lynx.graph.nodes import find_nodes, prepare_strip
from lynx.graph.settings import Preprocessing
from lynx.model.config import NETWORKS
from lynx.model.network import Network
from lynx.simulator import simulate

CONFIGS = {
    **NETWORKS,
    "chain": replace(NETWORKS["compact"], topology="chain"),
    "bidirectional": replace(NETWORKS["compact"], bidirectional=True),
    "no attributes": replace(NETWORKS["compact"], edge_attributes=False),
}


def graph_of(config, **settings):
    strip = prepare_strip(simulate(duration_s=4, **settings).exam, Preprocessing())
    return connect(find_nodes(strip, Preprocessing()), config.topology)


def network_of(config):
    torch.manual_seed(0)
    network = Network(config).eval()
    with torch.no_grad():  # so that no term hides behind an initial 0 or 1
        for parameter in network.parameters():
            parameter += 0.05 * torch.randn_like(parameter)
    return network


def test_the_papers_network_has_the_papers_parameters_less_its_unused_rows():
    assert sum(p.numel() for p in Network(NETWORKS["paper"]).parameters()) == 327_371 - 384


@pytest.mark.parametrize("config", CONFIGS.values(), ids=CONFIGS)
def test_the_cpu_layers_give_the_logits_and_gradients_of_plain_pyg(config):
    sparse = graph_of(config, rhythm="AF")
    sparse = connect(sparse.select(np.isin(np.arange(len(sparse.units)), [0, 20, 21, 22])), config.topology)
    results = []
    for backend in ("cpu", "pyg"):
        network = network_of(config).on(backend)
        batch = collate([graph_of(config), sparse], config.node_time)  # absent leads, and a lone beat
        logits = network(batch._replace(x=batch.x.requires_grad_()))
        weights = network.parameters()  # in one order, so that a run's optimizer resumes on either
        results.append([logits, *torch.autograd.grad(logits.square().sum(), [batch.x, *weights])])
    torch.testing.assert_close(results[0][0], results[1][0], atol=1e-5, rtol=0)
    for fused, plain in zip(*results, strict=True):
        assert (fused - plain).norm() <= 3e-3 * plain.norm() + 1e-6


@pytest.mark.parametrize("config", NETWORKS.values(), ids=NETWORKS)
def test_an_exam_scores_the_same_alone_and_in_a_batch(config):
    graphs = [graph_of(config, heart_rate_bpm=rate) for rate in (60, 90, 140)]
    graphs[1] = connect(graphs[1].select(np.isin(graphs[1].lead, [0, 11])))
    network = network_of(config)
    alone = torch.cat([network(collate([graph], config.node_time)) for graph in graphs])
    torch.testing.assert_close(network(collate(graphs, config.node_time)), alone, atol=1e-5, rtol=0)


def test_with_the_same_weights_the_papers_network_equals_the_baselines(baseline):
    config = NETWORKS["paper"]
    ours, theirs = network_of(config), baseline.Lynx().eval()
    names = {"gine_norms.": "norms.", "gat_norms.0": "norms.3", "gat_norms.1": "norms.4", "direction": "step"}
    names |= {"beat_pool": "lead_pool", "lead_gate": "lead_score"}
    weights = dict(ours.named_parameters())
    for old, new in names.items():
        weights = {name.replace(old, new): tensor for name, tensor in weights.items()}
    theirs.load_state_dict(weights)
    batch = collate([graph_of(config)], config.node_time)
    unit = torch.repeat_interleave(batch.node_start.diff())
    expected = theirs(batch.x, batch.edges, batch.edge_attr, unit, batch.slot)
    torch.testing.assert_close(ours(batch), expected, atol=1e-5, rtol=0)


def test_an_electrode_pop_gives_finite_logits():
    config = NETWORKS["compact"]
    graph = graph_of(config)
    graph.amplitude[50:52] = -60_000, 60_000
    assert network_of(config)(collate([graph], config.node_time)).isfinite().all()
