"""Every command but `score`. Each returns whether it succeeded, and imports only what it needs."""

from __future__ import annotations

import json
from argparse import Namespace
from pathlib import Path

import lynx
from lynx.cli.arguments import reading_options
from lynx.cli.loading import loading
from lynx.cli.messages import failure, printable
from lynx.errors import LynxError
from lynx.exam import LABELS, Exam
from lynx.readers import Source


def audit(args: Namespace) -> bool:
    try:
        result = _case(args).audit(attribute=LABELS if args.all_labels else None)
    except LynxError as error:
        if not args.json:
            raise
        print(json.dumps({"file": args.path, "error": failure(error)}))
        return False
    print(json.dumps({"file": args.path} | result.to_dict()) if args.json else _text(result))
    return True


def report(args: Namespace) -> bool:
    pdf: Path = args.output
    if pdf.suffix.casefold() != ".pdf" or pdf.is_dir():
        raise LynxError(f"The output must be a file whose name ends in .pdf; got {pdf}.")
    inputs = [*Source(args.path).files(), *filter(None, [args.model])]
    for output in (pdf, pdf.with_suffix(".json")):
        if output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
            raise LynxError(f"{output} is an input of this report; choose another name for the output.")
    case = _case(args)
    from lynx.report import build

    twin = build(case, paper=args.paper).save(pdf)
    print(printable(f"Wrote {pdf} and {twin}, on {case.exam.window}."))
    if case.refusal:
        print(f"The report has no scores. {case.refusal}")
    return True


def verify(args: Namespace) -> bool:
    from lynx.report import verify_all

    # Given only a path, the check reads it at the report's own window.
    exam = _exam(args) if args.path and any(reading_options(args).values()) else args.path
    results = verify_all(args.report, exam=exam, model=args.model)
    for name, result in results.items():
        print(
            json.dumps({"file": name} | result.to_dict())
            if args.json
            else f"{printable(name)}\n{_text(result)}"
        )
    return all(result.ok for result in results.values())


def backup(args: Namespace) -> bool:
    from lynx import review

    print(review.backup(args.file))
    return True


def restore(args: Namespace) -> bool:
    from lynx import review

    print(review.restore(args.file))
    return True


def _text(result: object) -> str:
    return "\n".join(map(printable, str(result).split("\n")))


def _case(args: Namespace) -> lynx.Case:
    with loading():
        exam = _exam(args)  # first, so that a bad file is refused before torch is loaded
        return lynx.analyze(exam, args.model)


def _exam(args: Namespace) -> Exam:
    return lynx.read(args.path, **reading_options(args))
