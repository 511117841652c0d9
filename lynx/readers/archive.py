"""ZIP archives. A member is unpacked into a private folder only while it is being read."""

import re
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from lynx.errors import UnreadableFile
from lynx.readers import formats, limits
from lynx.readers.listing import exam_files, natural, plain_name

_ENCRYPTED = 1
_LONGEST_INDEX_ENTRY = 1024


def members(path: Path) -> dict[str, bool]:
    """The members that are exams or claim to be, each with whether it may hold several."""
    with _opened(path) as archive:
        folders: dict[str, list[str]] = {}
        for name in dict.fromkeys(archive.namelist()):
            folder, file = _split(name)
            if file and "__MACOSX" not in folder.split("/"):
                folders.setdefault(folder, []).append(file)
        names = [
            folder + file
            for folder in sorted(folders, key=natural)
            for file in exam_files(folders[folder], partial(_head, archive, folder))
        ]
        return {name: _may_hold_several(name, _head(archive, "", name, formats.HEAD_BYTES)) for name in names}


def names(path: Path) -> list[str]:
    with _opened(path) as archive:
        return archive.namelist()


def _split(name: str) -> tuple[str, str]:
    """The folder, with its separator, and the file. Windows PowerShell writes backslashes."""
    at = max(map(name.rfind, "/\\")) + 1
    return name[:at], name[at:]


def _may_hold_several(name: str, head: bytes) -> bool:
    """Judged without unpacking, which would make listing a thousand members slow."""
    format = formats.by_content(head)
    is_one_array = format is formats.NUMPY and re.search(rb"'shape': \(\d+, \d+\)", head)
    return name.casefold().endswith(".npz") or bool(format and format.several and not is_one_array)


@contextmanager
def unpacked(path: Path, member: str) -> Iterator[Path]:
    """The member as a file, beside its signal files if it is a WFDB header."""
    format = formats.BY_SUFFIX.get(PurePosixPath(member).suffix.casefold())
    if format and format.several:  # one such member may be read thousands of times in a row
        stat = path.stat()
        _folder, file = _kept(path.absolute(), member, stat.st_mtime_ns, stat.st_size)
        yield file
    else:
        with TemporaryDirectory(prefix="lynx-") as folder:
            yield _unpack(path, member, Path(folder))


def release() -> None:
    """Remove the member that is kept unpacked. That also happens at a normal exit."""
    _kept.cache_clear()


@lru_cache(maxsize=1)
def _kept(path: Path, member: str, *_version: int) -> tuple[TemporaryDirectory[str], Path]:
    folder = TemporaryDirectory(prefix="lynx-")  # removed once the cache and every reader let go of it
    return folder, _unpack(path, member, Path(folder.name))


def _unpack(path: Path, member: str, folder: Path) -> Path:
    with _opened(path) as archive:
        names = set(archive.namelist())
        if member not in names:
            raise UnreadableFile(f"The archive holds no file {member}.")
        file = _copy(archive, member, folder)
        if file.suffix.casefold() == ".hea" and file.stat().st_size <= limits.HEADER_BYTES:
            beside, _ = _split(member)
            for name in formats.WFDB.reader.signal_files(file.read_bytes()):
                if name == plain_name(name) and beside + name in names - {member}:
                    _copy(archive, beside + name, folder)
    return file


def _copy(archive: ZipFile, name: str, folder: Path) -> Path:
    target = folder / plain_name(name)
    format = formats.BY_SUFFIX.get(target.suffix.casefold())
    if format and not format.windowed:
        limits.check_size(archive.getinfo(name).file_size, limits.FILE_BYTES)
    with _member(archive, name) as source, target.open("wb") as copy:
        shutil.copyfileobj(source, copy)
    return target


def _head(archive: ZipFile, folder: str, name: str, size: int) -> bytes:
    """Nothing for a damaged member: it fails when it is read, and the others are still listed."""
    with suppress(UnreadableFile, BadZipFile, EOFError, zlib.error), _member(archive, folder + name) as file:
        return file.read(size)
    return b""


def _member(archive: ZipFile, name: str) -> IO[bytes]:
    member = archive.getinfo(name)
    if member.flag_bits & _ENCRYPTED:
        raise UnreadableFile("The archive is protected by a password; unpack it first.")
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # zipfile unpacks the others without a bound
        raise UnreadableFile("The archive uses an unusual compression; unpack it first.")
    return archive.open(member)


@contextmanager
def _opened(path: Path) -> Iterator[ZipFile]:
    limits.check_size(path.stat().st_size, limits.ZIP_BYTES, "The archive")
    _check_index(path)
    with ZipFile(path) as archive:
        limits.check(len(archive.infolist()), limits.ZIP_FILES, "The number of files in the archive")
        limits.check_size(
            sum(m.file_size for m in archive.infolist()), limits.ZIP_BYTES, "Unpacked, the archive"
        )
        yield archive


def _check_index(path: Path) -> None:
    """zipfile loads the whole index before it can be counted, so its size is read from the file's end."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 2**16 - 128))
        tail = file.read()
    before, found, end_record = tail.rpartition(b"PK\5\6")
    size = int.from_bytes(end_record[8:12], "little")
    if before[-76:].startswith(b"PK\6\6"):  # ZIP64 keeps the size in a record of its own, just before
        size = int.from_bytes(before[-36:-28], "little")
    if found and size > limits.ZIP_FILES * _LONGEST_INDEX_ENTRY:
        raise UnreadableFile(f"The archive holds more files than the limit of {limits.ZIP_FILES:,}.")
