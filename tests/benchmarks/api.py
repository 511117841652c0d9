"""The Python API beside the stock baseline, on a first visit: every timing starts from a new `Case`."""

import itertools
import time
import warnings
from collections import defaultdict
from dataclasses import replace
from functools import partial

import numpy as np
import torch

import lynx
from lynx.graph.batch import collate
from lynx.graph.edges import connect
from lynx.graph.nodes import find_nodes, prepare_strip
from lynx.graph.settings import PREPROCESSING, Preprocessing
from lynx.model.config import NETWORKS
from lynx.model.loading import load_model
from lynx.model.network import Network
from trainer.learner import label_loss

RATE_BPM = 53
STATES = [state for size in range(4) for state in itertools.combinations(("PR", "QRS", "T"), size)]
TARGETS = {"open": 4, "rate": 5, "deletion": 3, "gradients": 3, "graphs": 10, "train step": 1.5}


def elapsed_ms(work):
    start = time.perf_counter()
    work()
    return 1e3 * (time.perf_counter() - start)


def opened(exam):
    case = lynx.analyze(exam)
    case.score(), case.measurements, case.quality
    return case


def unscored(exam):
    """Like the baseline's beats before its eight states: delineated, with the intact graph."""
    case = lynx.analyze(exam)
    case.strip, case.graph()
    return case


def score_states(case):
    return [case.score(lynx.Probe(delete=state)) for state in STATES]


def our_graph(exam, settings=PREPROCESSING["compact"], topology="visibility"):
    return connect(find_nodes(prepare_strip(exam, settings), settings), topology)


def our_work(exam, network):
    case, batch = opened(exam), collate([our_graph(exam, PREPROCESSING["paper"])], "normalised")
    label = max(lynx.LABELS, key=case.score().logits.get)
    return {
        "open": lambda: opened(exam),
        "rate": lambda: case.score(lynx.Probe(heart_rate=RATE_BPM)),
        "deletion": partial(unscored(exam).region_shapley, label),
        "deletion, one by one": partial(score_states, unscored(exam)),
        "gradients": lambda: case.attribution(label),
        "graphs": lambda: our_graph(exam),
        "train step": lambda: label_loss(network(batch), torch.zeros(1, 6)).backward(),
        "leads": lambda: case.score(lynx.Probe(leads={"II", "V1"})),
        "lead game": lambda: case.lead_shapley(label),
    }


def stock_work(exam, model, stock):
    def graphs():
        leads = stock.preprocess(exam.signal, int(exam.fs))
        return leads, stock.build_exam(leads)

    beats = stock.delineate(*graphs())
    batch = stock.collate(beats)
    return {
        "open": lambda: stock.rescore(model, stock.delineate(*graphs())),
        "rate": lambda: stock.rate_change(model, beats, RATE_BPM),
        "deletion": lambda: stock.deletion_states(model, beats),
        "deletion, one by one": lambda: stock.deletion_states(model, beats),
        "gradients": lambda: stock.integrated_gradients(model, beats),
        "graphs": graphs,
        "train step": lambda: stock.train_step(model, batch),
        "lead game": lambda: stock.lead_game(model, beats),
    }


def compare(exams, stock):
    """Median ms by work: {"ours": ..., "stock": ...}. The first exam also warms up, untimed."""
    warnings.simplefilter("ignore")
    network, model = Network(NETWORKS["paper"]).eval(), stock.Lynx().eval()
    times_ms = defaultdict(lambda: defaultdict(list))
    for exam in [exams[0], *exams]:
        for side, works in (("ours", our_work(exam, network)), ("stock", stock_work(exam, model, stock))):
            for name, work in works.items():
                times_ms[name][side].append(elapsed_ms(work))
    return {name: {side: np.median(ms[1:]) for side, ms in sides.items()} for name, sides in times_ms.items()}


def build_times_ms(exams):
    """From the signal to nodes and edges, for each of the design comparisons."""
    designs = {kind: (Preprocessing(nodes=kind), "visibility") for kind in ("turning", "uniform", "all")}
    designs |= {"chain": (Preprocessing(), "chain"), "paper": (PREPROCESSING["paper"], "visibility")}
    return {
        name: round(np.median([elapsed_ms(partial(our_graph, exam, *design)) for exam in exams]).item(), 1)
        for name, design in designs.items()
    }


def largest_difference_from_pyg(exams):
    """In logits, between the shipped model's CPU layers and plain PyG."""
    shipped = load_model()
    plain = replace(shipped, networks=tuple(network.on("pyg") for network in shipped.networks))
    logits = [[lynx.analyze(exam, model).score().seed_logits for exam in exams] for model in (shipped, plain)]
    return np.abs(np.subtract(*logits)).max()
