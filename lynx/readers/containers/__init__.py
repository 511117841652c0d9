"""MATLAB, HDF5 and NumPy files: named arrays, among which the signal and its details are found in one way."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lynx.errors import LynxError, UnreadableFile
from lynx.exam import LEADS
from lynx.readers import limits
from lynx.readers.containers.arrays import Arrays, Stored, named_arrays
from lynx.readers.containers.code import with_conventions
from lynx.readers.facts import age_in_years, number, sex_letter
from lynx.readers.leads import lead_named
from lynx.readers.listing import natural, per_version
from lynx.readers.recording import Channel, Recording
from lynx.readers.units import millivolts

# Keys are compared in lower case, without spaces or punctuation.
_SIGNAL = ("signal", "tracings")
_NO_SIGNAL = re.compile(r"median|template|beat|label|mask|target|annot|^y(train|test|val)?$")
_KEYS = {
    "fs": r"fs|sr|sfreq|srate|sampl(e|ing)(rate|freq(uency)?)(hz)?",
    "unit": r"units?",
    "gain": r"(adc)?gains?|scale|resolution",
    "leads": r"leads|(lead|channel|ch|sig)(names?|order|labels)|channels|block0items",
    "ids": r"examid|idexam|ecgid",
    "age": r"age",
    "sex": r"sex|gender",
}
_USUAL_LEADS = (6, 8, 12, 15)
_FEWEST_SAMPLES = 100


@dataclass(frozen=True)
class _Signal:
    """An array of one exam or a stack of them, with what each axis counts."""

    name: str
    array: np.ndarray | Stored
    leads: int
    samples: int
    exams: int | None

    @property
    def count(self) -> int:
        return 1 if self.exams is None else self.array.shape[self.exams]

    def fetch(self, row: int, start: int = 0, stop: int | None = None) -> np.ndarray:
        chosen = {self.exams: row, self.leads: slice(None), self.samples: slice(start, stop)}
        values = self.array[tuple(chosen.get(axis, 0) for axis in range(len(self.array.shape)))]
        return values if self.leads < self.samples else values.T


@dataclass(frozen=True)
class _Contents:
    arrays: Arrays
    details: dict[tuple[str, str], str]  # (group, one of `_KEYS`) -> the array's name
    exams: dict[str, tuple[_Signal, int]]  # by record: the array and the row


def records(path: Path) -> list[str]:
    """Each exam's id, else its array's name or its row; nothing for a file of one exam without an id."""
    exams = list(_contents(path).exams)
    return [] if exams == ["0"] else exams


def load(path: Path, record: str = "0") -> Recording:
    contents = _contents(path)
    if record not in contents.exams:
        raise LynxError(f"The file holds no exam {record}.")
    return _recording(contents, *contents.exams[record])


def load_row(path: Path, row: int) -> Recording:
    """For a data set that has matched the rows of a stack to its labels."""
    arrays = named_arrays(path)
    return _recording(_Contents(arrays, {}, {}), _signals(arrays)[0], row)


@per_version
def _contents(path: Path) -> _Contents:
    arrays = named_arrays(path)
    arrays |= _joined_leads(arrays)
    details = {
        (name.rpartition("/")[0], kind): name
        for name in arrays
        for kind, pattern in _KEYS.items()
        if re.fullmatch(pattern, _key(name)) and (kind != "leads" or arrays[name].dtype.kind == "U")
    }
    contents = _Contents(arrays, details, {})
    signals = _signals(arrays)
    limits.check(
        sum(signal.count for signal in signals), limits.EXAMS_IN_FILE, "The number of exams in the file"
    )
    for signal in signals:
        for row_name, row in _rows(contents, signal).items():
            parts = [signal.name] * (len(signals) > 1) + [row_name] * (signal.count > 1 or len(signals) == 1)
            contents.exams["/".join(parts)] = (signal, row)
    if not contents.exams:
        raise UnreadableFile("The file holds no exam.")
    return contents


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.rpartition("/")[2].casefold())


def _joined_leads(arrays: Arrays) -> Arrays:
    """Where each lead is an array of its own, their group becomes one signal with its lead names."""
    groups: dict[str, list[Channel]] = {}
    for name, array in arrays.items():
        group, _, key = name.rpartition("/")
        if lead_named(key) and array.dtype.kind in "iuf" and array.size == max(array.shape, default=0):
            limits.check(array.size * len(LEADS), limits.VALUES, "The number of samples")
            groups.setdefault(group, []).append(Channel(key, array[()].ravel(), None, None))
    joined: Arrays = {}
    for group, channels in groups.items():
        if len(channels) > 2:
            leads, prefix = Recording.of_channels(channels), f"{group}/".lstrip("/")
            joined[f"{prefix}signal"] = leads.fetch(0, leads.samples)
            joined[f"{prefix}signal/leads"] = np.array(leads.names)
    return joined


def _signals(arrays: Arrays) -> list[_Signal]:
    """The arrays that are shaped like ECGs, without the labels and median beats stored beside them."""
    found = [signal for name, array in arrays.items() if (signal := _as_signal(name, array))]
    if not found:
        largest = max(arrays.values(), key=lambda array: array.size, default=None)
        held = "nothing" if largest is None else f"one of shape {largest.shape}"
        raise UnreadableFile(f"An ECG is an array of numbers, leads by samples; this file holds {held}.")
    for is_better in (
        lambda signal: _key(signal.name) in _SIGNAL,
        lambda signal: not _NO_SIGNAL.search(_key(signal.name)),
        lambda signal: signal.array.shape[signal.samples] >= _FEWEST_SAMPLES,
        lambda signal: signal.array.shape[signal.leads] in _USUAL_LEADS[1:],
    ):
        found = list(filter(is_better, found)) or found
    return sorted(found, key=lambda signal: natural(signal.name))


def _as_signal(name: str, array: np.ndarray | Stored) -> _Signal | None:
    """Axes of length 1 do not count. Exams come first in a stack, unless only another axis makes ECGs."""
    axes = sorted((axis for axis, size in enumerate(array.shape) if size != 1), key=array.shape.__getitem__)
    if array.dtype.kind not in "iuf" or len(axes) not in (2, 3) or not array.size:
        return None
    if len(axes) == 2:
        return _Signal(name, array, axes[0], axes[1], None)
    first, middle, last = sorted(axes)
    readings = []
    for exams in (first, last, middle):
        leads, samples = (axis for axis in axes if axis != exams)
        readings.append(_Signal(name, array, leads, samples, exams))
        if array.shape[leads] in _USUAL_LEADS and array.shape[samples] >= _FEWEST_SAMPLES:
            return readings[-1]
    return readings[0]


def _detail(contents: _Contents, signal: _Signal, kind: str) -> np.ndarray | None:
    """The nearest array of this kind: on the signal, beside it, further up, or in a lone signal's header."""
    parts = signal.name.split("/")
    groups = ["/".join(parts[:depth]) for depth in range(len(parts), -1, -1)]
    if len(contents.exams) <= signal.count:
        groups += [f"{group}/{name}".lstrip("/") for group in groups for name in ("header", "meta", "info")]
    name = next(filter(None, (contents.details.get((group, kind)) for group in groups)), None)
    is_short = name and contents.arrays[name].size <= max(signal.count, limits.CHANNELS)
    return contents.arrays[name][()].ravel() if name and is_short else None


