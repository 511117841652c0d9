"""Evaluations with invented scores, for tests of what is done with them."""

import numpy as np
import pandas as pd

from lynx.cohort.results import MEASURED, About, Evaluation
from lynx.labels import sigmoid


def made_up(exams=600, first_id=0, noise=1.0, refused=10, **about):
    random = np.random.default_rng(first_id)
    truth = (random.random((exams, 6)) < 0.15).astype(float)
    logits = (4 * truth - 3 + noise * random.normal(size=truth.shape))[:, None] + random.normal(
        size=(exams, 2, 6)
    ) / 4
    logits[:refused] = np.nan
    rows = np.arange(exams)
    table = pd.DataFrame(
        {
            "id": [f"ptbxl:{first_id + row}" for row in rows],
            "refusal": ["Cannot score: no beats." if row < refused else None for row in rows],
            "patient": [f"ptbxl:{(first_id + row) // 2}" for row in rows],
            "row": rows,
            "fold": 9,
            "sex": random.choice(["F", "M", None], exams),
            "age_years": np.where(rows % 20, random.integers(18, 90, exams), np.nan),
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
    about = About(**usual | {"model_name": "model", "model_sha256": "0" * 64} | about)
    truths = {"harmonised": harmonised, "strict": truth}
    return Evaluation(about, table, truths, sigmoid(logits.mean(axis=1)), sigmoid(logits))
