"""`lynx-train normal-beat`: the mean beat of normal exams, which the normal-wave probe draws."""

from __future__ import annotations

import json
from argparse import ArgumentParser, Namespace
from itertools import islice
from pathlib import Path

import numpy as np

from lynx.datasets import open_dataset
from lynx.errors import LynxError
from lynx.probes.time_map import linear
from lynx.support.files import replacing
from lynx.support.outputs import json_with, require_own
from lynx.waves.measurements import MS
from lynx.waves.strip import P_OFFSET, T_ONSET
from lynx.waves.tracing import Tracing

EXAMS, FOLDS = 300, range(1, 9)
NORMAL_SINUS = {"NORM", "SR"}
POINTS_PER_STRETCH = 40


def add_arguments(command: ArgumentParser) -> None:
    command.add_argument("dataset", type=Path, metavar="PTBXL", help="the folder of PTB-XL")
    command.add_argument("-o", "--output", type=Path, required=True, metavar="FILE.json")


def run(args: Namespace) -> None:
    require_own(args.output, "a normal beat", json_with("st_share"))
    normal = (e for e in open_dataset(args.dataset) if e.fold in FOLDS and e.codes == NORMAL_SINUS)
    beats = list(islice(filter(None, (_beat(Tracing(entry.read())) for entry in normal)), EXAMS))
    if not beats:
        raise LynxError(f"{args.dataset} has no exam of folds 1-8 that is read as normal sinus rhythm.")
    mv, scale_mv, stretches_ms, st_share = zip(*beats, strict=True)
    content = {
        "source": f"The first {len(beats)} clean exams of PTB-XL folds 1-8 that are read as normal sinus "
        "rhythm (Wagner et al. 2020, CC BY 4.0), at 0.5-40 Hz.",
        "scale_mv": round(float(np.median(scale_mv)), 3),
        "stretches_ms": np.median(stretches_ms, axis=0).round(1).tolist(),
        "st_share": round(float(np.median(st_share)), 3),
        "uv": np.round(1000 * np.mean(mv, axis=0)).astype(int).tolist(),
    }
    with replacing(args.output) as draft:
        draft.write_text(json.dumps(content, separators=(",", ":")) + "\n")


def _beat(tracing: Tracing) -> tuple[np.ndarray, float, np.ndarray, float] | None:
    """One exam's fields of `NormalBeat`, or None if it is not clean or not wholly measured."""
    beat, strip, rate_bpm = tracing.median_beats, tracing.strip, tracing.measurements.heart_rate_bpm
    if beat is None or rate_bpm is None or tracing.cautions or None in beat.boundaries_ms.values():
        return None
    p_onset, onset, offset, t_offset = ends = np.array(list(beat.boundaries_ms.values()))
    marks_ms = MS * (strip.global_marks - strip.r[:, None])[beat.used]
    p_offset, t_onset = np.nanmedian(marks_ms[:, [P_OFFSET, T_ONSET]], axis=0)
    at_ms = np.interp(np.arange(3 * POINTS_PER_STRETCH + 1) / POINTS_PER_STRETCH, range(4), ends)
    waves = linear(beat.mv, (at_ms - beat.ms[0]) / MS)
    rest = np.linspace(waves[:, -1], waves[:, 0], POINTS_PER_STRETCH + 1, axis=1)[:, 1:]
    t_offset_at_60_bpm = onset + (t_offset - onset) * (rate_bpm / 60) ** (1 / 3)
    stretches_ms = np.diff([p_onset, p_offset, onset, 0, offset, t_offset_at_60_bpm])
    return np.hstack([waves, rest]), strip.scale_mv, stretches_ms, (t_onset - offset) / (t_offset - offset)
