"""What the PDF shows, read back from the PDF."""

import io
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib.resources import files

import jsonschema
import numpy as np
import pydicom.examples
import pypdfium2
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lynx
from lynx import report
from lynx.audit.words import NOT_ASSESSED, percent
from lynx.report.document import draw
from lynx.report.text import GLYPHS, para, printable
from lynx.report.words import signed as signed_number
from lynx.review.record import Read, Reader, Review
from lynx.sheet import Settings
from tests.report.helpers import (
    CALIPER,
    PT_PER_MM,
    first_page,
    page_texts,
    read,
    signed,
    tiny_model,
    unscorable,
)


def pdf_of(case, **options):
    return report.build(case, **options).pdf


def texts_of(case, **options):
    return page_texts(pdf_of(case, **options))


@pytest.mark.parametrize(("paper", "size_mm"), [("A4", (297, 210)), ("Letter", (279.4, 215.9))])
def test_one_second_is_25_mm_and_one_millivolt_is_10_mm(paper, size_mm):
    signal = np.full((12, 1000), np.nan)
    signal[1] = 0
    signal[1, 400:501] = 1  # lead II: 1 mV from 4 s to 5 s
    page = first_page(pdf_of(lynx.analyze(lynx.Exam(signal, 100), tiny_model()), paper=paper))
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


def test_page_one_has_the_measurements_the_calls_and_the_read(case, full):
    text = page_texts(full.pdf)[0]
    ours, probability = case.measurements, percent(case.score().probabilities["RBBB"])
    for expected in (
        f"PR {round(ours.pr_ms)} 177 ms",  # ours, then the cart's
        f"right bundle-branch block CALLED {probability} QRS {round(ours.qrs_ms)} ms",
        "120 ms or more Width only PRESENT",
        "Window 20-25 s of 90 s",
        "25 mm/s",
        "10 mm/mV",
        "SYNTHETIC",
        "Signed by Reader A (name self-declared)",
        "C1 in II: 800 ms, 0.50 mV.",
        "Checked in V1.",
    ):
        assert expected in text
    assert "CONFIRMED" in text.split()
    assert "C2" not in text  # it was given both in the read and beside it


def test_later_pages_have_the_audits_the_hashes_and_the_limits(case, full):
    pages = page_texts(full.pdf)
    text = " ".join(pages[1:])
    for number, page in enumerate(pages, 1):
        assert "Research use only" in page
        assert f"Page {number} of {len(pages)}" in page
    for expected in (case.exam.sha256, case.model.sha256, full.content["content_sha256"], NOT_ASSESSED):
        assert expected in text
    for part in full.content["audit"]["labels"].values():
        assert " ".join(part["finding"]["sentences"]) in text
        assert f"{part['score']['probability']:.4f}" in text
        logit, first, second = map(signed_number, (part["score"]["logit"], *part["score"]["seed_logits"]))
        assert f"{logit} ({first}, {second})" in text
    for audit in ("Shapley", "random stretches", "Beats shuffled", "left out", "Completeness", "infeasible"):
        assert audit in text


def test_a_pinned_probe_is_marked_simulated_and_stands_beside_its_own_scores(case, full):
    feasible, infeasible = full.content["pins"]
    probe = lynx.Probe(**feasible["probe"])
    assert feasible["probabilities"] == case.score(probe).probabilities != case.score().probabilities
    page = next(page for page in page_texts(full.pdf) if "Pinned probe 1" in page)
    assert f"SIMULATED: {probe.describe()}" in page
    assert "Simulated 45 " in page
    assert "CONFIRMED" not in page
    assert f"It could not be run. {infeasible['infeasible']}" in " ".join(page_texts(full.pdf))


def test_the_twin_holds_the_numbers_of_the_case_and_follows_its_schema(case, full):
    twin = json.loads(full.json)
    assert twin["probabilities"] == case.score().probabilities
    assert twin["audit"] == case.audit().to_dict()
    schema = json.loads((files("lynx.report") / "schema.json").read_text())
    jsonschema.validate(twin, schema)
    jsonschema.validate(json.loads(report.build(unscorable()).json), schema)


def test_the_pdf_follows_from_the_twin_alone_also_in_threads():
    made = report.build(unscorable(name="Żółć"))
    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(draw, [json.loads(made.json)] * 3)) == {made.pdf}


