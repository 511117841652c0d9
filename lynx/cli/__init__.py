"""The `lynx` command. Parsing imports nothing heavy, so help and mistakes are answered at once."""

import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from lynx.cli.arguments import parser
from lynx.cli.messages import failure, printable
from lynx.errors import CannotScore, UnreadableFile

INTERRUPTED, PIPE_CLOSED = 130, 141  # as shells report SIGINT and SIGPIPE


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a file's name may fit no encoding
    args = parser().parse_args(argv)
    module = "lynx.cli.score" if args.command == "score" else "lynx.cli.commands"
    try:
        succeeded = getattr(import_module(module), args.command)(args)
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
