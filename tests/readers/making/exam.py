"""The exam that every writer stores, and checks of what a reader makes of it."""

from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pytest

import lynx
from lynx.simulator import simulate

FS, COUNT_MV = 250, 0.005
EIGHT = [0, 1, 6, 7, 8, 9, 10, 11]
PATIENT = "Zzyzx"  # stands wherever a format has a name, and must come out nowhere
STATEMENTS = ("Bloc de branche gauche, déjà noté", "Abnormal ECG")
LINES = (*STATEMENTS, f"Confirmed by {PATIENT}, A. (4711) on 3/4/2020 10:11:12 AM")


def counts(duration_s=10, fs=FS, **settings):
    return np.round(simulate(fs=fs, duration_s=duration_s, **settings).exam.signal / COUNT_MV).astype(int)


COUNTS = counts()
MV = COUNTS * COUNT_MV


def assert_holds(exam, mv=MV, fs=FS, tolerance_mv=1e-6):
    assert exam.fs == fs
    np.testing.assert_allclose(exam.signal, mv, atol=tolerance_mv, rtol=0)
    assert PATIENT not in repr(exam)


def refusal(path, match, **options):
    with pytest.raises(lynx.LynxError, match=match) as caught:
        lynx.read(path, **options)
    assert_one_sentence(caught.value)
    return caught.value


def assert_one_sentence(error):
    message = str(error)
    assert message.endswith(".") and ". " not in message and "\n" not in message, message
    assert len(message) < 300 and PATIENT not in message, message


def edited(path, old, new):
    content = path.read_bytes()
    assert old.encode() in content
    path.write_bytes(content.replace(old.encode(), new.encode()))
    return path


def zipped(path, files, **options):
    """`files` maps each member's name to a path or to bytes."""
    with ZipFile(path, "w", **{"compression": ZIP_DEFLATED} | options) as archive:
        for name, file in files.items():
            archive.writestr(name, file if isinstance(file, bytes) else file.read_bytes())
    return path


def written(path, text, encoding="utf-8"):
    path.write_bytes(text.encode(encoding))
    return path


def packed(bits):
    return int(bits + "0" * (-len(bits) % 8), 2).to_bytes(-(-len(bits) // 8))
