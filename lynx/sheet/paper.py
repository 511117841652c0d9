"""Where each lead lies on the paper, and the signal that is drawn there.

The origin is the sheet's top left corner and y grows downwards. Baselines lie on the 5 mm lines.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from lynx.errors import LynxError
from lynx.exam import LEADS, Exam
from lynx.waves.filter import BAND_HZ, FS, band_pass, bridge_gaps

# name: (rows, columns, whether a rhythm strip runs underneath)
LAYOUTS = {"3x4": (3, 4, True), "6x2": (6, 2, False), "12x1": (12, 1, False)}
ORDERS = {"standard": LEADS, "cabrera": ("aVL", "I", "-aVR", "II", "aVF", "III", *LEADS[6:])}
SPEEDS_MM_S = (25, 50)
GAINS_MM_MV = (5, 10, 20)
MODEL_FILTER = "band"  # the signal on which graph nodes lie and probes act
FILTERS = {
    "none": "As recorded",
    "baseline": f"{BAND_HZ[0]:g} Hz high-pass",
    MODEL_FILTER: f"{BAND_HZ[0]:g}-{BAND_HZ[1]:g} Hz",
}

MINOR_MM, MAJOR_MM = 1, 5
MARGIN_MM = 10  # left of the traces; holds the calibration pulse
TRACE_MM = 250
WIDTH_MM = MARGIN_MM + TRACE_MM
CAPTION_MM = 5  # under the last row
MIN_ROW_MM = 10
PULSE_MM = 5  # wide: 200 ms at 25 mm/s
COLUMN_GAP_MM = 0.8  # without it, the step from one lead to the next reads as a deflection
TICK_MM = (2, 4.5)  # from the baseline
IMPOSSIBLE_MV = 20  # no heart and no wandering baseline spans this much, so the unit is wrong
USUAL_MV = 4
MOST_OVERHANG_MM = 40


@dataclass(frozen=True)
class Settings:
    layout: str = "3x4"
    order: str = "standard"
    speed_mm_s: int = 25
    gain_mm_mv: int = 10
    display_filter: str = "none"
    rhythm_lead: str = "II"

    def __post_init__(self) -> None:
        choices: dict[str, Collection[object]] = {
            "layout": LAYOUTS,
            "order": ORDERS,
            "speed_mm_s": SPEEDS_MM_S,
            "gain_mm_mv": GAINS_MM_MV,
            "display_filter": FILTERS,
            "rhythm_lead": LEADS,
        }
        for name, allowed in choices.items():
            if (value := getattr(self, name)) not in tuple(allowed):
                raise LynxError(f"{name} must be one of {', '.join(map(str, allowed))}, got {value!r}.")


@dataclass(frozen=True)
class Panel:
    """One stretch of one lead. The sample at `start_s` lies at `x_mm`, and 0 mV at `y_mm`."""

    lead: int  # index into LEADS
    label: str
    sign: int  # -1 for Cabrera's inverted aVR
    mm_per_mv: float  # less than the sheet's gain if the lead would black out the paper, as its label says
    start_s: float
    end_s: float
    x_mm: float
    y_mm: float
    label_mm: tuple[float, float]  # left end of the label's baseline
    missing: bool  # there is no trace to draw, and the label says so
    rhythm: bool


@dataclass(frozen=True, eq=False)
class Sheet:
    settings: Settings
    width_mm: float
    height_mm: float
    row_mm: float
    panels: tuple[Panel, ...]
    pulses: tuple[np.ndarray, ...]  # (6, 2) polylines, 1 mV high; none if the exam is uncalibrated
    ticks: tuple[np.ndarray, ...]  # (2, 2) lines that mark where a row changes its lead
    caption: str  # the printed settings
    caption_mm: tuple[float, float]
    page: int
    pages: int  # a strip that is longer than the paper is wide continues on further pages

    def place(self, panel: Panel, time_s: np.ndarray, mv: np.ndarray) -> np.ndarray:
        """Points of the panel's lead -> (points, 2) in mm."""
        x = panel.x_mm + (time_s - panel.start_s) * self.settings.speed_mm_s
        return np.stack([x, panel.y_mm - panel.sign * mv * panel.mm_per_mv], axis=-1)

    def trace(self, panel: Panel, mv: np.ndarray, fs: float) -> list[np.ndarray]:
        """The panel's part of `mv` (12, samples) as polylines in mm, broken wherever samples were lost."""
        first = math.ceil(panel.start_s * fs)
        values = mv[panel.lead, first : math.floor(panel.end_s * fs) + 1]
        points = self.place(panel, (first + np.arange(len(values))) / fs, values)
        runs = np.ma.clump_unmasked(np.ma.masked_invalid(values)) if len(values) else []
        return [] if panel.missing else [points[run] for run in runs]

    def overhang_mm(self, mv: np.ndarray) -> tuple[float, float]:
        """How far the tallest waves of `mv` (12, samples) pass the top of the sheet, and its caption."""
        extremes = np.nan_to_num([np.fmin.reduce(mv, axis=1), np.fmax.reduce(mv, axis=1)])
        y_mm = np.array([p.y_mm - p.sign * p.mm_per_mv * extremes[:, p.lead] for p in self.panels])
        top, bottom = np.clip(
            [1 - y_mm.min(), y_mm.max() + CAPTION_MM + 1 - self.height_mm], 0, MOST_OVERHANG_MM
        )
        return float(top), float(bottom)


