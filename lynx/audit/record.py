"""The audits of one exam by one model, together: typed, as JSON and as text."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from textwrap import fill

from lynx.audit import words
from lynx.audit.attribution import Attributions, attributions
from lynx.audit.criteria import Criterion, criterion
from lynx.audit.findings import Finding, calls_first, finding, findings
from lynx.audit.flags import Flag, all_flags, quick_flags
from lynx.audit.leads import LeadGame, lead_game
from lynx.audit.regions import (
    DEFINITIONS,
    Control,
    RegionGame,
    control,
    leaders_table,
    region_game,
)
from lynx.audit.scoring import Trials, intact
from lynx.audit.seeds import Record, plain, score_record
from lynx.audit.stability import nuisance_tests, rate_tests, sequence_tests
from lynx.audit.sweeps import AXES, Sweep, sweep
from lynx.audit.tables import logit_table
from lynx.audit.tipping import TippingPoint, tipping_point
from lynx.audit.wave_map import WaveMap, wave_map
from lynx.errors import InfeasibleProbe
from lynx.exam import Exam
from lynx.model.ensemble import GraphModel
from lynx.model.interface import Model, Scores
from lynx.probes.probe import REGIONS
from lynx.table import Table
from lynx.waves.alerts import Alert
from lynx.waves.quality import Caution
from lynx.waves.tracing import Tracing

FORMAT_VERSION = 2
WIDTH, MOST_COLUMNS = 110, 6


@dataclass(frozen=True, eq=False)
class Audit:
    """`to_dict` gives what docs/audits.md describes, and `str` the same as text.

    Unless it is `full`, it holds only the tests that its findings rest on.
    """

    exam: Exam
    model: Model
    full: bool
    scores: Scores
    alerts: tuple[Alert, ...]
    cautions: list[Caution]
    flags: tuple[Flag, ...]
    criteria: dict[str, Criterion | None]
    findings: dict[str, Finding]
    regions: list[RegionGame]  # the model's own method first
    controls: dict[str, Control | None]  # by region
    leads: LeadGame | None
    sequences: Trials[str] | None
    nuisance: Trials[str] | None
    rates: Trials[int] | None
    sweeps: dict[str, Sweep]
    tipping: dict[str, TippingPoint]
    mapped: list[str]  # the labels that have an attribution or, without a graph, a map
    attributions: dict[str, Attributions]
    wave_map: WaveMap | None

    def tables(self) -> list[Table]:
        labels = self.scores.labels
        tables = [*self._seed_tables(), *(table for game in self.regions[:1] for table in game.tables())]
        if len(self.regions) > 1:
            tables.append(leaders_table(self.regions))
        results = [*self.controls.values(), self.leads, self.sequences, self.nuisance, self.rates]
        tables += [
            table for it in (*results, *self.sweeps.values()) if it is not None for table in it.tables()
        ]
        for label in filter(self.mapped.__contains__, labels):
            tables += self.wave_map.tables(label) if self.wave_map else self.attributions[label].tables()
        return tables

    def to_dict(self) -> Record:
        model, scores = self.model, self.scores
        return {
            "format_version": FORMAT_VERSION,
            "exam": self.exam.name,
            "window": self.exam.window,
            "model": {
                "name": model.name,
                "sha256": model.sha256,
                "seeds": model.seeds,
                "taught": sorted(model.taught),
            },
            "full": self.full,
            "alerts": alert_records(self.alerts),
            "calls": scores.calls,
            "withheld": scores.withheld,
            "summary": words.overview(scores.labels, scores.calls, scores.withheld),
            "not_assessed": words.not_assessed(scores.labels),
            "cautions": list(map(str, self.cautions)),
            "caution_codes": [caution.code for caution in self.cautions],
            "flags": plain(self.flags),
            "labels": {label: self._label(label) for label in scores.labels},
        }

    def __str__(self) -> str:
        model, found = self.model, calls_first(self.findings.values())
        seeds = f" ({model.seeds} seeds)" if model.seeds > 1 else ""
        title = (
            f"{self.exam.name or 'Exam'}, {self.exam.window}; model {model.name}{seeds}. Research use only."
        )
        warnings = words.alert_lines(alert_records(self.alerts))
        warnings += [f"Caution: {caution}" for caution in self.cautions]
        audited = [it for it in found if self.full or not it.brief]
        blocks = [
            "\n".join([title, *_bullets("!", warnings)]),
            words.overview(model.labels, self.scores.calls, self.scores.withheld),
            *(
                "\n".join(
                    [it.headline, *_bullets("!", it.against), *_bullets("-", it.sentences + it.details)]
                )
                for it in audited
            ),
            "\n".join(" ".join([f"{it.headline}.", *it.sentences]) for it in found if it not in audited),
            fill(words.not_assessed(model.labels), WIDTH),
            fill(words.taught(model.taught), WIDTH) if audited else "",
        ]
        if self.full:
            blocks += [str(part) for table in self.tables() for part in table.split(MOST_COLUMNS)]
        return "\n\n".join(filter(None, blocks))

    def _seed_tables(self) -> list[Table]:
        labels, logits = self.scores.labels, self.scores.seed_logits
        rows = [("model", logits)]
        rows += [(f"seed {seed + 1}", logits[[seed]]) for seed in range(len(logits)) if len(logits) > 1]
        tables = [logit_table("Logits", labels, rows, None)]
        if self.tipping:
            columns = [[point.value.ensemble, *point.value.seeds] for point in self.tipping.values()]
            cells = [
                [name, *("none" if column[k] is None else str(column[k]) for column in columns)]
                for k, (name, _) in enumerate(rows)
            ]
            tables.append(Table("Tipping points", ["", *(labels[key].column for key in self.tipping)], cells))
        return tables

    def _label(self, key: str) -> Record:
        label, found = self.scores.labels[key], self.criteria[key]

        def part(result: Control | LeadGame | Trials | WaveMap | None) -> Record | None:
            return None if result is None else result.to_dict(key)

        return {
            "name": label.name,
            "threshold": label.threshold,
            "called": key in self.scores.calls,
            "score": score_record(self.scores.seed_logits[:, self.scores.labels.index(key)]),
            "criterion": found and plain(found) | {"text": found.text},
            "finding": plain(self.findings[key]),
            "expected_region": label.expected_region,
            "regions": [game.to_dict(key) for game in self.regions],
            "control": {region: part(it) for region, it in self.controls.items()},
            "leads": part(self.leads),
            "sequence": part(self.sequences),
            "nuisance": part(self.nuisance),
            "rates": part(self.rates),
            "sweeps": {name: it.to_dict(key) for name, it in self.sweeps.items()},
            "tipping": plain(self.tipping.get(key)),
            "attribution": self.attributions[key].to_dict() if key in self.attributions else None,
            "map": part(self.wave_map) if key in self.mapped else None,
        }


def alert_records(alerts: Iterable[Alert]) -> list[Record]:
    return [{"code": alert.code, "text": alert.text, "urgent": alert.urgent} for alert in alerts]


def labels_in_question(tracing: Tracing, model: Model) -> list[str]:
    """Those over their threshold, then the likeliest of each flag's; failing a flag, the likeliest of all."""
    scores = intact(tracing, model)
    groups = [flag.labels for flag in quick_flags(scores, tracing.measurements)] or [tuple(model.labels)]
    return list(dict.fromkeys(scores.over_threshold + [max(group, key=scores.margin) for group in groups]))


