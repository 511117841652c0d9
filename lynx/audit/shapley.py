"""Shapley values: exact where every coalition has been scored, and otherwise from a sample of them."""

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


def sample_coalitions(players: int, pairs: int) -> np.ndarray:
    """(coalitions, players) bool: none, all, then pairs of a coalition and its complement.

    Each player alone comes first. The other `pairs` are drawn by the Shapley weight of their size.
    """
    rng = np.random.default_rng(0)  # seeded: a report must repeat
    sizes = np.arange(2, players - 1)
    weights = 1 / (sizes * (players - sizes))
    drawn = [rng.permutation(players) < size for size in rng.choice(sizes, pairs, p=weights / weights.sum())]
    firsts = np.array([np.zeros(players, bool), *np.eye(players, dtype=bool), *drawn])
    return np.stack([firsts, ~firsts], axis=1).reshape(-1, players)


def sampled_shapley(members: np.ndarray, worth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Values (..., players, outputs) from the worth (..., coalitions, outputs) of `sample_coalitions`, and
    their standard errors.

    They are the weighted least-squares fit that sums to the worth of all less that of none (Covert and Lee
    2021), which is exact unless three or more players interact. The errors leave out each drawn pair.
    """
    players, worth = members.shape[1], worth.astype(np.float64)
    total = worth[..., 1:2, :] - worth[..., :1, :]
    signs = members[2::2] - members[2::2].mean(1, keepdims=True)
    share = members[2::2].mean(1, keepdims=True) - 0.5
    excess = (worth[..., 2::2, :] - worth[..., 3::2, :]) / 2 - share * total
    sizes, drawn = np.arange(2, players - 1), len(signs) - players
    drawn_weight = (1 / (sizes * (players - sizes))).sum() / 2

    def fit(used: np.ndarray) -> np.ndarray:
        weights = np.append(np.full(players, 1 / (players * (players - 1))), used * drawn_weight / used.sum())
        root = np.sqrt(weights)[:, None]
        return np.linalg.pinv(root * signs) @ (root * excess) + total / players

    without_one = np.array([fit(used) for used in 1 - np.eye(drawn)])
    return fit(np.ones(drawn)), np.sqrt(drawn - 1) * without_one.std(0)
