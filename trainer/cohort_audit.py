"""Run the audits over a labelled data set and write their tables and figures to a folder."""

from __future__ import annotations

import argparse
from pathlib import Path

from lynx.cli.arguments import add_model
from lynx.cli.cohort import add_exams
from lynx.cli.messages import lines
from lynx.cohort import planning, scoring
from lynx.cohort.audit import record
from lynx.cohort.audit.exams import AUDITS, GRAPH_AUDITS, choose, run_exams
from lynx.cohort.audit.figures import draw
from lynx.cohort.audit.tables import tabulate
from lynx.cohort.audit.verdicts import RESAMPLES
from lynx.cohort.markdown import markdown
from lynx.errors import LynxError
from lynx.model.ensemble import GraphModel
from lynx.support.files import replacing, require_writable
from lynx.support.outputs import json_with, require_own
from trainer.arguments import add_output, natural

TEXT = "audit.md"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("dataset", type=Path, help="a data set's folder, or a manifest CSV")
    add_output(parser, "audit")
    add_model(parser)
    add_exams(parser)
    parser.add_argument(
        "--per-label",
        type=natural,
        default=300,
        metavar="N",
        help="at most N exams, drawn at random, in each cohort; 0 for all (default: %(default)s)",
    )
    parser.add_argument(
        "--audits",
        nargs="+",
        choices=AUDITS,
        default=AUDITS,
        help="default: all. The first table is always written; 'targets' alone does only what it needs",
    )


def run(args: argparse.Namespace) -> None:
    plan = planning.for_model(args.dataset, args.model, args.folds, args.fs)
    has_graph = isinstance(scoring.model_of(plan.about), GraphModel)
    audits = [name for name in args.audits if has_graph or name not in GRAPH_AUDITS]
    _require_free(args.output, args.overwrite)

    verdicts, refused = run_exams(plan, choose(plan, args.per_label), audits, args.workers)
    if not (tables := tabulate(verdicts, audits)):
        raise LynxError(
            "None of these audits applies to this model; try --audits regions sequence rate leads."
        )
    drawn = draw(verdicts, audits)
    cap = f"at most {args.per_label} in each cohort" if args.per_label else "all of each cohort"
    audit = record.CohortAudit(
        exams_name=plan.about.exams_name,
        exams_sha256=plan.about.exams_sha256,
        model_name=plan.about.model_name,
        model_sha256=plan.about.model_sha256,
        method=(
            f"{len(verdicts.patients):,} exams audited ({cap}, by the source's own labels) and "
            f"{len(refused)} refused. A verdict is one call on one exam and label, by the ensemble or by a "
            f"seed. In brackets: 95% intervals from {RESAMPLES:,} resamples of the patients, or Wilson's "
            "interval where those do not vary."
        ),
        cautions=plan.about.cautions,
        refused=refused,
        tables=tables,
        figures=list(drawn),
    )
    for name in record.FIGURES if args.overwrite else ():  # or an earlier model's figure could stay
        (args.output / name).unlink(missing_ok=True)
    for name, figure in drawn.items():
        with replacing(args.output / name) as draft:
            figure.savefig(draft, format="png", dpi=130)
    images = [f"![{record.FIGURES[name]}]({name})" for name in drawn]
    head, *rest = (markdown(table.worded()) for table in tables)
    preamble = [f"# Audits of {audit.model_name} on {audit.exams_name}", *audit.cautions, audit.method, head]
    texts = {TEXT: "\n\n".join(preamble + images + rest), record.FILE: audit.model_dump_json(indent=1)}
    for name, text in texts.items():
        with replacing(args.output / name) as draft:
            draft.write_text(text + "\n", "utf-8")
    print(lines("\n\n".join([*preamble, f"Every table and figure is in {args.output}."])))


def _require_free(folder: Path, overwrite: bool) -> None:
    if (folder / record.FILE).exists():
        require_own(folder / record.FILE, "a cohort audit", json_with("exams_name", "tables"))
        if not overwrite:
            raise LynxError(f"{folder} already holds an audit; choose another --output, or add --overwrite.")
    elif any((folder / name).exists() for name in (TEXT, *record.FIGURES)):
        raise LynxError(f"{folder} holds other results that would be replaced; choose another --output.")
    require_writable(folder)
