"""Training the network that finds P waves and tells them from flutter and fibrillation."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from lynx.simulator import Simulation
from lynx.waves.filter import FS
from lynx.waves.rhythm import Atria
from lynx.waves.screen.inputs import WAVE_STEP, atrial_input, slopes
from lynx.waves.screen.networks import ATRIA, AtrialNet
from lynx.waves.strip import Strip
from trainer.screen.optimise import optimise
from trainer.screen.parts import MEASURED, Example, Parts
from trainer.screen.remix import SAMPLES, Rng, cropped, pick, recorded_again, remixed

BATCH = 24
RATE = 6e-3
REAL_SHARES: dict[Atria, float] = {"p_waves": 0.24, "fibrillation": 0.15, "flutter": 0.05}
SIMULATED_SHARE = 0.03
SIMULATED_ATRIA: dict[str, Atria] = {"AF": "fibrillation", "flutter": "flutter", "SVT": "none", "VT": "none"}
PEAK_WIDTH = 0.022 * FS
POINTS = np.arange(SAMPLES // WAVE_STEP) * WAVE_STEP


def simulated_example(rhythm: str, made: Simulation, strip: Strip) -> Example:
    return Example(
        slopes(strip.mv[MEASURED]),
        strip.r,
        np.ones(len(strip.r), bool) if strip.measured is None else strip.measured,
        SIMULATED_ATRIA.get(rhythm, "p_waves"),
        made.p_s.mean(axis=1) * FS,
        flutter=None if rhythm == "flutter" else np.zeros(0),
        block=rhythm.endswith(("block", "wenckebach", "mobitz_2")),
    )


def fit_atrial(network: AtrialNet, parts: Parts, simulated: list[Example], steps: int, seed: int) -> None:
    rng = np.random.default_rng(seed)
    pools = [*(parts.whole.get(atria, []) for atria in REAL_SHARES), simulated]
    limits = np.cumsum([*REAL_SHARES.values(), SIMULATED_SHARE])

    def example() -> Example:
        choice = np.searchsorted(limits, rng.random())
        if choice < len(pools) and pools[choice]:
            return cropped(pick(pools[choice], rng), rng)
        return remixed(parts, rng)

    def loss() -> Tensor:
        examples = [example() for _ in range(BATCH)]
        rows = zip(*(_arrays(one, rng) for one in examples), strict=True)
        inputs, targets, known = (torch.from_numpy(np.stack(column)) for column in rows)
        waves, verdict = (output.float() for output in network(inputs))
        atria = torch.tensor([ATRIA.index(one.atria) for one in examples])
        block = torch.tensor([float(one.block) for one in examples])
        return (
            20 * binary_cross_entropy_with_logits(waves, targets, known)
            + cross_entropy(verdict[:, :-1], atria, label_smoothing=0.02)
            + binary_cross_entropy_with_logits(verdict[:, -1], block)
        )

    optimise(network, loss, steps, RATE)


def _arrays(example: Example, rng: Rng) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The input, the targets (points, 2), and how much each counts."""
    targets, known = np.zeros((len(POINTS), 2), np.float32), np.ones((len(POINTS), 2), np.float32)
    for column, peaks in enumerate((example.p, example.flutter)):
        if peaks is not None and len(peaks):
            targets[:, column] = np.exp(
                -0.5 * (np.abs(POINTS - peaks[:, None]).min(axis=0) / PEAK_WIDTH) ** 2
            )
    unknown = ((example.unknown[:, :1] < POINTS) & (example.unknown[:, 1:] > POINTS)).any(axis=0)
    known[:, 0] = ~unknown | (targets[:, 0] > 0.05)
    known[:, 1] = 0 if example.flutter is None else 0.4
    return atrial_input(*recorded_again(example.slope, rng), example.r, example.usual), targets, known
