"""The graph store: a folder of self-contained HDF5 parts, each written whole or not at all.

A node takes three bytes. Edges are not stored, since finding them again is quicker than reading them.
"""

from __future__ import annotations

import io
import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from lynx.datasets.entry import digest
from lynx.errors import LynxError
from lynx.graph.nodes import UNIT, Nodes, set_mean_rr, starts
from lynx.graph.settings import Preprocessing
from lynx.labels import LABELS
from lynx.support.files import replacing
from lynx.support.versions import require_readable

FORMAT_VERSION = 1
METADATA_KEY = "lynx_store"
PART_PATTERN = "part-*.h5"
NO_FOLD = -1
MEASURED = ("heart_rate_bpm", "pr_ms", "qrs_ms")
EXAM = np.dtype(
    [
        ("exam", "<u8"),  # `key` of the exam's id; its augmented copies share it
        ("patient", "<u8"),
        ("source", "<u8"),
        ("position", "<u4"),  # in the data set
        ("fold", "i1"),
        ("augmented", "?"),
        ("strict", "<f2", len(LABELS)),  # NaN = unknown
        ("harmonised", "<f2", len(LABELS)),
        ("measured", "<f2", len(MEASURED)),
        ("statements", "<u4"),  # see trainer.auxiliary
        ("offset", "<u4"),  # of its units, which its nodes follow, in the part's `graphs` bytes
        ("units", "<u2"),
        ("nodes", "<u4"),
        ("crc32", "<u4"),  # of those bytes
    ]
)
STORED_UNIT = np.dtype(
    [
        ("lead", "u1"),
        *((name, "<u2") for name in ("start", "stop", "r", "rr_before", "rr_after")),
        ("rr_median", "<f2"),
        ("nodes", "<u2"),
    ]
)
STORED_NODE = np.dtype([("step", "u1"), ("amplitude", "<f2")])  # step: samples since the node before
UNIT_FIELDS = [name for name in STORED_UNIT.names or () if name != "nodes"]


@dataclass(frozen=True)
class Record:
    """One exam on its way into a part."""

    id: str
    facts: dict[str, Any]  # the fields of EXAM that describe the exam
    nodes: Nodes


def key(text: str) -> int:
    return int(digest(text), 16)


def write_part(path: Path, records: Sequence[Record], metadata: dict[str, Any]) -> None:
    table, graphs = np.zeros(len(records), EXAM), bytearray()
    for row, record in zip(table, records, strict=True):
        content = _pack(record.nodes)
        for name, value in record.facts.items():
            row[name] = value
        row["units"], row["nodes"] = len(record.nodes.units), len(record.nodes.sample)
        row["offset"], row["crc32"] = len(graphs), zlib.crc32(content)
        graphs += content
    # From this version on, HDF5 checksums its own structures, and attributes of a fixed length with them.
    with h5py.File(image := io.BytesIO(), "w", libver="v110") as file:
        file.attrs[METADATA_KEY] = np.bytes_(json.dumps({"format_version": FORMAT_VERSION, **metadata}))
        file.create_dataset("exams", data=table, fletcher32=bool(records))
        file.create_dataset("ids", data=[record.id for record in records], dtype=h5py.string_dtype())
        file["graphs"] = np.frombuffer(graphs, np.uint8)  # contiguous, so it can be read without HDF5
    with replacing(path) as draft:
        draft.write_bytes(image.getbuffer())


def read_metadata(path: Path) -> dict[str, Any]:
    return _read_index(path)[0]


def _read_index(path: Path) -> tuple[dict[str, Any], np.ndarray, int]:
    try:
        with h5py.File(path, locking=False) as file:
            metadata = json.loads(file.attrs[METADATA_KEY])
            require_readable(path, metadata["format_version"], FORMAT_VERSION)
            return metadata, file["exams"][:], file["graphs"].id.get_offset() or 0
    except PermissionError as error:  # not damage, so no reason to delete it
        raise LynxError(f"{path} may not be read by this user.") from error
    except (OSError, KeyError, ValueError, RuntimeError) as error:
        raise _damaged(path) from error


def _damaged(path: Path) -> LynxError:
    return LynxError(f"{path} is damaged: delete it and run the same build again.")


def _pack(nodes: Nodes) -> bytes:
    units = np.zeros(len(nodes.units), STORED_UNIT)
    units[UNIT_FIELDS], units["nodes"] = nodes.units[UNIT_FIELDS], np.diff(nodes.node_start)
    packed = np.zeros(len(nodes.sample), STORED_NODE)
    packed["step"], packed["amplitude"] = np.diff(nodes.sample, prepend=0), nodes.amplitude.clip(-6e4, 6e4)
    packed["step"][nodes.node_start[:-1]] = 0  # every unit's first node is at its start
    return units.tobytes() + packed.tobytes()


class Store:
    """Any number of store folders as one. The table is in memory; graphs are read when asked for."""

    def __init__(self, folders: Sequence[Path]) -> None:
        for folder in folders:
            if not any(folder.glob(PART_PATTERN)):
                raise LynxError(f"{folder} is not a graph store; make one with `lynx-train build`.")
        # By name, so that the order of rows does not depend on where each shard was put.
        found = {path.name: path for folder in folders for path in folder.glob(PART_PATTERN)}
        self.parts = [found[name] for name in sorted(found)]
        self.metadata, tables, self._graphs_at = zip(*map(_read_index, self.parts), strict=True)
        settings = {Preprocessing(**metadata["preprocessing"]) for metadata in self.metadata}
        if len(settings) > 1:
            raise LynxError("These stores were built with different preprocessing and cannot be combined.")
        self.preprocessing = settings.pop()
        self.table = np.concatenate(tables)
        self._first_row = starts(np.array([len(table) for table in tables]))

    def __len__(self) -> int:
        return len(self.table)

    def missing_parts(self) -> int:
        """How many parts of the builds are absent, as after a kill or with a shard left out."""
        return sum({part["build"]: part["parts"] for part in self.metadata}.values()) - len(self.parts)

    def part_of(self, row: int) -> int:
        return int(np.searchsorted(self._first_row, row, side="right")) - 1

    def nodes(self, row: int) -> Nodes:
        part, exam = self.part_of(row), self.table[row]
        split = int(exam["units"]) * STORED_UNIT.itemsize
        size = split + int(exam["nodes"]) * STORED_NODE.itemsize
        # A plain read holds no handle, so thousands of parts and forked loaders need no care.
        with self.parts[part].open("rb", buffering=0) as file:
            file.seek(self._graphs_at[part] + int(exam["offset"]))
            content = file.read(size)
        if len(content) != size or zlib.crc32(content) != exam["crc32"]:
            raise _damaged(self.parts[part])
        units, packed = (
            np.frombuffer(content[:split], STORED_UNIT),
            np.frombuffer(content[split:], STORED_NODE),
        )
        node_start = starts(units["nodes"])
        walked = np.cumsum(packed["step"], dtype=np.int32)
        sample = walked + np.repeat(units["start"] - walked[node_start[:-1]], units["nodes"])
        whole = np.zeros(len(units), UNIT)
        whole[UNIT_FIELDS] = units[UNIT_FIELDS]
        set_mean_rr(whole)
        return Nodes(whole, node_start, sample, packed["amplitude"].astype(np.float32))
