"""The server's temporary folders hold uploaded exams, so they must not outlive it."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import gettempdir

from filelock import FileLock

from lynx.support.scratch import PREFIX, temporary_folder

# Its input ends when the server does, however that happens.
JANITOR = """
import pathlib, shutil, sys
sys.stdin.read()
for folder in pathlib.Path(sys.argv[1]).glob(sys.argv[2] + "*"):
    shutil.rmtree(folder, ignore_errors=True)
"""


@contextmanager
def removing_leftovers() -> Iterator[None]:
    """A second process removes them, even after a `kill -9`. If that is killed too, the next server does."""
    _remove_abandoned()
    janitor = [sys.executable, "-I", "-S", "-c", JANITOR, gettempdir(), PREFIX]
    with (
        subprocess.Popen(janitor, stdin=subprocess.PIPE, start_new_session=True),
        temporary_folder("server-") as folder,
        FileLock(Path(folder, "lock")),
    ):
        Path(folder, "locked").touch()
        yield


def _remove_abandoned() -> None:
    for sign in list(Path(gettempdir()).glob("lynx-*-server-*/locked")):
        # A running server holds its lock, and another user's is out of reach: both raise an OSError.
        with suppress(OSError), FileLock(sign.with_name("lock"), blocking=False):
            for folder in Path(gettempdir()).glob(f"{sign.parent.name.partition('server-')[0]}*"):
                shutil.rmtree(folder, ignore_errors=True)
