"""The commands for the owner of a review store."""

from argparse import Namespace
from pathlib import Path

from lynx.cli.arguments import (
    Commands,
    add_command,
)


def add_commands(commands: Commands) -> None:
    command = add_command(commands, "backup", "copy all review sessions to one file", backup)
    command.add_argument("file", type=Path, metavar="FILE", help="a new file, or a folder to put one in")
    command = add_command(
        commands, "restore", "add a backup's review sessions to those that are here", restore
    )
    command.add_argument("file", type=Path, metavar="FILE", help="a file that `lynx backup` wrote")


def backup(args: Namespace) -> bool:
    from lynx import review

    print(review.backup(args.file))
    return True


def restore(args: Namespace) -> bool:
    from lynx import review

    print(review.restore(args.file))
    return True
