"""SCP-ECG (EN 1064), versions 1 and 2. No well-kept Python library reads it correctly."""

import struct
from binascii import crc_hqx
from contextlib import suppress
from functools import partial
from pathlib import Path

from lynx.errors import UnreadableFile
from lynx.exam import CartMeasurements
from lynx.readers.decoding import decoded
from lynx.readers.facts import age_between, age_in_years, cart_measurements
from lynx.readers.recording import Recording
from lynx.readers.scp import signal
from lynx.readers.statements import cart_statements

PATIENT, MEASUREMENTS, STATEMENTS = 1, 7, 8
_RECORD_HEADER_BYTES, _SECTION_HEADER_BYTES = 6, 16
_AGE, _BIRTH_DATE, _SEX, _DEVICE, _DATE, _END = 4, 5, 8, 14, 25, 255  # tags of the patient section
_PERSONAL = (0, 1, 2, 3, 20, 21, 22)  # the patient's names and ID, two physicians and the technician
_ENCODINGS = {b"\x03": "iso8859-2", b"\x0b": "iso8859-4", b"\x13": "iso8859-5", b"\x23": "iso8859-7"}
_AGE_UNITS = {1: "years", 2: "months", 3: "weeks", 4: "days", 5: "hours"}
_FIRST_SENTINEL = 19999  # this and 29996 to 29999 mean "not measured"
_LOSSY = "The file was compressed with loss outside the QRS, which smooths small P waves."


def load(path: Path) -> Recording:
    sections = _sections(path.read_bytes())
    if signal.LEAD_TABLE not in sections or signal.RHYTHM not in sections:
        raise UnreadableFile("This SCP-ECG file holds no rhythm waveform.")
    channels = signal.channels(sections)
    tags = _tags(sections.get(PATIENT, b""))
    text = partial(decoded, declared=_ENCODINGS.get(tags.get(_DEVICE, b"")[16:17]))
    return Recording.of_channels(
        channels,
        notes=[_LOSSY] if signal.is_lossy(sections) else [],
        age_years=_age(tags),
        sex={b"\1": "M", b"\2": "F"}.get(tags.get(_SEX, b"")[:1]),
        cart=_cart(sections.get(MEASUREMENTS, b"")),
        cart_statements=cart_statements(
            map(text, _lines(sections.get(STATEMENTS, b""))), (text(tags.get(tag, b"")) for tag in _PERSONAL)
        ),
    )


def _sections(data: bytes) -> dict[int, bytes]:
    """The body of each section that is used, by its number."""
    size, _, first_number, table_size = struct.unpack_from("<2xIHHI", data)
    if first_number != 0 or not _SECTION_HEADER_BYTES < table_size <= size:
        raise UnreadableFile("The file is not an SCP-ECG record: it does not start with a table of sections.")
    if size > len(data):
        raise UnreadableFile(f"The file is cut short: it holds {len(data):,} of {size:,} declared bytes.")
    table = data[_RECORD_HEADER_BYTES + _SECTION_HEADER_BYTES : _RECORD_HEADER_BYTES + table_size][:10_000]
    places = {number: place for number, *place in struct.iter_unpack("<HII", table[: len(table) // 10 * 10])}
    sections = {}
    for number in range(PATIENT, STATEMENTS + 1):
        length, index = places.get(number, (0, 0))
        if length <= _SECTION_HEADER_BYTES or not index:
            continue
        section = data[index - 1 : index - 1 + length]
        if len(section) < length and number != STATEMENTS:
            raise UnreadableFile(f"The file is damaged: its section {number} runs past its end.")
        # Anonymisers rewrite the sections of text, and leave their checksums and the record's stale.
        if number not in (PATIENT, STATEMENTS) and not _intact(section) and not _intact(data[:size]):
            raise UnreadableFile(f"The file is damaged: the checksum of its section {number} is wrong.")
        sections[number] = section[_SECTION_HEADER_BYTES:]
    return sections


def _intact(block: bytes) -> bool:
    return crc_hqx(block[2:], 0xFFFF) == int.from_bytes(block[:2], "little")


def _tags(section: bytes) -> dict[int, bytes]:
    tags, offset = {}, 0
    while offset + 3 <= min(len(section), 2**16) and section[offset] != _END:
        tag, size = struct.unpack_from("<BH", section, offset)
        offset += 3 + size
        tags[tag] = section[offset - size : offset]
    return tags


def _lines(section: bytes) -> list[bytes]:
    """After the report's status, date and time come a count and the numbered statements."""
    lines, offset = [], 9
    for _ in range(int.from_bytes(section[8:9])):
        size = int.from_bytes(section[offset + 1 : offset + 3], "little")
        offset += 3 + size
        lines.append(section[offset - size : offset].partition(b"\0")[0])
    return lines


def _age(tags: dict[int, bytes]) -> float | None:
    with suppress(struct.error, KeyError):
        amount, unit = struct.unpack_from("<HB", tags[_AGE])
        if amount:
            return age_in_years(amount, _AGE_UNITS[unit])
    with suppress(struct.error, KeyError):
        days = (
            "{:04}{:02}{:02}".format(*struct.unpack_from("<HBB", tags[tag])) for tag in (_BIRTH_DATE, _DATE)
        )
        return age_between(*days)
    return None


def _cart(section: bytes) -> CartMeasurements | None:
    """The first block describes the dominant beat; rate and QTc follow the lists of spikes and beats."""
    if len(section) < 22 or not section[0]:
        return None
    p_onset, _, qrs_onset, qrs_offset, t_offset, _, axis = (
        value if value < _FIRST_SENTINEL else float("nan")
        for value in struct.unpack_from("<5H2h", section, 6)
    )
    rate = qtc = None
    with suppress(struct.error):
        offset = 6 + 16 * section[0] + 10 * section[1]
        (beats,) = struct.unpack_from("<H", section, offset)
        rate, _, qtc = struct.unpack_from("<3H", section, offset + 2 + beats)
    return cart_measurements(
        heart_rate_bpm=rate,
        pr_ms=qrs_onset - p_onset if p_onset else None,
        qrs_ms=qrs_offset - qrs_onset,
        qt_ms=t_offset - qrs_onset,
        qtc_ms=qtc,
        qrs_axis_deg=axis if qrs_offset > qrs_onset else None,
    )
