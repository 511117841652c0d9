import json

import numpy as np
import pytest

from lynx.cli import main
from lynx.cohort import results
from lynx.errors import LynxError


def test_an_evaluation_keeps_its_scores_labels_measurements_and_exams(released):
    about = released / "evaluation/evaluation.json"  # it names the folder in which its exams then were
    about.write_text(json.dumps(json.loads(about.read_text()) | {"dataset": str(released / "exams")}))
    evaluation = results.load(released / "evaluation")
    assert evaluation.scored.tolist() == [True] * 8 + [False]
    assert evaluation.probabilities[3, 1] == pytest.approx(0.7852536)
    assert evaluation.seed_probabilities.shape == (9, 3, 6)
    for truth in evaluation.truth.values():
        np.testing.assert_array_equal(truth[:8], evaluation.calls[:8])
    assert evaluation.exams["qrs_ms"][3] == pytest.approx(149.9165)
    assert evaluation.entries()[3].read().age_years == 55

    assert main(["validate", str(about.parent), "--audit-calls", "1", "-o", str(released / "site.pdf")]) == 0
    assert len(json.loads((released / "site.json").read_text())["reasons"]["calls"]) == 3
    first, other = (entry.path for entry in evaluation.entries()[3:5])
    first.write_bytes(other.read_bytes())  # it holds no hashes, so its scores stand in for them
    with pytest.raises(LynxError, match="not the signal"):
        evaluation.entries()[3].read()
