"""The form that writes an ONNX model's description."""

from __future__ import annotations

import re
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Any

import streamlit as st

from dashboard.text import literal
from lynx.errors import LynxError
from lynx.model.description import Description, as_toml, describe, write_description
from lynx.model.loading import connect_onnx
from lynx.model.onnx_file import suggest
from lynx.readers.leads import ORDERS

Keys = dict[str, Any]
UNITS = {"mV": "Millivolts", "uV": "Microvolts", "V": "Volts"}
OUTPUTS = {
    "logits": "A logit for each label",
    "probabilities": "Probabilities",
    "softmax": "Logits of classes that exclude each other",
}
AXES = {"leads by samples": "Leads by samples", "samples by leads": "Samples by leads"}
SCALES = {
    None: "None",
    "zscore": "Z-score of each lead",
    "zscore_exam": "Z-score of the whole exam",
    "minmax": "Each lead from 0 to 1",
    "minmax_exam": "The whole exam from 0 to 1",
}
PADDINGS = {
    "both": "Zeros at both ends",
    "end": "Zeros at the end",
    "start": "Zeros first",
    "repeat": "Repeat it",
}
NEEDED = {
    "labels": "the labels",
    "fs": "the sampling rate",
    "samples": "the number of samples",
    "unit": "the unit",
    "output": "what it returns",
    "leads": "the lead order",
}


def describe_file(onnx_path: Path, key: str) -> Path | None:
    """The description that the form has saved beside the model, or None until it has."""
    if f"{key}:form_state" not in st.session_state:
        st.session_state[f"{key}:form_state"] = {"known": suggest(onnx_path)}
    state = st.session_state[f"{key}:form_state"]
    # Only a file that this form made is replaced: others may be scoring with one that was there.
    target = state.get("written") or _free_name(onnx_path)
    with st.form(f"{key}:form"):
        if "written" not in state and target.stem != onnx_path.stem:
            st.info(literal(f"{onnx_path.stem}.toml lies beside it. Give that path to use it as it is."))
        keys = _fields(state["known"], key)
        submitted = st.form_submit_button("Check and save")
    if submitted:
        state["passed"] = False
        description = _description(keys)
        connect_onnx(target, description)
        try:
            write_description(target, description)
        except LynxError as error:
            st.download_button("Download it", as_toml(description), target.name, on_click="ignore")
            raise LynxError(f"{error} Download it, and have it put beside the model.") from error
        state.update(written=target, passed=True)
    if not state.get("passed"):
        return None
    st.success(literal(f"Saved as {target}."))
    return target


def _free_name(onnx_path: Path) -> Path:
    names = (f"{onnx_path.stem}{f'-{number}' * (number > 1)}.toml" for number in count(1))
    return next(path for name in names if not (path := onnx_path.with_name(name)).exists())


def _fields(known: Keys, key: str) -> Keys:
    """Only what the file states is filled in, since a wrong rate or unit fails without a sign."""
    keys = {name: value for name, value in known.items() if not name.endswith("_count")}

    def number(name: str, label: str, step: float, **options: Any) -> None:
        value = None if known.get(name) is None else type(step)(known[name])
        keys[name] = st.number_input(label, value=value, step=step, key=f"{key}:{name}", **options)

    def choice(name: str, label: str, options: Mapping, start: Any = None, **more: Any) -> None:
        start = known.get(name, start)
        options = {start: str(start), **options} if start and start not in options else options
        index = list(options).index(start) if start in options else None
        keys[name] = st.selectbox(
            label, options, index, lambda it: options.get(it, it), f"{key}:{name}", **more
        )

    keys["name"] = st.text_input("Name", known.get("name", ""), key=f"{key}:name", placeholder="The file's")
    counted = f" ({known['label_count']})" if "label_count" in known else ""
    thresholds = known.get("thresholds", {})
    keys["labels"] = st.text_area(
        f"Labels, in the order of the model's outputs{counted}",
        "\n".join(f"{it} = {thresholds[it]}" if it in thresholds else it for it in known.get("labels", ())),
        key=f"{key}:labels",
        placeholder="One on each line. For a threshold other than 0.5, write MI = 0.3",
        help="1dAVb, RBBB, LBBB, SB, AF and ST (sinus tachycardia) bring their criteria and alerts.",
    )
    with st.grid(2, min_column_width=220):
        number("fs", "Sampling rate (Hz)", 50.0, format="%g")
        number("samples", "Samples in each lead", 100)
        choice("unit", "Unit", UNITS, accept_new_options=True, placeholder="Choose, or type as 0.1 mV")
        choice("output", "It returns", OUTPUTS)
        orders = {name: " ".join(leads) for name, leads in ORDERS.items()}
        if not isinstance(known.get("leads", ""), str):
            known = known | {"leads": " ".join(known["leads"])}
        choice(
            "leads", "Lead order", orders, accept_new_options=True, placeholder="Choose, or type the leads"
        )
        choice("axes", "Shape of an exam", AXES, "leads by samples")
    with st.expander("Steps that its training data went through"), st.grid(2, min_column_width=220):
        number("median_detrend_s", "Running median taken off (s)", 0.5, format="%g", placeholder="None")
        choice("scale", "Scaling", SCALES)
        number("highpass_hz", "High-pass filter (Hz)", 0.1, format="%g", placeholder="None")
        number("lowpass_hz", "Low-pass filter (Hz)", 5.0, format="%g", placeholder="None")
        choice("padding", "A short recording gets", PADDINGS, "both")
    return keys


def _description(keys: Keys) -> Description:
    for name, wanted in NEEDED.items():
        if not keys[name]:
            raise LynxError(f"Give {wanted}. Whoever trained the model will know.")
    labels, thresholds = parse_labels(keys["labels"])
    return describe(keys | {"labels": labels, "thresholds": thresholds}, "the form")


def parse_labels(text: str) -> tuple[list[str], dict[str, float]]:
    """One on each line, or all on one line with commas. Each may end in `= threshold`."""
    lines = text.strip().splitlines()
    labels, thresholds = [], {}
    for entry in lines if len(lines) > 1 else re.split(r"[,;\t]", text):
        if given := re.fullmatch(r"(.*[^<>])=\s*(0?[.,]\d+)\s*", entry):
            thresholds[given[1].strip()] = float(given[2].replace(",", "."))
        labels.append((given[1] if given else entry).strip())
    return list(filter(None, labels)), thresholds
