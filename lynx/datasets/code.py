"""The three releases of CODE (Ribeiro et al.): CODE100, CODE-15% and CODE-Test."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import compress
from pathlib import Path

import h5py
import numpy as np
import pandas as pd

from lynx.datasets.archives import read_packed
from lynx.datasets.entry import Dataset, Entry, unknown_notes
from lynx.datasets.tables import label_values, read_table, require_unique
from lynx.errors import LynxError, UnreadableFile
from lynx.exam import Exam
from lynx.labels import LABELS
from lynx.readers import containers, read
from lynx.readers.facts import age_in_years, sex_letter
from lynx.readers.formats import HDF5, explained
from lynx.readers.standard import to_exam

CODE100_TABLE = "annotations.csv"
CODE100_RECORDS = "RECORDS.txt"
CODE100_TRACES = "ecg-traces"
CODE15_TABLE = "exams.csv"
CODE_TEST_TRUTH = "annotations/gold_standard.csv"


@dataclass(frozen=True)
class _Exams:
    """A release's table as arrays of numbers: about 60 bytes an exam."""

    release: str
    exam_id: np.ndarray
    patient_id: np.ndarray
    labels: np.ndarray
    label_keys: tuple[str, ...]
    age_years: np.ndarray
    male: np.ndarray  # 1, 0 or NaN

    def entry(self, row: int, load: Callable[[], Exam], path: Path | None) -> Entry:
        exam_id, patient_id = f"{self.release}:{self.exam_id[row]}", self.patient_id[row]
        return Entry(
            id=exam_id,
            # CODE-15% is drawn from CODE100's patients, so the releases share one prefix.
            patient=exam_id if np.isnan(patient_id) else f"code:{patient_id:.0f}",
            labels=self.labels[row],
            load=load,
            source=self.release,
            age_years=age_in_years(self.age_years[row]),
            sex={1: "M", 0: "F"}.get(self.male[row]),
            path=path,
            label_keys=self.label_keys,
        )

    def dataset(self, name: str, size: int, entry: Callable[[int], Entry]) -> Dataset:
        stated = compress(self.label_keys, ~np.isnan(self.labels).all(axis=0))
        return Dataset(name, size, entry, unknown_notes(name, self.label_keys, list(stated)))


def _exams(
    release: str, table: pd.DataFrame, name: str, exam_id: str, patient_id: str, keys: tuple[str, ...]
) -> _Exams:
    if not pd.api.types.is_integer_dtype(table[exam_id]):
        raise LynxError(f"{name}: every {exam_id} must be a whole number.")
    require_unique(table[exam_id], name)
    extra = table.reindex(columns=[patient_id, "age", "is_male", "sex"])
    male = extra["is_male"].fillna(
        extra["sex"].astype("category").map(sex_letter).map({"M": 1, "F": 0}).astype(float)
    )
    patients, ages, males = (
        pd.to_numeric(cells, errors="coerce").to_numpy(float)
        for cells in (extra[patient_id], extra["age"], male)
    )
    labels = label_values(table, name, keys).astype(np.float32)
    return _Exams(release, table[exam_id].to_numpy(), patients, labels, keys, ages, males)


def read_row(path: Path, row: int) -> Exam:
    with explained(HDF5):
        return to_exam(containers.load_row(path, row), f"{path.name} row {row}")


def open_code_test(folder: Path, labels: tuple[str, ...]) -> Dataset:
    """Labels, attributes and tracings correspond by row, which is the exam's id."""
    tracings = folder / "ecg_tracings.hdf5"
    if not tracings.exists():
        raise LynxError(f"{folder} has CODE-Test's annotations but not its {tracings.name}.")
    table = read_table(folder / CODE_TEST_TRUTH, LABELS)
    with explained(HDF5):
        sizes = {tracings.name: len(containers.records(tracings)) or 1}
    if (folder / "attributes.csv").exists():
        attributes = read_table(folder / "attributes.csv", ["age", "sex"])
        sizes["attributes.csv"] = len(attributes)
        table = table.join(attributes[["age", "sex"]].set_axis(table.index[0] + np.arange(len(attributes))))
    for name, size in sizes.items():
        if size != len(table):
            raise LynxError(f"{name} has {size} exams but {CODE_TEST_TRUTH} has {len(table)}.")
    exams = _exams(
        "code-test", table.assign(row=range(len(table))), CODE_TEST_TRUTH, "row", "patient_id", labels
    )
    return exams.dataset("CODE-Test", len(table), partial(_code_test_entry, exams, tracings))


def _code_test_entry(exams: _Exams, tracings: Path, row: int) -> Entry:
    return exams.entry(row, partial(read_row, tracings, row), tracings)


