"""`files/` was written by the first release from simulated exams, and stands for what its users keep.

Never write those files again. If a test here fails, go on reading the old format, or migrate it.
"""

import shutil
from pathlib import Path

import pytest


@pytest.fixture
def released(tmp_path):
    """A copy, because opening a file may migrate it."""
    return shutil.copytree(Path(__file__).with_name("files"), tmp_path / "released")
