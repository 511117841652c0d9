"""The tables of a cohort audit. Their notes name the paper's counterparts."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from itertools import product

import numpy as np

from lynx.audit.attribution import REFERENCES
from lynx.audit.criteria import EXPECTED_REGION
from lynx.audit.record import DEFINITIONS, describe_definition
from lynx.audit.words import SHORT_NAMES
from lynx.cohort.audit.record import Cell, Table
from lynx.cohort.audit.verdicts import LABEL_FREE, Verdicts, negative, only
from lynx.exam import LEADS
from lynx.labels import LABELS
from lynx.probes.probe import RATE_MODES, REGIONS, SEQUENCES, Probe

CONDUCTION = tuple(EXPECTED_REGION)
COVERAGE_FLOORS = (0, 0.5, 0.6, 0.7, 0.8)
Rows = Iterator[list[str | Cell]]


def tabulate(verdicts: Verdicts, audits: Collection[str]) -> list[Table]:
    tables = [_targets(verdicts)]
    for audit, title, note, columns, rows in _TABLES:
        if audit in audits:
            for name, view in verdicts.views().items():
                heading = f"{title} ({name.lower()})"
                tables.append(Table(title=heading, note=note, columns=columns, rows=list(rows(view))))
    return tables


def _targets(verdicts: Verdicts) -> Table:
    slow = Probe(heart_rate=40, rate_mode="preserve")
    rows: dict[tuple[str, str], Callable[[Verdicts], Cell]] = {
        ("Expected region leads, correct conduction calls", "92%"): lambda v: v.share(
            *map(v.as_expected, CONDUCTION)
        ),
        ("The same for first-degree AV block", "80%"): lambda v: v.share(v.as_expected("1dAVb")),
        ("Rate at which half of label-free exams gain sinus bradycardia", "45.4"): lambda v: v.crossing(
            "SB", LABEL_FREE, "preserve"
        ),
        ("Rate at which half of sinus tachycardias lose the call", "101.9"): lambda v: v.crossing(
            "ST", "ST", "preserve"
        ),
        ("AF calls removed by the template", "99%"): lambda v: v.share(
            1 - v.kept(Probe(sequence="template"), "AF")
        ),
        ("Conduction calls kept at 40 beats/min", "they fall"): lambda v: v.share(
            *(v.kept(slow, label) for label in CONDUCTION)
        ),
        ("RBBB kept by V1 alone", "0%"): lambda v: v.share(v.kept(Probe(leads={"V1"}), "RBBB")),
    }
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
    for label in LABELS:
        shares = (v.share(v.leads(region, label)) for region in REGIONS)
        yield [SHORT_NAMES[label], v.share(v.called(Probe(), label)), *shares]


def _contributions(v: Verdicts) -> Rows:
    for label in CONDUCTION:
        for name, cohort in (("positive", label), ("negative", negative(label))):
            values = (v.values(("shapley", *DEFINITIONS[0], region), label, cohort) for region in REGIONS)
            yield [SHORT_NAMES[label], name, *map(v.median, values)]


def _robustness(v: Verdicts) -> Rows:
    isolated = np.nansum(v.labels[:, [LABELS.index(label) for label in CONDUCTION]], 1, keepdims=True) == 1
    yield ["Correct calls", *_each_and_all(v, [v.as_expected(label) for label in CONDUCTION])]
    alone = [only(isolated, v.as_expected(label)) for label in CONDUCTION]
    yield ["Correct calls without another conduction label", *_each_and_all(v, alone)]
    complete = DEFINITIONS[1]
    for floor in COVERAGE_FLOORS:
        answers = []
        for label in CONDUCTION:
            covered = v.values(("coverage", *complete), label)[:, :1] >= floor
            agree = v.leader(label, complete) == REGIONS.index(EXPECTED_REGION[label])
            answers.append(only(covered, agree.all(1, keepdims=True)))
        yield [f"Positive exams, coverage {floor:.0%} or more", *_each_and_all(v, answers)]


def _definitions(v: Verdicts) -> Rows:
    for definition in DEFINITIONS:
        answers = [v.as_expected(label, definition) for label in CONDUCTION]
        yield [describe_definition(*definition), *_each_and_all(v, answers)]


def _lifts(v: Verdicts) -> Rows:
    for label, reference in product(CONDUCTION, REFERENCES):
        lifts = (v.values(("lift", reference, region), label) for region in REGIONS)
        yield [SHORT_NAMES[label], reference, *(v.median(lift, ".2f") for lift in lifts)]


def _sequences(v: Verdicts) -> Rows:
    for label in LABELS:
        shares = (v.share(v.called(Probe(sequence=name), label)) for name in (None, *SEQUENCES))
        yield [SHORT_NAMES[label], *shares]


def _rates(v: Verdicts) -> Rows:
    for cohort, label in ((LABEL_FREE, "SB"), (LABEL_FREE, "ST"), ("SB", "SB"), ("ST", "ST")):
        cells = (v.crossing(label, cohort, mode) for mode in RATE_MODES)
        yield [SHORT_NAMES.get(cohort, "Label-free"), f"{SHORT_NAMES[label]}: crossing, beats/min", *cells]
    for label, bpm in (("SB", 60), ("ST", 90), *product((*CONDUCTION, "AF"), (40, 60, 80, 100))):
        answers = (v.called(Probe(heart_rate=bpm, rate_mode=mode), label) for mode in RATE_MODES)
        yield [SHORT_NAMES[label], f"Called at {bpm} beats/min", *map(v.share, answers)]


def _alone(v: Verdicts) -> Rows:
    for lead in LEADS:
        yield [lead, *(v.share(v.kept(Probe(leads={lead}), label)) for label in LABELS)]


def _left_out(v: Verdicts) -> Rows:
    for lead in LEADS:
        yield [lead, *(v.share(v.kept(Probe(leads=set(LEADS) - {lead}), label)) for label in LABELS)]


_BY_CONDUCTION = ["", *(SHORT_NAMES[label] for label in CONDUCTION), "All"]
_TABLES: list[tuple[str, str, str, list[str], Callable[[Verdicts], Rows]]] = [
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
        "The rows with a floor count exams, called or not, under the beat-complete rule; with seeds pooled, "
        "every seed must agree (Supplementary Table 11).",
        _BY_CONDUCTION,
        _robustness,
    ),
    (
        "definitions",
        "Expected region leads, by region definition",
        "Of correct calls (Extended Data Table 4 and Supplementary Table 11).",
        _BY_CONDUCTION,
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
        "A crossing is the rate at which half the verdicts are calls, among the exams that are feasible at "
        "every rate around it. Shares are of the feasible positive exams (Supplementary Table 13).",
        ["Cohort", "Quantity", *(f"{mode.capitalize()}: {kept}" for mode, kept in RATE_MODES.items())],
        _rates,
    ),
    (
        "leads",
        "One lead alone",
        "The share of correct calls that are kept (Supplementary Table 14).",
        ["Lead", *SHORT_NAMES.values()],
        _alone,
    ),
    (
        "leads",
        "One lead left out",
        "The share of correct calls that are kept.",
        ["Lead", *SHORT_NAMES.values()],
        _left_out,
    ),
]
