"""Rebuild the rhythm of an SCP-ECG record from its sections 2 to 6."""

import struct
from dataclasses import dataclass

import numpy as np

from lynx.errors import UnreadableFile
from lynx.readers import limits
from lynx.readers.leads import LEAD_CODES
from lynx.readers.recording import Channel
from lynx.readers.scp import huffman

HUFFMAN, LEAD_TABLE, QRS_TABLE, REFERENCE_BEAT, RHYTHM = range(2, 7)


@dataclass(frozen=True)
class _Block:
    """Section 5 or 6: a stream of samples for each lead."""

    nanovolts: int
    step_us: int
    differences: int
    decimated: bool
    streams: list[bytes]
    tables: list[huffman.Table]

    @classmethod
    def read(cls, section: bytes, leads: int, tables: list[huffman.Table]) -> "_Block":
        nanovolts, step_us, differences, decimated, *sizes = struct.unpack_from(f"<HHBB{leads}H", section)
        ends = np.cumsum([6 + 2 * leads, *sizes])
        if ends[-1] > len(section) or differences > 2 or not nanovolts or not step_us:
            raise UnreadableFile("The file's sample section is damaged.")
        streams = [section[end - size : end] for end, size in zip(ends[1:], sizes, strict=True)]
        return cls(nanovolts, step_us, differences, decimated == 1, streams, tables)

    def millivolts(self, lead: int, most: int) -> np.ndarray:
        stream = self.streams[lead]
        if self.tables:
            values = np.array(huffman.decode(stream, self.tables, most), dtype=float)
        else:
            values = np.frombuffer(stream, "<i2", min(most, len(stream) // 2)).astype(float)
        if self.differences == 2 and len(values) > 1:
            values[1] -= 2 * values[0]  # the first two values are stored as they are
        for _ in range(self.differences):
            values = np.cumsum(values)
        return values * self.nanovolts / 1e6


def is_lossy(sections: dict[int, bytes]) -> bool:
    return sections[RHYTHM][5] == 1


def channels(sections: dict[int, bytes]) -> list[Channel]:
    count, flags = struct.unpack_from("<BB", sections[LEAD_TABLE])
    leads = [struct.unpack_from("<IIB", sections[LEAD_TABLE], 2 + 9 * lead) for lead in range(count)]
    # Sample numbers start at 1, though some writers start at 0.
    lengths = [max(0, last - max(first, 1) + 1) for first, last, _ in leads]
    limits.check(sum(lengths), limits.COMPRESSED_VALUES, "The number of samples")
    tables = huffman.read_tables(sections[HUFFMAN]) if HUFFMAN in sections else []
    rhythm = _Block.read(sections[RHYTHM], count, tables)
    subtracted = bool(flags & 1)
    if subtracted or rhythm.decimated:
        if QRS_TABLE not in sections or REFERENCE_BEAT not in sections:
            raise UnreadableFile("The file is compressed with a reference beat that it does not hold.")
        reference = _Block.read(sections[REFERENCE_BEAT], count, tables)
        beat_ms, fiducial, beats = struct.unpack_from("<HHH", sections[QRS_TABLE])
        limits.check(beats, limits.COMPRESSED_BEATS, "The number of beats")
    step_us = reference.step_us if rhythm.decimated else rhythm.step_us

    found = []
    for lead, ((first, _, code), samples) in enumerate(zip(leads, lengths, strict=True)):
        before = max(first, 1) - 1
        if rhythm.decimated:
            protected = np.frombuffer(sections[QRS_TABLE], "<u4", 2 * beats, 6 + 14 * beats).reshape(-1, 2)
            at = _kept_positions(protected.astype(int) - 1 - before, samples, rhythm.step_us // step_us)
            mv = _undecimated(rhythm.millivolts(lead, len(at) + 64), at, samples)
        else:
            mv = rhythm.millivolts(lead, samples)
        if len(mv) < samples:
            raise UnreadableFile(
                f"The file is malformed: a lead holds {len(mv):,} of {samples:,} declared samples."
            )
        if subtracted:
            beat = reference.millivolts(lead, min(beat_ms * 1000 // reference.step_us, samples))
            for number in range(beats):
                kind, start, centre, end = struct.unpack_from("<HIII", sections[QRS_TABLE], 6 + 14 * number)
                if kind == 0 and start:
                    _add_beat(mv, beat, start - 1 - before, end - before, centre - fiducial - before)
        found.append(Channel(LEAD_CODES.get(code, ""), mv, 1.0, round(1e6 / step_us, 3), before))
    return found


def _kept_positions(protected: np.ndarray, samples: int, factor: int) -> np.ndarray:
    """Bimodal compression keeps each sample of a QRS, and one mean for every `factor` samples elsewhere."""
    if factor < 1:
        raise UnreadableFile("The file's sample section is damaged.")
    positions, done = [], 0
    for first, last in [*np.clip(protected, 0, samples - 1), (samples, samples - 1)]:
        first = max(first, done)
        positions += [
            np.minimum(np.arange(done, first, factor) + (factor - 1) / 2, first - 1),
            np.arange(first, last + 1),
        ]
        done = max(first, last + 1)
    return np.concatenate(positions)


def _undecimated(values: np.ndarray, at: np.ndarray, samples: int) -> np.ndarray:
    # The last byte's spare bits decode to a few more values. Any other mismatch would shift the QRS.
    if not len(values) or not -1 <= len(values) - len(at) <= 16:
        raise UnreadableFile("The file's bimodal compression does not match its table of beats.")
    return np.interp(np.arange(samples), at[: len(values)], values[: len(at)])


def _add_beat(mv: np.ndarray, beat: np.ndarray, start: int, stop: int, beat_start: int) -> None:
    start, stop = max(start, beat_start, 0), min(stop, beat_start + len(beat), len(mv))
    if start < stop:
        mv[start:stop] += beat[start - beat_start : stop - beat_start]
