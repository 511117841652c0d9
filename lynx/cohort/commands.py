"""The steps of `lynx validate` and `lynx-train evaluate`, with their progress in a terminal."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tqdm import tqdm

from lynx.cohort import disputes, planning, reasons, results, scoring
from lynx.cohort.evaluation import Evaluation, join_shards
from lynx.errors import LynxError

_SCORING_OPTIONS = ("model", "predictions", "folds", "fs", "shard", "labels", "id_column")


def source(args: Namespace) -> Evaluation | planning.Plan:
    """An evaluation that is already scored, whole or in shards; or the plan for a data set."""
    paths = args.dataset
    if not all(map(results.is_evaluation, paths)):
        if len(paths) > 1:
            stranger = next(path for path in paths if not results.is_evaluation(path))
            raise LynxError(
                f"Give one data set, or the finished folders of all its shards; {stranger} is not one."
            )
        return _plan(paths[0], args)
    if given := [name for name in _SCORING_OPTIONS if getattr(args, name)]:
        raise LynxError(
            f"{paths[0]} is already scored, so --{given[0].replace('_', '-')} needs its data set instead."
        )
    parts = [results.load(path) for path in paths]
    return join_shards(parts) if len(parts) > 1 or parts[0].about.shard else parts[0]


def _plan(path: Path, args: Namespace) -> planning.Plan:
    if args.predictions and args.model:
        raise LynxError("Give --model or --predictions, not both.")
    if args.predictions:
        plan = planning.for_table(
            path, args.predictions, args.folds, args.fs, args.id_column, args.labels or ()
        )
    elif args.labels or args.id_column:
        raise LynxError("--labels and --id-column describe a table, so they need --predictions.")
    else:
        plan = planning.for_model(path, args.model, args.folds, args.fs)
    return plan.shard(*args.shard) if args.shard else plan


@contextmanager
def scored(source: Evaluation | planning.Plan, folder: Path, workers: int | None) -> Iterator[Evaluation]:
    """Save it inside the block. Until that has ended well, `folder` keeps what a later run resumes from."""
    if isinstance(source, Evaluation):
        yield source
        return
    with scoring.journal_in(folder) as journal:
        with tqdm(total=len(source.rows), desc=source.about.exams_name, unit="exam", disable=None) as bar:
            evaluation = scoring.evaluate(source, workers, bar.update, journal)
        if not evaluation.about.shard:
            scoring.require_usable(evaluation)
        yield evaluation


def with_reference(evaluation: Evaluation, label_set: str, reviewed: bool) -> Evaluation:
    evaluation = evaluation.under(label_set)
    if not reviewed:
        return evaluation
    if not (after := disputes.reviewed(evaluation, disputes.concluded(evaluation))).review:
        raise LynxError("No blind review session has a conclusion on these exams; leave --reviewed out.")
    return after


def audited(evaluation: Evaluation, per_label: int, workers: int | None) -> reasons.Reasons | None:
    if evaluation.about.from_table:
        return None
    drawn = reasons.draw(evaluation, per_label)
    try:
        with tqdm(total=len(drawn), desc="Audits", unit="exam", disable=None) as bar:
            return reasons.audit(evaluation, drawn, workers, bar.update)
    except LynxError as error:
        raise LynxError(
            f"{error} The audits need the model and the signals; --no-audits leaves them out."
        ) from error
