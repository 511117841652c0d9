"""The tables of a cohort audit. Their notes name the paper's counterparts."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from itertools import product

import numpy as np

from lynx.audit.attribution import REFERENCES
from lynx.audit.regions import DEFINITIONS, describe_definition
from lynx.cohort.audit.record import Cell, Table
from lynx.cohort.audit.verdicts import LABEL_FREE, WINDOWS_BPM, Verdicts, negative, only
from lynx.exam import LEADS
from lynx.probes.probe import RATE_MODES, REGIONS, SEQUENCES, Probe

COVERAGE_FLOORS = (0, 0.5, 0.6, 0.7, 0.8)
Rows = Iterator[list[str | Cell]]


def tabulate(verdicts: Verdicts, audits: Collection[str]) -> list[Table]:
    """Those that have a row for the model's labels."""
    tables = [_targets(verdicts)]
    for audit, title, note, columns, rows in _tables(verdicts):
        for name, view in verdicts.views().items() if audit in audits else ():
            heading = f"{title} ({name.lower()})"
            tables.append(Table(title=heading, note=note, columns=columns, rows=list(rows(view))))
    return [table for table in tables if table.rows]


def _targets(verdicts: Verdicts) -> Table:
    slow, conduction = Probe(heart_rate=40, rate_mode="preserve"), verdicts.expected_regions
    # The labels of which a row needs one, its name, the paper's figure, and ours.
    every: list[tuple[Collection[str], str, str, Callable[[Verdicts], Cell]]] = [
        (
            conduction,
            "Expected region leads, correct conduction calls",
            "92%",
            lambda v: v.share(*map(v.as_expected, conduction)),
        ),
        (["1dAVb"], "The same for first-degree AV block", "80%", lambda v: v.share(v.as_expected("1dAVb"))),
        (
            ["SB"],
            "Rate at which half of label-free exams gain sinus bradycardia",
            "45.4",
            lambda v: v.crossing("SB", LABEL_FREE, "preserve"),
        ),
        (
            ["ST"],
            "Rate at which half of sinus tachycardias lose the call",
            "101.9",
            lambda v: v.crossing("ST", "ST", "preserve"),
        ),
        (
            ["AF"],
            "AF calls removed by the template",
            "99%",
            lambda v: v.share(1 - v.kept(Probe(sequence="template"), "AF")),
        ),
        (
            conduction,
            "Conduction calls kept at 40 beats/min",
            "they fall",
            lambda v: v.share(*(v.kept(slow, label) for label in conduction)),
        ),
        (["RBBB"], "RBBB kept by V1 alone", "0%", lambda v: v.share(v.kept(Probe(leads={"V1"}), "RBBB"))),
    ]
    rows = {(name, paper): ours for keys, name, paper, ours in every if verdicts.labels.keys() & keys}
    views = verdicts.views(each_seed=True)
    return Table(
        title="Right for the right reason",
        note="Shares are of correct calls. Rates are in beats/min, imposed with PR, QRS and QT kept. "
        "The paper's figures are for its own model and data, with seeds pooled.",
        columns=["", "Paper", *views],
        rows=[[*names, *map(estimate, views.values())] for names, estimate in rows.items()],
    )


def _each_and_all(verdicts: Verdicts, answers: list[np.ndarray]) -> list[Cell]:
    return [*map(verdicts.share, answers), verdicts.share(*answers)]


def _leading(v: Verdicts) -> Rows:
    for label in v.labels:
        shares = (v.share(v.leads(region, label)) for region in REGIONS)
        yield [v.labels[label].short, v.share(v.called(Probe(), label)), *shares]


def _contributions(v: Verdicts) -> Rows:
    for label in v.expected_regions:
        for name, cohort in (("positive", label), ("negative", negative(label))):
            values = (v.values(("shapley", *DEFINITIONS[0], region), label, cohort) for region in REGIONS)
            yield [v.labels[label].short, name, *map(v.median, values)]


def _robustness(v: Verdicts) -> Rows:
    if not v.expected_regions:
        return
    isolated = (
        np.nansum(v.truth[:, [v.labels.index(label) for label in v.expected_regions]], 1, keepdims=True) == 1
    )
    yield ["Correct calls", *_each_and_all(v, [v.as_expected(label) for label in v.expected_regions])]
    alone = [only(isolated, v.as_expected(label)) for label in v.expected_regions]
    yield ["Correct calls without another conduction label", *_each_and_all(v, alone)]
    complete = DEFINITIONS[1]
    for floor in COVERAGE_FLOORS if ("coverage", *complete) in v.results else ():
        answers = []
        for label in v.expected_regions:
            covered = v.values(("coverage", *complete), label)[:, :1] >= floor
            agree = v.leader(label, complete) == REGIONS.index(v.expected_regions[label])
            answers.append(only(covered, agree.all(1, keepdims=True)))
        yield [f"Positive exams, coverage {floor:.0%} or more", *_each_and_all(v, answers)]


