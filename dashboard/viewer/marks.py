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


def _merged(stored: Any, before: Any, after: Any) -> Any:
    """`stored`, with whatever differs between `before` and `after`. Lists count as sets."""
    if before == after:
        return stored
    if isinstance(after or before, dict):
        stored, before, after = stored or {}, before or {}, after or {}
        parts = {key: _merged(stored.get(key), before.get(key), after.get(key)) for key in before | after}
        return {key: part for key, part in (stored | parts).items() if part not in (None, [], {})}
    if isinstance(after or before, list):
        was, now = set(before or ()), set(after or ())
        return sorted(set(stored or ()) - (was - now) | (now - was))
    return after
