"""An evaluation's metrics as JSON and Markdown, and its curves as images."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from lynx import stats
from lynx.cohort import summary
from lynx.cohort.markdown import markdown_table
from lynx.cohort.results import FORMAT_VERSION, LABEL_SETS, Evaluation
from lynx.labels import LABELS
from lynx.support.files import replacing

_COUNTS = {
    "tp": "TP",
    "fp": "FP",
    "fn": "FN",
    "tn": "TN",
    "unknown": "Label unknown",
    "refused_positive": "Refused positives",
}


def write(evaluation: Evaluation, folder: Path, resamples: int) -> str:
    """Returns the head of the Markdown: all but the subgroups."""
    metrics = measure(evaluation, resamples)
    head = [_preamble(evaluation, metrics), *(_overall(name, metrics[name]) for name in LABEL_SETS)]
    text = "\n\n".join([*head, *(_subgroups(name, metrics[name]) for name in LABEL_SETS)])
    for name, content in {
        "metrics.json": json.dumps(summary.plain(metrics), indent=1),
        "metrics.md": text,
    }.items():
        with replacing(folder / name) as draft:
            draft.write_text(content + "\n", "utf-8")
    for label_set in LABEL_SETS:
        with replacing(folder / f"curves_{label_set}.png") as draft:
            _plot(evaluation, label_set).savefig(draft, format="png", dpi=120)
    return "\n\n".join(head) + "\n"


def measure(evaluation: Evaluation, resamples: int) -> dict[str, Any]:
    def block(part: Evaluation, label_set: str) -> dict[str, Any]:
        return {
            "exams": len(part),
            "scored": int(part.scored.sum()),
            "metrics": summary.estimates(part, label_set, resamples),
            "counts": summary.counts(part, label_set),
        }

    exams, groups = evaluation.exams, summary.groups(evaluation)
    metrics = {
        "format_version": FORMAT_VERSION,
        "resamples": resamples,
        "thresholds": dict(zip(LABELS, evaluation.about.thresholds, strict=True)),
        "cautions": evaluation.about.cautions,
        "refusals": exams["refusal"].value_counts().to_dict(),
        "median_scoring_ms": exams["scoring_ms"].median(),
        "mean_nodes": exams["nodes"].mean(),
        "mean_edges": exams["edges"].mean(),
    }
    for label_set in LABEL_SETS:
        metrics[label_set] = block(evaluation, label_set)
        metrics[label_set]["macro_f1_with_refusals_missed"] = summary.macro_f1_with_refusals_missed(
            evaluation, label_set
        )
        metrics[label_set]["caveats"] = summary.caveats(evaluation, label_set)
        for by, parts in groups.items():
            metrics[label_set][f"by_{by}"] = {name: block(part, label_set) for name, part in parts.items()}
    return metrics


def _preamble(evaluation: Evaluation, metrics: dict[str, Any]) -> str:
    about, refused = evaluation.about, int((~evaluation.scored).sum())
    thresholds = "0.5"
    if about.thresholds_from:
        fitted = ", ".join(f"{label} {value:.3f}" for label, value in metrics["thresholds"].items())
        thresholds = f"{fitted}, fitted on {about.thresholds_from}"
    size = (
        ""
        if np.isnan(metrics["mean_nodes"])
        else "; mean {mean_nodes:,.0f} nodes and {mean_edges:,.0f} edges".format(**metrics)
    )
    return "\n".join(
        [
            f"# {about.model_name} on {about.exams_name}\n",
            *(f"**{caution}**\n" for caution in about.cautions),
            f"- {len(evaluation):,} exams: {len(evaluation) - refused:,} scored, {refused:,} refused."
            + " Metrics are over the scored exams; predictions.csv gives each refusal's reason."
            * bool(refused),
            f"- Checkpoint {about.model_sha256[:12]}: {about.seeds} x {about.parameters:,} parameters.",
            f"- Thresholds: {thresholds}.",
            f"- Brackets: 95% intervals from {metrics['resamples']:,} resamples of patients, if they vary.",
            f"- Per exam, from signal to score: median {metrics['median_scoring_ms']:.0f} ms{size}.",
        ]
    )


def _overall(label_set: str, block: dict[str, Any]) -> str:
    rows = [[label, *map(summary.describe, row.values())] for label, row in block["metrics"].items()]
    counts = [[label, *(f"{row[name]:,}" for name in _COUNTS)] for label, row in block["counts"].items()]
    parts = [
        f"## {label_set.capitalize()} labels",
        markdown_table(["Label", *summary.METRIC_NAMES.values()], rows),
        markdown_table(["Label", *_COUNTS.values()], counts),
    ]
    return "\n\n".join(parts + block["caveats"])


def _subgroups(label_set: str, block: dict[str, Any]) -> str:
    rows = []
    for by in ("seed", "sex", "age"):
        for name, part in block[f"by_{by}"].items():
            macro = [
                summary.describe(part["metrics"][stats.MACRO][metric]) for metric in ("f1", "auroc", "ece")
            ]
            positives = {label: count["tp"] + count["fn"] for label, count in part["counts"].items()}
            f1 = [
                f"{part['metrics'][x]['f1'].value:.3f} ({n:,})" if n else "– (0)"
                for x, n in positives.items()
            ]
            rows.append([f"{by} {name}", f"{part['scored']:,} of {part['exams']:,}", *macro, *f1])
    table = markdown_table(["Group", "Scored", "Macro F1", "Macro AUROC", "Macro ECE", *LABELS], rows)
    note = "Under each label: F1 (positive exams). A group's macro mean covers only the labels that it has."
    return f"## {label_set.capitalize()} labels by seed, sex and age\n\n{table}\n\n{note}"


def _plot(evaluation: Evaluation, label_set: str) -> Figure:
    figure = Figure(figsize=(13, 4.8), layout="constrained")
    figure.suptitle(
        f"{evaluation.about.model_name} on {evaluation.about.exams_name}, {label_set} labels",
        parse_math=False,
    )
    axes = dict(zip(summary.CURVES, figure.subplots(1, len(summary.CURVES)), strict=True))
    for label, colour in summary.LABEL_COLOURS.items():
        for kind, curve in summary.curves(evaluation, label_set, label).items():
            if curve.y_interval is None:
                axes[kind].plot(curve.x, curve.y, color=colour, label=label)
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
        axes["roc"].legend(loc="lower right", title="Dots: the thresholds")
    return figure
