"""`kill -9` at random moments, again and again. LYNX_KILLS sets how often."""

import os
import random
import signal
import time
from itertools import count

import psutil
import torch

from lynx.model.checkpoint import load_checkpoint
from tests.faults.machine import exit_with, files, forks
from tests.trainer.made_up import SMALL

KILLS = int(os.environ.get("LYNX_KILLS", 3))


def start(words):
    process = forks().Process(target=exit_with, args=words)
    process.start()
    return process


def finish(words):
    """How long it took, in seconds."""
    process, started = start(words), time.monotonic()
    process.join(300)
    kill(process)
    assert process.exitcode == 0
    return time.monotonic() - started


def kill(process):
    """Only the command is killed. Its workers must leave by themselves."""
    try:
        workers = psutil.Process(process.pid).children()
    except psutil.NoSuchProcess:
        workers = []
    process.kill()
    process.join()
    deadline = time.monotonic() + 60
    while any(map(is_alive, workers)):
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def broken_runs(words, longest_s, folder):
    """Folders in which the command finished, after KILLS kills between them."""
    rng, kills = random.Random(0), 0
    for number in count():
        output, kills_before = folder / f"broken-{number}", kills
        while kills < KILLS:
            process = start([*words, "-o", output])
            process.join(rng.uniform(0, longest_s))
            kill(process)
            if process.exitcode == 0:
                break
            assert process.exitcode == -signal.SIGKILL
            kills += 1
        else:
            finish([*words, "-o", output])
        yield output
        if kills == KILLS:
            return
        if kills == kills_before:  # the machine is quicker than it was
            longest_s *= 0.7


def test_a_killed_build_ends_as_an_unbroken_one(dataset, tmp_path):
    words = ["lynx-train", "build", dataset, "--workers", 2, "--part-size", 2, "--copies", 1]
    unbroken_s = finish([*words, "-o", tmp_path / "unbroken"])
    assert len(unbroken := files(tmp_path / "unbroken")) == 14
    for folder in broken_runs(words, unbroken_s, tmp_path):
        assert files(folder) == unbroken


def test_a_killed_fit_ends_as_an_unbroken_one(built, tmp_path):
    words = [
        "lynx-train",
        "fit",
        built,
        *SMALL,
        "epochs=3",
        "dropout=0.1",
        "--save-every",
        0,
        "--seeds",
        0,
        1,
    ]
    unbroken_s = finish([*words, "-o", tmp_path / "unbroken"])
    unbroken = load_checkpoint(tmp_path / "unbroken" / "model.safetensors")
    for folder in broken_runs(words, unbroken_s, tmp_path):
        networks = zip(load_checkpoint(folder / "model.safetensors").networks, unbroken.networks, strict=True)
        for ours, theirs in networks:
            torch.testing.assert_close(ours.state_dict(), theirs.state_dict(), atol=0, rtol=0)
        assert not list(folder.rglob("*.draft"))
