"""Evaluations with invented scores, for tests of what is done with them."""

import numpy as np
import pandas as pd

from lynx.cohort.evaluation import MEASURED, About, Evaluation
from lynx.cohort.results import exam_table
from lynx.labels import LABELS, sigmoid


def made_up(exams=600, first_id=0, noise=1.0, refused=10, labels=LABELS, columns=None, **about):
    """Two exams a patient. The measured criterion agrees with the truth, and no alert is raised."""
    random = np.random.default_rng(first_id)
    truth = (random.random((exams, len(labels))) < 0.15).astype(float)
    logits = (4 * truth - 3 + noise * random.normal(size=truth.shape))[:, None]
    logits = logits + random.normal(size=(exams, 2, len(labels))) / 4
    logits[:refused] = np.nan
    rows = np.arange(exams)
    table = pd.DataFrame(
        {
            "id": [f"ptbxl:{first_id + row}" for row in rows],
            "refusal": ["Cannot score: no beats." if row < refused else None for row in rows],
            "signal_sha256": [f"{first_id + row:064x}" for row in rows],
            "patient": [f"ptbxl:{(first_id + row) // 2}" for row in rows],
            "row": rows,
            "fold": 9,
            "sex": random.choice(["F", "M", None], exams),
            "age_years": np.where(rows % 20, random.integers(18, 90, exams), np.nan),
            "scoring_ms": 1,
            "alerts": "",
        }
        | {name: np.where(rows < refused, np.nan, random.uniform(40, 200, exams)) for name in MEASURED}
    )
    harmonised = np.where((rows % 50 == 49)[:, None], np.nan, truth)
    usual = {
        "dataset": "absent",
        "dataset_name": "Made up",
        "folds": [9],
        "fs": None,
        "parameters": 1,
        "seeds": 2,
    }
    usual |= {"label_keys": list(labels), "thresholds": [0.5] * len(labels)}
    checks = {"criterion": truth, "ruled_out": 0 * truth, "flagged": 0 * truth}
    return Evaluation(
        About(**usual | {"model_name": "model", "model_sha256": "0" * 64} | about),
        exam_table(table),
        pd.DataFrame(columns or {}, rows, dtype="str").astype("category"),
        {"harmonised": harmonised, "strict": truth},
        sigmoid(logits.mean(axis=1)),
        sigmoid(logits),
        {name: array.astype(np.float32) for name, array in checks.items()},
    )


def with_faulty_device(exams=1500, seed=0, missed=0.6, **options):
    """Cart C, which most of ward 3 uses, makes the model miss that share of atrial fibrillation."""
    random = np.random.default_rng(seed + 1)
    device = random.choice(list("ABCD"), exams)
    columns = {
        "device": "Cart " + device,
        "ward": np.where((device == "C") & (random.random(exams) < 0.8), 3, random.integers(1, 7, exams)),
        "shift": random.choice(["day", "night"], exams),
        "taken": np.datetime64("2023-01-01") + random.integers(700, size=exams),
        "weight": random.normal(75, 12, exams).round(1),
    }
    evaluation = made_up(
        exams, seed * exams, columns={k: v.astype(str) for k, v in columns.items()}, **options
    )
    faulty = (device == "C") & (random.random(exams) < missed) & evaluation.scored
    evaluation.probabilities[faulty, evaluation.labels.index("AF")] = 0.01
    return evaluation


def with_random_columns(seed, patients=500):
    """The worst case for a search: each patient's three exams have the same columns and the same errors."""
    random = np.random.default_rng(seed)
    columns = {f"column {k}": random.integers(2 + k, size=patients) for k in range(6)}
    evaluation = made_up(patients, patients * seed, noise=2, refused=0, labels=["MI", "AF"], columns=columns)
    evaluation.exams["patient"] = evaluation.exams["id"]
    return evaluation.subset(np.arange(patients).repeat(3))
