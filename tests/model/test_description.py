"""Models from files: what is read, what is refused, and that nothing outside the model's folder is opened."""

import os
import shutil

import onnx
import pytest

import lynx
from lynx.model import onnx_file
from lynx.model.description import describe, read_description, write_description
from lynx.model.loading import load_model, save_thresholds
from lynx.model.shipped import SHIPPED_MODELS
from lynx.simulator import teaching_cases
from tests.model import made_up

EXAM = teaching_cases()["RBBB"]
SIGMOID = "y = Sigmoid(logits)"


def logits(model):
    return lynx.analyze(EXAM, model).score().logits


def with_onnx(folder, model, **keys):
    path = made_up.write_model(folder, **keys)
    path.with_suffix(".onnx").write_bytes(model.SerializeToString())
    return path


def refusal(path):
    with pytest.raises(lynx.LynxError) as raised:
        load_model(path)
    assert "\n" not in str(raised.value)
    return str(raised.value)


def test_every_key_is_written_and_read_back(tmp_path):
    keys = {"onnx": "é.onnx", "labels": ['a "b"', "ST.T"], "fs": 257.5, "samples": 999, "unit": "µV"}
    keys |= {"output": "softmax", "name": "Ward\\7", "leads": "eight", "axes": "samples by leads"}
    keys |= {"median_detrend_s": 2, "highpass_hz": 0.5, "lowpass_hz": 40, "scale": "zscore", "padding": "end"}
    keys |= {"thresholds": {"ST.T": 0.2}, "training": {"trained_folds": {"ptbxl": [1]}, "by": "us"}}
    write_description(tmp_path / "a.toml", describe(keys))
    assert read_description(tmp_path / "a.toml") == describe(keys)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_description_saved_on_windows_opens(tmp_path, encoding):
    path = made_up.write_model(tmp_path)
    path.write_bytes(path.read_text().replace("\n", "\r\n").encode(encoding))
    assert list(load_model(path).labels) == made_up.LABELS


@pytest.mark.parametrize(
    ("layout", "keys"),
    [
        ({"batch": 1}, {}),
        ({"batch": 4}, {}),
        ({"shape": "leads, samples"}, {}),
        (
            {"shape": "1000, 12", "first": "x = Transpose<perm = [0, 2, 1]>(ecg)"},
            {"axes": "samples by leads"},
        ),
        ({"shape": "1, 12, 1000", "first": "x = ReduceMax<axes = [1], keepdims = 0>(ecg)"}, {}),
        ({"last": SIGMOID}, {"output": "probabilities"}),
    ],
)
def test_an_onnx_file_scores_as_its_function_does(tmp_path, layout, keys):
    model = load_model(with_onnx(tmp_path, made_up.onnx_model(**layout), **keys))
    assert logits(model) == pytest.approx(logits(made_up.function_model()), abs=1e-2) and not model.cautions


def test_a_form_is_filled_from_the_file(tmp_path):
    keras = made_up.onnx_model(shape="1000, 12", first="x = Transpose<perm = [0, 2, 1]>(ecg)", last=SIGMOID)
    assert onnx_file.suggest(with_onnx(tmp_path, keras).with_suffix(".onnx")) == {
        **{"onnx": "two-labels.onnx", "axes": "samples by leads", "samples": 1000, "leads": "standard"},
        **{"output": "probabilities", "lead_count": 12, "label_count": 2},
    }


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"samples": 5000}, "12, 1000"),
        ({"axes": "samples by leads"}, 'axes = "leads by samples"'),
        ({"labels": ["A", "B", "C"]}, "3 labels"),
        ({"labels": ["A", "A"]}, "twice"),
        ({"fs": 0}, "fs"),
        ({"unit": "mA"}, "unit"),
        ({"leads": ["I", "V9"]}, "leads"),
        ({"lowpass_hz": 50}, "lowpass_hz"),
        ({"output": "sigmoid"}, "probabilities"),
        ({"sample": 1000}, "samples is meant"),
        ({"thresholds": {"MI": 0.3}}, "MI"),
        ({"thresholds": {"LARGE": 30}}, "between 0 and 1"),
        ({"thresholds": {"unit": "uV"}}, "above"),
        ({"format_version": 2}, "newer"),
        ({"onnx": "other.onnx"}, "other.onnx"),
        ({"onnx": "two-labels.toml"}, "not an ONNX model"),
    ],
)
def test_a_mistake_is_named(tmp_path, keys, cause):
    assert cause in refusal(made_up.write_model(tmp_path, **keys))


@pytest.mark.parametrize("content", [b"", b"onnx = model.onnx", b"\x80\x02", b"a = " + b"[" * 5000])
def test_a_file_that_is_no_description_is_named(tmp_path, content):
    (tmp_path / "site.toml").write_bytes(content)
    assert "site.toml" in refusal(tmp_path / "site.toml")


