import numpy as np
import pytest
import torch
import wfdb

from lynx.datasets import Entry
from lynx.exam import LEADS
from lynx.simulator import simulate
from lynx.support.weights import read_weights
from lynx.waves.filter import FS
from lynx.waves.unet import FORMAT_VERSION, KIND, Layout, UNet, save_unet, shipped_unet
from trainer.cli import main
from trainer.delineator import checks, command
from trainer.delineator.augment import example, take_apart
from trainer.delineator.evaluate import accuracy, ours
from trainer.delineator.fit import fit
from trainer.delineator.ludb import QRS, WAVE_SYMBOLS, P, read_ludb
from trainer.delineator.rhythms import rhythm_records


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Three simulated records in LUDB's layout, each in a fold of its own."""
    folder = tmp_path_factory.mktemp("ludb")
    for number in (1, 2, 3):
        truth = simulate(seed=number)
        counts = np.round(1000 * truth.exam.signal.T).astype("<i2")
        counts.tofile(folder / f"{number}.dat")
        lines = [f"{number}.dat 16 1500(0)/mV 0 0 0 0 0 {lead.lower()}" for lead in LEADS]
        (folder / f"{number}.hea").write_text("\n".join([f"{number} 12 500 5000", *lines, ""]))
        spans = truth.marks_s[1:-1].reshape(-1, 2)
        samples = np.round(500 * np.c_[spans[:, 0], spans.mean(axis=1), spans[:, 1]]).astype(int).ravel()
        symbols = [symbol for wave in WAVE_SYMBOLS * (len(spans) // 3) for symbol in f"({wave})"]
        wfdb.wrann(str(number), "ann", samples, symbol=symbols, write_dir=str(folder))
        for lead in LEADS:
            (folder / f"{number}.{lead.lower()}").write_bytes((folder / f"{number}.ann").read_bytes())
    return folder


@pytest.fixture(scope="module")
def records(folder):
    return read_ludb(folder)


def test_counts_are_microvolts_whatever_the_header_says(records):
    np.testing.assert_allclose(records[0].exam.signal, simulate(seed=1).exam.signal, atol=1e-3)
    assert [record.fold for record in records] == [1, 2, 3]


def test_targets_follow_the_waves_through_every_edit(records):
    source, rng = take_apart(records[0]), np.random.default_rng(0)
    rates, without_p = [], 0
    for _ in range(80):
        scaled, target, known = example(source, source, 12, rng)
        slope = np.abs(np.gradient(scaled, axis=1))[known[..., QRS]]
        in_qrs = target[..., QRS][known[..., QRS]] > 0.5
        assert slope[in_qrs].mean() > 1.5 * slope[~in_qrs].mean()
        rates.append(60 * FS / np.median(np.diff(np.flatnonzero(np.diff(1 * (target[0, :, QRS] > 0.5)) > 0))))
        without_p += target[..., P].max() < 0.01
    assert min(rates) < 55 < 150 < max(rates)
    assert 3 < without_p < 25


def test_a_plain_example_keeps_the_rhythm_and_the_polarity(records):
    source, rng = take_apart(records[0]), np.random.default_rng(0)
    rate_bpm = 60 / np.diff(source.beats_s[:, 0]).mean()
    signs = set()
    for _ in range(10):
        scaled, target, _ = example(source, source, 12, rng, plain=True)
        onsets = np.flatnonzero(np.diff(1 * (target[0, :, QRS] > 0.5)) > 0)
        assert 60 * FS / np.diff(onsets).mean() == pytest.approx(rate_bpm, rel=0.1)
        signs.add(np.sum((scaled**3).sum(axis=1) > 0))
    assert len(signs) == 1


def test_training_lowers_the_error(records, tmp_path):
    torch.manual_seed(0)
    save_unet(network := UNet(Layout()), tmp_path / "before", {})
    fit(network, records[:2], 40, seed=0)
    save_unet(network, tmp_path / "after", {})
    before, after = (accuracy(ours(tmp_path / name), records[2:]) for name in ("before", "after"))
    assert after.marks_found > 0.95
    assert (
        np.nanmean(np.abs(after.errors_ms["qrs_onset"]))
        < 15
        < np.abs(np.nan_to_num(before.errors_ms["qrs_onset"], nan=150)).mean()
    )


def test_accuracy_counts_shifts_misses_and_false_beats(records):
    truth = simulate(seed=1)
    beats, marks = np.append(truth.r_s[2:], truth.r_s[4] + 0.4), truth.marks_s[2:] + 0.01
    found = accuracy(lambda _: [(beats, marks)] * 12, records[:1])
    assert (found.beats_missed, found.beats_false) == (12, 12)
    assert np.nanmean(found.errors_ms["t_offset"]) == pytest.approx(10, abs=1)
    assert found.marks_found == pytest.approx(1 - 1 / (len(truth.r_s) - 2))


def test_the_command_trains_and_records_from_what(folder, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(checks, "SEEDS", 1)
    assert main(["delineator", str(folder), "-o", str(tmp_path / "w"), "--steps", "10"]) == 0
    record = read_weights(tmp_path / "w", KIND, FORMAT_VERSION, lambda _: UNet(Layout()))[1]["training"]
    assert (record["ludb_records"], record["trained_folds"], record["steps"]) == ([1, 2, 3], {}, 10)
    assert main(["delineator", str(tmp_path)]) == 1
    assert "no LUDB records" in capsys.readouterr().err


def test_cross_validation_tests_each_record_on_a_network_that_never_saw_it(records, monkeypatch):
    seen, tested = [], []

    def train(taught, *_):
        seen.append([record.number for record in taught])
        return UNet(Layout())

    def measure(_, chosen):
        tested.append([record.number for record in chosen])
        return accuracy(ours(), chosen)

    monkeypatch.setattr(command, "train", train)
    monkeypatch.setattr(command, "accuracy", measure)
    assert "NeuroKit2" in command.cross_validation(records, (), 10, 0)
    assert (seen, tested[:6:2]) == ([[2, 3], [1, 3], [1, 2]], [[1], [2], [3]])


def test_rhythm_statements_teach_no_qrs_and_only_from_training_folds():
    def entry(code, fold, **settings):
        exam = simulate(**settings).exam
        return Entry("x:1", "x:1", np.zeros(6), lambda: exam, "x", fold, codes=frozenset({code}))

    # The last two are in a held-out fold, and too regular for their statement.
    entries = [entry("AFIB", 1, rhythm="AF"), entry("SR", 8), entry("SR", 9), entry("AFIB", 1)]
    found = rhythm_records(entries, shipped_unet(), seed=0)
    assert [record.has_p_waves for record in found] == [False, True]
    source = take_apart(found[0])
    _, target, known = example(source, source, 4, np.random.default_rng(0))
    assert known[..., P].any()
    assert not known[..., QRS].any()
    assert not target[..., P].any()


def test_the_shipped_weights_keep_what_they_were_taught(data):
    """They learnt from these records, so this only guards the code around them. See --cross-validate."""
    found = accuracy(ours(), [record for record in read_ludb(data / "ludb") if record.fold == 3])
    assert max(found.beats_missed, found.beats_false) <= 0.002 * found.beats_found
    assert found.marks_found >= 0.985
    assert found.false_p.mean() <= 0.03
    limits_ms = {"p_onset": 16, "qrs_onset": 8, "qrs_offset": 10, "t_onset": 20, "t_offset": 18}
    for mark, limit_ms in limits_ms.items():
        assert abs(np.nanmean(found.errors_ms[mark])) <= 3
        assert np.nanstd(found.errors_ms[mark]) <= limit_ms
