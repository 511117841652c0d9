"""`lynx score` and `lynx audit`."""

import json
from argparse import Namespace

from lynx.cli.arguments import (
    Commands,
    add_command,
    add_model,
    add_probe,
    add_reading,
    positive,
)
from lynx.cli.loading import open_case
from lynx.cli.messages import failure, lines
from lynx.errors import LynxError


def add_commands(commands: Commands) -> None:
    command = add_command(commands, "score", "score exams; a bad file does not stop the rest", score)
    command.add_argument("paths", nargs="+", metavar="PATH", help="ECG files, folders or ZIP archives")
    command.add_argument("--json", action="store_true", help="one JSON line per exam, instead of a table")
    command.add_argument(
        "--workers", type=positive, metavar="N", help="processes to use (default: all cores)"
    )
    add_model(command)
    add_reading(command)
    add_probe(command)

    command = add_command(commands, "audit", "test one exam's calls, and say whether each holds up", audit)
    command.add_argument("path", metavar="PATH", help="an ECG file")
    command.add_argument("--json", action="store_true", help="every number, as JSON")
    command.add_argument("--full", action="store_true", help="every test for every label, with its table")
    command.add_argument(
        "--all-labels",
        action="store_true",
        help="as --full, and attribute every label, not only those that matter",
    )
    add_model(command)
    add_reading(command)


def score(args: Namespace) -> bool:
    from lynx.cli.score import score_all

    return score_all(args)


def audit(args: Namespace) -> bool:
    from lynx.cli import tables
    from lynx.cli.score import Result, model_free

    said: Result = {}  # an exam that cannot be scored may be one that needs a doctor at once
    try:
        case = open_case(args)
        said = model_free(case)
        result = case.audit(case.labels if args.all_labels else None, full=args.full or args.all_labels)
    except LynxError as error:
        if args.json:
            print(json.dumps({"file": args.path, **said, "error": failure(error)}))
            return False
        for line in tables.model_free(said):
            print(line)
        raise
    print(json.dumps({"file": args.path} | result.to_dict()) if args.json else lines(result))
    return True
