"""Where the shipped weights and fonts are: beside the package, in a checkout and in a wheel alike."""

import hashlib
from functools import cache
from pathlib import Path

ASSETS = Path(__file__).resolve().parents[2] / "assets"


@cache
def sha256_of(asset: Path) -> str:
    return hashlib.sha256(asset.read_bytes()).hexdigest()
