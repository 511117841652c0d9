"""ONNX files. ONNX Runtime is given checked bytes and never a path, so it opens no file of its own."""

from __future__ import annotations

import hashlib
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from threading import Timer
from typing import Any

import numpy as np
import onnx
import onnxruntime
from google.protobuf.message import DecodeError, Message
from onnx.external_data_helper import ExternalDataInfo, load_external_data_for_tensor

from lynx.errors import LynxError
from lynx.exam import LEADS
from lynx.model.checks import first_line
from lynx.model.description import Description, describe, file_inside
from lynx.text import listing

MOST_BYTES = 2**30
LONGEST_RUN_S = 120
DESCRIPTION_KEY = "lynx_description"  # of the metadata in which `lynx-train` leaves a copy of the TOML text
BUILT_IN_DOMAINS = {"", "ai.onnx", "ai.onnx.ml", "com.microsoft"}
INPUT_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16, "tensor(double)": np.float64}
_ONLY_FATAL = 4  # its other messages go to the terminal, beside the exception that says the same


class OnnxFile:
    """A checked file, ready to run: (batch, rows, columns) -> (batch, outputs), for any batch size."""

    def __init__(self, path: Path) -> None:
        content, self.files = self_contained(path)
        self.name, self.sha256 = path.name, hashlib.sha256(content).hexdigest()
        options = onnxruntime.SessionOptions()
        # With one thread it starts no pool, which a forked worker would wait on for ever.
        options.intra_op_num_threads, options.log_severity_level = 1, _ONLY_FATAL
        try:
            self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        except Exception as error:  # its exceptions have no base class of their own
            raise LynxError(f"ONNX Runtime cannot load {self.name}: {_reason(error)}.") from error
        inputs = self._session.get_inputs()
        if len(inputs) != 1:
            names = f" ({listing(each.name for each in inputs)})" if inputs else ""
            raise LynxError(f"{self.name} takes {len(inputs)} inputs{names}, but can be given only the ECG.")
        self._input = inputs[0]
        if self._input.type not in INPUT_TYPES:
            raise LynxError(f"{self.name} takes a {self._input.type}, but an ECG is a tensor of floats.")
        self._sizes = _fixed_sizes(self._input.shape) or [None] * 3  # a file need not state its input's shape
        self._batch = self._sizes[0] if len(self._sizes) > 2 else 1
        self._axes = list(range(len(self._sizes) > 2, len(self._sizes)))  # those of leads and samples
        while len(self._axes) > 2 and (ones := [axis for axis in self._axes if self._sizes[axis] == 1]):
            self._axes.remove(ones[0])  # such as an image's one colour
        if len(self._axes) != 2:
            raise LynxError(f"{self.name} takes {self._shape_text}, not exams by leads by samples.")
        self._output = self._session.get_outputs()[0]

    @property
    def _shape_text(self) -> str:
        return f"an input of shape ({', '.join(str(size or 'any') for size in self._sizes)})"

    def fit_to(self, description: Description) -> None:
        """Refuse a description of another input. Of several outputs, take the first with a value a label."""
        sizes = [self._sizes[axis] for axis in self._axes]

        def takes(shape: tuple[int, ...]) -> bool:
            return all(size in (None, given) for size, given in zip(sizes, shape, strict=True))

        if not takes(description.shape):
            turned = " by ".join(description.axes.split(" by ")[::-1])
            remedy = f'set axes = "{turned}"' if takes(description.shape[::-1]) else "check leads and samples"
            given = f"{len(description.leads)} leads of {description.samples} samples"
            raise LynxError(f"{self.name} takes {self._shape_text}, but is described with {given}; {remedy}.")
        outputs, count = self._session.get_outputs(), len(description.labels)
        self._output = next((each for each in outputs if _values_per_exam(each) == count), outputs[0])

    def suggestions(self) -> dict[str, Any]:
        keys: dict[str, Any] = {}
        rows, columns = (self._sizes[axis] for axis in self._axes)
        if columns and columns <= len(LEADS):
            keys["axes"], rows, columns = "samples by leads", columns, rows
        elif rows and rows <= len(LEADS):
            keys["axes"] = "leads by samples"
        keys |= {"samples": columns, "lead_count": rows, "label_count": _values_per_exam(self._output)}
        keys["leads"] = {12: "standard", 8: "eight", 6: "limb"}.get(rows or 0)
        if _last_operation(self.files[0].read_bytes(), self._output.name) in ("Sigmoid", "Softmax"):
            keys["output"] = "probabilities"
        with suppress(KeyError, LynxError, tomllib.TOMLDecodeError):
            text = self._session.get_modelmeta().custom_metadata_map[DESCRIPTION_KEY]
            keys |= describe(tomllib.loads(text)).model_dump(exclude_none=True)
        return {key: value for key, value in keys.items() if value is not None} | {"onnx": self.name}

    def __call__(self, batch: np.ndarray) -> np.ndarray:
        size = self._batch or len(batch)
        # Copies of the last exam fill a fixed batch: zeros could make a model's own scaling divide by zero.
        filled = batch[np.arange(len(batch) + -len(batch) % size).clip(max=len(batch) - 1)]
        parts = [self._run(filled[at : at + size]) for at in range(0, len(filled), size)]
        return np.concatenate(parts)[: len(batch)]

    def _run(self, batch: np.ndarray) -> np.ndarray:
        shape = [len(batch), *[1] * (len(self._sizes) - 1)]
        for axis, size in zip(self._axes, batch.shape[1:], strict=True):
            shape[axis] = size
        values = batch.reshape(shape).astype(INPUT_TYPES[self._input.type], copy=False)
        options = onnxruntime.RunOptions()
        options.log_severity_level = _ONLY_FATAL
        watch = Timer(
            LONGEST_RUN_S, setattr, (options, "terminate", True)
        )  # a graph may hold an endless loop
        watch.start()
        try:
            output = np.asarray(
                self._session.run([self._output.name], {self._input.name: values}, options)[0]
            )
        except Exception as error:
            reason = f"it had no answer after {LONGEST_RUN_S} s" if options.terminate else _reason(error)
            raise LynxError(f"{self.name} failed on an input of shape {tuple(shape)}: {reason}.") from error
        finally:
            watch.cancel()
        if len(batch) == 1 and output.ndim < 2:
            return output.reshape(1, -1)
        if output.shape[:1] != (len(batch),):
            raise LynxError(f"{self.name} gave an output of shape {output.shape} for {len(batch)} exams.")
        return output


