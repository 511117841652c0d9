import json

import numpy as np
import pytest

import lynx.simulator
from lynx import LABELS, LynxError, Probe
from lynx.cohort import planning
from lynx.cohort.audit import record as cohort
from lynx.cohort.audit.tables import tabulate
from lynx.cohort.audit.verdicts import LABEL_FREE, WINDOWS_BPM, Verdicts
from lynx.labels import Labels
from lynx.model.checkpoint import save_model
from lynx.probes.probe import REGIONS
from tests.audit.models import random_model
from tests.model.made_up import write_model
from tests.trainer.made_up import write_dataset
from trainer.cli import main


def verdicts_of(cohort_name, results, patients=None):
    """`results` gives (exams, seeds) logits, which every label gets."""
    arrays = {}
    for key, seeds in results.items():
        seeds = np.array(seeds, float)
        arrays[key] = np.c_[seeds.mean(1), seeds][..., None].repeat(len(LABELS), -1)
    exams = len(arrays[Probe()])
    labels = np.tile([label == cohort_name for label in LABELS], (exams, 1)).astype(float)
    return Verdicts(np.array(patients or range(exams)), Labels(), labels, [{cohort_name}] * exams, arrays)


def test_shares_count_correct_calls_that_are_feasible():
    template = Probe(sequence="template")
    results = {
        Probe(): [[2, 2], [3, -1], [-2, -2], [2, 2]],
        template: [[-1, -1], [1, 1], [-1, -1], [np.nan] * 2],
    }
    (table,) = tabulate(verdicts_of("AF", results), ["targets"])
    row = next(row for row in table.rows if row[0] == "AF calls removed by the template")
    assert table.columns[2:] == ["Ensemble", "Seeds pooled", "Seed 1", "Seed 2"]
    assert [(cell.hits, cell.verdicts) for cell in row[2:]] == [(1, 2), (2, 3), (1, 2), (1, 1)]
    assert table.rows[0][2].text == "none to count"


def test_five_of_five_is_not_certainty_and_seeds_are_no_extra_patients():
    pooled = verdicts_of("AF", {Probe(): np.ones((5, 3))}).views()["Seeds pooled"]
    cell = pooled.share(pooled.called(Probe(), "AF"))
    assert (cell.hits, cell.value, cell.low) == (15, 1, pytest.approx(0.566, abs=0.001))


def test_the_crossing_is_the_median_tipping_rate_of_the_feasible_exams():
    tipping_bpm = np.array([[44], [46.5], [47.3], [49], [53], [np.nan]])
    results = {Probe(heart_rate=bpm, rate_mode="preserve"): tipping_bpm - bpm for bpm in WINDOWS_BPM["SB"]}
    verdicts = verdicts_of(LABEL_FREE, results | {Probe(): np.zeros((6, 1))})
    cell = verdicts.crossing("SB", LABEL_FREE, "preserve")
    assert cell.value == pytest.approx(47.3, abs=0.11) and cell.low < cell.value < cell.high
    assert cell.text.endswith("in 5 of 6 exams")
    assert verdicts.crossing("SB", LABEL_FREE, "uniform").text == "infeasible"


def test_coverage_floors_keep_fewer_exams_and_need_every_seed():
    values = {"PR": [[1, 1], [1, 3], [1, 1]], "QRS": [[2, 2], [6, 2], [2, 2]], "T": np.zeros((3, 2))}
    results = {("shapley", "lynx", rule, r): values[r] for r in REGIONS for rule in ("any", "complete")}
    results |= {Probe(): np.ones((3, 2)), ("coverage", "lynx", "complete"): [[1, 1], [1, 1], [0.55, 0.55]]}
    tables = {table.title: table for table in tabulate(verdicts_of("LBBB", results), ["regions"])}
    rows = tables["Expected region leads, by cohort and coverage floor (seeds pooled)"].rows
    assert [(row[3].hits, row[3].verdicts) for row in rows] == [(5, 6)] * 2 + [(2, 3)] * 2 + [(1, 2)] * 3


def test_the_command_writes_what_the_cohort_page_shows(tmp_path, capsys):
    dataset, model, out = write_dataset(tmp_path / "site", 12), tmp_path / "m.safetensors", tmp_path / "out"
    save_model(random_model(), model)
    command = ["audit", str(dataset), "--model", str(model), "-o", str(out), "--folds", "1", "--workers", "1"]
    assert main(command) == 0
    assert "RBBB kept by V1 alone" in capsys.readouterr().out
    audit = cohort.load(out)
    assert audit.method.startswith("4 exams audited") and len(audit.refused) == 2
    assert all(len(row) == len(table.columns) for table in audit.tables for row in table.rows)
    assert all(
        (out / name).stat().st_size and name in (out / "audit.md").read_text() for name in cohort.FIGURES
    )

    audit.require_of(planning.for_model(dataset, model, [1]).about)
    with pytest.raises(LynxError, match="other exams"):
        audit.require_of(planning.for_model(dataset, model, [9]).about)

    assert main([*command, "--audits", "targets"]) == 1
    assert "--overwrite" in capsys.readouterr().err
    assert main([*command, "--audits", "targets", "--overwrite"]) == 0
    assert cohort.load(out).tables == audit.tables[:1]
    assert not list(out.glob("*.png"))


def test_a_waveform_model_with_its_own_labels_and_thresholds_is_audited(tmp_path):
    np.save(tmp_path / "a.npy", lynx.simulator.teaching_cases()["RBBB"].signal)
    (tmp_path / "manifest.csv").write_text("file,fs,unit,leads,LARGE,UPV1\na.npy,500,mV,standard,1,1\n")
    model = write_model(tmp_path, thresholds={"LARGE": 1e-9})
    assert main(["audit", str(tmp_path), "--model", str(model), "-o", str(tmp_path / "out")]) == 0
    leading = cohort.load(tmp_path / "out").tables[0]
    assert [(row[0], row[1].hits) for row in leading.rows] == [("LARGE", 1), ("UPV1", 1)]


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "holds no"), ("{", "damaged"), (json.dumps({"format_version": 3}), "newer")]
)
def test_a_folder_that_cannot_be_shown_says_why(tmp_path, content, cause):
    if content:
        (tmp_path / cohort.FILE).write_text(content)
    with pytest.raises(LynxError, match=cause):
        cohort.load(tmp_path)
