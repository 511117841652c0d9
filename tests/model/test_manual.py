"""docs/own-model.md, run as it is written."""

import re
import shlex
from pathlib import Path

import pytest

import lynx
from lynx.cli import main
from lynx.report import verify
from lynx.simulator import simulate
from tests.datasets.layouts import write_record

PAGE = (Path(__file__).parents[2] / "docs" / "own-model.md").read_text("utf-8")


def blocks(language):
    return [text for text in re.findall(rf"```{language}\n(.*?)```", PAGE, re.S) if "format=" not in text]


def test_a_pytorch_user_gets_from_their_network_to_a_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_record(tmp_path / "exam", simulate().exam.signal, 500)
    (export, function), (description,), (commands,), names = *map(blocks, ["python", "toml", "sh"]), {}
    exec(export, names)
    Path("site.toml").write_text(description)
    assert [main(shlex.split(line)[1:]) for line in commands.splitlines()] == [0, 0]
    exec(function, names)
    exported = lynx.analyze(names["case"].exam, "site.toml").score().logits
    assert exported == pytest.approx(names["case"].score().logits, abs=1e-4)
    assert verify("report.pdf", model="site.toml").status == "intact"
    assert verify("function.pdf", model=names["model"]).status == "intact"