def suggest(path: Path) -> dict[str, Any]:
    """The keys of a description that the file itself tells, and `lead_count` and `label_count` if it does."""
    return OnnxFile(path).suggestions()


def self_contained(path: Path) -> tuple[bytes, list[Path]]:
    """The model with any weights beside it taken in, and the files read. Only built-in operators pass."""
    files = {path: None}
    too_large = LynxError(
        f"{path.name} is larger than {MOST_BYTES // 2**30} GB, the most that a model may be."
    )
    try:
        if not path.is_file():
            raise LynxError(f"There is no ONNX file at {path}.")
        if (total := path.stat().st_size) > MOST_BYTES:
            raise too_large
        content = path.read_bytes()
        model = onnx.load_model_from_string(content)
        if not model.graph.output:
            raise DecodeError
        parts = list(_parts(model))
        own = {(function.domain, function.name) for function in model.functions}
        for node in (part for part in parts if isinstance(part, onnx.NodeProto)):
            built_in = node.domain in BUILT_IN_DOMAINS and node.op_type != "EPContext"  # it names a library
            if not built_in and (node.domain, node.op_type) not in own:
                operator = f"{node.domain}.{node.op_type}"[:100]
                raise LynxError(
                    f"{path.name} needs outside code, the operator {operator}, which is never run."
                )
        tensors = [part for part in parts if isinstance(part, onnx.TensorProto)]
        apart = [tensor for tensor in tensors if tensor.data_location == tensor.EXTERNAL]
        for tensor in apart:
            place = ExternalDataInfo(tensor)
            file = file_inside(path.parent, place.location, path.name)
            files[file] = None
            if (total := total + (place.length or file.stat().st_size)) > MOST_BYTES:
                raise too_large
            load_external_data_for_tensor(tensor, str(path.parent))
    except OSError as error:
        raise LynxError(f"Cannot read {path.name}: {error.strerror or error}.") from error
    except DecodeError as error:
        raise LynxError(f"{path.name} is not an ONNX model, or it is damaged.") from error
    except (ValueError, onnx.checker.ValidationError) as error:
        raise LynxError(f"The weights beside {path.name} cannot be read: {first_line(error)}.") from error
    return model.SerializeToString(deterministic=True) if apart else content, list(files)


def _parts(message: Message) -> Iterator[Message]:
    """Everything at any depth: branches, loops, functions and sparse tensors all hold tensors and nodes."""
    yield message
    for field in message.DESCRIPTOR.fields:  # not `ListFields`, which would copy every weight
        if field.message_type and (field.is_repeated or message.HasField(field.name)):
            value = getattr(message, field.name)
            for part in value if field.is_repeated else [value]:
                yield from _parts(part)


def _fixed_sizes(shape: list[int | str | None]) -> list[int | None]:
    return [size if isinstance(size, int) and size > 0 else None for size in shape]


def _values_per_exam(output: Any) -> int | None:
    sizes = _fixed_sizes(output.shape)
    if output.type not in INPUT_TYPES or not sizes or None in sizes[1:]:
        return None
    return int(np.prod(np.array(sizes[1:], int)))


def _last_operation(content: bytes, name: str) -> str | None:
    for node in reversed(onnx.load_model_from_string(content).graph.node):
        if name in node.output:
            if node.op_type not in ("Identity", "Cast", "Reshape", "Squeeze", "Flatten"):
                return node.op_type
            name = node.input[0]
    return None


def _reason(error: Exception) -> str:
    """Without the code that ONNX Runtime puts first, as in "[ONNXRuntimeError] : 1 : FAIL : "."""
    return first_line(str(error).split(" : ", 3)[-1])
