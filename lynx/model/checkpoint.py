"""Checkpoints: one safetensors file holding every seed's weights, with the settings in its metadata."""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path

import safetensors
import safetensors.torch
from torch import nn

from lynx.assets import ASSETS
from lynx.errors import LynxError
from lynx.exam import LABELS
from lynx.files import replacing
from lynx.graph.settings import Preprocessing
from lynx.model.config import NetworkConfig
from lynx.model.ensemble import Model
from lynx.model.network import Network

FORMAT_VERSION = 1
METADATA_KEY = "lynx_checkpoint"
SHIPPED = ASSETS / "lynx-ecg.safetensors"


def save_model(model: Model, path: Path) -> None:
    settings = {
        "format_version": FORMAT_VERSION,
        "labels": LABELS,
        "seeds": len(model.networks),
        "network": asdict(model.config),
        "preprocessing": asdict(model.preprocessing),
        "node_medians": model.node_medians,
        "training": model.training,
    }
    weights = {name: tensor.cpu() for name, tensor in nn.ModuleList(model.networks).state_dict().items()}
    with replacing(path) as draft:
        draft.write_bytes(safetensors.torch.save(weights, {METADATA_KEY: json.dumps(settings)}))


def load_model(path: str | Path | None = None) -> Model:
    """The shipped model, or the checkpoint at `path`. A file is read again only after it has changed."""
    path = SHIPPED if path is None else Path(path).expanduser()
    if not path.is_file():
        raise LynxError(f"There is no checkpoint file at {path}.")
    status = path.stat()
    return _load(path.resolve(), status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=8)
def _load(path: Path, _modified_ns: int, _size: int) -> Model:
    try:
        with safetensors.safe_open(path, "pt") as file:
            settings = json.loads((file.metadata() or {})[METADATA_KEY])
        if settings["format_version"] > FORMAT_VERSION:
            raise LynxError(f"{path.name} was saved by a newer LYNX-ECG; upgrade to open it.")
        content = path.read_bytes()
        weights = safetensors.torch.load(content)
        if not all(tensor.isfinite().all() for tensor in weights.values()):
            raise LynxError(f"{path.name} holds weights that are not finite numbers.")
        networks = [Network(NetworkConfig(**settings["network"])) for _ in range(settings["seeds"])]
        nn.ModuleList(networks).eval().requires_grad_(False).load_state_dict(weights)
        return Model(
            tuple(networks),
            Preprocessing(**settings["preprocessing"]),
            tuple(settings["node_medians"]),
            settings["training"],
            name=path.stem,
            sha256=hashlib.sha256(content).hexdigest(),
        )
    except (safetensors.SafetensorError, OSError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise LynxError(f"{path.name} is not a LYNX checkpoint, or it is damaged.") from error
