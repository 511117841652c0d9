import json
from typing import NamedTuple

import pytest

from lynx.cli import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def rows(self):
        return [json.loads(line, parse_constant=pytest.fail) for line in self.out.splitlines()]


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs `lynx` in this process, in an empty folder."""
    import torch

    monkeypatch.chdir(tmp_path)
    threads = torch.get_num_threads()
    yield lambda *words: Outcome(main([str(word) for word in words]), *capsys.readouterr())
    torch.set_num_threads(threads)
