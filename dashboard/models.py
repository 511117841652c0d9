"""The models that a browser tab uses: one for every page, and a second that the Exam page sets beside it."""

from __future__ import annotations

import json
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from dashboard import access, tab
from dashboard.launch import arguments
from lynx.errors import LynxError
from lynx.model.shipped import DEFAULT_MODEL, SHIPPED_MODELS
from lynx.support.files import replacing
from lynx.support.folders import data_folder

if TYPE_CHECKING:
    from lynx.model.interface import Model

Role = Literal["first", "second"]
MOST_RECENT = 8


def current() -> Model:
    return load(current_path())


def current_path() -> Path | None:
    """None stands for the shipped graph model."""
    return _chosen("first") or arguments.model


def second() -> Model | None:
    return load(path) if (path := second_path()) else None


def second_path() -> Path | None:
    return _chosen("second")


def use(path: Path | None, role: Role = "first") -> None:
    """None goes back to the server's own model, or to no second one. A bad file changes nothing."""
    if path:
        load(path)
    tab.entry("models")[role] = path and str(path)


def load(path: Path | None) -> Model:
    """The model at `path`, if this reader may open it."""
    from lynx.model.loading import load_model  # torch must not delay the server's start

    return load_model(allowed(path or SHIPPED_MODELS[DEFAULT_MODEL]))


def allowed(path: Path) -> Path:
    """The server's own models are open to every reader. Any other is a file like an exam's."""
    own = {each.resolve() for each in (*SHIPPED_MODELS.values(), arguments.model, *_saved()) if each}
    return path if path in own or path in SHIPPED_MODELS.values() else access.allowed_folder(path)


def saved_folder() -> Path:
    """For the models that the dashboard saves with fitted thresholds."""
    return (data_folder() / "models").resolve()


def on_offer() -> list[Path]:
    """The shipped models, the server's, those that this reader chose lately, and those saved here."""
    offered = list(SHIPPED_MODELS.values())
    for path in filter(None, [arguments.model, *_recent(), *_saved()]):
        with suppress(LynxError, OSError):
            offered += [path] if allowed(path).is_file() else []
    return list(dict.fromkeys(offered))


def note_recent(path: Path) -> None:
    """Without a data folder to write in, the list stays as it is."""
    if path not in SHIPPED_MODELS.values() and path not in _recent()[:1]:
        paths = list(dict.fromkeys([path, *_recent()]))[:MOST_RECENT]
        with suppress(LynxError), replacing(_recent_file()) as draft:
            draft.write_text(json.dumps(list(map(str, paths))))


def _recent() -> list[Path]:
    with suppress(OSError, TypeError, ValueError):
        return list(map(Path, json.loads(_recent_file().read_bytes())))
    return []


def _recent_file() -> Path:
    return data_folder() / "recent-models" / f"{access.reader_key()}.json"


def _saved() -> list[Path]:
    return sorted(saved_folder().glob("*.toml"))


def _chosen(role: Role) -> Path | None:
    path = tab.entry("models").get(role)
    return Path(path) if path else None
