"""A small labelled data set of simulated exams, for tests of the store and the training loop."""

import csv

import numpy as np

from lynx.labels import LABELS
from lynx.simulator import simulate
from trainer.cli import main

SMALL = ["--device", "cpu", "--seeds", "0", "--set", "width=16", "hidden=16", "gate=16", "batch_size=8"]
KINDS = {
    "none": {},
    "SB": {"heart_rate_bpm": 44},
    "ST": {"heart_rate_bpm": 125},
    "RBBB": {"conduction": "RBBB"},
}


def write_dataset(folder, exams=24):
    """The last eight exams are in fold 9. Two more rows, a flat line and a missing file, must be rejected."""
    folder.mkdir(parents=True)
    rows = []
    for index in range(exams):
        kind = list(KINDS)[index % len(KINDS)]
        np.save(
            folder / f"{index}.npy", simulate(**KINDS[kind], fs=250, duration_s=6, seed=index).exam.signal
        )
        rows.append(
            (f"{index}.npy", 9 if index >= exams - 8 else 1, *(int(label == kind) for label in LABELS))
        )
    np.save(folder / "flat.npy", np.full((12, 1500), 0.1))
    rows += [(name, 1, *[0] * len(LABELS)) for name in ("flat.npy", "absent.npy")]
    with (folder / "manifest.csv").open("w", newline="") as file:
        header = ("file", "fold", *LABELS, "fs", "unit", "leads")
        csv.writer(file).writerows([header, *((*row, 250, "mV", "standard") for row in rows)])
    return folder


def build(dataset, store, *options):
    return main(["build", str(dataset), "-o", str(store), "--workers", "1", "--part-size", "7", *options])