def test_a_model_that_fails_or_never_ends_is_one_sentence(tmp_path, capfd, monkeypatch):
    path = with_onnx(tmp_path, made_up.onnx_model(shape="leads, samples"), leads="eight")
    assert "(7, 8, 1000)" in refusal(path)
    loop = """yes = Constant<value = bool {1}>()
        x = Loop("", yes, ecg)<
            body = b (int64 i, bool c, float[N, 12, 1000] v) => (bool d, float[N, 12, 1000] w) {
            d = Identity(c)
            w = Neg(v)
        }>"""
    monkeypatch.setattr(onnx_file, "LONGEST_RUN_S", 0.1)
    assert "no answer" in refusal(with_onnx(tmp_path / "loop", made_up.onnx_model(first=loop)))
    assert not capfd.readouterr().err


def test_an_operator_from_a_library_is_refused(tmp_path):
    assert "ai.onnx.contrib.PyOp" in refusal(
        with_onnx(tmp_path, made_up.onnx_model(first="x = ai.onnx.contrib.PyOp(ecg)"))
    )


def test_a_description_cannot_name_a_file_outside_its_folder(tmp_path):
    elsewhere = made_up.write_model(tmp_path).with_suffix(".onnx")
    (inner := tmp_path / "inner").mkdir()
    (inner / "link.onnx").symlink_to(elsewhere)
    (inner / "up").symlink_to(tmp_path)
    for name in (
        "../two-labels.onnx",
        r"..\two-labels.onnx",
        str(elsewhere),
        "link.onnx",
        "up/two-labels.onnx",
    ):
        assert "outside" in refusal(made_up.write_model(inner, onnx=name))
        (inner / "ours.toml").write_text(f"checkpoint = '{name}'")
        assert "outside" in refusal(inner / "ours.toml")


def with_weights_apart(folder, location, nested=False):
    model = made_up.onnx_model()
    tensor = model.graph.initializer[0]
    onnx.external_data_helper.set_external_data(tensor, location)
    tensor.ClearField("raw_data")
    if nested:
        model.graph.node.insert(0, onnx.helper.make_node("Constant", [], ["weights"], value=tensor))
        del model.graph.initializer[0]
    return with_onnx(folder, model)


@pytest.mark.parametrize("nested", [False, True])
def test_weights_may_lie_beside_the_file_and_nowhere_else(tmp_path, monkeypatch, nested):
    (inner := tmp_path / "inner").mkdir()
    for folder in (tmp_path, inner):
        (folder / "weights.data").write_bytes(made_up.WEIGHTS.tobytes())
    (inner / "link.data").symlink_to(tmp_path / "weights.data")
    monkeypatch.chdir(tmp_path)
    for location in ("../weights.data", str(tmp_path / "weights.data"), "link.data"):
        assert "outside" in refusal(with_weights_apart(inner, location, nested))
    path = with_weights_apart(inner, "weights.data", nested)
    before = load_model(path)
    assert logits(before) == pytest.approx(logits(made_up.function_model()), abs=1e-3)
    (inner / "weights.data").write_bytes((2 * made_up.WEIGHTS).tobytes())
    os.utime(inner / "weights.data", (0, 0))
    assert load_model(path).sha256 != before.sha256
    (inner / "weights.data").unlink()
    assert "weights.data" in refusal(path)


def test_the_hash_follows_the_steps_and_not_the_name_or_thresholds(tmp_path):
    plain, renamed, other_unit = (
        load_model(made_up.write_model(tmp_path / str(index), **keys))
        for index, keys in enumerate([{}, {"thresholds": {"UPV1": 0.99}, "name": "x"}, {"unit": "uV"}])
    )
    assert plain.sha256 == renamed.sha256 != other_unit.sha256


@pytest.mark.parametrize("kind", ["shipped", "checkpoint", "onnx"])
@pytest.mark.parametrize("folder", [".", "elsewhere"])
def test_any_model_is_saved_with_other_thresholds(tmp_path, kind, folder):
    source = {
        "shipped": lambda: None,
        "checkpoint": lambda: shutil.copy(SHIPPED_MODELS["lynx-ecg"], tmp_path),
        "onnx": lambda: made_up.write_model(tmp_path),
    }[kind]()
    model, path = load_model(source), tmp_path / folder / "site.toml"
    (call,) = lynx.analyze(EXAM, model).score().calls
    for _ in range(2):
        save_thresholds(path, model, {call: 1 - 1e-9}, "Our site")
    saved = load_model(path)
    assert (saved.name, saved.sha256, logits(saved)) == ("Our site", model.sha256, logits(model))
    assert lynx.analyze(EXAM, saved).score().calls == [] and model.labels[call].threshold == 0.5
    save_thresholds(tmp_path / "third" / "site.toml", saved, {})
    assert load_model(tmp_path / "third" / "site.toml").labels == saved.labels


def test_saving_replaces_no_other_file(tmp_path):
    model = load_model(made_up.write_model(tmp_path / "own"))
    for name in ("pyproject.toml", "site.onnx"):
        (tmp_path / name).write_text("[project]")
        with pytest.raises(lynx.LynxError, match=name):
            save_thresholds((tmp_path / name).with_suffix(".toml"), model, {})
        assert (tmp_path / name).read_text() == "[project]"
    assert not (tmp_path / "site.toml").exists()
