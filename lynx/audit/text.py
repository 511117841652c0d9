"""An audit as text for a terminal: the findings, and then each test as a table with a column per label."""

from collections.abc import Callable, Iterable
from textwrap import fill
from typing import Any

from lynx.audit.criteria import FLAG_NAMES
from lynx.audit.words import percent
from lynx.exam import LEADS
from lynx.probes.probe import REGIONS

WIDTH = 110
COLUMNS = ("1° AVB", "RBBB", "LBBB", "Sinus brady", "AF", "Sinus tachy")
Record = dict[str, Any]


def as_text(audit: Record) -> str:
    model, labels = audit["model"], list(audit["labels"].values())
    seeds = f"{model['seeds']} seed{'s' * (model['seeds'] > 1)}"
    title = (
        f"{audit['exam'] or 'Exam'}, {audit['window']}; model {model['name']} ({seeds}). Research use only."
    )
    flags = [f"{FLAG_NAMES[flag['kind']]}. {flag['sentence']}" for flag in audit["flags"]]
    blocks = [
        _bullets(title, [f"Caution: {caution}" for caution in audit["cautions"]], "!"),
        _bullets(audit["summary"], flags, "!"),
        *(_bullets(label["finding"]["headline"], label["finding"]["sentences"]) for label in labels),
        fill(audit["not_assessed"], WIDTH),
        _seeds(labels),
        *_regions(labels),
        *_leads(labels),
        *_timing(labels),
        *(_attribution(label) for label in labels if label["attribution"]),
    ]
    return "\n\n".join(blocks)


def _bullets(title: str, items: Iterable[str], mark: str = "-") -> str:
    lines = (fill(item, WIDTH, initial_indent=f"  {mark} ", subsequent_indent="    ") for item in items)
    return "\n".join([title, *lines])


def _table(title: str, rows: Iterable[tuple[str, Iterable[str]]]) -> str:
    def line(name: str, cells: Iterable[str]) -> str:
        return f"  {name:<32}" + "".join(f"{cell:>12}" for cell in cells)

    return "\n".join([title, line("", COLUMNS), *(line(*row) for row in rows)])


def _shown(score: Record | None, absent: str = "infeasible") -> str:
    return percent(score["probability"]) if score else absent


def _logit(value: Record) -> str:
    return f"{value['ensemble']:+.2f}"


def _seeds(labels: list[Record]) -> str:
    rows = [("ensemble", [f"{label['score']['logit']:+.2f}" for label in labels])]
    for seed in range(len(labels[0]["score"]["seed_logits"])):
        regions = [label["regions"][0]["leading"]["seeds"][seed] for label in labels]
        tipping = [label["tipping"]["value"]["seeds"][seed] for label in labels]
        rows += [
            (f"seed {seed + 1}", [f"{label['score']['seed_logits'][seed]:+.2f}" for label in labels]),
            ("  leading region", [region or "none" for region in regions]),
            ("  tipping point", ["none" if value is None else str(value) for value in tipping]),
        ]
    return _table("Logits (a call is 0 or more). --json gives every test for each seed.", rows)


def _regions(labels: list[Record]) -> Iterable[str]:
    games = [label["regions"][0] for label in labels]
    yield _table(
        "Probability after deleting regions",
        (
            (" + ".join(states[0]["deleted"]) or "intact", [_shown(state["score"]) for state in states])
            for states in zip(*(game["states"] for game in games), strict=True)
        ),
    )
    yield _table(
        "Region Shapley values, in logits",
        (
            (
                f"{region} (in {games[0]['coverage'][region]:.0%} of beats)",
                [_logit(g["shapley"][region]) for g in games],
            )
            for region in REGIONS
        ),
    )
    rows = []
    for region in REGIONS:
        controls = [label["control"][region] for label in labels]
        if controls[0]:
            rows += [(region, [_logit(c["effect"]) for c in controls])]
            rows += [("  largest of the random stretches", [_logit(c["largest_random"]) for c in controls])]
    yield _table("Fall in the logit on deleting one region, and equally long stretches elsewhere", rows)
    yield _table(
        "Leading region by definition and availability rule, with the coverage of PR/QRS/T in %",
        (
            (
                f"{same[0]['definition']}, {same[0]['availability']} "
                + "/".join(f"{100 * share:.0f}" for share in same[0]["coverage"].values()),
                [game["leading"]["ensemble"] or "none" for game in same],
            )
            for same in zip(*(label["regions"] for label in labels), strict=True)
        ),
    )


def _leads(labels: list[Record]) -> Iterable[str]:
    tables: dict[str, tuple[str, Callable[[Any], str]]] = {
        "shapley": ("Lead Shapley values, in logits", _logit),
        "alone": ("Probability from one lead alone", lambda score: _shown(score, "unusable")),
        "left_out": ("Probability with one lead left out", lambda score: _shown(score, "unusable")),
    }
    for key, (title, show) in tables.items():
        yield _table(title, ((lead, [show(label["leads"][key][lead]) for label in labels]) for lead in LEADS))


def _timing(labels: list[Record]) -> Iterable[str]:
    yield _table(
        "Probability after rearranging the beats",
        (
            (
                name.replace("_rr", ", original RR"),
                [_shown(label["sequence"][name]["score"]) for label in labels],
            )
            for name in labels[0]["sequence"]
        ),
    )
    for name, sweep in labels[0]["sweeps"].items():
        if sweep["recorded"] is None:
            yield f"{sweep['title']}: not measurable, so not varied"
            continue
        yield _table(
            f"{sweep['title']} (recorded: {sweep['recorded']:.0f})",
            (
                (f"{points[0]['value']} {sweep['unit']}", [_shown(point["score"]) for point in points])
                for points in zip(*(label["sweeps"][name]["points"] for label in labels), strict=True)
            ),
        )


def _attribution(label: Record) -> str:
    *references, randomised = label["attribution"].values()
    items = []
    for found in references:
        lifts = {region: lift["ensemble"] for region, lift in found["lift"].items()}
        shown = ", ".join(f"{region} {lift:.2f}" for region, lift in lifts.items() if lift is not None)
        items.append(f"{found['caption']} Lift (1 is the average node): {shown or 'no region delineated'}.")
    return _bullets(f"Attribution: {label['name']}", [*items, randomised["sentence"]])
