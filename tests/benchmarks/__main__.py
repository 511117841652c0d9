"""Time every feature through the API, the commands and the browser, beside the stock baseline.

    LYNX_TEST_DATA=... LYNX_BASELINE=... python -m tests.benchmarks [api] [commands] [browser]

Run it on an idle machine. The exams are drawn with a fixed seed from each kind.
"""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import lynx
from lynx.cohort.markdown import markdown_table
from tests.benchmarks import api, browser, commands
from tests.benchmarks.stock import load_stock

PER_KIND = 5


def records_by_kind(data):
    table = pd.read_csv(data / "ptbxl/ptbxl_database.csv")
    at_500 = table[[(data / "ptbxl" / f"{name}.hea").exists() for name in table.filename_hr]]
    kinds = {
        "slow": at_500[at_500.scp_codes.str.contains("SBRAD")].filename_hr,
        "fast": at_500[at_500.scp_codes.str.contains("STACH")].filename_hr,
        "noisy": at_500[at_500.static_noise.notna()].filename_hr,
        "100 Hz": table[table.strat_fold == 9].filename_lr,
    }
    drawn = {kind: names.sample(PER_KIND, random_state=0) for kind, names in kinds.items()}
    records = {kind: [data / "ptbxl" / f"{name}.hea" for name in names] for kind, names in drawn.items()}
    return records | {"1,000 Hz": [data / "formats/wfdb/s0010_re.hea"]}


def run_api(records, _data):
    exams = {kind: [lynx.read(path) for path in paths] for kind, paths in records.items()}
    results = {kind: api.compare(own, load_stock()) for kind, own in exams.items()}
    rows = []
    for work in next(iter(results.values())):
        ours, stock = (
            np.array([r[work].get(side, np.nan) for r in results.values()]) for side in ("ours", "stock")
        )
        medians = [np.median(ours), np.median(stock), np.median(stock / ours)]
        rows.append([work, *(f"{x:.1f}" for x in [*medians, *stock / ours]), str(api.TARGETS.get(work, ""))])
    print(markdown_table(["Work", "Ours, ms", "Stock, ms", "Ratio", *results, "Goal"], rows))
    every = [exam for own in exams.values() for exam in own]
    print("Graphs by design, ms:", api.build_times_ms(every))
    print(f"Largest difference from plain PyG: {api.largest_difference_from_pyg(every):.1e} logits")


def run_commands(records, data):
    results = commands.time_commands(records["slow"][0], sorted(data.glob("ptbxl/records100/*/*.hea")))
    rows = [[name, f"{seconds:.2f}", f"{peak_mb:.0f}"] for name, (seconds, peak_mb) in results.items()]
    print(markdown_table(["Command", "Seconds", "Peak MB"], rows))


def run_browser(records, data):
    browser.run(records, data / "chapman")


if __name__ == "__main__":
    data = Path(os.environ["LYNX_TEST_DATA"])
    parts = {"api": run_api, "commands": run_commands, "browser": run_browser}
    for name in sys.argv[1:] or parts:
        parts[name](records_by_kind(data), data)
