"""The readers' part of a report: who signed what, their corrections, calipers and notes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from reportlab.platypus import Flowable

from lynx.labels import Labels
from lynx.report import words
from lynx.report.contents import Contents, probe_of
from lynx.report.text import AMBER, CELL, HEADING, MUTED, SMALL, bold, markup, para, tinted
from lynx.review import ruling
from lynx.review.record import ABSENT, ADJUDICATOR, OTHER_FINDINGS, PRESENT, UNSURE, Read, Review, differing
from lynx.sheet import caliper_reading
from lynx.text import listing
from lynx.waves.corrections import Corrections

KINDS = {"first": "Blind first read", "final": "Final read", "amendment": "Amendment"}
VERDICTS = {PRESENT: bold("PRESENT"), ABSENT: tinted("Absent", MUTED), UNSURE: "Unsure"}
UNPRINTABLE = "[U+…] is a character that this PDF cannot print. The JSON inside it has it as typed."
NOTE_CHARS = 400
MOST_NOTE_LINES = 20


def with_opinion(reviews: Sequence[Review]) -> list[Review]:
    """Without the forms that were never touched, whose answers are nobody's."""
    return [review for review in reviews if review.history or not review.draft.is_blank]


def counted(reviews: Sequence[Review]) -> tuple[str, list[Read]]:
    """The reads that count, with their column's heading. Drafts stand in until one is signed."""
    intact = [review for review in with_opinion(reviews) if review.intact]
    if signatures := ruling.in_force(intact):
        who = "Adjudicator" if signatures[0].role == ADJUDICATOR else "Reader" + "s" * (len(signatures) > 1)
        return who, [signature.read for signature in signatures]
    return "Draft read", [review.draft for review in intact]


def verdict(reads: Sequence[Read], label: str) -> str:
    first, *others = {
        "Unreadable" if read.unreadable else VERDICTS.get(read.verdicts.get(label, ""), words.NONE)
        for read in reads
    }
    return tinted(bold("Disputed"), AMBER) if others else first


def signatures(contents: Contents) -> list[str]:
    """A line for each reader, for page 1."""
    case = contents.cases[0]
    scores = None if case.refusal else case.score()
    answers = (
        {key: key in scores.calls for key in case.labels if key not in scores.withheld} if scores else {}
    )
    lines: list[str] = []
    for review in with_opinion(contents.reviews):
        if not review.intact:
            lines.append(bold(f"The read by {review.reader} was altered after it was signed."))
            continue
        if latest := review.latest:
            done = bold("Amended" if review.amendments else "Signed")
            parts = [done, f" by {words.signer(latest)}, {words.moment(latest.at)}: "]
        else:
            parts = [bold("Unsigned draft"), f" by {review.reader}: "]
        parts.append(f"{_opinion(review.read)}. ")
        if labels := differing(review.read.answers, answers):
            model = "model A" if len(contents.cases) > 1 else "the model"
            parts.append(bold(f"Differs from {model} on {_named(labels)}. "))
        lines.append(markup(*parts, review.model_change(case.model.sha256) or ""))
    return lines


def corrections(contents: Contents) -> list[str]:
    """Whose corrections the report shows and what it would say without them, then any other reader's."""
    tracing, before = contents.tracing, contents.uncorrected
    lines: list[str] = []
    if tracing.corrections:
        signed = {it.reader: it.read.corrections for it in contents.reviews if it.latest}
        names = [name for name, own in signed.items() if Corrections.from_dict(own) == tracing.corrections]
        head = f"* Corrected by {listing(names) if names else 'the reader (not signed)'}: "
        without = [*words.changed(before.measurements, tracing.measurements).values()]
        was, now = ({alert.name: None for alert in it.alerts} for it in (before, tracing))
        without += [f"the alert “{name}”" for name in was if name not in now]
        without += [f"no alert “{name}”" for name in now if name not in was]
        effect = f"Without the corrections: {', '.join(without)}." if without else "No measurement changes."
        lines.append(markup(bold(head), f"{'; '.join(tracing.corrections.describe())}. {effect}"))
    for name, other in contents.other_corrections.items():
        gives = ", ".join(words.changed(other.measurements, tracing.measurements).values())
        effect = f"They give {gives or 'the same measurements'}."
        head = f"Corrections by {name}, not applied here: "
        lines.append(markup(bold(head), f"{'; '.join(other.corrections.describe())}. {effect}"))
    return lines


