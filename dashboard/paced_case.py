"""A case whose audits pause between their steps. It imports torch, which pacing.py must not."""

from __future__ import annotations

from dashboard import pacing
from lynx.case import Case
from lynx.model.ensemble import Scores
from lynx.probes.probe import Probe


class PacedCase(Case):
    def pause(self) -> None:
        pacing.between_steps()

    def score(self, probe: Probe | None = None) -> Scores:
        if probe is not None:
            self.pause()
        with pacing.auditing(None):  # a slider that asks for this very probe would wait out a pause
            return super().score(probe)
