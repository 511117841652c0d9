import pytest

from tests.faults.machine import small_disk
from tests.trainer.made_up import build, write_dataset


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    return write_dataset(tmp_path_factory.mktemp("faults") / "data")


@pytest.fixture(scope="session")
def store(dataset):
    assert build(dataset, dataset.parent / "store") == 0
    return dataset.parent / "store"


@pytest.fixture
def disk(tmp_path):
    with small_disk(tmp_path / "disk") as made:
        yield made
