"""From a site's manifest to its report, with a cheap two-label model on simulated exams."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pdfplumber
import pytest

from lynx.cli import main
from lynx.cohort import planning, results, scoring, thresholds
from lynx.cohort.site import content, document, wording
from lynx.cohort.site.marks import PassMarks
from lynx.errors import LynxError
from lynx.model.loading import load_model
from lynx.simulator import simulate
from tests.cohort.made_up import made_up, with_faulty_device
from tests.model.made_up import write_model
from trainer.cli import main as train

EXAMS = 7


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Exam 0 is mislabelled, and the last file is missing."""
    folder = tmp_path_factory.mktemp("site")
    kinds = [{}, {"conduction": "RBBB"}] * 3
    for k, kind in enumerate(kinds):
        np.save(folder / f"Smith{k}.npy", simulate(**kind, seed=k, fs=250).exam.signal)
    table = pd.DataFrame(
        {"file": [f"Smith{k}.npy" for k in range(EXAMS)], "fs": 250, "unit": "mV", "leads": "standard"}
    )
    table = table.assign(UPV1=[1, 1, 0, 1, 0, 1, 0], LARGE=0, cart=[*"AABBAB", None], accession=range(70, 77))
    table.to_csv(folder / "manifest.csv", index=False)
    write_model(folder / "model")
    return folder


def model_in(site):
    return site / "model" / "two-labels.toml"


def validate(*arguments):
    return main(["validate", *map(str, arguments)])


def text_of(pdf):
    with pdfplumber.open(pdf) as opened:
        return [" ".join(page.extract_text().split()) for page in opened.pages]


@pytest.fixture(scope="module")
def report(site):
    (site / "marks.toml").write_text("sensitivity = 0.1\n")
    options = "--model", model_in(site), "--pass-marks", site / "marks.toml", "--audit-calls", 1
    assert validate(site, "-o", site / "out.pdf", *options) == 0
    return json.loads((site / "out.json").read_text(), parse_constant=pytest.fail)


def test_the_report_counts_judges_and_audits_and_names_no_file(site, report):
    label = report["labels"]["UPV1"]
    assert [label[cell] for cell in ("tp", "fn", "fp", "tn")] == [3, 1, 0, 2] and label["sensitivity"][
        "value"
    ] == 0.75
    assert label["verdict"]["outcome"] == "not_enough" and report["pass_marks"]["before_scoring"]
    assert (report["data"]["listed"], report["data"]["scored"], report["failure_groups"]) == (EXAMS, 6, [])
    assert [call["label"] for call in report["reasons"]["calls"]] == ["UPV1"]
    assert [error["row"] for error in report["worst_errors"]] == [0]
    pages = text_of(site / "out.pdf")
    assert (
        f"about {label['verdict']['exams_needed']}" in pages[0]
        and load_model(model_in(site)).sha256 in pages[-1]
    )
    assert not any(
        word in text.lower() for word in ("smith", "harmonised") for text in (*pages, json.dumps(report))
    )


def test_the_sites_columns_are_kept_and_its_labels_shown_once(site, report, tmp_path, capsys):
    evaluation = results.load(site / "out-evaluation")
    assert evaluation.columns["cart"].tolist()[:3] == ["A", "A", "B"]
    assert train(["evaluate", str(site / "out-evaluation"), "-o", str(tmp_path), "--resamples=0"]) == 0
    assert "Smith6.npy" in capsys.readouterr().out
    assert not any("Smith" in file.read_text("utf-8") for file in tmp_path.glob("metrics.*"))
    assert "accession" not in evaluation.columns
    assert "harmonised" not in (tmp_path / "metrics.md").read_text("utf-8").lower()


def test_columns_that_identify_patients_are_told_by_their_values(site, tmp_path):
    patients = np.arange(120) // 3
    private = {
        "Nachname": [f"Meier{k}" for k in patients],
        "Fallnr": 9_900_000 + 37 * patients,
        "Geboren": [f"03.04.{1940 + k}" for k in patients],
        "Born": [f"23/04/{40 + k % 29}" for k in patients],
    }
    kept = {
        "serial": 500_100 + patients % 3,
        "ward": [f"Ward {k % 15}" for k in range(120)],
        "weight": 50 + patients,
        "taken": pd.date_range("2023-01-01", periods=120),
    }
    table = pd.DataFrame({"file": [f"{k}.xml" for k in range(120)], "patient": patients, "UPV1": 0})
    table.assign(**private, **kept).to_csv(tmp_path / "manifest.csv", index=False)
    assert list(scoring.evaluate(planning.for_model(tmp_path, model_in(site))).columns) == list(kept)


def test_shards_join_into_the_same_evaluation(site, report, tmp_path, capsys):
    for shard in ("1/2", "2/2"):
        assert validate(site, "--model", model_in(site), "--shard", shard, "-o", tmp_path / "r.pdf") == 0
    first, second = sorted(tmp_path.iterdir())
    for given in ([first], [first, first], [first, site / "out-evaluation"]):
        assert validate(*given, "-o", tmp_path / "r.pdf") == 1
    earlier = shutil.copytree(second, tmp_path / "earlier")
    about = json.loads((earlier / results.ABOUT).read_text())
    del about["delineator_sha256"]
    (earlier / results.ABOUT).write_text(json.dumps(about | {"format_version": 2}))
    assert validate(first, earlier, "-o", tmp_path / "r.pdf") == 1 and "releases" in capsys.readouterr().err
    assert validate(second, first, "-o", tmp_path / "r.pdf", "--no-audits") == 0
    joined = json.loads((tmp_path / "r.json").read_text())
    assert joined["labels"]["UPV1"]["calibration"] == report["labels"]["UPV1"]["calibration"]
    assert {k: v for k, v in joined["data"].items() if k != "scored_at"}.items() <= report["data"].items()


