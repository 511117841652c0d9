"""A really full or read-only disk. Each command says so, harms nothing, and works afterwards."""

import os
import runpy
from pathlib import Path

import pytest

import lynx
from lynx.review.backups import is_sound
from lynx.review.store import Store
from tests.faults.machine import command, refusal
from tests.review.helpers import draft, enter, join, make_session, read
from tests.trainer.made_up import SMALL

FULL_SHARES = (0, 0.3, 0.6)  # the room that is left, as a share of what the command writes


@pytest.fixture
def commands(dataset, built, disk, tmp_path):
    """Each lacks only its output."""
    make_session(Store(tmp_path / "reviews" / "reviews.sqlite"))
    disk.run(use_folders, {"LYNX_DATA_DIR": tmp_path})
    reading = ["--fs", 250, "--unit", "mV", "--lead-order", "standard"]
    return {
        "build": ["lynx-train", "build", dataset, "--folds", 9, "--part-size", 3, "-o"],
        "fit": ["lynx-train", "fit", built, *SMALL, "epochs=1", "-o"],
        "evaluate": ["lynx-train", "evaluate", dataset, "--folds", 9, "--resamples", 0, "-o"],
        "report.pdf": ["lynx", "report", dataset / "flat.npy", *reading, "-o"],
        "backup": ["lynx", "backup"],
    }


def use_folders(variables):
    os.environ.update({name: str(folder) for name, folder in variables.items()})


def assert_refused(outcome, *causes):
    status, errors = outcome
    assert status == 1 and len(errors) == 1, errors
    assert any(cause in errors[0] for cause in causes), errors


@pytest.mark.parametrize("name", ["build", "fit", "evaluate", "report.pdf", "backup"])
def test_a_command_names_the_disk_and_finishes_when_it_is_mended(disk, commands, name):
    def run(folder):
        return disk.run(command, *commands[name], disk.path / folder / name)

    assert run("earlier") == (0, [])
    earlier = disk.files()
    needed_bytes = sum(map(len, earlier.values()))
    with disk.read_only():
        assert_refused(run("later"), "Read-only file system")
    for share in FULL_SHARES:
        with disk.full(int(share * needed_bytes)):
            assert_refused(run("later"), "No space left on device", "disk is full")
    assert run("later") == (0, [])

    now = disk.files()
    assert {path: now[path] for path in earlier} == earlier
    assert not [path for path in now if ".draft" in path]
    for path, content in earlier.items():
        if path.endswith((".h5", "predictions.csv", "backup")):
            assert now[path.replace("earlier", "later")] == content


def begin(path):
    store = Store(path)
    enter(join(store, make_session(store)), 1, read("AF"))


def desk_at(path):
    store = Store(path)
    return join(store, store.sessions()[0])


def save(path, note):
    enter(desk_at(path), 1, read("AF", note=note))


def saved(path):
    return draft(desk_at(path), 1)


def test_a_save_names_the_disk_and_earlier_saves_stay_readable(disk):
    path, note = disk.path / "reviews.sqlite", "x" * 5000
    disk.run(begin, path)
    faults = [(disk.full(room_bytes), "disk is full") for room_bytes in (0, 4096, 12_288)]
    for fault, cause in [*faults, (disk.read_only(), "read-only")]:
        with fault:
            assert cause in disk.run(refusal, save, path, note)
            assert disk.run(saved, path) == read("AF")
    disk.run(save, path, note)
    assert disk.run(saved, path).note == note and disk.run(is_sound, path)


@pytest.mark.parametrize("fault", ["read_only", "full"])
def test_loops_compile_where_neither_the_package_nor_the_home_can_be_written(disk, fault):
    script = disk.path / "loop.py"
    disk.run(
        script.write_text, "from lynx.support.compiled import compiled\n@compiled\ndef twice(x): return 2 * x"
    )
    disk.run(use_folders, dict.fromkeys(("HOME", "XDG_CACHE_HOME"), disk.path))
    with getattr(disk, fault)():
        assert disk.run(twice_by, script, 21) == 42
    assert disk.run(twice_by, script, 21) == 42
    assert any(path.endswith(".nbc") for path in disk.files())


def twice_by(script, number):
    return runpy.run_path(str(script))["twice"](number)


def test_no_loop_asks_numba_for_its_own_cache():
    """`cache=True` fails on such a disk; `lynx.support.compiled` does not."""
    sources = Path(lynx.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if "cache=True" in path.read_text("utf-8")] == ["compiled.py"]
