"""A run's folder belongs to one recipe and one set of exams, also when an earlier release began it."""

from __future__ import annotations

import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from lynx.errors import LynxError
from lynx.model.resnet import ResNetConfig
from lynx.support.files import discard_drafts, replacing
from lynx.support.outputs import require_own

IDENTITY_FILE, MODEL_FILE = "run.json", "model.safetensors"


def begun_earlier(folder: Path) -> bool:
    """By 0.2 or before, whose `compact` preset and shipped model were others."""
    stored = _stored(folder)
    return bool(stored) and "definitions" not in stored["recipe"]


def claim(folder: Path, identity: dict[str, Any]) -> None:
    path, text = folder / IDENTITY_FILE, json.dumps(identity, indent=1)
    if not path.exists():
        require_own(folder / MODEL_FILE, "this run's model", lambda _: False)
    elif _spelt_out(_stored(folder)) != _spelt_out(json.loads(text)):
        raise LynxError(
            f"{folder} holds a run with other data or settings (see {path.name}); choose another folder."
        )
    discard_drafts(folder, {path.name, MODEL_FILE})
    if not path.exists():
        with replacing(path) as draft:
            draft.write_text(text)


def _stored(folder: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError, KeyError, TypeError):
        stored = json.loads((folder / IDENTITY_FILE).read_bytes())
        return stored | {"recipe": dict(stored["recipe"])}
    return {}


def _spelt_out(identity: dict[str, Any]) -> dict[str, Any]:
    """With the fields that earlier releases did not write."""
    recipe = {"definitions": False} | identity.get("recipe", {})
    network = recipe.get("network") or json.loads(json.dumps(asdict(ResNetConfig())))
    return identity | {"recipe": recipe | {"network": {"node_width": None} | network}}
