"""Ask for the rate, unit or lead order that a file does not state, and show what the answer would mean."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from dashboard.text import literal
from lynx.errors import LynxError
from lynx.exam import FS_RANGE_HZ, LEADS, Exam
from lynx.readers import MissingDetails, Source
from lynx.readers.details import ORDER_FITS, fitting_orders
from lynx.readers.leads import ORDERS, limb_misfit
from lynx.waves.prepare import prepare

UNITS = {
    "mV": "Millivolts (mV)",
    "uV": "Microvolts (µV)",
    "V": "Volts (V)",
    "count": "Counts of another size",
}
OTHER_ORDER = "Another order"
MOST_CHANNELS = 16


class Answer(NamedTuple):
    details: dict[str, Any]  # options for `Source.read`
    for_all: bool


def ask(source: Source, lack: MissingDetails) -> Answer | None:
    """Nothing is filled in for the reader: a wrong rate alone turns a normal ECG into bradycardia."""
    st.subheader(literal(source.name), anchor=False)
    questions, picture = st.columns([2, 3], gap="large")
    with questions:
        st.info(f"{lack.problem}. The notes of the device or the data set should say.")
        askers = {"fs": _rate, "unit": _unit, "leads": lambda key: _lead_order(lack.preview, key)}
        key = f"opening_{hash(source)}_"  # so that the next file's questions start empty
        with st.container():  # however much stands in it, a rerun leaves the controls below in place
            details: dict[str, Any] = {name: askers[name](key + name) for name in lack.missing}
            exam = _trial(source, details) if all(details.values()) else None
        for_all = st.checkbox("Use for the other files of this list that lack them", key=key + "for_all")
        confirmed = st.button("Open exam", type="primary", disabled=exam is None)
    with picture:
        if exam:
            figure = _stacked(exam.signal, LEADS, exam.fs)
        else:
            names = [f"Channel {number + 1}" for number in range(len(lack.preview))]
            figure = _stacked(lack.preview[:MOST_CHANNELS], names, details.get("fs") or lack.fs)
        st.plotly_chart(figure, config={"staticPlot": True}, key="opening_preview")
    return Answer(details, for_all) if confirmed and exam else None


def _rate(key: str) -> float | None:
    low, high = map(float, FS_RANGE_HZ)
    return st.number_input("Sampling rate (Hz)", low, high, None, 50.0, "%g", key, placeholder="Such as 500")


def _unit(key: str) -> str | None:
    unit = st.selectbox("Unit of the numbers", UNITS, None, UNITS.__getitem__, key)
    if unit != "count":
        return unit
    size = st.number_input(
        "Microvolts per count", 0.001, None, None, 1.0, "%g", key + "_count", placeholder="Such as 4.88"
    )
    return f"{size}uV" if size else None


def _lead_order(preview: np.ndarray, key: str) -> str | None:
    fitting = fitting_orders(preview)
    orders = [name for name in ORDERS if len(ORDERS[name]) == len(preview)]
    orders.sort(key=lambda name: name not in fitting)

    def described(name: str) -> str:
        leads = " ".join(ORDERS.get(name, [name])).replace(" ".join(LEADS[6:]), "V1-V6")
        return leads if name in (*fitting, OTHER_ORDER) else f"{leads} (the limb leads do not fit)"

    order = st.selectbox("Lead order", [*orders, OTHER_ORDER], None, described, key)
    if order != OTHER_ORDER:
        return order
    label = f"The lead in each of the {len(preview)} channels, or - to skip one"
    return st.text_input(label, key=key + "_typed", placeholder="I, II, V1, V2, …").strip() or None


def _trial(source: Source, details: dict[str, Any]) -> Exam | None:
    try:
        exam = source.read(**details)
    except LynxError as error:
        st.error(literal(error))
        return None
    rate = prepare(exam).heart_rate_bpm
    tallest_mv = np.nanmax(
        np.fmax.reduce(exam.signal, axis=1) - np.fmin.reduce(exam.signal, axis=1), initial=0
    )
    st.markdown(
        f"Read this way, the record lasts **{exam.record_duration_s or exam.duration_s:.1f} s**, "
        + (f"the heart rate is **{rate:.0f}/min**" if rate else "no heartbeat is found")
        + f", and the tallest lead spans **{tallest_mv:,.3g} mV**."
    )
    if not exam.calibrated:
        st.warning(literal(exam.notes[-1]))
    if (limb_misfit(exam.signal) or 0) >= ORDER_FITS:
        st.warning("In this order the limb leads break Einthoven's relations, so it is probably wrong.")
    return exam


def _stacked(values: np.ndarray, names: list[str] | tuple[str, ...], fs: float | None) -> go.Figure:
    """All channels at one scale, each around its own line."""
    finite = np.ma.masked_invalid(values)
    centred = finite - np.ma.median(finite, axis=1)[:, None]
    gap = float(np.ma.filled(np.ma.median(centred.ptp(axis=1)), 0)) * 1.2 or 1.0
    x = np.arange(values.shape[1]) / (fs or 1)
    offsets = -gap * np.arange(len(values))
    line = {"color": "#17222e", "width": 1}
    figure = go.Figure(
        [
            go.Scatter(x=x, y=(row + at).filled(np.nan), mode="lines", line=line)
            for row, at in zip(centred, offsets, strict=True)
        ]
    )
    figure.update_layout(showlegend=False, height=560, margin={"l": 0, "r": 0, "t": 0, "b": 0})
    figure.update_xaxes(title="Seconds" if fs else "Samples", showgrid=True)
    figure.update_yaxes(
        tickvals=offsets, ticktext=list(names), range=[offsets[-1] - gap, gap], showgrid=False, zeroline=False
    )
    return figure
