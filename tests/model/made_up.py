"""A cheap model with two labels that are not ours: as a function, and as an ONNX file with its description.

Of the teaching cases, "LBBB" is called LARGE (much area in all leads) and "RBBB" is called UPV1 (lead V1 lies
above its baseline). The others get no call. Both labels read the waveform, so every probe moves them.
"""

from pathlib import Path

import numpy as np
import onnx
import tomli_w

from lynx.model.waveform import WaveformModel

LABELS = ["LARGE", "UPV1"]
KEYS = {"labels": LABELS, "fs": 100, "samples": 1000, "median_detrend_s": 1}
WEIGHTS = np.zeros((24, 2), np.float32)  # on each lead's mean, then on its mean size
WEIGHTS[12:, 0], WEIGHTS[6, 1] = 12, 150
BIASES = np.array([-17, -1], np.float32)


def predict(batch):
    return np.concatenate([batch.mean(2), np.abs(batch).mean(2)], axis=1) @ WEIGHTS + BIASES


def function_model(**keys):
    return WaveformModel(predict, **KEYS | {"name": "Two labels"} | keys)


def write_model(folder, batch="N", name="two-labels", **keys):
    """The same model as `name`.onnx. Returns the path of its description. `batch` may be a fixed size."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    onnx.save(onnx_model(batch), folder / f"{name}.onnx")
    (path := folder / f"{name}.toml").write_text(
        tomli_w.dumps({"onnx": f"{name}.onnx"} | KEYS | keys), "utf-8"
    )
    return path


def onnx_model(batch="N", shape="12, 1000", first="x = Identity(ecg)", last="y = Identity(logits)"):
    model = onnx.parser.parse_model(f"""
        <ir_version: 9, opset_import: ["": 17]>
        two_labels (float[{batch}, {shape}] ecg) => (float[{batch}, 2] y) {{
            {first}
            mean = ReduceMean<axes = [2], keepdims = 0>(x)
            sizes = Abs(x)
            size = ReduceMean<axes = [2], keepdims = 0>(sizes)
            both = Concat<axis = 1>(mean, size)
            logits = Gemm(both, weights, biases)
            {last}
        }}""")
    stored = {"weights": WEIGHTS, "biases": BIASES}
    model.graph.initializer.extend(onnx.numpy_helper.from_array(v, name) for name, v in stored.items())
    return model
