"""Whether a model's own scores follow the definitions, also in combinations and look-alikes that are rare.

python -m tests.benchmarks.definitions DATASET [--folds 10] [--model CHECKPOINT ...]
"""

import argparse
from collections import defaultdict

import numpy as np

import lynx
from lynx.cohort.markdown import markdown_table
from lynx.datasets import open_dataset
from lynx.datasets import statements as said
from lynx.errors import InfeasibleProbe
from lynx.model.loading import load_model
from lynx.waves.filter import FS
from lynx.waves.tracing import Tracing
from trainer.augment import can_be_remade
from trainer.lesson import Lesson
from trainer.rhythms import remake
from trainer.targets import LBBB, RBBB

INTACT = lynx.Probe()
PR_RANGES_MS = {
    "215 ms or more": range(215, 999),
    "201-214 ms": range(201, 215),
    "190 ms or less": range(191),
}
# A rhythm, its rate and PR, and the labels that are looked for.
REMADE = {
    "Remade with PR 300 ms at 105/min: 1dAVb": ("sinus", 105, 300, ["1dAVb"]),
    "Remade with atrial ectopy at 115/min: ST": ("atrial_ectopy", 115, 150, ["ST"]),
    "Remade as flutter: AF, SB or ST (wrong)": ("flutter", 70, 160, ["AF", "SB", "ST"]),
    "Remade as second-degree block: 1dAVb, SB or AF (wrong)": (
        "second_degree",
        70,
        160,
        ["1dAVb", "SB", "AF"],
    ),
    "Remade as complete block: 1dAVb, SB or AF (wrong)": ("complete_block", 70, 160, ["1dAVb", "SB", "AF"]),
    "Remade as SVT or an escape rhythm: SB, ST or AF (wrong)": ("no_p", 70, 160, ["SB", "ST", "AF"]),
}


def remade(lesson, rhythm, rate_bpm, pr_ms, rng):
    strip = remake(lesson.strip, rhythm, rate_bpm, pr_ms, rng)
    return Tracing(lynx.Exam(strip.mv[:, strip.bounds[0] : strip.bounds[-1]], FS))


def trials(entries, edited_exams):
    """Each is a row's name, a tracing, a probe and the labels that are looked for."""
    rng, edited = np.random.default_rng(0), 0
    for entry in entries:
        tracing = Tracing(entry.read())
        if tracing.refusal:
            continue
        if entry.codes & said.FLUTTER and not entry.codes & said.STATED_BY["AF"]:
            yield "Stated flutter: AF (wrong)", tracing, INTACT, ["AF"]
        lesson = Lesson.of(entry, tracing.strip)
        if not lesson.sinus or tracing.measurements.blocked_p:
            continue
        for name, range_ms in PR_RANGES_MS.items():
            if round(lesson.pr_ms) in range_ms:
                yield f"Measured PR {name}: 1dAVb", tracing, INTACT, ["1dAVb"]
        if not can_be_remade(lesson):
            continue
        if (lesson.labels[[RBBB, LBBB]] == 1).any():
            block = ["RBBB" if lesson.labels[RBBB] == 1 else "LBBB"]
            yield (
                "Bundle block remade as AF: the block",
                remade(lesson, "fibrillation", 70, 160, rng),
                INTACT,
                block,
            )
            yield (
                "Bundle block remade at 125/min: the block",
                remade(lesson, "sinus", 125, 150, rng),
                INTACT,
                block,
            )
        elif (edited := edited + 1) <= edited_exams:
            for pr_ms in (190, 215, 330, 450):
                yield f"Imposed PR {pr_ms} ms: 1dAVb", tracing, lynx.Probe(pr_ms=pr_ms), ["1dAVb"]
            for name, (*rhythm, labels) in REMADE.items():
                yield name, remade(lesson, *rhythm, rng), INTACT, labels


def shares(entries, models, edited_exams=150):
    """By row, (trials, models): whether any of its labels is over the threshold."""
    found = defaultdict(list)
    for name, tracing, probe, labels in trials(entries, edited_exams):
        try:
            over = [lynx.Case(tracing, model).score(probe).over_threshold for model in models]
        except (InfeasibleProbe, lynx.CannotScore):
            continue
        found[name].append([any(label in called for label in labels) for called in over])
    return {name: np.array(found[name]) for name in sorted(found)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dataset")
    parser.add_argument("--folds", type=int, nargs="+")
    parser.add_argument("--model", nargs="+", default=["lynx-ecg"])
    args = parser.parse_args()
    entries = [entry for entry in open_dataset(args.dataset) if not args.folds or entry.fold in args.folds]
    table = shares(entries, [load_model(name) for name in args.model])
    rows = [[name, str(len(it)), *map("{:.1%}".format, it.mean(0))] for name, it in table.items()]
    print(markdown_table(["Exams: label over its threshold", "Exams", *args.model], rows))
