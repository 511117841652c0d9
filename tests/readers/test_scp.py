import struct

import numpy as np
import pytest

import lynx
from tests.readers.making import (
    COUNTS,
    FS,
    MV,
    assert_holds,
    edited,
    huffman,
    packed,
    refusal,
    scp,
    scp_block,
    scp_leads,
    scp_sections,
)  # fmt: skip


def raw(values):
    return values.astype("<i2").tobytes()


@pytest.mark.parametrize("differences", [0, 1, 2])
@pytest.mark.parametrize("encode", [raw, huffman])
def test_codings(tmp_path, encode, differences):
    changes = {6: scp_block(COUNTS, differences, encode)} | ({2: b""} if encode is raw else {})
    assert_holds(lynx.read(scp(tmp_path, scp_sections() | changes)))


def test_huffman_tables_of_the_files_own(tmp_path):
    """Table 1: 0 is zero, 10 is one, 11 switches. Table 2: 0 precedes a 12-bit sample, 1 switches back."""
    entry = struct.Struct("<BBBhI").pack
    tables = (
        struct.pack("<HH", 2, 3) + entry(1, 1, 1, 0, 0) + entry(2, 2, 1, 1, 0b01) + entry(2, 2, 0, 2, 0b11)
    )
    tables += struct.pack("<H", 2) + entry(1, 13, 1, 0, 0) + entry(1, 1, 0, 1, 1)

    def encode(values):
        return packed("".join({0: "0", 1: "10"}.get(value, f"110{value & 0xFFF:012b}1") for value in values))

    assert_holds(lynx.read(scp(tmp_path, scp_sections() | {2: tables, 6: scp_block(COUNTS, 1, encode)})))


@pytest.mark.parametrize("bimodal", [False, True])
def test_a_subtracted_beat_is_added_back(tmp_path, bimodal):
    beat, fiducial = COUNTS[:, 200:300], 41
    centres = range(141, 2400, 200)  # sample numbers, from 1
    # Straight lines survive decimation, so the rebuilt rhythm must be exact.
    residual = np.tile(2 * np.arange(2500) - 2500, (12, 1))
    expected = residual.copy()
    for centre in centres:
        expected[:, centre - 31 : centre + 49] += beat[:, 10:90]
    table = struct.pack("<HHH", 400, fiducial, len(centres))
    table += b"".join(struct.pack("<HIII", 0, centre - 30, centre, centre + 49) for centre in centres)
    table += b"".join(struct.pack("<II", centre - 12, centre + 11) for centre in centres)
    rhythm = scp_block(residual, 2, huffman)
    if bimodal:
        blocks = residual.reshape(12, -1, 4).transpose(1, 0, 2)
        kept = [
            b if any(-13 <= 4 * k - c <= 10 for c in centres) else b.mean(1, keepdims=True)
            for k, b in enumerate(blocks)
        ]
        rhythm = scp_block(np.hstack(kept).astype(int), 2, huffman, 4 * 10**6 // FS, bimodal=1)
    sections = scp_sections() | {3: scp_leads(flags=5), 4: table, 5: scp_block(beat, 1, huffman), 6: rhythm}
    exam = lynx.read(scp(tmp_path, sections))
    assert exam.fs == FS
    np.testing.assert_allclose(exam.signal[:, 2:-2], expected[:, 2:-2] * 0.005, atol=1e-9)
    assert any("with loss" in note for note in exam.notes) == bimodal


@pytest.mark.parametrize(
    ("changes", "says"),
    [
        ({3: scp_leads(3000)}, "of 3,000 declared samples"),
        ({3: scp_leads(2**32 - 1)}, "over the limit"),
        ({3: scp_leads(flags=5)}, "reference beat that it does not hold"),
        ({6: b""}, "no rhythm waveform"),
    ],
)
def test_malformed_records(tmp_path, changes, says):
    refusal(scp(tmp_path, scp_sections() | changes), says)


def test_one_wrong_bit_in_the_samples_is_noticed_but_an_anonymised_name_is_fine(tmp_path):
    path = edited(scp(tmp_path), "Zzyzx", "XXXXX")
    assert_holds(lynx.read(path), MV)
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    refusal(path, "checksum of its section 6")


def test_rate_and_qtc_follow_the_list_of_beats(tmp_path):
    sections = scp_sections()
    sections[7] += struct.pack("<H3B3H", 3, 0, 0, 0, 70, 70, 410)
    cart = lynx.read(scp(tmp_path, sections)).cart
    assert (cart.heart_rate_bpm, cart.qtc_ms, cart.qrs_axis_deg) == (70, 410, None)
