"""An exam's stored forms and its code."""

import io
import json
import zlib
from dataclasses import fields, replace

import numpy as np
import pytest

from lynx.errors import LynxError
from lynx.exam import CartMeasurements, Exam

SIGNAL = np.random.default_rng(0).normal(size=(12, 500))
SIGNAL[4] = np.nan
EXAM = Exam(
    SIGNAL,
    np.int64(250),
    name="Doe_1950-01-02.xml",
    age_years=np.float32(61),
    cart=CartMeasurements(pr_ms=np.int16(210)),
    calibrated=np.False_,
    notes=("A note.",),
    cart_statements=("Sinus rhythm",),
    study_code="S-017",
)


def same(first, second):
    others = [field.name for field in fields(Exam)[1:]]
    return first.sha256 == second.sha256 and all(getattr(first, n) == getattr(second, n) for n in others)


def test_an_exam_survives_json_bit_for_bit():
    assert same(Exam.from_dict(json.loads(json.dumps(EXAM.to_dict(), allow_nan=False))), EXAM)


def test_a_row_of_the_first_review_store_opens():
    header, _ = EXAM.to_parts()
    del header["cart_statements"], header["study_code"]
    np.save(samples := io.BytesIO(), SIGNAL)
    opened = Exam.from_parts(header, zlib.compress(samples.getvalue()))
    assert same(opened, replace(EXAM, cart_statements=(), study_code=""))


@pytest.mark.parametrize("damage", [lambda b: b[:-2], lambda b: b[:99] + b"?" + b[100:], lambda b: b""])
def test_damaged_samples_are_noticed(damage):
    header, samples = EXAM.to_parts()
    with pytest.raises(LynxError):
        Exam.from_parts(header, damage(samples))


def test_the_code_is_the_study_code_or_follows_the_signal_alone():
    unnamed = replace(EXAM, study_code=" ")
    assert EXAM.code == "S-017"
    assert unnamed.code == Exam(SIGNAL, 250).code != Exam(2 * SIGNAL, 250).code
