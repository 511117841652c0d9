"""Weights files: safetensors, so nothing is unpickled, with versioned settings and a checksum."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import safetensors
import safetensors.torch
from torch import Tensor, nn

from lynx.errors import LynxError
from lynx.support.files import replacing
from lynx.support.versions import require_readable

Built = TypeVar("Built", bound=nn.Module)


def write_weights(path: Path, kind: str, version: int, module: nn.Module, settings: dict[str, Any]) -> None:
    weights = {name: tensor.cpu().contiguous() for name, tensor in module.state_dict().items()}
    settings = {"format_version": version, **settings}
    text = json.dumps({**settings, "sha256": _checksum(weights, settings)})
    with replacing(path) as draft:
        draft.write_bytes(safetensors.torch.save(weights, {kind: text}))


def read_weights(
    path: Path, kind: str, version: int, build: Callable[[dict[str, Any]], Built]
) -> tuple[Built, dict[str, Any]]:
    """The module that `build` makes from the file's settings, loaded and frozen, and those settings."""
    try:
        with safetensors.safe_open(path, "pt") as file:
            settings = json.loads((file.metadata() or {})[kind])
            require_readable(path.name, settings["format_version"], version)
            weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
        if settings.pop("sha256") != _checksum(weights, settings):
            raise LynxError(f"{path.name} is damaged: its content does not match its checksum.")
        module = build(settings)
        module.eval().requires_grad_(False).load_state_dict(weights)
    except (safetensors.SafetensorError, OSError, KeyError, TypeError, ValueError, RuntimeError) as error:
        name = kind.replace("_", " ").replace("lynx", "LYNX")
        raise LynxError(f"{path.name} is not a {name}, or it is damaged.") from error
    return module, settings


def _checksum(weights: Mapping[str, Tensor], settings: dict[str, Any]) -> str:
    digest = hashlib.sha256(json.dumps(settings, sort_keys=True).encode())
    for name in sorted(weights):
        digest.update(name.encode() + weights[name].numpy().tobytes())
    return digest.hexdigest()
