"""Open any model's file."""

from __future__ import annotations

from pathlib import Path

from lynx.model.checkpoint import load_checkpoint
from lynx.model.interface import Model


def load_model(path: str | Path | None = None) -> Model:
    """The shipped model, or the one at `path`. A file is read again only after it has changed."""
    return load_checkpoint(path)
