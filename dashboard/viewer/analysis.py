"""All that a frame holds beyond the recording. None of it is made for a blind reader."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from dashboard.viewer.medians import beat_text, checking
from dashboard.viewer.open_exam import OpenExam
from dashboard.viewer.readout import alert_line, readout
from dashboard.viewer.scores import Column, score_table
from lynx import sheet
from lynx.case import Case, View
from lynx.errors import InfeasibleProbe, LynxError
from lynx.exam import LEADS
from lynx.probes.edited import Edited
from lynx.probes.probe import REGIONS, Probe
from lynx.waves.filter import FS

if TYPE_CHECKING:
    from dashboard.viewer.frame import Wanted

Frame = dict[str, Any]


def analysis(opened: OpenExam, wanted: Wanted) -> Frame:
    frame: Frame = {}
    cases = uncorrected = opened.cases({})
    if wanted.corrections:
        try:
            cases = opened.cases(wanted.corrections)
            _ = cases[0].strip  # which is where boundaries are found to be out of order
        except LynxError as error:
            cases = uncorrected
            frame = {"rejected": str(error), "problem": f"The corrections are not applied. {error}"}
    case = next((case for case in cases if not case.refusal), cases[0])
    views, scores = [], []
    for each in cases:
        try:
            views.append(each.view(wanted.probe))
            scores.append(views[-1].scores)
        except InfeasibleProbe as error:
            frame["problem"] = f"Not possible: {error} The trace shown is the recording."
            views, scores = [each.view() for each in cases], [None for _ in cases]
            break
    view = views[cases.index(case)]

    other = None
    if wanted.other:
        try:
            other = opened.other_case(**wanted.other)
        except LynxError as error:
            frame["problem"] = f"The other exam cannot be shown. {error}"
    alerts = [alert_line(alert, cases) for alert in case.alerts]
    if other and wanted.other:
        theirs = None if other.refusal else other.score()
        name = wanted.other["name"] + " ✎" * bool(other.tracing.corrections.to_dict())
        columns = [
            Column("This exam", cases[0], 0, scores[0], view.measurements),
            Column(name, other, None, theirs, other.measurements),
        ]
        alerts += [alert_line(alert, [other], "The other exam: ") for alert in other.alerts]
    else:
        columns = [
            Column(f"Model: {each.model.name}", each, k, scores[k], view.measurements)
            for k, each in enumerate(cases)
        ]

    cautions: list[str] = [text for each in cases for text in each.cautions]
    standing = {alert.code for alert in case.alerts}
    cautions += [
        f"Before the corrections: {it.text}" for it in uncorrected[0].alerts if it.code not in standing
    ]
    frame |= readout(case, view, uncorrected[0].tracing, other) | _layers(case, cases, view)
    frame |= {
        "alerts": alerts,
        "cautions": list(dict.fromkeys(cautions + _doubts([] if case.refusal else cases, other))),
        "probe": view.probe.to_dict(),
        "corrections": case.tracing.corrections.to_dict(),
        "pins": [(pin, Probe(**pin).describe()) for pin in wanted.pins],
        "has_graph": any(each.has_graph for each in cases),
        "region_edit": "normal" if any(it.model.region_probe == "normal" for it in cases) else "delete",
    }
    if not case.refusal:
        frame |= score_table(columns, not wanted.probe.is_empty, two_exams=other is not None)
        if not wanted.medians:
            frame |= _signal(case, view) | _graph(cases, views, wanted)
    if wanted.medians:
        frame |= checking(case.tracing, other.tracing if other else None, wanted.settings.rhythm_lead)
    return frame


def _doubts(cases: Sequence[Case], other: Case | None) -> list[str]:
    """Why a column has no scores or doubtful ones."""
    doubts = [f"{case.model.name} cannot score this exam. {case.refusal}" for case in cases if case.refusal]
    theirs = [other.refusal, *other.quality.cautions] if other else []
    return doubts + [f"The other exam: {text}" for text in theirs if text]


def _layers(case: Case, cases: Sequence[Case], view: View) -> Frame:
    """What is drawn on the trace. An exam that cannot be scored gets no waves."""
    probe, rhythm = view.probe, case.tracing.rhythm
    usable = np.any([each.model.scored_leads(Edited(each.tracing)) for each in cases], axis=0)
    layers: Frame = {"usable": usable.tolist()}
    if not probe.changes_signal:
        layers["rhythm_marks"] = [vars(mark) for mark in sheet.rhythm_marks(rhythm)]
        layers["beat_texts"] = [beat_text(k + 1, beat) for k, beat in enumerate(rhythm.beats)]
    if case.refusal:
        return layers | {"lead_notes": [case.quality.leads.get(lead) for lead in LEADS]}
    dropped = np.flatnonzero(~Edited(case.tracing, probe).kept_leads).tolist()
    notes = ["dropped" if k in dropped else None for k in range(len(LEADS))]
    for k in np.flatnonzero(~usable):
        notes[k] = f"{case.quality.leads.get(LEADS[k], 'unusable')}, not scored"
    return layers | {
        "lead_notes": notes,
        "dropped": dropped,
        "deleted": sorted(probe.delete),
        "regions": REGIONS,
        "spans": np.stack([view.spans[region] for region in REGIONS]) / FS,
        "bounds_s": (view.strip.bounds / FS).tolist(),
    }


def _signal(case: Case, view: View) -> Frame:
    """Under a probe, the filtered signal on which it acts."""
    if view.probe.is_empty:
        return {}
    simulated = {"simulated": view.probe.describe(), "simulated_s": view.strip.duration_s, "fs": FS}
    if view.probe.changes_signal:
        return simulated | {"trace": view.strip.mv, "original": _filtered(case)}
    return simulated | {"trace": _filtered(case)}


def _filtered(case: Case) -> np.ndarray:
    return case.tracing.cache.kept("drawn", lambda: sheet.blank_unrecorded(case.strip.mv, case.exam))


def _graph(cases: Sequence[Case], views: Sequence[View], wanted: Wanted) -> Frame:
    """The nodes of the model whose attribution is wanted or, for the graph alone, of the first with any."""
    with_graph = [k for k, case in enumerate(cases) if case.has_graph and not case.refusal]
    chosen = [k for k in with_graph if k == wanted.explained] or (with_graph if wanted.graph else [])
    if not chosen or (graph := (view := views[chosen[0]]).graph) is None:
        return {}
    lead_nodes = graph.node_start[np.searchsorted(graph.lead, range(len(LEADS) + 1))]
    return ({"trace": _filtered(cases[chosen[0]]), "fs": FS} if view.probe.is_empty else {}) | {
        "graph_of": chosen[0],
        "node_s": graph.sample / FS,
        "node_mv": graph.amplitude * view.strip.scale_mv,
        "edges": graph.edges,
        "lead_nodes": lead_nodes.tolist(),
        "lead_edges": np.searchsorted(graph.edges[0], lead_nodes).tolist(),
    }
