"""Training the network that judges a mean beat: pre-excited, paced, upside down, or on a wrong time scale."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from lynx.datasets import Entry
from lynx.exam import Exam
from lynx.simulator.heart import LEAD_VECTORS
from lynx.waves.filter import BAND_HZ, FS, median
from lynx.waves.measurements import measured_beats
from lynx.waves.prepare import prepare
from lynx.waves.screen.inputs import BEAT_OFFSETS, beat_families, mean_beat
from lynx.waves.screen.networks import SHAPES, ShapeNet
from lynx.waves.screen.spikes import find_spikes
from lynx.waves.shapes import dominant_beats
from lynx.waves.strip import P_ONSET, QRS_OFFSET, QRS_ONSET, Strip
from trainer.delineator.augment import log_uniform, sample
from trainer.screen.optimise import optimise
from trainer.screen.parts import MEASURED
from trainer.screen.remix import Rng, kept, pick, rewired, turned

BATCH = 96
RATE = 5e-3
OFFSETS = np.arange(-150, 210)  # room to stretch and shift `BEAT_OFFSETS`
STATED = {"WPW": "pre_excitation", "PACE": "paced"}
SHARES = {
    "narrow": 0.33, "wide": 0.19, "made_spike": 0.06, "ectopic": 0.03, "pre_excitation": 0.05,
    "made_delta": 0.08, "paced": 0.1, "too_slow": 0.06, "too_fast": 0.06, "simulated": 0.04,
}  # fmt: skip
INVERTED_SHARE = 0.2
RESCALED_SHARE = 0.4
STRETCHES = {"too_slow": (1.6, 4), "too_fast": (0.3, 0.62)}
WIDE = 0.115 * FS


@dataclass(frozen=True, eq=False)
class MeanBeat:
    mv: np.ndarray  # (8, OFFSETS)
    shape: str  # one of `SHAPES`, or anything else for none of them
    fold: int | None = None
    marks: np.ndarray | None = None  # its boundaries, in samples from the centre of the QRS


@dataclass
class MeanBeats:
    pools: dict[str, list[MeanBeat]] = field(default_factory=lambda: {name: [] for name in SHARES})

    def add(self, strip: Strip, entry: Entry, rng: Rng) -> None:
        codes, fold = entry.codes, entry.fold
        marks = strip.global_marks
        usual = measured_beats(strip, marks)
        if not strip.usable.all() or usual.sum() < 3:
            return
        mv, widths = strip.mv[MEASURED], np.nan_to_num(marks[:, QRS_OFFSET] - marks[:, QRS_ONSET])
        families = beat_families(strip, usual)
        if stated := [shape for code, shape in STATED.items() if code in codes]:
            widest = max(families, key=lambda beats: float(median(widths[beats])))
            if stated[0] != "paced" or (median(widths[widest]) >= WIDE and _paced(entry, strip, widest)):
                self._keep(stated[0], mv, strip.r[widest], fold)
            return
        own = median(marks[usual].T - strip.r[usual])
        self._keep("wide" if median(widths[usual]) >= WIDE else "narrow", mv, strip.r[usual], fold, own)
        if own[P_ONSET] - own[QRS_ONSET] > -0.2 * FS and median(widths[usual]) < WIDE:
            self._keep("made_delta", mv, strip.r[usual], fold, own)
        for beat in np.flatnonzero((~usual & (widths >= WIDE))[1:-1])[:1] + 1:
            self._keep("ectopic", mv, strip.r[[beat]], fold)
            self._keep("made_spike", mv, strip.r[[beat]], fold, marks[beat] - strip.r[beat])
        if "CLBBB" in codes:
            self._keep("made_spike", mv, strip.r[usual], fold, own)
        if rng.random() < RESCALED_SHARE:
            # The beats are found afresh, as a wrong rate misleads that step too.
            shape = pick(list(STRETCHES), rng)
            wrong = prepare(Exam(strip.mv, FS / log_uniform(rng, *STRETCHES[shape])).first_window())
            if len(wrong.r) > 1:
                self._keep(shape, wrong.mv[MEASURED], wrong.r[dominant_beats(wrong.mv, wrong.r)], fold)

    def add_simulated(self, strip: Strip, shape: str) -> None:
        self.pools["simulated"].append(MeanBeat(mean_beat(strip.mv[MEASURED], strip.r, OFFSETS), shape))

    def without(self, folds: range) -> MeanBeats:
        return MeanBeats(
            {name: [b for b in pool if b.fold not in folds] for name, pool in self.pools.items()}
        )

    def _keep(
        self, pool: str, mv: np.ndarray, r: np.ndarray, fold: int | None, marks: np.ndarray | None = None
    ) -> None:
        self.pools[pool].append(MeanBeat(mean_beat(mv, r, OFFSETS), pool, fold, marks))


def fit_shapes(network: ShapeNet, beats: MeanBeats, steps: int, seed: int) -> None:
    rng = np.random.default_rng(seed)
    names = [name for name, pool in beats.pools.items() if pool]
    shares = np.array([SHARES[name] for name in names])

    def loss() -> Tensor:
        rows = []
        for name in rng.choice(names, BATCH, p=shares / shares.sum()):
            beat = pick(beats.pools[name], rng)
            if name == "made_delta" and (real := beats.pools["pre_excitation"]):
                beat = _pre_excited(beat, pick(real, rng), rng)
            elif name == "made_spike":
                beat = _spiked(beat, rng)
            elif name in STATED.values() and rng.random() < 0.4:  # so few would be learnt by heart
                beat = replace(beat, mv=beat.mv + 0.7 * rng.random() * pick(beats.pools[name], rng).mv)
            rows.append(_arrays(beat, rng))
        inputs, targets, known = (torch.from_numpy(np.stack(column)) for column in zip(*rows, strict=True))
        return binary_cross_entropy_with_logits(network(inputs).float(), targets, known)

    optimise(network, loss, steps, RATE)


def _paced(entry: Entry, strip: Strip, beats: np.ndarray) -> bool:
    """An exam that is said to be paced may be so only in other beats, or have a "wandering pacemaker"."""
    spiked = ~np.isnan(find_spikes(entry.read(), strip)[1])
    return "wander" not in entry.report and (not spiked.any() or spiked[beats].mean() > 0.3)


def _spiked(wide: MeanBeat, rng: Rng) -> MeanBeat:
    """Pacing from an unusual place gives an unusual QRS, and then only its spike tells."""
    assert wide.marks is not None
    at = wide.marks[QRS_ONSET] + rng.uniform(-0.03, 0.005) * FS
    spike = np.sinc((OFFSETS - at) * 2 * BAND_HZ[1] / FS) * np.exp(-np.square((OFFSETS - at) / (0.04 * FS)))
    direction = turned(LEAD_VECTORS @ rng.normal(size=(3, 1)), 0.5, rng)
    size = np.linalg.norm(wide.mv, axis=0).max() * log_uniform(rng, 0.1, 1.5) / np.linalg.norm(direction)
    return replace(wide, mv=(wide.mv + size * direction * spike).astype(np.float32), shape="paced")


def _pre_excited(normal: MeanBeat, real: MeanBeat, rng: Rng) -> MeanBeat:
    """A normal beat, fused with a delta wave that points where a real one does."""
    assert normal.marks is not None
    p_onset, onset, offset = normal.marks[[P_ONSET, QRS_ONSET, QRS_OFFSET]]
    start = np.clip(p_onset + rng.uniform(0.08, 0.125) * FS, onset - 0.075 * FS, onset - 0.03 * FS)
    early, before = (real.mv[:, np.searchsorted(OFFSETS, s * FS)] for s in (-0.02, -0.1))
    direction = turned((early - before)[:, None], 0.5, rng)
    size = np.linalg.norm(normal.mv, axis=0).max() * rng.uniform(0.3, 0.8) / np.linalg.norm(direction)
    delta = np.interp(OFFSETS, (start, onset + rng.uniform(0.02, 0.045) * FS, offset - 3), (0, 1, 0))
    discordant = np.interp(OFFSETS, offset + np.array([0, 0.17, 0.27]) * FS, (0, 1, 0))
    wave = np.sin(delta * np.pi / 2) ** rng.uniform(1.3, 2.6) - 0.25 * rng.random() * discordant
    fused = normal.mv * np.where((onset < OFFSETS) & (offset > OFFSETS), rng.uniform(0.55, 1), 1)
    return replace(normal, mv=(fused + size * direction * wave).astype(np.float32), shape="pre_excitation")


def _arrays(beat: MeanBeat, rng: Rng) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The input, the targets, and which of them are known."""
    positions = BEAT_OFFSETS * log_uniform(rng, 0.9, 1.11) + rng.normal(0, 2.5) - OFFSETS[0]
    mv = turned(sample(beat.mv, positions), 0.5, rng)
    mv += (0.02 * rng.random() ** 3) * rng.standard_normal(mv.shape, np.float32)
    inverted = beat.shape != "ectopic" and rng.random() < INVERTED_SHARE
    targets = np.array(
        [inverted if shape == "inverted" else shape == beat.shape for shape in SHAPES], np.float32
    )
    # An ectopic beat, or one upside down, may look just like a paced or a pre-excited one.
    doubtful = inverted or beat.shape == "ectopic"
    known = np.array([not (doubtful and shape in STATED.values()) for shape in SHAPES], np.float32)
    leads = rewired(rng) * (kept(rng) * (-1 if inverted else 1))[:, None]
    return leads.astype(np.float32) @ mv, targets, known
