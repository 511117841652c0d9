"""WFDB, EDF, HDF5, NumPy and tables: samples under a small header."""

import edfio
import h5py
import numpy as np

from lynx import LEADS
from tests.readers.making.exam import COUNTS, FS, MV, PATIENT, written


def wfdb(folder, values=COUNTS, fs=FS, names=LEADS, gains=("200/mV",) * 16, stem="exam", suffix=".dat"):
    offset = 24 if suffix == ".mat" else 0
    (folder / f"{stem}{suffix}").write_bytes(bytes(offset) + values.T.astype("<i2").tobytes())
    lines = [f"{stem} {len(values)} {fs} {values.shape[1]}"]
    lines += [
        f"{stem}{suffix} 16+{offset} {gain} 16 0 0 0 0 {name}"
        for name, gain in zip(names, gains, strict=False)
    ]
    (folder / f"{stem}.hea").write_text("\n".join([*lines, "# Age: 61", "# Sex: Female", f"# {PATIENT}", ""]))
    return folder / f"{stem}.hea"


def edf(folder, values=COUNTS, unit="uV", labels=LEADS, others=()):
    scale = {"physical_dimension": unit, "physical_range": (-10000, 10000), "digital_range": (-2000, 2000)}
    signals = [
        edfio.EdfSignal(5.0 * lead, FS, label=f"ECG {name}", **scale)
        for name, lead in zip(labels, values, strict=True)
    ]
    edfio.Edf([*signals, *others], patient=edfio.Patient(name=PATIENT, sex="F"), annotations=[]).write(
        folder / "exam.edf"
    )
    return folder / "exam.edf"


def code_tracing(mv, order=range(12)):
    """As CODE stores an exam: samples by leads, doubled, and padded on both sides."""
    before = (4096 - mv.shape[1]) // 2
    return np.pad(2 * mv[list(order)].T, ((before, 4096 - before - mv.shape[1]), (0, 0))).astype("f4")


def hdf5(folder, **datasets):
    with h5py.File(folder / "exams.hdf5", "w") as file:
        file.update(datasets)
    return folder / "exams.hdf5"


def npz(folder):
    np.savez(folder / "exam.npz", signal=MV, fs=FS, unit="mV", leads=LEADS)
    return folder / "exam.npz"


def table_rows(mv=MV, fs=FS):
    header = ["Time (s)", *(f"{lead} (mV)" for lead in LEADS)]
    return [
        header,
        *([f"{number / fs:.4f}", *(f"{value:.3f}" for value in row)] for number, row in enumerate(mv.T)),
    ]


def table(folder, rows=None, delimiter=",", newline="\n", encoding="utf-8", name="exam.csv"):
    return written(
        folder / name, "".join(delimiter.join(row) + newline for row in rows or table_rows()), encoding
    )
