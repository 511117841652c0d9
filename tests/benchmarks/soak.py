"""Fully audit a seeded sample of every data set and label, and count what goes wrong.

    python -m tests.benchmarks.soak DATA --audits 1000 --workers 2 --log soak.jsonl

Each exam adds a line to the log, and a second run goes on from there. PTB-XL's test fold is left out.
"""

import argparse
import json
import random
import re
import sys
import time
import traceback
from collections import Counter, defaultdict
from contextlib import suppress
from itertools import chain, zip_longest
from pathlib import Path

import torch
from joblib import Parallel, delayed

import lynx
from lynx.datasets import open_dataset
from lynx.readers import find_exams

OUTCOMES = ("audited", "refused", "crashed", "non-finite")
FEWEST_LABELLED = 50  # a folder of mixed formats can hold a few labelled records too


def exams_in(folder):
    """(label, name, something to read) for each exam and each label that it has."""
    dataset = ()
    with suppress(lynx.LynxError):
        dataset = open_dataset(folder)
    if len(dataset) < FEWEST_LABELLED:
        return [("unlabelled", source.location, source) for source in find_exams(folder)]
    return [
        (label, entry.id, entry)
        for entry in dataset
        if not (entry.source == "ptbxl" and entry.fold == 10)
        for label in [x for x, has in zip(lynx.LABELS, entry.labels, strict=True) if has == 1] or ["none"]
    ]


def sample(data):
    """Each data set's labels take turns, so that any first part of the order is spread over them all."""
    strata = defaultdict(list)
    for folder in sorted(path for path in data.iterdir() if path.is_dir()):
        for label, name, source in exams_in(folder):
            strata[folder.name, label].append((name, (f"{folder.name} {label}", source)))
    for exams in strata.values():
        random.Random(0).shuffle(exams)
    return dict(filter(None, chain.from_iterable(zip_longest(*strata.values()))))


def audit(name, stratum, source):
    torch.set_num_threads(1)
    start_s = time.process_time()
    try:
        result = lynx.analyze(source.read()).audit()
        text = json.dumps(result.to_dict()) + str(result)
        found = re.search(r".{0,80}\b(NaN|Infinity|nan|inf)\b", text)
        outcome, detail = ("non-finite", found[0]) if found else ("audited", "")
    except lynx.LynxError as error:
        outcome, detail = "refused", str(error)
    except Exception:
        outcome, detail = "crashed", traceback.format_exc()
    cpu_s = round(time.process_time() - start_s, 2)
    return {"exam": name, "stratum": stratum, "outcome": outcome, "detail": detail, "cpu_s": cpu_s}


def read_log(log):
    lines = {}
    for line in log.read_text().splitlines():
        with suppress(ValueError):  # a kill can cut a line short
            record = json.loads(line)
            lines[record["exam"]] = record
    return lines


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="a folder with one data set in each of its folders")
    parser.add_argument("--audits", type=int, default=1000, help="refused exams do not count towards it")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--log", type=Path, required=True)
    args = parser.parse_args()

    exams = sample(args.data)
    with args.log.open("a") as log:
        while True:
            done = read_log(args.log)
            left = args.audits - sum(line["outcome"] != "refused" for line in done.values())
            if not (names := [name for name in exams if name not in done][: max(left, 0)]):
                break
            tasks = (delayed(audit)(name, *exams[name]) for name in names)
            for line in Parallel(args.workers, return_as="generator_unordered")(tasks):
                print("\n" + json.dumps(line), end="", file=log, flush=True)  # never joins a cut line

    counts = Counter(line["outcome"] for line in done.values())
    print(dict(Counter(line["stratum"] for line in done.values() if line["outcome"] == "audited")))
    for reason, count in Counter(line["detail"] for line in done.values() if line["detail"]).most_common():
        print(f"{count:5} {reason}")
    print(", ".join(f"{counts[outcome]} {outcome}" for outcome in OUTCOMES))
    return bool(counts["crashed"] or counts["non-finite"])


if __name__ == "__main__":
    sys.exit(main())
