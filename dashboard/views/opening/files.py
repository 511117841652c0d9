"""Uploads and typed paths, as lists of exams."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from dashboard import uploads
from dashboard.access import allowed_folder, require_allowed
from lynx.errors import LynxError
from lynx.readers import Listing, Source, find_exams, limits, typed_path
from lynx.readers.listing import plain_name


class Staged(NamedTuple):
    file_ids: list[str]
    token: str  # of its `Upload`
    sources: Listing


def uploaded_sources(files: Sequence[UploadedFile], key: str) -> Listing:
    """The exams in an uploader's files. The copies last until `key` gets other files or the tab closes."""
    file_ids = [file.file_id for file in files]
    if staged := st.session_state.get(key):
        if staged.file_ids == file_ids and uploads.hold(staged.token):
            return staged.sources
        uploads.let_go(st.session_state.pop(key).token)
    if not files:
        return find_exams([])
    limits.check(len(files), limits.ZIP_FILES, "The number of uploaded files")
    try:
        upload = uploads.saved(partial(_saved, files))
    except OSError as error:
        raise LynxError(f"The upload cannot be saved: {str(error.strerror).lower()}.") from error
    st.session_state[key] = Staged(file_ids, upload.token, find_exams(upload.files))
    return st.session_state[key].sources


def sources_of_upload(token: str) -> Listing:
    if upload := uploads.hold(token):
        return find_exams(upload.files)
    raise LynxError(
        "The files that you uploaded are gone: the server deletes them when it stops, or when their tab has "
        "been away for two minutes. Upload them again, and your calipers, pins and corrections return."
    )


def sample_sources() -> Listing:
    from lynx.datasets.sample import sample_folder

    return find_exams(sample_folder())


def _saved(files: Sequence[UploadedFile], folder: Path) -> list[Path]:
    """The second file of a name goes to a second folder, so that it neither replaces nor joins the first."""
    seen: Counter[str] = Counter()
    paths = []
    for file in files:
        name = plain_name(file.name)
        seen[name.casefold()] += 1
        path = folder / str(seen[name.casefold()]) / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(file.getbuffer())
        paths.append(path)
    return paths


def folder_sources(text: str) -> Listing:
    """The exams in the folder, archive or file that a reader typed."""
    if not text.strip(" \"'"):
        raise LynxError("Enter the path of a folder or a file.")
    path = allowed_folder(str(typed_path(text)))
    sources = find_exams(path)
    require_allowed(file for source in sources for file in source.files())
    if sources == [Source(str(path))] and not path.is_file():
        sources[0].read()  # says why: there is no such path, or no ECG under it
    return sources
