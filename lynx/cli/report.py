"""`lynx report` and `lynx verify`."""

import json
from argparse import Namespace
from pathlib import Path

from lynx.cli.arguments import (
    Commands,
    add_command,
    add_model,
    add_reading,
    reading_options,
)
from lynx.cli.loading import open_case, read_exam
from lynx.cli.messages import lines, printable
from lynx.errors import LynxError
from lynx.readers import Source


def add_commands(commands: Commands) -> None:
    command = add_command(
        commands, "report", "write one exam's audit as a PDF, with its JSON twin beside it", report
    )
    command.add_argument("path", metavar="PATH", help="an ECG file")
    command.add_argument(
        "-o", "--output", type=Path, required=True, metavar="OUT.pdf", help="the PDF to write"
    )
    command.add_argument("--paper", choices=["A4", "Letter"], default="A4", help="default: %(default)s")
    add_model(command)
    add_reading(command)

    command = add_command(commands, "verify", "recompute a report and tell whether it was altered", verify)
    command.add_argument(
        "report", type=Path, metavar="REPORT", help="its PDF, its JSON twin, or an exported ZIP"
    )
    command.add_argument(
        "--exam", dest="path", metavar="PATH", help="also check that it is about this ECG file"
    )
    command.add_argument("--json", action="store_true", help="one JSON line per report")
    add_model(command)
    add_reading(command)


def report(args: Namespace) -> bool:
    pdf: Path = args.output
    if pdf.suffix.casefold() != ".pdf" or pdf.is_dir():
        raise LynxError(f"The output must be a file whose name ends in .pdf; got {pdf}.")
    inputs = [*Source(args.path).files(), *filter(None, [args.model])]
    for output in (pdf, pdf.with_suffix(".json")):
        if output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
            raise LynxError(f"{output} is an input of this report; choose another name for the output.")
    case = open_case(args)
    from lynx.report import build

    twin = build(case, paper=args.paper).save(pdf)
    print(printable(f"Wrote {pdf} and {twin}, on {case.exam.window}."))
    if case.refusal:
        print(f"The report has no scores. {case.refusal}")
    return True


def verify(args: Namespace) -> bool:
    from lynx.report import verify_all

    # Given only a path, the check reads it at the report's own window.
    exam = read_exam(args) if args.path and any(reading_options(args).values()) else args.path
    results = verify_all(args.report, exam=exam, model=args.model)
    for name, result in results.items():
        print(
            json.dumps({"file": name} | result.to_dict())
            if args.json
            else f"{printable(name)}\n{lines(result)}"
        )
    return all(result.ok for result in results.values())
