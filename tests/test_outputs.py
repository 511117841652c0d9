from zipfile import ZipFile

import pytest
from reportlab.pdfgen.canvas import Canvas

from lynx import LynxError
from lynx.support import outputs

KINDS = {
    "report.pdf": outputs.pdf_titled("Report"),
    "report.json": outputs.json_with("calls", format="report"),
    "session.zip": outputs.zip_with("session.json"),
    "table.csv": outputs.starting_with(b"id,"),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outputs")
    for name, creator, title in (
        ("report.pdf", outputs.PDF_CREATOR, "Report"),
        ("site.pdf", outputs.PDF_CREATOR, "Site"),
        ("cart.pdf", "Cart", "Report"),
    ):
        canvas = Canvas(str(folder / name))
        canvas.setCreator(creator)
        canvas.setTitle(title)
        canvas.save()
    for name, member in (("session.zip", "session.json"), ("exams.zip", "a.dcm")):
        with ZipFile(folder / name, "w") as archive:
            archive.writestr(member, "{}")
    (folder / "report.json").write_text('{"format": "report", "calls": []}')
    (folder / "notes.json").write_text('{"format": ["report"], "calls": []}')
    (folder / "table.csv").write_text("id,AF\n")
    (folder / "folder").mkdir()
    return folder


@pytest.mark.parametrize("own", KINDS)
def test_only_an_output_of_the_same_kind_may_be_replaced(folder, tmp_path, own):
    (tmp_path / "reserved").touch()
    for path in (folder / own, tmp_path / "new", tmp_path / "reserved"):
        outputs.require_own(path, "ours", KINDS[own])
    for path in set(folder.iterdir()) - {folder / own}:
        with pytest.raises(LynxError, match=path.name):
            outputs.require_own(path, "ours", KINDS[own])
