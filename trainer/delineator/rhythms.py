"""More rhythms than LUDB holds: PTB-XL exams whose statements say whether they have P waves.

The positions are model-labelled, by the network of the stage before. These exams teach the P and T
outputs, so the QRS boundaries remain the cardiologists' alone.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lynx.datasets import Entry
from lynx.exam import Exam
from lynx.waves.delineation import delineate
from lynx.waves.filter import FS
from lynx.waves.measurements import measure
from lynx.waves.prepare import prepare
from lynx.waves.strip import P_WAVE, QRS_ONSET
from lynx.waves.unet import UNet
from trainer.delineator.ludb import Record

LAST_TRAINING_FOLD = 8
NO_P = {"AFIB", "AFLT"}
SINUS = {"SR", "STACH", "SBRAD", "SARRH"}
# Exams by statement. The sinus ones lean towards P waves that are easy to miss, and towards uneven rhythms.
WANTED = {"AFIB": 650, "AFLT": 50, "SR": 100, "SARRH": 100, "PAC": 150, "1AVB": 170, "STACH": 170}
WANTED |= {"CLBBB": 80, "CRBBB": 80}
REGULAR_RR_CV = 0.08


def rhythm_records(entries: Sequence[Entry], network: UNet, seed: int) -> list[Record]:
    shuffled = [entries[k] for k in np.random.default_rng(seed).permutation(len(entries)).tolist()]
    training = [entry for entry in shuffled if entry.fold and entry.fold <= LAST_TRAINING_FOLD]
    records = []
    for code, count in WANTED.items():
        sinus = code not in NO_P
        needed, barred = (SINUS, NO_P) if sinus else (NO_P, SINUS)
        fitting = [e for e in training if code in e.codes and e.codes & needed and not e.codes & barred]
        records += [_labelled(entry.read(), sinus, code == "AFIB", network) for entry in fitting[:count]]
    return [record for record in records if record]


def _labelled(exam: Exam, sinus: bool, fibrillation: bool, network: UNet) -> Record | None:
    """The exam as a record, unless its beats cast doubt on its statement."""
    strip = delineate(prepare(exam), network)
    found = measure(strip)
    if not strip.usable.all() or found.rr_cv is None or len(strip.r) < 7:
        return None
    regular = found.rr_cv < REGULAR_RR_CV
    if (sinus and found.pr_ms is None) or (fibrillation and regular):
        return None
    marks = strip.marks[:, 1:-1].copy()
    if np.isnan(marks[..., QRS_ONSET]).any():
        return None
    if not sinus:
        marks[..., P_WAVE] = np.nan
    elif regular:  # every beat then has the usual P wave, including those in which it was missed
        anchors = marks[..., QRS_ONSET].mean(axis=0)[:, None]
        usual = np.ma.median(np.ma.masked_invalid(marks[..., P_WAVE] - anchors), axis=1, keepdims=True)
        marks[..., P_WAVE] = anchors + usual.filled(np.nan)
    spans = marks.reshape(*marks.shape[:2], -1, 2) / FS
    lead, _, kind = present = np.nonzero(~np.isnan(spans[..., 0]))
    exam = replace(exam, signal=strip.mv, fs=FS)
    return Record(0, exam, lead, kind, spans[present], spans[present].mean(axis=1), model_labelled=True)
