"""LUDB (Kalyakulina et al. 2020): 10 s exams in which cardiologists marked every wave of every lead."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import wfdb

from lynx.errors import LynxError
from lynx.exam import LEADS, Exam

WAVE_SYMBOLS = "pNt"  # in the order of lynx.waves.unet.WAVES
P, QRS, T = range(3)
FOLDS = 4


@dataclass(frozen=True, eq=False)
class Record:
    number: int
    exam: Exam
    # One row per annotated wave. The first and last beats of a record have none.
    lead: np.ndarray
    kind: np.ndarray  # P, QRS or T
    span_s: np.ndarray  # (waves, 2): onset and offset, NaN where the file leaves one out
    peak_s: np.ndarray
    complete_block: bool = False  # its P waves, being unrelated to the QRS, were left unmarked
    model_labelled: bool = False

    @property
    def fold(self) -> int:
        """Choices are made on fold 0."""
        return self.number % FOLDS

    @property
    def has_p_waves(self) -> bool:
        return bool((self.kind == P).any())


def read_ludb(folder: Path) -> list[Record]:
    headers = [path for path in folder.resolve().rglob("*.hea") if path.with_suffix(".avf").exists()]
    if not headers:
        raise LynxError(f"{folder} holds no LUDB records, which are files such as 1.hea, 1.dat and 1.avf.")
    try:
        return sorted((_read(path.with_suffix("")) for path in headers), key=lambda record: record.number)
    except (OSError, ValueError) as error:
        raise LynxError(f"A record in {folder} is damaged or is not from LUDB: {error}") from error


def _read(path: Path) -> Record:
    stored = wfdb.read_record(path, layout="uniform", kind="digital")
    fs = stored.metadata.fs
    rows = []
    for lead, name in enumerate(LEADS):
        notes = wfdb.read_annotations(path, annotator=name.lower())
        symbols, times = [" ", *notes.symbol, " "], [np.nan, *notes.sample / fs, np.nan]
        for k, symbol in enumerate(symbols):
            if symbol in WAVE_SYMBOLS:
                onset = times[k - 1] if symbols[k - 1] == "(" else np.nan
                offset = times[k + 1] if symbols[k + 1] == ")" else np.nan
                rows.append((lead, WAVE_SYMBOLS.index(symbol), onset, offset, times[k]))
    table = np.array(rows)
    # The headers' gains scale each lead to 1 mV from peak to peak; the counts themselves are microvolts.
    exam = Exam(np.asarray(stored.signals.values).T / 1000, fs, name=path.name)
    lead_of, kind_of = table[:, :2].astype(int).T
    block = "iii degree av" in " ".join(stored.metadata.comments).casefold()
    return Record(int(path.name), exam, lead_of, kind_of, table[:, 2:4], table[:, 4], block)
