"""Page 2: each finding, the charts that decide each call, and the median beats."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import product

from reportlab.lib.units import mm
from reportlab.platypus import Flowable, KeepTogether, Spacer

from lynx.audit.findings import VERDICTS, Finding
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
CHART_MM, LOW_CHART_MM = 40, 30
CHARTS_IN_A_ROW = 5
# How much is said: every finding's sentences, only the calls', what argues against them, or flags' titles.
ALL, CALLS, VERDICTS_ONLY, TITLES_ONLY = range(4)
HOW_TO_READ = "Curves are SIMULATED edits. A bar to the right is for the label."


def findings_page(
    contents: Contents, before: Sequence[Flowable], after: Sequence[Flowable]
) -> list[Flowable]:
    """As much as fits on one page with `before` and `after`. If even the least does not, those run over."""
    title = [para("Findings", TITLE)]
    if alerts := contents.tracing.alerts:  # again, lest this page be read alone
        title.append(notice(" ".join(it.text for it in alerts), RED_WASH if alerts[0].urgent else AMBER_WASH))
    heading = _medians_heading(contents)
    least_mm = MEDIANS_MM[-1] if contents.tracing.median_beats else 0
    fixed = height_of([*title, *heading], WIDTH) + (least_mm + CAPTION_MM + 1) * mm
    for taken, layout in product((height_of([*before, *after], WIDTH), 0), _layouts(contents)):
        body = layout()
        if (spare := BODY_HEIGHT - fixed - taken - height_of(body, WIDTH)) >= 0:
            break
    medians: list[Flowable] = []
    if beats := contents.tracing.median_beats:
        height_mm = next((it for it in MEDIANS_MM if it <= least_mm + spare / mm), least_mm)
        corrected = contents.tracing.corrections.boundaries_ms
        medians.append(Medians(beats, height_mm, contents.exam.calibrated, corrected))
    return [*title, *before, *body, KeepTogether([*heading, *medians]), *after]


def _layouts(contents: Contents) -> list[Callable[[], list[Flowable]]]:
    """From the roomiest to the closest. Each is made only if it is tried."""

    @cache
    def text(detail: int) -> list[Flowable]:
        if not contents.audits:
            return [para("Without a score, no audit could be run.")]
        return [
            part
            for case, audit in contents.audits.items()
            for part in _findings(contents, case, audit, detail)
        ]

    def layout(detail: int, per_call: int, height_mm: float, rows: int) -> list[Flowable]:
        return [*text(detail), *_deciding_charts(contents, per_call, height_mm, rows)]

    steps = [
        (ALL, 2, CHART_MM, 3),
        (ALL, 2, LOW_CHART_MM, 3),
        (CALLS, 2, LOW_CHART_MM, 3),
        (CALLS, 1, LOW_CHART_MM, 3),
        (VERDICTS_ONLY, 1, LOW_CHART_MM, 2),
        (VERDICTS_ONLY, 1, LOW_CHART_MM, 1),
        (TITLES_ONLY, 1, LOW_CHART_MM, 2),
        (TITLES_ONLY, 1, LOW_CHART_MM, 1),
        (TITLES_ONLY, 1, LOW_CHART_MM, 0),
    ]
    return [partial(layout, *step) for step in steps]


def _findings(contents: Contents, case: Case, audit: Audit, detail: int) -> list[Flowable]:
    """Calls first. A label that is not in question takes one line, or less if the page is full."""
    order = list(VERDICTS)
    found = sorted(audit.findings.values(), key=lambda it: (order.index(it.verdict), it.brief))
    rows: list[list[str]] = []
    plain, shaded = [], []
    for it in found:
        explained = detail == ALL or (detail == CALLS and it.verdict != "not_called")
        sentences = it.sentences[:1] if it.brief else it.sentences
        if detail == TITLES_ONLY and it.flags:
            titles = "; ".join(flag.title for flag in it.flags)
            plain.append(markup(_headline(it), ". ", tinted(f"{titles}. ", AMBER)))
        elif it.against or (explained and sentences):
            shaded += [len(rows)] * (it.label in audit.scores.calls)
            rows.append([_headline(it), markup(_against(it), " ".join(sentences) if explained else "")])
        elif detail < VERDICTS_ONLY or it.verdict != "not_called":  # page 1 has every score
            plain.append(markup(_headline(it), ". "))
    story = [para(contents.name(case), HEADING)] if len(contents.cases) > 1 else []
    story += [table([], rows, [62, WIDTH_MM - 62], shaded=shaded, padding=1.4)] if rows else []
    story += [Spacer(0, mm), para(markup(*plain), CELL)] if plain else []
    if lesson := taught(case.model.taught):
        story += [Spacer(0, mm), para(markup(bold("Taught in training. "), lesson), CELL)]
    return story


def _headline(finding: Finding) -> str:
    return finding.headline if finding.verdict == "not_called" else bold(finding.headline)


def _against(finding: Finding) -> str:
    colour = RED if finding.verdict == "withheld" else AMBER
    return tinted(bold(f"{' '.join(finding.against)} "), colour) if finding.against else ""


def _deciding_charts(contents: Contents, per_call: int, height_mm: float, rows: int) -> list[Flowable]:
    """A withheld call has none: the alert decides it, and a tidy curve would seem to vouch for it."""
    wanted = [
        partial(chart, prefix=contents.prefix(case).removeprefix("Model "))
        for case, audit in contents.audits.items()
        for key in sorted(audit.scores.calls, key=audit.scores.margin, reverse=True)
        for chart in _deciding(audit, key)[:per_call]
    ]
    if not wanted:
        return []
    shown = wanted[: rows * CHARTS_IN_A_ROW]
    width_mm = WIDTH_MM / min(max(len(shown), 3), CHARTS_IN_A_ROW)
    note = HOW_TO_READ * bool(shown) + " The full report has a page of charts for every call." * (
        len(shown) < len(wanted)
    )
    drawn = [chart(size_mm=(width_mm, height_mm)) for chart in shown]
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


def _medians_heading(contents: Contents) -> list[Flowable]:
    if not (beats := contents.tracing.median_beats):
        return [para("Median beats", HEADING), para("No beat could be measured.", CELL)]
    about = f"From {beats.used.sum()} of {len(beats.used)} beats, filtered at 0.5-40 Hz."
    if len(left_out := beats.beats_s[~beats.used] + contents.exam.start_s):
        about += f" Left out: at {listing(f'{s:.1f}' for s in left_out)} s."
    about += " Ticks mark the boundaries that the intervals were measured between"
    about += "; * set by the reader." if contents.tracing.corrections.boundaries_ms else "."
    return [para(markup("Median beats  ", aside(about)), HEADING)]
