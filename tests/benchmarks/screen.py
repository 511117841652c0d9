"""The processor time of each step from a recording to its alerts, in ms per exam.

python -m tests.benchmarks.screen [PATH...]
"""

import sys
import time

import numpy as np

import lynx
from lynx.readers import find_exams
from lynx.simulator import alert_cases, teaching_cases

STEPS = ("undelineated", "delineated", "evidence", "rhythm", "measurements", "alerts", "quality")
SCREEN = ("evidence", "rhythm", "alerts")


def step_ms(exam):
    tracing, times_s = lynx.analyze(exam).tracing, [time.process_time()]
    for step in STEPS:
        getattr(tracing, step)
        times_s.append(time.process_time())
    return 1000 * np.diff(times_s)


if __name__ == "__main__":
    exams = [source.read() for source in find_exams(sys.argv[1:])] if sys.argv[1:] else []
    exams = exams or [*(teaching_cases() | alert_cases()).values()] * 5
    medians = dict(zip(STEPS, np.median([step_ms(exam) for exam in exams], axis=0), strict=True))
    for step, ms in (medians | {"the screen": sum(medians[step] for step in SCREEN)}).items():
        print(f"{step:14}{ms:6.2f}")
