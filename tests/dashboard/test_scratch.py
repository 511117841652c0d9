import tempfile
from pathlib import Path

from dashboard.scratch import PREFIX, scratch_folder


def test_a_server_removes_its_own_files_and_a_dead_ones_but_not_a_running_ones(tmp_path, monkeypatch):
    abandoned = tmp_path / f"{PREFIX}killed" / "files-1"
    abandoned.mkdir(parents=True)
    (abandoned / "exam.dcm").touch()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with scratch_folder():
        in_use = Path(tempfile.mkdtemp())
        assert list(tmp_path.iterdir()) == [in_use.parents[1]]
        tempfile.tempdir = str(tmp_path)
        with scratch_folder():
            assert in_use.exists()
    assert not list(tmp_path.iterdir())
