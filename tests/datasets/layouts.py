"""Signals written in the publishers' layouts."""

import numpy as np
import pandas as pd

from lynx.exam import LEADS
from lynx.labels import LABELS


def record_bytes(name, mv, fs, leads=LEADS, comments=()):
    """A WFDB header and its signal file."""
    digital = np.round(np.asarray(mv) * 1000).astype("<i2")
    lines = [f"{name} {len(leads)} {fs} {digital.shape[1]}"]
    for lead, row in zip(leads, digital, strict=True):
        checksum = int(row.sum()) % 65536
        lines.append(f"{name}.dat 16 1000(0)/mV 16 0 {row[0]} {checksum} 0 {lead}")
    return "".join(f"{line}\n" for line in [*lines, *comments]).encode(), digital.T.tobytes()


def write_record(path, mv, fs, leads=LEADS, comments=()):
    path.parent.mkdir(parents=True, exist_ok=True)
    header, signal = record_bytes(path.name, mv, fs, leads, comments)
    path.with_suffix(".hea").write_bytes(header)
    path.with_suffix(".dat").write_bytes(signal)
    return path.with_suffix(".hea")


def as_matlab(header):
    """Rewrite a record in MATLAB 4 storage, as the Challenge and CODE100 ship theirs."""
    text, signal = header.read_text(), header.with_suffix(".dat")
    _, leads, _, samples = text.splitlines()[0].split()
    prefix = np.array([30, int(leads), int(samples), 0, 4], "<i4").tobytes() + b"val\0"
    header.with_suffix(".mat").write_bytes(prefix + signal.read_bytes())
    header.write_text(text.replace(".dat 16 ", ".mat 16+24 "))
    signal.unlink()


def one_hot(*present):
    return {label: int(label in present) for label in LABELS}


def write_ptbxl(folder, rows):
    """`rows`: dicts with `ecg_id` and whichever of the table's other columns matter."""
    table = []
    for row in rows:
        stem = f"{row['ecg_id'] // 1000 * 1000:05}/{row['ecg_id']:05}"
        files = {"filename_lr": f"records100/{stem}_lr", "filename_hr": f"records500/{stem}_hr"}
        usual = {"patient_id": float(row["ecg_id"]), "age": 50.0, "sex": 0, "scp_codes": {"SR": 0.0}}
        table.append(usual | {"strat_fold": 9} | files | row)
    folder.mkdir(exist_ok=True)
    pd.DataFrame(table).to_csv(folder / "ptbxl_database.csv", index=False)
    return table
