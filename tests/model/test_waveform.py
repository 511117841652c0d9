import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import lynx
from lynx.model.description import CHOICES
from lynx.model.preparation import Preparation
from lynx.simulator import simulate, teaching_cases
from tests.model import made_up

TIME_S = np.arange(5000) / 500


def sine(hz):
    return np.tile(np.sin(2 * np.pi * hz * TIME_S), (12, 1))


def model_of(predict, **keys):
    return lynx.WaveformModel(predict, **made_up.KEYS | keys)


def codes(model):
    return [caution.code for caution in model.cautions]


def test_a_model_gets_the_recording_as_it_was_read():
    exam, given = simulate(wander_mv=0.5).exam, []
    model = lynx.WaveformModel(lambda x: given.append(x) or x[:, :2, 0], ["MI", "STTC"], 500, 5000, unit="uV")
    lynx.analyze(exam, model).score()
    assert given[-1].dtype == np.float32
    np.testing.assert_allclose(given[-1], 1000 * exam.signal[None], rtol=1e-6)


def test_leads_axes_and_unit_are_the_descriptions():
    steps = Preparation(fs=500, samples=16, leads=["V2", "-aVR", "DI"], axes="samples x leads", unit="0.1 mV")
    assert np.allclose(steps.apply(np.tile(np.arange(1.0, 13)[:, None], 5000), 500), [[80, -40, 10]] * 16)


@pytest.mark.parametrize(("padding", "first"), [("both", 648), ("end", 0), ("start", 1296)])
def test_a_short_recording_is_resampled_and_padded(padding, first):
    prepared = Preparation(fs=400, samples=4096, padding=padding).apply(sine(3)[:, :3500], 500)
    wave = np.pad(np.sin(2 * np.pi * 3 * np.arange(2800) / 400), (first, 1296 - first))
    assert np.allclose(prepared, wave, atol=0.03)


@pytest.mark.parametrize(
    ("step", "removed"),
    [({"highpass_hz": 0.5}, 0.1), ({"median_detrend_s": 1}, 0.05), ({"lowpass_hz": 30}, 48), ({}, 90)],
)
def test_each_filter_removes_its_band_and_keeps_the_ecgs(step, removed):
    steps = Preparation(fs=100, samples=1000, **step)
    assert np.abs(steps.apply(sine(removed), 500))[:, 200:-200].max() < 0.03
    assert steps.apply(sine(10), 500).std() == pytest.approx(0.5**0.5, rel=0.02)


@given(
    st.sampled_from(CHOICES["scale"]),
    st.sampled_from(CHOICES["padding"]),
    st.integers(50, 1000),
    st.integers(16, 3000),
)
def test_scaling_forgets_the_gain_and_leaves_a_flat_lead_flat(scale, padding, fs, samples):
    signal = sine(3)[:, :1000] * np.arange(12)[:, None]
    signal[5] = np.nan
    steps = Preparation(fs=fs, samples=samples, scale=scale, padding=padding, highpass_hz=1)
    prepared = steps.apply(signal, 500)
    assert prepared.shape == (12, samples) and np.allclose(prepared, steps.apply(7 * signal, 500), atol=1e-4)
    assert scale == "minmax_exam" or scale == "zscore_exam" or not prepared[[0, 5]].any()


def test_each_kind_of_output_gives_the_models_own_probabilities():
    exam = teaching_cases()["RBBB"]
    logits = torch.from_numpy(made_up.predict(made_up.function_model().prepare(exam)[None])[0])
    kinds = [
        (made_up.function_model(), logits.sigmoid()),
        (made_up.function_model(output="softmax"), logits.softmax(0)),
        (
            model_of(
                lambda x: torch.tensor(made_up.predict(x), requires_grad=True).sigmoid(),
                output="probabilities",
            ),
            logits.sigmoid(),
        ),
    ]
    for model, expected in kinds:
        found = lynx.analyze(exam, model).score().probabilities
        assert list(found.values()) == pytest.approx(expected.tolist(), abs=1e-5) and not model.cautions


def test_one_label_may_come_without_its_axis():
    model = model_of(lambda x: made_up.predict(x)[:, 1], labels=["UPV1"])
    assert lynx.analyze(teaching_cases()["RBBB"], model).score().calls == ["UPV1"]


@pytest.mark.parametrize(
    ("predict", "keys", "cause"),
    [
        (lambda x: np.zeros((len(x), 3)), {}, r"\(7, 3\)"),
        (lambda x: np.zeros((1, 2)), {}, r"\(1, 2\)"),
        (lambda x: np.full((len(x), 2), np.nan), {}, "NaN"),
        (lambda x: None, {}, "NoneType"),
        (lambda x: {"logits": 1}, {}, "dict"),
        (lambda x: x @ np.ones((5000, 2)), {}, "ValueError"),
        (made_up.predict, {"output": "probabilities"}, "no probability"),
        (made_up.predict, {"units": "uV"}, "unit is meant"),
        ("model.onnx", {}, "function"),
    ],
)
def test_a_failure_is_one_sentence_with_its_cause(predict, keys, cause):
    with pytest.raises(lynx.LynxError, match=cause) as raised:
        model_of(predict, **keys)
    assert "\n" not in str(raised.value)


def test_a_nan_on_one_exam_is_an_error_and_never_a_score():
    model = model_of(lambda x: np.where(np.abs(x).max() > 20, np.nan, made_up.predict(x)))
    exam = simulate().exam
    signal = exam.signal.copy()
    signal[0, 100:150] = 40
    with pytest.raises(lynx.LynxError, match="NaN"):
        lynx.analyze(lynx.Exam(signal, exam.fs), model).score()


def test_connecting_finds_what_would_fail_silently():
    rng = np.random.default_rng(0)
    in_microvolts = model_of(lambda x: made_up.predict(x / 1000))
    assert codes(in_microvolts) == ["constant_outputs"] and '"uV"' in in_microvolts.cautions[0]
    assert codes(made_up.function_model(unit="uV")) == ["saturated_outputs"]
    assert codes(model_of(lambda x: np.full((len(x), 2), 0.3))) == ["constant_outputs"]
    assert codes(model_of(lambda x: 1 / (1 + np.exp(-made_up.predict(x))))) == ["outputs_are_probabilities"]
    assert codes(model_of(lambda x: made_up.predict(x) + rng.normal(size=2))) == ["unrepeatable_outputs"]
    assert in_microvolts.cautions[0] in lynx.analyze(simulate().exam, in_microvolts).cautions


def test_leads_that_the_model_does_not_take_count_for_nothing():
    model = lynx.WaveformModel(lambda x: 50 * x.std(2), ["A", "B"], 100, 250, leads=["V1", "II"])
    case = lynx.analyze(simulate().exam, model)
    assert [lead for lead, value in case.lead_shapley("A").items() if value] == ["V1"]
    assert "model_sees_part" in [caution.code for caution in case.cautions]


def test_the_finding_for_a_call_takes_at_most_150_passes_in_batches():
    batches = []
    for label in ("UPV1", "RBBB"):  # one of our names adds its tipping point
        model = model_of(lambda x: batches.append(len(x)) or made_up.predict(x), labels=["LARGE", label])
        batches.clear()
        assert lynx.analyze(teaching_cases()["RBBB"], model).finding(label).verdict != "not_called"
        assert sum(batches) <= 150 and len(batches) <= sum(batches) / 4
