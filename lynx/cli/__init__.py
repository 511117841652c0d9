"""The `lynx` command. Parsing imports nothing heavy, so help and mistakes are answered at once."""

import argparse
import io
import os
import sys
from collections.abc import Sequence

from lynx.cli import cohort, exam, report, review
from lynx.cli.messages import failure, printable
from lynx.errors import CannotScore, UnreadableFile

INTERRUPTED, PIPE_CLOSED = 130, 141  # as shells report SIGINT and SIGPIPE


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="lynx",
        description="Score a 12-lead ECG with our model or yours, and test why. For research use only.",
        epilog="`lynx COMMAND --help` lists a command's options. `lynx-dashboard` opens the viewer.",
    )
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for group in (exam, report, cohort, review):
        group.add_commands(commands)
    return top


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a file's name may fit no encoding
    args = parser().parse_args(argv)
    try:
        succeeded = args.run(args)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        _drop_output()
        return PIPE_CLOSED
    except Exception as error:
        about_file = isinstance(error, UnreadableFile | CannotScore) and getattr(args, "path", None)
        print(f"lynx: {f'{printable(args.path)}: ' if about_file else ''}{failure(error)}", file=sys.stderr)
        if isinstance(error, OSError) and not error.filename:  # the output itself, as on a full disk
            _drop_output()
        return 1
    return 0 if succeeded else 1


def _drop_output() -> None:
    """Python would otherwise fail again, and loudly, when it flushes the output at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
