"""Fixtures for the tests that need real recordings or the stock baseline, which are not in the repository."""

import importlib.util
import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


def folder_from(variable, content):
    if not os.environ.get(variable):
        pytest.skip(f"set {variable} to {content}")
    return Path(os.environ[variable])


@pytest.fixture(scope="session")
def data():
    return folder_from("LYNX_TEST_DATA", "a folder of real recordings (see docs/development.md)")


@pytest.fixture(scope="session")
def baseline():
    path = folder_from("LYNX_BASELINE", "the folder that holds paper_pipeline.py") / "paper_pipeline.py"
    spec = importlib.util.spec_from_file_location("paper_pipeline", path)
    module = sys.modules["paper_pipeline"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