def _rows(contents: _Contents, signal: _Signal) -> dict[str, int]:
    ids = _detail(contents, signal, "ids")
    if ids is None or len(ids) != signal.count or ids.dtype.kind not in "iuf":
        return {str(row): row for row in range(signal.count)}
    seen: Counter[int] = Counter()
    rows = {}
    for row, exam_id in enumerate(map(int, ids.tolist())):
        seen[exam_id] += 1  # CODE100 holds several recordings of some exams
        rows[str(exam_id) if seen[exam_id] == 1 else f"{exam_id}.{seen[exam_id]}"] = row
    if not ids[-1] and not signal.fetch(signal.count - 1).any():  # the filler that ends a part of CODE-15%
        rows = {name: row for name, row in rows.items() if ids[row]}
    return rows


def _recording(contents: _Contents, signal: _Signal, row: int) -> Recording:
    def words(kind: str) -> list[str]:
        values = _detail(contents, signal, kind)
        return [] if values is None else np.char.strip(values.astype(str)).tolist()

    def own(kind: str) -> str | None:
        """Of this exam, or of all."""
        values = _detail(contents, signal, kind)
        if values is None or not (len(values) == signal.count or len(set(values)) == 1):
            return None
        return values[row if len(values) == signal.count else 0].astype(str).item()

    channels, names = signal.array.shape[signal.leads], words("leads")
    names = re.split(r"[,;\s]+", names[0]) if len(names) == 1 else names
    if len(names) != channels and any(map(lead_named, names)):
        raise UnreadableFile(f"The file names {len(names)} leads but holds {channels}.")
    # Beside a gain, whole numbers are counts of unknown size, whatever unit is named.
    are_counts = signal.array.dtype.kind in "iu" and any(number(gain) != 1 for gain in words("gain"))
    units = [] if are_counts else [millivolts(unit) for unit in words("unit")]
    recording = Recording(
        lambda start, stop: signal.fetch(row, start, stop),
        channels,
        signal.array.shape[signal.samples],
        fs=number(own("fs")),
        names=names if len(names) == channels else None,
        mv_per_unit=units if len(units) in (1, channels) else None,
        age_years=age_in_years(own("age")),
        sex=sex_letter(own("sex")),
    )
    if not isinstance(signal.array, Stored) or not signal.array.in_hdf5:
        return recording
    others = (signal.fetch(other) for other in range(signal.count))
    return with_conventions(recording, _key(signal.name), others)
