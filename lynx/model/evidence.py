"""A conduction call needs nodes that show it.

Left to itself, a network learns "block, unless I see a normal P wave or a narrow QRS", and then calls a
block wherever it sees nothing. So each node also votes for each conduction label, a beat's evidence is its
strongest votes, and a logit cannot rise above its evidence.
"""

import torch
from torch import Tensor, nn

from lynx.graph.batch import Batch

CONDUCTION_LABELS = 3  # the first of `LABELS`


def strongest(votes: Tensor, node_start: Tensor) -> Tensor:
    """(nodes, labels) -> (units, labels): a soft maximum over each beat."""
    odds = votes.float().clamp(-40, 40).exp()
    return torch.segment_reduce(odds, "sum", offsets=node_start, unsafe=True).log()


class Evidence(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.vote = nn.Linear(width, CONDUCTION_LABELS)
        nn.init.constant_(self.vote.bias, -4.0)

    def forward(self, votes: Tensor, batch: Batch) -> Tensor:
        """(exams x 12, 3): the mean over each lead's beats."""
        beats = strongest(votes, batch.node_start)
        leads = beats.new_zeros(batch.present.numel(), CONDUCTION_LABELS)
        return leads.scatter_reduce(
            0, batch.slot[:, None].expand_as(beats), beats, "mean", include_self=False
        )

    def limit(self, logits: Tensor, evidence: Tensor) -> Tensor:
        """A soft minimum of the two, for the conduction labels."""
        conduction, rhythm = logits.tensor_split([CONDUCTION_LABELS], -1)
        return torch.cat([-torch.logaddexp(-conduction, -evidence), rhythm], -1)
