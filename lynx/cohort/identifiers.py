"""Which of a site's columns identify its patients. An evaluation, and so a report, holds none of those."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import datetime

import pandas as pd

from lynx.cohort.failures import LEAST_PATIENTS
from lynx.cohort.slices import MOST_CODES, as_numbers, months
from lynx.datasets import Entry

SAMPLED_EXAMS = 5000
PERSONAL_SHARE = 0.8  # of the exams, with a value that too few patients share to form a group
LEAST_RECORD_NUMBER = 10_000  # smaller whole numbers are taken for measurements
FIRST_EXAM_YEAR = 1980  # a column with many earlier dates holds dates of birth
_HEADING = re.compile(
    r"(patients?)?((first|last|family|given|full|sur|fore)?name|mrn|ssn|dob|dateofbirth|birthdate|birthday)"
    r"|(patient|(medical)?record|nhs|case|accession)(no|nr|number)|accession"
)


def identifying_columns(entries: Sequence[Entry]) -> list[str]:
    """Told by their heading or, since that may be in any language, by their values."""
    sample = [entries[row] for row in range(0, len(entries), len(entries) // SAMPLED_EXAMS + 1)]
    table = pd.DataFrame([entry.columns for entry in sample], dtype="str")
    patients = pd.Series([entry.patient for entry in sample])
    return [
        name
        for name in table
        if _HEADING.fullmatch(re.sub(r"[\W_]", "", name).casefold())
        or _is_personal(table[name].dropna(), patients)
    ]


def _is_personal(cells: pd.Series, patients: pd.Series) -> bool:
    if cells.nunique() <= MOST_CODES:
        return False
    if dates := months(cells):
        # A birth year that is written with two digits may be read as one in the future.
        return dates[0].dropna().astype(int).between(FIRST_EXAM_YEAR, datetime.now().year).mean() < 0.9
    numbers = as_numbers(cells).dropna()
    if len(numbers) >= 0.9 * len(cells) and (numbers.median() < LEAST_RECORD_NUMBER or (numbers % 1).any()):
        return False
    sharing = patients[cells.index].groupby(cells).transform("nunique")
    return (sharing < LEAST_PATIENTS).mean() > PERSONAL_SHARE
