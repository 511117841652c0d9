"""`lynx report` as a whole process, beside another checkout's, and the cost of one more report in a process.

LYNX_TEST_DATA=... python -m tests.benchmarks.reports OTHER_CHECKOUT
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import lynx
from lynx import report

EXAMS = {
    "no call, 100 Hz": "ptbxl/records100/00000/00001_lr.hea",
    "LBBB, 100 Hz": "ptbxl/records100/00000/00180_lr.hea",
    "withheld calls, 100 Hz": "ptbxl/records100/00000/00959_lr.hea",
    "WFDB, 1,000 Hz": "formats/wfdb/s0010_re.hea",
    "Philips XML, 500 Hz": "formats/sierra_xml/v103_129DYPRG.xml",
}
RUNS = 3


def command_seconds(checkout, exam, output):
    start = time.perf_counter()
    command = [sys.executable, "-m", "lynx.cli", "report", exam, "-o", output]
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    subprocess.run(command, cwd=checkout, env=environment, check=True, capture_output=True)
    return time.perf_counter() - start


def python_seconds(exam, **options):
    start = time.perf_counter()
    report.build(lynx.analyze(exam), **options)
    return time.perf_counter() - start


if __name__ == "__main__":
    checkouts = Path(sys.argv[1]).resolve(), Path(__file__).resolve().parents[2]
    print("| Exam | Other, s | This, s | Ratio | In Python, s | In Python, full, s |\n" + "|---" * 6 + "|")
    for name, file in EXAMS.items():
        path = Path(os.environ["LYNX_TEST_DATA"]).resolve() / file
        with tempfile.TemporaryDirectory() as folder:
            runs = [
                [command_seconds(it, path, f"{folder}/{k}.pdf") for k, it in enumerate(checkouts)]
                for _ in range(RUNS)
            ]
        other, this = np.median(runs, axis=0)
        exam = lynx.read(path)
        warm = [np.median([python_seconds(exam, full=full) for _ in range(RUNS)]) for full in (False, True)]
        print(f"| {name} |", " | ".join(f"{it:.2f}" for it in (other, this, other / this, *warm)), "|")
