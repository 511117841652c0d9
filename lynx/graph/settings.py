"""How a recording becomes nodes. A store and a checkpoint each carry the settings that made them."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Preprocessing:
    filter: Literal["tapered", "paper"] = "tapered"
    beats: Literal["shared", "per_lead"] = "shared"
    smooth_extrema: bool = False  # the paper low-passes each beat once more to locate its extrema
    nodes: Literal["turning", "uniform", "all"] = "turning"


PREPROCESSING = {
    "compact": Preprocessing(),
    "paper": Preprocessing(filter="paper", beats="per_lead", smooth_extrema=True),
}
