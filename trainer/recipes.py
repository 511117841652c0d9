"""Training recipes. One loop runs them all."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field, replace
from typing import Literal

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt, TypeAdapter, ValidationError

from lynx.errors import LynxError
from lynx.model.config import NETWORKS, NetworkConfig
from lynx.model.resnet import ResNetConfig


@dataclass(frozen=True)
class Recipe:
    """A run that lacks a field was begun before it, so each default is what such a run had."""

    network: NetworkConfig | ResNetConfig = field(default_factory=NetworkConfig)
    labels: Literal["harmonised", "strict"] = "harmonised"
    definitions: bool = False  # the measured PR and QRS decide the conduction labels; see trainer.targets
    # Where a source's own label disagrees, the target leans this far its way: 55/min is then no call,
    # but nearer to one than 75/min.
    strict_share: NonNegativeFloat = 0.2
    validation_share: NonNegativeFloat = 0.02  # of the patients, in data sets that have no folds

    epochs: PositiveInt = 6
    batch_size: PositiveInt = 48  # over all processes
    negatives_per_epoch: NonNegativeInt | None = None  # label-free exams, redrawn each epoch; None takes all
    positive_repeats: PositiveInt = 2  # how often an epoch holds each real exam that has a label
    exams_per_epoch: PositiveInt | None = None  # a cap, for runs at an equal budget
    augmented: bool = True  # use the store's altered copies
    crop: bool = True  # each step sees only some leads and beats of each exam, at a random gain
    auxiliary_weight: NonNegativeFloat = 0.3  # of the losses on measurements and other statements
    single_lead_weight: NonNegativeFloat = 0.3  # of the loss on each lead scored alone

    optimizer: Literal["muon", "adamw"] = "muon"
    learning_rate: NonNegativeFloat = 6e-3
    weight_decay: NonNegativeFloat = 0.02
    clip_norm: NonNegativeFloat = 1.0
    schedule: Literal["decay", "plateau"] = "decay"  # warm up, then fall linearly to zero; or cut on plateaus
    plateau_factor: NonNegativeFloat = 0.1
    plateau_epochs: PositiveInt = 7
    select: Literal["last", "f1", "loss"] = "last"  # which epoch's weights are kept
    patience: PositiveInt | None = None  # stop after this many epochs without a better one
    calibrate: bool = True  # fit each label's logit to the validation split's prevalence


_PLAIN = Recipe(
    labels="strict",
    positive_repeats=1,
    augmented=False,
    crop=False,
    auxiliary_weight=0.0,
    single_lead_weight=0.0,
    optimizer="adamw",
    schedule="plateau",
    calibrate=False,
)
PRESETS = {
    "compact": Recipe(network=NETWORKS["compact"], definitions=True, epochs=9, weight_decay=0.05),
    # Supplementary Table 15. The paper does not name its optimizer or the plateau's length.
    "paper": replace(
        _PLAIN,
        network=NETWORKS["paper"],
        epochs=40,
        batch_size=128,
        negatives_per_epoch=220_514,
        learning_rate=1.36e-3,
        weight_decay=7.52e-4,
        clip_norm=1.523,
        plateau_factor=0.589,
        plateau_epochs=5,
        select="f1",
        patience=15,
    ),
    "resnet": replace(
        _PLAIN,
        network=ResNetConfig(),
        epochs=50,
        batch_size=64,
        learning_rate=1e-3,
        weight_decay=0.0,
        clip_norm=1e9,
        select="loss",
    ),
    # The same layers for a CPU and for PTB-XL's 100 Hz files. Only the recipe's plain parts are used.
    "resnet100": Recipe(
        network=ResNetConfig(
            fs=100,
            samples=1024,
            highpass_hz=0.5,
            lowpass_hz=40.0,
            kernel=9,
            subsampling=(4, 4, 2, 2),
            dropout=0.0,
            pooled=True,
        ),
        epochs=8,  # on PTB-XL, the validation loss rises again after about that many
        batch_size=64,
        positive_repeats=1,
        augmented=False,
        auxiliary_weight=1.0,
        single_lead_weight=0.0,
        learning_rate=3e-3,
        weight_decay=0.1,
    ),
    "finetune": Recipe(epochs=5, batch_size=32, learning_rate=5e-4, validation_share=0.2, positive_repeats=1),
}
EARLIER_PRESETS = {"compact": Recipe()}  # with which the runs of 0.2 and before go on


def with_settings(recipe: Recipe, settings: list[str]) -> Recipe:
    """Apply NAME=VALUE pairs, each naming a field of the recipe or of its network."""
    values = asdict(recipe)
    network = values.pop("network")
    for setting in settings:
        name, _, text = setting.partition("=")
        if name not in values | network:
            raise LynxError(f"--set takes one of {', '.join(values | network)}; got {name!r}.")
        group = values if name in values else network
        several = isinstance(group[name], tuple | list)
        group[name] = None if text.lower() == "none" else text.split(",") if several else text
    try:
        values["network"] = TypeAdapter(type(recipe.network)).validate_python(network)
        return TypeAdapter(Recipe).validate_python(values)
    except ValidationError as error:
        first = error.errors()[0]
        raise LynxError(f"--set {first['loc'][0]}={first['input']}: {first['msg']}.") from error


def teaching(recipe: Recipe, copies: int, defined: bool) -> list[str]:
    """What a model was shown besides exams and their labels, so that nobody takes it for a discovery."""
    graph = isinstance(recipe.network, NetworkConfig)
    lessons = {
        "harmonised labels, whose SB and ST rest on the measured rate": recipe.labels == "harmonised",
        "conduction labels that follow the measured PR and QRS": defined,
        "copies with another rate, PR, QRS or rhythm, with other electrodes or noise, or simulated": copies,
        "exams with leads left out, cropped, at a random gain": recipe.crop,
        "exams shifted in time, and with white noise": recipe.crop and not graph,
        "the source's other statements": recipe.auxiliary_weight,
        "the measured rate, PR and QRS": recipe.auxiliary_weight and graph,
        "each lead scored alone": recipe.single_lead_weight and graph,
        "the region in which each conduction label's evidence lies": getattr(
            recipe.network, "evidence", False
        ),
    }
    return [lesson for lesson, given in lessons.items() if given]
