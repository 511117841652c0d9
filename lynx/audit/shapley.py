"""Exact Shapley values of a game whose every coalition has been scored."""

from functools import cache
from math import comb

import numpy as np


@cache
def coalitions(players: int) -> np.ndarray:
    """(2 ** players, players) bool. Row k holds the players whose bits are set in k, so the last has all."""
    return (np.arange(2**players)[:, None] >> np.arange(players)) % 2 == 1


def shapley(worth: np.ndarray) -> np.ndarray:
    """(..., coalitions, outputs) -> (..., players, outputs), which sum to the last row less the first."""
    members = coalitions(worth.shape[-2].bit_length() - 1)
    players = members.shape[1]
    weight = np.array([1 / (players * comb(players - 1, others)) for others in range(players)])
    values = []
    for player in range(players):
        without = np.flatnonzero(~members[:, player])
        # Differences first, so that a player who changes nothing gets exactly zero.
        gain = worth[..., without + (1 << player), :].astype(np.float64) - worth[..., without, :]
        values.append(weight[members[without].sum(1)] @ gain)
    return np.stack(values, axis=-2)
