"""Copies of uploaded files, which last as long as a tab holds them."""

from __future__ import annotations

import secrets
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import gettempdir
from threading import Thread

import streamlit as st
from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from lynx.support.scratch import temporary_folder

CHECK_EVERY_S = 2
_kept: dict[str, Upload] = {}


class Upload:
    """A private folder. Its token is a secret of the tab that made it, with which a reload finds it again."""

    def __init__(self) -> None:
        Path(gettempdir()).mkdir(0o700, parents=True, exist_ok=True)  # systems sweep away idle folders
        self.token = secrets.token_urlsafe()
        self.files: list[Path] = []
        self.holders: frozenset[str] = frozenset()  # Streamlit's sessions
        self._directory = temporary_folder("upload-")
        self.folder = Path(self._directory.name)
        _kept[self.token] = self
        hold(self.token)
        if runtime.exists():
            Thread(target=self._remove_once_left, daemon=True).start()

    def is_held(self) -> bool:
        return any(runtime.get_instance().is_active_session(session) for session in self.holders)

    def remove(self) -> None:
        from lynx.readers import archive

        _kept.pop(self.token, None)
        archive.release()  # it may hold an uploaded ZIP open
        self._directory.cleanup()

    def _remove_once_left(self) -> None:
        """Streamlit's own hook fires on any dropped connection, while the tab may still come back."""
        away_s, patience_s = 0, st.get_option("server.disconnectedSessionTTL")
        while self.token in _kept:
            away_s = 0 if self.is_held() else away_s + CHECK_EVERY_S
            if away_s > patience_s + CHECK_EVERY_S:
                self.remove()
            time.sleep(CHECK_EVERY_S)


def saved(write: Callable[[Path], list[Path]]) -> Upload:
    """`write` puts the files into the folder that it is given."""
    upload = Upload()
    try:
        upload.files = write(upload.folder)
    except OSError:
        upload.remove()
        raise
    return upload


def hold(token: str) -> Upload | None:
    """None if it is gone."""
    if upload := _kept.get(token):
        upload.holders |= _this_session()
    return upload


def let_go(token: str) -> None:
    """It is removed at once, unless a duplicate of this tab still shows it."""
    if upload := _kept.get(token):
        upload.holders -= _this_session()
        if not upload.is_held():
            upload.remove()


def _this_session() -> set[str]:
    context = get_script_run_ctx(suppress_warning=True)
    return {context.session_id} if context else set()