def displayed(exam: Exam, display_filter: str = "none") -> tuple[np.ndarray, float]:
    """The exam as a sheet shows it: (12, samples) in mV, NaN where nothing was recorded, and its rate."""
    if display_filter == MODEL_FILTER:
        return blank_unrecorded(band_pass(exam.signal, exam.fs), exam), FS
    mv = bridge_gaps(exam.signal)
    if display_filter == "baseline":
        from scipy.signal import butter, sosfiltfilt  # a slow import that only this filter needs

        high_pass = butter(2, BAND_HZ[0], "highpass", fs=exam.fs, output="sos")
        mv = sosfiltfilt(high_pass, mv, padtype="even", padlen=mv.shape[1] - 1)
    mv = np.where(np.isnan(exam.signal), np.nan, mv)
    # An electrode's steady offset carries no information and would push the lead out of its row.
    mv[exam.present] -= np.nanmedian(mv[exam.present], axis=1, keepdims=True)
    return mv, exam.fs


def blank_unrecorded(filtered: np.ndarray, exam: Exam) -> np.ndarray:
    """The 300 Hz signal with NaN where the exam has no samples, so that no bridge is drawn as a trace."""
    nearest = np.minimum(np.arange(filtered.shape[1]) * exam.fs / FS, exam.signal.shape[1] - 1)
    return np.where(np.isnan(exam.signal)[:, nearest.astype(int)], np.nan, filtered)


