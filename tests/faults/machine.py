"""Real processes to kill, and a real disk to fill."""

import ctypes
import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

import lynx.cli
import trainer.cli
from lynx.errors import LynxError

NEW_USER_AND_MOUNT_NAMESPACES = 0x10000000 | 0x20000
COMMANDS = {"lynx": lynx.cli.main, "lynx-train": trainer.cli.main}


def forks():
    if sys.platform != "linux":
        pytest.skip("these faults are made with Linux's fork and namespaces")
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["tests.faults.warm", __name__])
    return context


def command(*words):
    """Its exit status, and all that reached stderr from any thread or library, but progress bars."""
    with tempfile.TemporaryFile("w+") as errors:
        os.dup2(errors.fileno(), 2)
        status = COMMANDS[words[0]]([str(word) for word in words[1:]])
        errors.seek(0)
        return status, [line.strip() for line in errors if line.strip() and "%|" not in line]


def exit_with(*words):
    status, errors = command(*words)
    print(*errors, sep="\n")
    sys.exit(status)


def files(folder):
    """Every file's content, hidden drafts included."""
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def refusal(function, *arguments):
    try:
        function(*arguments)
    except LynxError as error:
        return str(error)
    return None


def own_mounts():
    """Any user may mount in a namespace of their own, which ends with the process."""
    user, group = os.getuid(), os.getgid()
    if ctypes.CDLL(None).unshare(NEW_USER_AND_MOUNT_NAMESPACES):
        raise PermissionError
    for name, text in {"setgroups": "deny", "uid_map": f"0 {user} 1", "gid_map": f"0 {group} 1"}.items():
        Path("/proc/self", name).write_text(text)


def mount(*words):
    subprocess.run(["mount", *map(str, words)], check=True)


class Disk:
    """A tmpfs at `path`, which exists only for what `run` runs."""

    def __init__(self, path, process):
        self.path, self._process = path, process
        self.run(mount, "-t", "tmpfs", "-o", "size=64m", "tmpfs", path)

    def run(self, function, *arguments):
        return self._process.submit(function, *arguments).result(300)

    def files(self):
        return self.run(files, self.path)

    @contextmanager
    def full(self, room_bytes=0):
        ballast = self.path / "ballast"
        self.run(_fill, ballast, room_bytes)
        yield
        self.run(ballast.unlink)

    @contextmanager
    def read_only(self):
        self.run(mount, "-o", "remount,bind,ro", self.path)
        yield
        self.run(mount, "-o", "remount,bind,rw", self.path)


def _fill(ballast, room_bytes):
    with ballast.open("wb") as file:
        os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(ballast).free - room_bytes)


@contextmanager
def small_disk(path):
    path.mkdir()
    with ProcessPoolExecutor(1, forks()) as process:
        try:
            process.submit(own_mounts).result()
            disk = Disk(path, process)
        except (OSError, subprocess.CalledProcessError):
            pytest.skip("this system does not let its users mount in a namespace of their own")
        yield disk
