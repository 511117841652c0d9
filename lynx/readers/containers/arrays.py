"""Every array in a NumPy, MATLAB or HDF5 file, by a name such as "ECG/data". Nothing is interpreted here."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from lynx.errors import UnreadableFile
from lynx.readers import limits
from lynx.readers.containers import matlab


@dataclass(frozen=True)
class Stored:
    """An array that stays on disk. Its file is open only while a part is read."""

    path: Path
    name: str | None  # None in an .npy file
    shape: tuple[int, ...]
    dtype: np.dtype

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def in_hdf5(self) -> bool:
        return self.name is not None

    def __getitem__(self, index: Any) -> np.ndarray:
        if not self.in_hdf5:
            return np.array(np.load(self.path, mmap_mode="r")[index])
        with h5py.File(self.path, "r", locking=False) as file:
            return np.asarray(file[self.name][index])


Arrays = dict[str, np.ndarray | Stored]


def named_arrays(path: Path) -> Arrays:
    with path.open("rb") as file:
        head = file.read(2)
    parse = {b"\x93N": _npy, b"PK": _npz}.get(head) or (_hdf5 if h5py.is_hdf5(path) else _matlab)
    found: Arrays = {}
    for name, array in parse(path):
        found[name.lstrip("/")] = array
        limits.check(len(found), limits.ARRAYS, "The number of arrays")
    return found


def _flattened(name: str, value: Any) -> Iterator[tuple[str, np.ndarray]]:
    """The plain arrays in structs, cells and records. A list of words stays one array."""
    if isinstance(value, dict):
        parts = list(value.items())
    elif isinstance(value, list) and not all(isinstance(part, str) for part in value):
        parts = list(enumerate(value))
    elif (value := np.asarray(value)).dtype.names:
        parts = [(field, value[field]) for field in value.dtype.names]
    elif value.dtype == object and not all(isinstance(part, str | bytes) for part in value.flat):
        parts = list(enumerate(value.flat)) if value.ndim else []
    else:
        yield name, np.char.decode(value.astype("S"), "latin-1") if _holds_bytes(value) else _typed(value)
        return
    for key, part in parts:
        yield from _flattened(f"{name}/{key}", part)


def _holds_bytes(array: np.ndarray) -> bool:
    return array.size > 0 and isinstance(array.flat[0], bytes)


def _typed(array: np.ndarray) -> np.ndarray:
    return array.astype(str) if array.dtype == object else array


def _npy(path: Path) -> Iterator[tuple[str, np.ndarray | Stored]]:
    with _unless_pickled():
        array = np.load(path, mmap_mode="r", allow_pickle=False)
    if not array.dtype.names:
        return iter([("signal", Stored(path, None, array.shape, array.dtype))])
    limits.check_size(array.nbytes, limits.FILE_BYTES)
    return _flattened("", np.array(array))


def _npz(path: Path) -> Iterator[tuple[str, np.ndarray]]:
    """A pickled member, such as a dictionary of details, is passed over if the samples are elsewhere."""
    arrays, pickled = {}, None
    with np.load(path, allow_pickle=False) as archive:
        size = sum(member.file_size for member in archive.zip.infolist())
        limits.check_size(size, limits.FILE_BYTES, "Unpacked, the file")
        for name in archive:
            try:
                with _unless_pickled():
                    arrays[name] = np.asarray(archive[name])
            except UnreadableFile as error:
                pickled = error
    if pickled and not any(array.ndim > 1 for array in arrays.values()):
        raise pickled
    return _flattened("", arrays)


@contextmanager
def _unless_pickled() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        if "object" not in str(error).casefold():
            raise
        raise UnreadableFile("The file holds pickled Python objects, which are refused as unsafe.") from None


def _matlab(path: Path) -> Iterator[tuple[str, np.ndarray]]:
    """Versions 4 to 7. Version 7.3 is HDF5."""
    limits.check_size(path.stat().st_size, limits.FILE_BYTES)
    content = path.read_bytes()
    if all(content[:4]):
        return _flattened("", matlab.variables(content))
    from scipy.io import loadmat  # for version 4, which starts with a small number

    return _flattened("", loadmat(path))


def _hdf5(path: Path) -> Iterator[tuple[str, np.ndarray | Stored]]:
    with h5py.File(path, "r", locking=False) as file:
        names = ["/"]
        file.visit(names.append)  # it follows no soft or external link, which could lead to any file
        limits.check(len(names), limits.ARRAYS, "The number of arrays")
        for name in names:
            item = file[name]
            for key in item.attrs:
                with suppress(OSError, TypeError):  # a type that h5py cannot convert
                    yield from _flattened(f"{name}/{key}", item.attrs[key])
            if isinstance(item, h5py.Dataset) and item.shape is not None:
                yield from _dataset(path, name, item)


def _dataset(path: Path, name: str, dataset: h5py.Dataset) -> Iterator[tuple[str, np.ndarray | Stored]]:
    if dataset.is_virtual or dataset.external:
        raise UnreadableFile("The file has an array that is not stored in the file itself.")
    limits.check(math.prod(dataset.chunks or ()), limits.VALUES, "The size of an HDF5 chunk")
    if dataset.dtype.kind in "iuf" and not _is_matlab_text(dataset):
        yield name, Stored(path, name, dataset.shape, dataset.dtype)
    elif math.prod(dataset.shape) * dataset.dtype.itemsize > limits.HEADER_BYTES:
        return
    elif _is_matlab_text(dataset):
        yield name, np.array(_matlab_text(dataset))
    elif h5py.check_ref_dtype(dataset.dtype):  # a MATLAB cell, such as one of lead names
        cells = (dataset.file[reference] for reference in np.ravel(dataset[()]) if reference)
        yield name, np.array([line for cell in cells if _is_matlab_text(cell) for line in _matlab_text(cell)])
    else:
        yield from _flattened(name, dataset[()])


def _is_matlab_text(item: h5py.HLObject) -> bool:
    is_stored_here = isinstance(item, h5py.Dataset) and not (item.is_virtual or item.external)
    return is_stored_here and item.attrs.get("MATLAB_class") == b"char" and item.size <= limits.HEADER_BYTES


def _matlab_text(dataset: h5py.Dataset) -> list[str]:
    return ["".join(map(chr, line)) for line in np.atleast_2d(dataset[()]).T]
