"""What a reader leaves on an exam, and one change to it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Marks:
    """All of it is plain JSON, so that a page can store it as it is."""

    calipers: tuple[Json, ...] = ()  # as `lynx.sheet.caliper_reading` describes them
    pins: tuple[Json, ...] = ()  # each a `Probe.to_dict()`
    corrections: Json = field(default_factory=dict)  # a `Corrections.to_dict()`


@dataclass(frozen=True)
class Edit:
    """It names only what it changes, so it undoes nothing that another tab has saved."""

    id: str
    kind: str  # "calipers", "pins" or "corrections"
    before: Json | None  # None if the mark is new
    after: Json | None  # None if it is removed

    def apply(self, marks: Marks) -> Marks:
        """Applying it twice is the same as once."""
        if self.kind == "corrections":
            return replace(marks, corrections=_merged(marks.corrections, self.before or {}, self.after or {}))
        calipers, pins = list(marks.calipers), list(marks.pins)
        if self.kind == "calipers":
            by_id = {caliper.get("id", k): caliper for k, caliper in enumerate(calipers)}
            changed = by_id | {(self.after or self.before or {}).get("id"): self.after}
            calipers = [caliper for caliper in changed.values() if caliper]
        else:
            pins = [pin for pin in [*pins, self.after] if pin and pin != self.before]
        # A caliper on a simulated trace is printed on its probe's sheet, so it keeps that probe pinned.
        pins += [caliper["probe"] for caliper in calipers if caliper.get("probe")]
        once = tuple(pin for k, pin in enumerate(pins) if pin not in pins[:k])
        return replace(marks, calipers=tuple(calipers), pins=once)


def _merged(stored: Json, before: Json, after: Json) -> Json:
    """`stored`, with each boundary and each beat that differs between `before` and `after`."""
    merged = {}
    for name in stored | after:
        by_boundary = name == "boundaries_ms"
        kept, was, now = (
            set(side.get(name, {}).items() if by_boundary else side.get(name, ()))
            for side in (stored, before, after)
        )
        entries = [*(kept - (was - now)), *(now - was)]
        merged[name] = dict(entries) if by_boundary else sorted(set(entries))
    return {name: part for name, part in merged.items() if part}