def test_scoring_resumes_but_not_for_a_signal_that_has_changed(site, report, tmp_path, monkeypatch):
    copy = shutil.copytree(site, tmp_path / site.name)
    plan, steps = planning.for_model(copy, model_in(copy)), iter(range(3))
    with pytest.raises(StopIteration), scoring.journal_in(tmp_path) as journal:
        scoring.evaluate(plan, progress=lambda: next(steps), journal=journal)
    with (tmp_path / scoring.JOURNAL).open("a") as file:
        file.write('{"id": "cut sh')
    shutil.copy(copy / "Smith1.npy", copy / "Smith0.npy")
    scored, tracing = [], scoring.Tracing
    monkeypatch.setattr(scoring, "Tracing", lambda exam: scored.append(exam.name) or tracing(exam))
    with scoring.journal_in(tmp_path) as journal:
        with pytest.raises(LynxError, match="Another run"), scoring.journal_in(tmp_path):
            pass
        resumed = scoring.evaluate(plan, journal=journal)
    whole = results.load(site / "out-evaluation")
    assert [name[5] for name in scored] == ["0", "4", "5"] and not (tmp_path / scoring.JOURNAL).exists()
    np.testing.assert_equal(resumed.probabilities, whole.probabilities[[1, *range(1, EXAMS)]])

    swapped, kept, *_ = replace(whole, about=replace(whole.about, dataset=str(copy))).entries()
    assert kept.read().fs == 250
    with pytest.raises(LynxError, match="not the signal"):
        swapped.read()


@pytest.mark.parametrize("column", ["file", "accession"])
def test_another_tools_table_is_validated_without_probes(site, tmp_path, column):
    ids = {"file": [f"C:\\ecg\\Smith{k}.xml" for k in range(1, EXAMS)], "accession": range(71, 77)}[column]
    table = pd.DataFrame({column: ids, "UPV1": [0.9, 0.8, 0.7, 0.1, 0.2, 0.3], "MI": 0.5})
    table[::-1].to_csv(tmp_path / "vendor.csv", index=False)
    assert validate(site, "--predictions", tmp_path / "vendor.csv", "-o", tmp_path / "r.pdf") == 0
    found = json.loads((tmp_path / "r.json").read_text())
    assert list(found["labels"]) == ["UPV1"] and found["reasons"] is None
    assert [found["labels"]["UPV1"][cell] for cell in ("tp", "fp", "fn", "tn", "refused_positive")] == [
        2,
        1,
        1,
        2,
        1,
    ]


def test_saved_thresholds_are_the_models_and_their_patients_no_longer_test_it(site, report, tmp_path):
    evaluation = results.load(site / "out-evaluation")
    thresholds.save(tmp_path / "site.toml", evaluation.subset(np.arange(3)), {"UPV1": 0.01}, "Ours")
    about, _, rows, _ = planning.for_model(site, tmp_path / "site.toml")
    assert (about.model_name, about.thresholds, rows) == ("Ours", [0.5, 0.01], [3, 4, 5, 6])


def test_no_foreign_file_is_replaced(site, tmp_path, monkeypatch):
    monkeypatch.setattr(scoring, "evaluate", pytest.fail)
    for name in ("a.pdf", "b.json", "c-evaluation/predictions.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("the site's own")
        assert validate(site, "--model", model_in(site), "-o", tmp_path / f"{name[0]}.pdf") == 1
        assert (tmp_path / name).read_text() == "the site's own"


def test_a_failure_group_is_on_the_first_page(tmp_path):
    document.build(with_faulty_device(), PassMarks(), None).save(tmp_path / "r.pdf")
    (group,) = json.loads((tmp_path / "r.json").read_text())["failure_groups"]
    assert (group["label"], group["column"], group["value"]) == ("AF", "device", "Cart C")
    assert "Cart C" in text_of(tmp_path / "r.pdf")[0]


def test_the_subgroups_lead_with_the_failing_column_and_single_out_no_patient():
    evaluation = with_faulty_device()
    rows = np.arange(len(evaluation))
    exams = evaluation.exams.assign(patient=evaluation.exams["patient"].mask(rows < 12, "one"))
    before = {"who": np.where(rows < 12, "Smith", "others")} | {f"c{k}": rows % k for k in (2, 3, 5)}
    columns = pd.DataFrame(before).astype("str").astype("category").join(evaluation.columns)
    found, _ = content.compose(replace(evaluation, exams=exams, columns=columns), PassMarks(), None)
    shown = {(group["column"], group["value"]) for group in found["subgroups"]}
    assert ("device", "Cart C") in shown and ("who", "Smith") not in shown


def test_a_label_without_a_reference_is_not_said_to_be_absent():
    unknown, absent = ({"tp": 0, "fn": 0, "fp": 0, "tn": n, "refused_positive": 0} for n in (0, 9))
    assert wording.in_plain_words(unknown) != wording.in_plain_words(absent)


def test_thirty_labels_of_any_text_are_drawn():
    labels = [f"<b>{k}</b> & {'long ' * 9}Ω" for k in range(30)]
    assert list(document.build(made_up(100, labels=labels), PassMarks(), None).content["labels"]) == labels
