"""SCP-ECG's Huffman coding: the standard's default table, or tables that the file brings."""

import struct
from typing import NamedTuple

from lynx.errors import UnreadableFile

DEFAULT_TABLE_MARK = 19999
_ENTRY = struct.Struct("<BBBhI")


class Code(NamedTuple):
    value: int  # a sample, or the number of the next table
    extra_bits: int = 0  # if any, these follow the prefix and hold the sample
    switches: bool = False


Table = dict[str, Code]  # by prefix, as a string of bits


def default_table() -> Table:
    table = {"0": Code(0), "1111111110": Code(0, 8), "1111111111": Code(0, 16)}
    for size in range(1, 9):
        table["1" * size + "00"], table["1" * size + "01"] = Code(size), Code(-size)
    return table


def read_tables(section: bytes) -> list[Table]:
    (count,) = struct.unpack_from("<H", section)
    if count == DEFAULT_TABLE_MARK:
        return [default_table()]
    tables, offset = [], 2
    for _ in range(count):
        (entries,) = struct.unpack_from("<H", section, offset)
        offset += 2
        table = {}
        for _ in range(entries):
            prefix_bits, all_bits, holds_value, value, prefix = _ENTRY.unpack_from(section, offset)
            offset += _ENTRY.size
            leads_nowhere = not holds_value and not 1 <= value <= count
            if not prefix_bits <= min(all_bits, 32) or not 0 < all_bits <= prefix_bits + 32 or leads_nowhere:
                raise UnreadableFile("The file's Huffman table is damaged.")
            bits = f"{prefix:032b}"[::-1][:prefix_bits]  # stored with its first bit lowest
            table[bits] = Code(value, all_bits - prefix_bits, not holds_value)
        tables.append(table)
    return tables


def decode(data: bytes, tables: list[Table], most: int) -> list[int]:
    """Up to `most` values; fewer if the data runs out or stops making sense."""
    bits = f"{int.from_bytes(data):0{8 * len(data)}b}" if data else ""
    sizes = [sorted({len(prefix) for prefix in table}) for table in tables]
    values: list[int] = []
    position = current = 0
    while len(values) < most:
        for size in sizes[current]:
            if (code := tables[current].get(bits[position : position + size])) is not None:
                break
        else:
            break
        position += size + code.extra_bits
        if position > len(bits):
            break
        if code.switches:
            current = code.value - 1
        elif code.extra_bits:
            word = bits[position - code.extra_bits : position]
            values.append(int(word, 2) - (int(word[0]) << code.extra_bits))
        else:
            values.append(code.value)
    return values
