"""NumPy files: one exam, or a stack of them. Only an .npz can also state the rate, unit and leads."""

from pathlib import Path

import numpy as np

from lynx.errors import UnreadableFile
from lynx.readers import limits
from lynx.readers.facts import number
from lynx.readers.recording import Recording
from lynx.readers.units import millivolts

_KEYS = {
    "fs": ("fs", "sampling_rate", "sample_rate", "sampling_frequency"),
    "unit": ("unit", "units"),
    "leads": ("leads", "lead_names", "sig_name"),
}


def records(path: Path) -> list[str]:
    """The rows of a stack; nothing for a file of one exam."""
    signal, _ = _contents(path)
    return [str(row) for row in range(len(signal))] if signal.ndim == 3 and len(signal) > 1 else []


def load(path: Path, record: str = "0") -> Recording:
    signal, stated = _contents(path)
    values = signal[int(record)] if signal.ndim == 3 else signal
    values = values if len(values) <= values.shape[1] else values.T
    names, units = stated.get("leads"), stated.get("unit")
    if names and len(names) != len(values):
        raise UnreadableFile(f"The file names {len(names)} leads but holds {len(values)}.")
    return Recording.of_array(
        values,
        fs=number(stated["fs"][0]) if stated.get("fs") else None,
        names=names,
        mv_per_unit=[millivolts(unit) for unit in units] if units else None,
    )


def _contents(path: Path) -> tuple[np.ndarray, dict[str, list[str]]]:
    try:
        loaded = np.load(path, mmap_mode="r", allow_pickle=False)
        signal, stated = (loaded, {}) if isinstance(loaded, np.ndarray) else _unpack(loaded)
    except ValueError as error:
        if "object" not in str(error).casefold():
            raise
        raise UnreadableFile("The file holds pickled Python objects, which are refused as unsafe.") from None
    if signal.ndim not in (2, 3) or signal.dtype.kind not in "iuf" or not signal.size:
        raise UnreadableFile(
            f"An ECG is an array of numbers, leads by samples; this one has shape {signal.shape}."
        )
    limits.check(
        len(signal) if signal.ndim == 3 else 1, limits.EXAMS_IN_FILE, "The number of exams in the file"
    )
    return signal, stated


def _unpack(archive: np.lib.npyio.NpzFile) -> tuple[np.ndarray, dict[str, list[str]]]:
    with archive:
        members = archive.zip.infolist() if archive.zip else []
        limits.check(len(archive), limits.CHANNELS, "The number of arrays")
        limits.check_size(sum(m.file_size for m in members), limits.FILE_BYTES, "Unpacked, the file")
        arrays = {name.casefold(): np.asarray(archive[name]) for name in archive}
    tables = [array for array in arrays.values() if array.ndim > 1 and array.size > limits.CHANNELS]
    if "signal" not in arrays and len(tables) != 1:
        raise UnreadableFile("The file must hold one array of samples, or name the right one `signal`.")
    stated = {
        field: arrays[key].ravel()[: limits.CHANNELS].astype(str).tolist()
        for field, keys in _KEYS.items()
        for key in keys
        if key in arrays
    }
    return arrays["signal"] if "signal" in arrays else tables[0], stated
