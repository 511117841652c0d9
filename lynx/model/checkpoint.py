"""Checkpoints: one file holding every seed's weights, the network's settings and the preprocessing."""

from __future__ import annotations

import hashlib
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any

import safetensors
from torch import nn

from lynx.errors import LynxError
from lynx.graph.settings import Preprocessing
from lynx.labels import Labels
from lynx.model.config import NetworkConfig
from lynx.model.ensemble import GraphModel
from lynx.model.interface import name_of
from lynx.model.network import Network
from lynx.model.shipped import DEFAULT_MODEL, SHIPPED_MODELS
from lynx.support.memory import keep_freed_blocks
from lynx.support.weights import read_weights, write_weights

FORMAT_VERSION = 2  # version 1 had neither `node_width` nor the "cycle" features
METADATA_KEY = "lynx_checkpoint"
RESNET_KEY = "resnet_checkpoint"
SHIPPED = SHIPPED_MODELS[DEFAULT_MODEL]


def save_model(model: GraphModel, path: Path) -> None:
    settings = {
        "labels": list(model.labels),
        "seeds": len(model.networks),
        "network": asdict(model.config),
        "preprocessing": asdict(model.preprocessing),
        "node_medians": model.node_medians,
        "training": model.training,
    }
    write_weights(path, METADATA_KEY, FORMAT_VERSION, nn.ModuleList(model.networks), settings)


def load_checkpoint(path: str | Path | None = None) -> GraphModel:
    """The shipped model, or the checkpoint at `path`. A file is read again only after it has changed."""
    path = SHIPPED if path is None else Path(path).expanduser()
    if not path.is_file():
        raise LynxError(f"There is no checkpoint file at {path}.")
    status = path.stat()
    return _load(path.resolve(), status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=8)
def _load(path: Path, _modified_ns: int, _size: int) -> GraphModel:
    keep_freed_blocks()
    networks, settings = read_weights(path, METADATA_KEY, FORMAT_VERSION, _untrained)
    return GraphModel(
        tuple(network for network in networks if isinstance(network, Network)),
        Preprocessing(**settings["preprocessing"]),
        tuple(settings["node_medians"]),
        with_validation_folds(settings["training"]),
        name=name_of(path),
        sha256=hashlib.sha256(path.read_bytes()).hexdigest(),
        labels=Labels(settings["labels"]),
        path=path,
    )


def is_resnet(path: Path) -> bool:
    try:
        with safetensors.safe_open(path, "pt") as file:
            return RESNET_KEY in (file.metadata() or {})
    except (safetensors.SafetensorError, OSError):
        return False


def with_validation_folds(training: dict[str, Any]) -> dict[str, Any]:
    """The first release did not record them, and by default took fold 9."""
    trained = training.get("trained_folds", {})
    assumed = {source: [9] for source, folds in trained.items() if folds and 9 not in folds}
    return {"validation_folds": assumed} | training if assumed else training


def _untrained(settings: dict[str, Any]) -> nn.ModuleList:
    config, outputs = NetworkConfig(**settings["network"]), len(settings["labels"])
    return nn.ModuleList(Network(config, outputs=outputs) for _ in range(settings["seeds"]))
