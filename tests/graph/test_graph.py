import itertools
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lynx
from lynx.graph.batch import collate
from lynx.graph.edges import connect, delete
from lynx.graph.nodes import MAX_GAP, UNIT, Nodes, find_nodes, prepare_strip, starts
from lynx.graph.settings import PREPROCESSING, Preprocessing
from lynx.simulator import simulate
from lynx.waves.filter import FS, band_pass

# Small whole numbers make ties and collinear points common.
beats = st.lists(st.lists(st.integers(-6, 6), min_size=2, max_size=25), min_size=1, max_size=4)


def nodes_of(amplitudes):
    flat = np.concatenate(amplitudes).astype(float)
    node_start = starts(np.array([len(beat) for beat in amplitudes]))
    return Nodes(np.zeros(len(amplitudes), UNIT), node_start, np.arange(len(flat)), flat)


def pairs(graph):
    return [tuple(pair) for pair in graph.edges.T.tolist()]


@given(beats)
def test_visibility_is_equation_1(amplitudes):
    nodes = nodes_of(amplitudes)
    expected = [
        (offset + i, offset + j)
        for offset, a in zip(nodes.node_start, amplitudes, strict=False)
        for i, j in itertools.combinations(range(len(a)), 2)
        if all(a[k] < a[i] + Fraction(a[j] - a[i], j - i) * (k - i) for k in range(i + 1, j))
    ]
    assert pairs(connect(nodes)) == expected


def test_a_chain_links_neighbours_within_a_beat():
    assert pairs(connect(nodes_of([[5, 0, 5], [1, 2]]), "chain")) == [(0, 1), (1, 2), (3, 4)]


@given(beats, st.integers(0, 1000))
def test_deletion_keeps_the_survivors_edges_and_bridges_each_gap(amplitudes, seed):
    graph = connect(nodes_of(amplitudes))
    doomed = np.random.default_rng(seed).random(len(graph.sample)) < 0.5
    expected, survivors = set(), []
    for first, stop in itertools.pairwise(graph.node_start):
        kept = {node for node in range(first, stop) if not doomed[node]}
        kept = sorted(kept if len(kept) > 1 else kept | {first, stop - 1})
        survivors += kept
        expected |= set(itertools.pairwise(kept)) | {pair for pair in pairs(graph) if set(pair) <= set(kept)}
    after = delete(graph, doomed)
    assert after.sample.tolist() == survivors
    assert [(survivors[i], survivors[j]) for i, j in pairs(after)] == sorted(expected)


@given(st.integers(30, 220), st.sampled_from([0.0, 0.02]))
def test_beats_keep_their_ends_r_and_extrema_with_no_gap_over_80_ms(rate, noise_mv):
    strip = prepare_strip(simulate(heart_rate_bpm=rate, noise_mv=noise_mv).exam, Preprocessing())
    nodes = find_nodes(strip, Preprocessing())
    for unit, first, stop in list(zip(nodes.units, nodes.node_start, nodes.node_start[1:], strict=False))[
        ::7
    ]:
        sample = nodes.sample[first:stop]
        slope = np.diff(strip.mv[unit["lead"], unit["start"] : unit["stop"]] / strip.scale_mv)
        extrema = unit["start"] + 1 + np.flatnonzero(slope[1:] * slope[:-1] < 0)
        assert {unit["start"], unit["r"], unit["stop"] - 1, *extrema} <= set(sample)
        assert np.diff(sample).min() > 0 and np.diff(sample).max() <= MAX_GAP


def test_uniform_and_all_points_nodes():
    strip = prepare_strip(simulate().exam, Preprocessing())
    uniform, every = (find_nodes(strip, Preprocessing(nodes=kind)) for kind in ("uniform", "all"))
    assert set(np.diff(uniform.node_start)) == {30}
    assert (uniform.sample[uniform.node_start[1:] - 1] == uniform.units["stop"] - 1).all()
    np.testing.assert_array_equal(every.amplitude, strip.mv.ravel() / strip.scale_mv)


@pytest.mark.parametrize("fs", [100, 257, 360, 500, 977.5, 1000])
def test_the_filter_keeps_the_band_in_place_and_removes_offset_and_hum(fs):
    def wave(hz, time_s):
        return np.sin(2 * np.pi * hz * time_s)

    time_s = np.arange(round(10 * fs)) / fs
    hum = wave(50, time_s) + wave(60, time_s) if fs > 120 else 0
    out = band_pass((wave(10, time_s) + 3 + hum)[None], fs)[0]
    assert len(out) == 10 * FS
    atol = 0.01 if fs % 1 == 0 else 0.03  # a fractional rate drifts by up to half an input sample
    np.testing.assert_allclose(out[600:-600], wave(10, np.arange(3000) / FS)[600:-600], atol=atol)


def assert_equals_baseline(exam, baseline, settings=PREPROCESSING["paper"]):
    expected = baseline.build_exam(baseline.preprocess(exam.signal, int(exam.fs)))
    graph = connect(find_nodes(prepare_strip(exam, settings), settings))
    assert graph.units[["lead", "start"]].tolist() == [(beat.lead, beat.start) for beat in expected]
    ours, (x, edges, attr, _, _) = collate([graph], "normalised"), baseline.collate(expected)
    np.testing.assert_array_equal(ours.edges, edges)
    np.testing.assert_allclose(ours.x, x, atol=1e-5)
    np.testing.assert_allclose(ours.edge_attr, attr, atol=1e-5)


def test_the_papers_graphs_equal_the_baselines_on_real_exams(data, baseline):
    paths = (
        sorted(data.glob("ptbxl/records500/*/*.hea"))[:6]
        + sorted(data.glob("ptbxl/records100/01000/*.hea"))[:6]
    )
    for path in paths + sorted(data.glob("chapman/*.hea"))[:4]:
        assert_equals_baseline(lynx.read(path), baseline)


def test_gain_does_not_change_a_graph():
    exam = simulate().exam
    one, two = (
        connect(
            find_nodes(
                prepare_strip(replace(exam, signal=gain * exam.signal), Preprocessing()), Preprocessing()
            )
        )
        for gain in (1, 2)
    )
    np.testing.assert_array_equal(one.edges, two.edges)
    np.testing.assert_allclose(one.amplitude, two.amplitude, atol=1e-6)
