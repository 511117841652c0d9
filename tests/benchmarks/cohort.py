"""Time and memory of the cohort's work on 200,000 made-up scores: `python -m tests.benchmarks.cohort`."""

import argparse
import resource
import subprocess
import sys
import time
from contextlib import contextmanager, redirect_stdout
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

STEPS = ("page", "compare", "validate", "search")


@contextmanager
def timed(name):
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"| {name} | {time.perf_counter() - wall:.1f} | {time.process_time() - cpu:.1f} | {peak_mb:.0f} |",
        flush=True,
    )


def write(folder, exams):
    from lynx.cohort import results
    from tests.cohort.made_up import with_faulty_device

    for name, noise in (("a", 1.5), ("b", 2)):
        evaluation = with_faulty_device(exams, noise=noise, refused=exams // 100)
        if name == "b":  # so that each model has exams that the other lacks
            evaluation.probabilities[-100:] = float("nan")
        results.save(evaluation, folder / name)


def page(folder):
    """What the Cohort page asks for, in its order."""
    from lynx.cohort import failures, results, slices, summary, thresholds

    with timed("Open the evaluation and list its slices"):
        evaluation = results.load(folder / "a")
        columns = slices.columns(evaluation)
    summary.estimates(evaluation.subset(list(range(10))), 0)  # loads the compiled kernel
    with timed("Subgroups by month, with intervals"):
        slices.table(evaluation, columns["taken, by month"], "AF")
    for title, value in (("device", "Cart C"), ("shift", "day")):
        with timed(f"One slice's metrics and curves: {title} {value}"):
            part = evaluation.subset(columns[title].rows(value))
            summary.estimates(part, 0), summary.caveats(part), summary.screen_table(part)
            [summary.curves(part, label) for label in part.labels]
    with timed("Intervals of every metric, all exams"):
        summary.estimates(evaluation)
    with timed("Failure search"):
        failures.search(evaluation, list(columns.values()))
    halves = thresholds.halves(evaluation)
    with timed("Fit a threshold and report it"):
        thresholds.table(halves.held_out, evaluation.labels["AF"], thresholds.fit(halves.fitting, "AF", 0.9))


def compare(folder):
    with timed("`lynx-train compare`, two models"), redirect_stdout(StringIO()):
        from trainer.cli import main

        assert not main(["compare", "--truth", *(str(folder / x) for x in ("a/truth_strict.csv", "a", "b"))])


def validate(folder):
    with timed("`lynx validate`, already scored, without audits"), redirect_stdout(StringIO()):
        from lynx.cli import main

        assert not main(["validate", str(folder / "a"), "--no-audits", "-o", str(folder / "report.pdf")])


def search(_folder, runs=300):
    from tests.cohort.made_up import with_faulty_device, with_random_columns
    from tests.cohort.test_failures import found_in

    by_luck = sum(bool(found_in(with_random_columns(seed))) for seed in range(runs))
    print(f"\nRandom columns: a group is reported in {by_luck} of {runs} runs.")
    for exams in (400, 1500):
        found = (found_in(with_faulty_device(exams, seed)) for seed in range(runs // 6))
        hits = sum(any(x.slices[0].value == "Cart C" for x in groups) for groups in found)
        print(f"A cart that loses 60% of AF, in {exams:,} exams: found in {hits} of {runs // 6} runs.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--exams", type=int, default=200_000)
    parser.add_argument("--step", nargs=2, help="a step and its folder; each runs in a process of its own")
    args = parser.parse_args()
    if args.step and args.step[0] == "write":
        write(Path(args.step[1]), args.exams)
    elif args.step:
        dict(zip(STEPS, (page, compare, validate, search), strict=True))[args.step[0]](Path(args.step[1]))
    else:
        print(f"| {args.exams:,} exams | Wall, s | CPU, s | Peak so far, MB |\n|---|---|---|---|", flush=True)
        with TemporaryDirectory() as scratch:
            for step in ("write", *STEPS):
                command = ["-m", __spec__.name, "--exams", str(args.exams), "--step", step, scratch]
                subprocess.run([sys.executable, *command], check=True)
