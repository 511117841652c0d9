"""The PTB-XL exams that the detectors learn from, filtered and delineated once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from lynx.datasets import Entry
from lynx.support.assets import sha256_of
from lynx.support.files import replacing
from lynx.waves.delineation import DELINEATOR, delineate
from lynx.waves.measurements import measured_beats
from lynx.waves.prepare import prepare
from lynx.waves.strip import Strip, midpoint_bounds
from lynx.waves.unet import shipped_unet

TRAINING_FOLDS = range(1, 9)
# Every exam of the rare kinds, and so many of those that resemble them or make a P wave hard to find.
RARE = frozenset({"2AVB", "3AVB", "PSVT", "SVTAC", "AFLT", "WPW", "PACE"})
WANTED = {"AFIB": 1000, "STACH": 660, "CLBBB": 430, "CRBBB": 300, "1AVB": 400, "SBRAD": 400, "IVCD": 250}
WANTED |= {"PVC": 450, "PAC": 250, "SARRH": 200, "LVH": 300, "IMI": 250, "ASMI": 250, "LAFB": 150}
WANTED |= {"LNGQT": 90, "BIGU": 60, "NORM": 900}


def training_entries(entries: Sequence[Entry]) -> list[Entry]:
    training = [entry for entry in entries if entry.fold in TRAINING_FOLDS]
    shuffled = [training[k] for k in np.random.default_rng(0).permutation(len(training))]
    chosen = [entry for entry in shuffled if entry.codes & RARE]
    for code, count in WANTED.items():
        chosen += [entry for entry in shuffled if code in entry.codes][:count]
    return list(dict.fromkeys(chosen))


def strip_of(entry: Entry, cache: Path) -> Strip:
    """The signal is kept as float16, which is finer than PTB-XL's own steps and halves the cache."""
    path = cache / f"{entry.name}-{sha256_of(DELINEATOR)[:8]}.npz"
    if not path.exists():
        made = delineate(prepare(entry.read()))
        with replacing(path) as draft, draft.open("wb") as file:
            mv = made.mv.astype(np.float16)
            np.savez(file, mv=mv, usable=made.usable, scale_mv=made.scale_mv, r=made.r, marks=made.marks)
    with np.load(path) as kept:
        mv, r = kept["mv"], kept["r"]
        bounds = midpoint_bounds(r, mv.shape[1])
        strip = Strip(
            mv.astype(np.float32), kept["usable"], float(kept["scale_mv"]), r, bounds, kept["marks"]
        )
    strip = replace(strip, offset_shifts_ms=shipped_unet().layout.offset_shifts_ms)
    return replace(strip, measured=measured_beats(strip, strip.global_marks))