@pytest.mark.parametrize("mv", [0, np.nan, 1e30])
def test_an_exam_that_cannot_be_scored_gets_its_reason_and_no_negatives(mv):
    signal = np.zeros((12, 500))
    signal[:, ::70] = mv
    case = lynx.analyze(lynx.Exam(signal[:, :300] if mv == 1e30 else signal + mv, 100), tiny_model())
    made = report.build(case, pins=[lynx.Probe(heart_rate=50)])
    text = page_texts(made.pdf)[0]
    assert f"NOT SCORED. {case.refusal} This is not a negative result." in text
    assert "Not called" not in text
    assert made.content["calls"] is made.content["probabilities"] is None


def test_a_lead_cut_by_the_edge_is_named_and_drawn_again_at_half_gain():
    case = unscorable()
    pages = texts_of(unscorable(signal=case.exam.signal * 3))
    assert "Cut by the edge" in pages[0]
    assert " 5 mm/mV" in pages[-1]
    assert not any("Cut by" in page or " 5 mm/mV" in page for page in texts_of(case))


def test_other_display_settings_get_a_sheet_of_their_own():
    pages = texts_of(unscorable(), settings=Settings("12x1", "cabrera", 50, 5))
    assert "25 mm/s · 10 mm/mV" in pages[0]
    assert "50 mm/s · 5 mm/mV" in pages[-1]


def test_uncalibrated_heights_are_not_given_in_millivolts():
    text = " ".join(texts_of(unscorable(calibrated=False), calipers=[CALIPER]))
    assert "UNCALIBRATED" in text
    assert "800 ms" in text
    assert "0.50 mV" not in text


@pytest.mark.parametrize(
    "words",
    [
        "Conceição não vê fibrilação",
        "Zażółć gęślą jaźń ŁŻ",
        "Полная блокада, Ёлкина",
        "<b>x</b> &amp; <img src='x'/> =SUM(A1)",
    ],
)
def test_names_and_notes_print_as_typed(words):
    case = unscorable(name=words)
    first, second = texts_of(case, reviews=[signed(case, words, read(note=words))])
    assert f"Note by {words}. {words}" in first
    assert f"Reads by {words} (name self-declared)" in second


def test_a_character_that_cannot_be_printed_leaves_its_code_and_an_explanation():
    case = unscorable(name="bad-\udcff.csv")
    made = report.build(case, reviews=[signed(case, "A", read(note="心 א \u202e"))])
    text = " ".join(page_texts(made.pdf))
    assert "[U+5FC3] [U+05D0] [U+202E]" in text
    assert "cannot print" in text
    twin = json.loads(made.json)
    assert twin["exam"]["name"] == case.exam.name
    assert twin["reviews"][0]["history"][0]["read"]["note"] == "心 א \u202e"


@given(st.text())
def test_any_text_can_be_set_and_none_of_it_vanishes(text):
    assert {ord(char) for char in printable(text)} <= GLYPHS
    assert bool(printable(text).strip()) == bool(text.strip())
    para(text).wrap(100, 100)


def test_long_text_overflows_to_later_pages_and_the_ecg_stays_on_the_first():
    cautions = tuple(f"Caution number {k}." for k in range(30))
    case = unscorable(name="n" * 300, notes=cautions)
    notes = ["word " * 995 + "END1", "W" * 4990 + " END2", "line\n" * 150 + "END3", "END4"]
    pdf = pdf_of(case, reviews=[signed(case, f"{k}" + "W" * 79, read(note=n)) for k, n in enumerate(notes)])
    first, *rest = page_texts(pdf)
    assert "25 mm/s" in first
    assert "Continued on page 2" in first
    assert all(text in " ".join(rest) for text in (*cautions, "END1", "END2", "END3", "END4"))
    for page in pypdfium2.PdfDocument(pdf):
        text = page.get_textpage()
        boxes = np.array([text.get_rect(k) for k in range(text.count_rects())]) / PT_PER_MM
        assert (boxes[:, :2] > [18, 7]).all()
        assert (boxes[:, 2:] < [279, 203]).all()


def test_the_metadata_and_bookmarks_hold_no_names():
    case = unscorable(name="Kowalski.xml")
    document = pypdfium2.PdfDocument(
        io.BytesIO(pdf_of(case, reviews=[signed(case, "Nowak", read(note="Iwanow"))]))
    )
    assert document.get_metadata_dict() == pypdfium2.PdfDocument(pdf_of(unscorable())).get_metadata_dict()
    assert [bookmark.get_title() for bookmark in document.get_toc()] == ["Findings"]
    assert document.count_attachments() == 0


