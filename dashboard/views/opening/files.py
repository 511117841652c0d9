"""Uploads and typed paths, as lists of exams."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from threading import Event, Thread

import streamlit as st
from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from dashboard.access import allowed_folder, require_allowed
from lynx.errors import LynxError
from lynx.readers import Source, archive, find_exams, limits
from lynx.readers.listing import plain_name

CHECK_EVERY_S = 2


class _Upload:
    """Copies of uploaded files in a folder that only this user can read."""

    def __init__(self, files: Sequence[UploadedFile]) -> None:
        self.file_ids = [file.file_id for file in files]
        self.removed = Event()
        Path(gettempdir()).mkdir(0o700, parents=True, exist_ok=True)  # systems sweep away idle folders
        self._folder = TemporaryDirectory(prefix="lynx-upload-")
        if runtime.exists() and (context := get_script_run_ctx()):
            Thread(target=self._remove_with_tab, args=[context.session_id], daemon=True).start()
        try:
            self.sources = find_exams(_saved(files, Path(self._folder.name)))
        except OSError:
            self.remove()
            raise

    def remove(self) -> None:
        self.removed.set()
        self._folder.cleanup()
        archive.release()  # it may hold a member of an uploaded ZIP

    def _remove_with_tab(self, session_id: str) -> None:
        """Streamlit's own hook fires on any dropped connection, while the tab may still come back."""
        away_s, patience_s = 0, st.get_option("server.disconnectedSessionTTL")
        while not self.removed.wait(CHECK_EVERY_S):
            away_s = 0 if runtime.get_instance().is_active_session(session_id) else away_s + CHECK_EVERY_S
            if away_s > patience_s + CHECK_EVERY_S:
                self.remove()


def uploaded_sources(files: Sequence[UploadedFile], key: str) -> list[Source]:
    """The exams in an uploader's files. The copies last until `key` gets other files or the tab closes."""
    upload: _Upload | None = st.session_state.get(key)
    if upload and upload.file_ids == [file.file_id for file in files] and not upload.removed.is_set():
        return upload.sources
    if upload:
        st.session_state.pop(key).remove()
    if not files:
        return []
    limits.check(len(files), limits.ZIP_FILES, "The number of uploaded files")
    try:
        upload = st.session_state[key] = _Upload(files)
    except OSError as error:
        raise LynxError(f"The upload cannot be saved: {str(error.strerror).lower()}.") from error
    return upload.sources


def hand_over(key: str, to: str) -> None:
    """Let the upload under `key`, if there is one, replace the one under `to`."""
    uploaded_sources([], to)
    st.session_state[to] = st.session_state.pop(key, None)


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
    require_allowed(file for source in sources for file in source.files())
    if sources == [Source(str(path))] and not path.is_file():
        sources[0].read()  # says why: there is no such path, or no ECG under it
    return sources
