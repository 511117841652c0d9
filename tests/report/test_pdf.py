"""What the PDF shows, read back from the PDF."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib.resources import files

import jsonschema
import numpy as np
import pydicom.examples
import pypdfium2
import pytest

import lynx
from lynx import report
from lynx.audit.words import not_assessed, taught
from lynx.report import embedded
from lynx.sheet import Settings, rhythm_marks
from lynx.simulator import alert_cases, simulate, teaching_cases
from tests.model.made_up import function_model
from tests.report.helpers import (
    CALIPER,
    PT_PER_MM,
    constant_model,
    first_page,
    page_texts,
    read,
    signed,
    texts_of,
    tiny_model,
    unscorable,
)

SCHEMA = json.loads((files("lynx.report") / "schema.json").read_text())


@pytest.mark.parametrize(("paper", "size_mm"), [("A4", (297, 210)), ("Letter", (279.4, 215.9))])
def test_one_second_is_25_mm_and_one_millivolt_is_10_mm(paper, size_mm):
    signal = np.full((12, 1000), np.nan)
    signal[1] = 0
    signal[1, 400:501] = 1  # lead II: 1 mV from 4 s to 5 s
    page = first_page(report.build(lynx.analyze(lynx.Exam(signal, 100), tiny_model()), paper=paper).pdf)
    assert (page.width / PT_PER_MM, page.height / PT_PER_MM) == pytest.approx(size_mm, abs=0.05)
    assert not page.images

    curves = [np.array(curve["pts"]) / PT_PER_MM for curve in page.curves if curve["stroke"]]
    x, y = max(curves, key=len).T  # the rhythm strip
    assert np.ptp(y) == pytest.approx(10, abs=0.01)
    assert np.ptp(x[y < y.mean()]) == pytest.approx(25, abs=0.01)
    assert 5 < x.min() < x.max() < size_mm[0] - 5
    pulses = [curve for curve in curves if len(curve) == 6]
    assert [np.ptp(pulse[:, 1]) for pulse in pulses] == pytest.approx([10] * 4, abs=0.01)

    for width_pt, step_mm in ((0.25, 1), (0.4, 5)):
        pink = [
            line for line in page.lines if line["linewidth"] == width_pt and line["stroking_color"][0] > 0.9
        ]
        down = sorted(line["x0"] for line in pink if not line["width"])
        across = sorted(line["top"] for line in pink if not line["height"])
        for lines in (down, across):
            assert len(lines) > 100 / step_mm
            np.testing.assert_allclose(np.diff(lines) / PT_PER_MM, step_mm, atol=0.01)


def test_page_one_has_the_measurements_the_calls_the_cart_and_the_read(case, made):
    text = page_texts(made.pdf)[0]
    for expected in (
        f"PR {round(case.measurements.pr_ms)} 177 ms",  # ours, then the cart's
        f"{case.labels['RBBB'].name} CALLED {case.score().percent('RBBB')}",
        "Width only PRESENT",
        "20-25 s of 90 s",
        "25 mm/s · 10 mm/mV",
        "SYNTHETIC",
        "Reader A",
        "C1 800 ms, 0.50 mV",
        not_assessed(case.labels),
    ):
        assert expected in text
    assert text.index(">>> Acute MI <<<") < text.index("CALLED")
    assert "SIGNED" in text.split()
    assert "CONFIRMED" not in text
    assert "C2" not in text  # it was given both in the read and beside it


@pytest.mark.parametrize("key", ["LBBB", "AF"])
def test_the_shipped_model_s_report_is_two_pages_with_its_findings_and_median_beats(key):
    case = lynx.analyze(teaching_cases()[key])
    made = report.build(case, reviews=[signed(case, "A", read(key, note="A note."))])
    _, second = page_texts(made.pdf)
    finding = case.finding(key)
    for expected in (finding.headline, *finding.against, *finding.sentences, taught(case.model.taught)):
        assert expected in second
    for expected in (f"{key}: ", "recorded", "QRS onset", "T offset", "V6", case.model.sha256):
        assert expected in second
    assert made.content["audit"]["full"] is False


def test_a_full_report_adds_every_audit_s_table(case, full):
    pages = page_texts(full.pdf)
    text = " ".join(pages[2:])
    for number, page in enumerate(pages, 1):
        assert "Research use only" in page
        assert f"Page {number} of {len(pages)}" in page
    for table in case.audit().tables():
        assert table.title in text
        assert " ".join(table.rows[-1]) in text
    for finding in case.audit().findings.values():
        assert " ".join([*finding.sentences, *finding.details]) in text
    assert case.attribution("RBBB").caption in text


def test_the_json_holds_the_numbers_of_the_case_and_follows_its_schema(case, made, full):
    assert made.content["probabilities"] == case.score().probabilities
    assert full.content["audit"] == case.audit().to_dict() | {"exam": case.exam.code}
    for each in (made, full, report.build(unscorable())):
        inside = json.loads(embedded.open_pdf(each.pdf).json)
        assert inside | {"pdf_sha256": each.content["pdf_sha256"]} == json.loads(each.json)
        jsonschema.validate(inside, SCHEMA)


@pytest.mark.parametrize(("key", "mark"), [("complete_block", "P"), ("pause", "pause")])
def test_an_alert_stands_first_and_a_withheld_call_keeps_its_score_and_reason(key, mark):
    case = lynx.analyze(alert_cases()[key], constant_model({"SB"}))
    made = report.build(case)
    first, second = page_texts(made.pdf)
    reason = case.score().withheld["SB"]
    assert first.index(case.alerts[0].text) < first.index("Measurement")
    assert f"{case.labels['SB'].name} WITHHELD 88%" in first
    assert "CALLED" not in first
    assert f"(88%). {reason}" in first
    assert reason in second
    marks = [it.text for it in rhythm_marks(case.tracing.rhythm) if it.text.startswith(mark)]
    assert marks and " ".join(marks) in first
    assert (made.content["calls"], made.content["withheld"]) == ([], {"SB": reason})


@pytest.mark.parametrize("count", [1, 30])
def test_any_number_of_labels_fits_two_pages_and_each_has_its_score_on_the_first(tmp_path, count):
    labels = [f"<b>A site's label with a long name, no. {k}" for k in range(count)]
    model = constant_model(labels[::4], labels, thresholds={labels[0]: 0.3})
    case = lynx.analyze(simulate(duration_s=5, fs=100).exam, model)
    made = report.build(case, pins=[lynx.Probe(heart_rate=50)], full=count == 1)
    first, _, pin, *_ = page_texts(made.pdf)
    assert all(label in first and label in pin for label in labels)
    assert first.count("CALLED 88%") == len(labels[::4])
    assert "30%" in first
    assert "Pinned probe 1" in pin
    assert report.verify(made.save(tmp_path / "r.pdf"), model=model).ok


def test_a_full_report_takes_labels_that_are_too_long_to_stand_side_by_side():
    labels = [f"{k}" + "W" * 59 for k in range(6)]
    case = lynx.analyze(simulate(duration_s=5, fs=100).exam, constant_model(labels[:1], labels))
    text = "".join("".join(texts_of(case, full=True)[2:]).split())
    assert all(text.count(label) >= len(case.audit().tables()) - 1 for label in labels)


def test_a_model_without_a_graph_gets_its_map_and_the_errors_of_its_lead_values():
    case = lynx.analyze(teaching_cases()["LBBB"], function_model())
    made = report.build(case, full=True)
    pages = page_texts(made.pdf)
    assert "standard errors" in pages[1]
    assert any(case.wave_map().caption in page and "mm/mV" in page for page in pages)
    assert made.content["attribution_maps"] == {}


def test_two_models_share_one_report(tmp_path, case):
    other = lynx.analyze(case.exam, constant_model({"LBBB", "MI"}, ["LBBB", "RBBB", "MI"], name="tiny"))
    made = report.build(case, second=other, pins=[lynx.Probe(heart_rate=50)])
    first, second, pin = page_texts(made.pdf)
    assert f"{case.labels['LBBB'].name} Not called {case.score().percent('LBBB')} CALLED 88%" in first
    assert case.finding("RBBB").headline in second
    assert other.finding("MI").headline in second
    assert all(f"Model {letter}: tiny" in page for letter in "AB" for page in (first, second, pin))
    assert made.content["second"]["calls"] == ["LBBB", "MI"]
    jsonschema.validate(made.content, SCHEMA)
    path = made.save(tmp_path / "r.pdf")
    assert report.verify(path, model=case.model, second_model=other.model).ok
    assert report.verify(path, model=case.model).status == "other_model"
    with pytest.raises(lynx.LynxError, match="same exam"):
        report.build(case, second=unscorable())


def test_a_pinned_probe_is_marked_simulated_and_stands_beside_its_own_scores(case, made):
    feasible, infeasible = made.content["pins"]
    probe = lynx.Probe(**feasible["probe"])
    assert feasible["probabilities"] == case.score(probe).probabilities != case.score().probabilities
    *earlier, page = page_texts(made.pdf)
    assert len(earlier) == 2
    assert f"SIMULATED: {probe.describe()}" in page
    assert "Simulated 45 " in page
    assert "SIGNED" not in page
    assert infeasible["infeasible"] in " ".join([*earlier, page])


def test_threads_can_draw_at_once():
    case = unscorable(study_code="Żółć")
    with ThreadPoolExecutor(3) as pool:
        pdfs = list(pool.map(lambda _: report.build(case).pdf, range(3)))
    assert all("Żółć" in page_texts(pdf)[0] for pdf in pdfs)


@pytest.mark.parametrize("mv", [0, np.nan, 1e30])
def test_an_exam_that_cannot_be_scored_gets_its_reason_and_no_negatives(mv):
    signal = np.zeros((12, 500))
    signal[:, ::70] = mv
    case = lynx.analyze(lynx.Exam(signal[:, :300] if mv == 1e30 else signal + mv, 100), tiny_model())
    made = report.build(case, pins=[lynx.Probe(heart_rate=50)])
    text = page_texts(made.pdf)[0]
    assert f"NOT SCORED. {case.refusal}" in text
    assert "Not called" not in text
    assert made.content["calls"] is made.content["probabilities"] is None


def test_a_lead_cut_by_the_edge_is_named_and_a_full_report_draws_it_at_half_gain():
    tall = unscorable(signal=unscorable().exam.signal * 8)
    first, _ = texts_of(tall)
    assert "Cut by the edge" in first
    assert " 5 mm/mV" in texts_of(tall, full=True)[2]
    assert "Cut by" not in texts_of(unscorable())[0]


def test_other_display_settings_get_a_sheet_in_a_full_report():
    pages = texts_of(unscorable(), settings=Settings("12x1", "cabrera", 50, 5), full=True)
    assert "25 mm/s · 10 mm/mV" in pages[0]
    assert "50 mm/s · 5 mm/mV" in pages[-1]


def test_long_text_overflows_to_later_pages_and_the_ecg_stays_on_the_first():
    cautions = tuple(f"Caution number {k}." for k in range(30))
    case = unscorable(study_code="n" * 120, notes=cautions)
    notes = ["word " * 995 + "END1", "W" * 4990 + " END2", "line\n" * 150 + "END3", "END4"]
    pdf = report.build(
        case, reviews=[signed(case, f"{k}" + "W" * 79, read(note=n)) for k, n in enumerate(notes)]
    ).pdf
    first, *rest = page_texts(pdf)
    assert "25 mm/s" in first
    assert "Continued on page 2" in first
    assert all(text in " ".join([first, *rest]) for text in (*cautions, "END1", "END2", "END3", "END4"))
    for page in pypdfium2.PdfDocument(pdf):
        text = page.get_textpage()
        boxes = np.array([text.get_rect(k) for k in range(text.count_rects())]) / PT_PER_MM
        assert (boxes[:, :2] > [18, 7]).all()
        assert (boxes[:, 2:] < [279, 203]).all()


def test_a_report_carries_a_study_code_and_the_file_s_name_only_on_request(case):
    def everything(made):
        with pypdfium2.PdfDocument(made.pdf) as document:
            about = [*document.get_metadata_dict().values(), *(it.get_title() for it in document.get_toc())]
        inside = embedded.open_pdf(made.pdf).json.decode()
        return " ".join([*page_texts(made.pdf), *about, inside, made.json.decode(), made.stem])

    plain = report.build(case)
    assert "ward-7" not in everything(plain)
    assert plain.stem == case.exam.code
    assert all(case.exam.code in page for page in page_texts(plain.pdf))
    named = report.build(case, study_code="S/012", file_name=True)
    assert all("S/012 · ward-7.xml" in page for page in page_texts(named.pdf))
    assert (named.stem, named.content["exam"]["name"]) == ("S-012", "ward-7.xml")


def test_identifiers_inside_a_file_reach_neither_the_pdf_nor_the_json(tmp_path):
    dataset = pydicom.dcmread(pydicom.examples.get_path("waveform"))
    dataset.PatientName, dataset.PatientID, dataset.PatientBirthDate = "Kowalska^Anna", "ZX90417", "19510317"
    dataset.save_as(tmp_path / "exam.dcm")
    exam = lynx.read(tmp_path / "exam.dcm")
    made = report.build(
        lynx.analyze(replace(exam, signal=exam.signal[:, :3000]), tiny_model()), file_name=True
    )
    everything = " ".join([*page_texts(made.pdf), made.json.decode()])
    assert "exam.dcm" in everything
    assert not any(text in everything for text in ("Kowalska", "ZX90417", "19510317", "1951-03-17"))


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"paper": "A3"}, "paper"),
        ({"calipers": [{**CALIPER, "end_s": float("nan")}]}, "caliper"),
        ({"study_code": "x" * 500}, "study code"),
        ({"pins": [{"speed": 3}]}, "probe"),
    ],
)
def test_bad_options_are_named(options, named):
    with pytest.raises(lynx.LynxError, match=named):
        report.build(unscorable(), **options)
