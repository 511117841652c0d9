"""The optimizers of a recipe, and its learning rate as training goes on."""

import torch
from torch import Tensor, nn, optim
from torch.nn.utils import parametrize

from trainer.recipes import Recipe

WARM_UP_SHARE = 0.03
MUON_LEAST_SIDE = 16


def make_optimizers(module: nn.Module, recipe: Recipe) -> list[optim.Optimizer]:
    """Muon takes the hidden matrices; AdamW takes the rest, as Muon's authors advise."""
    rate, decay = recipe.learning_rate, recipe.weight_decay
    hidden = {p: None for p in module.parameters() if p.ndim == 2 and min(p.shape) >= MUON_LEAST_SIDE}
    if recipe.optimizer == "adamw" or not hidden:
        return [optim.AdamW(module.parameters(), rate, weight_decay=decay, fused=True)]
    return [
        optim.Muon(hidden.keys(), rate, weight_decay=decay, adjust_lr_fn="match_rms_adamw"),
        optim.AdamW([p for p in module.parameters() if p not in hidden], rate, weight_decay=0, fused=True),
    ]


class _AsMatrix(nn.Module):
    """Keeps a convolution's weights as a matrix, the only shape that Muon takes."""

    def __init__(self, shape: torch.Size) -> None:
        super().__init__()
        self.shape = shape

    def forward(self, matrix: Tensor) -> Tensor:
        return matrix.view(self.shape)

    def right_inverse(self, weight: Tensor) -> Tensor:
        return weight.flatten(1)


def flatten_convolutions(network: nn.Module) -> None:
    for layer in [layer for layer in network.modules() if isinstance(layer, nn.Conv1d | nn.Conv2d)]:
        parametrize.register_parametrization(layer, "weight", _AsMatrix(layer.weight.shape))


def restore_convolutions(network: nn.Module) -> None:
    for layer in list(filter(parametrize.is_parametrized, network.modules())):
        parametrize.remove_parametrizations(layer, "weight")


def learning_rate(recipe: Recipe, done_share: float, plateaus: int) -> float:
    if recipe.schedule == "plateau":
        return recipe.learning_rate * recipe.plateau_factor**plateaus
    return recipe.learning_rate * min(done_share / WARM_UP_SHARE, (1 - done_share) / (1 - WARM_UP_SHARE))
