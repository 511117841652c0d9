"""The network's settings. The paper's network, ours and the design comparisons differ only in these."""

from dataclasses import dataclass
from typing import Literal

from lynx.errors import LynxError


@dataclass(frozen=True)
class NetworkConfig:
    """A checkpoint that lacks a field was made before it, so each default is what such a network had."""

    width: int = 48
    node_width: int | None = None  # inside a beat, where nearly all the time goes; None is `width`
    hidden: int = 64  # inside each GINE layer's MLP
    gate: int = 64  # inside the two attention gates and the head
    beat_layers: int = 3
    lead_layers: int = 2
    heads: int = 4
    # "paper": raw amplitude and normalised time, mean readout. "compact": the encodings of
    # `lynx.model.features`, the lead's identity on every node, RR intervals, mean and max readout.
    # "cycle": also each node's time to the next beat, and the mean RR interval.
    features: Literal["cycle", "compact", "paper"] = "compact"
    evidence: bool = True  # see `lynx.model.evidence`
    topology: Literal["visibility", "chain"] = "visibility"
    edge_attributes: bool = True
    bidirectional: bool = False
    dropout: float = 0.0
    head_dropout: float = 0.0

    def __post_init__(self) -> None:
        if (
            min(self.width, self.node_channels, self.hidden, self.gate, self.heads) < 1
            or self.width % self.heads
        ):
            raise LynxError(f"Sizes must be positive, and width a multiple of heads ({self.heads}).")
        if self.features == "paper" and (self.evidence or self.node_channels != self.width):
            raise LynxError("features=paper allows neither evidence nor a node_width of its own.")

    @property
    def node_channels(self) -> int:
        return self.width if self.node_width is None else self.node_width

    @property
    def node_time(self) -> Literal["from_r", "normalised"]:
        return "normalised" if self.features == "paper" else "from_r"


NETWORKS = {
    "compact": NetworkConfig(width=64, node_width=32, beat_layers=2, features="cycle"),
    "paper": NetworkConfig(
        width=128, hidden=256, features="paper", evidence=False, dropout=0.012, head_dropout=0.118
    ),
}
