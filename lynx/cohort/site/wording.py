"""The site report's sentences and tables, from its JSON."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

import numpy as np

from lynx.cohort import summary
from lynx.cohort.site import marks
from lynx.cohort.site.content import Json
from lynx.stats import Estimate
from lynx.table import Table

FIRST_PAGE_GROUPS = 3


def estimate(found: Json | None) -> Estimate:
    return Estimate(
        *(np.nan if not found or found[part] is None else found[part] for part in Estimate._fields)
    )


def share(found: Json) -> str:
    return summary.in_percent(estimate(found))


def alarms(found: Json) -> str:
    return summary.per_thousand(Estimate(*(x / 1000 for x in estimate(found["false_alarms_per_1000"]))))


def headline(content: Json) -> list[str]:
    data, labels = content["data"], content["labels"].values()
    named = {
        lead: [label["name"] for label in labels if label["verdict"]["outcome"] == outcome]
        for outcome, lead in marks.OUTCOMES.items()
    }
    tested = f"The model was tested on {data['scored']:,} exams of {data['patients']:,} patients."
    return [tested, *(f"{lead}: {', '.join(names)}." for lead, names in named.items() if names)]


def conclusions(content: Json) -> list[str]:
    """Page 1, for a terminal."""
    verdicts = (f"  {x['name']}: {x['verdict']['sentence']}" for x in content["labels"].values())
    groups = (group["sentence"] for group in content["failure_groups"][:FIRST_PAGE_GROUPS])
    return [*content["cautions"], *headline(content), *verdicts, *groups]


def marks_history(content: Json) -> str:
    set_marks = content["pass_marks"]
    if not any(set_marks["by_label"].values()):
        return "The site set no pass marks, so no label can pass."
    when = f"The pass marks are dated {moment(set_marks['set_at'])}"
    if set_marks["before_scoring"]:
        return f"{when}, before these exams were scored."
    return f"{when}, after these exams were scored, so they may have been set with the results in view."


def moment(iso: str) -> str:
    return f"{iso[:16].replace('T', ' ')} UTC"


def in_plain_words(label: Json) -> str:
    positives, calls = label["tp"] + label["fn"], label["tp"] + label["fp"]
    if not positives + label["fp"] + label["tn"]:
        return "Not known."
    found = f"Found {label['tp']:,} of {positives:,}." if positives else "No exam has it."
    refused = f" {label['refused_positive']:,} more went unscored." * bool(label["refused_positive"])
    right = f"Right in {label['tp']:,} of {calls:,} calls." if calls else "Never called."
    return f"{found}{refused}\n{right}"


def against_marks(label: Json, set_marks: dict[str, float]) -> str:
    """Each figure that has a mark; without any, sensitivity and specificity."""

    def line(name: str) -> str:
        if name == marks.ALARMS:
            return f"False alarms per 1,000: {alarms(label)}; at most {set_marks[name]:g}"
        mark = f"; mark {100 * set_marks[name]:g}%" if name in set_marks else ""
        return f"{summary.RATE_NAMES[name]} {share(label[name])}{mark}"

    return "\n".join(map(line, set_marks or ("sensitivity", "specificity")))


def limits(content: Json) -> Iterator[str]:
    data, labels = content["data"], content["labels"].values()
    if refused := sum(data["refused"].values()):
        yield (
            f"{refused:,} of {refused + data['scored']:,} exams could not be scored, and are in none of the "
            "figures."
        )
    if content["reasons"] and content["reasons"]["calls"]:
        yield content["reasons"]["sentence"]
    if backed := sum(label.get("errors_backed_by_criterion", 0) for label in labels):
        errors = sum(label["fp"] + label["fn"] for label in labels)
        yield (
            f"In {backed:,} of the {errors:,} errors the measured criterion sides with the model. A blind "
            "review can tell whether the reference is right."
        )
    yield "PPV, NPV and false alarms hold only where each label is as common as it is in these exams."
    yield "Only these labels were tested. An exam without a call may still be abnormal."


def flow(content: Json) -> Table:
    data = content["data"]
    refused = list(data["refused"].items())
    rows: list[list] = [
        ["In the data set", data["listed"]],
        *([f"Left out. {reason}", count] for reason, count in data["left_out"].items()),
        *([f"Excluded. {reason}", count] for reason, count in refused[:5]),
        *[["Excluded for other causes, which the JSON lists", sum(count for _, count in refused[5:])]]
        * (len(refused) > 5),
        ["Scored and included", data["scored"]],
    ]
    return Table(
        "Who was included",
        ["", "Exams"],
        [[name, f"{count:,}"] for name, count in rows],
        strong=frozenset({(len(rows) - 1, 0), (len(rows) - 1, 1)}),
    )


def people(content: Json) -> Table:
    data = content["data"]
    sex = Counter(data["sex"]) + Counter(unknown=data["scored"] - sum(data["sex"].values()))
    age = (
        "Median {1:.0f} years, middle half {0:.0f} to {2:.0f}; ".format(*data["age_quartiles_years"])
        if data["age_known"]
        else ""
    )
    alone = data["patients"] == data["scored"]
    rows = [
        ["Patients", f"{data['patients']:,}" + "; no two exams are listed under one patient" * alone],
        ["Sex", ", ".join(f"{count:,} {name}" for name, count in sex.items())],
        ["Age", f"{age}{data['under_18']:,} under 18; {data['scored'] - data['age_known']:,} unknown"],
        *([name, " to ".join(span)] for name, span in data["periods"].items()),
        *[["Repeats", f"{data['repeated_signals']:,} exams have the same signal as another"]]
        * bool(data["repeated_signals"]),
        ["Reference", data["reference"].capitalize()],
    ]
    return Table("The included exams", ["", ""], rows, " ".join(data["notes"]))


def accuracy(content: Json) -> Table:
    rows = [
        [
            label["name"],
            summary.threshold_in_words(label["threshold"]),
            *(
                f"{count:,}"
                for count in (label["tp"] + label["fn"], label["unknown"], label["fn"], label["fp"])
            ),
            *(share(label[name]) for name in summary.RATE_NAMES),
            alarms(label),
        ]
        for label in content["labels"].values()
    ]
    heads = [
        "Label",
        "Threshold",
        "Positive",
        "Label unknown",
        "Missed",
        "False calls",
        *summary.RATE_NAMES.values(),
    ]
    note = (
        "The model alone. Sensitivity: the share of positive exams that it calls. Specificity: the share "
        "of negative exams that it does not call. PPV: the share of its calls that are right. NPV: the "
        "share of exams without a call that are negative. In brackets: 95% intervals."
    )
    return Table("Accuracy", [*heads, "False alarms per 1,000 exams"], rows, note)


def rivals(content: Json) -> Table | None:
    """The model with the screen, its unflagged calls, and the plain criterion."""

    def pair(found: Json | None) -> list[str]:
        return [share(found[name]) if found else "–" for name in ("sensitivity", "ppv")]

    def row(label: Json) -> list[str]:
        screened, clean = label["with_screen"], label.get("unflagged_calls")
        withheld = f"{label['fp'] - screened['fp']:,} wrong, {label['tp'] - screened['tp']:,} right"
        unflagged = f"{share(clean['ppv'])} of {clean['calls']:,}" if clean and clean["calls"] else "–"
        criterion = label.get("criterion")
        return [
            label["name"],
            withheld,
            *pair(screened),
            unflagged,
            criterion["rule"] if criterion else "–",
            *pair(criterion),
        ]

    rows = [row(label) for label in content["labels"].values() if "with_screen" in label]
    heads = [
        "Calls that the screen withholds",
        "Sensitivity with the screen",
        "PPV with the screen",
        "PPV of unflagged calls",
    ]
    note = (
        "The screen withholds a call that an alert on the recording rules out. An unflagged call has no "
        "alert or quick flag against it. The criterion is LYNX-ECG's measurement with no model: a model "
        "should beat it."
    )
    columns = ["Label", *heads, "Plain criterion", "Its sensitivity", "Its PPV"]
    return Table("With the screen, and against the plain criterion", columns, rows, note) if rows else None


def calibration(content: Json) -> Table | None:
    rows = [
        [
            label["name"],
            *(summary.describe(estimate(label[name])) for name in ("auroc", "f1")),
            f"{label['tp'] + label['fn']:,}",
            f"{label['calibration']['expected_positives']:,.1f}",
            summary.describe(estimate(label["calibration"]["slope"]), ".2f"),
            summary.number(estimate(label["ece"]).value),
        ]
        for label in content["labels"].values()
        if "calibration" in label
    ]
    columns = [
        "Label",
        "AUROC",
        "F1",
        "Positive exams",
        "Expected from the scores",
        "Calibration slope",
        "Mean gap (ECE)",
    ]
    note = (
        "A score can be read as a probability if the expected positives match those found and the slope is "
        "near 1. Under 1 the scores are too extreme; over 1, too cautious. No slope is given for under "
        f"{summary.FEW_POSITIVES} positives, or where the scores separate the exams perfectly."
    )
    return Table("Ranking and calibration", columns, rows, note) if rows else None


def subgroups(content: Json) -> Table:
    def cell(found: Json) -> str:
        positives = found["tp"] + found["fn"]
        _, low, high = estimate(found["sensitivity"])
        sensitivity = (
            f"{found['tp']:,}/{positives:,} ({100 * low:.0f}–{100 * high:.0f}%)" if positives else "–"
        )
        return f"{sensitivity} · {found['fp']:,}"

    rows = [
        [f"{group['column']}: {group['value']} ({group['exams']:,})", *map(cell, group["labels"].values())]
        for group in content["subgroups"]
    ]
    note = (
        "Each cell: positive exams found, out of all, with the 95% interval of that sensitivity; then, "
        "after the dot, the false calls. A dash: no positive exam."
    )
    return Table("Subgroups", ["Group (exams)", *(x["name"] for x in content["labels"].values())], rows, note)
