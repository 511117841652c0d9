"""ZIP archives. A member is unpacked into a private folder only while it is being read."""

import re
import shutil
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from lynx.errors import UnreadableFile
from lynx.readers import formats, limits
from lynx.readers.listing import exam_files, forget_files, natural, per_version, plain_name
from lynx.support.scratch import temporary_folder

_ENCRYPTED = 1
_LONGEST_INDEX_ENTRY = 256  # on average


def members(path: Path, skipped: Counter[str]) -> dict[str, bool]:
    """The members that are exams or claim to be, each with whether it may hold several."""
    archive = _opened(path)
    folders: dict[str, list[str]] = {}
    for name in dict.fromkeys(archive.namelist()):
        folder, file = _split(name)
        if file and "__MACOSX" not in folder.split("/"):
            folders.setdefault(folder, []).append(file)
    found = [
        folder + file
        for folder in sorted(folders, key=natural)
        for file in exam_files(folders[folder], partial(_head, archive, folder), skipped)
    ]
    return {name: _may_hold_several(name, _head(archive, "", name, formats.HEAD_BYTES)) for name in found}


def names(path: Path) -> list[str]:
    return _opened(path).namelist()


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
    suffix = PurePosixPath(member).suffix.casefold()
    if suffix in (*formats.HDF5.suffixes, *formats.NUMPY.suffixes, ".mat"):  # may be read thousands of times
        _folder, file = _kept(_opened(path), member)
        yield file
    else:
        with temporary_folder() as folder:
            yield _unpack(_opened(path), member, Path(folder))


def release() -> None:
    """Let go of the files that are kept open or unpacked. That also happens at a normal exit."""
    _kept.cache_clear()
    forget_files()


@lru_cache(maxsize=1)
def _kept(archive: ZipFile, member: str) -> tuple[TemporaryDirectory[str], Path]:
    folder = temporary_folder()  # removed once the cache and every caller let go of it
    return folder, _unpack(archive, member, Path(folder.name))


def _unpack(archive: ZipFile, member: str, folder: Path) -> Path:
    if not _holds(archive, member):
        raise UnreadableFile(f"The archive holds no file {member}.")
    file = _copy(archive, member, folder)
    if file.suffix.casefold() == ".hea" and file.stat().st_size <= limits.HEADER_BYTES:
        beside, _ = _split(member)
        unpacked_bytes = 0
        for name in formats.WFDB.parser.signal_files(file.read_bytes())[: limits.CHANNELS]:
            if name == plain_name(name) and beside + name != member and _holds(archive, beside + name):
                unpacked_bytes += archive.getinfo(beside + name).file_size
                limits.check_size(unpacked_bytes, limits.ZIP_MEMBER_BYTES, "Unpacked, the record")
                _copy(archive, beside + name, folder)
    return file


def _holds(archive: ZipFile, name: str) -> bool:
    with suppress(KeyError):
        return bool(archive.getinfo(name))
    return False


def _copy(archive: ZipFile, name: str, folder: Path) -> Path:
    target = folder / plain_name(name)
    format = formats.BY_SUFFIX.get(target.suffix.casefold())
    most_bytes = limits.FILE_BYTES if format and not format.windowed else limits.ZIP_MEMBER_BYTES
    limits.check_size(archive.getinfo(name).file_size, most_bytes, "Unpacked, the file")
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


@per_version
def _opened(path: Path) -> ZipFile:
    """It stays open: reading the index again for each member would make a large archive quadratic."""
    _check_index(path)
    archive = ZipFile(path)
    limits.check(len(archive.infolist()), limits.ZIP_FILES, "The number of files in the archive")
    return archive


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
