"""Three-way merging of a draft, so that two tabs on one exam never overwrite each other's work."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from lynx.review.record import ABSENT, Read


def opinion(stored: Read, before: Read, after: Read) -> Read:
    """`stored` with the changes that one tab made to the form when it turned `before` into `after`."""
    verdicts = _keyed(stored.verdicts, before.verdicts, after.verdicts)
    unreadable = stored.unreadable if after.unreadable == before.unreadable else after.unreadable
    # An unreadable trace has no findings, so whichever of the two was entered last clears the other.
    if after.unreadable and not before.unreadable:
        verdicts = dict.fromkeys(verdicts, ABSENT)
    elif any(verdict not in (ABSENT, before.verdicts[key]) for key, verdict in after.verdicts.items()):
        unreadable = False
    return replace(
        stored,
        verdicts=verdicts,
        reasons=_keyed(stored.reasons, before.reasons, after.reasons),
        unreadable=unreadable,
        urgent=stored.urgent if after.urgent == before.urgent else after.urgent,
        other=tuple(_keyed(*(dict.fromkeys(read.other, True) for read in (stored, before, after)))),
        note=text(stored.note, before.note, after.note),
        errors={
            label: _keyed(*(read.errors.get(label, {}) for read in (stored, before, after)))
            for label in {**stored.errors, **after.errors}
        },
    )


def _keyed(stored: dict[str, Any], before: dict[str, Any], after: dict[str, Any]) -> dict[str, Any]:
    kept = {key: value for key, value in stored.items() if key in after or key not in before}
    return kept | {key: value for key, value in after.items() if before.get(key) != value}


def text(stored: str, before: str, after: str) -> str:
    if after in (before, stored):
        return stored
    if stored == before:
        return after
    # Another tab wrote meanwhile. This tab's edit applies to its own part, and the rest stays.
    if before and stored.count(before) == 1:
        return stored.replace(before, after)
    return " / ".join(part for part in (stored, after) if part)  # the form shows one line
