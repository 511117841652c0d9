from pathlib import Path

import pytest
from streamlit.runtime.uploaded_file_manager import UploadedFile, UploadedFileRec

import lynx
from dashboard import access
from dashboard.views.opening.files import folder_sources, uploaded_sources
from tests.readers import making


def uploaded(*files):
    records = (
        UploadedFileRec(f"{k}{name}", name, "", path.read_bytes()) for k, (name, path) in enumerate(files)
    )
    return [UploadedFile(record, None) for record in records]


def test_uploads_of_one_name_stay_apart_and_inside_their_folder(tmp_path):
    files = uploaded(
        ("a.xml", making.muse(tmp_path)),
        ("a.xml", making.aecg(tmp_path)),
        ("../../b.scp", making.scp(tmp_path)),
    )
    sources = uploaded_sources(files, "test")
    assert uploaded_sources(files, "test") is sources
    assert [source.name for source in sources] == ["1/a.xml", "2/a.xml", "b.scp"]
    assert sources[0].read().sha256 != sources[1].read().sha256
    (folder,) = {Path(source.path).parents[1] for source in sources}
    assert uploaded_sources([], "test") == [] and not folder.exists()


def test_uploads_outlast_a_sweep_of_the_temporary_folder(tmp_path, monkeypatch):
    files = uploaded(("b.scp", making.scp(tmp_path)))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "swept" / "away"))
    assert uploaded_sources(files, "swept")[0].read().fs


def test_a_quoted_path_opens(tmp_path, monkeypatch):
    monkeypatch.setattr(access, "served", lambda: False)
    making.wfdb(tmp_path)
    assert [source.name for source in folder_sources(f' "{tmp_path}" ')] == ["exam.hea"]


def test_on_a_server_no_link_leads_out_of_the_roots(tmp_path, monkeypatch):
    root = tmp_path / "root"
    root.mkdir()
    monkeypatch.setattr(access, "served", lambda: True)
    monkeypatch.setattr(access, "_listed", lambda name: [str(root)])
    making.wfdb(root)
    assert len(folder_sources(str(root))) == 1
    (root / "link.scp").symlink_to(making.scp(tmp_path))
    for path in (root, tmp_path):
        with pytest.raises(lynx.LynxError, match="only under its exam folders"):
            folder_sources(str(path))
