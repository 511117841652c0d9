import os
import subprocess
import sys

import numpy as np
import pytest

import lynx
from lynx.cli import score
from lynx.support import workers
from tests.readers import making


def test_json_has_the_librarys_numbers(run, tmp_path):
    case = lynx.analyze(lynx.read(making.dicom(tmp_path)))
    outcome = run("score", "exam.dcm", "--json")
    (row,) = outcome.rows
    assert (outcome.status, outcome.err, row["file"], row["window"]) == (0, "", "exam.dcm", "0-10 s")
    assert row["probabilities"] == pytest.approx(case.score().probabilities, abs=1e-6)
    assert row["calls"] == case.score().calls
    assert (row["measurements"]["pr_ms"], row["cart"]["pr_ms"]) == (case.measurements.pr_ms, 160)
    assert making.PATIENT not in outcome.out


def test_one_exam_shows_cautions_then_scores_then_both_sets_of_measurements(run, tmp_path):
    path = making.dicom(tmp_path, [making.dicom_group(making.COUNTS[[0, 2, 1, *range(3, 12)]])])
    case = lynx.analyze(lynx.read(path))
    out = run("score", path).out
    assert out.index("0-10 s") < out.index("Einthoven") < out.index("%")
    lines = {line.split("  ")[0]: line.split() for line in out.splitlines()}
    assert case.score().percent("AF") in lines["Atrial fibrillation"]
    assert lines["PR"] == ["PR", f"{case.measurements.pr_ms:.0f}", "ms", "160", "ms"]


@pytest.fixture
def mixed(tmp_path):
    making.wfdb(tmp_path, making.counts(heart_rate_bpm=40), stem="a")
    (tmp_path / "b.dcm").touch()
    making.wfdb(tmp_path, 0 * making.COUNTS, stem="c")
    making.wfdb(tmp_path, np.tile(making.COUNTS, 2), stem="d")


def test_bad_files_do_not_stop_the_rest(run, mixed):
    outcome = run("score", ".", "absent.xml", "--json")
    assert outcome.status == 1 and "3 of 5" in outcome.err
    assert [row["file"] for row in outcome.rows] == ["a.hea", "b.dcm", "c.hea", "d.hea", "absent.xml"]
    assert ["probabilities" in row for row in outcome.rows] == [True, False, False, True, False]
    assert outcome.rows[0]["calls"] == ["SB"]
    assert outcome.rows[2]["error"].startswith("Cannot score.") and "calls" not in outcome.rows[2]


def test_the_table_has_a_row_for_each_exam(run, mixed):
    rows = {line.split()[0]: line for line in run("score", ".").out.splitlines() if line}
    assert rows["a.hea"].endswith("Sinus bradycardia")
    assert "ERROR: The file is empty." in rows["b.dcm"]
    assert "0-10 s of 20 s" in rows["d.hea"] and rows["d.hea"].endswith("no call")


def test_a_fault_in_one_exam_is_its_error_alone(run, mixed, monkeypatch):
    findings = score._findings
    monkeypatch.setattr(
        score, "_findings", lambda case, probe: 1 / 0 if case.exam.name == "a.hea" else findings(case, probe)
    )
    first, second = run("score", "a.hea", "d.hea", "--json").rows
    assert "ZeroDivisionError" in first["error"] and "calls" in second


def test_a_probe_is_marked_and_stands_beside_the_intact_score(run, tmp_path):
    case = lynx.analyze(lynx.read(making.dicom(tmp_path)))
    options = ["--heart-rate", "42", "--delete", "pr", "--delete", "T", "--leads", "II,v1"]
    (row,) = run("score", "exam.dcm", "--json", *options).rows
    probe = lynx.Probe(heart_rate=42, delete={"PR", "T"}, leads={"II", "V1"})
    assert lynx.Probe(**row["probe"]) == probe and row["cart"] is None
    assert row["logits"] == pytest.approx(case.score(probe).logits, abs=1e-5)
    assert row["intact"]["probabilities"] == pytest.approx(case.score().probabilities, abs=1e-6)
    for paths in (["exam.dcm"], ["exam.dcm"] * 2):
        out = run("score", *paths, *options).out
        assert out.index("SIMULATED: 42 beats/min") < out.index("%") and "intact" in out.lower()


