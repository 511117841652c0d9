"""A case whose audits pause between rescorings. It imports torch, which pacing.py must not."""

from __future__ import annotations

import numpy as np
from torch import Tensor

from dashboard import pacing
from lynx.audit.probe import Probe
from lynx.case import Case
from lynx.graph.edges import Graph
from lynx.model.ensemble import Scores


class PacedCase(Case):
    def score(self, probe: Probe | None = None) -> Scores:
        if probe is not None:
            pacing.before_rescoring()
        with pacing.auditing(False):  # a slider that asks for this very probe would wait out a pause
            return super().score(probe)

    def embed(self, graph: Graph) -> tuple[Tensor, np.ndarray]:
        pacing.before_rescoring()
        return super().embed(graph)
