"""What is drawn over the trace: a reader's calipers, and the remarks on the rhythm."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from lynx.exam import LEADS, Exam
from lynx.sheet.paper import SPEEDS_MM_S, Panel, Settings, Sheet, lay_out
from lynx.waves.rhythm import Rhythm

SHORTEST_CYCLE_S = 0.2  # a caliper gives no rate for an interval that cannot be a heartbeat
ROUNDING_S = 1e-3
ECTOPIC = {"ventricular": "PVC", "supraventricular": "PAC"}
UNCONDUCTED = {"blocked": "blocked P", "dissociated": "P"}


@dataclass(frozen=True)
class RhythmMark:
    kind: str  # "blocked", "dissociated", "ectopic", "flutter", "spike" or "pause"
    text: str
    start_s: float
    end_s: float  # the same as `start_s`, except for a pause


def caliper_reading(caliper: Mapping[str, Any], calibrated: bool) -> list[str]:
    """What was measured, and no more: of the interval, the rate and the height, one to three.

    A caliper runs from `start_s`, `start_mv` to `end_s`, `end_mv` in its `lead`, on the trace of its `probe`
    if it has one. It gives a rate only if it spans a `cycle`, with the same wave under both ends, or if the
    reader has made it `march`.
    """
    interval_s, height_mv = (abs(caliper[f"end_{unit}"] - caliper[f"start_{unit}"]) for unit in ("s", "mv"))
    parts = [f"{1000 * interval_s:.0f} ms"] if interval_s else []
    if interval_s >= SHORTEST_CYCLE_S and (caliper.get("cycle") or caliper.get("march")):
        parts.append(f"{60 / interval_s:.0f}/min")
    if height_mv:
        parts.append(f"{height_mv:.2f} mV" if calibrated else "height uncalibrated")
    return parts


def caliper_page(
    caliper: Mapping[str, Any], exam: Exam, settings: Settings, simulated_s: float | None = None
) -> tuple[Settings, int]:
    """The settings nearest to `settings`, and the page, on which both ends of the caliper are shown."""
    first_s, last_s = sorted([caliper["start_s"], caliper["end_s"]])
    in_full = [replace(settings, layout="12x1", speed_mm_s=speed) for speed in SPEEDS_MM_S]
    for tried in (settings, replace(settings, rhythm_lead=caliper["lead"]), *in_full):
        for page in range(lay_out(exam, tried, simulated_s=simulated_s).pages):
            if any(
                panel.start_s - ROUNDING_S <= first_s and last_s <= panel.end_s + ROUNDING_S
                for panel in lay_out(exam, tried, page=page, simulated_s=simulated_s).panels
                if LEADS[panel.lead] == caliper["lead"]
            ):
                return tried, page
    return in_full[0], 0


def rhythm_marks(rhythm: Rhythm) -> list[RhythmMark]:
    """Whatever is not a plain conducted beat, in the time of the recording."""
    points = [
        *(
            (wave.conduction, UNCONDUCTED[wave.conduction], (wave.onset_s + wave.offset_s) / 2)
            for wave in rhythm.p_waves
            if wave.conduction in UNCONDUCTED
        ),
        *(("ectopic", ECTOPIC[beat.ectopic], beat.time_s) for beat in rhythm.beats if beat.ectopic),
        *(("flutter", "F", time_s) for time_s in rhythm.flutter_waves_s),
        *(("spike", "spike", time_s) for time_s in rhythm.spikes_s),
    ]
    pauses = [RhythmMark("pause", f"pause {end - start:.1f} s", start, end) for start, end in rhythm.pauses_s]
    return [RhythmMark(kind, text, time_s, time_s) for kind, text, time_s in points] + pauses


def rhythm_row(sheet: Sheet) -> list[Panel]:
    """The panels that carry those marks: the rhythm strip, or else the row in which its lead lies."""
    own = [panel for panel in sheet.panels if panel.rhythm or LEADS[panel.lead] == sheet.settings.rhythm_lead]
    return [panel for panel in sheet.panels if panel.y_mm == own[-1].y_mm]
