"""One private folder for all of the server's temporary files, uploaded exams among them."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

PREFIX = "lynx-dashboard-"
# Its input ends when the server does, however that happens.
JANITOR = "import shutil, sys; sys.stdin.read(); shutil.rmtree(sys.argv[1], ignore_errors=True)"


@contextmanager
def scratch_folder() -> Iterator[None]:
    """A second process removes it after a `kill -9`. If that is killed too, the next server does."""
    _remove_abandoned()
    with tempfile.TemporaryDirectory(prefix=PREFIX, ignore_cleanup_errors=True) as folder:
        janitor = [sys.executable, "-I", "-S", "-c", JANITOR, folder]
        with (
            FileLock(Path(folder, "lock")),
            subprocess.Popen(janitor, stdin=subprocess.PIPE, start_new_session=True),
        ):
            outer, tempfile.tempdir = tempfile.tempdir, tempfile.mkdtemp(prefix="files-", dir=folder)
            try:
                yield
            finally:
                tempfile.tempdir = outer


def _remove_abandoned() -> None:
    # A server makes `files` only once it holds its lock. A lock that is still held raises an OSError.
    for files in Path(tempfile.gettempdir()).glob(f"{PREFIX}*/files-*"):
        with suppress(OSError), FileLock(files.with_name("lock"), blocking=False):
            shutil.rmtree(files.parent)
