"""One screen for each kind of test, drawn from the same results as the report."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from dashboard.tables import show_table
from dashboard.text import literal
from dashboard.viewer import show
from dashboard.views.audit.charts import Charts, Seeds
from lynx.audit.attribution import REFERENCES
from lynx.audit.regions import DEFINITIONS, DELETED, FEWEST_FIRST, describe_definition
from lynx.audit.scoring import Trials
from lynx.audit.sweeps import AXES, Sweep
from lynx.audit.words import REGION_COLOURS
from lynx.case import Case
from lynx.exam import LEADS
from lynx.probes.probe import RATE_MODES, REGION_PROBES, REGIONS, Probe, name_regions
from lynx.table import Table
from lynx.text import listing

NARROWEST_CHART_PX = 350
COLOURS = list(REGION_COLOURS.values())
Panel = tuple[str, go.Figure, str]  # a title, a chart and a caption


@dataclass(frozen=True)
class Subject:
    case: Case
    model_number: int  # its place in the viewer
    label: str
    advanced: bool
    viewer_key: str

    @property
    def name(self) -> str:
        return self.case.labels[self.label].in_sentence

    @property
    def charts(self) -> Charts:
        return Charts(self.case.labels[self.label], self.advanced)

    def by_name(self, names: Iterable[str], values: np.ndarray) -> dict[str, Seeds]:
        """From (seeds, names, labels)."""
        return dict(zip(names, values[..., self.case.labels.index(self.label)].T, strict=True))

    def trials_chart(self, trials: Trials) -> go.Figure:
        scores = {"as recorded": self.case.score()} | {trials.names[k]: it.scores for k, it in trials.items()}
        return self.charts.scores({name: self.charts.seeds_of(found) for name, found in scores.items()})

    def buttons(self, probes: Mapping[str, Probe]) -> None:
        with st.container(horizontal=True, vertical_alignment="center"):
            if probes:
                st.caption("Show on the sheet:", width="content")
            for text, probe in probes.items():
                st.button(text[0].upper() + text[1:], on_click=show, args=(probe, None, self.viewer_key))

    def paint_button(self) -> None:
        arguments = Probe(), self.label, self.viewer_key, self.model_number
        st.button("Paint it on the sheet", on_click=show, args=arguments)

    def tables(self, *results: Any) -> None:
        if self.advanced:
            _tabulate(
                table for result in results if result is not None for table in result.tables(self.label)
            )


def tests_of(case: Case) -> dict[str, Callable[[Subject], None]]:
    return {
        "Regions": regions,
        "Rate and intervals": timing,
        "Leads": leads,
        "Beat sequence": beats,
        "Gain and noise": nuisance,
        "Attribution": attribution if case.has_graph else wave_map,
    }


def regions(subject: Subject) -> None:
    case, charts, definition = subject.case, subject.charts, DEFINITIONS[0]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        method = st.segmented_control(
            "Each region is",
            REGION_PROBES,
            default=case.model.region_probe,
            format_func=REGION_PROBES.__getitem__,
            required=True,
        )
        if subject.advanced and method == "delete":
            definition = st.selectbox(
                "Regions are marked by",
                DEFINITIONS,
                format_func=lambda it: describe_definition(*it),
                width=600,
            )
    game = case.region_game(*definition, method)
    states = [name_regions(DELETED[state]) or "none" for state in FEWEST_FIRST]
    coverage = listing(f"{region} in {share:.0%}" for region, share in game.coverage.items())
    if method == "normal":
        meaning = "A normal wave of normal duration takes the region's place in every beat."
    elif case.has_graph:
        meaning = "A deleted region's points are taken out of every beat, and the gap is bridged."
    else:
        meaning = (
            "A straight line takes the region's place. No heart draws one, so this can name the wrong wave."
        )
    _draw(
        (
            "What each region contributes",
            charts.values(subject.by_name(REGIONS, game.values), "Shapley value (logits)", COLOURS),
            f"Above zero speaks for {subject.name}. Found: {coverage} of beats.",
        ),
        (
            f"With regions {REGION_PROBES[method]}",
            charts.scores(subject.by_name(states, game.logits[:, FEWEST_FIRST])),
            meaning,
        ),
    )
    found = [region for region in REGIONS if game.coverage[region]]
    subject.buttons({f"{region} {REGION_PROBES[method]}": game.probe(region) for region in found})
    controlled = subject.advanced and (method, definition) == ("delete", DEFINITIONS[0])
    subject.tables(game, *map(case.control, found if controlled else ()))


def timing(subject: Subject) -> None:
    case, tipping = subject.case, subject.case.tipping_point(subject.label)
    groups = {"Heart rate": list(RATE_MODES) if subject.advanced else ["adaptive"]}
    groups |= {AXES[name].title: [name] for name in AXES if name not in RATE_MODES}
    panels = []
    for title, names in sorted(
        groups.items(), key=lambda group: not tipping or tipping.sweep not in group[1]
    ):
        sweeps = {name: case.sweep(name) for name in names}
        own = tipping if tipping and tipping.sweep in names else None
        caption = " ".join([own.sentence if own else "", *map(_not_possible, sweeps.values())])
        panels.append((title, subject.charts.sweep(sweeps, case.score(), own), caption.strip()))
    _draw(*panels, columns=2)
    if tipping and (value := tipping.value.ensemble) is not None:
        axis, beyond = AXES[tipping.sweep], value + (1 if tipping.direction == "above" else -1)
        sides = ["over", "under"][:: 1 if subject.label in case.score().over_threshold else -1]
        steps = zip((value, beyond), sides, strict=True)
        subject.buttons(
            {f"{axis.phrase.format(at)}: {side} the threshold": axis.probe(at) for at, side in steps}
        )
    subject.tables(*(case.sweep(name) for names in groups.values() for name in names))


def _not_possible(sweep: Sweep) -> str:
    failed = {value: trial.infeasible for value, trial in sweep.items() if trial.infeasible}
    if len(failed) in (0, len(sweep)):
        return next(iter(failed.values()), "")
    return f"{sweep.axis.title}: {listing(map(str, failed))} {sweep.axis.unit} could not be imposed."


def leads(subject: Subject) -> None:
    game, charts = subject.case.lead_game(), subject.charts
    errors = None if game.errors is None else list(game.shapley_errors(subject.label).values())
    whiskers = " The whiskers span two standard errors on either side." if errors else ""
    _draw(
        (
            "What each lead contributes",
            charts.values(subject.by_name(LEADS, game.values), "Shapley value (logits)", errors=errors),
            f"{game.description}{whiskers} Above zero speaks for {subject.name}; below may only mean that "
            "the lead dilutes stronger ones.",
        ),
        ("Each lead alone", charts.scores(subject.by_name(LEADS, game.alone), "not scored"), ""),
        ("Each lead left out", charts.scores(subject.by_name(LEADS, game.left_out), "not scored"), ""),
    )
    if smallest := game.smallest_set(subject.label).ensemble:
        subject.buttons({f"Only {listing(smallest)}": Probe(leads=smallest)})
    subject.tables(game)


def beats(subject: Subject) -> None:
    trials = subject.case.sequence_tests()
    failures = dict.fromkeys(trial.infeasible for trial in trials.values() if trial.infeasible)
    meaning = "A call that survives one repeated beat does not rest on differences between beats."
    _draw((trials.title, subject.trials_chart(trials), " ".join([meaning, *failures])))
    subject.buttons({trials.names[key]: Probe(sequence=key) for key, trial in trials.items() if trial.scores})
    subject.tables(trials)


def nuisance(subject: Subject) -> None:
    trials = subject.case.nuisance_tests()
    meaning = (
        "None of these changes the heart's signal, so every bar should end on the same side of the line."
    )
    _draw((trials.title, subject.trials_chart(trials), meaning))
    subject.tables(trials)


def attribution(subject: Subject) -> None:
    found, panels = subject.case.attributions(subject.label), []
    for reference, each in found.by_reference.items():
        lifts = {region: np.array([lift.ensemble], float) for region, lift in each.lift.items()}
        chart = subject.charts.values(lifts, "Lift (1 is the average point)", COLOURS, level=1)
        panels.append((f"Attribution by region, from {REFERENCES[reference]}", chart, each.caption))
    _draw(*panels)
    st.markdown(literal(found.randomised.sentence))
    subject.paint_button()
    if subject.advanced:
        _tabulate(found.tables())


def wave_map(subject: Subject) -> None:
    _tabulate(subject.case.wave_map().tables(subject.label))
    subject.paint_button()


def _draw(*panels: Panel, columns: int | None = None) -> None:
    with st.grid(columns or len(panels), min_column_width=NARROWEST_CHART_PX):
        for title, figure, caption in panels:
            with st.container(gap="xsmall"):
                st.markdown(f"**{title}**")
                st.plotly_chart(figure, config={"displayModeBar": False}, key=f"audit_chart:{title}")
                st.caption(literal(caption))


def _tabulate(tables: Iterable[Table]) -> None:
    with st.grid(min_column_width=NARROWEST_CHART_PX + 100):
        for table in tables:
            show_table(table)
