"""One screen for each kind of audit, drawn from the same records as the report."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from dashboard.text import literal
from dashboard.viewer import show
from dashboard.views.audit import charts
from lynx.audit import record
from lynx.audit.attribution import REFERENCES
from lynx.audit.record import Record
from lynx.audit.timing import AXES
from lynx.audit.words import IN_SENTENCE, REGION_COLOURS
from lynx.case import Case
from lynx.probes.probe import RATE_MODES, REGIONS, Probe
from lynx.text import listing

SEQUENCE_NAMES = {
    "shuffled": "Shuffled",
    "template": "One beat repeated",
    "template_rr": "One beat, original RR",
    "equalized": "Equal durations",
}


@dataclass(frozen=True)
class Subject:
    case: Case
    label: str
    deep: bool  # whether logits and seeds are shown
    viewer_key: str

    @property
    def name(self) -> str:
        return IN_SENTENCE[self.label]

    @property
    def intact(self) -> Record | None:
        return record.score(self.case.score().seed_logits, self.label)

    def buttons(self, probes: dict[str, Probe]) -> None:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("Show on the sheet:", width="content")
            for text, probe in probes.items():
                st.button(text, on_click=show, args=(probe, None, self.viewer_key))

    def table(self, heading: str, rows: Iterable[tuple[str, Record | None]]) -> None:
        """Of scores' logits, or of values with their seeds."""
        if self.deep:
            lines = [{heading: name, **_by_seed(found)} for name, found in rows if found]
            st.dataframe(lines, hide_index=True, height="content", width="content")


def _by_seed(found: Record) -> dict[str, str]:
    values = (
        [found["logit"], *found["seed_logits"]] if "logit" in found else [found["ensemble"], *found["seeds"]]
    )
    return {f"Seed {seed}" if seed else "Ensemble": _text(value) for seed, value in enumerate(values)}


def _text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(value)
    return "none" if value is None else f"{value:+.2f}" if isinstance(value, float) else str(value)


def _draw(*panels: tuple[str, go.Figure, str]) -> None:
    """Side by side, each with a title and a caption."""
    for column, (title, figure, caption) in zip(st.columns(len(panels)), panels, strict=True):
        column.markdown(f"**{title}**")
        column.plotly_chart(figure, config={"displayModeBar": False}, key=f"audit_chart:{title}")
        column.caption(literal(caption))


def regions(subject: Subject) -> None:
    case, label, deep = subject.case, subject.label, subject.deep
    definition = st.selectbox(
        "Regions are marked by",
        record.DEFINITIONS,
        format_func=lambda definition: record.describe_definition(*definition),
        width=600,
    )
    game, control = record.regions(case, label, *definition), record.control(case, label)
    states = {" + ".join(state["deleted"]) or "None": state["score"] for state in game["states"]}
    coverage = listing(f"{region} in {share:.0%}" for region, share in game["coverage"].items())
    _draw(
        (
            "What each region contributes",
            charts.values(game["shapley"], deep, "Shapley value (logits)", list(REGION_COLOURS.values())),
            f"Above zero speaks for {subject.name}. Found: {coverage} of beats.",
        ),
        (
            "After deleting",
            charts.scores({name.replace(" + ", "<br>"): score for name, score in states.items()}, deep),
            "A deleted region's points are taken out of every beat, and the gap is bridged.",
        ),
        (
            "Against random stretches",
            charts.control(control),
            "Bars: one region deleted, as our delineator marks it. Rings: equally long stretches elsewhere, "
            "which may cover another wave.",
        ),
    )
    found = [region for region in REGIONS if game["coverage"][region]]
    marked_by = {"regions": game["definition"], "availability": game["availability"]}
    subject.buttons({f"{region} deleted": Probe(delete={region}, **marked_by) for region in found})
    subject.table("Shapley value", [*game["shapley"].items(), ("Leading region", game["leading"])])
    subject.table("Logit after deleting", states.items())
    subject.table(
        "Fall in the logit",
        (
            (f"{region}, random stretch {number}" if number else region, effect)
            for region, found in control.items()
            if found
            for number, effect in enumerate([found["effect"], *found["random_effects"]])
        ),
    )


