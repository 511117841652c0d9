"""Writing a file so that a crash or a full disk leaves the old one as it was."""

import os
import secrets
from collections.abc import Container, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile

from lynx.errors import LynxError


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Make the folder of `path`, and name `path` if the disk refuses anything in the block."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise LynxError(f"Cannot write {path}: {error.strerror or error}.") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft's path; when the block ends, the finished draft takes the place of `path`."""
    # Not the process's id: threads share one, and so may containers that share a disk.
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.draft")
    try:
        with writing(path):
            yield draft
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()


def require_writable(folder: Path) -> None:
    """For use before long work, whose result would otherwise be lost."""
    with writing(folder):
        folder.mkdir(exist_ok=True)
        with TemporaryFile(dir=folder) as file:
            file.write(b"\0")


def discard_drafts(folder: Path, names: Container[str]) -> None:
    """Remove what a killed writer of these files left behind. No other may be writing them now."""
    for draft in folder.glob(".*.draft"):
        if draft.name[1:].rsplit(".", 2)[0] in names:
            draft.unlink()
