"""Where the shipped weights and fonts are: beside the package, in a checkout and in a wheel alike."""

from pathlib import Path

ASSETS = Path(__file__).resolve().parents[2] / "assets"
