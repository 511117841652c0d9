import os
import socket
import threading

import numpy as np
import pytest

from lynx.datasets import open_dataset, sample
from lynx.datasets.sample import LABELS_BY_ID, download_sample
from lynx.errors import LynxError
from lynx.labels import LABELS
from lynx.simulator import simulate
from tests.datasets.physionet import serve

SIGNAL = simulate().exam.signal
THIRD = f"{list(LABELS_BY_ID)[2]:05}_hr"


@pytest.fixture
def physionet(monkeypatch, tmp_path):
    with serve(SIGNAL) as server:
        monkeypatch.setenv("LYNX_PTBXL_URL", server.url)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setenv("LYNX_DATA_DIR", str(tmp_path))
        yield server


def test_the_download_is_a_credited_data_set_with_every_label(physionet, tmp_path):
    steps = []
    folder = download_sample(progress=lambda *step: steps.append(step))
    dataset = open_dataset(folder)
    labels = np.array([entry.labels for entry in dataset])
    assert folder.parent == tmp_path
    assert steps == [(done + 1, len(dataset)) for done in range(len(LABELS_BY_ID))]
    assert (labels.sum(axis=0) >= 5).all() and (labels.sum(axis=1) == 0).sum() >= 5
    assert np.allclose(dataset[-1].read().signal, SIGNAL, atol=1e-3)
    assert "CC BY 4.0" in (folder / "CREDIT").read_text()

    physionet.requests.clear()
    (folder / f"{THIRD}.dat").write_bytes(b"cut short")
    download_sample()
    assert physionet.requests == [f"{THIRD}.hea", f"{THIRD}.dat"]


@pytest.mark.parametrize(
    ("suffix", "fault", "cause"),
    [
        ("hea", (404, b"", None), "answered 404"),
        ("dat", (503, b"busy", None), "answered 503"),
        ("hea", (200, b"<html>Log in to the guest network</html>", None), "something other"),
        ("hea", (200, f"{THIRD} 12 500 5000\n".encode(), None), "something other"),
        ("dat", (200, bytes(1000), None), "something other"),
        ("dat", (200, bytes(1000), 120_000), "check the connection"),
        ("dat", (200, bytes(130_000), None), "something larger"),
        ("dat", lambda: None, "check the connection"),
    ],
    ids=["missing", "busy", "login page", "cut header", "short", "dropped", "oversized", "no answer"],
)
def test_a_failure_keeps_whole_exams_only_and_the_next_try_resumes(
    physionet, monkeypatch, suffix, fault, cause
):
    monkeypatch.setattr(sample, "LABELS_BY_ID", dict(list(LABELS_BY_ID.items())[:4]))
    physionet.faults[f"{THIRD}.{suffix}"] = fault
    with pytest.raises(LynxError, match=f"{cause}.* 2 exams already saved"):
        download_sample()
    assert len(list(sample.sample_folder().glob("*.hea"))) == 2
    assert not list(sample.sample_folder().glob(".*"))

    physionet.faults.clear()
    physionet.requests.clear()
    assert len(open_dataset(download_sample())) == 4
    assert physionet.requests[0] == f"{THIRD}.hea" and len(physionet.requests) == 4


def test_a_silent_server_times_out(physionet, monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(sample, "TIMEOUT_S", 0.05)
    physionet.faults[f"{min(LABELS_BY_ID):05}_hr.hea"] = release.wait
    try:
        with pytest.raises(LynxError, match="in time"):
            download_sample()
    finally:
        release.set()


def test_a_folder_that_cannot_be_written_is_named(physionet, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(LynxError, match="Cannot write"):
        download_sample(tmp_path / "file" / "sample")


def test_the_listed_labels_are_the_publishers(data):
    ptbxl = {entry.name: entry for entry in open_dataset(data / "ptbxl", fs=100)}
    entries = [ptbxl[str(ecg_id)] for ecg_id in LABELS_BY_ID]
    assert [tuple(np.compress(entry.labels, LABELS)) for entry in entries] == list(LABELS_BY_ID.values())
    assert {entry.fold for entry in entries} == {9}
    assert len({entry.patient for entry in entries}) == len(entries)


@pytest.mark.parametrize("scheme", ["socks5", "socks4"])
def test_a_proxy_that_cannot_be_used_is_a_plain_error(physionet, monkeypatch, scheme):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        for name in list(os.environ):
            if name.casefold().endswith("_proxy"):
                monkeypatch.delenv(name)
        monkeypatch.setenv("ALL_PROXY", f"{scheme}://127.0.0.1:{proxy.getsockname()[1]}")
        if scheme == "socks5":
            threading.Thread(target=lambda: proxy.accept()[0].close(), daemon=True).start()
        with pytest.raises(LynxError):
            download_sample()
    assert not physionet.requests
