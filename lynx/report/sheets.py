"""The ECG sheets of a report: the recording, pinned probes, and whatever else shows a caliper."""

from __future__ import annotations

from dataclasses import replace

from reportlab.lib.units import mm
from reportlab.platypus import Flowable, PageBreak, Spacer

from lynx.case import Case
from lynx.exam import LEADS
from lynx.model.interface import Scores
from lynx.probes.probe import INTACT, Probe
from lynx.report import words
from lynx.report.contents import Contents, simulated_mv, spans_s, try_pin
from lynx.report.ecg import HEADROOM_MM, Ecg
from lynx.report.pages import BODY_HEIGHT
from lynx.report.text import HEADING, SMALL, TITLE, WIDTH, bold, height_of, notice, para, table
from lynx.sheet import MODEL_FILTER, Settings, caliper_page, displayed, lay_out, rhythm_marks
from lynx.text import MEASUREMENTS
from lynx.waves.filter import FS

FULL_PAGE_MM, ROOMY_MM, CLOSE_MM, CLOSEST_MM = 165, 130, 105, 90  # 3x4 rows 40, 30, 25 and 20 mm apart
MODEL_VIEW = Settings(display_filter=MODEL_FILTER)
PIN_MEASUREMENTS = ("heart_rate_bpm", "pr_ms", "qrs_ms", "qt_ms")
MOST_PIN_COLUMNS = 6


def recorded(contents: Contents, settings: Settings, height_mm: float = FULL_PAGE_MM, page: int = 0) -> Ecg:
    exam = contents.exam
    return Ecg(
        lay_out(exam, settings, height_mm=height_mm, page=page),
        *displayed(exam, settings.display_filter),
        stamp="SYNTHETIC" if exam.synthetic else "",
        calipers=contents.calipers_on(INTACT),
        marks=rhythm_marks(contents.tracing.rhythm),
    )


def for_calipers(contents: Contents, front: Ecg) -> list[Flowable]:
    """A sheet for each caliper that no earlier one shows, such as V1's in the first seconds."""
    story: list[Flowable] = []
    shown = [front]
    for name, caliper in front.calipers.items():
        if not any(ecg.panel_of(caliper) for ecg in shown):
            measured_with = Settings(display_filter=caliper.get("filter", "none"))
            settings, page = caliper_page(caliper, contents.exam, measured_with)
            shown.append(recorded(contents, settings, page=page))
            story += [
                PageBreak(),
                para(f"The ECG with caliper {name}, in {caliper['lead']}", TITLE),
                shown[-1],
            ]
    return story


def other_views(contents: Contents, front: Ecg) -> list[Flowable]:
    """The sheet as the reader had set it, and one at half gain if page 1 cuts off a lead."""
    wanted = {contents.settings: "The ECG with the reader's display settings"}
    if front.off_paper():
        half_gain = Settings(gain_mm_mv=5, display_filter="baseline")
        wanted.setdefault(half_gain, "The ECG at half gain, because page 1 cuts off part of it")
    wanted.pop(Settings(), None)
    story: list[Flowable] = []
    for settings, title in wanted.items():
        for page in range(lay_out(contents.exam, settings).pages):
            story += [PageBreak(), para(title, TITLE), recorded(contents, settings, page=page)]
    return story


def pinned_probes(contents: Contents) -> tuple[list[Flowable], list[Flowable]]:
    """A line for each that could not be run, and a page for each of the others."""
    failed: list[Flowable] = []
    story: list[Flowable] = []
    for number, probe in enumerate(contents.pins, 1):
        title = f"Pinned probe {number}, SIMULATED: {probe.describe()}"
        outcomes = {case: try_pin(case, probe) for case in contents.cases}
        reasons = [
            notice(f"{contents.prefix(case)}It could not be run. {it}")
            for case, it in outcomes.items()
            if isinstance(it, str)
        ]
        if not (scored := {case: it for case, it in outcomes.items() if isinstance(it, Scores)}):
            failed += [para(title, HEADING), *reasons]
            continue
        above = [para(title, TITLE), *reasons]
        above += [notice(f"In the recording: {alert.text}") for alert in contents.tracing.alerts]
        for case, scores in scored.items():
            above += _outcome(contents, case, probe, scores)
        story += [PageBreak(), *above, Spacer(0, 2 * mm)]
        room_mm = (BODY_HEIGHT - height_of(above, WIDTH)) / mm - HEADROOM_MM - 2.1
        first, *others = _simulated(contents, next(iter(scored)), probe, max(room_mm, CLOSEST_MM))
        story.append(first)
        for ecg in others:
            story += [PageBreak(), para(f"{title} (for its calipers)", TITLE), ecg]
    return failed, story


def _simulated(contents: Contents, case: Case, probe: Probe, height_mm: float) -> list[Ecg]:
    """The edited trace, and then any other sheet that its calipers need."""
    view = case.view(probe)
    mv, shaded_s = simulated_mv(case, view), spans_s(view, {*probe.delete, *probe.normal})
    dropped = [lead for lead in LEADS if probe.leads is not None and lead not in probe.leads]
    calipers = {name: it | {"filter": MODEL_FILTER} for name, it in contents.calipers_on(probe).items()}
    length_s = mv.shape[1] / FS

    def ecg(settings: Settings, page: int, height_mm: float) -> Ecg:
        sheet = lay_out(contents.exam, settings, height_mm=height_mm, page=page, simulated_s=length_s)
        remarks = {
            "Longer than this sheet": sheet.pages > 1,
            "Shaded: edited": any(shaded_s),
            "Grey: dropped": dropped,
        }
        shown = [remark for remark, applies in remarks.items() if applies]
        return Ecg(sheet, mv, FS, "SIMULATED: not a recording", shown, calipers, (), shaded_s, dropped)

    rhythm_lead = next(lead for lead in ("II", "V1", *LEADS) if lead not in dropped)
    shown = [ecg(replace(MODEL_VIEW, rhythm_lead=rhythm_lead), 0, height_mm)]
    for caliper in calipers.values():
        if not any(it.panel_of(caliper) for it in shown):
            where = caliper_page(caliper, contents.exam, MODEL_VIEW, length_s)
            shown.append(ecg(*where, FULL_PAGE_MM - 5))
    return shown


def _outcome(contents: Contents, case: Case, probe: Probe, after: Scores) -> list[Flowable]:
    """Each measurement and score of the edited trace under its recorded value. The highest get a column."""
    before = case.score()
    ranked = sorted(case.labels, key=lambda key: max(before.margin(key), after.margin(key)), reverse=True)
    keys = [key for key in case.labels if key in ranked[:MOST_PIN_COLUMNS]]
    states = {"As recorded": (case.measurements, before), "Simulated": (case.view(probe).measurements, after)}
    names = [f"{MEASUREMENTS[field].name}, {MEASUREMENTS[field].unit}" for field in PIN_MEASUREMENTS]
    rows = [
        [
            name,
            *(words.whole(getattr(measured, field)) for field in PIN_MEASUREMENTS),
            *((bold if key in scores.calls else str)(words.score(scores, key)) for key in keys),
        ]
        for name, (measured, scores) in states.items()
    ]
    others = " ".join(
        f"{case.labels[key].column}: {words.score(before, key)} → {words.score(after, key)}."
        for key in ranked[MOST_PIN_COLUMNS:]
    )
    columns = ["", *names, *(case.labels[key].column for key in keys)]
    widths_mm = [22, *[16] * len(names), *[29] * len(keys)]
    body = table(columns, rows, widths_mm, numeric=range(1, len(columns)), padding=1)
    return [para(contents.name(case), HEADING), body, para(others, SMALL)]
