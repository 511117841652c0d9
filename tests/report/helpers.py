"""Small models, reviews and PDF readers for the report's tests."""

import io
from dataclasses import replace
from functools import cache

import numpy as np
import pdfplumber
import pypdfium2
import torch

import lynx
from lynx import report
from lynx.graph.settings import PREPROCESSING
from lynx.model.config import NetworkConfig
from lynx.model.ensemble import GraphModel
from lynx.model.network import Network
from lynx.review.names import Reader
from lynx.review.record import ABSENT, PRESENT, Assessment, Read, Review
from lynx.simulator import simulate

PT_PER_MM = 72 / 25.4
CALIPER = {
    "id": "a",
    "lead": "II",
    "rhythm": True,
    "start_s": 1.0,
    "end_s": 1.8,
    "start_mv": 0,
    "end_mv": 0.5,
}


@cache
def tiny_model(seeds=2):
    """Untrained and quick to audit. Its bias makes it call RBBB and nothing else."""
    torch.manual_seed(0)
    config = NetworkConfig(width=8, hidden=8, gate=8, beat_layers=1, lead_layers=1, evidence=False)
    networks = tuple(Network(config).eval().requires_grad_(False) for _ in range(seeds))
    for network in networks:
        network.head[-1].bias[:] = torch.tensor([2.0 if label == "RBBB" else -2.0 for label in lynx.LABELS])
    return GraphModel(networks, PREPROCESSING["compact"], (0.0, 0.5), name="tiny", sha256=str(seeds) * 64)


def constant_model(calls, labels=lynx.LABELS, **keys):
    """It gives 88% to the labels in `calls`, and 2% to the others."""
    logits = np.array([2.0 if label in calls else -4.0 for label in labels])
    return lynx.WaveformModel(
        lambda batch: np.tile(logits, (len(batch), 1)), labels=labels, fs=100, samples=500, **keys
    )


def unscorable(**fields):
    """A case that is quick to report, because three seconds are too few to audit."""
    return lynx.analyze(replace(simulate(duration_s=3, fs=100).exam, **fields), tiny_model())


def read(*present, **fields):
    return Read({label: PRESENT if label in present else ABSENT for label in lynx.LABELS}, **fields)


def signed(case, name, draft, role="reader", verified=False, model_sha256=None):
    seen = Assessment(model_sha256 or case.model.sha256, "tiny", None)
    return Review(name, role, draft).frozen("final", Reader(name, verified), case.exam.sha256, seen)


def page_texts(pdf):
    with pypdfium2.PdfDocument(pdf) as document:
        return [" ".join(page.get_textpage().get_text_range().split()) for page in document]


def texts_of(case, **options):
    return page_texts(report.build(case, **options).pdf)


def first_page(pdf):
    return pdfplumber.open(io.BytesIO(pdf), pages=[1]).pages[0]
