"""A command may replace an earlier output of its own kind, and no other file."""

import json
import mmap
from collections.abc import Callable
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from lynx.errors import LynxError

Recogniser = Callable[[Path], bool]
PDF_CREATOR = "LYNX-ECG"


def require_own(path: Path, kind: str, is_own: Recogniser) -> None:
    """Call it before the work, for each file to be written. `kind` is a phrase such as "a report"."""
    try:
        # An empty file is a name that a script has reserved, and holds nothing to lose.
        free = not path.exists() or (path.is_file() and (not path.stat().st_size or is_own(path)))
    except (OSError, ValueError, RecursionError, BadZipFile, LynxError):
        free = False
    if not free:
        raise LynxError(f"{path} exists and is not {kind}, so it was left as it is; choose another name.")


def pdf_titled(*titles: str) -> Recogniser:
    """A PDF that LYNX-ECG drew, with one of these ASCII titles in its metadata."""

    def is_own(path: Path) -> bool:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            ours = data.find(f"/Creator ({PDF_CREATOR})".encode()) >= 0
            return ours and any(data.find(f"/Title ({title})".encode()) >= 0 for title in titles)

    return is_own


def json_with(*keys: str, **values: object) -> Recogniser:
    """A JSON object that has these keys, and these values."""

    def is_own(path: Path) -> bool:
        content = json.loads(path.read_bytes())
        return isinstance(content, dict) and content.keys() >= set(keys) and content.items() >= values.items()

    return is_own


def zip_with(*members: str) -> Recogniser:
    def is_own(path: Path) -> bool:
        with ZipFile(path) as archive:
            return set(archive.namelist()) >= set(members)

    return is_own


def starting_with(*beginnings: bytes) -> Recogniser:
    def is_own(path: Path) -> bool:
        with path.open("rb") as file:
            return file.read(max(map(len, beginnings))).startswith(beginnings)

    return is_own
