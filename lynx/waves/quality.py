"""Whether an exam can be scored, and what a reader should know before looking at any score."""

from __future__ import annotations

from dataclasses import dataclass

from lynx.exam import LEADS, Exam
from lynx.readers.leads import limb_misfit
from lynx.waves import faults
from lynx.waves.delineation import global_marks
from lynx.waves.measurements import Measurements, measured_beats
from lynx.waves.prepare import dead_leads, first_faults
from lynx.waves.shapes import beat_windows
from lynx.waves.strip import Strip

SHORTEST_S, SHORT_S = 4.0, 6.5
FEWEST_LEADS = 6
FEWEST_BEATS = 3
ADULT_YEARS = 18
RATE_RANGE_BPM = (29.5, 222)
MOST_LIMB_MISFIT = 0.25


@dataclass(frozen=True)
class Quality:
    leads: dict[str, str]  # the leads that have a fault, and its name; `Strip.usable` says which are scored
    cautions: tuple[str, ...]  # sentences to show before any score


def assess(exam: Exam, strip: Strip, measured: Measurements) -> Quality:
    """The quality of an exam, given its delineated strip."""
    unusable = unusable_leads(exam, strip)
    if refusal(exam, strip):
        return Quality(unusable, tuple(_about_the_exam(exam, strip)))
    marks = global_marks(strip)
    dominant = measured_beats(strip, marks)
    dominant |= not dominant.any()  # where no QRS could be delineated, every beat is judged
    signs = {
        "implausible in amplitude": faults.implausible_amplitude(strip) & exam.calibrated,
        "clipped": faults.clipped(exam),
        "interrupted": faults.interrupted(exam),
        "noisy": faults.noisy(beat_windows(strip.mv, strip.r[dominant]), strip.usable),
    }
    poor = first_faults({fault: found & strip.usable for fault, found in signs.items()})
    cautions = []
    if unusable:
        cautions.append(f"Scored on {strip.usable.sum()} of 12 leads: {_listed(unusable)}.")
    if poor:
        cautions.append(f"Poor signal may affect scores and measurements: {_listed(poor)}.")
    if cables := faults.reversed_electrodes(strip, dominant, marks):
        cautions.append(f"Suspected limb-lead reversal ({cables}): check the electrodes.")
    if faults.paced(exam, strip, marks):
        cautions.append("Suspected pacing: the six labels and their criteria do not apply to paced beats.")
    if measured.blocked_p:
        cautions.append(
            "Suspected P waves with no QRS after them (AV block or flutter): the atrial rate is higher."
        )
    return Quality(unusable | poor, (*cautions, *_about_the_exam(exam, strip)))


def _about_the_exam(exam: Exam, strip: Strip) -> list[str]:
    cautions = []
    if exam.age_years is not None and exam.age_years < ADULT_YEARS:
        cautions.append("The patient is a child: the model and the criteria shown are for adults.")
    if len(strip.r) and (limb_misfit(exam.signal) or 0) > MOST_LIMB_MISFIT:
        cautions.append(
            "The limb leads break Einthoven's and Goldberger's relations (such as III = II - I): "
            "their order or gain may be wrong."
        )
    if SHORTEST_S <= exam.duration_s < SHORT_S:
        cautions.append(f"Only {exam.duration_s:.1f} s were recorded, which says little about the rhythm.")
    rate = strip.heart_rate_bpm
    if rate is not None and not RATE_RANGE_BPM[0] <= rate <= RATE_RANGE_BPM[1]:
        cautions.append(f"A rate of {rate:.0f}/min is outside the tested 30-220: check the sampling rate.")
    return cautions


def refusal(exam: Exam, strip: Strip) -> str | None:
    """Why the exam cannot be scored, or None. The strip need not be delineated."""
    if exam.duration_s < SHORTEST_S:
        seconds = int(exam.duration_s * 10) / 10  # never rounded up to the limit
        return f"The recording lasts {seconds:g} s, and a score needs at least {SHORTEST_S:g} s."
    usable = int(strip.usable.sum())
    if usable < FEWEST_LEADS:
        causes = _listed(unusable_leads(exam, strip))
        return f"A score needs {FEWEST_LEADS} usable leads, and this exam has {usable}: {causes}."
    if not len(strip.r):
        return "No repeating heartbeat was found: the trace is noise or a chaotic rhythm."
    if len(strip.r) < FEWEST_BEATS:
        return f"A score needs {FEWEST_BEATS} beats, and only {len(strip.r)} could be found."
    return None


def unusable_leads(exam: Exam, strip: Strip) -> dict[str, str]:
    dead = {} if strip.usable.all() else dead_leads(exam, strip.mv)
    return {
        lead: dead.get(lead, "only noise") for lead, used in zip(LEADS, strip.usable, strict=True) if not used
    }


def _listed(by_lead: dict[str, str]) -> str:
    """Such as "V1 is flat; V2, V3 are missing"."""
    clauses = []
    for fault in dict.fromkeys(by_lead.values()):
        leads = [lead for lead in LEADS if by_lead.get(lead) == fault]
        names = "all leads" if len(leads) == len(LEADS) else ", ".join(leads)
        clauses.append(f"{names} {'is' if len(leads) == 1 else 'are'} {fault}")
    return "; ".join(clauses)
