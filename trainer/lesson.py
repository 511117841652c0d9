"""One exam as a store takes it: a strip, and all that is known of it."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from math import nan

import numpy as np

from lynx.datasets import Entry, harmonise
from lynx.datasets import statements as said
from lynx.labels import WIDE_QRS_MS
from lynx.waves.measurements import measure
from lynx.waves.strip import Strip
from trainer.auxiliary import statement_bits
from trainer.targets import AF, LBBB, RBBB

# As PTB-XL's reports put it, in English, German and Swedish.
REPORTED = {
    RBBB: re.compile("right bundle|rechtsschenkelblock|högersidigt skänkelblock", re.IGNORECASE),
    LBBB: re.compile("left bundle|linksschenkelblock|vänstersidigt skänkelblock", re.IGNORECASE),
}
WIDE_FOR_ANOTHER_REASON = {"WPW", "PACE"}


@dataclass(frozen=True)
class Lesson:
    """NaN is unknown."""

    strip: Strip
    strict: np.ndarray  # (labels,)
    labels: np.ndarray  # harmonised
    pr_ms: float  # only of P waves that are all conducted
    qrs_ms: float
    statements: int  # see trainer.auxiliary

    @classmethod
    def of(cls, entry: Entry, strip: Strip) -> Lesson:
        measured = measure(strip)
        labels, qrs_ms = harmonise(entry, measured), measured.qrs_ms or nan
        # A wide QRS that the report calls a block and the codes do not would teach the model to miss blocks.
        if entry.codes and qrs_ms >= WIDE_QRS_MS and not entry.codes & WIDE_FOR_ANOTHER_REASON:
            for label, words in REPORTED.items():
                if labels[label] == 0 and words.search(entry.report):
                    labels[label] = nan
        pr_ms = None if entry.codes & said.NOT_SINUS or labels[AF] == 1 else measured.pr_ms
        return cls(strip, entry.labels, labels, pr_ms or nan, qrs_ms, statement_bits(entry.codes))

    @property
    def sinus(self) -> bool:
        return not np.isnan(self.pr_ms)

    def relabelled(self, changed: dict[int, float]) -> Lesson:
        both = np.stack([self.strict, self.labels])
        both[:, list(changed)] = list(changed.values())
        return replace(self, strict=both[0], labels=both[1])
