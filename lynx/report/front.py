"""Page 1: alerts, measurements, calls and signatures above the standard ECG. It never overflows."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from reportlab.lib.units import mm
from reportlab.platypus import Flowable, Spacer

from lynx.audit.criteria import BLOCKS
from lynx.audit.record import Audit
from lynx.audit.words import not_assessed, overview
from lynx.labels import Label
from lynx.report import reads, words
from lynx.report.contents import Contents
from lynx.report.ecg import HEADROOM_MM, Ecg
from lynx.report.pages import BODY_HEIGHT
from lynx.report.sheets import CLOSE_MM, CLOSEST_MM, ROOMY_MM, recorded
from lynx.report.text import (
    AMBER,
    CELL,
    MUTED,
    ORANGE,
    RED,
    RED_WASH,
    WASH,
    WIDTH,
    bold,
    columns,
    height_of,
    markup,
    notice,
    one_line,
    para,
    table,
    tinted,
)
from lynx.sheet import Settings
from lynx.text import MEASUREMENTS, listing, withheld

MEASUREMENTS_MM, CALLS_MM = 58, 202
MOST_ROWS = 7
CONTINUED = "Continued on page 2."


def front_page(contents: Contents) -> tuple[list[Flowable], Ecg, list[Flowable]]:
    """What stands above the ECG, the ECG, and what is left to page 2. Its rows move closer before any is."""
    listed = _listed_labels(contents)
    above = _warnings(contents)
    blocks = [_measurements(contents), _calls(contents, listed)]
    tables = [columns(blocks, [MEASUREMENTS_MM, CALLS_MM]), Spacer(0, 1.2 * mm)]
    vital = [para(text, CELL) for text in _vital(contents, listed)]
    below = vital + [para(text, CELL) for text in (*_facts(contents), *reads.remarks(contents))]
    more = para(bold(CONTINUED), CELL)
    left: list[Flowable] = []
    heights = {part: height_of([part], WIDTH) for part in (*above, *tables, *below, more)}

    def free_mm(texts: list[Flowable]) -> float:
        return (
            (BODY_HEIGHT - sum(heights[part] for part in (*above, *tables, *texts))) / mm - HEADROOM_MM - 0.1
        )

    # Remarks may take the sheet down to close rows, and only what is vital to the closest.
    height_mm = min(ROOMY_MM, max(free_mm(below), min(CLOSE_MM, free_mm([*vital, more])), CLOSEST_MM))
    ecg = recorded(contents, Settings(), height_mm)
    if free_mm(below) < ecg.height_mm:
        while free_mm([*below, more]) < ecg.height_mm and (below or above):
            left.insert(0, (below or above).pop())
        below.append(more)
    spare_mm = max(free_mm(below) - ecg.height_mm, 0)
    ecg = replace(ecg, headroom_mm=HEADROOM_MM + min(spare_mm, max(ecg.sheet.overhang_mm(ecg.mv)[0], 2)))
    return [*above, *tables, *below], ecg, left


def _warnings(contents: Contents) -> list[Flowable]:
    """What must be read before any number, gravest first."""
    bands = [
        notice(markup(bold("URGENT ALERT. "), alert.text), RED_WASH)
        if alert.urgent
        else notice(markup(bold("ALERT. "), alert.text))
        for alert in contents.tracing.alerts
    ]
    if urgent := [review.reader for review in contents.reviews if review.intact and review.read.urgent]:
        bands.append(notice(bold(f"Marked URGENT by {listing(urgent)}."), RED_WASH))
    if statements := contents.exam.cart_statements:
        bands.append(notice(bold(f"The cart's statement: {'  /  '.join(statements)}"), WASH))
    refusals = {case.refusal: contents.prefix(case) for case in contents.cases if case.refusal}
    for refusal, prefix in refusals.items():
        head = "NOT SCORED. " if contents.tracing.refusal else f"{prefix}NOT SCORED. "
        bands.append(notice(markup(bold(head), refusal, bold(" This is not a negative result."))))
    cautions = [
        (contents.prefix(case), it) for case in contents.cases for it in case.model.cautions_for(case.tracing)
    ]
    for prefix, caution in [*cautions, *(("", it) for it in contents.tracing.cautions)]:
        head = "About the file. " if caution.code == "file_note" else "Caution. "
        bands.append(notice(markup(bold(head), prefix, caution)))
    return bands


def _measurements(contents: Contents) -> Flowable:
    ours, cart = contents.tracing.measurements, contents.exam.cart
    corrected = words.changed(ours, contents.uncorrected.measurements)
    cells = []
    for field, (name, unit, cart_field) in MEASUREMENTS.items():
        if not cart_field:
            continue
        value = words.whole(getattr(ours, field))
        if field == "qtc_bazett_ms":  # one row for both formulas, so that the table is as tall as the calls'
            name, value = "QTc Baz / Frid", f"{value} / {words.whole(ours.qtc_fridericia_ms)}"
        shown = tinted(bold(f"{value}*"), ORANGE) if field in corrected else bold(value)
        theirs = [words.whole(getattr(cart, cart_field))] if cart else []
        cells.append([name, shown, *theirs, tinted(unit, MUTED)])
    header = ["Measurement", "LYNX", *(["Cart"] if cart else []), ""]
    widths_mm = [21.5, 16.5, 8.5, 8.5] if cart else [27, 19, 8.5]
    return table(header, cells, widths_mm, numeric=range(1, len(header) - 1), padding=1.4)


def _listed_labels(contents: Contents) -> list[Label]:
    """All of them if they fit in the table, or else those that a model or a reader says most about."""
    labels = {key: label for case in contents.cases for key, label in case.labels.items()}
    scores = [audit.scores for audit in contents.audits.values()]
    marked = {key for read in reads.counted(contents.reviews)[1] for key in (*read.present, *read.unsure)}

    notable = marked.union(*(it.over_threshold for it in scores))
    rankings = [sorted(it.labels, key=it.margin, reverse=True) for it in scores]

    def place(key: str) -> tuple[bool, int]:
        return key not in notable, min((it.index(key) for it in rankings if key in it), default=len(labels))

    chosen = sorted(labels, key=place)[: MOST_ROWS - (len(labels) > MOST_ROWS)]
    return [label for key, label in labels.items() if key in chosen]


def _calls(contents: Contents, labels: list[Label]) -> Flowable:
    cases, audits = contents.cases, contents.audits
    parts = [("Finding", 48.5, [label.name for label in labels])]
    for case in cases:
        head = one_line(contents.name(case), 62 * mm, 7)
        cells = [_call(audits.get(case), it.key) if it.key in case.labels else words.NONE for it in labels]
        parts.append((head, 34, cells))
    if audits and any(label.definition for label in labels):
        measured, rule, met = zip(*(_criterion(list(audits.values()), it.key) for it in labels), strict=True)
        parts.append(("Measured", 47, list(measured)))
        parts += [("Criterion in adults", 38, list(rule))] if len(cases) == 1 else []
        parts.append(("Met" if len(cases) == 1 else "Criterion", 17, list(met)))
    who, counted = reads.counted(contents.reviews)
    if counted:
        parts.append((who, 17, [reads.verdict(counted, label.key) for label in labels]))
    header, widths_mm, cells_by_column = zip(*parts, strict=True)
    called = [k for k, it in enumerate(labels) if any(it.key in a.scores.calls for a in audits.values())]
    stretch = min(CALLS_MM / sum(widths_mm), 1.6)
    rows = list(zip(*cells_by_column, strict=True))
    return table(header, rows, [stretch * width for width in widths_mm], shaded=called, padding=1.4)


def _call(audit: Audit | None, key: str, brief: bool = False) -> str:
    """`verify` reads this cell back, straight after the label's name."""
    if audit is None:
        return tinted("Not scored", MUTED)
    text, threshold = words.score(audit.scores, key), audit.scores.labels[key].threshold
    cells: dict[str, list[str]] = {
        "holds": [bold(text), " holds up"],
        "doubtful": [bold(text), tinted(bold(f" {words.DOUBTFUL}"), AMBER)],
        "withheld": [tinted(bold(text), RED)],
        "not_called": [text] if brief else [tinted(f"{words.NOT_CALLED} ", MUTED), text],
    }
    bar = "" if threshold == 0.5 else f" (called from {100 * threshold:.3g}%)"
    return markup(*cells[audit.findings[key].verdict], tinted(bar, MUTED) if bar else "")


