"""Any function of a 12-lead waveform as a model."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from lynx.errors import LynxError
from lynx.exam import LEADS, Exam
from lynx.labels import Labels
from lynx.model.checks import as_logits, connect, first_line
from lynx.model.description import describe
from lynx.model.interface import Model
from lynx.probes.edited import Edited
from lynx.simulator import teaching_cases
from lynx.text import listing
from lynx.waves.quality import Caution
from lynx.waves.tracing import Tracing

MOST_IN_BATCH = 32


class WaveformModel(Model):
    """`predict` maps float32 (batch, leads, samples) to (batch, labels). The keys are a description's.

    It scores the example exams at once: a failure raises `LynxError`, and `cautions` holds any doubts.
    """

    def __init__(
        self,
        predict: Callable[[np.ndarray], Any],
        labels: Sequence[str],
        fs: float,
        samples: int,
        **keys: Any,
    ) -> None:
        if not callable(predict):
            raise LynxError(f"predict must be a function of a batch of ECGs; got {type(predict).__name__}.")
        self.description = describe({"labels": labels, "fs": fs, "samples": samples, **keys})
        self.labels = Labels(self.description.labels, self.description.thresholds)
        own_name = getattr(predict, "__name__", type(predict).__name__)
        self.name = self.description.name or (
            "Your model" if own_name in ("<lambda>", "predict") else own_name
        )
        self.sha256 = ""
        self.training = self.description.training.model_dump(exclude_defaults=True)
        self._predict = predict
        examples = np.stack([self.prepare(exam) for exam in teaching_cases().values()])
        self.cautions = connect(self._run, examples, self.description, self.name)

    def prepare(self, exam: Exam) -> np.ndarray:
        """The exam exactly as `predict` is given it."""
        return self.description.apply(exam.first_window().signal, exam.fs)

    def logits(self, edits: Sequence[Edited]) -> np.ndarray:
        parts = [np.empty((0, self.seeds, len(self.labels)))]
        for first in range(0, len(edits), MOST_IN_BATCH):
            batch = np.stack([self.prepare(edit.recorded()) for edit in edits[first : first + MOST_IN_BATCH]])
            parts.append(self.seed_logits(batch))
        return np.concatenate(parts)

    def seed_logits(self, batch: np.ndarray) -> np.ndarray:
        """(exams, seeds, labels), of prepared exams."""
        return as_logits(self._run(batch), len(batch), self.description, self.name)[:, None]

    def scored_leads(self, edit: Edited) -> np.ndarray:
        return super().scored_leads(edit) & np.isin(range(len(LEADS)), self.description.lead_rows)

    def cautions_for(self, tracing: Tracing) -> list[Caution]:
        exam, description, found = tracing.exam, self.description, {}
        if absent := [LEADS[row] for row in sorted(description.lead_rows) if not exam.present[row]]:
            found["model_lacks_leads"] = (
                f"{self.name} is given zeros for {listing(absent)}, which this recording lacks."
            )
        if not exam.calibrated and not description.scale:
            found["model_lacks_voltage"] = (
                f"{self.name} reads absolute voltages, and this recording's are not known."
            )
        if description.duration_s < 0.9 * exam.duration_s:
            found["model_sees_part"] = f"{self.name} sees only the first {description.duration_s:.3g} s."
        elif description.duration_s > 1.5 * exam.duration_s:
            found["model_sees_padding"] = (
                f"{self.name} takes {description.duration_s:.3g} s, of which only {exam.duration_s:.3g} s "
                "are ECG and the rest is padding."
            )
        return [*self.cautions, *(Caution(code, text) for code, text in found.items())]

    def _run(self, batch: np.ndarray) -> Any:
        try:
            return self._predict(batch)
        except LynxError:
            raise
        except Exception as error:  # the function is the user's, and may raise anything
            raise LynxError(
                f"{self.name} failed on an input of shape {batch.shape} with "
                f"{type(error).__name__}: {first_line(error)}."
            ) from error
