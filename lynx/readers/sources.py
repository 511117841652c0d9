"""From the paths that a user gives to the exams in them."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import Any

from lynx.errors import LynxError, UnreadableFile
from lynx.exam import Exam
from lynx.readers import archive, formats, limits
from lynx.readers.decoding import decoded
from lynx.readers.details import SeveralExams
from lynx.readers.formats import Format, explained
from lynx.readers.listing import exam_files, natural, per_version, plain_name
from lynx.readers.recording import Recording
from lynx.readers.standard import to_exam

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Source:
    """Where one exam lies. It holds no data, so it is cheap to list, store and send to a worker."""

    path: str
    member: str | None = None  # a file inside the ZIP at `path`
    record: str | None = None  # an exam inside a file of several
    folder: str = field(default="", compare=False)  # what tells it from others of its name, such as "monday/"

    @property
    def name(self) -> str:
        file = self.folder + (plain_name(self.member) if self.member else Path(self.path).name)
        if not file.isascii():  # old disks hold names in other encodings
            file = decoded(os.fsencode(file))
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
            names = formats.WFDB.parser.signal_files(_head(str(path.parent), path.name, limits.HEADER_BYTES))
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


class Listing(list[Source]):
    """Exams, and how many other files their folders and archives hold, by the reason that they are none."""

    def __init__(self, sources: Iterable[Source], skipped: Counter[str]) -> None:
        super().__init__(sources)
        self.skipped = skipped

    @property
    def notes(self) -> list[str]:
        return [
            f"Skipped {count:,} files, each {reason}." if count > 1 else f"Skipped 1 file that is {reason}."
            for reason, count in self.skipped.most_common()
        ]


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


def find_exams(paths: PathLike | Iterable[PathLike]) -> Listing:
    """Every exam in these files, folders and archives. A bad file is listed too, and raises when read."""
    skipped: Counter[str] = Counter()
    given = [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    exams: list[Source] = []
    for path in _each_record_once(given):
        files = [path]
        with suppress(LynxError, OSError):  # the path then stands for itself, and fails when it is read
            files = (Path(path).is_dir() and _walk(path, skipped)) or files
        for file in files:
            exams += _expand(Source(file), skipped)
    return Listing(_told_apart(exams), skipped)


def _told_apart(sources: Sequence[Source]) -> list[Source]:
    """`sources`, with the folders that differ in the names that would otherwise be equal."""
    namesakes: dict[str, list[int]] = {}
    for index, source in enumerate(sources):
        namesakes.setdefault(source.name, []).append(index)
    named = list(sources)
    for group in (group for group in namesakes.values() if len(group) > 1):
        folders = [
            Path(sources[i].path, (sources[i].member or "").lstrip("/")).absolute().parent.parts
            for i in group
        ]
        shared = len(list(takewhile(lambda level: len(set(level)) == 1, zip(*folders, strict=False))))
        for index, parts in zip(group, folders, strict=True):
            named[index] = replace(sources[index], folder="".join(f"{part}/" for part in parts[shared:]))
    return named


def _each_record_once(paths: list[str]) -> list[str]:
    """`folder/*` names a WFDB record by its header, and again by its signal and annotation files."""
    headers = {Path(path).with_suffix("") for path in paths if Path(path).suffix.casefold() == ".hea"}
    others = {Path(path) for path in paths if Path(path).suffix.casefold() not in ("", *formats.BY_SUFFIX)}
    companions = {path for path in others if path.with_suffix("") in headers}
    if others - companions:
        companions |= others & {file for stem in headers for file in Source(f"{stem}.hea").files()}
    return [path for path in paths if Path(path) not in companions]


def _walk(top: str, skipped: Counter[str]) -> list[str]:
    """Links to folders are not followed. A folder that cannot be listed stands for itself, and so fails."""
    files: list[str] = []
    seen = 0
    refused: list[OSError] = []
    for folder, folders, names in os.walk(top, onerror=refused.append):
        folders[:] = sorted((name for name in folders if not name.startswith((".", "__MACOSX"))), key=natural)
        limits.check(seen := seen + len(names), limits.FOLDER_FILES, "The number of files in the folder")
        files += [str(Path(folder, name)) for name in exam_files(names, partial(_head, folder), skipped)]
    return files + [error.filename for error in refused]


def _head(folder: str, name: str, size: int) -> bytes:
    path = Path(folder, name)
    with suppress(OSError):
        if path.is_file():  # opening a named pipe would wait for ever
            with path.open("rb") as file:
                return file.read(size)
    return b""


def _expand(source: Source, skipped: Counter[str]) -> list[Source]:
    format = formats.BY_SUFFIX.get(PurePosixPath(source.member or source.path).suffix.casefold())
    if format and format is not formats.ZIP and not format.several:
        return [source]
    with suppress(LynxError), _opened(source) as (path, format):
        if format is formats.ZIP:
            exams = []
            for name, may_hold_several in archive.members(path, skipped).items():
                member = replace(source, member=name)
                exams += _expand(member, skipped) if may_hold_several else [member]
            return exams or [source]
        if format.several:
            return [replace(source, record=record) for record in format.parser.records(path)] or [source]
    return [source]


def _chosen(source: Source, record: str) -> Source:
    with _opened(source) as (path, format):
        if format is not formats.ZIP:
            return replace(source, record=record)
        by_place, by_name = _archived(path)
    matches = [by_place[record]] if record in by_place else by_name.get(record, [])
    if len(matches) != 1:
        raise LynxError(f"The archive holds {len(matches) or 'no'} exams called {record}.")
    return replace(matches[0], path=source.path)


def _only_exam(source: Source, path: Path) -> Source:
    by_place, _ = _archived(path)
    if not by_place:
        raise UnreadableFile("The archive holds no ECG file.")
    if len(by_place) > 1:
        raise SeveralExams(len(by_place), next(iter(by_place)))
    return replace(next(iter(by_place.values())), path=source.path)


@per_version
def _archived(path: Path) -> tuple[dict[str, Source], dict[str, list[Source]]]:
    """A ZIP's exams by their place in it, and by their names and ids, which several may share."""
    archive.names(path)  # raises if the archive is refused
    exams = [exam for exam in _expand(Source(str(path)), Counter()) if exam.member]
    by_name: dict[str, list[Source]] = {}
    for exam in exams:
        for name in filter(None, (exam.name, exam.record)):
            by_name.setdefault(name, []).append(exam)
    return {exam.location.removeprefix(f"{path}/"): exam for exam in exams}, by_name


def _recording(path: Path, format: Format, record: str | None) -> AbstractContextManager[Recording]:
    if format.several:
        if record is None and len(records := format.parser.records(path) or ["0"]) > 1:
            raise SeveralExams(len(records), records[0])
        return nullcontext(format.parser.load(path, records[0] if record is None else record))
    if record is not None:
        raise LynxError(f"The file holds no exam {record}.")
    return (
        format.parser.open_recording(path)
        if format is formats.WFDB
        else nullcontext(format.parser.load(path))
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
        skipped: Counter[str] = Counter()
        if _walk(str(path), skipped):
            raise UnreadableFile("This is a folder; choose one file in it.")
        example = "".join(f": one of its files is {reason}" for reason, _ in skipped.most_common(1))
        raise UnreadableFile(f"The folder holds no ECG file{example}.")
    raise UnreadableFile("This is not an ordinary file." if path.exists() else "There is no such file.")
