"""The commands as a user runs them, start-up included."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil


def run(program, *arguments):
    """Seconds, and the peak resident MB of the largest of its processes."""
    start = time.perf_counter()
    command = [Path(sys.executable).with_name(program), *map(str, arguments)]
    process, peak_mb = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL), 0.0
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak_mb = max(peak_mb, *(p.memory_info().rss / 1e6 for p in (process, *process.children())))
        with suppress(psutil.TimeoutExpired):
            process.wait(0.2)
    if process.returncode:
        raise RuntimeError(f"{program} {arguments[0]} failed")
    return time.perf_counter() - start, peak_mb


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
