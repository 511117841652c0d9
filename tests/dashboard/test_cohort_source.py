import pytest

from dashboard import access
from dashboard.views import cohort_source
from lynx.datasets import open_dataset
from lynx.errors import LynxError


def test_a_manifest_cannot_lead_a_server_out_of_its_folders(tmp_path, monkeypatch):
    root = tmp_path / "exams"
    root.mkdir()
    (root / "manifest.csv").write_text("file,AF,fs\ninside.csv,1,500\n../outside.csv,1,500\n")
    monkeypatch.setattr(access, "served", lambda: True)
    monkeypatch.setattr(access, "_listed", lambda _: [str(root)])
    inside, outside = open_dataset(root)
    cohort_source.require_allowed([inside])
    with pytest.raises(LynxError, match="only under its exam folders"):
        cohort_source.require_allowed([inside, outside])
