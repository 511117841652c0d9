"""Scores as text: a block for one exam, a row each for many. Both are drawn from the JSON result."""

import textwrap
from collections.abc import Sequence
from typing import Any

from lynx.audit.words import LABEL_NAMES, NOT_ASSESSED, SHORT_NAMES, percent, summary
from lynx.cli.messages import printable
from lynx.labels import LABELS
from lynx.text import MEASUREMENTS

Result = dict[str, Any]

IN_ROWS = ("heart_rate_bpm", "pr_ms", "qrs_ms")
HEADINGS = {label: label for label in LABELS} | {"SB": "Brady", "ST": "Tachy"}  # to a reader, ST is a segment
LONGEST_FILE_COLUMN = 60


def block(result: Result) -> str:
    intact, cart, measured = result.get("intact"), result["cart"], result["measurements"]
    scores = [["", "Score", "Intact" if intact else "", "", ""]]
    for label, name in LABEL_NAMES.items():
        was = percent(intact["probabilities"][label]) if intact else ""
        call = "CALLED" if label in result["calls"] else ""
        scores.append(
            [name, percent(result["probabilities"][label]), was, call, result["criteria"][label]["text"]]
        )
    measurements = [["", "Ours", "Cart" if cart else "", ""]]
    for field, (name, unit, cart_field) in MEASUREMENTS.items():
        if cart_field:
            theirs = _number(cart[cart_field], unit) if cart else ""
            why = measured["withheld"].get(field, "")
            measurements.append([name, _number(measured[field], unit), theirs, why])
    remarks = [c["note"] for c in result["criteria"].values() if c["note"] and c["met"] is not None]
    paragraphs = [
        [
            f"{printable(result['file'])}, {result['window']}",
            *_warnings(result),
            *(f"Note: {n}" for n in result["notes"]),
        ],
        _aligned(scores),
        [summary(result["calls"]), *(f"Flag: {flag}" for flag in result["flags"]), *remarks],
        _aligned(measurements),
        [_closing(result)],
    ]
    return "\n\n".join(map("\n".join, paragraphs))


class Table:
    """Rows are printed as they come, so the columns' widths are fixed beforehand."""

    def __init__(self, files: Sequence[str]) -> None:
        self._file_width = min(LONGEST_FILE_COLUMN, max(len("File"), *map(len, files)))
        self._scored: Result | None = None

    def row(self, result: Result) -> str:
        file = printable(result["file"])
        if "error" in result:
            return f"{file:{self._file_width}}  ERROR: {result['error']}"
        lines = []
        if self._scored is None:
            lines += [f"SIMULATED: {result['simulated']}"] if "simulated" in result else []
            names = [MEASUREMENTS[field].name for field in IN_ROWS]
            lines.append(self._line("File", "Window", [*HEADINGS.values(), *names], "Calls"))
        self._scored = result
        # The line before a row belongs to no other, since it names its file.
        lines += [f"{file}: Caution: {caution}" for caution in result["cautions"]]
        lines += [f"{file}: Note: {note}" for note in result["notes"]]
        ours = [_number(result["measurements"][field]) for field in IN_ROWS]
        lines.append(self._line(file, result["window"], [*_percents(result), *ours], _calls(result)))
        if intact := result.get("intact"):
            lines.append(
                self._line("  intact", "", [*_percents(intact), *[""] * len(IN_ROWS)], _calls(intact))
            )
        if cart := result["cart"]:
            lines.append(
                self._line("  cart", "", [*[""] * len(LABELS), *(_number(cart[f]) for f in IN_ROWS)], "")
            )
        lines += [f"  Flag: {flag}" for flag in result["flags"]]
        return "\n".join(lines)

    def footer(self) -> str:
        key = (
            "Brady and Tachy are sinus bradycardia and tachycardia. Rate is per minute; PR and QRS are in ms."
        )
        return f"\n{key}\n{_closing(self._scored)}" if self._scored else ""

    def _line(self, file: str, window: str, numbers: list[str], calls: str) -> str:
        return (
            f"{file:{self._file_width}}  {window:17}{''.join(f'{n:>6}' for n in numbers)}  {calls}".rstrip()
        )


def _warnings(result: Result) -> list[str]:
    simulated = [f"SIMULATED: {result['simulated']}"] if "simulated" in result else []
    return [*simulated, *(f"Caution: {caution}" for caution in result["cautions"])]


def _percents(scores: Result) -> list[str]:
    return [percent(scores["probabilities"][label]) for label in LABELS]


def _calls(scores: Result) -> str:
    return ", ".join(SHORT_NAMES[label] for label in scores["calls"]) or "none of the six"


def _number(value: float | None, unit: str = "") -> str:
    return "-" if value is None else f"{value:z.0f}{' ' * unit.isalpha()}{unit}"


def _closing(result: Result) -> str:
    model = f"Model {printable(result['model']['name'])} ({result['model']['sha256'][:12]})"
    return textwrap.fill(f"{NOT_ASSESSED} {model}. For research use only.", 100)


def _aligned(rows: list[list[str]]) -> list[str]:
    """The second and third columns are numbers; an empty column takes no room."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(
            cell.rjust(width) if number in (1, 2) else cell.ljust(width)
            for number, (cell, width) in enumerate(zip(row, widths, strict=True))
            if width
        ).rstrip()
        for row in rows
    ]
