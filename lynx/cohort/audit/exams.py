"""Which exams a cohort audit takes, and what it does to each."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import partial
from itertools import product

import numpy as np
from tqdm import tqdm

from lynx.audit.attribution import REFERENCES
from lynx.audit.regions import DEFINITIONS
from lynx.case import Case, analyze
from lynx.cohort.audit.verdicts import (
    LABEL_FREE,
    RATES_BPM,
    WINDOWS_BPM,
    Key,
    Verdicts,
    expected_regions,
    negative,
)
from lynx.cohort.evaluation import About
from lynx.cohort.planning import Plan
from lynx.cohort.reasons import SCORINGS_PER_AUDIT
from lynx.cohort.scoring import model_of
from lynx.datasets import Entry
from lynx.errors import InfeasibleProbe, LynxError
from lynx.exam import LEADS
from lynx.probes.probe import RATE_MODES, REGIONS, SEQUENCES, Probe
from lynx.support.workers import in_order, useful_workers

AUDITS = ("targets", "regions", "definitions", "attribution", "sequence", "rate", "leads")
GRAPH_AUDITS = ("definitions", "attribution")
# What the first table needs from each cohort, beside the conduction labels' regions.
TARGET_PROBES = {
    LABEL_FREE: [Probe(heart_rate=bpm, rate_mode="preserve") for bpm in WINDOWS_BPM["SB"]],
    "ST": [Probe(heart_rate=bpm, rate_mode="preserve") for bpm in WINDOWS_BPM["ST"]],
    "AF": [Probe(sequence="template")],
    "1dAVb": [Probe(heart_rate=40, rate_mode="preserve")],
    "LBBB": [Probe(heart_rate=40, rate_mode="preserve")],
    "RBBB": [Probe(heart_rate=40, rate_mode="preserve"), Probe(leads={"V1"})],
}


def choose(plan: Plan, per_label: int) -> dict[int, set[str]]:
    """The cohorts of each chosen row. They are filled in one random order, so that they share exams."""
    rows = np.random.default_rng(0).permutation(plan.rows)
    labels, truth = plan.about.labels, np.array([plan.dataset[row].labels for row in rows.tolist()])
    cohorts = dict(zip(labels, (truth == 1).T, strict=True)) | {LABEL_FREE: (truth == 0).all(1)}
    cohorts |= {negative(label): truth[:, labels.index(label)] == 0 for label in expected_regions(labels)}
    chosen: dict[int, set[str]] = {}
    for name, eligible in cohorts.items():
        for row in rows[eligible][: per_label or None].tolist():
            chosen.setdefault(row, set()).add(name)
    return dict(sorted(chosen.items()))


def run_exams(
    plan: Plan, chosen: dict[int, set[str]], audits: Collection[str], workers: int | None
) -> tuple[Verdicts, dict[str, str]]:
    """The verdicts on the exams that can be scored, and the reason for each of the others."""
    needed = set(TARGET_PROBES) | ({*plan.about.labels} if set(audits) - {"targets"} else set())
    work = [
        (plan.dataset[row], names) for row, names in chosen.items() if names & needed or "regions" in audits
    ]
    if not work:
        raise LynxError(f"No exam of {plan.about.exams_name} has labels to audit by.")
    workers = useful_workers(SCORINGS_PER_AUDIT * len(work), workers)
    outcomes = in_order(partial(_audit, plan.about, audits), work, workers)
    scored, refused = [], {}
    progress = tqdm(outcomes, plan.about.exams_name, len(work), unit="exam", disable=None)
    for (entry, cohorts), outcome in zip(work, progress, strict=True):
        if isinstance(outcome, str):
            refused[entry.id] = outcome
        else:
            scored.append((entry, cohorts, outcome))
    if not scored:
        raise LynxError(f"No exam could be scored. The first: {next(iter(refused.values()))}")
    return Verdicts.collect(plan.about.labels, *zip(*scored, strict=True)), refused


def _audit(
    about: About, audits: Collection[str], exam: tuple[Entry, set[str]]
) -> dict[Key, np.ndarray] | str:
    model, (entry, cohorts) = model_of(about), exam
    try:
        case = analyze(entry.read(), model)
        case.score()
    except LynxError as error:
        return str(error)
    return audit_exam(case, cohorts, audits)


def audit_exam(case: Case, cohorts: set[str], audits: Collection[str]) -> dict[Key, np.ndarray]:
    """Arrays (1 + seeds, labels) with the ensemble first. An infeasible probe has no entry."""
    thresholds = np.array([label.threshold_logit for label in case.labels.values()])
    found = {
        key: np.vstack([seeds.mean(0, dtype=np.float64), seeds]) - thresholds * isinstance(key, Probe)
        for key, seeds in _logits(case, cohorts, audits)
    }
    for label in cohorts & expected_regions(case.labels).keys() if "attribution" in audits else ():
        for reference, region in product(REFERENCES, REGIONS):
            lift = case.attribution(label, reference).paper_lift[region]
            table = found.setdefault(("lift", reference, region), np.full_like(found[Probe()], np.nan))
            table[:, case.labels.index(label)] = np.array([lift.ensemble, *lift.seeds], float)
    return found


def _logits(case: Case, cohorts: set[str], audits: Collection[str]) -> Iterator[tuple[Key, np.ndarray]]:
    """The results that are linear in the seeds' logits, as (seeds, labels)."""
    positive, conduction = (
        bool(cohorts & set(case.labels)),
        bool(cohorts & expected_regions(case.labels).keys()),
    )
    probes = [Probe(), *(probe for name in cohorts for probe in TARGET_PROBES.get(name, ()))]
    if "sequence" in audits and positive:
        probes += [Probe(sequence=name) for name in SEQUENCES]
    if "rate" in audits and (positive or LABEL_FREE in cohorts):
        rates = {*RATES_BPM}
        for label, window in WINDOWS_BPM.items():
            rates.update(window if cohorts & {label, LABEL_FREE} else ())
        probes += [Probe(heart_rate=bpm, rate_mode=mode) for bpm, mode in product(rates, RATE_MODES)]
    for probe in probes:
        with suppress(InfeasibleProbe):
            yield probe, case.score(probe).seed_logits

    definitions = DEFINITIONS[:1] if conduction or "regions" in audits else ()
    if case.has_graph and conduction and ("definitions" in audits or "regions" in audits):
        definitions = DEFINITIONS if "definitions" in audits else DEFINITIONS[:2]
    for definition in definitions:
        game = case.region_game(*definition)
        for index, region in enumerate(REGIONS):
            yield ("shapley", *definition, region), game.values[:, index]
        yield ("coverage", *definition), np.full_like(game.values[:, 0], min(game.coverage.values()))

    if "leads" in audits and positive:
        leads = case.lead_game()
        for index in np.flatnonzero(leads.present).tolist():
            lead = LEADS[index]
            yield Probe(leads={lead}), leads.alone[:, index]
            yield Probe(leads=set(LEADS) - {lead}), leads.left_out[:, index]
            yield ("lead shapley", lead), leads.values[:, index]
