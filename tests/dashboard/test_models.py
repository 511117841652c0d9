import pytest

from dashboard import access, models
from dashboard.views.model_dialog.describing import parse_labels
from lynx.errors import LynxError
from lynx.model.shipped import SHIPPED_MODELS
from tests.model.made_up import LABELS, write_model


@pytest.fixture
def root(tmp_path, monkeypatch):
    """The one folder that a served dashboard opens."""
    monkeypatch.setenv("LYNX_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setattr(access, "served", lambda: True)
    monkeypatch.setattr(access, "_listed", lambda name: [str(tmp_path / "root")])
    monkeypatch.setattr(access, "reader_name", lambda: "A")
    return tmp_path / "root"


def test_a_server_opens_its_own_models_and_those_under_its_roots_and_no_others(root, tmp_path):
    inside, saved, outside = map(write_model, (root, models.saved_folder(), tmp_path))
    assert all(list(models.load(path).labels) == LABELS for path in (inside, saved))
    assert models.load(None).sha256
    (root / "link.toml").symlink_to(outside)
    for path in (outside, root / "link.toml", models.saved_folder() / ".." / ".." / outside.name):
        with pytest.raises(LynxError, match="only under its exam folders"):
            models.load(path)


def test_recent_models_are_each_readers_own_and_only_those_that_can_be_opened(root, tmp_path, monkeypatch):
    first, moved, last = (write_model(root / name) for name in "abc")
    for path in (first, moved, write_model(tmp_path), last):
        models.note_recent(path)
    moved.unlink()
    assert models.on_offer() == [*SHIPPED_MODELS.values(), last, first]
    monkeypatch.setattr(access, "reader_name", lambda: "B")
    assert models.on_offer() == list(SHIPPED_MODELS.values())


@pytest.mark.parametrize(
    ("text", "labels", "thresholds"),
    [
        ("MI, STTC;CD", ["MI", "STTC", "CD"], {}),
        ("MI, old\r\n\r\n STTC = 0,3 \n", ["MI, old", "STTC"], {"STTC": 0.3}),
        ("EF<=0.35\nK=.2", ["EF<=0.35", "K"], {"K": 0.2}),
    ],
)
def test_labels_as_people_paste_them(text, labels, thresholds):
    assert parse_labels(text) == (labels, thresholds)