def timing(subject: Subject) -> None:
    case, label = subject.case, subject.label
    tipping = case.tipping_point(label)
    sweeps = {name: record.sweep(case, label, name) for name in AXES}
    groups = {"Heart rate": list(RATE_MODES)} | {AXES[n].title: [n] for n in AXES if n not in RATE_MODES}
    panels = []
    for title, names in sorted(groups.items(), key=lambda group: tipping.sweep not in group[1]):
        own = tipping if tipping.sweep in names else None
        figure = charts.sweep({name: sweeps[name] for name in names}, subject.intact, own, subject.deep)
        caption = " ".join(
            filter(None, [own.sentence if own else "", *(_infeasible(n, sweeps[n]) for n in names)])
        )
        panels.append((title, figure, caption))
    _draw(*panels[:2])
    _draw(*panels[2:])
    if (value := tipping.value.ensemble) is not None:
        axis, beyond = AXES[tipping.sweep], value + (1 if tipping.direction == "above" else -1)
        verdicts = ["called", "not called"][:: 1 if label in case.score().calls else -1]
        steps = zip((value, beyond), verdicts, strict=True)
        subject.buttons({f"{axis.phrase.format(at)}: {verdict}": axis.probe(at) for at, verdict in steps})
    subject.table(
        f"Tipping point ({tipping.unit})", [(AXES[tipping.sweep].title, record.plain(tipping.value))]
    )
    subject.table(
        "Logit at",
        (
            (f"{sweep['title']}: {point['value']} {sweep['unit']}", point["score"])
            for sweep in sweeps.values()
            for point in sweep["points"]
        ),
    )


def _infeasible(name: str, sweep: Record) -> str:
    failed = [point for point in sweep["points"] if point["infeasible"]]
    if not failed:
        return ""
    if len(failed) == len(sweep["points"]):
        return failed[0]["infeasible"]
    mode = f" with {RATE_MODES[name]}" if name in RATE_MODES else ""
    return f"Infeasible{mode}: {listing(str(point['value']) for point in failed)} {sweep['unit']}."


def beats(subject: Subject) -> None:
    trials = record.sequence(subject.case, subject.label)
    scores = {"As recorded": subject.intact} | {
        SEQUENCE_NAMES[n]: trial["score"] for n, trial in trials.items()
    }
    failures = dict.fromkeys(trial["infeasible"] for trial in trials.values() if trial["infeasible"])
    meaning = "A call that survives one repeated beat does not rest on differences between beats."
    _draw(
        ("After rearranging the beats", charts.scores(scores, subject.deep), " ".join([meaning, *failures]))
    )
    subject.buttons({SEQUENCE_NAMES[n]: Probe(sequence=n) for n, trial in trials.items() if trial["score"]})
    subject.table("Logit", scores.items())


def leads(subject: Subject) -> None:
    found, deep = record.leads(subject.case, subject.label), subject.deep
    _draw(
        (
            "What each lead contributes",
            charts.values(found["shapley"], deep, "Shapley value (logits)"),
            f"Over all 4,096 sets of leads. Above zero speaks for {subject.name}; below may only mean that "
            "the lead dilutes stronger ones.",
        ),
        (
            "Each lead alone",
            charts.scores(found["alone"], deep, "unusable"),
            "Beats and scale still come from the whole recording.",
        ),
        ("Each lead left out", charts.scores(found["left_out"], deep, "unusable"), ""),
    )
    if smallest := found["smallest_set"]["ensemble"]:
        subject.buttons({f"Only {listing(smallest)}": Probe(leads=smallest)})
    subject.table("Shapley value", [*found["shapley"].items(), ("Smallest set", found["smallest_set"])])
    subject.table("Logit alone", found["alone"].items())
    subject.table("Logit without", found["left_out"].items())


def attribution(subject: Subject) -> None:
    found = record.attribution(subject.case, subject.label)
    colours = list(REGION_COLOURS.values())
    _draw(
        *(
            (
                f"Attribution by region, from {name}",
                charts.values(
                    found[key]["lift"], subject.deep, "Lift (1 is the average point)", colours, level=1
                ),
                found[key]["caption"],
            )
            for key, name in REFERENCES.items()
        )
    )
    st.markdown(literal(found["randomised"]["sentence"]))
    st.button("Paint it on the sheet", on_click=show, args=(Probe(), subject.label, subject.viewer_key))
    for key, name in REFERENCES.items():
        rows = [(f"{region} lift", lift) for region, lift in found[key]["lift"].items()]
        rows += [
            (f"{region} lift, paper's window", lift) for region, lift in found[key]["paper_lift"].items()
        ]
        others = ("steps", "completeness_error", "unexplained_share", "reference_logit")
        subject.table(
            f"From {name}", rows + [(n.replace("_", " ").capitalize(), found[key][n]) for n in others]
        )
    subject.table("Weights randomised", [("Rank correlation", found["randomised"]["correlation"])])


TESTS: dict[str, Callable[[Subject], None]] = {
    "Regions": regions,
    "Rate and intervals": timing,
    "Beat sequence": beats,
    "Leads": leads,
    "Attribution": attribution,
}
