import tempfile
from pathlib import Path

from filelock import FileLock

from dashboard.scratch import removing_leftovers
from lynx.support.scratch import temporary_folder


def server_files(folder, name):
    for part in ("server-1", "upload-1"):
        (folder / f"lynx-{name}-{part}").mkdir()
    (folder / f"lynx-{name}-server-1" / "locked").touch()
    return set(folder.glob(f"lynx-{name}-*"))


def test_a_server_removes_its_own_files_and_a_dead_ones_but_not_a_running_ones(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    dead, running = server_files(tmp_path, "dead"), server_files(tmp_path, "running")
    with FileLock(tmp_path / "lynx-running-server-1" / "lock"), removing_leftovers():
        own = temporary_folder()
        assert Path(own.name).exists() and not any(folder.exists() for folder in dead)
    assert set(tmp_path.iterdir()) == running
