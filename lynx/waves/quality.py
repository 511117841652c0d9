"""Whether an exam can be scored, and what a reader should know before looking at any score."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from lynx.exam import LEADS, Exam
from lynx.labels import FAST_BPM, LONG_PR_MS, SLOW_BPM, WIDE_QRS_MS
from lynx.readers.leads import limb_misfit
from lynx.readers.printout import layout
from lynx.waves import faults
from lynx.waves.alerts import Alert
from lynx.waves.measurements import Measurements, measured_beats
from lynx.waves.prepare import first_faults
from lynx.waves.shapes import beat_windows
from lynx.waves.strip import Strip

SHORTEST_S, SHORT_S = 4.0, 6.5
FEWEST_LEADS = 6
FEWEST_BEATS = 3
ADULT_YEARS = 18
RATE_RANGE_BPM = (29.5, 222)
MOST_LIMB_MISFIT = 0.25
# Alerts that account for an extreme rate, and for limb leads that oppose the chest leads.
SET_THE_RATE = {"av_block", "pause", "chaotic", "wide_tachycardia", "svt", "time_scale"}
UPSET_THE_AXIS = {"inverted", "chaotic", "wide_tachycardia"}
# By measurement: a value in words, and the least whole value on the upper side of each criterion.
CRITERIA = {
    "pr_ms": ("PR of {} ms", {LONG_PR_MS: LONG_PR_MS + 1}),
    "qrs_ms": ("QRS of {} ms", {WIDE_QRS_MS: WIDE_QRS_MS}),
    "heart_rate_bpm": ("rate of {}/min", {SLOW_BPM: SLOW_BPM + 1, FAST_BPM: FAST_BPM}),
}


class Caution(str):
    """A sentence for the reader, with a `code` for programs."""

    code: str

    def __new__(cls, code: str, text: str) -> Caution:
        caution = super().__new__(cls, text)
        caution.code = code
        return caution

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        return Caution, (self.code, str(self))


@dataclass(frozen=True)
class Quality:
    leads: dict[str, str]  # the leads that have a fault, and its name; `Strip.usable` says which are scored
    cautions: tuple[Caution, ...]  # to show before any score


def assess(exam: Exam, strip: Strip, measured: Measurements, alerts: Collection[Alert] = ()) -> Quality:
    """The quality of an exam, given its delineated strip. What an alert explains is not said again."""
    codes = {alert.code for alert in alerts}
    unusable = unusable_leads(strip)
    if refusal(exam, strip):
        return Quality(unusable, _cautions(_about_the_exam(exam, strip, codes)))
    dominant = measured_beats(strip, strip.global_marks)
    dominant |= not dominant.any()  # where no QRS could be delineated, every beat is judged
    signs = {
        "implausible in amplitude": faults.implausible_amplitude(strip) & exam.calibrated,
        "clipped": faults.clipped(exam),
        "interrupted": faults.interrupted(exam),
        "noisy": faults.noisy(beat_windows(strip.mv, strip.r[dominant]), strip.usable),
    }
    poor = first_faults({fault: found & strip.usable for fault, found in signs.items()})
    found = {}
    if unusable:
        found["missing_leads"] = f"Scored on {strip.usable.sum()} of 12 leads: {_listed(unusable)}."
    if poor:
        found["poor_signal"] = f"Poor signal may affect scores and measurements: {_listed(poor)}."
    cables = faults.reversed_electrodes(strip, dominant, measured.pr_ms is not None)
    if cables and not codes & UPSET_THE_AXIS:
        found["lead_reversal"] = f"Suspected limb-lead reversal ({cables}): check the electrodes."
    if disputes := _against_the_cart(exam, measured):
        found["cart_disagrees"] = " ".join(disputes)
    return Quality(unusable | poor, _cautions(found | _about_the_exam(exam, strip, codes)))


def _cautions(by_code: dict[str, str]) -> tuple[Caution, ...]:
    return tuple(Caution(code, text) for code, text in by_code.items())


def _against_the_cart(exam: Exam, measured: Measurements) -> list[str]:
    sentences = []
    for name, (phrase, limits) in CRITERIA.items():
        ours, theirs = getattr(measured, name), getattr(exam.cart, name, None)
        if ours is not None and theirs is not None:
            sentences += [
                f"Our {phrase.format(round(ours))} and the cart's {round(theirs)} lie on opposite sides of "
                f"the criterion of {limit}."
                for limit, upper in limits.items()
                if (round(ours) >= upper) != (round(theirs) >= upper)
            ]
    return sentences


def _is_window(exam: Exam) -> bool:
    return (exam.record_duration_s or 0) > exam.duration_s


def is_child(exam: Exam) -> bool:
    return exam.age_years is not None and exam.age_years < ADULT_YEARS


def _about_the_exam(exam: Exam, strip: Strip, alerted: set[str]) -> dict[str, str]:
    found = {}
    if is_child(exam):
        found["child"] = "The patient is a child: the model and the criteria shown are for adults."
    if len(strip.r) and (limb_misfit(exam.signal) or 0) > MOST_LIMB_MISFIT:
        found["limb_relations"] = (
            "The limb leads break Einthoven's and Goldberger's relations (such as III = II - I): "
            "their order or gain may be wrong."
        )
    if SHORTEST_S <= exam.duration_s < SHORT_S:
        seconds = f"{exam.duration_s:.1f} s"
        cut = _is_window(exam)
        short = f"This window holds only {seconds} of the record" if cut else f"Only {seconds} were recorded"
        found["short"] = f"{short}, which says little about the rhythm."
    rate = strip.heart_rate_bpm
    if rate is not None and not RATE_RANGE_BPM[0] <= rate <= RATE_RANGE_BPM[1] and not alerted & SET_THE_RATE:
        found["rate_range"] = f"A rate of {rate:.0f}/min is outside the 30-220 at which scores were tested."
    return found


def refusal(exam: Exam, strip: Strip) -> str | None:
    """Why the exam cannot be scored, or None. The strip need not be delineated."""
    if exam.duration_s < SHORTEST_S:
        seconds = int(exam.duration_s * 10) / 10  # never rounded up to the limit
        subject = "This window" if _is_window(exam) else "The recording"
        return f"{subject} lasts {seconds:g} s, and a score needs at least {SHORTEST_S:g} s."
    usable = int(strip.usable.sum())
    if usable < FEWEST_LEADS:
        if printed := layout(exam.signal, exam.fs):
            return (
                f"This is a {printed} printout, in which each lead covers only a part of the time. "
                f"A score needs {FEWEST_LEADS} leads recorded together."
            )
        causes = _listed(unusable_leads(strip))
        return f"A score needs {FEWEST_LEADS} usable leads, and this exam has {usable}: {causes}."
    if not len(strip.r):
        return "No repeating heartbeat was found: the trace is noise or a chaotic rhythm."
    if len(strip.r) < FEWEST_BEATS:
        return f"A score needs {FEWEST_BEATS} beats, and only {len(strip.r)} could be found."
    return None


def unusable_leads(strip: Strip) -> dict[str, str]:
    return {
        lead: strip.dead.get(lead, "only noise")
        for lead, used in zip(LEADS, strip.usable, strict=True)
        if not used
    }


def _listed(by_lead: dict[str, str]) -> str:
    """Such as "V1 is flat; V2, V3 are missing"."""
    clauses = []
    for fault in dict.fromkeys(by_lead.values()):
        leads = [lead for lead in LEADS if by_lead.get(lead) == fault]
        names = "all leads" if len(leads) == len(LEADS) else ", ".join(leads)
        clauses.append(f"{names} {'is' if len(leads) == 1 else 'are'} {fault}")
    return "; ".join(clauses)
