"""Whether an exam can be scored, and what a reader should know before looking at any score."""

from __future__ import annotations

from lynx.exam import LEADS, Exam
from lynx.waves.prepare import dead_leads
from lynx.waves.strip import Strip

SHORTEST_S = 4.0
FEWEST_LEADS = 6
FEWEST_BEATS = 3


def refusal(exam: Exam, strip: Strip) -> str | None:
    """Why the exam cannot be scored, or None. The strip need not be delineated."""
    if exam.duration_s < SHORTEST_S:
        return f"The recording lasts {exam.duration_s:.2g} s, and a score needs at least {SHORTEST_S:g} s."
    usable = int(strip.usable.sum())
    if usable < FEWEST_LEADS:
        faults = unusable_leads(exam, strip)
        return f"A score needs {FEWEST_LEADS} usable leads and there are {usable}: {_listed(faults)}."
    if not len(strip.r):
        return "No repeating heartbeat was found: the trace is noise or a chaotic rhythm."
    if len(strip.r) < FEWEST_BEATS:
        return f"A score needs {FEWEST_BEATS} beats, and only {len(strip.r)} could be found."
    return None


def unusable_leads(exam: Exam, strip: Strip) -> dict[str, str]:
    dead = dead_leads(exam, strip.mv)
    return {
        lead: dead.get(lead, "only noise") for lead, used in zip(LEADS, strip.usable, strict=True) if not used
    }


def _listed(faults: dict[str, str]) -> str:
    """Such as "V1 is flat; V2, V3 are missing"."""
    clauses = []
    for fault in dict.fromkeys(faults.values()):
        leads = [lead for lead in faults if faults[lead] == fault]
        names = "all leads" if len(leads) == len(LEADS) else ", ".join(leads)
        clauses.append(f"{names} {'is' if len(leads) == 1 else 'are'} {fault}")
    return "; ".join(clauses)
