"""Page 2: each finding, the charts that decide each call, and the median beats."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import NamedTuple

from reportlab.lib.units import mm
from reportlab.platypus import Flowable, KeepTogether, Spacer

from lynx.audit.findings import calls_first
from lynx.audit.record import Audit
from lynx.audit.words import taught
from lynx.case import Case
from lynx.report import charts
from lynx.report.contents import Contents
from lynx.report.medians import CAPTION_MM, Medians
from lynx.report.pages import BODY_HEIGHT
from lynx.report.text import (
    AMBER,
    AMBER_WASH,
    CELL,
    HEADING,
    RED,
    RED_WASH,
    SMALL,
    TITLE,
    WIDTH,
    aside,
    bold,
    grid,
    height_of,
    markup,
    notice,
    para,
    table,
    tinted,
)
from lynx.sheet import WIDTH_MM
from lynx.text import listing

MEDIANS_MM = range(70, 39, -5)
HEADLINE_MM = 62
CHARTS_IN_A_ROW = 5


class Layout(NamedTuple):
    uncalled: bool = False  # whether uncalled labels are explained; page 1 has their scores anyway
    sentences: int | None = None  # at most, for each finding
    reasons: bool = True  # whether a flag is given in full, or only by its title
    charts_per_call: int = 1
    chart_rows: int = 2
    chart_mm: float = 30


# From the roomiest to the closest.
LAYOUTS = (
    Layout(uncalled=True, charts_per_call=2, chart_mm=40),
    Layout(uncalled=True, charts_per_call=2),
    Layout(charts_per_call=2),
    Layout(),
    *(Layout(sentences=most) for most in (2, 1, 0)),
    Layout(sentences=0, chart_rows=1),
    *(Layout(sentences=0, reasons=False, chart_rows=rows) for rows in (2, 1, 0)),
)


def findings_page(
    contents: Contents, before: Sequence[Flowable], after: Sequence[Flowable]
) -> list[Flowable]:
    """As much as fits on one page with `before` and `after`. If even the least does not, those run over."""
    before = [*before, Spacer(0, 2 * mm)] if before else []
    title = [para("Findings", TITLE)]
    if alerts := contents.tracing.alerts:  # again, lest this page be read alone
        title.append(notice(" ".join(it.text for it in alerts), RED_WASH if alerts[0].urgent else AMBER_WASH))
    if not contents.audits:
        title.append(para("Without a score, no audit could be run."))
    heading, beats = _medians_heading(contents), contents.tracing.median_beats
    least_mm = MEDIANS_MM[-1] if beats else 0
    room = BODY_HEIGHT - height_of([*title, heading], WIDTH) - (least_mm + CAPTION_MM + 1) * mm
    for taken, layout in product((height_of([*before, *after], WIDTH), 0), LAYOUTS):
        body = [part for case in contents.audits for part in _findings(contents, case, layout)]
        body += _deciding_charts(contents, layout)
        if (spare := room - taken - height_of(body, WIDTH)) >= 0:
            break
    medians = [heading]
    if beats:
        height_mm = next((it for it in MEDIANS_MM if it <= least_mm + spare / mm), least_mm)
        corrected = contents.tracing.corrections.boundaries_ms
        medians.append(Medians(beats, height_mm, contents.exam.calibrated, corrected))
    return [*before, *title, *body, KeepTogether(medians), *after]


def _findings(contents: Contents, case: Case, layout: Layout) -> list[Flowable]:
    """Calls first. Findings with nothing to add to their verdict share a line."""
    audit = contents.audits[case]
    rows: list[list[str]] = []
    run_together, shaded = [], []
    for it in calls_first(audit.findings.values()):
        over = it.label in audit.scores.over_threshold
        headline = bold(it.headline) if over else it.headline
        colour = RED if it.verdict == "withheld" else AMBER
        sentences = it.sentences[: 1 if it.brief else layout.sentences] if over or layout.uncalled else ()
        if it.flags and not layout.reasons:
            titles = "; ".join(flag.title for flag in it.flags)
            run_together.append(markup(headline, ". ", tinted(f"{titles}. ", colour)))
        elif it.against or sentences:
            shaded += [len(rows)] * (it.label in audit.scores.calls)
            against = [tinted(bold(f"{sentence} "), colour) for sentence in it.against]
            rows.append([headline, markup(*against, " ".join(sentences))])
        elif not it.brief or layout.uncalled:
            run_together.append(markup(headline, ". "))
    if not (rows or run_together):
        run_together.append(markup("No label is called or flagged."))
    story = [para(contents.name(case), HEADING)] if len(contents.cases) > 1 else []
    if rows:
        story.append(table([], rows, [HEADLINE_MM, WIDTH_MM - HEADLINE_MM], shaded=shaded, padding=1.4))
    if run_together:
        story += [Spacer(0, mm), para(markup(*run_together), CELL)]
    if lesson := taught(case.model.taught):
        story += [Spacer(0, mm), para(markup(bold("Taught in training. "), lesson), CELL)]
    return story


def _deciding_charts(contents: Contents, layout: Layout) -> list[Flowable]:
    """A withheld call has none: the alert decides it, and a tidy curve would seem to vouch for it."""
    wanted = [
        partial(chart, prefix=contents.prefix(case).removeprefix("Model "))
        for case, audit in contents.audits.items()
        for key in sorted(audit.scores.calls, key=audit.scores.margin, reverse=True)
        for chart in _deciding(audit, key)[: layout.charts_per_call]
    ]
    if not wanted:
        return []
    shown = wanted[: layout.chart_rows * CHARTS_IN_A_ROW]
    width_mm = WIDTH_MM / min(max(len(shown), 3), CHARTS_IN_A_ROW)
    notes = {
        "Curves are SIMULATED edits.": any(chart.func is charts.sweep for chart in shown),
        "A bar to the right supports the call.": any(chart.func is not charts.sweep for chart in shown),
        "The full report has a page of charts for every call.": len(shown) < len(wanted),
    }
    drawn = [chart(size_mm=(width_mm, layout.chart_mm)) for chart in shown]
    note = " ".join(text for text, applies in notes.items() if applies)
    return [Spacer(0, 2 * mm), *grid(drawn, width_mm), para(note, SMALL)]


def _deciding(audit: Audit, key: str) -> list[Callable[..., Flowable]]:
    """The sweep that defines the label, the regions unless it is a rhythm, and failing those the leads."""
    label = audit.scores.labels[key]
    found: list[Callable[..., Flowable]] = []
    if (point := audit.tipping.get(key)) and audit.sweeps[point.sweep].recorded is not None:
        found.append(partial(charts.sweep, audit, key, point.sweep))
    if (label.expected_region or not found) and any(audit.regions[0].coverage.values()):
        found.append(partial(charts.regions, audit, key))
    if not label.definition or not found:
        found.append(partial(charts.leads, audit, key))
    return found


def _medians_heading(contents: Contents) -> Flowable:
    about = "No beat could be measured."
    if beats := contents.tracing.median_beats:
        about = f"From {beats.used.sum()} of {len(beats.used)} beats, filtered at 0.5-40 Hz."
        if len(left_out := beats.beats_s[~beats.used]):
            about += f" Left out: at {listing(f'{s:.1f}' for s in left_out)} s of the strip."
        about += " Ticks mark the boundaries that the intervals were measured between"
        about += "; * set by the reader." if contents.tracing.corrections.boundaries_ms else "."
    return para(markup("Median beats  ", aside(about)), HEADING)
