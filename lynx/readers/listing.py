"""Which files of a folder, or of a folder in an archive, are exams."""

import os
import re
from collections.abc import Callable, Collection
from pathlib import Path, PurePath

from lynx.readers import formats, limits

# What data sets ship beside their recordings. Any other table is tried, so that no exam is lost silently.
_PAPERWORK = re.compile(
    r"(readme|licen[cs]e|changelog|sha\d+sums|md5sums|records|dicomdir|manifest|labels|annotations|exams"
    r"|ptbxl_database|ptbxl_v\d+_changelog|scp_statements|ludb|conditionnames_snomed-ct)(\.(txt|csv))?"
)


def exam_files(names: Collection[str], head: Callable[[str, int], bytes]) -> list[str]:
    """The exams among `names`, in natural order. `head(name, size)` gives a file's first bytes."""
    visible = [
        name for name in names if not name.startswith(".") and not _PAPERWORK.fullmatch(name.casefold())
    ]
    paths = {name: PurePath(name.casefold()) for name in visible}
    headers = {path.stem: name for name, path in paths.items() if path.suffix == ".hea"}
    exams, signals = [], []
    for name, path in paths.items():
        if path.suffix in formats.BY_SUFFIX:
            exams.append(name)
        elif path.stem in headers:  # a record's signals and annotations
            continue
        elif path.suffix in formats.SIGNAL_SUFFIXES:
            signals.append(name)
        elif formats.by_content(head(name, formats.HEAD_BYTES)):  # DICOM files often have no suffix
            exams.append(name)
    if signals:  # one that no header claims is listed, so that the user learns that its header is missing
        texts = (head(name, limits.HEADER_BYTES) for name in headers.values())
        claimed = {file for text in texts for file in formats.WFDB.reader.signal_files(text)}
        exams += [name for name in signals if name not in claimed]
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