def open_code15(folder: Path, labels: tuple[str, ...]) -> Dataset:
    """The labelled exams of whichever parts are present, in the order of their tracings."""
    table = read_table(folder / CODE15_TABLE, ["exam_id", "patient_id", *LABELS])
    exams = _exams("code15", table, CODE15_TABLE, "exam_id", "patient_id", labels)
    parts = sorted(folder.rglob("exams_part*.hdf5"))
    if not parts:
        raise LynxError(f"{folder} has CODE-15%'s {CODE15_TABLE} but no exams_part*.hdf5; unzip the parts.")
    index, found = pd.Index(exams.exam_id), []
    for number, part in enumerate(parts):
        try:
            with h5py.File(part) as file:
                exam_ids = file["exam_id"][:]
        except (OSError, KeyError) as error:
            raise UnreadableFile(f"{part.name} is not a complete CODE-15% part.") from error
        table_rows = index.get_indexer(exam_ids)
        rows = np.flatnonzero((table_rows >= 0) & (exam_ids != 0))  # each part ends in a filler with id 0
        found.append(np.column_stack([table_rows[rows], np.full(len(rows), number), rows]))
    places = np.concatenate(found)
    places = places[~pd.Index(places[:, 0]).duplicated()]
    return exams.dataset("CODE-15%", len(places), partial(_code15_entry, exams, parts, places))


def _code15_entry(exams: _Exams, parts: list[Path], places: np.ndarray, index: int) -> Entry:
    table_row, part, row = places[index].tolist()
    return exams.entry(table_row, partial(read_row, parts[part], row), parts[part])


def is_code100(folder: Path) -> bool:
    return (folder / CODE100_TABLE).exists() and bool(_record_lists(folder))


def _record_lists(folder: Path) -> list[Path]:
    return [
        path
        for path in (folder / CODE100_RECORDS, folder / CODE100_TRACES / CODE100_RECORDS)
        if path.is_file()
    ]


def open_code100(folder: Path, labels: tuple[str, ...]) -> Dataset:
    """Every annotated exam by increasing id, so that neighbours share an archive, packed or not."""
    wanted = {"id_exam", "id_patient", "age", "sex", *LABELS}
    table = read_table(
        folder / CODE100_TABLE, ["id_exam", "id_patient", *LABELS], usecols=wanted.__contains__
    )
    exams = _exams("code100", table, CODE100_TABLE, "id_exam", "id_patient", labels)
    traces = folder / CODE100_TRACES if (folder / CODE100_TRACES).is_dir() else folder
    first, groups = _first_records(_record_lists(folder)[0])
    records = first.reindex(exams.exam_id, fill_value=-1).to_numpy()
    entry = partial(_code100_entry, exams, np.argsort(exams.exam_id), records, groups, traces)
    return exams.dataset("CODE100", len(table), entry)


def _first_records(path: Path) -> tuple[pd.DataFrame, list[str]]:
    """By exam id, the lowest record number and which of the returned folders RECORDS.txt puts it in."""
    pattern = re.compile(r"(.*?)TNMG(\d+)_N(\d+)")
    folders: dict[str, int] = {}
    with path.open(encoding="latin-1") as lines:
        matches = filter(None, map(pattern.match, lines))
        rows = ((int(m[2]), int(m[3]), folders.setdefault(m[1].strip(), len(folders))) for m in matches)
        table = pd.DataFrame(np.fromiter(rows, (np.int32, 3)), columns=["exam_id", "number", "folder"])
    if table.empty:
        raise LynxError(f"{path.name} lists no record named like TNMG123_N1.")
    return table.sort_values("number").drop_duplicates("exam_id").set_index("exam_id"), list(folders)


def _code100_entry(
    exams: _Exams, order: np.ndarray, records: np.ndarray, groups: list[str], traces: Path, index: int
) -> Entry:
    row = order[index]
    exam_id, (number, listed) = exams.exam_id[row], records[row]
    if number < 0:
        return exams.entry(row, _no_record, None)
    # An archive is named after the first of its 10,000 ids.
    group = groups[listed].strip("./").rpartition("/")[2] or f"S{exam_id // 10_000 * 10_000:07}"
    record = f"TNMG{exam_id}_N{number}"
    for header in (traces / f"{group}/{record}.hea", traces / f"{record}.hea"):
        if header.exists():
            return exams.entry(row, partial(read, header), header)
    archive = traces / f"{group}.tar.gz"
    return exams.entry(row, partial(read_packed, archive, record), archive)


def _no_record() -> Exam:
    raise UnreadableFile(f"{CODE100_RECORDS} lists no record of this exam.")