def audit(tracing: Tracing, model: Model, full: bool, mapped: Collection[str]) -> Audit:
    scores, labels, on = intact(tracing, model), model.labels, (tracing, model)
    found = {key: finding(*on, key) for key in labels} if full else findings(*on)
    audited = [key for key in labels if full or not found[key].brief]
    tipping = {key: point for key in audited if (point := tipping_point(*on, key))}
    games = [region_game(*on)] if audited else []
    if full and isinstance(model, GraphModel):  # the paper's definitions are of nodes to delete
        games += [region_game(*on, *definition) for definition in DEFINITIONS[1:]]
    if full:
        games.append(region_game(*on, method="normal" if model.region_probe == "delete" else "delete"))
    shape_calls = [key for key in scores.calls if labels[key].expected_region or not labels[key].definition]
    graph_labels, map_of_waves = list(mapped), None
    if mapped and not isinstance(model, GraphModel):
        graph_labels = []
        with suppress(InfeasibleProbe):
            map_of_waves = wave_map(*on)
    return Audit(
        tracing.exam,
        model,
        full,
        scores,
        tracing.alerts,
        [*model.cautions_for(tracing), *tracing.cautions],
        all_flags(*on),
        {key: criterion(key, tracing.measurements, scores.ruled_out) for key in labels},
        found,
        games,
        {region: control(*on, region) for region in REGIONS if full and model.region_probe == "delete"},
        lead_game(*on) if audited else None,
        sequence_tests(*on) if full or scores.over_threshold else None,
        nuisance_tests(*on) if full or scores.calls else None,
        rate_tests(*on) if shape_calls and not full else None,  # the `preserve` sweep holds them
        {name: sweep(*on, name) for name in AXES if full or name in {it.sweep for it in tipping.values()}},
        tipping,
        list(mapped) if map_of_waves else graph_labels,
        {key: attributions(*on, key) for key in graph_labels},
        map_of_waves,
    )


def _bullets(mark: str, items: Iterable[str]) -> list[str]:
    return [fill(item, WIDTH, initial_indent=f"  {mark} ", subsequent_indent="    ") for item in items]
