"""Scores of a tracing under probes. Every audit is built from these, and each is computed once."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from lynx.audit.seeds import Record, score_record
from lynx.audit.tables import score_table
from lynx.errors import CannotScore, InfeasibleProbe
from lynx.labels import Labels
from lynx.model.interface import Model, Scores
from lynx.probes.edited import Edited
from lynx.probes.probe import INTACT, Probe
from lynx.support.jobs import pause
from lynx.table import Table
from lynx.waves.tracing import Tracing

BATCH = 8
Key = TypeVar("Key")
Result = TypeVar("Result")
Settings = ParamSpec("Settings")


def remembered(
    audit: Callable[Concatenate[Tracing, Model, Settings], Result],
) -> Callable[Concatenate[Tracing, Model, Settings], Result]:
    """Keeps an audit's result with its tracing."""

    @wraps(audit)
    def once(tracing: Tracing, model: Model, /, *args: Any, **kwargs: Any) -> Result:
        key = audit, model, args, tuple(kwargs.items())
        return tracing.cache.kept(key, lambda: audit(tracing, model, *args, **kwargs))

    return once


@dataclass(frozen=True, eq=False)
class Trial:
    """An edit's scores, or why it could not be made."""

    scores: Scores | None
    infeasible: str | None = None

    def to_dict(self, label: str) -> Record:
        scores = self.scores and score_record(self.scores.seed_logits[:, self.scores.labels.index(label)])
        return {"score": scores, "infeasible": self.infeasible}


@dataclass(frozen=True, eq=False)
class Trials(Mapping[Key, Trial]):
    """The trials of one test, by key."""

    title: str
    labels: Labels
    trials: dict[Key, Trial]
    names: Mapping[Key, str]

    def __getitem__(self, key: Key) -> Trial:
        return self.trials[key]

    def __iter__(self) -> Iterator[Key]:
        return iter(self.trials)

    def __len__(self) -> int:
        return len(self.trials)

    def withdrawing(self, label: str) -> list[Key]:
        """The trials that leave the label under its threshold."""
        return [key for key, it in self.items() if it.scores and label not in it.scores.over_threshold]

    def tables(self, label: str | None = None) -> list[Table]:
        rows = ((self.names[key], it.scores.seed_logits if it.scores else None) for key, it in self.items())
        return [score_table(self.title, self.labels, rows, label)]

    def to_dict(self, label: str) -> Record:
        return {str(key): {"description": self.names[key], **it.to_dict(label)} for key, it in self.items()}


@remembered
def refusal(tracing: Tracing, model: Model) -> str | None:
    """Why the exam cannot be scored, or None."""
    return tracing.refusal or model.refusal(Edited(tracing))


@remembered
def intact(tracing: Tracing, model: Model) -> Scores:
    """Scored alone, so that not even its last digits depend on what was asked first."""
    if reason := refusal(tracing, model):
        raise CannotScore(reason)
    ruled_out = {
        label: alert.text
        for alert in reversed(tracing.alerts)
        for label in model.labels
        if alert.rules_out(label)
    }
    return Scores(model.logits([Edited(tracing)])[0], model.labels, ruled_out)


def score(tracing: Tracing, model: Model, probe: Probe = INTACT) -> Scores:
    """Raises `CannotScore` for a poor signal and `InfeasibleProbe` for an edit that cannot be made."""
    (trial,) = _try_batch(intact(tracing, model), model, [Edited(tracing, probe)], tracing)
    if trial.scores is None:
        raise InfeasibleProbe(trial.infeasible)
    return trial.scores


def try_probes(tracing: Tracing, model: Model, probes: Iterable[Probe]) -> list[Trial]:
    return try_edits(tracing, model, [Edited(tracing, probe) for probe in probes])


def try_edits(tracing: Tracing, model: Model, edits: Sequence[Edited]) -> list[Trial]:
    """The edits may be of a changed copy of `tracing`. What is ruled out is still decided by the original."""
    recorded, trials = intact(tracing, model), []
    for first in range(0, len(edits), BATCH):
        batch = edits[first : first + BATCH]
        if any(edit.tracing.cache.small.get((model, edit.key)) is None for edit in batch):
            pause()
        trials += _try_batch(recorded, model, batch, tracing)
    return trials


def _try_batch(recorded: Scores, model: Model, edits: Sequence[Edited], original: Tracing) -> list[Trial]:
    found = {edit: edit.tracing.cache.small.get((model, edit.key)) for edit in edits}
    fresh = [edit for edit, trial in found.items() if trial is None]
    for edit in fresh:
        if edit.probe.is_empty and edit.patch is None and edit.tracing is original:
            found[edit] = Trial(recorded)
        elif reason := _infeasible(model, edit):
            found[edit] = Trial(None, reason)
    if feasible := [edit for edit in fresh if found[edit] is None]:
        for edit, logits in zip(feasible, model.logits(feasible), strict=True):
            found[edit] = Trial(recorded.with_logits(logits))
    return [edit.tracing.cache.small.put((model, edit.key), found[edit]) for edit in edits]


def _infeasible(model: Model, edit: Edited) -> str | None:
    try:
        if edit.changes_signal:
            edit.strip  # noqa: B018 (making it is the test)
        return model.refusal(edit)
    except InfeasibleProbe as error:
        return str(error)
