"""The readers' part of the PDF: signatures, notes, corrections and calipers."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lynx
from lynx import report
from lynx.report import words
from lynx.report.text import BLUE, GLYPHS, para, printable
from lynx.review.names import Reader
from lynx.review.record import OTHER_FINDINGS, Read, Review
from lynx.simulator import simulate
from tests.report.helpers import (
    CALIPER,
    PT_PER_MM,
    constant_model,
    first_page,
    page_texts,
    read,
    signed,
    texts_of,
    unscorable,
)


@pytest.fixture(scope="module")
def plain():
    return lynx.analyze(simulate(fs=100).exam, constant_model(()))


def amended(case, review, draft, reason="Second look."):
    return replace(review, draft=draft).frozen(
        "amendment", Reader(review.reader), case.exam.sha256, None, reason
    )


def test_only_an_intact_signed_and_settled_read_is_stamped_signed():
    case = unscorable()
    af, other = signed(case, "A", read("AF")), signed(case, "B", read())
    ruling = signed(case, "C", read(), "adjudicator")
    unsure = signed(case, "C", Read(read().verdicts | {"AF": "unsure"}), "adjudicator")
    blind_only = Review("A", draft=read("AF")).frozen("first", Reader("A"), case.exam.sha256, None)
    for reviews, stamp in [
        ([], words.UNSIGNED),
        ([blind_only], words.UNSIGNED),
        ([af, other], words.UNSETTLED),
        ([replace(af, history=(replace(af.history[0], read=read("SB")),))], words.ALTERED),
        ([af, signed(case, "B", read("AF"))], words.SIGNED),
        ([af, other, ruling], words.SIGNED),
        ([af, other, unsure], words.UNSETTLED),
        ([amended(case, af, read("SB")), other, ruling], words.UNSETTLED),
    ]:
        assert f" {stamp} " in texts_of(case, reviews=reviews)[0]


def test_page_one_gives_the_verdict_in_force_and_each_reader_s_own():
    case = unscorable()
    readers = [signed(case, "A", read("AF", "RBBB")), signed(case, "B", read("RBBB"))]
    text = texts_of(case, reviews=readers)[0]
    assert (text.count("PRESENT"), text.count("Disputed"), text.count("Absent")) == (1, 1, 4)
    assert "RBBB and atrial fibrillation" in text
    text = texts_of(case, reviews=[*readers, signed(case, "C", read("AF"), "adjudicator")])[0]
    assert (text.count("PRESENT"), text.count("Disputed"), text.count("Absent")) == (1, 0, 5)


def test_an_untouched_form_is_not_printed_as_six_absent_labels():
    assert "Absent" not in " ".join(texts_of(unscorable(), reviews=[Review("A", draft=read())]))


def test_amendments_are_listed_and_an_unsigned_one_stays_out_of_both_files():
    case = unscorable()
    review = signed(case, "A", read("AF", note="First thought."))
    review = amended(case, review, read("SB", note="Second thought."), "P waves in V1.")
    made = report.build(case, reviews=[replace(review, draft=read(note="Half typed"), reason="Half typed")])
    first, second = page_texts(made.pdf)
    assert "Amended by A" in first
    assert "First thought." not in first
    assert all(text in second for text in ("First thought.", "Second thought.", "Reason: P waves in V1."))
    assert b"Half typed" not in made.json


def test_page_one_says_when_the_reader_differs_or_saw_another_model(case):
    review = signed(case, "A", read("LBBB"), model_sha256="f" * 64)
    text = texts_of(case, reviews=[review])[0]
    assert "RBBB and LBBB" in text
    assert review.model_change(case.model.sha256) in text


def test_a_read_of_another_signal_is_never_attached(case):
    with pytest.raises(lynx.LynxError, match="another signal"):
        report.build(unscorable(), reviews=[signed(case, "A", read())])


def test_an_urgent_mark_and_the_other_findings_are_on_page_one():
    case = unscorable()
    text = texts_of(case, reviews=[signed(case, "A", read(urgent=True, other=("paced", "ischaemia")))])[0]
    assert text.index("URGENT") < text.index("Measurement")
    assert all(OTHER_FINDINGS[code] in text for code in ("paced", "ischaemia"))


def test_corrections_are_applied_and_printed_as_their_reader_s(plain):
    wide, wider = (lynx.Corrections({"qrs_offset": ms}) for ms in (90, 120))
    reviews = [
        signed(plain, name, read(corrections=it.to_dict())) for name, it in (("Ada", wide), ("Bo", wider))
    ]
    made = report.build(plain, reviews=reviews)
    first, second = page_texts(made.pdf)
    before, shown, other = (
        lynx.analyze(plain.exam, plain.model, it).measurements.qrs_ms for it in (None, wide, wider)
    )
    assert made.content["measurements"]["qrs_ms"] == shown > before
    assert f"QRS {shown:.0f}* ms" in first
    assert "Corrected by Ada" in first
    assert all(f"QRS {ms:.0f} ms" in first for ms in (before, other))
    assert "QRS offset*" in second
    unsigned = texts_of(lynx.analyze(plain.exam, plain.model, wider), reviews=reviews[:1])[0]
    assert f"QRS {other:.0f}* ms" in unsigned
    assert "Corrected by Ada" not in unsigned


def test_a_height_caliper_lies_between_its_points_and_gives_only_its_height(plain):
    caliper = CALIPER | {"end_s": 1.0, "start_mv": -0.2, "end_mv": 1.1}
    pdf = report.build(plain, calipers=[caliper]).pdf
    assert "C1 in II: 1.30 mV." in page_texts(pdf)[0]
    blue = [
        line for line in first_page(pdf).lines if np.allclose(line["stroking_color"], BLUE.rgb(), atol=0.01)
    ]
    assert max(line["height"] for line in blue) / PT_PER_MM == pytest.approx(13, abs=0.05)


def test_an_interval_has_a_rate_only_if_it_spans_a_cycle(plain):
    interval = CALIPER | {"end_mv": 0}
    text = texts_of(plain, calipers=[interval, interval | {"cycle": True}])[0]
    assert "C1 in II: 800 ms;" in text and "C2 in II: 800 ms, 75/min" in text


@pytest.mark.parametrize(
    "where",
    [
        {"lead": "V1", "rhythm": False},  # measured in 12x1
        {"filter": "band"},
        {"probe": {"heart_rate": 50}},
        {"probe": {"heart_rate": 30}, "start_s": 15.0, "end_s": 15.8},
    ],
)
def test_a_caliper_is_drawn_only_on_the_trace_that_it_was_measured_on(plain, where):
    first, *_, last = texts_of(plain, calipers=[CALIPER | where])
    assert "C1 in " in first
    assert "C1 800 ms" not in first
    assert "C1 800 ms" in last
    assert ("SIMULATED" in last) == ("probe" in where)


def test_uncalibrated_heights_are_not_given_in_millivolts():
    text = " ".join(texts_of(unscorable(calibrated=False), calipers=[CALIPER]))
    assert "UNCALIBRATED" in text
    assert "800 ms" in text
    assert "0.50 mV" not in text


def test_blank_lines_in_a_note_add_no_pages():
    case = unscorable()
    notes = {"A": "Start" + "\n" * 4900 + "End", "B": "x\r\n" * 1200}
    assert len(texts_of(case, reviews=[signed(case, name, read(note=it)) for name, it in notes.items()])) == 2


@pytest.mark.parametrize(
    "typed",
    [
        "Conceição não vê fibrilação",
        "Zażółć gęślą jaźń ŁŻ",
        "Полная блокада, Ёлкина",
        "<b>x</b> &amp; <img src='x'/> =SUM(A1)",
    ],
)
def test_names_and_notes_print_as_typed(typed):
    case = unscorable(study_code=typed)
    first, second = texts_of(case, reviews=[signed(case, typed, read(note=typed))])
    assert f"Note by {typed}. {typed}" in first
    assert second.count(typed) == 3  # the study code, the reader and the note


def test_a_character_that_cannot_be_printed_leaves_its_code_and_an_explanation():
    case = unscorable(name="bad-\udcff.csv")
    made = report.build(case, reviews=[signed(case, "A", read(note="心 א \u202e"))], file_name=True)
    text = " ".join(page_texts(made.pdf))
    assert "[U+5FC3] [U+05D0] [U+202E]" in text
    assert "cannot print" in text
    content = json.loads(made.json)
    assert content["exam"]["name"] == case.exam.name
    assert content["reviews"][0]["history"][0]["read"]["note"] == "心 א \u202e"


@given(st.text())
def test_any_text_can_be_set_and_none_of_it_vanishes(text):
    assert {ord(char) for char in printable(text)} <= GLYPHS
    assert bool(printable(text).strip()) == bool(text.strip())
    para(text).wrap(100, 100)
