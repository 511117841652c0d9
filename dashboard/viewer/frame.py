"""A frame is one message with a trace and everything that is shown beside it."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from dashboard.viewer.open_exam import OpenExam
from lynx import sheet
from lynx.exam import LEADS, Exam
from lynx.probes.probe import INTACT, Probe
from lynx.waves.filter import FS

if TYPE_CHECKING:
    from lynx.case import Case

# In a low window the sheet shrinks before its rows crowd; in a tall one they spread only so far.
HEIGHT_RANGE_MM = {"3x4": (105, 185), "6x2": (130, 215), "12x1": (200, 310)}

Frame = dict[str, Any]


@dataclass(frozen=True)
class Wanted:
    """What the reader has chosen."""

    settings: sheet.Settings = field(default_factory=sheet.Settings)
    probe: Probe = INTACT
    page: int = 0
    sought: Frame | None = None  # a caliper, for whose sake the settings and the page may change
    aspect: float = 2.0  # the canvas's width over its height
    graph: bool = False
    explained: int | None = None  # the model whose attribution is shown
    pins: Sequence[Frame] = ()
    corrections: Frame = field(default_factory=dict)
    medians: bool = False
    other: Frame | None = None  # an exam to compare with: its "index" in `OpenExam.others`, and its "name"


def sheet_frame(opened: OpenExam, wanted: Wanted) -> bytes:
    exam = opened.exam.first_window()
    frame: Frame = {"calibrated": exam.calibrated, "synthetic": exam.synthetic, "facts": _facts(exam)}
    frame |= {"cautions": exam.notes, "shortest_cycle_s": sheet.SHORTEST_CYCLE_S}
    frame |= {"lead_notes": [None] * len(LEADS), "dropped": [], "deleted": []}
    if opened.models:
        from dashboard.viewer.analysis import analysis  # the first trace must not wait for its imports

        frame |= analysis(opened, wanted)
    settings = wanted.settings
    frame["filter_fixed"] = "trace" in frame
    if frame["filter_fixed"]:
        settings = replace(settings, display_filter=sheet.MODEL_FILTER)
    else:
        frame["trace"], frame["fs"] = sheet.displayed(exam, settings.display_filter)
    frame["sheet"] = _paper(exam, frame, replace(wanted, settings=settings))
    return pack(frame)


def attribution_frame(case: Case, probe: Probe, label: str) -> bytes:
    """A share from -1 to 1 for each node of the probe's graph or, without a graph, for each sample."""
    if case.has_graph:
        found = case.attribution(label, probe=probe)
        note = f"{found.unexplained_share:.0%} not explained by nodes; error {found.completeness_error:.0%}"
        shares = found.values / (np.abs(found.values).max() or 1)
        return pack({"shares": shares, "note": note, "caption": found.caption})
    mapped = case.wave_map(probe)
    logits = mapped.on_samples(label)
    largest = np.abs(logits).max()
    note = f"up to {largest:.2f} logits when a wave is made normal"
    return pack({"map": logits / (largest or 1), "map_fs": FS, "note": note, "caption": mapped.caption})


def _facts(exam: Exam) -> str:
    age = None if exam.age_years is None else f"{int(exam.age_years)} years"
    sex = {"F": "female", "M": "male"}.get(exam.sex or "")
    return " · ".join(fact for fact in (age, sex, f"{exam.fs:g} Hz", exam.window) if fact)


def _paper(exam: Exam, frame: Frame, wanted: Wanted) -> Frame:
    settings, page, simulated_s = wanted.settings, wanted.page, frame.get("simulated_s")
    if wanted.sought:
        settings, page = sheet.caliper_page(wanted.sought, exam, settings, simulated_s)

    def leaving(spare_mm: float) -> sheet.Sheet:
        height_mm = np.clip(sheet.WIDTH_MM / wanted.aspect - spare_mm, *HEIGHT_RANGE_MM[settings.layout])
        return sheet.lay_out(exam, settings, height_mm=float(height_mm), page=page, simulated_s=simulated_s)

    # Going by the recording keeps the sheet still while a slider moves.
    recorded, paper = frame["original" if "original" in frame else "trace"], leaving(0)
    if spare_mm := sum(paper.overhang_mm(recorded)):
        paper = leaving(spare_mm)
    marked = sheet.rhythm_row(paper)
    return vars(paper) | {
        "settings": asdict(settings),
        "overhang_mm": paper.overhang_mm(recorded),
        "panels": [vars(it) | {"name": LEADS[it.lead], "marked": it in marked} for it in paper.panels],
        "pulses": [pulse.tolist() for pulse in paper.pulses],
        "ticks": [tick.tolist() for tick in paper.ticks],
    }


def pack(frame: Frame) -> bytes:
    """The header's length, the header as JSON, then each array flat, in four bytes a value."""
    arrays = {
        name: value.astype("<f4" if value.dtype.kind == "f" else "<i4")
        for name, value in frame.items()
        if isinstance(value, np.ndarray)
    }
    header = {name: value for name, value in frame.items() if name not in arrays}
    header["arrays"] = [(name, array.dtype.name, array.size) for name, array in arrays.items()]
    text = json.dumps(header, allow_nan=False).encode()
    text += b" " * (-len(text) % 4)  # a typed array must start on a multiple of its item size
    return b"".join([len(text).to_bytes(4, "little"), text, *(array.tobytes() for array in arrays.values())])
