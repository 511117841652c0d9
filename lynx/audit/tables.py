"""An audit's table has a column for each label or, given one label, for the ensemble and each seed."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import numpy as np

from lynx.audit.seeds import PerSeed, per_seed
from lynx.labels import Label, Labels, sigmoid
from lynx.table import Table

T = TypeVar("T")
Rows = Iterable[tuple[str, np.ndarray | None]]  # a name, and (seeds, labels) logits if there are any


def tabulate(
    title: str,
    labels: Labels,
    rows: Sequence[tuple[str, Callable[[str], PerSeed[T]] | None]],
    label: str | None,
    cell: Callable[[Label, T], str],
    absent: str = "-",
    strong: Callable[[Label, T], bool] = lambda *_: False,
) -> Table:
    """Each row has a name, and a function that gives its value for a label."""
    columns: list[tuple[str, Label, int | None]] = [(each.column, each, None) for each in labels.values()]
    if label is not None:
        seeds = max((len(value(label).seeds) for _, value in rows if value), default=1)
        columns = [("Model", labels[label], None)]
        columns += [(f"Seed {seed + 1}", labels[label], seed) for seed in range(seeds) if seeds > 1]
    texts, marked = [], set()
    for row, (name, value) in enumerate(rows):
        values = [(each, value(each.key).of(seed)) for _, each, seed in columns] if value else []
        texts.append([name, *([cell(*found) for found in values] or [absent] * len(columns))])
        marked |= {(row, column) for column, found in enumerate(values, 1) if strong(*found)}
    return Table(title, ["", *(head for head, *_ in columns)], texts, strong=frozenset(marked))


def score_table(
    title: str, labels: Labels, rows: Rows, label: str | None, absent: str = "infeasible"
) -> Table:
    """Probabilities. Those over their threshold stand out."""
    return tabulate(
        title,
        labels,
        _by_label(labels, rows),
        label,
        lambda each, logit: each.percent(float(sigmoid(logit))),
        absent,
        lambda each, logit: bool(each.is_over(logit)),
    )


def logit_table(title: str, labels: Labels, rows: Rows, label: str | None, signed: bool = True) -> Table:
    style = "+z.2f" if signed else ".2f"
    return tabulate(title, labels, _by_label(labels, rows), label, lambda _, logit: format(logit, style))


def _by_label(labels: Labels, rows: Rows) -> list[tuple[str, Callable[[str], PerSeed[float]] | None]]:
    def column_of(logits: np.ndarray) -> Callable[[str], PerSeed[float]]:
        return lambda label: per_seed(float, logits[:, labels.index(label)])

    return [(name, None if it is None or np.isnan(it).any() else column_of(it)) for name, it in rows]
