"""The folder that `lynx-train audit` writes and the cohort page shows."""

from __future__ import annotations

import json
from pathlib import Path

from pydantic import BaseModel

from lynx.errors import LynxError

FORMAT_VERSION = 1
FILE = "audit.json"
FIGURES = {
    "regions.png": "Regional attribution and deletion",
    "rates.png": "Calls against the imposed heart rate",
    "leads.png": "Lead Shapley values",
}


class Cell(BaseModel):
    """A figure as it is shown, with the numbers behind it where they are defined."""

    text: str
    value: float | None = None
    low: float | None = None
    high: float | None = None
    hits: int | None = None
    verdicts: int | None = None


class Table(BaseModel):
    title: str
    note: str
    columns: list[str]
    rows: list[list[str | Cell]]

    def texts(self) -> list[list[str]]:
        return [[cell if isinstance(cell, str) else cell.text for cell in row] for row in self.rows]


class CohortAudit(BaseModel):
    format_version: int = FORMAT_VERSION
    exams_name: str
    model_name: str
    model_sha256: str
    method: str
    cautions: list[str]
    refused: dict[str, str]  # the reason, by exam
    tables: list[Table]
    figures: list[str]  # keys of FIGURES


def load(folder: Path) -> CohortAudit:
    try:
        content = json.loads((folder / FILE).read_bytes())
        if content["format_version"] > FORMAT_VERSION:
            raise LynxError(f"{folder / FILE} was written by a newer LYNX-ECG; upgrade to open it.")
        return CohortAudit.model_validate(content)
    except FileNotFoundError as error:
        raise LynxError(f"{folder} holds no {FILE}; `lynx-train audit` writes one.") from error
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise LynxError(f"{folder / FILE} is not a cohort audit, or it is damaged.") from error
