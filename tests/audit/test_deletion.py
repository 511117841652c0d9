from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from lynx import LABELS, LEADS, InfeasibleProbe, Probe, analyze
from lynx.audit.regions import DEFINITIONS, DELETED, PHASES
from lynx.audit.shapley import shapley
from lynx.graph.edges import connect, delete
from lynx.graph.nodes import in_regions
from lynx.probes.edited import Edited
from lynx.probes.probe import REGIONS
from lynx.probes.spans import displace, region_spans
from lynx.waves.filter import FS
from lynx.waves.strip import P_OFFSET, P_ONSET
from tests.audit.exams import MISSING, case_of, exam_of, kinds, lead_sets

labels = st.sampled_from(LABELS)


@given(st.integers(1, 4), st.integers(0, 99))
def test_shapley_is_the_mean_gain_over_every_order(players, seed):
    worth = np.random.default_rng(seed).normal(size=(2**players, 2))
    gains = np.zeros((players, 2))
    orders = list(permutations(range(players)))
    for order in orders:
        joined = 0
        for player in order:
            gains[player] += worth[joined + 2**player] - worth[joined]
            joined += 2**player
    np.testing.assert_allclose(shapley(worth), gains / len(orders))


@given(kinds, labels, st.sampled_from(DEFINITIONS))
def test_region_values_sum_to_their_logit_difference(kind, label, definition):
    case, (regions, availability) = case_of(kind), definition
    bare = case.score(Probe(delete=REGIONS, regions=regions, availability=availability))
    assert sum(case.region_shapley(label, *definition).values()) == pytest.approx(
        case.score().logits[label] - bare.logits[label], abs=1e-9
    )
    falls = (case.score().seed_logits - bare.seed_logits)[:, LABELS.index(label)]
    for seed, fall in enumerate(falls):
        assert sum(case.region_shapley(label, *definition, seed).values()) == pytest.approx(fall, abs=1e-6)


def test_af_loses_qrs_and_t_unless_the_papers_rule_is_chosen():
    case = case_of("AF")
    values, coverage = case.region_shapley("AF"), case.region_game().coverage
    assert values["PR"] == coverage["PR"] == 0 and values["QRS"] and values["T"] and coverage["QRS"] > 0.9
    assert case.control("PR") is None
    assert not any(case.region_shapley("AF", availability="complete").values())


@pytest.mark.parametrize("deleted", DELETED)
def test_deletion_and_bridging_equal_the_baselines_given_the_same_marks(baseline, deleted):
    case = case_of("sinus")
    whole, cut = case.graph(), case.graph(Probe(delete=deleted, availability="complete"))

    def beat_of(graph, unit):
        first, stop = graph.node_start[unit : unit + 2]
        own = (graph.edges[0] >= first) & (graph.edges[0] < stop)
        return graph.sample[first:stop] / FS, graph.edges[:, own] - first

    compared = 0
    for unit, (lead, r) in enumerate(whole.units[["lead", "r"]].tolist()):
        marks = np.delete(case.strip.marks[lead, case.strip.r.tolist().index(r)], P_OFFSET)
        if (
            np.isnan(marks).any()
            or marks[0] < whole.units["start"][unit]
            or marks[-1] >= whole.units["stop"][unit]
        ):
            continue  # a wave that crosses its beat's boundary is where the two differ on purpose
        t, edges = beat_of(whole, unit)
        expected = baseline.delete(baseline.Beat(lead, 0, 0, t, t, t[:, None], edges, marks / FS), deleted)
        np.testing.assert_array_equal(beat_of(cut, unit)[0], expected.t)
        np.testing.assert_array_equal(beat_of(cut, unit)[1], expected.edges)
        compared += 1
    assert compared > 50


