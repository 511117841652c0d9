"""Labelled collections of exams, read in their publishers' layouts."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from lynx.datasets.entry import Dataset, Entry
from lynx.datasets.harmonised import harmonise
from lynx.errors import LynxError
from lynx.labels import LABELS
from lynx.readers import typed_path

__all__ = ["Dataset", "Entry", "harmonise", "open_dataset"]


def open_dataset(path: str | Path, *, fs: int | None = None, labels: Iterable[str] = LABELS) -> Dataset:
    """The exams of a data set's folder or of a manifest, with `labels` in that order.

    `fs` picks PTB-XL's 100 or 500 Hz files.
    """
    from lynx.datasets import challenge, code, manifest, ptbxl  # they import pandas

    path, keys = typed_path(path).absolute(), tuple(labels)
    if not path.exists():
        raise LynxError(f"{path} does not exist.")
    if (path / ptbxl.TABLE).exists():
        return ptbxl.open_ptbxl(path, fs, keys)
    if path.is_file():
        return manifest.open_manifest(path, keys)
    if (path / manifest.TABLE).exists():
        return manifest.open_manifest(path / manifest.TABLE, keys)
    if code.is_code100(path):
        return code.open_code100(path, keys)
    if (path / code.CODE15_TABLE).exists():
        return code.open_code15(path, keys)
    if (path / code.CODE_TEST_TRUTH).exists():
        return code.open_code_test(path, keys)
    if dataset := challenge.open_challenge(path, keys):
        return dataset
    raise LynxError(
        f"{path} is not a labelled data set: expected PTB-XL, CODE100, CODE-15%, CODE-Test, "
        f"WFDB records with Dx comments, or a {manifest.TABLE}."
    )
