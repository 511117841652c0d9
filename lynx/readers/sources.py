"""From the paths that a user gives to the exams in them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from lynx.errors import LynxError, UnreadableFile
from lynx.exam import Exam
from lynx.readers import archive, formats, limits
from lynx.readers.details import SeveralExams
from lynx.readers.formats import Format, explained
from lynx.readers.listing import exam_files, natural, plain_name
from lynx.readers.recording import Recording
from lynx.readers.standard import to_exam

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Source:
    """Where one exam lies. It holds no data, so it is cheap to list, store and send to a worker."""

    path: str
    member: str | None = None  # a file inside the ZIP at `path`
    record: str | None = None  # an exam inside a file of several

    @property
    def name(self) -> str:
        file = PurePosixPath(self.member).name if self.member else Path(self.path).name
        return file if self.record is None else f"{file}#{self.record}"

    @property
    def location(self) -> str:
        file = f"{self.path}/{self.member}" if self.member else self.path
        return file if self.record is None else f"{file}#{self.record}"

    def files(self) -> list[Path]:
        """Each file that reading this exam opens."""
        with suppress(LynxError, OSError):
            path = _existing(Path(self.path))
            if path.suffix.casefold() != ".hea":
                return [path]
            names = formats.WFDB.reader.signal_files(_head(str(path.parent), path.name, limits.HEADER_BYTES))
            return [path, *(path.parent / plain_name(name) for name in names)]
        return [Path(self.path)]

    def chosen(self, record: str) -> Source:
        """The exam that `record` names in this file; if there is none, reading says so."""
        with suppress(LynxError):
            return _chosen(self, record)
        return self

    def read(self, **options: Any) -> Exam:
        """`options` are those of `lynx.read`."""
        if (record := options.pop("record", None)) is not None and self.record is None:
            return _chosen(self, str(record)).read(**options)
        with _opened(self) as (path, format):
            if format is formats.ZIP:
                return _only_exam(self, path).read(**options)
            if not format.windowed:
                limits.check_size(path.stat().st_size, limits.FILE_BYTES)
            with _recording(path, format, self.record) as recording:
                return to_exam(recording, replace(self, path=str(path)).name, **options)


def read(
    path: PathLike,
    *,
    start_s: float = 0.0,
    fs: float | None = None,
    unit: str | None = None,
    leads: str | Sequence[str] | None = None,
    record: str | int | None = None,
) -> Exam:
    """Read ten seconds of an ECG file, from `start_s`.

    `fs` (Hz), `unit` ("mV", "uV", "4.88uV") and `leads` ("standard", or a name for each channel) stand in
    for what the file does not state; without them such a file raises `MissingDetails`. `record` chooses
    among several exams: an `exam_id`, a row, or a file in a ZIP.
    """
    if not isinstance(path, str | os.PathLike):
        raise LynxError(f"The path must be text or a Path, got {type(path).__name__}.")
    return Source(os.fspath(path)).read(start_s=start_s, fs=fs, unit=unit, leads=leads, record=record)


def find_exams(paths: PathLike | Iterable[PathLike]) -> list[Source]:
    """Every exam in these files, folders and archives. A bad file is listed too, and raises when read."""
    given = [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    exams: list[Source] = []
    for path in _each_record_once(given):
        files = [path]
        with suppress(LynxError, OSError):  # the path then stands for itself, and fails when it is read
            files = (Path(path).is_dir() and _walk(path)) or files
        for file in files:
            exams += _expand(Source(file))
    return exams


def _each_record_once(paths: list[str]) -> list[str]:
    """`folder/*` names a WFDB record by its header, and again by its signal and annotation files."""
    headers = {Path(path).with_suffix("") for path in paths if Path(path).suffix.casefold() == ".hea"}
    others = {Path(path) for path in paths if Path(path).suffix.casefold() not in ("", *formats.BY_SUFFIX)}
    companions = {path for path in others if path.with_suffix("") in headers}
    if others - companions:
        companions |= others & {file for stem in headers for file in Source(f"{stem}.hea").files()}
    return [path for path in paths if Path(path) not in companions]


def _walk(top: str) -> list[str]:
    """Links to folders are not followed. A folder that cannot be listed stands for itself, and so fails."""
    files: list[str] = []
    seen = 0
    refused: list[OSError] = []
    for folder, folders, names in os.walk(top, onerror=refused.append):
        folders[:] = sorted((name for name in folders if not name.startswith((".", "__MACOSX"))), key=natural)
        limits.check(seen := seen + len(names), limits.FOLDER_FILES, "The number of files in the folder")
        files += [str(Path(folder, name)) for name in exam_files(names, partial(_head, folder))]
    return files + [error.filename for error in refused]


def _head(folder: str, name: str, size: int) -> bytes:
    path = Path(folder, name)
    with suppress(OSError):
        if path.is_file():  # opening a named pipe would wait for ever
            with path.open("rb") as file:
                return file.read(size)
    return b""


def _expand(source: Source) -> list[Source]:
    format = formats.BY_SUFFIX.get(PurePosixPath(source.name).suffix.casefold())
    if format and format is not formats.ZIP and not format.several:
        return [source]
    with suppress(LynxError), _opened(source) as (path, format):
        if format is formats.ZIP:
            exams = []
            for name, may_hold_several in archive.members(path).items():
                member = replace(source, member=name)
                exams += _expand(member) if may_hold_several else [member]
            return exams or [source]
        if format.several:
            return [replace(source, record=record) for record in format.reader.records(path)] or [source]
    return [source]


def _chosen(source: Source, record: str) -> Source:
    with _opened(source) as (_, format):
        if format is not formats.ZIP:
            return replace(source, record=record)
    exams = _expand(source)
    matches = [exam for exam in exams if record == _inside(exam)]
    matches = matches or [exam for exam in exams if record in (exam.name, exam.record)]
    if len(matches) != 1:
        raise LynxError(f"The archive holds {len(matches) or 'no'} exams called {record}.")
    return matches[0]


def _only_exam(source: Source, path: Path) -> Source:
    if not archive.members(path):
        raise UnreadableFile("The archive holds no ECG file.")
    exams = _expand(source)
    if len(exams) > 1:
        raise SeveralExams(len(exams), _inside(exams[0]))
    return exams[0]


def _inside(source: Source) -> str:
    return source.location.removeprefix(f"{source.path}/")


def _recording(path: Path, format: Format, record: str | None) -> AbstractContextManager[Recording]:
    records = format.reader.records(path) if format.several else []
    if record is not None and record not in records:
        raise LynxError(f"The file holds no exam {record}.")
    if record is None and len(records) > 1:
        raise SeveralExams(len(records), records[0])
    if format is formats.WFDB:
        return format.reader.open_recording(path)
    return nullcontext(
        format.reader.load(path, record or records[0]) if records else format.reader.load(path)
    )


@contextmanager
def _opened(source: Source) -> Iterator[tuple[Path, Format]]:
    with explained(formats.ZIP if source.member else None):
        path = _existing(Path(source.path))
        with archive.unpacked(path, source.member) if source.member else nullcontext(path) as file:
            format = formats.identify(file)
            if format is formats.ZIP and source.member:
                raise UnreadableFile("The file is an archive inside an archive; unpack the outer one first.")
            with explained(format):
                yield file, format


def _existing(path: Path) -> Path:
    """A WFDB record may be named by its stem or by its signal file."""
    if path.suffix.casefold() in formats.SIGNAL_SUFFIXES and path.with_suffix(".hea").is_file():
        return path.with_suffix(".hea")
    if path.is_file():
        return path
    if (header := Path(f"{path}.hea")).is_file():
        return header
    if path.is_dir():
        next(path.iterdir(), None)  # raises if the folder may not be listed
        count = len(_walk(str(path)))
        raise UnreadableFile(
            "This is a folder; choose one file in it." if count else "The folder holds no ECG file."
        )
    raise UnreadableFile("This is not an ordinary file." if path.exists() else "There is no such file.")
