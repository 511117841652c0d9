"""A few real exams to try the product on, downloaded from PhysioNet when the user asks."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path

import httpx
from socksio import SOCKSError

from lynx.datasets.manifest import TABLE
from lynx.errors import LynxError
from lynx.labels import LABELS
from lynx.readers import read
from lynx.support.files import replacing
from lynx.support.folders import data_folder

BASE_URL = "https://physionet.org/files/ptb-xl/1.0.3"
CREDIT = (
    "PTB-XL 1.0.3, by Wagner, Strodthoff, Bousseljot, Samek and Schaeffter, from PhysioNet under CC BY 4.0 "
    "(Wagner et al., Scientific Data 7, 154, 2020)."
)
# PTB-XL's own labels. The exams are the first in fold 9 of distinct adults that a cardiologist validated,
# with no artefact noted and a rate clear of 50 and 100/min. No model had a say.
EXAMS: dict[tuple[str, ...], tuple[int, ...]] = {
    (): (10, 94, 178, 193, 198, 204),
    ("1dAVb",): (234, 1713, 2412, 3242, 3891),
    ("RBBB",): (1123, 1492, 1907, 2311, 2623),
    ("LBBB",): (946, 1367, 2940, 4148, 4415),
    ("SB",): (612, 1910, 2216, 2494, 2534),
    ("AF",): (717, 722, 866, 1026, 1486),
    ("ST",): (1628, 1876, 4182, 4264, 5949),
    ("1dAVb", "LBBB"): (4934,),
    ("RBBB", "AF"): (3041,),
    ("LBBB", "ST"): (18037,),
}
LABELS_BY_ID = dict(sorted((ecg_id, labels) for labels, ids in EXAMS.items() for ecg_id in ids))
SIGNAL_BYTES = 12 * 5000 * 2  # also the most that is accepted for any file
TIMEOUT_S = 20


def sample_folder() -> Path:
    return data_folder() / "ptbxl-sample"


def download_sample(
    folder: Path | None = None,
    progress: Callable[[int, int], object] = lambda done, total: None,
    base_url: str | None = None,
) -> Path:
    """Fetch the exams that `folder` still lacks, and return it. A complete one needs no network.

    `progress(done, total)` is called after each exam. `base_url` defaults to $LYNX_PTBXL_URL, then PhysioNet.
    """
    folder = (folder or sample_folder()).absolute()
    base_url = (base_url or os.environ.get("LYNX_PTBXL_URL") or BASE_URL).rstrip("/")
    with _client() as client:
        for done, ecg_id in enumerate(LABELS_BY_ID):
            header = folder / _header_name(ecg_id)
            try:
                if not _complete(header):
                    _fetch(client, f"{base_url}/records500/{ecg_id // 1000 * 1000:05}/{header.stem}", header)
            except LynxError as error:
                kept = (
                    f" The {done} exams already saved are kept; try again to fetch the rest." if done else ""
                )
                raise LynxError(f"{error}{kept}") from error
            progress(done + 1, len(LABELS_BY_ID))
    rows = [[_header_name(i), *(str(int(x in labels)) for x in LABELS)] for i, labels in LABELS_BY_ID.items()]
    _save(folder / TABLE, "".join(",".join(row) + "\n" for row in [["file", *LABELS], *rows]).encode())
    return folder


def _client() -> httpx.Client:
    try:
        return httpx.Client(timeout=TIMEOUT_S, follow_redirects=True)
    except (ValueError, httpx.InvalidURL) as error:  # the message may quote the proxy's password
        raise LynxError(
            "The proxy in ALL_PROXY or HTTPS_PROXY cannot be used; it must start with http, https or socks5."
        ) from error


def _header_name(ecg_id: int) -> str:
    return f"{ecg_id:05}_hr.hea"


def _complete(header: Path) -> bool:
    signal = header.with_suffix(".dat")
    return header.exists() and signal.exists() and signal.stat().st_size == SIGNAL_BYTES


def _fetch(client: httpx.Client, url: str, header: Path) -> None:
    text, samples = _get(client, f"{url}.hea"), _get(client, f"{url}.dat")
    wrong = LynxError(f"The server sent something other than PTB-XL's {header.stem}.")
    # A hotel's or hospital's login page also arrives with status 200.
    if not text.startswith(f"{header.stem} 12 500 5000".encode()) or len(samples) != SIGNAL_BYTES:
        raise wrong
    _save(header.parent / "CREDIT", f"{CREDIT}\n".encode())
    _save(header.with_suffix(".dat"), samples)
    _save(header, text)  # last: an exam is listed only once it is whole
    try:
        read(header)
    except LynxError as error:
        header.unlink()
        raise wrong from error


def _get(client: httpx.Client, url: str) -> bytes:
    name, content = url.rpartition("/")[2], b""
    try:
        with client.stream("GET", url) as response:
            if not response.is_success:
                raise LynxError(f"The server answered {response.status_code} for {name}.")
            for chunk in response.iter_bytes():
                content += chunk
                if len(content) > SIGNAL_BYTES:
                    raise LynxError(f"The server sent something larger than PTB-XL's {name}.")
    except httpx.TimeoutException as error:
        raise LynxError(f"The server did not send {name} in time.") from error
    except (httpx.HTTPError, httpx.InvalidURL, SOCKSError) as error:
        raise LynxError(f"{name} could not be downloaded; check the connection ({error}).") from error
    return content


def _save(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)
