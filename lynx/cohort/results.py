"""The folder that holds an evaluation."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from lynx.cohort.evaluation import CHECKS, COSTS, DETAILS, LABEL_SETS, MEASURED, TAGS, About, Evaluation
from lynx.errors import LynxError
from lynx.support.files import replacing, require_writable, writing
from lynx.support.outputs import json_with, require_own
from lynx.support.versions import require_readable

FORMAT_VERSION = 3
ABOUT = "evaluation.json"
PREDICTIONS = "predictions.csv"
MEASUREMENTS = "measurements.csv"
# Not a CSV, since it holds the site's own text, which a spreadsheet might run as formulas.
SLICES = "slices.parquet"
TRUTHS = {name: f"truth_{name}.csv" for name in LABEL_SETS}
CURVES = {name: f"curves_{name}.png" for name in LABEL_SETS}
FILES = (PREDICTIONS, MEASUREMENTS, SLICES, *TRUTHS.values(), "metrics.json", "metrics.md", *CURVES.values())
_COLUMN = "column:"


def is_evaluation(path: Path) -> bool:
    return (path / ABOUT).exists()


def require_free(folder: Path, overwrite: bool) -> None:
    """Checked before scoring, which can take an hour."""
    if is_evaluation(folder):
        require_own(folder / ABOUT, "an evaluation", json_with("format_version", "model_sha256"))
        if not overwrite:
            raise LynxError(
                f"{folder} already holds an evaluation; choose another --output, or add --overwrite."
            )
    elif any((folder / name).exists() for name in FILES):
        raise LynxError(f"{folder} holds other results that would be replaced; choose another --output.")
    require_writable(folder)


def save(evaluation: Evaluation, folder: Path, add: Callable[[Path], object] = lambda _: None) -> None:
    """Written aside first, so that a full disk leaves neither half an evaluation nor half of an older one.

    `add` writes further files into the folder that it is given.
    """
    with writing(folder / ABOUT), TemporaryDirectory(".draft", ".", folder) as name:
        _write(evaluation, draft := Path(name))
        add(draft)
        for old in (ABOUT, *FILES):
            (folder / old).unlink(missing_ok=True)
        # That file comes last, so that a folder that has it is whole and of one run.
        for file in sorted(draft.iterdir(), key=lambda file: file.name == ABOUT):
            file.replace(folder / file.name)


def _write(evaluation: Evaluation, folder: Path) -> None:
    exams, keys = evaluation.exams, evaluation.about.label_keys
    seeds = [f"{key}_seed{seed + 1}" for seed in range(evaluation.about.seeds) for key in keys]
    tables = {
        PREDICTIONS: [
            pd.DataFrame(evaluation.probabilities, columns=keys),
            exams["refusal"],
            pd.DataFrame(evaluation.seed_probabilities.reshape(len(exams), -1), columns=seeds),
        ],
        MEASUREMENTS: [exams[[*DETAILS, *MEASURED, *COSTS, "signal_sha256"]]],
    }
    for name, labels in evaluation.truth.items():
        tables[TRUTHS[name]] = [pd.DataFrame(labels, columns=keys).astype("Int8"), exams["patient"]]
    for name, columns in tables.items():
        with replacing(folder / name) as draft:
            pd.concat([exams["id"], *columns], axis=1).to_csv(draft, index=False)
    checks = (pd.DataFrame(evaluation.checks[name], columns=keys).add_prefix(f"{name}:") for name in CHECKS)
    slices = pd.concat([exams[["id", *TAGS]], *checks, evaluation.columns.add_prefix(_COLUMN)], axis=1)
    with replacing(folder / SLICES) as draft:
        draft.write_bytes(slices.to_parquet(index=False))
    with replacing(folder / ABOUT) as draft:
        draft.write_text(json.dumps({"format_version": FORMAT_VERSION} | asdict(evaluation.about), indent=1))


def load_about(folder: Path) -> About:
    return _about(folder)[0]


def _about(folder: Path) -> tuple[About, int]:
    try:
        content = json.loads((folder / ABOUT).read_text("utf-8"))
        version = require_readable(folder.name, content.pop("format_version"), FORMAT_VERSION)
        if version == 1:
            content["seen"] = bool(content.get("cautions"))
            content["harmonises"] = len({(folder / name).read_bytes() for name in TRUTHS.values()}) > 1
        return About(**content), version
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise LynxError(f"{folder} is not an evaluation: its {ABOUT} is missing or damaged.") from error


def load(folder: Path) -> Evaluation:
    about, version = _about(folder)
    try:
        return _load(folder, about, version)
    except FileNotFoundError as error:
        raise LynxError(f"The evaluation in {folder.name} lacks {Path(error.filename).name}.") from error
    except (OSError, ValueError, KeyError, IndexError) as error:
        raise LynxError(f"A table in {folder.name} is damaged; score the data set again.") from error
    finally:
        pa.default_memory_pool().release_unused()  # or it keeps about as much again as the evaluation takes


def _load(folder: Path, about: About, version: int) -> Evaluation:
    text = dict.fromkeys(("id", "patient", "sex", "signal_sha256"), pa.string())
    numbers = dict.fromkeys(("fold", "age_years", "fs", *MEASURED, *COSTS), pa.float64())
    exams = pa.Table.from_batches(list(_blocks(folder / MEASUREMENTS, text | numbers))).to_pandas()
    slices = exams[["id"]]
    if version > 1:
        with (folder / SLICES).open("rb") as file:
            slices = pd.read_parquet(file, use_threads=False)
        _require_in_order(slices["id"].equals(exams["id"]), folder)
    shape = len(exams), 1 + about.seeds, len(about.labels)
    scores, truths = np.empty(shape), np.empty((len(TRUTHS), shape[0], 1, shape[2]), np.float32)
    refusals = _fill(scores, folder / PREDICTIONS, exams["id"])
    for truth, name in zip(truths, TRUTHS.values(), strict=True):
        _fill(truth, folder / name, exams["id"])
    columns = slices[[name for name in slices if name.startswith(_COLUMN)]]
    return Evaluation(
        about,
        exam_table(exams.assign(refusal=refusals, **slices.reindex(columns=TAGS))),
        columns.rename(columns=lambda name: name.removeprefix(_COLUMN)),
        dict(zip(TRUTHS, truths[:, :, 0], strict=True)),
        scores[:, 0],
        scores[:, 1:],
        {
            name: slices.reindex(columns=[f"{name}:{key}" for key in about.labels]).to_numpy(np.float32)
            for name in CHECKS
        },
    )


def _fill(values: np.ndarray, path: Path, ids: pd.Series) -> pd.Series:
    """Reads into `values` (exams, groups, labels), and returns the text that follows the first group."""
    # By position, since a label may be called like another column.
    flat, count = values.reshape(len(values), -1), values.shape[2]
    numbers = [str(place) for place in range(flat.shape[1])]
    types = dict.fromkeys(numbers, pa.float64()) | dict.fromkeys(("id", "text"), pa.string())
    done, texts = 0, []
    for block in _blocks(path, types, ["id", *numbers[:count], "text", *numbers[count:]]):
        rows = slice(done, done := done + len(block))
        _require_in_order(block["id"].to_pandas().equals(ids[rows].reset_index(drop=True)), path.parent)
        flat[rows] = np.column_stack([block[name].to_numpy(zero_copy_only=False) for name in numbers])
        texts.append(block["text"])
    _require_in_order(done == len(ids), path.parent)
    return pa.chunked_array(texts).to_pandas()


def _blocks(
    path: Path, types: dict[str, pa.DataType], names: list[str] | None = None
) -> Iterator[pa.RecordBatch]:
    """Read whole, a large table would take several times its own size."""
    with path.open("rb") as file:
        yield from csv.open_csv(
            file,
            csv.ReadOptions(use_threads=False, column_names=names, skip_rows=int(bool(names))),
            csv.ParseOptions(newlines_in_values=True),
            csv.ConvertOptions(column_types=types, null_values=[""], strings_can_be_null=True),
        )


def _require_in_order(same: bool, folder: Path) -> None:
    if not same:
        raise LynxError(f"The tables in {folder.name} do not list the same exams in the same order.")


def exam_table(table: pd.DataFrame) -> pd.DataFrame:
    """With the columns and types of `Evaluation.exams`. Those that it lacks are empty."""
    text = dict.fromkeys(("id", "refusal", "signal_sha256", "patient", "sex", *TAGS), "str")
    numbers = dict.fromkeys(("age_years", "fs", *MEASURED, *COSTS), float) | {"row": int, "fold": "Int64"}
    typed = table.reindex(columns=[*text, *numbers]).astype(text | numbers)
    return typed.astype(dict.fromkeys(TAGS, "category"))
