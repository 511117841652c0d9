"""The delimiter and the cells of a line, for exams and for tables of labels alike."""

import csv
import re
from collections import Counter
from collections.abc import Iterable

HEAD_CHARS = 2000
LINE_END = re.compile(r"\r\n?|\n")
_SPACED_NAME = re.compile(r"(?<=lead) +| +(?=[(\[])|(?<=elapsed) +", re.IGNORECASE)


def find_delimiter(lines: Iterable[str]) -> str | None:
    """None stands for runs of spaces. Lines count by their digits, so that samples outvote titles."""
    votes: Counter[str | None] = Counter()
    for line in lines:
        votes[_delimiter(line[:HEAD_CHARS].strip(" "))] += sum(map(str.isdigit, line[:HEAD_CHARS]))
    return max(votes, key=votes.__getitem__, default=None)


def _delimiter(line: str) -> str | None:
    """A comma before a digit may be a decimal mark, so it separates only where nothing else does."""
    sure = re.sub(r'"[^"]*"|,(?=\d)', "", line)
    if (mark := max(";\t|,", key=sure.count)) in sure and mark != ",":
        return mark
    spaced = re.search(r"\d +[-+]?\d+(?![\d:])", line) and not re.search(r",.*\.|\..*,|,\S*,|\"", line)
    return "," if "," in line and not spaced else None


def split_cells(line: str, delimiter: str | None) -> list[str]:
    if delimiter is None:
        has_names = any(mark in line for mark in "([lL")
        return (_SPACED_NAME.sub("_", line[:HEAD_CHARS]) + line[HEAD_CHARS:] if has_names else line).split()
    if '"' in line:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return line.split(delimiter)
