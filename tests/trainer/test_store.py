import csv
import shutil
from pathlib import Path

import numpy as np
import pytest

import lynx
from lynx.datasets import open_dataset
from lynx.graph.nodes import find_nodes, prepare_strip
from lynx.graph.settings import PREPROCESSING
from lynx.waves.filter import FS
from tests.trainer.made_up import build
from trainer import store as stores
from trainer.store import Store


def test_stored_nodes_are_those_that_scoring_builds(dataset, built):
    store, entries, settings = Store([built]), open_dataset(dataset), PREPROCESSING["compact"]
    assert len(store) == 24
    for row, exam in enumerate(store.table):
        entry, stored = entries[int(exam["position"])], store.nodes(row)
        fresh = find_nodes(prepare_strip(entry.read(), settings), settings)
        np.testing.assert_array_equal(exam["strict"], entry.labels)
        np.testing.assert_array_equal(stored.units, fresh.units)
        np.testing.assert_array_equal(stored.sample, fresh.sample)
        np.testing.assert_allclose(stored.amplitude, fresh.amplitude, rtol=1e-3, atol=1e-6)


def test_each_rejected_exam_is_listed_with_its_reason(built):
    with (built / "rejected.csv").open() as file:
        reasons = {row["id"]: row["reason"] for row in csv.DictReader(file)}
    assert len(reasons) == 2
    assert all(("flat" in name or "absent" in name) and len(reason) > 10 for name, reason in reasons.items())


def test_a_build_resumes_with_the_parts_that_are_missing(dataset, built, tmp_path):
    folder = shutil.copytree(built, tmp_path / "store")
    first, second, *_ = sorted(folder.glob(stores.PART_PATTERN))
    draft = second.rename(folder / f".{second.name}.1.draft")  # as a kill during the write leaves it
    assert Store([folder]).missing_parts() == 1
    written_ns = first.stat().st_mtime_ns
    assert build(dataset, folder) == 0
    assert first.stat().st_mtime_ns == written_ns and not draft.exists()
    assert Store([folder]).table.tobytes() == Store([built]).table.tobytes()


def test_exams_that_were_away_are_added_when_the_build_is_run_again(dataset, built, tmp_path, capsys):
    moved = shutil.copytree(dataset, tmp_path / "data", ignore=shutil.ignore_patterns("*.npy"))
    assert build(moved, tmp_path / "store") == 1
    assert "Every exam was rejected" in capsys.readouterr().err
    shutil.copytree(dataset, moved, dirs_exist_ok=True)
    assert build(moved, tmp_path / "store") == 0
    assert Store([tmp_path / "store"]).table.tobytes() == Store([built]).table.tobytes()


def test_shards_built_apart_are_the_whole_store(dataset, built, tmp_path):
    elsewhere = shutil.copytree(dataset, tmp_path / "other machine" / "data")
    assert (
        build(dataset, tmp_path / "a", "--shard", "1/2")
        == build(elsewhere, tmp_path / "b", "--shard", "2/2")
        == 0
    )
    together = Store([tmp_path / "b", tmp_path / "a"])
    assert together.missing_parts() == 0
    assert together.table.tobytes() == Store([built]).table.tobytes()


def test_other_settings_do_not_mix_into_a_store(dataset, built, tmp_path, capsys):
    assert build(dataset, built, "--nodes", "uniform") == 1
    assert "other exams, labels or settings" in capsys.readouterr().err
    assert build(dataset, tmp_path, "--nodes", "uniform", "--shard", "1/4") == 0
    with pytest.raises(lynx.LynxError, match="different preprocessing"):
        Store([built, tmp_path])


def test_a_part_that_is_cut_short_is_named(built, tmp_path):
    part = min(built.glob(stores.PART_PATTERN))
    (tmp_path / part.name).write_bytes(part.read_bytes()[:-1000])
    with pytest.raises(lynx.LynxError, match=part.name):
        Store([tmp_path])


def test_a_store_of_format_1_opens_and_is_what_is_written_today(tmp_path):
    """Of two simulated exams. If this fails, raise the version and keep reading this one."""
    shutil.copy(Path(__file__).with_name("store_format_1.hdf5"), tmp_path / "part-0.h5")
    store = Store([tmp_path])
    slow, wide = store.table
    assert store.preprocessing == PREPROCESSING["compact"] and not store.missing_parts()
    assert slow["exam"] == stores.key("manifest/simulated/manifest:slow.npz") == 1308006963981603848
    assert (slow["fold"], wide["fold"], wide["position"]) == (1, 9, 1)
    np.testing.assert_array_equal(wide["strict"], [np.nan, 1, np.nan, 0, np.nan, np.nan])
    np.testing.assert_allclose(slow["measured"], [44, 157.8, 95.56], rtol=1e-3)
    nodes = store.nodes(1)
    assert nodes.units[1].tolist() == (0, 271, 529, 399, 255, 261, 257.5, 257.5)
    assert (nodes.node_start[:3].tolist(), nodes.sample.sum()) == ([0, 35, 69], 2_723_369)
    assert nodes.amplitude[-2:].tolist() == [0.2509765625, -0.14453125]

    facts = [dict(zip(row.dtype.names, row, strict=True)) for row in store.table]
    records = [stores.Record("", facts[row], store.nodes(row)) for row in range(2)]
    stores.write_part(tmp_path / "again" / "part-0.h5", records, store.metadata[0])
    again = Store([tmp_path / "again"]).table  # which holds a checksum of each graph's bytes
    assert again.dtype == store.table.dtype and again.tobytes() == store.table.tobytes()


def test_a_newer_store_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(stores, "FORMAT_VERSION", 2)
    stores.write_part(tmp_path / "part-0.h5", [], {})
    monkeypatch.undo()
    with pytest.raises(lynx.LynxError, match="newer"):
        Store([tmp_path])


def test_altered_copies_keep_their_patient_and_their_mean_rate(dataset, tmp_path):
    assert build(dataset, tmp_path, "--copies", "3", "--folds", "9") == 0
    store = Store([tmp_path])
    copies = np.flatnonzero(store.table["augmented"])
    rates = np.array([60 * FS / store.nodes(row).units["rr_mean"][0] for row in copies])
    assert len(set(rates.round())) > 8
    np.testing.assert_allclose(store.table["measured"][copies, 0], rates, rtol=2e-3)
    assert set(store.table["patient"][copies]) == set(store.table["patient"][~store.table["augmented"]])
