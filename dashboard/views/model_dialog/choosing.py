"""Choose a model from a list or by its path, and see whether it works."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import streamlit as st

from dashboard import models
from dashboard.tables import show_table
from dashboard.text import literal
from lynx.errors import LynxError
from lynx.model.shipped import DEFAULT_MODEL, SHIPPED_MODELS
from lynx.readers import typed_path
from lynx.simulator import teaching_cases
from lynx.table import Table
from lynx.text import listing

if TYPE_CHECKING:
    from lynx.model.interface import Model

ANOTHER = "Another file…"
LABELS_IN_A_TABLE = 6


def chooser(key: str, default: Path | None = None, label: str = "Model") -> Path | None:
    """The path of a model that loads, or None while the page asks for one or says what is wrong with it.

    It starts at `default`, or at the shipped graph model. It holds a form, so it cannot stand inside one.
    """
    default = default or SHIPPED_MODELS[DEFAULT_MODEL]
    offered = [*dict.fromkeys([*models.on_offer(), default]), ANOTHER]
    picked = st.selectbox(label, offered, offered.index(default), _described, f"{key}:list")
    try:
        path = picked if isinstance(picked, Path) else _typed(key)
        if path is None:
            return None
        with st.spinner("Scoring the example exams…"):
            model = models.load(path)
        _connection(model, key)
    except LynxError as error:
        st.error(literal(error))
        return None
    if picked == ANOTHER:
        models.note_recent(path)
    return path


def _described(option: Path | str) -> str:
    if isinstance(option, str):
        return option
    shipped = {path: f"{name} (shipped)" for name, path in SHIPPED_MODELS.items()}
    return shipped.get(option, f"{option.name}, in {option.parent}")


def _typed(key: str) -> Path | None:
    text = st.text_input(
        "The model's file",
        key=f"{key}:path",
        placeholder="Its path on the computer that runs LYNX-ECG, then Enter",
        help="An ONNX file, the .toml file that describes one, or a .safetensors checkpoint",
    )
    if not text.strip():
        return None
    path = models.allowed(typed_path(text))
    if path.suffix.lower() != ".onnx":
        return path
    from dashboard.views.model_dialog.describing import describe_file  # it loads ONNX Runtime

    return describe_file(path, f"{key}:{path}")


def _connection(model: Model, key: str) -> None:
    seeds = f" {model.seeds} seeds." if model.seeds > 1 else ""
    labels = listing(label.in_sentence for label in model.labels.values())
    st.caption(literal(f"{model.name} scores {labels}.{seeds} SHA-256 {model.sha256[:16]}…"))
    for caution in model.cautions:
        st.warning(literal(caution))
    verdict = "doubts above" if model.cautions else "no fault found"
    scores = st.expander(f"Check on the example exams: {verdict}", key=f"{key}:check", on_change="rerun")
    if scores.open:
        with scores:
            for table in _example_scores(model).split(LABELS_IN_A_TABLE):
                show_table(table)


def _example_scores(model: Model) -> Table:
    from lynx import analyze

    scored = {exam.name: analyze(exam, model).score() for exam in teaching_cases().values()}
    return Table(
        "",
        ["Exam", *(label.column for label in model.labels.values())],
        [[name, *map(scores.percent, model.labels)] for name, scores in scored.items()],
        "Scores that hardly move, or that stand at the ends, point to a wrong unit or scale. These exams are "
        "synthetic, so they say nothing about accuracy.",
        frozenset(
            (row, 1 + model.labels.index(label))
            for row, scores in enumerate(scored.values())
            for label in scores.over_threshold
        ),
    )
