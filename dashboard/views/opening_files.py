"""Uploads and typed paths, as lists of exams."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from dashboard.access import allowed_folder, served
from lynx.errors import LynxError
from lynx.readers import Source, find_exams, limits
from lynx.readers.listing import plain_name


@dataclass(frozen=True)
class _Upload:
    file_ids: list[str]
    folder: TemporaryDirectory[str]  # private to this user, and removed once nothing refers to it
    sources: list[Source]


def uploaded_sources(files: Sequence[UploadedFile], key: str) -> list[Source]:
    """The exams in an uploader's files. The copies last until `key` gets other files or the tab closes."""
    file_ids = [file.file_id for file in files]
    upload: _Upload | None = st.session_state.get(key)
    if upload and upload.file_ids == file_ids:
        return upload.sources
    if upload:
        st.session_state.pop(key).folder.cleanup()
    if not files:
        return []
    limits.check(len(files), limits.ZIP_FILES, "The number of uploaded files")
    folder = TemporaryDirectory(prefix="lynx-upload-")
    try:
        sources = find_exams(_saved(files, Path(folder.name)))
    except OSError as error:
        folder.cleanup()
        raise LynxError(f"The upload cannot be saved: {str(error.strerror).lower()}.") from error
    st.session_state[key] = _Upload(file_ids, folder, sources)
    return sources


def _saved(files: Sequence[UploadedFile], folder: Path) -> list[Path]:
    """The second file of a name goes to a second folder, so that it neither replaces nor joins the first."""
    seen: Counter[str] = Counter()
    paths = []
    for file in files:
        name = plain_name(file.name)
        path = folder / str(seen[name.casefold()]) / name
        seen[name.casefold()] += 1
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(file.getbuffer())
        paths.append(path)
    return paths


def folder_sources(text: str) -> list[Source]:
    """The exams in the folder, archive or file that a reader typed."""
    typed = text.strip().strip("\"'")  # file managers copy a path with its quotes
    if not typed:
        raise LynxError("Enter the path of a folder or a file.")
    path = allowed_folder(typed)
    sources = find_exams(path)
    if sources == [Source(str(path))] and not path.is_file():
        sources[0].read()  # says why: there is no such path, or no ECG under it
    if served():  # a link inside an allowed folder may lead out of it
        for file in {file for source in sources for file in source.files()}:
            allowed_folder(file)
    return sources
