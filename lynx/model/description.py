"""The TOML file that describes an ONNX model, or that gives one of our checkpoints other thresholds."""

from __future__ import annotations

import hashlib
import json
import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from lynx.errors import LynxError
from lynx.labels import LABELS, Labels
from lynx.model.preparation import Axes, Padding, Preparation, Scale
from lynx.model.shipped import DEFAULT_MODEL, EARLIER_DEFAULTS, SHIPPED_MODELS
from lynx.readers.leads import ORDERS
from lynx.support.files import replacing
from lynx.support.outputs import require_own
from lynx.support.versions import require_readable

FORMAT_VERSION = 1
MOST_BYTES = 1_000_000
Output = Literal["logits", "probabilities", "softmax"]
CHOICES = {
    "unit": ("mV", "uV", "V"),
    "leads": tuple(ORDERS),
    "output": get_args(Output),
    "axes": get_args(Axes),
    "scale": get_args(Scale),
    "padding": get_args(Padding),
}


class Training(BaseModel):
    """What a model has seen. Evaluations leave those folds out. Further keys are kept as they are."""

    model_config = ConfigDict(frozen=True, extra="allow")

    trained_folds: dict[str, list[int]] = {}  # by collection, such as {"ptbxl": [1, 2]}
    validation_folds: dict[str, list[int]] = {}