def remarks(contents: Contents) -> list[str]:
    """The calipers and the start of each note, for page 1."""
    lines: list[str] = []
    readings = []
    for number, caliper in enumerate(contents.calipers, 1):
        probe = probe_of(caliper.get("probe", {}))
        where = "" if probe.is_empty else f" of SIMULATED probe {contents.pins.index(probe) + 1}"
        whose = f" ({caliper['reader']})" if caliper["reader"] and len(contents.reviews) > 1 else ""
        reading = ", ".join(caliper_reading(caliper, contents.exam.calibrated))
        readings.append(f"C{number} in {caliper['lead']}{where}: {reading}{whose}")
    if readings:
        lines.append(markup(bold("Calipers. "), "; ".join(readings), "."))
    for review in contents.reviews:
        if note := " ".join(review.read.note.split()):
            shown = note if len(note) <= NOTE_CHARS else f"{note[:NOTE_CHARS]}… (in full under Reads)"
            lines.append(markup(bold(f"Note by {review.reader}. "), shown))
    return lines


def history(reviews: Sequence[Review]) -> list[Flowable]:
    """Every signed read in order, with its reason and its note in full."""
    lines = [line for review in with_opinion(reviews) for line in _history(review)]
    if not lines:
        return []
    story = [para("Reads", HEADING), *(para(line, CELL) for line in lines)]
    typed = repr([review.to_dict() for review in reviews])
    if "".join(lines).count("[U+") > typed.count("[U+"):
        story.append(para(UNPRINTABLE, SMALL))
    return story


def _history(review: Review) -> Iterable[str]:
    steps = [
        (f"{KINDS[s.kind]}, {words.moment(s.at)}", s.read, s.reason, s.sha256[:16]) for s in review.history
    ]
    if not review.latest:
        steps.append(("Unsigned draft", review.draft, "", ""))
    last_note = ""
    for name, read, reason, sha256 in steps:
        parts = [bold(f"{review.reader}. "), f"{name}: {_opinion(read)}. "]
        for label, judged in read.reasons.items():
            parts.append(f"The model's reason for {_named([label])} is {judged}. ")
        for label, classes in read.errors.items():
            errors = "; ".join(f"{who}: {kind}" for who, kind in classes.items())
            parts.append(f"Errors on {_named([label])} ({errors}). ")
        parts.append(tinted(f"{sha256} ", MUTED))
        if reason:
            parts += [bold("Reason: "), f"{_compact(reason)} "]
        if read.note != last_note:
            parts += [bold("Note: "), _compact(read.note) or "(removed)"]
        last_note = read.note
        yield markup(*parts)


def _compact(typed: str) -> str:
    """Without blank lines, and run together if even the others would fill a page."""
    lines = [" ".join(line.split()) for line in typed.splitlines() if line.strip()]
    return ("\n" if len(lines) <= MOST_NOTE_LINES else " / ").join(lines)


def _opinion(read: Read) -> str:
    present = f"{_named(read.present)} present" if read.present else "no label marked present"
    parts = ["unreadable" if read.unreadable else present]
    parts += [f"unsure of {_named(read.unsure)}"] if read.unsure else []
    parts += [f"also seen: {', '.join(OTHER_FINDINGS[code] for code in read.other)}"] if read.other else []
    return "; ".join(parts + ["URGENT"] * read.urgent)


def _named(keys: Sequence[str]) -> str:
    return listing(label.in_sentence for label in Labels(keys).values())
