"""The optimizers of a recipe, and its learning rate as training goes on."""

from torch import nn, optim

from trainer.recipes import Recipe

WARM_UP_SHARE = 0.03
MUON_LEAST_SIDE = 16


def make_optimizers(module: nn.Module, recipe: Recipe) -> list[optim.Optimizer]:
    """Muon takes the hidden matrices; AdamW takes the rest, as Muon's authors advise."""
    rate, decay = recipe.learning_rate, recipe.weight_decay
    if recipe.optimizer == "adamw":
        return [optim.AdamW(module.parameters(), rate, weight_decay=decay, fused=True)]
    hidden = {p: None for p in module.parameters() if p.ndim == 2 and min(p.shape) >= MUON_LEAST_SIDE}
    return [
        optim.Muon(hidden.keys(), rate, weight_decay=decay, adjust_lr_fn="match_rms_adamw"),
        optim.AdamW([p for p in module.parameters() if p not in hidden], rate, weight_decay=0, fused=True),
    ]


def learning_rate(recipe: Recipe, done_share: float, plateaus: int) -> float:
    if recipe.schedule == "plateau":
        return recipe.learning_rate * recipe.plateau_factor**plateaus
    return recipe.learning_rate * min(done_share / WARM_UP_SHARE, (1 - done_share) / (1 - WARM_UP_SHARE))
