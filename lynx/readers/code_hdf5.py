"""The HDF5 files of CODE-Test and CODE-15%: `tracings` of shape (exams, 4096, 12), and often `exam_id`."""

from functools import lru_cache
from pathlib import Path

import h5py
import numpy as np

from lynx.errors import UnreadableFile
from lynx.exam import Exam
from lynx.readers import limits
from lynx.readers.details import fitting_orders
from lynx.readers.formats import HDF5, explained
from lynx.readers.leads import ORDERS
from lynx.readers.recording import Recording
from lynx.readers.standard import to_exam

SHAPE, FS, MV_PER_UNIT = (4096, 12), 400, 0.5
_CONVENTION = "CODE files state no rate or unit; the publisher's are 400 Hz and 2 units per mV."
_ROWS_TO_TRY = 32


def records(path: Path) -> list[str]:
    """Each exam's `exam_id`, or its row if the file has no ids."""
    if not (rows := _rows(path)):
        raise UnreadableFile("The file holds no exam.")
    return list(rows)


def load(path: Path, record: str) -> Recording:
    return _recording(path, _rows(path)[record])


def read_row(path: str | Path, row: int) -> Exam:
    """The exam in one row, for callers that have already matched rows to ids."""
    with explained(HDF5):
        return to_exam(_recording(Path(path), row), f"{Path(path).name} row {row}")


def _rows(path: Path) -> dict[str, int]:
    stat = path.stat()
    return _cached_rows(path.absolute(), stat.st_mtime_ns, stat.st_size)


@lru_cache(maxsize=4)
def _cached_rows(path: Path, *_version: int) -> dict[str, int]:
    with h5py.File(path, "r", locking=False) as file:
        count = len(_tracings(file))
        if "exam_id" not in list(file):
            return {str(row): row for row in range(count)}
        ids = _dataset(file, "exam_id")
        if ids.shape != (count,):
            raise UnreadableFile("The file does not have one exam_id for each tracing.")
        # Each part of CODE-15% ends in an empty row with id 0.
        rows = [(str(int(exam_id)), row) for row, exam_id in enumerate(ids[:].tolist()) if exam_id]
    if len(dict(rows)) < len(rows):
        raise UnreadableFile("The file gives the same exam_id to more than one tracing.")
    return dict(rows)


def _recording(path: Path, row: int) -> Recording:
    with h5py.File(path, "r", locking=False) as file:
        tracings = _tracings(file)
        values = tracings[row].T
        if tracings.shape[1:] != SHAPE:
            return Recording.of_array(values if len(values) <= values.shape[1] else values.T)
        # The publisher's notes disagree on the order of aVR, aVL and aVF, so the data decide. The
        # file has one order, which other rows show when this one is flat or faulty.
        others = (tracings[other].T for other in range(min(len(tracings), _ROWS_TO_TRY)))
        order = _order(values) or next(filter(None, map(_order, others)), None)
    return Recording.of_array(
        values,
        fs=FS,
        names=order or (None if values.any() else ORDERS["standard"]),
        mv_per_unit=MV_PER_UNIT,
        assumed=("fs", "unit"),
        always_padded=True,
        notes=(_CONVENTION,),
    )


def _order(values: np.ndarray) -> tuple[str, ...] | None:
    fitting = fitting_orders(values, ("standard", "code-test"))
    return ORDERS[fitting[0]] if len(fitting) == 1 else None


def _tracings(file: h5py.File) -> h5py.Dataset:
    tracings = _dataset(file, "tracings")
    if tracings.ndim != 3:
        raise UnreadableFile(f"The tracings must be exams x samples x leads, not of shape {tracings.shape}.")
    limits.check(len(tracings), limits.EXAMS_IN_FILE, "The number of exams in the file")
    limits.check(tracings.shape[1] * tracings.shape[2], limits.VALUES, "The number of samples in an exam")
    return tracings


def _dataset(file: h5py.File, name: str) -> h5py.Dataset:
    link = file.get(name, getlink=True)
    if link is None:
        raise UnreadableFile(f"This HDF5 file has no `{name}`, so it is not laid out as CODE's are.")
    # Links, virtual data sets and external storage can each name any other file.
    dataset = file[name] if isinstance(link, h5py.HardLink) else None
    if not isinstance(dataset, h5py.Dataset) or dataset.is_virtual or dataset.external:
        raise UnreadableFile(f"The file's `{name}` is not an array stored in the file itself.")
    if dataset.dtype.kind not in "iuf":
        raise UnreadableFile(f"The file's `{name}` does not hold numbers.")
    limits.check(int(np.prod(dataset.chunks or 1, dtype=float)), limits.VALUES, "The size of an HDF5 chunk")
    return dataset
