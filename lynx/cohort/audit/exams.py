"""Which exams a cohort audit takes, and what it does to each."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import product

import numpy as np
from joblib import Parallel, delayed
from tqdm import tqdm

from lynx.audit.attribution import REFERENCES
from lynx.audit.criteria import EXPECTED_REGION
from lynx.audit.record import DEFINITIONS
from lynx.case import Case, analyze
from lynx.cohort.audit.verdicts import LABEL_FREE, RATES_BPM, WINDOWS_BPM, Key, Verdicts, negative
from lynx.cohort.scoring import Plan, Scorer
from lynx.datasets import Entry
from lynx.errors import InfeasibleProbe, LynxError
from lynx.exam import LEADS
from lynx.labels import LABELS
from lynx.probes.probe import RATE_MODES, REGIONS, SEQUENCES, Probe

AUDITS = ("targets", "regions", "definitions", "attribution", "sequence", "rate", "leads")
EXAMS_PER_WORKER = 20  # starting a worker costs about as much as auditing these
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
    labels = np.array([plan.dataset[row].labels for row in rows.tolist()])
    cohorts = dict(zip(LABELS, (labels == 1).T, strict=True)) | {LABEL_FREE: (labels == 0).all(1)}
    cohorts |= {negative(label): labels[:, LABELS.index(label)] == 0 for label in EXPECTED_REGION}
    chosen: dict[int, set[str]] = {}
    for name, eligible in cohorts.items():
        for row in rows[eligible][: per_label or None].tolist():
            chosen.setdefault(row, set()).add(name)
    return dict(sorted(chosen.items()))


def run_exams(
    plan: Plan, chosen: dict[int, set[str]], audits: Collection[str], workers: int
) -> tuple[Verdicts, dict[str, str]]:
    """The verdicts on the exams that can be scored, and the reason for each of the others."""
    needed = set(TARGET_PROBES) | ({*LABELS} if set(audits) - {"targets"} else set())
    work = [
        (plan.dataset[row], names) for row, names in chosen.items() if names & needed or "regions" in audits
    ]
    if not work:
        raise LynxError(f"No exam of {plan.about.exams_name} has labels to audit by.")
    tasks = (delayed(_audit)(plan.scorer, plan.about.model_sha256, *exam, audits) for exam in work)
    outcomes = Parallel(max(1, min(workers, len(work) // EXAMS_PER_WORKER)), return_as="generator")(tasks)
    scored, refused = [], {}
    progress = tqdm(outcomes, plan.about.exams_name, len(work), unit="exam", disable=None)
    for (entry, cohorts), outcome in zip(work, progress, strict=True):
        if isinstance(outcome, str):
            refused[entry.id] = outcome
        else:
            scored.append((entry, cohorts, outcome))
    if not scored:
        raise LynxError(f"No exam could be scored. The first: {next(iter(refused.values()))}")
    return Verdicts.collect(*zip(*scored, strict=True)), refused


def _audit(
    scorer: Scorer, sha256: str, entry: Entry, cohorts: set[str], audits: Collection[str]
) -> dict[Key, np.ndarray] | str:
    model = scorer.model()
    if model.sha256 != sha256:
        raise LynxError(f"The checkpoint {model.name} changed during the audit; audit a copy.")
    try:
        case = analyze(entry.read(), model)
        case.score()
    except LynxError as error:
        return str(error)
    return audit_exam(case, cohorts, audits)


def audit_exam(case: Case, cohorts: set[str], audits: Collection[str]) -> dict[Key, np.ndarray]:
    """Arrays (1 + seeds, 6) with the ensemble first. An infeasible probe has no entry."""
    found = {
        key: np.vstack([seeds.mean(0, dtype=np.float64), seeds])
        for key, seeds in _logits(case, cohorts, audits)
    }
    for label in cohorts & EXPECTED_REGION.keys() if "attribution" in audits else ():
        for reference, region in product(REFERENCES, REGIONS):
            lift = case.attribution(label, reference).paper_lift[region]
            table = found.setdefault(("lift", reference, region), np.full_like(found[Probe()], np.nan))
            table[:, LABELS.index(label)] = np.array([lift.ensemble, *lift.seeds], float)
    return found


def _logits(case: Case, cohorts: set[str], audits: Collection[str]) -> Iterator[tuple[Key, np.ndarray]]:
    """The results that are linear in the seeds' logits, as (seeds, 6)."""
    positive, conduction = bool(cohorts & set(LABELS)), bool(cohorts & EXPECTED_REGION.keys())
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
    if conduction and ("definitions" in audits or "regions" in audits):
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
