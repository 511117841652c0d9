"""The commands for the owner of a review store."""

from __future__ import annotations

import json
import sys
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lynx.cli.arguments import Commands, add_command
from lynx.cli.loading import loading
from lynx.cli.messages import printable
from lynx.errors import LynxError
from lynx.table import Table

if TYPE_CHECKING:
    from lynx.review.view import SessionView

SESSION_HELP = "a session's id, as `lynx sessions` lists it"


def add_commands(commands: Commands) -> None:
    command = add_command(commands, "sessions", "list the review sessions, or one's exams", sessions)
    command.add_argument(
        "id", nargs="?", metavar="ID", help=f"{SESSION_HELP}: write the file behind each study code, as CSV"
    )
    command.add_argument("--json", action="store_true", help="write one JSON object a line")

    command = add_command(commands, "export", "write a review session's reads and reports to a ZIP", export)
    command.add_argument("id", metavar="ID", help=SESSION_HELP)
    command.add_argument("-o", "--output", type=Path, required=True, metavar="OUT.zip")
    command.add_argument(
        "--model",
        type=Path,
        metavar="FILE",
        help="a checkpoint or a .toml description (default: the session's)",
    )
    command.add_argument("--file-names", action="store_true", help="give file names beside the study codes")
    command.add_argument("--full", action="store_true", help="add the appendix of audits to each report")
    command.add_argument("--paper", choices=["A4", "Letter"], default="A4", help="default: %(default)s")
    command.add_argument("--workers", type=int, metavar="N", help="default: every core")

    command = add_command(commands, "backup", "copy all review sessions to one file", backup)
    command.add_argument("file", type=Path, metavar="FILE", help="a new file, or a folder to put one in")
    command = add_command(
        commands, "restore", "add a backup's review sessions to those that are here", restore
    )
    command.add_argument("file", type=Path, metavar="FILE", help="a file that `lynx backup` wrote")


def sessions(args: Namespace) -> bool:
    from lynx.review import export

    rows = _exams(_view(args.id)) if args.id else [_facts(view) for view in _views()]
    if args.json:
        sys.stdout.writelines(f"{json.dumps(row)}\n" for row in rows)
    elif args.id:
        sys.stdout.buffer.write(export.table(list(rows[0]), (row.values() for row in rows)))
    elif rows:
        shown = ("id", "made", "exams", "signed", "to_adjudicate", "urgent", "readers", "model", "name")
        cells = [[printable(str(row[column])) for column in shown] for row in rows]
        print(Table("", [column.replace("_", " ").capitalize() for column in shown], cells))
    else:
        print("There is no review session yet; the dashboard's Sessions page makes one.")
    return True


def export(args: Namespace) -> bool:
    from tqdm import tqdm

    from lynx.support.files import discard_drafts, replacing, require_writable
    from lynx.support.outputs import require_own, zip_with

    if args.workers is not None and args.workers < 1:
        raise LynxError("--workers must be 1 or more.")
    view = _view(args.id)
    require_own(args.output, "a session's export", zip_with("session.json", "reads.csv"))
    require_writable(args.output.parent)
    if not (args.model or view.session.model.file.exists()):
        was = view.session.model.file
        raise LynxError(f"This session's model is no longer at {was}; give its new place with --model.")

    with loading():
        from lynx.report.session_export import Options, SessionExport
        from lynx.support.workers import use_one_thread

    use_one_thread()
    options = Options(args.model or view.session.model.file, args.file_names, args.full, args.paper)
    made = SessionExport(view, options)
    total, done = len(made.signed), len(made.signed) - len(made.missing())
    if done:
        print(f"Printed earlier: {done:,} of {total:,} reports.", file=sys.stderr)
    for _ in tqdm(
        made.print_reports(args.workers), "Reports", total, initial=done, unit="report", disable=None
    ):
        pass
    discard_drafts(args.output.parent, {args.output.name})
    with replacing(args.output) as draft:
        made.write(draft)
    made.discard_reports()
    print(f"Wrote {printable(str(args.output))}, with reads.csv and {total:,} report{'s' * (total > 1)}.")
    return True


def backup(args: Namespace) -> bool:
    from lynx import review

    print(review.backup(args.file))
    return True


def restore(args: Namespace) -> bool:
    from lynx import review

    print(review.restore(args.file))
    return True


def _views() -> list[SessionView]:
    from lynx.review.view import owner_views

    return owner_views()


def _view(session_id: str) -> SessionView:
    for view in _views():
        if view.session.id == session_id:
            return view
    raise LynxError(f"There is no session {printable(session_id)}; `lynx sessions` lists their ids.")


def _facts(view: SessionView) -> dict[str, Any]:
    from lynx.review.worklist import is_urgent

    session, exams = view.session, view.worklist()
    return {
        "id": session.id,
        "name": session.name,
        "made": session.created_at[:10],
        "maker": session.maker.name,
        "blind": session.blind,
        "model": session.model.name or "any",
        "labels": list(session.labels),
        "exams": len(exams),
        "signed": sum(exam.signed for exam in exams),
        "to_adjudicate": sum(exam.needs_adjudication for exam in exams),
        "urgent": sum(map(is_urgent, exams)),
        "readers": len({review.reader for exam in exams for review in exam.readings}),
    }


def _exams(view: SessionView) -> list[dict[str, Any]]:
    return [
        {
            "exam": item.number,
            "code": item.code,
            "file": item.name,
            "from": item.place,
            "problem": item.problem,
        }
        for item in view.store.items(view.session.id)
    ]