def test_missing_details_are_asked_for_by_option(run, tmp_path):
    np.save(tmp_path / "exam.npy", np.tile(making.COUNTS, 3))
    asked = run("score", "exam.npy", "--fs", "250")
    assert (asked.status, asked.out) == (1, "")
    assert "--unit" in asked.err and "--lead-order" in asked.err and "--fs" not in asked.err
    given = ["--fs", "250", "--unit", "5uV", "--lead-order", "standard", "--start", "10"]
    assert run("score", "exam.npy", "--json", *given).rows[0]["window"] == "10-20 s of 30 s"


def test_a_file_of_several_exams(run, tmp_path):
    making.hdf5(tmp_path, tracings=[making.code_tracing(making.counts(8, 400) * 0.005)] * 2, exam_id=[7, 3])
    assert [row["file"] for row in run("score", ".", "--json").rows] == ["exams.hdf5#7", "exams.hdf5#3"]
    assert [row["file"] for row in run("score", "exams.hdf5", "--record", 3, "--json").rows] == [
        "exams.hdf5#3"
    ]
    assert '--record "7"' in run("audit", "exams.hdf5").err


@pytest.mark.parametrize(
    ("options", "says"),
    [
        (["--unit", "furlong"], "unit must be"),
        (["--fs", "nan"], "sampling rate"),
        (["--heart-rate", "5"], "between 20 and 250"),
        (["--delete", "U"], "PR, QRS, T"),
        (["--model", "absent"], "absent"),
        (["--regions", "paper"], "--regions needs --delete"),
        (["--rate-mode", "uniform"], "--rate-mode needs"),
    ],
)
def test_a_bad_option_is_reported_once(run, mixed, options, says):
    outcome = run("score", "a.hea", "d.hea", "--json", *options)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (1, "", 1)
    assert says in outcome.err


@pytest.mark.skipif(os.name != "posix", reason="other systems forbid such names")
def test_a_files_name_cannot_drive_the_terminal(run, tmp_path):
    making.scp(tmp_path).rename(tmp_path / "a\x1b[2J\nb.scp")
    assert "a\\x1b[2J\\nb.scp" in run("score", ".").out


def test_only_a_few_items_are_queued_at_a_time(monkeypatch):
    monkeypatch.setattr(workers, "start_method", lambda: "spawn")
    items = iter(range(-1000, 0))
    results = workers.in_order(abs, items, 2)
    assert [next(results) for _ in range(20)] == list(range(1000, 980, -1))
    results.close()
    assert len(list(items)) > 950


def command(*words):
    return [sys.executable, "-m", "lynx.cli", *map(str, words)]


def test_workers_keep_order_and_numbers_and_progress_stays_off_the_output(run, tmp_path):
    rates = [45, 70, 120]
    files = [
        making.wfdb(tmp_path, making.counts(5, heart_rate_bpm=rate), stem=str(rate)).name for rate in rates
    ]
    alone = run("score", *files, "--json").rows
    paths = [*files, "absent"] * 13
    done = subprocess.run(command("score", *paths, "--json", "--workers", 2), capture_output=True, text=True)
    rows = run("score", "absent", "--json")._replace(out=done.stdout).rows
    assert [row["file"] for row in rows] == paths
    assert [row.get("logits") for row in rows] == [*(row["logits"] for row in alone), None] * 13
    assert done.returncode == 1 and "/52" in done.stderr and "Warning" not in done.stderr


def test_a_closed_pipe_is_quiet(tmp_path):
    with subprocess.Popen(
        command("score", "a", "b"), cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_help_and_refusals_import_nothing_heavy(tmp_path):
    script = "import sys; from lynx.cli import main; main(['score', 'absent']); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    ).stdout.split()
    assert "lynx.cli.arguments" in loaded
    assert not {"torch", "numba", "scipy", "pandas", "wfdb", "pydicom", "h5py", "reportlab"} & set(loaded)
