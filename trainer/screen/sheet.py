"""A contact sheet of the misses and the false alarms, with what the screen saw in each."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from lynx.exam import LEADS
from lynx.support.files import replacing
from lynx.support.outputs import PDF_CREATOR
from lynx.waves.filter import FS
from lynx.waves.screen.networks import Detectors
from lynx.waves.tracing import Tracing
from trainer.screen.measure import Outcome, Screened

TITLE = "Misses and false alarms"
ROWS, COLUMNS = 12, 2
SHOWN = {"II": 0.0, "V1": -1.0}  # and each one's baseline in mV
CLIP_MV = 0.5
P_COLOURS = {"conducted": "green", "blocked": "red", "dissociated": "magenta", "unknown": "grey"}


def write_sheet(path: Path, found: list[Outcome], detectors: Detectors) -> None:
    wrong = sorted((one for one in found if bool(one.stated) != bool(one.alerts)), key=_verdict)
    metadata = {"Title": TITLE, "Creator": PDF_CREATOR}
    with replacing(path) as draft, PdfPages(draft, metadata=metadata) as pages:
        for first in range(0, max(len(wrong), 1), ROWS * COLUMNS):
            figure = Figure((17, 15))
            figure.subplots_adjust(0.01, 0.01, 0.99, 0.98, 0.02, 0.2)
            for place, one in enumerate(wrong[first : first + ROWS * COLUMNS], 1):
                axes = figure.add_subplot(ROWS, COLUMNS, place)
                said = one.entry.report or ", ".join(one.entry.statements)
                axes.set_title(
                    f"{_verdict(one)}, {one.entry.name}: {said}"[:115],
                    loc="left",
                    size=9,
                    pad=0,
                    parse_math=False,
                )
                _draw(axes, Screened(one.entry.read(), detectors))
            pages.savefig(figure)


def _verdict(one: Outcome) -> str:
    return f"Missed {' '.join(one.stated)}" if one.stated else f"Unstated {' '.join(one.alerts)}"


def _draw(axes: Axes, tracing: Tracing) -> None:
    mv, rhythm = tracing.strip.mv, tracing.rhythm
    for lead, baseline_mv in SHOWN.items():
        trace = mv[LEADS.index(lead)].clip(-CLIP_MV, CLIP_MV) + baseline_mv
        axes.plot(np.arange(len(trace)) / FS, trace, color="black", linewidth=0.6)
    for wave in rhythm.p_waves:
        axes.plot(
            (wave.onset_s + wave.offset_s) / 2, 0.4, "v", color=P_COLOURS[wave.conduction], markersize=5
        )
    for times_s, style in ((rhythm.flutter_waves_s, "c|"), (rhythm.spikes_s, "b^")):
        axes.plot(times_s, np.full(len(times_s), -0.5), style)
    axes.set_xlim(0, tracing.strip.duration_s)
    axes.set_axis_off()
