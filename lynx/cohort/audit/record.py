"""The folder that `lynx-train audit` writes and the cohort page shows."""

from __future__ import annotations

import json
from pathlib import Path

from pydantic import BaseModel

from lynx import table
from lynx.cohort.evaluation import About
from lynx.errors import LynxError
from lynx.support.versions import require_readable

FORMAT_VERSION = 2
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

    def worded(self) -> table.Table:
        rows = [[cell if isinstance(cell, str) else cell.text for cell in row] for row in self.rows]
        return table.Table(self.title, self.columns, rows, self.note)


class CohortAudit(BaseModel):
    format_version: int = FORMAT_VERSION
    exams_name: str
    exams_sha256: str = ""  # as an evaluation's; version 1 has none
    model_name: str
    model_sha256: str
    method: str
    cautions: list[str]
    refused: dict[str, str]  # the reason, by exam
    tables: list[Table]
    figures: list[str]  # keys of FIGURES

    def require_of(self, about: About) -> None:
        """It may stand beside an evaluation only if it is of the same model and exams."""
        if self.model_sha256 != about.model_sha256:
            raise LynxError(f"That audit is of another model ({self.model_name} {self.model_sha256[:6]}).")
        hashed = self.exams_sha256 and about.exams_sha256
        if self.exams_sha256 != about.exams_sha256 if hashed else self.exams_name != about.exams_name:
            raise LynxError(f"That audit is of other exams or labels ({self.exams_name}).")


def load(folder: Path) -> CohortAudit:
    try:
        content = json.loads((folder / FILE).read_bytes())
        require_readable(folder / FILE, content["format_version"], FORMAT_VERSION)
        return CohortAudit.model_validate(content)
    except FileNotFoundError as error:
        raise LynxError(f"{folder} holds no {FILE}; `lynx-train audit` writes one.") from error
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise LynxError(f"{folder / FILE} is not a cohort audit, or it is damaged.") from error
