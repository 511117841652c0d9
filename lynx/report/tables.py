"""Every audit's numbers for all six labels: the ensemble in black, then each seed in grey."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from reportlab.platypus import Flowable, KeepTogether

from lynx.audit.words import SHORT_NAMES, percent
from lynx.exam import LEADS
from lynx.labels import LABELS, sigmoid
from lynx.probes.probe import REGIONS
from lynx.report import words
from lynx.report.text import HEADING, MUTED, aside, bold, lines, markup, para, table, tinted
from lynx.report.twin import Json

Cell = Callable[[Json], str]  # from one label's part of the audit
Rows = list[tuple[str, Cell]]


def per_seed(value: Json, show: Callable[[Any], str]) -> str:
    return _with_seeds(show(value["ensemble"]), [show(seed) for seed in value["seeds"]])


def usable_leads(part: Json) -> list[str]:
    return [lead for lead in LEADS if part["leads"]["alone"][lead]]


def logits(score: Json) -> Json:
    return {"ensemble": score["logit"], "seeds": score["seed_logits"]}


def all_labels(audit: Json) -> list[Flowable]:
    parts = [audit["labels"][label] for label in LABELS]
    sections = {
        "Scores and tipping points": _tipping(),
        "Regions deleted (score)": _deletions(parts[0]),
        "Deletion against random stretches of the same length (fall in logits)": _controls(parts[0]),
        "Beat sequence (score)": _sequences(parts[0]),
        "Each lead's share (Shapley value, logits)": _leads(parts[0], "shapley", _logit),
        "Each lead alone (score)": _leads(parts[0], "alone", _score),
        "Each lead left out (score)": _leads(parts[0], "left_out", _score),
    }
    story = [_section(title, rows, parts) for title, rows in sections.items()]
    return [*story, _region_shapley(parts)]


def _section(title: str, rows: Rows, parts: list[Json]) -> Flowable:
    cells = [[name, *(cell(part) for part in parts)] for name, cell in rows]
    header = ["", *(SHORT_NAMES[label] for label in LABELS)]
    return KeepTogether([para(title, HEADING), table(header, cells, [50, *[35] * 6], padding=1)])


def _with_seeds(ensemble: str, seeds: list[str], between: str = " ") -> str:
    return markup(ensemble, aside(f"{between}({', '.join(seeds)})")) if len(seeds) > 1 else ensemble


def _score(score: Json | None) -> str:
    if score is None:
        return words.NONE
    text = percent(score["probability"])
    seeds = [percent(p).rstrip("%") for p in sigmoid(np.array(score["seed_logits"]))]
    return _with_seeds(bold(text) if score["logit"] >= 0 else text, seeds)


def _four_digits(probability: float) -> str:
    return "<0.0001" if probability < 1e-4 else ">0.9999" if probability > 0.9999 else f"{probability:.4f}"


def _logit(value: Json) -> str:
    return per_seed(value, words.signed)


def _tipping() -> Rows:
    def tipping(part: Json) -> str:
        point = part["tipping"]
        value, seeds = point["value"]["ensemble"], point["value"]["seeds"]
        ensemble = "None found" if value is None else f"{point['direction']} {value} {point['unit']}"
        return _with_seeds(ensemble, [words.whole(seed) for seed in seeds if any(seeds)], "\n")

    def quantity(part: Json) -> str:
        return part["sweeps"][part["tipping"]["sweep"]]["title"]

    def smallest(part: Json) -> str:
        sets = part["leads"]["smallest_set"]
        if not (sets["ensemble"] or any(sets["seeds"])):
            return words.NONE
        return per_seed(sets, lambda leads: " + ".join(leads) if leads else words.NONE)

    return [
        ("Score", lambda part: _score(part["score"])),
        ("Probability", lambda part: _four_digits(part["score"]["probability"])),
        ("Logit", lambda part: _logit(logits(part["score"]))),
        ("Quantity varied", quantity),
        ("The verdict changes", tipping),
        ("Fewest leads that keep the call", smallest),
    ]


def _deletions(example: Json) -> Rows:
    def row(k: int, deleted: list[str]) -> tuple[str, Cell]:
        return " + ".join(deleted) or "Nothing", lambda part: _score(part["regions"][0]["states"][k]["score"])

    return [row(k, state["deleted"]) for k, state in enumerate(example["regions"][0]["states"])]


def _controls(example: Json) -> Rows:
    def rows(region: str) -> Rows:
        if not example["control"][region]:
            return [(region, lambda _: "Not delineated")]
        count = len(example["control"][region]["random_effects"])
        return [
            (region, lambda part: _logit(part["control"][region]["effect"])),
            (
                tinted(f"largest of {count} random stretches", MUTED),
                lambda part: _logit(part["control"][region]["largest_random"]),
            ),
        ]

    return [row for region in REGIONS for row in rows(region)]


def _sequences(example: Json) -> Rows:
    def row(name: str, description: str) -> tuple[str, Cell]:
        def cell(part: Json) -> str:
            edit = part["sequence"][name]
            return "Infeasible" if edit["infeasible"] else _score(edit["score"])

        return words.sentence_case(description), cell

    return [row(name, edit["description"]) for name, edit in example["sequence"].items()]


def _leads(example: Json, key: str, show: Callable[[Json], str]) -> Rows:
    def row(lead: str) -> tuple[str, Cell]:
        return lead, lambda part: show(part["leads"][key][lead])

    return [row(lead) for lead in usable_leads(example)]


def _region_shapley(parts: list[Json]) -> Flowable:
    rows = []
    for k, definition in enumerate(parts[0]["regions"]):
        coverage = lines(f"{region} {words.share(definition['coverage'][region])}" for region in REGIONS)
        values = [lines(_logit(part["regions"][k]["shapley"][r]) for r in REGIONS) for part in parts]
        rows.append([words.sentence_case(definition["description"]), coverage, *values])
    header = ["Region definition", "Coverage", *(SHORT_NAMES[label] for label in LABELS)]
    title = "Each region's share under every definition of the regions (Shapley value, logits)"
    return KeepTogether(
        [para(title, HEADING), table(header, rows, [43, 19, *[33] * 6], shaded=[0], padding=1.5)]
    )
