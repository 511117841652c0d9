"""MATLAB's files of versions 5 to 7.

SciPy's parser of them is not used: a damaged file can crash its process, and it inflates without a bound.
"""

from __future__ import annotations

import struct
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from lynx.errors import UnreadableFile
from lynx.readers import limits

_HEADER_BYTES = 128
_NUMBERS = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8", 12: "i8", 13: "u8"}
_COMPRESSED, _UTF8, _UTF16 = 15, 16, 17  # the other types of an element
_CELL, _STRUCT, _TEXT, _NUMERIC = 1, 2, 4, range(6, 16)  # the classes of a matrix

Element = tuple[int, memoryview]


def variables(content: bytes) -> dict[str, Any]:
    """Arrays by name, with structs as dictionaries and cells as lists."""
    order = "<" if content[126:128] == b"IM" else ">"
    found, unpacked_bytes = {}, 0
    for kind, body in _elements(memoryview(content)[_HEADER_BYTES:], order):
        if kind == _COMPRESSED:
            stream = zlib.decompressobj()
            inflated = stream.decompress(body, limits.FILE_BYTES + 1)
            limits.check_size(
                unpacked_bytes := unpacked_bytes + len(inflated), limits.FILE_BYTES, "Unpacked, the file"
            )
            if not stream.eof:
                raise UnreadableFile("The file is damaged or cut short.")
            ((_, body),) = _elements(memoryview(inflated), order)
        name, value = _matrix(body, order)
        if name:  # MATLAB's own bookkeeping has none
            found[name] = value
    return found


def _elements(data: memoryview, order: str) -> Iterator[Element]:
    offset = 0
    while offset + 8 <= len(data):
        kind, size = struct.unpack_from(f"{order}II", data, offset)
        start = offset + 8
        if kind >> 16:  # up to four bytes are packed into the tag itself
            kind, size, start = kind & 0xFFFF, min(4, kind >> 16), offset + 4
        if start + size > len(data):
            raise UnreadableFile("The file is damaged or cut short.")
        yield kind, data[start : start + size]
        offset = start + size if kind == _COMPRESSED else max(offset + 8, -(-(start + size) // 8) * 8)


def _matrix(body: memoryview, order: str) -> tuple[str, Any]:
    """Its name and value. Tables, strings and other objects are opaque, and come back empty."""
    parts = _elements(body, order)
    array_class = int(_numbers(next(parts), order)[0]) & 0xFF if len(body) else 0
    if array_class not in (_CELL, _STRUCT, _TEXT, *_NUMERIC):
        return "", []
    shape = _numbers(next(parts), order).tolist()
    name = _text(next(parts)[1])
    if array_class == _CELL:
        return name, [_matrix(cell, order)[1] for _, cell in parts]
    if array_class == _STRUCT:
        width, names = int(_numbers(next(parts), order)[0]), next(parts)[1]
        fields = [_text(names[at : at + width]) for at in range(0, len(names), width)]
        values = [_matrix(field, order)[1] for _, field in parts]
        starts = range(0, len(values), len(fields) or 1)
        structs = [dict(zip(fields, values[at : at + len(fields)], strict=True)) for at in starts]
        return name, structs[0] if len(structs) == 1 else structs
    kind, data = next(parts)
    if array_class != _TEXT:
        return name, _numbers((kind, data), order).reshape(shape, order="F")
    codes = _numbers((4 if kind == _UTF16 else kind, data), order).tolist() if kind != _UTF8 else []
    letters = "".join(map(chr, codes)) or str(data, "utf-8", "replace")
    rows = [letters[row :: shape[0]] for row in range(min(shape[0], len(letters)))]
    return name, rows[0] if len(rows) == 1 else rows


def _numbers(element: Element, order: str) -> np.ndarray:
    return np.frombuffer(element[1], order + _NUMBERS[element[0]])


def _text(data: memoryview) -> str:
    return str(data, "latin-1").partition("\0")[0]
