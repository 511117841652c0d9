import pytest

import lynx

LOGITS = {"1dAVb": -1.2108, "RBBB": -0.8665, "LBBB": -1.4270, "SB": -0.6993, "AF": -0.1779, "ST": -0.4660}


def test_a_checkpoint_keeps_its_logits_its_hash_and_its_training_record(released):
    exam = lynx.read(released / "exams/3.npy", fs=100, unit="uV", leads="standard")
    case = lynx.analyze(exam, released / "model.safetensors")
    assert case.score().logits == pytest.approx(LOGITS, abs=1e-3)
    assert case.model.sha256.startswith("c07b04cdd4d21077")
    assert case.model.training["trained_folds"] == {"manifest/exams/manifest": [1]}
