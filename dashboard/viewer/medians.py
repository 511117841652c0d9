"""The median beats, and what a reader can do to each beat and boundary. static/check.js shows them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from lynx import sheet
from lynx.exam import LEADS
from lynx.waves.corrections import RANGES_MS, SAME_BEAT_S, SHORTEST_INTERVAL_MS, Corrections
from lynx.waves.filter import FS
from lynx.waves.rhythm import Beat

if TYPE_CHECKING:
    from lynx.waves.median_beats import MedianBeats
    from lynx.waves.tracing import Tracing

Json = dict[str, Any]

# From the QRS onset: where the handle of a boundary that was not found waits to be dragged.
USUAL_MS = {"p_onset": -160, "qrs_onset": 0, "qrs_offset": 100, "t_offset": 400}
# A beat's state: (its sign on the strip, its words)
STATES = {
    "used": ("●", "used"),
    "unused": ("○", "not used: of another shape, or cut off"),
    "added": ("+", "added by the reader"),
    "excluded": ("⊘", "excluded by the reader"),
    "removed": ("×", "removed by the reader"),
}


def checking(tracing: Tracing, other: Tracing | None, rhythm_lead: str) -> Json:
    median = tracing.median_beats
    used = median.used if median else np.zeros(len(tracing.strip.r), bool)
    shown: Json = {
        "beats": list(_beats(tracing, used)),
        "beats_summary": f"● {used.sum()} of {len(used)} beats are used. RR and PR are in ms. "
        "Click a beat to exclude or remove it, or the strip to add one.",
        "beats_lead": max(
            [LEADS.index(rhythm_lead), *range(len(LEADS))], key=tracing.exam.present.__getitem__
        ),
        "same_beat_s": SAME_BEAT_S,
    }
    if not median:
        return shown
    boundaries = _boundaries(median, tracing.corrections)
    shown["median_mv"] = median.mv
    shown["medians"] = _time_axis(median, 0) | {
        "boundaries": boundaries,
        "filter": sheet.FILTERS[sheet.MODEL_FILTER],
    }
    if other and (theirs := other.median_beats):
        shift_ms = _onset_ms(median) - _onset_ms(theirs)  # a wider QRS then shows as a later end
        positions = {name: None if ms is None else ms + shift_ms for name, ms in theirs.boundaries_ms.items()}
        shown |= {"other_mv": theirs.mv, "other": _time_axis(theirs, shift_ms) | {"positions": positions}}
    return shown


def beat_text(number: int, beat: Beat) -> str:
    intervals = (f"{name} {ms:.0f} ms" for name, ms in (("RR", beat.rr_ms), ("PR", beat.pr_ms)) if ms)
    return ", ".join([f"Beat {number}", *intervals])


def _time_axis(median: MedianBeats, shift_ms: float) -> Json:
    first_ms, last_ms = (float(ms + shift_ms) for ms in median.ms[[0, -1]])
    return {"start_ms": first_ms, "end_ms": last_ms, "step_ms": 1000 / FS}


def _onset_ms(median: MedianBeats) -> float:
    return median.boundaries_ms["qrs_onset"] or 0


def _boundaries(median: MedianBeats, corrections: Corrections) -> Json:
    """Each with the whole milliseconds between which it can be dragged."""
    found, order = median.boundaries_ms, list(median.boundaries_ms)
    boundaries = {}
    for place, (name, ms) in enumerate(found.items()):
        earlier, later = (
            [at for other in side if (at := found[other]) is not None]
            for side in (order[:place], order[place + 1 :])
        )
        low = max(RANGES_MS[name][0], median.ms[0], *(at + SHORTEST_INTERVAL_MS for at in earlier))
        high = min(RANGES_MS[name][1], median.ms[-1], *(at - SHORTEST_INTERVAL_MS for at in later))
        boundaries[name] = {
            "ms": ms,
            "low": float(np.ceil(low)),
            "high": float(np.floor(high)),
            "usual_ms": float(np.clip(_onset_ms(median) + USUAL_MS[name], low, high)),
            "corrected": name in corrections.boundaries_ms,
        }
    return boundaries


def _beats(tracing: Tracing, used: np.ndarray) -> Iterator[Json]:
    """An action is its name, and the corrections as they are after it."""
    now = tracing.corrections.to_dict()

    def has(name: str, time_s: float) -> bool:
        return now.get(name, []) != without(time_s, name)[name]

    def without(time_s: float, *names: str) -> Json:
        return now | {name: [s for s in now.get(name, ()) if abs(s - time_s) > SAME_BEAT_S] for name in names}

    def with_(time_s: float, name: str) -> Json:
        return without(time_s, "excluded_s") | {name: [*now.get(name, ()), time_s]}

    def entry(time_s: float, name: str, state: str, actions: list[tuple[str, Json]]) -> Json:
        sign, words = STATES[state]
        return {
            "time_s": time_s,
            "state": state,
            "sign": sign,
            "text": f"{name}: {words}",
            "actions": actions,
        }

    # A signal that is too poor for a rhythm may still have beats that the reader can put right.
    beats = tracing.rhythm.beats or [Beat(r / FS, None, None, None) for r in tracing.strip.r.tolist()]
    for k, beat in enumerate(beats):
        time_s = beat.time_s
        added = has("added_s", time_s)
        if has("excluded_s", time_s):
            state, actions = "excluded", [("Use it again", without(time_s, "excluded_s"))]
        else:
            state = "added" if added else "used" if used[k] else "unused"
            actions = [("Exclude from the measurements", with_(time_s, "excluded_s"))] if used[k] else []
        removed = without(time_s, "added_s", "excluded_s") if added else with_(time_s, "removed_s")
        yield entry(time_s, beat_text(k + 1, beat), state, [*actions, ("Remove: not a beat", removed)]) | {
            "rr_ms": beat.rr_ms and round(beat.rr_ms),
            "pr_ms": beat.pr_ms and round(beat.pr_ms),
        }
    for time_s in tracing.corrections.removed_s:
        yield entry(
            time_s, f"Beat at {time_s:.2f} s", "removed", [("Put it back", without(time_s, "removed_s"))]
        )
