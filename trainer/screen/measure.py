"""How often the alerts are raised, for the right exams and the wrong ones, and what they withhold."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from lynx.case import Case
from lynx.cohort.markdown import markdown_table
from lynx.datasets import Entry, harmonise
from lynx.datasets.statements import FLUTTER
from lynx.exam import Exam
from lynx.model.loading import load_model
from lynx.support.memo import kept_property
from lynx.waves.alerts import BUNDLE_BLOCKS, KINDS
from lynx.waves.screen.evidence import Evidence, gather
from lynx.waves.screen.networks import Detectors
from lynx.waves.tracing import Tracing
from trainer.screen.made_faults import FAULTS

# By the alert that it should raise: SCP-ECG acronyms and SNOMED CT codes.
STATEMENTS = {
    "av_block": {"2AVB", "3AVB", "195042002", "54016002", "426183003", "27885002", "50799005"},
    "svt": {"SVTAC", "PSVT", "426761007", "67198005", "713422000", "251166008", "233897008"},
    "flutter": FLUTTER,
    "pre_excitation": {"WPW", "74390002", "195060002"},
    "paced": {"PACE", "10370003", "251268003", "251266004"},
    "wide_tachycardia": {"164895002", "425856008"},
}
# PTB-XL has no code for it.
VENTRICULAR_TACHYCARDIA = re.compile(r"\bventri[ck]ul\w+ tachy|kammertachy", re.IGNORECASE)
EXAMS_WITH_FAULTS = 100


class Screened(Tracing):
    """A tracing that is screened by other detectors than the shipped ones."""

    def __init__(self, exam: Exam, detectors: Detectors) -> None:
        super().__init__(exam)
        self.detectors = detectors

    @kept_property
    def evidence(self) -> Evidence:
        return gather(self.delineated, self.detectors)


@dataclass(frozen=True)
class Outcome:
    entry: Entry
    stated: list[str]  # keys of `STATEMENTS`
    alerts: list[str]  # without "long_qt", which no data set states reliably
    over_threshold: set[str]  # the shipped model's
    calls: set[str]
    true: set[str]


def stated_kinds(entry: Entry) -> list[str]:
    kinds = [kind for kind, codes in STATEMENTS.items() if entry.codes & codes]
    return kinds + ["wide_tachycardia"] * bool(VENTRICULAR_TACHYCARDIA.search(entry.report))


def outcomes(entries: Sequence[Entry], detectors: Detectors) -> list[Outcome]:
    found, model = [], load_model(None)
    for entry in tqdm(entries, desc="Screening", mininterval=10):
        case = Case(Screened(entry.read(), detectors), model)
        over, calls = ((), ()) if case.refusal else (case.score().over_threshold, case.score().calls)
        truth = zip(entry.label_keys, harmonise(entry, case.measurements), strict=True)
        alerts = [alert.code for alert in case.alerts if alert.code != "long_qt"]
        true = {label for label, value in truth if value == 1}
        found.append(Outcome(entry, stated_kinds(entry), alerts, set(over), set(calls), true))
    return found


def kinds_table(sets: Mapping[str, list[Outcome]]) -> str:
    """A call that the source itself states beside the rhythm is not counted as ruled out."""
    rows = []
    for kind in STATEMENTS:
        ruled_out = KINDS[kind].withholds or BUNDLE_BLOCKS
        for name, found in sets.items():
            if own := [one for one in found if kind in one.stated]:
                columns = [
                    [bool(one.alerts) for one in own],
                    [kind in one.alerts for one in own],
                    [bool(one.over_threshold & ruled_out - one.true) for one in own],
                    [bool(one.calls & ruled_out - one.true) for one in own],
                ]
                rows.append([KINDS[kind].name, name, str(len(own)), *map(_share, columns)])
    header = [
        "Stated",
        "Set",
        "Exams",
        "Any alert",
        "Its own alert",
        "Ruled-out call, unscreened",
        "Screened",
    ]
    return markdown_table(header, rows)


def cost_table(sets: Mapping[str, list[Outcome]]) -> str:
    rows = []
    for name, found in sets.items():
        plain = [one for one in found if not one.stated]
        right, wrong = (
            [
                label not in one.calls
                for one in found
                for label in one.over_threshold
                if (label in one.true) == is_right
            ]
            for is_right in (True, False)
        )
        if plain:
            codes = Counter(code for one in plain for code in one.alerts).most_common()
            which = ", ".join(f"{code} {count}" for code, count in codes)
            alerted = _share([bool(one.alerts) for one in plain], 1)
            rows.append([name, str(len(plain)), alerted, _share(right, 1), _share(wrong), which])
    header = [
        "Set",
        "Exams with no such statement",
        "Alerted",
        "Right calls withheld",
        "Other calls withheld",
        "Alerts",
    ]
    return markdown_table(header, rows)


def faults_table(sets: Mapping[str, list[Outcome]], detectors: Detectors) -> str:
    """Each fault is put into exams that raised no alert before."""
    caught: dict[str, dict[str, list[bool]]] = {fault: {name: [] for name in sets} for fault in FAULTS}
    rng = np.random.default_rng(0)
    for name, found in sets.items():
        quiet = [one.entry for one in found if not one.stated and not one.alerts]
        # The tachycardia is made from an ectopic beat, so it needs exams of its own.
        ectopic = [entry for entry in quiet if entry.codes & {"PVC", "17338001", "427172004"}]
        spread = quiet[:: max(1, len(quiet) // EXAMS_WITH_FAULTS)][:EXAMS_WITH_FAULTS]
        for entries, from_ectopic in ((spread, False), (ectopic[:EXAMS_WITH_FAULTS], True)):
            for entry in entries:
                tracing = Screened(entry.read(), detectors)
                for fault, (code, make) in FAULTS.items():
                    if (
                        (code == "wide_tachycardia") == from_ectopic
                        and not tracing.refusal
                        and (exam := make(tracing, rng))
                    ):
                        caught[fault][name].append(code in [a.code for a in Screened(exam, detectors).alerts])
    rows = [
        [fault, f"`{FAULTS[fault][0]}`", *(f"{sum(c)} of {len(c)}" for c in by_set.values())]
        for fault, by_set in caught.items()
    ]
    return markdown_table(["Made fault", "Alert", *sets], rows)


def _share(flags: list[bool], decimals: int = 0) -> str:
    return f"{sum(flags)} ({np.mean(flags):.{decimals}%})" if flags else "-"
