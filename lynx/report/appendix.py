"""What a full report adds for each model: two pages for each label in question, and every audit's table."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from reportlab.lib.units import mm
from reportlab.platypus import Flowable, PageBreak, Spacer

from lynx.audit.record import Audit
from lynx.case import Case
from lynx.exam import LEADS
from lynx.report import charts
from lynx.report.contents import Contents, node_attribution
from lynx.report.ecg import HEADROOM_MM
from lynx.report.findings import HEADLINE_MM
from lynx.report.pages import BODY_HEIGHT
from lynx.report.sheets import MODEL_VIEW, recorded
from lynx.report.text import SMALL, TITLE, WIDTH, grid, height_of, laid_out, para, table
from lynx.sheet import WIDTH_MM
from lynx.table import Table

THIRD_MM, HALF_MM = WIDTH_MM / 3, WIDTH_MM / 2
TALLEST_HALF = 90 * mm  # taller, and a table has been split for want of width
MAP_STEP = 6  # samples between the dots of a map that has a value in every sample
HOW_TO_READ = (
    "Bars and dark lines are the model; rings and pale lines are its seeds, if it has several. "
    "A bar to the right is for the label. Curves are SIMULATED edits, grey where infeasible."
)
DOTS = "Orange dots raise the score, blue rings lower it; larger is stronger"


def appendix(contents: Contents, case: Case) -> list[Flowable]:
    audit, prefix = contents.audits[case], contents.prefix(case)
    story: list[Flowable] = []
    for key in sorted(audit.mapped, key=lambda key: key not in audit.scores.over_threshold):
        title = para(f"{prefix}{audit.findings[key].headline}. What the score rests on", TITLE)
        story += [PageBreak(), title, *_charts(audit, key), para(HOW_TO_READ, SMALL)]
        story += _painted(contents, case, key)
    rows = [
        [it.headline, " ".join([*it.against, *it.sentences, *it.details])] for it in audit.findings.values()
    ]
    curves = [charts.sweep(audit, key, it.sweep, (THIRD_MM, 45)) for key, it in audit.tipping.items()]
    story += [PageBreak(), para(f"{prefix}Every audit for every label", TITLE)]
    story += [
        table([], rows, [HEADLINE_MM, WIDTH_MM - HEADLINE_MM]),
        Spacer(0, 3 * mm),
        *grid(curves, THIRD_MM),
    ]
    return story + _tables(audit.tables())


def _tables(results: list[Table]) -> list[Flowable]:
    """Two abreast if the labels are few and their names short."""
    halves = []
    for result in results:
        halves.append([Spacer(0, mm), *laid_out(result, HALF_MM - 5, together=False)])
        if height_of(halves[-1], HALF_MM * mm) > TALLEST_HALF:
            return [part for each in results for part in laid_out(each)]
    return grid(halves, HALF_MM)


def _charts(audit: Audit, key: str) -> list[Flowable]:
    at, game = audit.scores.labels.index(key), audit.leads
    assert game  # a full audit has every test
    falls: dict[str, np.ndarray] = {}
    for region, control in audit.controls.items():
        if control:
            random = control.random_effects[..., at]
            largest = random[:, np.abs(random.mean(0)).argmax()]
            falls |= {region: control.effect[:, at], f"largest random, for {region}": largest}
    by_region = [charts.regions(audit, key, (THIRD_MM, 28))]
    if falls:
        title = "Deleting a wave, against random stretches as long"
        by_region.append(
            charts.bars(title, falls, "fall in logits", (THIRD_MM, 40), falls.keys() - audit.controls)
        )
    alone = {LEADS[lead]: game.alone[:, lead, at] for lead in np.flatnonzero(game.present)}
    unit = f"logit; called from {audit.scores.labels[key].threshold_logit:.2g}"
    top = [
        by_region,
        charts.leads(audit, key, (THIRD_MM, 68)),
        charts.bars("Each lead alone", alone, unit, (THIRD_MM, 68)),
    ]
    return grid([*top, *(charts.sweep(audit, key, name, (THIRD_MM, 45)) for name in audit.sweeps)], THIRD_MM)


def _painted(contents: Contents, case: Case, key: str) -> list[Flowable]:
    audit = contents.audits[case]
    if audit.wave_map:
        values, caption = audit.wave_map.on_samples(key), audit.wave_map.caption
        values = values * (np.arange(values.shape[1]) % MAP_STEP == 0)
    elif found := audit.attributions.get(key):
        values = node_attribution(case, key)
        caption = f"{found.by_reference['zero'].caption} {found.randomised.sentence}"
    else:
        return []
    title = f"{contents.prefix(case)}{case.labels[key].short}: where on the trace the score comes from"
    above = [para(title, TITLE), para(caption)]
    ecg = recorded(contents, MODEL_VIEW, (BODY_HEIGHT - height_of(above, WIDTH)) / mm - HEADROOM_MM)
    return [PageBreak(), *above, replace(ecg, calipers={}, marks=(), attribution=values, remarks=[DOTS])]
