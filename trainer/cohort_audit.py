"""Run the audits over a labelled data set and write their tables and figures to a folder."""

from __future__ import annotations

import argparse

from lynx.cohort import scoring
from lynx.cohort.audit import record as cohort
from lynx.cohort.audit.exams import AUDITS, choose, run_exams
from lynx.cohort.audit.figures import draw
from lynx.cohort.audit.tables import tabulate
from lynx.cohort.audit.verdicts import RESAMPLES
from lynx.cohort.markdown import markdown_table
from lynx.errors import LynxError
from lynx.support.files import replacing, require_writable
from trainer.arguments import add_cohort_arguments, natural

TEXT = "audit.md"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_cohort_arguments(parser, "audit", "LYNX")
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
    plan = scoring.plan(args.dataset, scoring.Scorer(args.model), args.folds)
    if not args.overwrite and any(
        (args.output / name).exists() for name in (cohort.FILE, TEXT, *cohort.FIGURES)
    ):
        raise LynxError(f"{args.output} already holds an audit; choose another --output, or add --overwrite.")
    require_writable(args.output)

    verdicts, refused = run_exams(plan, choose(plan, args.per_label), args.audits, args.workers)
    drawn = draw(verdicts, args.audits)
    cap = f"at most {args.per_label} in each cohort" if args.per_label else "all of each cohort"
    audit = cohort.CohortAudit(
        exams_name=plan.about.exams_name,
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
        tables=tabulate(verdicts, args.audits),
        figures=list(drawn),
    )
    for name in cohort.FIGURES if args.overwrite else ():  # or an earlier model's figure could stay
        (args.output / name).unlink(missing_ok=True)
    for name, figure in drawn.items():
        with replacing(args.output / name) as draft:
            figure.savefig(draft, format="png", dpi=130)
    images = [f"![{cohort.FIGURES[name]}]({name})" for name in drawn]
    head, *rest = map(_markdown, audit.tables)
    preamble = [f"# Audits of {audit.model_name} on {audit.exams_name}", *audit.cautions, audit.method, head]
    texts = {TEXT: "\n\n".join(preamble + images + rest), cohort.FILE: audit.model_dump_json(indent=1)}
    for name, text in texts.items():
        with replacing(args.output / name) as draft:
            draft.write_text(text + "\n", "utf-8")
    print(*preamble, f"Every table and figure is in {args.output}.", sep="\n\n")


def _markdown(table: cohort.Table) -> str:
    return f"## {table.title}\n\n{markdown_table(table.columns, table.texts())}\n\n{table.note}"
