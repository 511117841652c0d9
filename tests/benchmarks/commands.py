"""The commands as a user runs them, start-up included."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np


def run(program, *arguments):
    """Seconds, and the peak resident MB of the largest of its processes."""
    start = time.perf_counter()
    command = [Path(sys.executable).with_name(program), *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{program} {arguments[0]} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1e3


def time_commands(record, many_records):
    with tempfile.TemporaryDirectory() as folder:
        cases = {
            "lynx --help": (3, ["--help"]),
            "lynx score, 1 file": (3, ["score", record]),
            "lynx score, 200 files": (1, ["score", "--json", *many_records[:200]]),
            "lynx score, 2,000 files": (1, ["score", "--json", *many_records[:2000]]),
            "lynx audit": (1, ["audit", record]),
            "lynx report": (1, ["report", record, "-o", Path(folder) / "report.pdf"]),
        }
        return {
            name: np.median([run("lynx", *args) for _ in range(n)], 0) for name, (n, args) in cases.items()
        }