def _definitions(v: Verdicts) -> Rows:
    for definition in DEFINITIONS if v.expected_regions else ():
        answers = [v.as_expected(label, definition) for label in v.expected_regions]
        yield [describe_definition(*definition), *_each_and_all(v, answers)]


def _lifts(v: Verdicts) -> Rows:
    for label, reference in product(v.expected_regions, REFERENCES):
        lifts = (v.values(("lift", reference, region), label) for region in REGIONS)
        yield [v.labels[label].short, reference, *(v.median(lift, ".2f") for lift in lifts)]


def _sequences(v: Verdicts) -> Rows:
    for label in v.labels:
        shares = (v.share(v.called(Probe(sequence=name), label)) for name in (None, *SEQUENCES))
        yield [v.labels[label].short, *shares]


def _rates(v: Verdicts) -> Rows:
    for cohort, label in ((LABEL_FREE, "SB"), (LABEL_FREE, "ST"), ("SB", "SB"), ("ST", "ST")):
        if label not in v.labels:
            continue
        cells = (v.crossing(label, cohort, mode) for mode in RATE_MODES)
        yield [
            "Label-free" if cohort == LABEL_FREE else v.labels[cohort].short,
            f"{v.labels[label].short}: crossing, beats/min",
            *cells,
        ]
    for label, bpm in (
        ("SB", 60),
        ("ST", 90),
        *product((key for key in v.labels if key not in WINDOWS_BPM), (40, 60, 80, 100)),
    ):
        if label not in v.labels:
            continue
        answers = (v.called(Probe(heart_rate=bpm, rate_mode=mode), label) for mode in RATE_MODES)
        yield [v.labels[label].short, f"Called at {bpm} beats/min", *map(v.share, answers)]


def _alone(v: Verdicts) -> Rows:
    for lead in LEADS:
        yield [lead, *(v.share(v.kept(Probe(leads={lead}), label)) for label in v.labels)]


def _left_out(v: Verdicts) -> Rows:
    for lead in LEADS:
        yield [lead, *(v.share(v.kept(Probe(leads=set(LEADS) - {lead}), label)) for label in v.labels)]


def _tables(verdicts: Verdicts) -> list[tuple[str, str, str, list[str], Callable[[Verdicts], Rows]]]:
    """The audit that each belongs to, its title, note and columns, and its rows."""
    by_conduction = ["", *(verdicts.labels[label].short for label in verdicts.expected_regions), "All"]
    return [
        (
            "regions",
            "Leading region",
            "Of the positive exams, the share called; of those calls, the share that each region leads "
            "(Figure 3b and Supplementary Table 10).",
            ["Label", "Called", *REGIONS],
            _leading,
        ),
        (
            "regions",
            "Median Shapley value in positive and in target-negative exams",
            "In logits. A negative value means that the region argues against the label.",
            ["Label", "Exams", *REGIONS],
            _contributions,
        ),
        (
            "regions",
            "Expected region leads, by cohort and coverage floor",
            "The rows with a floor count exams, called or not, under the beat-complete rule; with seeds "
            "pooled, every seed must agree (Supplementary Table 11).",
            by_conduction,
            _robustness,
        ),
        (
            "definitions",
            "Expected region leads, by region definition",
            "Of correct calls (Extended Data Table 4 and Supplementary Table 11).",
            by_conduction,
            _definitions,
        ),
        (
            "attribution",
            "Median lift of Integrated Gradients",
            "In positive exams and the paper's fixed windows; 1 is the average node (Figure 3a).",
            ["Label", "Reference", *REGIONS],
            _lifts,
        ),
        (
            "sequence",
            "Beat sequence",
            "The share of positive exams called (Supplementary Table 12).",
            ["Label", "Intact", *(words[0].upper() + words[1:] for words in SEQUENCES.values())],
            _sequences,
        ),
        (
            "rate",
            "Imposed heart rate",
            "A crossing is the rate at which half the verdicts are calls, among the exams that are "
            "feasible at every rate around it. Shares are of the feasible positive exams (Supplementary "
            "Table 13).",
            ["Cohort", "Quantity", *(f"{mode.capitalize()}: {kept}" for mode, kept in RATE_MODES.items())],
            _rates,
        ),
        (
            "leads",
            "One lead alone",
            "The share of correct calls that are kept (Supplementary Table 14).",
            ["Lead", *(label.short for label in verdicts.labels.values())],
            _alone,
        ),
        (
            "leads",
            "One lead left out",
            "The share of correct calls that are kept.",
            ["Lead", *(label.short for label in verdicts.labels.values())],
            _left_out,
        ),
    ]
