"""A program that follows the first release's manual keeps working."""

import base64
import json
import re
import zlib
from pathlib import Path

import numpy as np
import pytest

import lynx
from tests.datasets.layouts import write_ptbxl, write_record
from tests.readers import making

_, *PARTS = re.split(r"^## (\w+)$", Path(__file__).with_name("manual.md").read_text(), flags=re.M)
PAGES = dict(zip(PARTS[::2], PARTS[1::2], strict=True))
OUTCOMES = {
    "architecture": lambda found, printed: found["case"].measurements.pr_ms > 100 and printed,
    "audits": lambda found, printed: set(found["case"].region_shapley("RBBB")) == {"PR", "QRS", "T"},
    "datasets": lambda found, printed: (found["entry"].id, found["exam"].fs) == ("ptbxl:9", making.FS),
    "formats": lambda found, printed: (found["later"].start_s, len(found["exams"])) == (600, 2),
    "measurements": lambda found, printed: found["case"].refusal is None,
    "reports": lambda found, printed: printed == "intact\n" and np.allclose(found["mv"], making.MV),
    "simulator": lambda found, printed: found["made"].marks_s.shape == (len(found["made"].r_s), 6),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The files that the examples name."""
    folder = tmp_path_factory.mktemp("manual")
    for name in ("00001_hr", "exam", "folder/exam"):
        write_record(folder / name, making.MV, making.FS)
    making.zipped(folder / "export.zip", {"exam.dcm": making.dicom(folder)})
    making.edf(folder, np.tile(making.COUNTS, 61)).rename(folder / "holter.edf")
    np.savetxt(folder / "samples.csv", 1000 * making.MV.T, "%d", ",")
    code = making.hdf5(folder, tracings=[making.code_tracing(making.MV)], exam_id=[1169160])
    code.rename(folder / "exams_part0.hdf5")
    (folder / "ptb-xl").mkdir()
    (row,) = write_ptbxl(folder / "ptb-xl/1.0.3", [{"ecg_id": 9}])
    write_record(folder / "ptb-xl/1.0.3" / row["filename_hr"], making.MV, making.FS)
    return folder


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(page, folder, monkeypatch, capsys):
    monkeypatch.chdir(folder)
    # What the pages take for granted.
    found = {"lynx": lynx, "exam": lynx.read("exam.hea"), "Path": Path}
    found |= {"base64": base64, "json": json, "numpy": np, "zlib": zlib}
    for example in reversed(re.findall(r"```python\n(.*?)```", PAGES[page], re.S)):  # a report, then its use
        exec(example, found)
    assert OUTCOMES[page](found, capsys.readouterr().out)
