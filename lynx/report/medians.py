"""The median beats with the boundaries that were measured between: each lead's, and all superimposed."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from itertools import count

import numpy as np
from reportlab.lib.colors import black, white
from reportlab.lib.units import mm

from lynx.exam import LEADS
from lynx.report.ecg import TRACE_PT, Paper
from lynx.report.text import BLUE, BOLD, ORANGE
from lynx.sheet import WIDTH_MM
from lynx.waves.corrections import BOUNDARIES
from lynx.waves.median_beats import MedianBeats

COLUMN_MM, LEADS_MM = 30, 180  # six leads in a row; the rest of the width is for the superimposed beats
CAPTION_MM = 3  # above the grid, where no wave can reach
AROUND_MS = 70  # shown before the first boundary and after the last


@dataclass(eq=False)
class Medians(Paper):
    beats: MedianBeats
    height_mm: float
    calibrated: bool
    corrected: Collection[str] = ()  # the boundaries that a reader set

    def __post_init__(self) -> None:
        super().__init__()
        self.width_mm, self.headroom_mm = WIDTH_MM, CAPTION_MM
        self.boundaries_ms = {name: ms for name, ms in self.beats.boundaries_ms.items() if ms is not None}
        first_ms = self.boundaries_ms.get("p_onset", -250) - AROUND_MS
        last_ms = self.boundaries_ms.get("t_offset", 450) + AROUND_MS
        shown = (self.beats.ms >= first_ms) & (self.beats.ms <= last_ms)
        self.ms, self.mv = self.beats.ms[shown], self.beats.mv[:, shown]

    def draw(self) -> None:
        self.grid()
        self.canv.setFillColor(white)
        self.canv.rect(LEADS_MM * mm - 1.5, -1, 3, self.height_mm * mm + 2, stroke=0, fill=1)
        limb_mv, chest_mv = np.ptp(np.nan_to_num(self.mv), axis=1).reshape(2, 6).max(axis=1) + 0.3
        limb_mm = self.height_mm * np.clip(limb_mv / (limb_mv + chest_mv), 0.3, 0.7)
        speed = _fitting(25, np.ptp(self.ms) / 1000, COLUMN_MM - 1)
        limb = self._row(range(6), speed, 0, limb_mm)
        chest = self._row(range(6, 12), speed, limb_mm, self.height_mm)
        gains = limb if limb == chest else f"limb leads {limb}, chest leads {chest}"
        self.write(f"{speed:g} mm/s  ·  {gains}", 0, -1, 7, BOLD)
        self._superimposed()

    def _row(self, leads: range, speed: float, top_mm: float, bottom_mm: float) -> str:
        """Returns the gain that it was drawn at."""
        mv, top_mm, bottom_mm = np.nan_to_num(self.mv[leads]), top_mm + 0.5, bottom_mm - 0.5
        gain = _fitting(10, np.ptp(mv, axis=1).max(), bottom_mm - top_mm)
        # One baseline for the row, from which a lead departs only as far as it needs to stay on the paper.
        middle_mm = _centred(mv, gain, top_mm, bottom_mm)
        baselines_mm = np.clip(middle_mm, top_mm + gain * mv.max(axis=1), bottom_mm + gain * mv.min(axis=1))
        for column, (lead, baseline_mm) in enumerate(zip(leads, baselines_mm, strict=True)):
            x_mm = self._x_mm(self.ms, speed, (column + 0.5) * COLUMN_MM)
            self.write(LEADS[lead], column * COLUMN_MM + 1, top_mm + 2.8, 7.5, BOLD)
            if np.isnan(self.mv[lead]).any():
                self.write("not usable", (column + 0.5) * COLUMN_MM, baseline_mm, 7, align=0.5)
                continue
            for name, ms in self.boundaries_ms.items():
                x, y = (
                    np.interp(ms, self.ms, x_mm),
                    baseline_mm - gain * np.interp(ms, self.ms, self.mv[lead]),
                )
                self.stroke([[(x, y - 2), (x, y + 2)]], ORANGE if name in self.corrected else BLUE, 0.5)
            self.stroke([np.column_stack([x_mm, baseline_mm - gain * self.mv[lead]])], black, TRACE_PT)
        return self._gain(gain)

    def _superimposed(self) -> None:
        middle_mm = (LEADS_MM + WIDTH_MM) / 2
        usable = self.mv[~np.isnan(self.mv).any(axis=1)]
        speed = 25 * min((WIDTH_MM - LEADS_MM - 2) / (np.ptp(self.ms) / 1000) // 25, 4)
        gain = _fitting(20, np.ptp(usable), self.height_mm - 2)
        baseline_mm = _centred(usable, gain, 0, self.height_mm)
        self.write(f"All leads  ·  {speed:g} mm/s  ·  {self._gain(gain)}", LEADS_MM + 1, -1, 7, BOLD)
        for name, ms in self.boundaries_ms.items():
            x = float(self._x_mm(np.array(ms), speed, middle_mm))
            colour, star = (ORANGE, "*") if name in self.corrected else (BLUE, "")
            self.stroke([[(x, 0), (x, self.height_mm)]], colour, 0.5)
            # Those of P and T stand at the bottom, since a short interval leaves no room for two names.
            y_mm = 2.8 if name.startswith("qrs") else self.height_mm - 1.2
            side = name in ("qrs_onset", "t_offset")
            self.write(
                BOUNDARIES[name] + star, x + 0.6 - 1.2 * side, y_mm, 6, BOLD, colour, side, backed=True
            )
        x_mm = self._x_mm(self.ms, speed, middle_mm)
        self.stroke([np.column_stack([x_mm, baseline_mm - gain * mv]) for mv in usable], black, 0.4)

    def _x_mm(self, ms: np.ndarray, speed: float, middle_mm: float) -> np.ndarray:
        return middle_mm + (ms - (self.ms[0] + self.ms[-1]) / 2) * speed / 1000

    def _gain(self, mm_per_mv: float) -> str:
        return f"{mm_per_mv:.3g} mm/mV" if self.calibrated else "uncalibrated"


def _centred(mv: np.ndarray, gain: float, top_mm: float, bottom_mm: float) -> float:
    """The baseline that leaves as much room above the waves as below."""
    return (top_mm + bottom_mm + gain * (mv.max() + mv.min())) / 2


def _fitting(most: float, extent: float, room_mm: float) -> float:
    """The usual scale, halved until `extent` fits."""
    return next(most / 2**halvings for halvings in count() if extent * most / 2**halvings <= room_mm)
