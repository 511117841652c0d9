"""Which exams train and which validate, what an epoch holds, and how much of an exam a step sees."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lynx.errors import LynxError
from lynx.exam import LEADS
from lynx.graph.nodes import Nodes
from trainer.recipes import Recipe
from trainer.store import NO_FOLD

CROP_LEADS = (3, 4, 4, 5, 6, 8)
CROP_UNITS = 22  # shared among the leads; each gets its own run of beats, so together they span the rhythm
LOG_GAIN_SD = 0.12


class Split(NamedTuple):
    train: np.ndarray  # rows of the store
    validation: np.ndarray


def split(
    table: np.ndarray, recipe: Recipe, train_folds: Collection[int], validation_folds: Collection[int]
) -> Split:
    """By fold where there is one, else by a hash of the patient. Other folds are held out.

    A patient with exams on both sides stays only on the side that is further from training.
    """
    patient, unfolded = table["patient"], table["fold"] == NO_FOLD
    hashed_out = patient % 10_000 < recipe.validation_share * 10_000
    validation = np.isin(table["fold"], list(validation_folds)) | (unfolded & hashed_out)
    train = np.isin(table["fold"], list(train_folds)) | (unfolded & ~hashed_out)
    held_out = np.isin(patient, patient[~train & ~validation])
    train &= ~held_out & ~np.isin(patient, patient[validation]) & (recipe.augmented | ~table["augmented"])
    validation &= ~held_out & ~table["augmented"]
    for name, rows in (("training", train), ("validation", validation)):
        if not rows.any():
            raise LynxError(f"No exam falls in the {name} split; check the folds and validation_share.")
    return Split(np.flatnonzero(train), np.flatnonzero(validation))


def epoch_rows(table: np.ndarray, train: np.ndarray, recipe: Recipe, seed: int, epoch: int) -> np.ndarray:
    """A function of its arguments alone, so that every process and every resumed run agree on it."""
    rng = np.random.default_rng([seed, epoch])
    positive = (table[recipe.labels][train] == 1).any(axis=1)
    negatives = rng.permutation(train[~positive])[: recipe.negatives_per_epoch]
    repeats = np.repeat(train[positive & ~table["augmented"][train]], recipe.positive_repeats - 1)
    return rng.permutation(np.concatenate([train[positive], repeats, negatives]))[: recipe.exams_per_epoch]


def crop(nodes: Nodes, rng: np.random.Generator) -> Nodes:
    """A fifth of the work for most of the lesson; it also teaches the model to do with few leads."""
    counts = np.bincount(nodes.lead, minlength=len(LEADS))
    leads = rng.permutation(np.flatnonzero(counts))[: CROP_LEADS[rng.integers(len(CROP_LEADS))]]
    lengths = np.minimum(counts[leads], round(CROP_UNITS / len(leads)))
    firsts = (np.cumsum(counts) - counts)[leads] + rng.integers(counts[leads] - lengths + 1)
    keep = np.zeros(len(nodes.units), bool)
    for first, length in zip(firsts, lengths, strict=True):
        keep[first : first + length] = True
    kept = nodes.select(keep)
    gain = np.exp(rng.normal(0, LOG_GAIN_SD, len(LEADS)) + rng.normal(0, LOG_GAIN_SD)).astype(np.float32)
    return replace(kept, amplitude=kept.amplitude * gain[kept.node_lead])
