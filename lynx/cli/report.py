"""`lynx report` and `lynx verify`."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

import lynx
from lynx.cli.arguments import Commands, add_command, add_model, add_reading, reading_options
from lynx.cli.loading import loading, read_exam
from lynx.cli.messages import lines, printable
from lynx.errors import LynxError


def add_commands(commands: Commands) -> None:
    command = add_command(
        commands, "report", "write one exam's audit as a PDF, and as JSON beside it", report
    )
    command.add_argument("path", metavar="PATH", help="an ECG file")
    command.add_argument(
        "-o", "--output", type=Path, required=True, metavar="OUT.pdf", help="the PDF to write"
    )
    command.add_argument("--full", action="store_true", help="run every audit, and add them as an appendix")
    command.add_argument(
        "--study-code", metavar="CODE", help="what to call the exam (default: a short hash of its signal)"
    )
    command.add_argument(
        "--file-name", action="store_true", help="print the file's name too, which may be the patient's"
    )
    command.add_argument("--paper", choices=["A4", "Letter"], default="A4", help="default: %(default)s")
    _add_models(command)
    add_reading(command)

    command = add_command(commands, "verify", "recompute a report and tell whether it was altered", verify)
    command.add_argument("report", type=Path, metavar="REPORT", help="its PDF, its JSON, or an exported ZIP")
    command.add_argument(
        "--exam", dest="path", metavar="PATH", help="also check that it is about this ECG file"
    )
    command.add_argument("--json", action="store_true", help="one JSON line per report")
    _add_models(command)
    add_reading(command)


def _add_models(command: ArgumentParser) -> None:
    add_model(command)
    command.add_argument("--second-model", type=Path, metavar="FILE", help="another model, beside the first")


def report(args: Namespace) -> bool:
    pdf: Path = args.output
    if pdf.suffix.casefold() != ".pdf" or pdf.is_dir():
        raise LynxError(f"The output must be a file whose name ends in .pdf; got {pdf}.")
    with loading():
        exam = read_exam(args)  # first, so that a bad file is refused before torch is loaded
        from lynx.audit.words import alert_lines
        from lynx.report.files import build, require_pair

        require_pair(pdf)
        case = lynx.analyze(exam, args.model)
        second = lynx.analyze(exam, args.second_model) if args.second_model else None
        options = {name: getattr(args, name) for name in ("paper", "full", "study_code", "file_name")}
        made = build(case, second=second, **options)
    print(printable(f"Wrote {pdf} and {made.save(pdf)}, on {case.exam.window}."))
    for line in alert_lines(made.content["alerts"]):
        print(line)
    if case.refusal:
        print(f"The report has no scores. {case.refusal}")
    return True


def verify(args: Namespace) -> bool:
    with loading():
        from lynx.report import verify_all

    # Given only a path, the check reads it at the report's own window.
    exam = read_exam(args) if args.path and any(reading_options(args).values()) else args.path
    results = verify_all(args.report, exam, args.model, args.second_model)
    for name, result in results.items():
        print(
            json.dumps({"file": name} | result.to_dict())
            if args.json
            else f"{printable(name)}\n{lines(result)}"
        )
    return all(result.ok for result in results.values())
