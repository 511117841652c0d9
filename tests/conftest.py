"""Shared fixtures: simulated data, and the real recordings and stock baseline that the repository lacks."""

import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from tests.benchmarks.stock import load_stock
from tests.trainer.made_up import build, write_dataset

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


if (
    "PYTEST_XDIST_WORKER" in os.environ
):  # threads that wait for a core that another worker has would only spin
    os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The browser tests share one server, and mostly wait for it, so one worker takes them all."""
    for item in items:
        if item.path.parent.name == "browser":
            item.add_marker(pytest.mark.xdist_group("browser"))


@pytest.fixture(autouse=True)
def keep_main_module(monkeypatch):
    """Streamlit's AppTest leaves its script as `__main__`, which a spawned worker would then run."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])


def folder_from(variable, content):
    if not os.environ.get(variable):
        pytest.skip(f"set {variable} to {content}")
    return Path(os.environ[variable])


@pytest.fixture(scope="session")
def data():
    return folder_from("LYNX_TEST_DATA", "a folder of real recordings (see docs/development.md)")


@pytest.fixture(scope="session")
def baseline():
    folder_from("LYNX_BASELINE", "the folder that holds paper_pipeline.py")
    return load_stock()


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    return write_dataset(tmp_path_factory.mktemp("simulated") / "data")


@pytest.fixture(scope="session")
def built(dataset):
    """The data set's graph store. Copy it before changing it."""
    assert build(dataset, dataset.parent / "store") == 0
    return dataset.parent / "store"
