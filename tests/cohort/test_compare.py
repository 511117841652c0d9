import json

import numpy as np
import pandas as pd
import pytest

from lynx.datasets import open_dataset
from lynx.labels import LABELS
from trainer.cli import main

PUBLISHED_NAMES = {
    "DNN": "dnn",
    "cardio.": "cardiology_residents",
    "emerg.": "emergency_residents",
    "stud.": "medical_students",
    "Cert. cardiol. 1": "cardiologist1",
    "Certif. cardiol. 2": "cardiologist2",
}


@pytest.fixture
def compare(tmp_path, capsys):
    """Takes paths or tables, the truth first. Returns the JSON, or the error's text."""

    def run(truth, *options, **tables):
        paths = []
        for name, table in ({"truth": truth} | tables).items():
            if isinstance(table, pd.DataFrame):
                (tmp_path / f"{name}.csv").parent.mkdir(exist_ok=True)
                table.to_csv(table := tmp_path / f"{name}.csv", index=False)
            paths.append(str(table))
        failed = main(["compare", "--resamples", "50", "--truth", *paths, *(options or ["--json"])])
        out, err = capsys.readouterr()
        return err if failed else out if options else json.loads(out, parse_constant=pytest.fail)

    return run


@pytest.fixture
def truth():
    return pd.DataFrame(np.random.default_rng(0).integers(2, size=(40, 6)), columns=LABELS)


def test_the_published_code_test_tables_are_reproduced(data, compare):
    folder, published = data / "code-test" / "annotations", data / "code-test" / "published"
    found = compare(
        folder / "gold_standard.csv", **{x: folder / f"{x}.csv" for x in PUBLISHED_NAMES.values()}
    )
    for (metric, reader), column in pd.read_csv(published / "scores.csv", header=[0, 1], index_col=0).items():
        ours = found[PUBLISHED_NAMES[reader]][metric.split()[0].lower()]
        assert ours == pytest.approx(column.to_dict(), abs=5.01e-4)
    for file in ("kappa", "kappas_annotators_and_DNN", "mcnemar"):
        for pair, row in pd.read_csv(published / f"{file}.csv", index_col=0).iterrows():
            a, b = (PUBLISHED_NAMES[name] for name in pair.split(" vs "))
            versus = found[a]["versus"][b]
            ours = (
                {x: test["chi2_p"] for x, test in versus["mcnemar"].items()}
                if file == "mcnemar"
                else versus["kappa"]
            )
            assert ours == pytest.approx(row.to_dict(), abs=5.01e-4)


def test_the_peers_published_figures_are_reproduced(data, compare):
    entries = list(open_dataset(data / "ptbxl", fs=100))
    truth = pd.DataFrame([entry.labels for entry in entries], columns=LABELS).assign(
        id=[e.id for e in entries]
    )
    (found,) = compare(truth, peer=data / "peers" / "xresnet1d101_ptbxl_fold10.csv").values()
    assert (found["macro"]["f1"], found["macro"]["auroc"]) == pytest.approx((0.733, 0.983), abs=5e-4)


def test_rows_join_by_id_and_columns_by_name(compare, truth):
    truth["id"] = [f"ptbxl:{100 + row}" for row in truth.index]
    shuffled = truth.sample(frac=1, random_state=1).iloc[:, ::-1]
    bare = shuffled.assign(ecg_id=shuffled.index + 100).drop(columns="id")
    found = compare(truth, same=shuffled, bare=bare)
    assert found["same"]["f1"] == found["bare"]["kappa"] == dict.fromkeys(LABELS, 1)
    assert "auroc" not in found["same"] and found["bare"]["joined_by"] == "ecg_id"


def test_rows_are_never_joined_by_order_when_either_side_has_ids(compare, truth):
    ids = [f"S{100 + row}" for row in truth.index]
    shuffled = truth.assign(study_id=ids).sample(frac=1, random_state=1)
    for known, table in ((truth.assign(id=ids), shuffled), (truth, shuffled), (truth.assign(id=ids), truth)):
        assert "--id-column" in compare(known, A=table)
    assert "--id-column" in compare(truth, A=shuffled.replace({"S100": None}))
    assert "--id-column" in compare(truth[::-1].reset_index(names=""), A=truth)
    for known, options, table in (
        (truth.assign(id=ids), ["--id-column", "study_id"], shuffled),
        (truth.assign(accession=ids), ["--id-column", "study_id", "--id-column", "accession"], shuffled),
        (truth.assign(study_id=ids), [], shuffled),
        (truth.assign(id=ids), ["--by-row"], truth),
    ):
        assert json.loads(compare(known, "--json", *options, A=table))["A"]["macro"]["f1"] == 1


def test_any_labels_are_compared(compare, truth):
    own = truth.iloc[:, :2].set_axis(["MI", "ST/T change"], axis=1).assign(id=truth.index, sex=truth["AF"])
    assert compare(own, A=own[::-1])["A"]["f1"] == {"MI": 1, "ST/T change": 1}
    assert list(json.loads(compare(own, "--json", "--labels", "mi", A=own))["A"]["f1"]) == ["mi"]


def test_a_shuffled_index_is_followed(compare, truth):
    shuffled = truth.sample(frac=1, random_state=1).reset_index(names="")
    assert compare(truth, A=shuffled)["A"]["macro"]["f1"] == 1


def test_missing_answers_are_counted_and_are_not_negative(compare, truth):
    truth["id"] = truth.index
    partial = truth[5:].astype({"AF": float}).drop(columns="ST")
    partial.loc[5:9, "AF"] = np.nan
    partial.loc[39, "id"] = 999
    found = compare(truth, A=partial)["A"]
    assert (found["recall"]["AF"], found["f1"]["ST"], found["not_in_truth"]) == (1, None, 1)
    assert (found["unanswered"]["SB"], found["unanswered"]["AF"], found["unanswered"]["ST"]) == (6, 11, 40)
    assert "1dAVb 6" in compare(truth, "--resamples=0", A=partial)


def test_differences_are_paired_and_signed_by_the_order(compare, truth):
    good = 0.1 + 0.8 * truth
    poor = good.copy()
    poor[:15] = 1 - poor[:15]
    found = compare(truth, **{"good/predictions": good, "poor/predictions": poor})
    ahead = found["good/predictions"]["versus"]["poor/predictions"]
    behind = found["poor/predictions"]["versus"]["good/predictions"]
    assert 0 < ahead["difference"]["auroc"]["macro"]["low"] == -behind["difference"]["auroc"]["macro"]["high"]
    assert ahead["mcnemar"]["AF"]["only_a_right"] == behind["mcnemar"]["AF"]["only_b_right"] == 15


def test_tables_that_cannot_be_matched_are_refused(compare, truth):
    named = truth.assign(id=truth.index + 100)
    assert "has 39 rows" in compare(truth, A=truth[1:])
    assert "No id in A.csv matches" in compare(named, A=named.assign(id=named["id"] + 100))
    assert "No id in A.csv matches" in compare(
        named.assign(id="ptbxl:" + named["id"].astype(str)),
        A=named.assign(id="code15:" + named["id"].astype(str)),
    )
    assert "listed twice" in compare(named, A=named.assign(id=100))
    assert "--id-column" in compare(truth, A=named)
    assert "between 0 and 1" in compare(truth, A=truth * 100)
    assert "must be 0, 1 or empty" in compare(truth / 2, A=truth)
