"""Seeded damage to each format: the result is an exam or one sentence. LYNX_FUZZ_ROUNDS sets the length."""

import os
import random
import re

import pytest
from scipy.io import savemat

import lynx
from tests.readers import making

ROUNDS = int(os.environ.get("LYNX_FUZZ_ROUNDS", "40"))
TOKENS = [
    b"",
    b"0",
    b"-1",
    b"1e308",
    b"nan",
    b"inf",
    b"9" * 30,
    b"\xff\xff\xff\xff",
    b"\0\0",
    b'"',
    b",",
    b";",
    b"\n",
    b"\r",
    b" ",
]
SHORT = making.COUNTS[:, :250]
# The project's own parsers must not lean on the catch-all for a slip of theirs.
SLIPS = (IndexError, KeyError, TypeError, AttributeError, ZeroDivisionError, MemoryError, RecursionError)


def damaged(content, rng):
    content = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 5])):
        # Headers are short and decide the most, so half of the damage lands early.
        at = rng.randrange(min(len(content), rng.choice([60, 600, 10**9])) or 1)
        kind, token = rng.random(), rng.choice(TOKENS)
        if kind < 0.3:
            content[at : at + 1] = rng.randbytes(1)
        elif kind < 0.5:
            content[at : at + len(token)] = token
        elif (
            kind < 0.85
            and (numbers := list(re.finditer(rb"(?<=[>\" ,])[\d.]+(?=[<\" ,])", bytes(content[at:]))))[:5]
        ):
            start, stop = rng.choice(numbers[:5]).span()
            content[at + start : at + stop] = token
        else:
            del content[at : at + rng.choice([1, 20, 10**9])]
    return bytes(content)


def check(path, own_parser):
    try:
        exam = lynx.read(path)
    except lynx.LynxError as error:
        making.assert_one_sentence(error)
        if own_parser and isinstance(error.__cause__, SLIPS):
            raise
        return False
    assert 0 < exam.duration_s < 10.1 and making.PATIENT not in repr(exam)
    return True


def short_philips(folder):
    path = making.philips(folder, SHORT)
    return making.written(path, path.read_text("utf-16").replace("utf-16", "utf-8"))


def matlab(folder):
    savemat(folder / "a.mat", {"ECG": {"data": SHORT, "fs": 250, "unit": "5uV", "leads": lynx.LEADS}})
    return folder / "a.mat"


SEEDS = {
    "wfdb": (making.wfdb, False),
    "dicom": (lambda folder: making.dicom(folder, [making.dicom_group(SHORT)]), False),
    "edf": (lambda folder: making.edf(folder, SHORT), False),
    "mat": (matlab, False),
    "hdf5": (lambda folder: making.hdf5(folder, ecg=SHORT, fs=250, unit="5uV", leads=lynx.LEADS), False),
    "npz": (making.npz, False),
    "zip": (lambda folder: making.zipped(folder / "a.zip", {"a.xml": making.muse(folder, SHORT)}), False),
    "muse": (lambda folder: making.muse(folder, SHORT), True),
    "cardiosoft": (making.cardiosoft, True),
    "philips": (short_philips, True),
    "aecg": (lambda folder: making.aecg(folder, [(0, range(12), SHORT)]), True),
    "schiller": (making.schiller, True),
    "scp": (making.scp, True),
    "table": (lambda folder: making.table(folder, [["fs: 250"], *making.table_rows()[:40]]), True),
    "turned table": (
        lambda folder: making.table(folder, list(zip(*making.table_rows()[:270], strict=True))),
        True,
    ),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("format", SEEDS)
def test_damaged_files(tmp_path, format):
    write, own_parser = SEEDS[format]
    path, rng = write(tmp_path), random.Random(format)
    content = path.read_bytes()
    assert check(path, own_parser)
    for _ in range(ROUNDS):
        path.write_bytes(damaged(content, rng))
        check(path, own_parser)


def test_damaged_scp_sections_with_right_checksums(tmp_path):
    rng = random.Random(0)
    sections = making.scp_sections() | {
        3: making.scp_leads(250, flags=5),
        6: making.scp_block(SHORT, 2, making.huffman),
    }
    sections[4] = bytes.fromhex("9001 2900 0100  0000 6f000000 8d000000 be000000  81000000 98000000")
    sections[5] = making.scp_block(SHORT[:, :100], 1, making.huffman)
    assert check(making.scp(tmp_path, sections), True)
    for _ in range(3 * ROUNDS):
        number = rng.choice(list(sections))
        check(making.scp(tmp_path, sections | {number: damaged(sections[number], rng)}), True)
