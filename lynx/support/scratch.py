"""Temporary folders, named so that a server can find its own and remove the exams in them."""

from __future__ import annotations

import secrets
from tempfile import TemporaryDirectory

PREFIX = f"lynx-{secrets.token_hex(8)}-"  # this process's alone


def temporary_folder(purpose: str = "") -> TemporaryDirectory[str]:
    """Only this user can read it."""
    return TemporaryDirectory(prefix=PREFIX + purpose)
