"""The counterparts of the paper's Figures 3 and 4 and of its figure of lead Shapley values."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from lynx.audit.attribution import REFERENCES
from lynx.audit.words import REGION_COLOURS
from lynx.cohort.audit.verdicts import LABEL_FREE, RATES_BPM, WINDOWS_BPM, Verdicts, only
from lynx.cohort.summary import colour_of
from lynx.exam import LEADS
from lynx.labels import FAST_BPM, SLOW_BPM
from lynx.probes.probe import RATE_MODES, REGIONS, Probe

LEAST_FEASIBLE = 0.25  # of a cohort, for its point to be drawn: the paper's rule
MODE_LINES = {"preserve": "-", "adaptive": ":", "uniform": "--"}


def draw(verdicts: Verdicts, audits: Collection[str]) -> dict[str, Figure]:
    figures = {}
    if verdicts.expected_regions and ("regions" in audits or "attribution" in audits):
        figures["regions.png"] = _regions(verdicts, "attribution" in audits)
    if "rate" in audits:
        figures["rates.png"] = _rates(verdicts)
    if "leads" in audits:
        figures["leads.png"] = _leads(verdicts)
    return figures


def _name(verdicts: Verdicts, label: str) -> str:
    return verdicts.labels[label].short.replace("$", r"\$")  # or Matplotlib would read it as a formula


def _singly(verdicts: Verdicts) -> dict[str, Verdicts]:
    return {name: view for name, view in verdicts.views(each_seed=True).items() if len(view.networks) == 1}


def _regions(verdicts: Verdicts, with_lift: bool) -> Figure:
    figure = Figure(figsize=(12, 8 if with_lift else 5), layout="constrained")
    parts = figure.subfigures(1 + with_lift, squeeze=False, height_ratios=[3, 5][not with_lift :])[:, 0]
    if with_lift:
        _lift(parts[0], verdicts)
    _leaders(parts[-1], verdicts)
    return figure


def _lift(part: SubFigure, verdicts: Verdicts) -> None:
    part.suptitle("Median lift of Integrated Gradients (thick: ensemble, with its interval; thin: seeds)")
    panels = part.subplots(1, len(verdicts.expected_regions), sharey=True, squeeze=False)[0]
    for axes, label in zip(panels, verdicts.expected_regions, strict=True):
        for region in ("PR", "QRS"):
            for name, view in _singly(verdicts).items():
                cells = [view.median(view.values(("lift", ref, region), label)) for ref in REFERENCES]
                value, low, high = np.array([(c.value, c.low, c.high) for c in cells], float).T
                axes.plot(value, "o-", c=REGION_COLOURS[region], lw=2.5 if name == "Ensemble" else 0.6, ms=3)
                if name == "Ensemble":
                    axes.vlines(range(len(cells)), low, high, color=REGION_COLOURS[region])
        axes.axhline(1, color="grey", ls="--", lw=0.8)
        axes.set_xticks(range(len(REFERENCES)), [f"from {name}" for name in REFERENCES])
        axes.set(
            title=f"{_name(verdicts, label)} (expected: {verdicts.expected_regions[label]})", xlim=(-0.3, 1.3)
        )
    panels[0].set(ylabel="Lift", ylim=(0, None))


def _leaders(part: SubFigure, verdicts: Verdicts) -> None:
    part.suptitle("Leading region after deletion: a row per positive exam (pale: not called)")
    colours = {**REGION_COLOURS, "none": "#666666"}  # index -1 is the last
    views = _singly(verdicts)
    for axes, label in zip(
        part.subplots(1, len(verdicts.expected_regions), squeeze=False)[0],
        verdicts.expected_regions,
        strict=True,
    ):
        leader = np.hstack([view.leader(label) for view in views.values()])
        audited = ~np.isnan(leader[:, 0])
        leader = leader[audited].astype(int)
        correct = np.hstack([view.correct(label) for view in views.values()])[audited]
        image = to_rgba_array(list(colours.values()))[leader]
        image[..., 3] = np.where(correct, 1, 0.3)
        unexpected = leader != REGIONS.index(verdicts.expected_regions[label])
        if len(image):
            order = np.lexsort((-correct.sum(1), unexpected.sum(1), ~correct[:, 0]))
            axes.imshow(image[order], aspect="auto", interpolation="nearest")
        axes.vlines(np.arange(len(views) - 1) + 0.5, 0, 1, "white", transform=axes.get_xaxis_transform())
        axes.set_xticks(range(len(views)), list(views))
        share = verdicts.share(verdicts.as_expected(label)).text
        axes.set(
            title=f"{_name(verdicts, label)}\n{verdicts.expected_regions[label]} leads: {share}", yticks=[]
        )
        axes.set_ylabel(f"{len(image)} exams")
    keys = [Patch(color=colour, label=name) for name, colour in colours.items()]
    part.legend(handles=keys, loc="outside lower center", ncols=len(keys), frameon=False)


def _rates(verdicts: Verdicts) -> Figure:
    figure = Figure(figsize=(12, 5.2), layout="constrained")
    rhythm, conduction = figure.subplots(1, 2, sharey=True)
    if "SB" in verdicts.labels:
        _curves(rhythm, verdicts, "SB", LABEL_FREE, "#444444", "Label-free, called sinus bradycardia")
    for label in verdicts.labels:
        axes = rhythm if label in ("SB", "AF", "ST") else conduction
        _curves(axes, verdicts, label, label, colour_of(verdicts.labels, label), _name(verdicts, label))
    for bpm in (SLOW_BPM, FAST_BPM):
        rhythm.axvline(bpm, color="grey", lw=0.6)
    for axes, title in ((rhythm, "Rhythm calls"), (conduction, "Other calls")):
        axes.set(title=title, xlabel="Imposed heart rate (beats/min)", ylim=(-0.03, 1.03))
        if axes.get_legend_handles_labels()[0]:
            axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.13), ncols=2, frameon=False)
    rhythm.set_ylabel("Share called by the ensemble (band: range of the seeds)")
    keys = [Line2D([], [], c="black", ls=line, label=RATE_MODES[mode]) for mode, line in MODE_LINES.items()]
    figure.legend(handles=keys, loc="outside upper center", ncols=len(keys), frameon=False)
    return figure


def _curves(axes: Axes, verdicts: Verdicts, label: str, cohort: str, colour: str, name: str) -> None:
    rates = sorted({*RATES_BPM, *WINDOWS_BPM.get(label, ())})
    exams = sum(cohort in names for names in verdicts.cohorts)
    for mode, line in MODE_LINES.items():
        probes = [Probe(heart_rate=bpm, rate_mode=mode) for bpm in rates]
        views = _singly(verdicts).values()
        called = np.array([[view.called(probe, label, cohort)[:, 0] for probe in probes] for view in views])
        feasible = np.isfinite(called).sum(-1)
        shares = only(feasible >= max(1, LEAST_FEASIBLE * exams), np.nansum(called, -1) / feasible.clip(1))
        axes.plot(rates, shares[0], line, c=colour, label=f"{name} ({exams})" if line == "-" else None)
        axes.fill_between(rates, shares.min(0), shares.max(0), color=colour, alpha=0.12, lw=0)


def _leads(verdicts: Verdicts) -> Figure:
    means = np.full((len(verdicts.labels), len(LEADS)), np.nan)
    for row, label in enumerate(verdicts.labels):
        values = np.nan_to_num(np.hstack([verdicts.values(("lead shapley", lead), label) for lead in LEADS]))
        if len(values := values[verdicts.correct(label)[:, 0] & values.any(1)]):
            means[row] = (values / np.abs(values).sum(1, keepdims=True)).mean(0)
    figure = Figure(figsize=(10, 1.4 + 0.4 * len(verdicts.labels)), layout="constrained")
    axes = figure.subplots()
    reach = 1.3 * np.abs(np.nan_to_num(means)).max() or 1
    axes.imshow(means, cmap="RdBu", vmin=-reach, vmax=reach, aspect="auto")
    for row, column in np.argwhere(np.isfinite(means)):
        ink = "white" if abs(means[row, column]) > 0.6 * reach else "black"
        axes.text(column, row, f"{means[row, column]:.2f}", ha="center", va="center", color=ink)
    axes.set_xticks(range(len(LEADS)), LEADS)
    axes.set_yticks(range(len(verdicts.labels)), [_name(verdicts, label) for label in verdicts.labels])
    axes.set_title("Mean share of each lead's Shapley value in the ensemble's correct calls")
    return figure
