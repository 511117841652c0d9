"""Three-way merging of a draft, so that two tabs on one exam never overwrite each other's work."""

from __future__ import annotations

from typing import Any

from lynx.review.record import Read


def merged(stored: Read, before: Read, after: Read) -> Read:
    """`stored` with the changes that one tab made when it turned `before` into `after`."""
    calipers = _keyed(
        *({caliper["id"]: caliper for caliper in read.calipers} for read in (stored, before, after))
    )
    kept_pins = [pin for pin in stored.pins if pin in after.pins or pin not in before.pins]
    return Read(
        verdicts=_keyed(stored.verdicts, before.verdicts, after.verdicts),
        reasons=_keyed(stored.reasons, before.reasons, after.reasons),
        unreadable=stored.unreadable if after.unreadable == before.unreadable else after.unreadable,
        note=_note(stored.note, before.note, after.note),
        calipers=tuple(calipers.values()),
        pins=(*kept_pins, *(pin for pin in after.pins if pin not in before.pins and pin not in kept_pins)),
        errors={
            label: _keyed(*(read.errors.get(label, {}) for read in (stored, before, after)))
            for label in {**stored.errors, **after.errors}
        },
    )


def _keyed(stored: dict[str, Any], before: dict[str, Any], after: dict[str, Any]) -> dict[str, Any]:
    kept = {key: value for key, value in stored.items() if key in after or key not in before}
    return kept | {key: value for key, value in after.items() if before.get(key) != value}


def _note(stored: str, before: str, after: str) -> str:
    if after in (before, stored):
        return stored
    if stored == before:
        return after
    # Another tab wrote meanwhile. This tab's edit applies to its own part, and the rest stays.
    if before and stored.count(before) == 1:
        return stored.replace(before, after)
    return " / ".join(text for text in (stored, after) if text)  # the form shows one line