def test_a_p_wave_before_its_beats_boundary_is_deleted_whole():
    case, probe = case_of("long PR"), Probe(heart_rate=100, delete={"PR"})
    strip, whole = case.view(probe).strip, case.graph(probe.signal_part())
    lead, beat = LEADS.index("II"), 5
    start, end = case.view(probe).spans["PR"][lead, beat]
    assert start == strip.marks[lead, beat, P_ONSET] < strip.bounds[beat] - 5

    def early_nodes(graph):
        return (
            (graph.node_lead == lead) & (graph.sample >= start) & (graph.sample < strip.bounds[beat])
        ).sum()

    cut = case.graph(probe)
    assert early_nodes(whole) > 0 == early_nodes(cut)
    assert not ((cut.node_lead == lead) & (cut.sample >= start) & (cut.sample < end)).any()
    assert early_nodes(case.graph(replace(probe, regions="fixed"))) == early_nodes(whole)


def test_a_beat_deleted_entirely_keeps_its_two_ends():
    graph = case_of("sinus").graph()
    bare = delete(graph, np.ones(len(graph.sample), bool))
    np.testing.assert_array_equal(bare.sample, np.c_[graph.units["start"], graph.units["stop"] - 1].ravel())
    np.testing.assert_array_equal(bare.edges.T.ravel(), np.arange(len(bare.sample)))


def test_fixed_windows_are_the_papers():
    strip = case_of("slow").strip
    spans = region_spans(strip, "fixed_bbb")
    seconds = [(spans[region][0, 2] - strip.r[2]) / FS for region in REGIONS]
    np.testing.assert_allclose(seconds, [(-0.35, -0.07), (-0.06, 0.12), (0.15, 0.33)])


@given(st.sampled_from(["sinus", "slow", "LBBB"]), st.sampled_from(REGIONS), st.sampled_from(list(PHASES)))
def test_a_random_stretch_is_as_long_as_its_region_and_elsewhere(kind, region, phase):
    case = case_of(kind)
    spans, graph = case.view().spans, case.graph()
    moved = displace(spans[region], case.strip, phase)
    np.testing.assert_allclose(np.diff(moved), np.diff(spans[region]))
    stretch = in_regions(graph, dict.fromkeys(REGIONS, moved), REGIONS)
    assert stretch.any() and (stretch & in_regions(graph, spans, {region})).sum() <= 0.02 * stretch.sum()


@given(kinds, lead_sets)
def test_cached_lead_subsets_equal_real_removal(kind, kept):
    case = case_of(kind)
    graph = case.graph()
    keep = np.isin(graph.lead, [LEADS.index(lead) for lead in kept])
    if not keep.any():
        with pytest.raises(InfeasibleProbe, match="No usable lead"):
            case.score(Probe(leads=kept))
        return
    with torch.no_grad():
        batch = case.model.batch([connect(graph.select(keep))])
        removed = torch.cat([network(batch) for network in case.model.networks])
    np.testing.assert_allclose(case.score(Probe(leads=kept)).seed_logits, removed, atol=1e-5)
    game = case.lead_game()
    (subset,) = np.flatnonzero((game.subsets == (np.isin(LEADS, list(kept)) & game.present)).all(1))
    np.testing.assert_allclose(game.logits[:, subset], removed, atol=1e-5)


def test_no_smaller_set_of_leads_than_the_smallest_keeps_the_call():
    case = analyze(exam_of("LBBB"))
    smallest = case.lead_game().smallest_set("LBBB").ensemble
    assert "LBBB" in case.score(Probe(leads=smallest)).calls and len(smallest) == 1
    assert case.lead_game().smallest_set("RBBB").ensemble is None


@given(kinds, labels)
def test_lead_values_sum_to_the_logit_less_that_of_a_zero_embedding(kind, label):
    case = case_of(kind)
    (leads,) = case.model.embeddings([Edited(case.tracing)])
    empty = case.model.pool(torch.zeros_like(leads), case.strip.usable).mean(0)[LABELS.index(label)]
    values = case.lead_shapley(label)
    assert sum(values.values()) == pytest.approx(case.score().logits[label] - empty, abs=1e-5)
    assert [lead for lead in LEADS if not values[lead]] == (list(MISSING) if kind == "missing leads" else [])
