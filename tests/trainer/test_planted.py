"""A quick version of `lynx-train planted`, on simulated exams."""

import numpy as np
import pytest

from lynx.simulator import simulate
from trainer.planted.causes import CAUSES, Recording
from trainer.planted.trial import NETWORK, as_model, audit_calls, train


@pytest.fixture(scope="module")
def recordings():
    made = [simulate(heart_rate_bpm=55 + 2 * seed, fs=NETWORK.fs, seed=seed) for seed in range(16)]
    return [Recording(each.exam.signal, NETWORK.fs, each.marks_s) for each in made]


@pytest.mark.parametrize("name", ["t", "hum"])
def test_the_audit_names_what_a_network_was_trained_on(recordings, name):
    cause, seen = CAUSES[name], recordings[::2]
    outcomes = audit_calls(cause, as_model(train(cause, seen, seen, steps=80)), recordings[1::2], calls=2)
    assert [outcome.named for outcome in outcomes] == [True, True]
    assert all(bool(outcome.flags) == (cause.audit in ("rate", "nuisance")) for outcome in outcomes)


@pytest.mark.parametrize("name", CAUSES)
def test_planting_changes_a_copy_and_keeps_its_shape(recordings, name):
    before, rng = recordings[0].mv.copy(), np.random.default_rng(0)
    planted = np.array([CAUSES[name].positive(recordings[0], rng) for _ in range(3)])
    assert planted.shape[1:] == before.shape and np.isfinite(planted).all() and (planted != before).any()
    assert (recordings[0].mv == before).all()
