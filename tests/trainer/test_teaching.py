"""What the graph model is shown: remade rhythms, altered copies, and targets that follow the definitions."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from lynx.datasets import Entry
from lynx.datasets.statements import stated_labels
from lynx.exam import Exam
from lynx.simulator import simulate
from lynx.waves.delineation import delineate
from lynx.waves.filter import FS
from lynx.waves.prepare import prepare
from lynx.waves.tracing import Tracing
from trainer import store
from trainer.augment import altered_copy
from trainer.auxiliary import statement_bits
from trainer.lesson import Lesson
from trainer.recipes import PRESETS
from trainer.rhythms import remake
from trainer.targets import AF, AV_BLOCK, LBBB, RBBB, SB, ST, soft_labels, truth


@cache
def lesson(*codes, report="", conduction="normal"):
    exam, codes = simulate(conduction=conduction, seed=5).exam, frozenset(codes)
    entry = Entry("x:1", "x:1", stated_labels(codes), lambda: exam, "ptbxl", codes=codes, report=report)
    return Lesson.of(entry, delineate(prepare(exam)))


def remade(rhythm, rate_bpm=70, pr_ms=160):
    strip = remake(lesson("SR").strip, rhythm, rate_bpm, pr_ms, np.random.default_rng(1))
    return Tracing(Exam(strip.mv[:, strip.bounds[0] : strip.bounds[-1]], FS))


@pytest.mark.parametrize(("rate_bpm", "pr_ms"), [(45, 400), (75, 130), (100, 260)])
def test_a_remade_sinus_rhythm_measures_as_it_is_labelled(rate_bpm, pr_ms):
    found = remade("sinus", rate_bpm, pr_ms).measurements
    assert found.heart_rate_bpm == pytest.approx(rate_bpm, rel=0.05)
    assert found.pr_ms == pytest.approx(pr_ms, abs=10)
    assert found.qrs_ms == pytest.approx(lesson("SR").qrs_ms, abs=6)


@pytest.mark.parametrize(
    ("rhythm", "atria", "blocked"),
    [
        ("fibrillation", "fibrillation", False),
        ("flutter", "flutter", False),
        ("no_p", "none", False),
        ("atrial_ectopy", "p_waves", False),
        ("second_degree", "p_waves", True),
        ("complete_block", "p_waves", True),
    ],
)
def test_the_screen_finds_the_rhythm_that_was_made(rhythm, atria, blocked):
    found = remade(rhythm).rhythm
    assert (found.atria, found.dropped_p > 0) == (atria, blocked)


def test_every_copy_has_the_labels_of_its_own_rate_and_intervals():
    rng, exam = np.random.default_rng(0), lesson("SR", "CRBBB", conduction="RBBB")
    copies = [altered_copy(exam, rng) for _ in range(150)]
    for copy in copies:
        rate_bpm = copy.strip.heart_rate_bpm
        by_definition = [copy.pr_ms > 200, copy.sinus and rate_bpm < 50.5, copy.sinus and rate_bpm > 99.5]
        assert copy.labels[[AV_BLOCK, SB, ST]].tolist() == by_definition
        assert not (copy.labels[AF] and copy.sinus) and not (copy.labels[RBBB] and copy.qrs_ms < 120)
    beside_the_block = np.sum([copy.labels for copy in copies if copy.labels[RBBB]], axis=0)
    assert beside_the_block[[AV_BLOCK, SB, AF, ST]].min() >= 3


def test_a_block_that_only_the_report_names_is_not_taught_as_absent():
    words = "sinusrytm vÄnstersidigt skÄnkelblock"
    assert np.isnan(lesson("SR", "IVCD", report=words, conduction="LBBB").labels[LBBB])
    assert lesson("SR", "WPW", report=words, conduction="LBBB").labels[LBBB] == 0
    assert (
        lesson("SR", report=words).labels[LBBB] == lesson("SR", "IVCD", conduction="LBBB").labels[LBBB] == 0
    )


@pytest.mark.parametrize(
    ("codes", "pr_ms", "qrs_ms", "called"),
    [
        (["SR"], 215, 90, [AV_BLOCK]),
        (["1AVB"], 190, 90, []),
        (["1AVB"], np.nan, 90, [AV_BLOCK]),
        (["AFIB"], 260, 90, [AF]),
        (["IRBBB"], 160, 126, [RBBB]),
        (["IRBBB"], 160, 105, []),
        (["CRBBB"], 160, 105, [RBBB]),
        (["IVCD"], 160, 140, []),
    ],
)
def test_the_definition_outweighs_the_statement(codes, pr_ms, qrs_ms, called):
    exams, stated = np.zeros(1, store.EXAM), stated_labels(frozenset(codes))
    exams["strict"] = exams["harmonised"] = stated
    exams["measured"], exams["statements"] = (70, pr_ms, qrs_ms), statement_bits(frozenset(codes))
    recipe = PRESETS["compact"]
    assert np.flatnonzero(truth(exams, recipe)).tolist() == called
    assert np.flatnonzero(soft_labels(exams, recipe) > 0.5).tolist() == called
    assert soft_labels(exams, replace(recipe, definitions=False))[0].tolist() == stated.tolist()
    assert soft_labels(exams, replace(recipe, labels="strict"))[0].tolist() == stated.tolist()
    exams["statements"] = statement_bits(frozenset())  # a site's own labels
    assert soft_labels(exams, recipe)[0].tolist() == stated.tolist()
