"""Scores as text: a block for one exam, a row each for many. Both are drawn from the JSON result."""

import textwrap
from collections.abc import Sequence
from typing import Any

from lynx.audit.words import alert_lines, not_assessed, overview
from lynx.cli.messages import printable
from lynx.labels import Labels
from lynx.text import MEASUREMENTS

Result = dict[str, Any]

IN_ROWS = ("heart_rate_bpm", "pr_ms", "qrs_ms")
LONGEST_FILE_COLUMN = 60


def block(result: Result) -> str:
    intact, cart, measured = result.get("intact"), result["cart"], result["measurements"]
    scores = [["", "Score", "Intact" if intact else "", "", ""]]
    labels = _labels(result)
    for key, label in labels.items():
        was = label.percent(intact["probabilities"][key]) if intact else ""
        call = "CALLED" if key in result["calls"] else "WITHHELD" if key in result["withheld"] else ""
        rule = result["criteria"].get(key, {}).get("text", "")
        scores.append([label.name, label.percent(result["probabilities"][key]), was, call, rule])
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
            *_notes(result),
            *_statements(result),
        ],
        _aligned(scores),
        [
            overview(labels, result["calls"], result["withheld"]),
            *(f"Flag: {flag}" for flag in result["flags"]),
            *remarks,
        ],
        _aligned(measurements),
        [_closing(result)],
    ]
    return "\n\n".join(map("\n".join, paragraphs))


class Table:
    """Rows are printed as they come, so the columns' widths are fixed beforehand."""

    def __init__(self, files: Sequence[str]) -> None:
        self._file_width = min(LONGEST_FILE_COLUMN, max(len("File"), *map(len, files)))
        self._scored: Result | None = None
        self._widths: list[int] = []

    def row(self, result: Result) -> str:
        file = printable(result["file"])
        # The line before a row belongs to no other, since it names its file.
        if "error" in result:
            first = [f"{file}: {line}" for line in model_free(result)]
            return "\n".join([*first, f"{file:{self._file_width}}  ERROR: {result['error']}"])
        lines, labels = [], _labels(result)
        if self._scored is None:
            lines += [f"SIMULATED: {result['simulated']}"] if "simulated" in result else []
            names = [MEASUREMENTS[field].name for field in IN_ROWS]
            headings = [*(label.column for label in labels.values()), *names]
            self._widths = [max(len(heading), 4) + 2 for heading in headings]
            lines.append(self._line("File", "Window", headings, "Calls"))
        self._scored = result
        lines += [f"{file}: {line}" for line in alert_lines(result["alerts"])]
        lines += [f"{file}: Caution: {caution}" for caution in result["cautions"]]
        lines += [f"{file}: {line}" for line in _notes(result)]
        ours = [_number(result["measurements"][field]) for field in IN_ROWS]
        lines.append(
            self._line(file, result["window"], [*_percents(labels, result), *ours], _calls(labels, result))
        )
        if intact := result.get("intact"):
            lines.append(
                self._line(
                    "  intact", "", [*_percents(labels, intact), *[""] * len(IN_ROWS)], _calls(labels, intact)
                )
            )
        if cart := result["cart"]:
            lines.append(
                self._line("  cart", "", [*[""] * len(labels), *(_number(cart[f]) for f in IN_ROWS)], "")
            )
        lines += [f"  {line}" for line in _statements(result)]
        lines += [f"  Flag: {flag}" for flag in result["flags"]]
        return "\n".join(lines)

    def footer(self) -> str:
        key = "Rate is per minute; PR and QRS are in ms."
        return f"\n{key}\n{_closing(self._scored)}" if self._scored else ""

    def _line(self, file: str, window: str, numbers: list[str], calls: str) -> str:
        cells = "".join(number.rjust(width) for number, width in zip(numbers, self._widths, strict=True))
        return f"{file:{self._file_width}}  {window:17}{cells}  {calls}".rstrip()


def model_free(result: Result) -> list[str]:
    """What must be said even of an exam that cannot be scored. A note on its file may be the cause."""
    return [*alert_lines(result.get("alerts", ())), *_notes(result), *_statements(result)]


def _notes(result: Result) -> list[str]:
    return [f"Note: {note}" for note in result.get("notes", ())]


def _statements(result: Result) -> list[str]:
    return [f"The cart says: {printable(statement)}" for statement in result.get("cart_statements", ())]


def _warnings(result: Result) -> list[str]:
    simulated = [f"SIMULATED: {result['simulated']}"] if "simulated" in result else []
    return [
        *alert_lines(result["alerts"]),
        *simulated,
        *(f"Caution: {caution}" for caution in result["cautions"]),
    ]


def _labels(result: Result) -> Labels:
    return Labels(result["thresholds"], result["thresholds"])


def _percents(labels: Labels, scores: Result) -> list[str]:
    return [label.percent(scores["probabilities"][key]) for key, label in labels.items()]


def _calls(labels: Labels, scores: Result) -> str:
    withheld = [f"{labels[key].short} withheld" for key in scores["withheld"]]
    return ", ".join([*(labels[key].short for key in scores["calls"]), *withheld]) or "no call"


def _number(value: float | None, unit: str = "") -> str:
    return "-" if value is None else f"{value:z.0f}{' ' * unit.isalpha()}{unit}"


def _closing(result: Result) -> str:
    model = f"Model {printable(result['model']['name'])} ({result['model']['sha256'][:12]})"
    return textwrap.fill(f"{not_assessed(_labels(result))} {model}. For research use only.", 100)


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
