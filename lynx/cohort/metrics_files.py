"""An evaluation's metrics as JSON and Markdown, and its curves as images."""

from __future__ import annotations

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from lynx import stats
from lynx.cohort import slices, summary
from lynx.cohort.evaluation import LABEL_SETS, Evaluation
from lynx.cohort.markdown import markdown, markdown_table
from lynx.cohort.results import CURVES, FORMAT_VERSION
from lynx.support.files import replacing

MOST_NAMED = 10  # of the unreadable exams
_COUNTS = {
    "tp": "TP",
    "fp": "FP",
    "fn": "FN",
    "tn": "TN",
    "unknown": "Label unknown",
    "refused_positive": "Refused positives",
}
_DASHES = ("-", "--", ":", "-.", (0, (5, 1, 1, 1, 1, 1)))


def measure(evaluation: Evaluation, resamples: int) -> dict[str, Any]:
    exams, about = evaluation.exams, evaluation.about
    by_set = {name: _label_set(evaluation.under(name), resamples) for name in about.label_sets}
    return {
        "format_version": FORMAT_VERSION,
        "resamples": resamples,
        "thresholds": about.labels.thresholds,
        "cautions": about.cautions,
        "refusals": evaluation.causes.value_counts().to_dict(),
        "median_scoring_ms": exams["scoring_ms"].dropna().median(),
        "mean_nodes": exams["nodes"].mean(),
        "mean_edges": exams["edges"].mean(),
    } | {name: by_set.get(name, by_set["strict"]) for name in LABEL_SETS}


def _label_set(evaluation: Evaluation, resamples: int) -> dict[str, Any]:
    def block(part: Evaluation, metrics: tuple[str, ...] = summary.metrics_of(evaluation)) -> dict[str, Any]:
        found = summary.estimates(part, resamples)
        return {
            "exams": len(part),
            "scored": int(part.scored.sum()),
            "metrics": {label: {name: row[name] for name in metrics} for label, row in found.items()},
            "counts": summary.counts(part),
        }

    seeds = evaluation.seed_probabilities.swapaxes(0, 1)
    found = block(evaluation) | {
        "macro_f1_with_refusals_missed": summary.macro_f1_with_refusals_missed(evaluation),
        "caveats": summary.caveats(evaluation),
        "with_screen": block(evaluation.screened(), stats.CALL_METRICS) if evaluation.was_screened else None,
        "by_seed": {str(k): block(replace(evaluation, probabilities=x)) for k, x in enumerate(seeds, 1)},
    }
    for column in slices.demographics(evaluation):
        found[f"by_{column.name}"] = {x: block(evaluation.subset(column.rows(x))) for x in column.values}
    return found


def write(evaluation: Evaluation, metrics: dict[str, Any], folder: Path) -> None:
    sides = [evaluation.under(name) for name in evaluation.about.label_sets]
    text = "\n\n".join(
        [head(evaluation, metrics), *(_groups(side, metrics[side.label_set]) for side in sides)]
    )
    for name, content in {
        "metrics.json": json.dumps(summary.plain(metrics), indent=1),
        "metrics.md": text,
    }.items():
        with replacing(folder / name) as draft:
            draft.write_text(content + "\n", "utf-8")
    for side in sides if evaluation.has_probabilities else ():
        with replacing(folder / CURVES[side.label_set]) as draft:
            _plot(side).savefig(draft, format="png", dpi=120)


def head(evaluation: Evaluation, metrics: dict[str, Any]) -> str:
    """The Markdown, but for the seeds and subgroups."""
    sides = (_overall(evaluation.under(name), metrics[name]) for name in evaluation.about.label_sets)
    return "\n\n".join([_preamble(evaluation, metrics), *sides])


def unreadable(evaluation: Evaluation) -> list[str]:
    """The first few by name, since a wrong path in a manifest is soon mended."""
    reasons = evaluation.exams["refusal"].fillna("")
    rows = np.flatnonzero(reasons.str.startswith("Unreadable"))
    named = [f"{evaluation.names[row]}: {reasons[row]}" for row in rows[:MOST_NAMED]]
    return named + [f"{len(rows) - MOST_NAMED:,} more are unreadable."] * (len(rows) > MOST_NAMED)


