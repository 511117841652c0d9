"""Labelled collections of exams, read in their publishers' layouts."""

from __future__ import annotations

from pathlib import Path

from lynx.datasets.entry import Dataset, Entry
from lynx.datasets.harmonised import harmonise
from lynx.errors import LynxError

__all__ = ["Dataset", "Entry", "harmonise", "open_dataset"]


def open_dataset(path: str | Path, *, fs: int | None = None) -> Dataset:
    """The exams of a data set's folder or of a manifest. `fs` picks PTB-XL's 100 or 500 Hz files."""
    from lynx.datasets import challenge, code, manifest, ptbxl  # they import pandas

    path = Path(path).expanduser().absolute()
    if not path.exists():
        raise LynxError(f"{path} does not exist.")
    if (path / ptbxl.TABLE).exists():
        return ptbxl.open_ptbxl(path, fs)
    if path.is_file():
        return manifest.open_manifest(path)
    if (path / manifest.TABLE).exists():
        return manifest.open_manifest(path / manifest.TABLE)
    if code.is_code100(path):
        return code.open_code100(path)
    if (path / code.CODE15_TABLE).exists():
        return code.open_code15(path)
    if (path / code.CODE_TEST_TRUTH).exists():
        return code.open_code_test(path)
    if dataset := challenge.open_challenge(path):
        return dataset
    raise LynxError(
        f"{path} is not a labelled data set: expected PTB-XL, CODE100, CODE-15%, CODE-Test, "
        f"WFDB records with Dx comments, or a {manifest.TABLE}."
    )
