"""`files/` was written from simulated exams by 0.1, and `files/0.2` by 0.2. They stand for what users keep.

Never write those files again. If a test here fails, go on reading the old format, or migrate it.
"""

import shutil
from pathlib import Path

import pytest


@pytest.fixture
def released(tmp_path):
    """A copy, because opening a file may migrate it."""
    return shutil.copytree(Path(__file__).with_name("files"), tmp_path / "released")
