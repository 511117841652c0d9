"""A result as rows of text. Its owner words it once; the terminal, the page and the PDF only lay it out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import fill


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]  # the first heads the rows' names
    rows: Sequence[Sequence[str]]
    note: str = ""
    strong: frozenset[tuple[int, int]] = frozenset()  # (row, column) of the cells that stand out: the calls

    def split(self, most_columns: int) -> list[Table]:
        """Tables of at most that many columns beside the rows' names. The note follows the last."""
        starts = range(1, max(len(self.columns), 2), most_columns)
        return [
            Table(
                self.title if start == 1 else f"{self.title} (continued)",
                [self.columns[0], *self.columns[start : start + most_columns]],
                [[row[0], *row[start : start + most_columns]] for row in self.rows],
                self.note if start == starts[-1] else "",
                frozenset((r, c - start + 1) for r, c in self.strong if start <= c < start + most_columns),
            )
            for start in starts
        ]

    def __str__(self) -> str:
        lines = [self.columns, *self.rows]
        first, *others = (max(map(len, column)) for column in zip(*lines, strict=True))
        body = [
            f"  {name:<{first}}"
            + "".join(f"  {cell:>{max(width, 10)}}" for cell, width in zip(cells, others, strict=True))
            for name, *cells in lines
        ]
        return "\n".join(filter(None, [self.title, *body, fill(self.note, 110)]))
