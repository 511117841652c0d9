"""A few of the simulator's exams join the real ones, so that the detectors read the teaching cases too."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from lynx.simulator import Simulation, simulate
from lynx.simulator.timing import RHYTHMS
from lynx.waves.prepare import prepare
from lynx.waves.strip import Strip

REAL_PER_SIMULATED = 15
FIRST_SEED = 10_000  # beyond those of the tests and the teaching cases


def simulated_exams(real: int) -> Iterator[tuple[dict[str, Any], Simulation, Strip]]:
    rng = np.random.default_rng(0)
    rhythms = [*(rhythm for rhythm in RHYTHMS if rhythm != "VF"), *["sinus"] * 5, "AF"]
    for k in range(real // REAL_PER_SIMULATED):
        rhythm = rhythms[k % len(rhythms)]
        rate = RHYTHMS[rhythm] * rng.uniform(0.8, 1.18)
        settings: dict[str, Any] = {"rhythm": rhythm, "noise_mv": 0.02 * rng.random(), "fs": 250}
        if rhythm in ("sinus", "AF", "flutter"):
            rate = np.exp(rng.uniform(np.log(30 if rhythm == "sinus" else 50), np.log(170)))
        if rhythm not in ("VT", "paced"):
            settings["conduction"] = rng.choice(["normal", "normal", "RBBB", "LBBB"])
        if rhythm == "sinus" and rng.random() < 0.2:
            settings["conduction"] = "pre_excitation"
        elif rhythm == "sinus":
            settings["pr_ms"] = rng.uniform(120, min(400, 24_000 / rate))
        made = simulate(heart_rate_bpm=rate, seed=FIRST_SEED + k, **settings)
        yield settings, made, prepare(made.exam)