def lay_out(
    exam: Exam,
    settings: Settings | None = None,
    *,
    height_mm: float = 165,
    page: int = 0,
    simulated_s: float | None = None,
) -> Sheet:
    """Arrange the leads on paper 260 mm wide and at most `height_mm` high (12x1 needs 130 mm).

    `simulated_s` is the length of an edited strip that is drawn in place of the recording.
    The last page ends with the strip, so that every column is full. In a strip that is shorter
    than the paper, the columns keep their width and overlap in time, which the caption says.
    """
    settings = settings or Settings()
    rows, columns, has_rhythm = LAYOUTS[settings.layout]
    duration_s = exam.duration_s if simulated_s is None else simulated_s
    paper_s = TRACE_MM / settings.speed_mm_s
    pages = max(1, math.ceil(round(duration_s / paper_s, 2)))
    page = min(max(page, 0), pages - 1)
    shown_s = min(duration_s, paper_s)
    start_s = min(page * paper_s, duration_s - shown_s)
    column_s = min(shown_s, paper_s / columns)
    column_starts_s = start_s + np.linspace(0, shown_s - column_s, columns)

    row_mm, baselines_mm = _rows(rows + has_rhythm, height_mm)
    present, divisors = exam.present, _divisors(exam)

    def panel(name: str, row: int, column: int, length_s: float) -> Panel:
        lead = LEADS.index(name.lstrip("-"))
        gap_mm = COLUMN_GAP_MM if column else 0
        x_mm = MARGIN_MM + column * TRACE_MM / columns + gap_mm
        label = name if divisors[lead] == 1 else f"{name} ÷{divisors[lead]:,.0f}"
        return Panel(
            lead=lead,
            label=label if present[lead] else f"{name} not recorded",
            sign=-1 if name.startswith("-") else 1,
            mm_per_mv=settings.gain_mm_mv / divisors[lead],
            start_s=float(column_starts_s[column] + gap_mm / settings.speed_mm_s),
            end_s=float(column_starts_s[column] + length_s),
            x_mm=x_mm,
            y_mm=baselines_mm[row],
            label_mm=(x_mm + 1, baselines_mm[row] - min(0.35 * row_mm, 10)),
            missing=not present[lead],
            rhythm=row == rows,
        )

    panels = [panel(name, k % rows, k // rows, column_s) for k, name in enumerate(ORDERS[settings.order])]
    if has_rhythm:
        recorded = (name for name in (settings.rhythm_lead, "II", *LEADS) if present[LEADS.index(name)])
        panels.append(panel(next(recorded, settings.rhythm_lead), rows, 0, shown_s))

    caption = [
        f"{settings.speed_mm_s} mm/s",
        f"{settings.gain_mm_mv} mm/mV" if exam.calibrated else "UNCALIBRATED: heights are not mV",
        FILTERS[settings.display_filter],
        _stretch(exam, start_s, shown_s, simulated_s),
    ]
    if max(divisors) > 1:
        caption.insert(2, "LEADS WITH ÷ ARE SHRUNK: check the file's unit")
    if settings.order == "cabrera":
        caption.append("Cabrera order")
    if columns > 1 and shown_s < 0.995 * paper_s:
        caption.append("Columns overlap in time")
    bottom_mm: float = MAJOR_MM * math.ceil((baselines_mm[-1] + row_mm / 2 + CAPTION_MM) / MAJOR_MM)
    bottom_mm = min(bottom_mm, max(MAJOR_MM * (height_mm // MAJOR_MM), baselines_mm[-1] + 2 * CAPTION_MM))
    return Sheet(
        settings=settings,
        width_mm=WIDTH_MM,
        height_mm=bottom_mm,
        row_mm=row_mm,
        panels=tuple(panels),
        pulses=_pulses(baselines_mm, row_mm, settings) if exam.calibrated else (),
        ticks=tuple(
            np.array([[panel.x_mm - COLUMN_GAP_MM / 2, panel.y_mm + side * mm] for mm in TICK_MM])
            for panel in panels[rows : rows * columns]
            for side in (-1, 1)
        ),
        caption="  ·  ".join(caption),
        caption_mm=(MARGIN_MM, bottom_mm - 1.5),
        page=page,
        pages=pages,
    )


def _divisors(exam: Exam) -> list[float]:
    """For each lead 1, or the power of ten that makes it readable. A wrong unit is the same in all leads."""
    sparse = np.sort(exam.signal[:, :: max(1, exam.signal.shape[1] // 500)], axis=1)  # NaN sorts last
    ends = (np.isfinite(sparse).sum(axis=1, keepdims=True) * [0.01, 0.99]).astype(int)
    spans_mv = np.nan_to_num(np.ptp(np.take_along_axis(sparse, ends, axis=1), axis=1))
    if (too_large := spans_mv > IMPOSSIBLE_MV).sum() > exam.present.sum() / 2:
        spans_mv[:] = np.median(spans_mv[too_large])
    return [10.0 ** math.ceil(math.log10(mv / USUAL_MV)) if mv > IMPOSSIBLE_MV else 1 for mv in spans_mv]


def _rows(count: int, height_mm: float) -> tuple[float, list[float]]:
    """The distance between rows and each row's baseline. R is taller than S, so the top gets more room."""
    room_mm = height_mm - CAPTION_MM
    row_mm = max(MIN_ROW_MM, MAJOR_MM * (room_mm / count // MAJOR_MM))
    first_mm = max(MIN_ROW_MM, MAJOR_MM * math.ceil(0.55 * (room_mm - (count - 1) * row_mm) / MAJOR_MM))
    return row_mm, [first_mm + row * row_mm for row in range(count)]


def _pulses(baselines_mm: Sequence[float], row_mm: float, settings: Settings) -> tuple[np.ndarray, ...]:
    rise, fall = (MARGIN_MM - PULSE_MM) / 2, (MARGIN_MM + PULSE_MM) / 2
    x = np.array([rise - 1.5, rise, rise, fall, fall, fall + 1.5])
    up = np.array([0, 0, 1, 1, 0, 0]) * settings.gain_mm_mv
    every = math.floor(settings.gain_mm_mv / row_mm) + 1  # pulses that touched would read as one
    return tuple(np.stack([x, y - up], axis=1) for y in baselines_mm[every - 1 :: every])


def _stretch(exam: Exam, start_s: float, shown_s: float, simulated_s: float | None) -> str:
    """Which part of the record, or of the simulated strip, is on this page."""
    if simulated_s is None:
        start_s, whole_s = exam.start_s + start_s, exam.record_duration_s or exam.start_s + exam.duration_s
    else:
        whole_s = simulated_s
    first, last, whole = (round(seconds, 1) for seconds in (start_s, start_s + shown_s, whole_s))
    span = f"{first:g}-{last:g} s" + (f" of {whole:g} s" if (first, last) != (0, whole) else "")
    return span if simulated_s is None else f"SIMULATED {span}, from {exam.window}"
