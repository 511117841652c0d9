"""The findings for all six labels, and two pages of charts for each label that was audited in depth."""

from __future__ import annotations

from reportlab.lib.units import mm
from reportlab.platypus import Flowable, PageBreak, Spacer

from lynx.audit.words import SHORT_NAMES, percent
from lynx.exam import Exam
from lynx.labels import LABELS
from lynx.probes.probe import REGIONS
from lynx.report import charts, words
from lynx.report.margins import BODY_HEIGHT
from lynx.report.sheets import painted
from lynx.report.tables import all_labels, logits, per_seed, usable_leads
from lynx.report.text import AMBER, SMALL, TITLE, WIDTH, bold, columns, height_of, markup, para, table, tinted
from lynx.report.twin import Json

REFERENCES = {"zero": "Zero", "median": "Feature median"}
HOW_TO_READ = (
    "Bars and dark lines are the ensemble; rings and pale lines are its seeds. A bar to the right is for the "
    "label. A label is called at 50% or more. Curves are SIMULATED edits, grey where infeasible. "
    "A random stretch may cover another region, and then shares its effect."
)
TABLE_LEGEND = (
    "The ensemble comes first, then its seeds in brackets. Bold scores are calls. All edits are SIMULATED."
)


def findings(audit: Json) -> Flowable:
    rows = []
    for label in LABELS:
        part = audit["labels"][label]
        finding = part["finding"]
        flags = [markup("\n", tinted(bold("Flag. "), AMBER), flag["sentence"]) for flag in finding["flags"]]
        headline = (bold if part["called"] else str)(finding["headline"])
        rows.append([headline, markup(" ".join(finding["sentences"]), *flags)])
    called = [k for k, label in enumerate(LABELS) if audit["labels"][label]["called"]]
    return table([], rows, [56, 204], shaded=called, padding=2.5)


def in_depth(content: Json, exam: Exam) -> list[Flowable]:
    story: list[Flowable] = []
    parts = content["audit"]["labels"]
    attributed = (label for label in LABELS if parts[label]["attribution"])
    for label in sorted(attributed, key=lambda label: not parts[label]["called"]):
        part = parts[label]
        outcome = f"{'called' if part['called'] else 'not called'}, {percent(part['score']['probability'])}"
        story += [PageBreak(), para(f"{SHORT_NAMES[label]} ({outcome}): what the score rests on", TITLE)]
        story += [*_charts(part), para(HOW_TO_READ, SMALL)]
        above = [
            para(f"{SHORT_NAMES[label]}: attribution on the trace", TITLE),
            *_attribution(part["attribution"]),
        ]
        story += [PageBreak(), *above, painted(content, exam, label, BODY_HEIGHT - height_of(above, WIDTH))]
    return story


def every_label(audit: Json) -> list[Flowable]:
    """Each label's score along the quantity that defines it, then the tables."""
    curves = []
    for label in LABELS:
        part = audit["labels"][label]
        key = part["tipping"]["sweep"]
        curves.append(
            _sweep_chart(part, key, (86, 56), f"{SHORT_NAMES[label]}: {part['sweeps'][key]['title']}")
        )
    return [
        PageBreak(),
        para("Every audit for all six labels", TITLE),
        para(TABLE_LEGEND, SMALL),
        Spacer(0, 2 * mm),
        *(columns(row, [87, 87, 86]) for row in (curves[:3], curves[3:])),
        *all_labels(audit),
    ]


def _sweep_chart(part: Json, key: str, size_mm: tuple[float, float], title: str = "") -> Flowable:
    sweep, tipping = part["sweeps"][key], part["tipping"]
    same_quantity = part["sweeps"][tipping["sweep"]]["unit"] == sweep["unit"] == "beats/min"
    criterion = tipping["criterion"] if key == tipping["sweep"] or same_quantity else None
    return charts.curve(title or sweep["title"], sweep, criterion, size_mm)


def _charts(part: Json) -> list[Flowable]:
    regions, leads = part["regions"][0], part["leads"]
    covered = {
        f"{r} ({words.share(regions['coverage'][r])} of beats)": regions["shapley"][r] for r in REGIONS
    }
    controls = _controls(part)
    by_region = [charts.bars("Each region's share (Shapley)", covered, "logits", (87, 28))]
    if controls:
        title = "Deleting a region, against random stretches as long"
        by_region.append(charts.bars(title, controls, "fall in logits", (87, 40), controls.keys() - REGIONS))
    usable = usable_leads(part)
    shares = {lead: leads["shapley"][lead] for lead in usable}
    alone = {lead: logits(leads["alone"][lead]) for lead in usable}
    top = [
        by_region,
        charts.bars("Each lead's share (Shapley)", shares, "logits", (87, 68)),
        charts.bars("Each lead alone", alone, "logit; called from 0", (86, 68)),
    ]
    sweeps = [_sweep_chart(part, key, (86, 45)) for key in part["sweeps"]]
    return [columns(row, [87, 87, 86]) for row in (top, sweeps[:3], sweeps[3:])]


def _controls(part: Json) -> dict[str, Json]:
    rows = {}
    for region in REGIONS:
        if control := part["control"][region]:
            rows[region] = control["effect"]
            rows[f"largest random, for {region}"] = control["largest_random"]
    return rows


def _attribution(attribution: Json) -> list[Flowable]:
    def lifts(values: Json) -> list[str]:
        return [per_seed(values[region], lambda lift: words.signed(lift).lstrip("+")) for region in REGIONS]

    rows = [
        [
            name,
            *lifts(attribution[key]["lift"]),
            *lifts(attribution[key]["paper_lift"]),
            per_seed(attribution[key]["completeness_error"], words.share),
            per_seed(attribution[key]["unexplained_share"], words.share),
        ]
        for key, name in REFERENCES.items()
    ]
    header = [
        "Reference",
        *(f"Lift in {region}" for region in REGIONS),
        *(f"Lift, fixed {region} window" for region in REGIONS),
        "Completeness error",
        "Not explained by nodes",
    ]
    method = (
        "Lift is a region's share of the attribution over its share of the nodes, so 1 is chance. "
        "Seeds are in brackets. The sheet shows the ensemble with the zero reference, "
        "on the part of each lead that fits."
    )
    randomised = attribution["randomised"]
    seeds = [words.signed(value, 2) for value in randomised["correlation"]["seeds"]]
    by_seed = f" By seed: {', '.join(seeds)}." if len(seeds) > 1 else ""
    return [
        table(header, rows, [23, *[27] * 3, *[31] * 3, 30, 33]),
        Spacer(0, 1.5 * mm),
        para(f"{attribution['zero']['caption']} {randomised['sentence']}{by_seed}"),
        para(method, SMALL),
    ]