def _criterion(audits: list[Audit], key: str) -> tuple[str, str, str]:
    for audit in audits:
        if found := audit.criteria.get(key):
            # Both blocks share the QRS width, and a plain "Yes" would read as a diagnosis of each.
            met = {True: "Width only" if key in BLOCKS else "Yes", False: "No", None: "Unknown"}[found.met]
            return found.measured, found.rule, "See alert" if key in audit.scores.ruled_out else met
    return words.NONE, words.NONE, words.NONE


def _vital(contents: Contents, listed: list[Label]) -> list[str]:
    """In falling order of importance: when the page is full, the last go first."""
    lines = [
        markup(contents.prefix(case), line)
        for case, audit in contents.audits.items()
        for line in _about_the_calls(audit, {label.key for label in listed})
    ]
    limits = {not_assessed(case.labels): contents.prefix(case) for case in contents.cases}
    named = (prefix * (len(limits) > 1) + sentence for sentence, prefix in limits.items())
    limit = markup(bold("Not assessed. "), " ".join(named))
    return [limit, *lines, *reads.signatures(contents), *reads.corrections(contents)]


def _about_the_calls(audit: Audit, listed: set[str]) -> Iterator[str]:
    scores, labels = audit.scores, audit.scores.labels
    if not scores.over_threshold:
        yield overview(labels, (), ())
    for reason in dict.fromkeys(scores.withheld.values()):
        keys = (key for key, why in scores.withheld.items() if why == reason)
        named = listing(f"{labels[key].in_sentence} ({scores.percent(key)})" for key in keys)
        yield markup(tinted(bold(f"Withheld: {named}. "), RED), reason)
    if titles := dict.fromkeys(flag.title for flag in audit.flags):
        yield tinted(bold(f"Flags: {'; '.join(titles)}."), AMBER)
    if others := sorted((key for key in labels if key not in listed), key=scores.margin, reverse=True):
        cells = (markup(f"{labels[key].name}: ", _call(audit, key, brief=True), ". ") for key in others)
        yield markup(bold("Other labels. "), *cells)


def _facts(contents: Contents) -> list[str]:
    tracing, facts = contents.tracing, []
    if rate := tracing.rhythm.atrial_rate_bpm:
        axis = tracing.rhythm.p_axis_deg
        facts.append(
            f"Atrial rate {rate:.0f}/min" + ("." if axis is None else f", P axis {words.whole(axis)}°.")
        )
    criteria = [it for audit in contents.audits.values() for it in audit.criteria.values() if it]
    facts += dict.fromkeys(it.note for it in criteria if it.note and it.met is not None)
    facts += withheld(tracing.measurements.withheld)
    return [" ".join(facts)] if facts else []
