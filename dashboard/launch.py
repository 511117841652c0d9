"""`lynx-dashboard`: start the dashboard from an installed package."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from lynx.model.shipped import SHIPPED_MODELS

# What the app was started with; startup.py fills it in.
arguments = argparse.Namespace(paths=[], model=None)


def existing(text: str) -> Path:
    path = Path(text).expanduser().resolve()
    if not path.exists():
        raise argparse.ArgumentTypeError(f"{text} does not exist")
    return path


def command_line() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="lynx-dashboard", description="Read and audit ECGs in the browser.")
    parser.add_argument("paths", nargs="*", type=existing, metavar="PATH", help="exams, folders or ZIPs")
    parser.add_argument(
        "--model",
        type=lambda text: SHIPPED_MODELS.get(text) or existing(text),
        help=f"a model's .toml file, a checkpoint, or a shipped model: {', '.join(SHIPPED_MODELS)}",
    )
    parser.add_argument("--port", type=int, help="default: the first free one from 8501")
    return parser


def main() -> None:
    given = command_line().parse_args()
    from streamlit.web import cli  # after parsing, so that --help answers at once

    options = [] if given.port is None else [f"--server.port={given.port}"]
    cli.main(["run", str(Path(__file__).with_name("app.py")), *options, "--", *sys.argv[1:]], "streamlit")


if __name__ == "__main__":
    main()
