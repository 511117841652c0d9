import pytest

from dashboard import access
from dashboard.views.cohort import opening
from dashboard.views.session import new
from lynx.errors import LynxError
from lynx.labels import Labels


def test_a_manifest_cannot_lead_a_server_out_of_its_folders(tmp_path, monkeypatch):
    root = tmp_path / "exams"
    root.mkdir()
    (root / "manifest.csv").write_text("file,AF,fs\ninside.csv,1,500\n../outside.csv,1,500\n")
    monkeypatch.setattr(access, "served", lambda: True)
    monkeypatch.setattr(access, "_listed", lambda _: [str(root)])
    monkeypatch.setattr(new.st, "text_input", lambda *_, **__: str(root))
    with pytest.raises(LynxError, match="only under its exam folders"):
        new._dataset()(new.Wanted(Labels()))
    with pytest.raises(LynxError, match="only under its exam folders"):
        opening._open_first("evaluation", str(root), [], "lynx-ecg")
