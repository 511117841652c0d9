"""`lynx-train export`: a residual network's checkpoint as an ONNX file with its description."""

from __future__ import annotations

import argparse
import json
import logging
import warnings
from pathlib import Path

import onnx
import torch
from torch import nn

from lynx.errors import LynxError
from lynx.labels import LABELS
from lynx.model.checkpoint import is_resnet
from lynx.model.description import Description, as_toml, describe, require_description, write_description
from lynx.model.onnx_file import DESCRIPTION_KEY
from lynx.model.resnet import MeanOfSeeds, read_resnet
from lynx.support.files import replacing
from lynx.support.outputs import require_own

PRODUCER = "LYNX-ECG"
TRAINING_KEY = "lynx_training"  # of the metadata that holds the whole record: recipe, data, every epoch
SHOWN_IN_DESCRIPTION = ("commit", "taught", "train_exams", "data_sha256", "trained_folds", "validation_folds")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("checkpoint", type=Path, help="from `fit` with a resnet preset")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="NAME.toml", help="NAME.onnx is written beside it"
    )
    parser.add_argument("--name", help="shown beside the model's scores (default: NAME)")


def run(args: argparse.Namespace) -> None:
    if not args.checkpoint.is_file():
        raise LynxError(f"There is no checkpoint file at {args.checkpoint}.")
    if not is_resnet(args.checkpoint):
        raise LynxError(
            f"{args.checkpoint} is not a residual network's checkpoint; a graph model's needs no export."
        )
    networks, training = read_resnet(args.checkpoint)
    keys = networks[0].config.preparation.model_dump() | {"labels": LABELS, "name": args.name}
    keys["training"] = {key: training[key] for key in SHOWN_IN_DESCRIPTION if training.get(key) is not None}
    export(MeanOfSeeds(networks), describe(keys), args.output, {TRAINING_KEY: json.dumps(training)})
    print(f"Saved {args.output} and {args.output.with_suffix('.onnx').name}")


def export(network: nn.Module, description: Description, path: Path, metadata: dict[str, str]) -> None:
    """Write the description at `path`, and the network beside it with a free batch size."""
    require_description(path)
    onnx_path = path.with_suffix(".onnx")
    require_own(onnx_path, "an export of LYNX-ECG's", _is_own)
    description = description.model_copy(update={"onnx": onnx_path.name})
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it lists the libraries that it does not find
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # about torch's own insides
        program = torch.onnx.export(
            network.eval(),
            (torch.zeros(2, *description.shape),),
            input_names=["ecg"],
            output_names=["logits"],
            dynamic_shapes=({0: "exams"},),
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    for node in model.graph.node:
        del node.metadata_props[:]  # stack traces, with the paths of this machine
    model.producer_name = PRODUCER
    onnx.helper.set_model_props(model, metadata | {DESCRIPTION_KEY: as_toml(description)})
    with replacing(onnx_path) as draft:
        draft.write_bytes(model.SerializeToString())
    write_description(path, description)


def _is_own(path: Path) -> bool:
    with path.open("rb") as file:
        return PRODUCER.encode() in file.read(32)  # the second field of the file
