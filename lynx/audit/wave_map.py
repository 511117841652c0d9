"""A map on the trace without gradients: each part of the cycle, in each lead, is made normal in turn."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lynx.audit.scoring import remembered, score, try_edits
from lynx.audit.seeds import Record
from lynx.errors import InfeasibleProbe
from lynx.exam import LEADS
from lynx.labels import Labels
from lynx.model.interface import Model
from lynx.probes.edited import Edited
from lynx.probes.normal import PARTS, locate
from lynx.probes.probe import INTACT, Probe
from lynx.table import Table
from lynx.waves.tracing import Tracing

CAPTION = (
    "How far the logit falls when one part of every beat, in one lead, is given a normal shape. Durations "
    "are kept, so a call that rests on an interval or on the rhythm may show nothing."
)


@dataclass(frozen=True, eq=False)
class WaveMap:
    labels: Labels
    falls: np.ndarray  # (12, parts, labels) in logits; zero in a lead that is not scored
    part_of_sample: np.ndarray  # (samples,) of the edited strip: an index into `PARTS`, or -1
    caption: str = CAPTION

    def on_samples(self, label: str) -> np.ndarray:
        """(12, samples) at 300 Hz: the fall of the part that each sample lies in."""
        return self.falls[:, self.part_of_sample, self.labels.index(label)] * (self.part_of_sample >= 0)

    def tables(self, label: str) -> list[Table]:
        rows = [
            [lead, *(f"{fall:+z.2f}" for fall in falls.values())]
            for lead, falls in self.to_dict(label).items()
        ]
        return [
            Table(f"Map of {self.labels[label].in_sentence}, in logits", ["", *PARTS], rows, self.caption)
        ]

    def to_dict(self, label: str) -> Record:
        falls = self.falls[..., self.labels.index(label)].tolist()
        return {lead: dict(zip(PARTS, own, strict=True)) for lead, own in zip(LEADS, falls, strict=True)}


@remembered
def wave_map(tracing: Tracing, model: Model, probe: Probe = INTACT) -> WaveMap:
    before, edit = score(tracing, model, probe).seed_logits, Edited(tracing, probe)
    try:
        parts, _ = locate(edit.strip, np.arange(edit.strip.mv.shape[1]))
    except InfeasibleProbe as error:
        raise InfeasibleProbe("The waves could not be delineated, so they cannot be mapped.") from error
    leads = np.flatnonzero(model.scored_leads(edit)).tolist()
    patches = [(lead, part) for lead in leads for part in range(len(PARTS)) if part in parts]
    trials = try_edits(tracing, model, [Edited(tracing, probe, patch) for patch in patches])
    falls = np.zeros((len(LEADS), len(PARTS), len(model.labels)))
    for patch, trial in zip(patches, trials, strict=True):
        if trial.scores:
            falls[patch] = (before - trial.scores.seed_logits).mean(0)
    return WaveMap(model.labels, falls, parts)
