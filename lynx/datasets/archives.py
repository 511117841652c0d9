"""WFDB records read from inside a .tar.gz, so that CODE100 need not be unpacked."""

from __future__ import annotations

import os
import tarfile
import threading
from functools import lru_cache
from pathlib import Path, PurePosixPath

from indexed_gzip import IndexedGzipFile

from lynx.errors import UnreadableFile
from lynx.exam import Exam
from lynx.readers import read
from lynx.support.scratch import temporary_folder

_LARGEST_MEMBER_BYTES = 16 << 20
_lock = threading.Lock()  # an open archive has one read position


def read_packed(archive: Path, record: str) -> Exam:
    """The first read of an archive indexes it in one pass; later reads, in any order, are quick."""
    if not archive.is_file():
        raise UnreadableFile(f"{record} is not on disk, and neither is its archive {archive.name}.")
    with temporary_folder() as folder:
        with _lock:
            stream, members = _index(archive, archive.stat().st_mtime_ns, os.getpid())
            if stream is None:
                raise UnreadableFile(f"{archive.name} is damaged or incomplete.")
            if f"{record}.hea" not in members:
                raise UnreadableFile(f"{archive.name} does not hold {record}.")
            for name in members.keys() & {f"{record}.{suffix}" for suffix in ("hea", "mat", "dat")}:
                offset, size = members[name]
                stream.seek(offset)
                Path(folder, name).write_bytes(stream.read(size))
        return read(Path(folder, f"{record}.hea"))


@lru_cache(maxsize=2)
def _index(
    archive: Path, _modified_ns: int, _process: int
) -> tuple[IndexedGzipFile | None, dict[str, tuple[int, int]]]:
    """Failure is a result, so that it is cached: otherwise each of 10,000 exams would repeat the pass."""
    try:
        stream = IndexedGzipFile(str(archive), spacing=1 << 20, buffer_size=1 << 20)
        with tarfile.open(fileobj=stream, mode="r|") as tar:
            files = (member for member in tar if member.isfile() and member.size <= _LARGEST_MEMBER_BYTES)
            return stream, {PurePosixPath(file.name).name: (file.offset_data, file.size) for file in files}
    except (OSError, EOFError, tarfile.TarError):
        return None, {}