def test_only_an_intact_signed_and_undisputed_read_is_confirmed():
    case = unscorable()
    af, other = signed(case, "A", read("AF")), signed(case, "B", read())
    altered = replace(af, history=(replace(af.history[0], read=read("SB")),))
    blind_only = Review("A", draft=read("AF")).frozen("first", Reader("A"), case.exam.sha256, None)
    expected = [
        ([], "UNCONFIRMED No reader has signed"),
        ([blind_only], "UNCONFIRMED No reader has signed"),
        ([af, other], "UNCONFIRMED The readers differ"),
        ([altered], "UNCONFIRMED A signed read was altered"),
        ([af, signed(case, "B", read("AF"))], " CONFIRMED Read signed; name self-declared"),
        (
            [af, other, signed(case, "C", read(), "adjudicator", verified=True)],
            " CONFIRMED Adjudicated Research",
        ),
    ]
    for reviews, stamp in expected:
        assert stamp in texts_of(case, reviews=reviews)[0]


def test_page_one_gives_the_verdict_in_force_and_each_reader_s_own():
    case = unscorable()
    readers = [signed(case, "A", read("AF", "RBBB")), signed(case, "B", read("RBBB"))]
    text = texts_of(case, reviews=readers)[0]
    assert (text.count("PRESENT"), text.count("Disputed"), text.count("Absent")) == (1, 1, 4)
    assert "UTC: RBBB and atrial fibrillation present." in text
    text = texts_of(case, reviews=[*readers, signed(case, "C", read("AF"), "adjudicator")])[0]
    assert (text.count("PRESENT"), text.count("Disputed"), text.count("Absent")) == (1, 0, 5)


def test_an_untouched_form_is_not_printed_as_six_absent_labels():
    assert "Absent" not in " ".join(texts_of(unscorable(), reviews=[Review("A", draft=Read())]))


def test_amendments_are_listed_and_an_unsigned_one_stays_out_of_both_files():
    case = unscorable()
    review = replace(
        signed(case, "A", read("AF", note="First thought.")), draft=read("SB", note="Second thought.")
    )
    review = review.frozen("amendment", Reader("A"), case.exam.sha256, None, "P waves in V1.")
    made = report.build(case, reviews=[replace(review, draft=read(note="Half typed"))])
    first, second = page_texts(made.pdf)
    assert "Amended by A" in first
    assert "First thought." not in first
    assert all(text in second for text in ("First thought.", "Second thought.", "Reason: P waves in V1."))
    assert b"Half typed" not in made.json


def test_page_one_says_when_the_reader_differs_or_saw_another_model(case):
    review = signed(case, "A", read("LBBB"), model_sha256="f" * 64)
    text = texts_of(case, reviews=[review])[0]
    assert "Differs from the model on RBBB and LBBB." in text
    assert review.model_change(case.model.sha256) in text


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"paper": "A3"}, "paper"),
        ({"calipers": [{**CALIPER, "end_s": float("nan")}]}, "caliper"),
        ({"pins": [{"speed": 3}]}, "probe"),
    ],
)
def test_bad_options_are_named(options, named):
    with pytest.raises(lynx.LynxError, match=named):
        report.build(unscorable(), **options)


def test_a_read_of_another_signal_is_never_attached(case):
    with pytest.raises(lynx.LynxError, match="another signal"):
        report.build(unscorable(), reviews=[signed(case, "A", read())])


def test_identifiers_inside_a_file_reach_neither_the_pdf_nor_the_twin(tmp_path):
    dataset = pydicom.dcmread(pydicom.examples.get_path("waveform"))
    dataset.PatientName, dataset.PatientID, dataset.PatientBirthDate = "Kowalska^Anna", "ZX90417", "19510317"
    dataset.save_as(tmp_path / "exam.dcm")
    exam = lynx.read(tmp_path / "exam.dcm")
    made = report.build(lynx.analyze(replace(exam, signal=exam.signal[:, :3000]), tiny_model()))
    everything = " ".join([*page_texts(made.pdf), made.json.decode()])
    assert "exam.dcm" in everything
    assert not any(text in everything for text in ("Kowalska", "ZX90417", "19510317", "1951-03-17"))


def test_a_called_labels_pages_come_before_a_flagged_ones(full):
    content = json.loads(full.json)
    parts, maps = content["audit"]["labels"], content["attribution_maps"]
    audited = next(iter(maps))
    for label in lynx.LABELS:
        shown = label in ("1dAVb", "AF")
        parts[label] = {**parts[audited], "called": label == "AF"} if shown else parts[label]
        maps[label] = maps[audited]
    text = " ".join(page_texts(draw(content)))
    assert text.index("Atrial fibrillation: attribution") < text.index("First-degree AV block: attribution")
