"""Which code made a file of weights."""

import subprocess
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]


def commit() -> str | None:
    """Ends in "-dirty" if tracked files had been changed. None for an installed package."""
    if not (CHECKOUT / ".git").exists():
        return None
    describe = ["git", "describe", "--always", "--dirty", "--abbrev=12", "--exclude=*"]
    try:
        return subprocess.run(describe, cwd=CHECKOUT, capture_output=True, text=True).stdout.strip() or None
    except FileNotFoundError:  # a container that only trains may have the checkout and no git
        return None