class _Named(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: Annotated[str, Field(max_length=80, pattern=r"^[^\x00-\x1f]*$")] = ""  # default: the file's
    thresholds: dict[str, float] = {}


class Description(_Named, Preparation):
    """A model that takes waveforms: its input, and what its outputs mean."""

    onnx: str | None = None  # a Python function has none
    labels: tuple[str, ...]
    output: Output = "logits"
    training: Training = Training()

    @field_validator("labels", mode="before")
    @classmethod
    def _listed(cls, given: Any) -> Any:
        if isinstance(given, set | frozenset):
            raise ValueError("it must be a list, in the order of the model's outputs")
        return [given] if isinstance(given, str) else given

    @model_validator(mode="after")
    def _labels_fit(self) -> Self:
        if len(Labels(self.labels, self.thresholds)) == 1 and self.output == "softmax":
            raise ValueError('"softmax" needs two labels or more; for one, use "logits"')
        return self

    def sha256(self, weights_sha256: str) -> str:
        """Of all that decides a score, which a name or a threshold does not."""
        steps = self.model_dump(exclude={"onnx", "name", "thresholds", "training"}, exclude_defaults=True)
        return hashlib.sha256(json.dumps([weights_sha256, steps], sort_keys=True).encode()).hexdigest()


class Pointer(_Named):
    """Another name and other thresholds for a checkpoint beside the file, or for a shipped model."""

    checkpoint: str | None = None
    shipped: str | None = None
    sha256: str | None = None  # of the shipped weights that the thresholds were chosen for

    @model_validator(mode="after")
    def _names_one_model(self) -> Self:
        if (self.checkpoint is None) == (self.shipped is None):
            raise ValueError("it must have checkpoint or shipped, and not both")
        if self.shipped is not None and self.shipped not in SHIPPED_MODELS:
            raise ValueError(f"shipped must be one of {', '.join(SHIPPED_MODELS)}")
        return self


def describe(keys: Mapping[str, Any], where: str = "the model's description") -> Description:
    """Check the keys of a file, a form or a call. One that is None takes its default."""
    return validated(Description, keys, where)


def read_description(path: Path) -> Description | Pointer:
    keys = _read_keys(path)
    require_readable(path.name, keys.pop("format_version", 1), FORMAT_VERSION)
    if "onnx" in keys:
        return describe(keys, path.name)
    if keys.keys() & {"checkpoint", "shipped"}:
        found = validated(Pointer, keys, path.name)
        # 0.2 saved fitted thresholds for every label, and not the hash of the weights that they belong to.
        if (found.shipped, found.sha256) == (DEFAULT_MODEL, None) and found.thresholds.keys() == set(LABELS):
            return found.model_copy(update={"sha256": next(iter(EARLIER_DEFAULTS))})
        return found
    raise LynxError(f'{path.name} names no model: it needs a line such as onnx = "model.onnx".')


def as_toml(description: Description | Pointer) -> str:
    """Defaults are left out, but for the two that are most often wrong."""
    import tomli_w  # a machine that only fits need not have it

    keys = description.model_dump(exclude_defaults=True)
    if isinstance(description, Description):
        first = ("onnx", "labels", "fs", "samples", "unit", "output")
        keys = {key: value for key in first if (value := getattr(description, key))} | keys
        keys["fs"] = int(description.fs) if description.fs.is_integer() else description.fs
    return tomli_w.dumps(keys)


def write_description(path: Path, description: Description | Pointer) -> None:
    """It replaces another description, and no other kind of file."""
    require_description(path)
    with replacing(path) as draft:
        draft.write_text(as_toml(description), encoding="utf-8")


def require_description(path: Path) -> None:
    if path.suffix.lower() != ".toml":
        raise LynxError(f"The name of a model's description must end in .toml; got {path.name}.")
    kinds = {"onnx", "checkpoint", "shipped"}
    require_own(path, "a model's description", lambda old: bool(_read_keys(old).keys() & kinds))


def file_inside(folder: Path, name: str, named_by: str) -> Path:
    """The file that a model's own text names, which must not lead out of its folder, by a link either."""
    outside = LynxError(f"{named_by} names {name[:200]!r}, which lies outside its folder; put it beside it.")
    spelt = PureWindowsPath(
        name
    )  # it knows both systems' separators; to look at a network path is to call it
    if spelt.anchor or ".." in spelt.parts:
        raise outside
    try:
        path = folder.joinpath(*spelt.parts).resolve()
        if not path.is_relative_to(folder.resolve()):
            raise outside
        if path.is_file():
            return path
    except (OSError, ValueError, RuntimeError):  # a name too long, a NUL in it, a loop of links
        pass
    raise LynxError(f"{named_by} names {name[:200]!r}, and there is no such file beside it.")


def _read_keys(path: Path) -> dict[str, Any]:
    try:
        if not path.is_file():
            raise LynxError(f"There is no model's description at {path}.")
        if path.stat().st_size > MOST_BYTES:
            raise LynxError(f"{path.name} is too large to be a model's description.")
        content = path.read_bytes()
        # Windows' Notepad and PowerShell put a mark of their encoding first.
        return tomllib.loads(content.decode("utf-16" if content[:1] in b"\xfe\xff" else "utf-8-sig"))
    except OSError as error:
        raise LynxError(f"Cannot read {path.name}: {error.strerror}.") from error
    except UnicodeError as error:
        raise LynxError(f"{path.name} is not UTF-8 text; save it as that.") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise LynxError(f"{path.name} is not valid TOML: {error}.") from error


def validated(kind: type[BaseModel], keys: Mapping[str, Any], where: str) -> Any:
    try:
        return kind.model_validate({key: value for key, value in keys.items() if value is not None})
    except LynxError as error:
        raise LynxError(f"In {where}: {error}") from error
    except ValidationError as error:
        # A misspelt key is also a missing one, and the spelling is the cause.
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        key = ".".join(part for part in first["loc"] if isinstance(part, str))
        reason = first["msg"].removeprefix("Value error, ").replace("Input should", "it must")
        if first["type"] == "extra_forbidden":
            close = get_close_matches(key, kind.model_fields, 1)
            hint = f"perhaps {close[0]} is meant" if close else f"the keys are {', '.join(kind.model_fields)}"
            problem = f"{key[:60]} is not a known key; {hint}"
        elif first["type"] == "missing":
            problem = f"{key} is missing"
        elif key.startswith("thresholds.") and key.partition(".")[2] in kind.model_fields:
            problem = f"{key.partition('.')[2]} must stand above the line [thresholds]"
        else:
            problem = f"{key} cannot be {repr(first['input'])[:100]}: {reason}" if key else reason
        raise LynxError(f"In {where}, {problem}.") from error
