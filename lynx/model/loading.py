"""Open any model's file, and save a model under other thresholds."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any

from cachetools import LRUCache

from lynx.errors import LynxError
from lynx.model.checkpoint import is_resnet, load_checkpoint
from lynx.model.interface import Model, name_of
from lynx.model.shipped import DEFAULT_MODEL, EARLIER_DEFAULTS, SHIPPED_MODELS, model_file
from lynx.support.files import replacing
from lynx.support.outputs import require_own

if TYPE_CHECKING:
    from lynx.model.description import Description

Stamps = dict[Path, tuple[int, int] | None]
_loaded: LRUCache[Path, tuple[Model, Stamps]] = LRUCache(8)
_lock = Lock()  # never held while a model opens, so a slow one holds up no other


def load_model(path: str | Path | None = None) -> Model:
    """A checkpoint, a model's description, or a shipped model by its name; by default the graph model.

    The same object is returned until one of its files changes.
    """
    given = SHIPPED_MODELS[DEFAULT_MODEL] if path is None else model_file(path)
    if _stamp(given) is None or not given.is_file():
        raise LynxError(f"There is no model's file at {given}.")
    return _cached(given.resolve())


def _cached(path: Path) -> Model:
    with _lock:
        known = _loaded.get(path)
    if known and all(_stamp(file) == stamp for file, stamp in known[1].items()):
        return known[0]
    before = {path: _stamp(path)}
    model, others = _open(path)
    with _lock:
        if _loaded.get(path) in (known, None):  # else another thread was quicker, and both share its model
            _loaded[path] = model, {file: _stamp(file) for file in others} | before
        return _loaded[path][0]


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size


def _open(path: Path) -> tuple[Model, list[Path]]:
    """The model, and the other files that it was read from."""
    if path.suffix.lower() == ".onnx":
        raise LynxError(f"{path.name} needs a description of its input and labels; choose that .toml file.")
    if path.suffix.lower() != ".toml":
        return _open_checkpoint(path), []
    from lynx.model.description import Description, file_inside, read_description  # loads pydantic

    found = read_description(path)
    if isinstance(found, Description):
        return _open_onnx(path, found)
    if found.shipped:
        name = EARLIER_DEFAULTS.get(found.sha256 or "", found.shipped)
        original, files = _cached(SHIPPED_MODELS[name].resolve()), []
    else:
        files = [file_inside(path.parent, found.checkpoint or "", path.name)]
        original = _open_checkpoint(files[0])
    if found.sha256 not in (None, original.sha256):
        raise LynxError(f"The thresholds in {path.name} belong to other weights than {original.name}'s.")
    return original.with_thresholds(found.thresholds, found.name or name_of(path), path), files


def _open_checkpoint(path: Path) -> Model:
    if not is_resnet(path):
        return load_checkpoint(path)
    from lynx.model.resnet import ResNetModel  # loads pydantic, which the graph model's commands do without

    return ResNetModel(path)


def connect_onnx(path: Path, description: Description) -> Model:
    """The model that `path` would give if it held the description, so that a form can try before it saves."""
    return _open_onnx(path, description)[0]


def _open_onnx(path: Path, description: Description) -> tuple[Model, list[Path]]:
    from lynx.model.description import file_inside
    from lynx.model.onnx_file import OnnxFile
    from lynx.model.waveform import WaveformModel

    file = OnnxFile(file_inside(path.parent, description.onnx or "", path.name))
    file.fit_to(description)
    keys: dict[str, Any] = description.model_dump() | {"name": description.name or name_of(path)}
    model = WaveformModel(file, **keys)
    model.path, model.sha256 = path, description.sha256(file.sha256)
    return model, file.files


def save_thresholds(path: Path, model: Model, thresholds: Mapping[str, float], name: str = "") -> None:
    """Describe the model with these thresholds. Weights that lie elsewhere are copied beside `path`."""
    from lynx.model import description as toml
    from lynx.model.onnx_file import self_contained

    if model.path is None:
        raise LynxError(f"{model.name} has no file for a description to name; give it thresholds= instead.")
    path, source = Path(path), model.path
    toml.require_description(path)
    shipped = {file.resolve(): key for key, file in SHIPPED_MODELS.items()}
    if path.resolve() in shipped:
        raise LynxError(f"{path.name} describes a shipped model; choose another name.")
    if source in shipped:
        found: toml.Description | toml.Pointer = toml.Pointer(shipped=shipped[source], sha256=model.sha256)
    elif source.suffix.lower() == ".toml":
        found = toml.read_description(source)
    else:
        found = toml.Pointer(checkpoint=source.name)
    keys: dict[str, Any] = found.model_dump() | {"name": name or None}
    keys["thresholds"] = model.with_thresholds(thresholds).labels.thresholds
    key, suffix = ("onnx", ".onnx") if isinstance(found, toml.Description) else ("checkpoint", ".safetensors")
    if keys[key] is None or path.resolve().parent == source.parent:
        toml.write_description(path, toml.validated(type(found), keys, path.name))
        return
    weights, copy = toml.file_inside(source.parent, keys[key], source.name), path.with_suffix(suffix)
    described = toml.validated(type(found), keys | {key: copy.name}, path.name)
    content = self_contained(weights)[0] if key == "onnx" else weights.read_bytes()
    require_own(copy, "this model", lambda old: old.read_bytes() == content)
    with replacing(copy) as draft:
        draft.write_bytes(content)
    toml.write_description(path, described)
