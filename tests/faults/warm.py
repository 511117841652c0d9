"""Imported once by the process from which the fault tests fork theirs, so that each starts at once."""

import gc
import os
import threading
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from tqdm import tqdm

import lynx.report
import trainer.evaluate  # noqa: F401
from lynx.simulator import simulate
from tests.trainer.made_up import SMALL, build, write_dataset
from trainer.cli import main

# Neither CUDA nor OpenMP survives a fork.
os.environ["CUDA_VISIBLE_DEVICES"] = ""
torch.set_num_threads(1)
# Its own lock would be shared by all that are forked from here, and one of them may be killed holding it.
tqdm.set_lock(threading.RLock())

with TemporaryDirectory() as name:
    build(write_dataset(Path(name, "data"), exams=9), Path(name, "store"))
    main(["fit", f"{name}/store", "-o", f"{name}/run", *SMALL, "epochs=1"])
lynx.analyze(simulate(duration_s=6).exam).score()
gc.freeze()
