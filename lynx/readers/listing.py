"""Which files of a folder, or of a folder in an archive, are exams."""

import os
import re
from collections import Counter
from collections.abc import Callable, Collection
from functools import lru_cache, wraps
from pathlib import Path, PurePath
from typing import Any, TypeVar

from lynx.readers import formats, limits

# What data sets ship beside their recordings. Any other table is tried, so that no exam is lost silently.
_PAPERWORK = re.compile(
    r"(readme|licen[cs]e|changelog|sha\d+sums|md5sums|records|dicomdir|credit|annotators|manifest|labels|annotations|exams"
    r"|ptbxl_database|ptbxl_v\d+_changelog|scp_statements|ludb|conditionnames_snomed-ct)(\.(txt|csv|md))?|thumbs\.db|desktop\.ini"
)


T = TypeVar("T")
_CACHES: list[Any] = []


def exam_files(names: Collection[str], head: Callable[[str, int], bytes], skipped: Counter[str]) -> list[str]:
    """The exams among `names`, in natural order. `head(name, size)` gives a file's first bytes.

    The files that are neither exams nor their companions are counted in `skipped`, by reason.
    """
    visible = [
        name for name in names if not name.startswith(".") and not _PAPERWORK.fullmatch(name.casefold())
    ]
    paths = {name: PurePath(name.casefold()) for name in visible}
    headers = {path.stem: name for name, path in paths.items() if path.suffix == ".hea"}
    exams, others = [], []
    for name, path in paths.items():
        if path.suffix in formats.BY_SUFFIX:
            exams.append(name)
        elif path.stem not in headers:  # else a record's signals or annotations
            others.append(name)
    if others and headers:
        texts = (head(name, limits.HEADER_BYTES) for name in headers.values())
        claimed = {file for text in texts for file in formats.WFDB.parser.signal_files(text)}
        others = [name for name in others if name not in claimed]
    for name in others:
        start, suffix = head(name, formats.HEAD_BYTES), paths[name].suffix
        # DICOM files often have no suffix. A lone signal file is listed, to say that its header is missing.
        if suffix in formats.SIGNAL_SUFFIXES or formats.by_content(start):
            exams.append(name)
        else:
            unknown = "in no format that can be read" + (f" ({suffix})" if 1 < len(suffix) < 6 else "")
            skipped[formats.why_not_read(start, suffix) or unknown] += 1
    return sorted(exams, key=natural)


def natural(name: str) -> tuple[str, str]:
    """A sort key that puts "2.hea" before "10.hea"."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold()), name


def plain_name(name: str) -> str:
    """The last part of a name from an archive or a browser, so that the file stays in its folder."""
    last = re.sub(r"[:\0]", "_", re.split(r"[/\\]", name)[-1])
    return last if last.strip(".") else "unnamed"


def typed_path(text: str | os.PathLike[str]) -> Path:
    """A path as people paste it: "Copy as path" and terminals put quotes around it."""
    text = os.fspath(text)
    return Path(os.path.expanduser(text if os.path.lexists(text) else text.strip().strip("\"'“”‘’")))  # noqa: PTH111


def per_version(read: Callable[[Path], T]) -> Callable[[Path], T]:
    """Keep what `read` makes of the last few files until they change: each may hold thousands of exams."""
    cached = lru_cache(maxsize=4)(lambda path, *_version: read(path))
    _CACHES.append(cached)

    @wraps(read)
    def current(path: Path) -> T:
        stat = path.stat()
        # A forked worker must not share an open file's position with its parent.
        return cached(path.absolute(), stat.st_ino, stat.st_mtime_ns, stat.st_size, os.getpid())

    return current


def forget_files() -> None:
    for cached in _CACHES:
        cached.cache_clear()
