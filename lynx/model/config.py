"""The network's settings. The paper's network, ours and the design comparisons differ only in these."""

from dataclasses import dataclass
from typing import Literal

from lynx.errors import LynxError


@dataclass(frozen=True)
class NetworkConfig:
    width: int = 48
    hidden: int = 64  # inside each GINE layer's MLP
    gate: int = 64  # inside the two attention gates and the head
    beat_layers: int = 3
    lead_layers: int = 2
    heads: int = 4
    # "paper": raw amplitude and normalised time, mean readout. "compact": the encodings of
    # `lynx.model.features`, the lead's identity on every node, RR intervals, mean and max readout.
    features: Literal["compact", "paper"] = "compact"
    evidence: bool = True  # see `lynx.model.evidence`
    topology: Literal["visibility", "chain"] = "visibility"
    edge_attributes: bool = True
    bidirectional: bool = False
    dropout: float = 0.0
    head_dropout: float = 0.0

    def __post_init__(self) -> None:
        if min(self.width, self.hidden, self.gate, self.heads) < 1 or self.width % self.heads:
            raise LynxError(f"Sizes must be positive, and width a multiple of heads ({self.heads}).")
        if self.evidence and self.features != "compact":
            raise LynxError("evidence needs the time from R, which only features=compact gives.")

    @property
    def node_time(self) -> Literal["from_r", "normalised"]:
        return "from_r" if self.features == "compact" else "normalised"


NETWORKS = {
    "compact": NetworkConfig(),
    "paper": NetworkConfig(
        width=128, hidden=256, features="paper", evidence=False, dropout=0.012, head_dropout=0.118
    ),
}
