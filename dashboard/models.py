"""The models that a browser tab uses: one for every page, and a second that the Exam page sets beside it."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Literal

from dashboard import access, tab
from dashboard.launch import arguments

if TYPE_CHECKING:
    from lynx.model.interface import Model

Role = Literal["first", "second"]


def current() -> Model:
    return load(current_path())


def current_path() -> Path | None:
    """None stands for the shipped graph model."""
    return chosen("first") or arguments.model


def second() -> Model | None:
    return load(path) if (path := chosen("second")) else None


def chosen(role: Role) -> Path | None:
    path = tab.entry("models").get(role)
    return Path(path) if path else None


def use(path: Path | None, role: Role = "first") -> None:
    """None goes back to the server's own model, or to no second one. A bad file changes nothing."""
    if path:
        load(path)
    tab.entry("models")[role] = path and str(path)


def load(path: Path | None) -> Model:
    """The model at `path`, if this reader may open it."""
    from lynx.model.checkpoint import SHIPPED  # torch must not delay the server's start
    from lynx.model.loading import load_model

    if path is None or path in (SHIPPED, arguments.model):
        return load_model(path)
    return load_model(access.allowed_folder(path))
