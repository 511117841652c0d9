import pytest

from lynx.review.store import Store


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("LYNX_DATA_DIR", str(tmp_path / "data"))
    return Store()