def _preamble(evaluation: Evaluation, metrics: dict[str, Any]) -> str:
    about, refused = evaluation.about, int((~evaluation.scored).sum())
    size = f": {about.seeds} x {about.parameters:,} parameters" if about.parameters else ""
    graph = "; mean {mean_nodes:,.0f} nodes and {mean_edges:,.0f} edges".format(**metrics)
    facts = [
        f"{len(evaluation):,} exams: {len(evaluation) - refused:,} scored, {refused:,} refused."
        + " Metrics are over the scored exams; predictions.csv gives each refusal's reason." * bool(refused),
        *(f"{count:,} other exams were left out. {reason}." for reason, count in about.left_out.items()),
        *about.notes,
        f"{'Table' if about.from_table else 'Model'} {about.model_sha256[:12]}{size}.",
        f"Thresholds: {summary.thresholds_in_words(about)}.",
        f"Brackets: 95% intervals from {metrics['resamples']:,} resamples of patients, if they vary.",
    ]
    if not about.from_table:
        time = f"median {metrics['median_scoring_ms']:.0f} ms"
        facts.append(
            f"Per exam, from signal to score: {time}{'' if np.isnan(metrics['mean_nodes']) else graph}."
        )
    title, cautions = (
        f"# {about.model_name} on {about.exams_name}",
        (f"**{text}**" for text in about.cautions),
    )
    return "\n\n".join([title, *cautions, "\n".join(f"- {fact}" for fact in facts)])


def _overall(evaluation: Evaluation, block: dict[str, Any]) -> str:
    rows = [[label, *map(summary.describe, row.values())] for label, row in block["metrics"].items()]
    counts = [[label, *(f"{row[name]:,}" for name in _COUNTS)] for label, row in block["counts"].items()]
    parts = [
        f"## Against {evaluation.reference_name}",
        markdown_table(["Label", *(summary.METRIC_NAMES[x] for x in summary.metrics_of(evaluation))], rows),
        markdown_table(["Label", *_COUNTS.values()], counts),
        *block["caveats"],
    ]
    return "\n\n".join(parts + [f"#{markdown(summary.screen_table(evaluation))}"] * evaluation.was_screened)


def _groups(evaluation: Evaluation, block: dict[str, Any]) -> str:
    macro = [name for name in ("f1", "auroc", "ece") if name in summary.metrics_of(evaluation)]

    def table(*groupings: str) -> str:
        rows = []
        for by in groupings:
            for name, part in block[f"by_{by}"].items():
                means = [summary.describe(part["metrics"][stats.MACRO][metric]) for metric in macro]
                f1 = [
                    f"{summary.number(part['metrics'][label]['f1'].value)} ({count['tp'] + count['fn']:,})"
                    for label, count in part["counts"].items()
                ]
                rows.append([f"{by} {name}", f"{part['scored']:,} of {part['exams']:,}", *means, *f1])
        heads = (f"Macro {summary.METRIC_NAMES[metric]}" for metric in macro)
        return markdown_table(["", "Scored", *heads, *evaluation.labels], rows)

    note = "Under each label: F1 (positive exams). A group's macro mean covers only the labels that it has."
    parts = [f"## By sex and age, against {evaluation.reference_name}", table("sex", "age"), note]
    seeds = [f"## Each seed alone, against {evaluation.reference_name}", table("seed")]
    return "\n\n".join(parts + seeds * (evaluation.about.seeds > 1))


def _plot(evaluation: Evaluation) -> Figure:
    figure = Figure(figsize=(13, 4.8), layout="constrained")
    figure.suptitle(
        f"{evaluation.about.model_name} on {evaluation.about.exams_name}, {evaluation.reference_name}",
        parse_math=False,
    )
    axes = dict(zip(summary.CURVES, figure.subplots(1, len(summary.CURVES)), strict=True))
    for place, (key, label) in enumerate(evaluation.labels.items()):
        colour, dashes = summary.colour_of(evaluation.labels, key), _DASHES[place // len(summary.COLOURS)]
        for kind, curve in summary.curves(evaluation, key).items():
            if curve.y_interval is None:
                axes[kind].plot(
                    curve.x, curve.y, color=colour, ls=dashes, label=label.column.replace("$", r"\$")
                )
            else:
                axes[kind].vlines(curve.x, *curve.y_interval, color=colour, alpha=0.25)
                axes[kind].plot(curve.x, curve.y, "o", color=colour, markersize=4)
            if curve.operating_point:
                axes[kind].plot(*curve.operating_point, "o", color=colour, markeredgecolor="black", zorder=3)
    for kind, (title, x_name, y_name) in summary.CURVES.items():
        axes[kind].set(title=title, xlabel=x_name, ylabel=y_name, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
        axes[kind].grid(alpha=0.25)
    axes["calibration"].plot([0, 1], [0, 1], ":", color="grey")
    if axes["roc"].lines:
        axes["roc"].legend(
            loc="lower right",
            title="Dots: the thresholds",
            fontsize="small",
            ncols=1 + len(evaluation.labels) // 16,
        )
    return figure
