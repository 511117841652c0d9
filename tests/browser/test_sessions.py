"""Review sessions as readers use them, in a real browser."""

import re

import numpy as np
import onnx
from playwright.sync_api import expect

from lynx.labels import LABELS
from lynx.model.loading import load_model
from lynx.review.scoring import described
from lynx.simulator import teaching_cases
from tests.browser.driving import calls, save_csv, settled
from tests.browser.layout import assert_fits
from tests.browser.reading import (
    KEYS,
    arrive,
    at,
    audited,
    begin,
    button,
    card,
    choose,
    download,
    draw_caliper,
    press,
    rows,
    saved,
    scored,
    see_all_readers,
    seeded,
    store_of,
    stored_review,
    tab,
    unzipped,
    verdict,
)
from tests.model.made_up import BIASES, WEIGHTS, onnx_model, write_model
from tests.review.helpers import amend, complete, join, large_session, read
from tests.review.helpers import calls as assessment

B = "Reader B of the Second Ward"


def all_fits(page):
    for part in ("#sheet", "section.form"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    assert page.locator("#sheet").bounding_box()["height"] > 340


def test_two_readers_and_an_adjudicator(page, new_page, server, tmp_path):
    for case in ("RBBB", "AF", "sinus"):
        np.save(tmp_path / f"{case}.npy", teaching_cases()[case].signal)
    (tmp_path / "scan.pdf").write_bytes(b"%PDF-1.4")
    (tmp_path / "torn.npy").write_bytes(b"\x93NUMPY")
    a, b, c = page, new_page(), new_page()
    arrive(a, "Reader A")
    a.get_by_label("Folder or ZIP file").fill(str(tmp_path))
    a.get_by_label("Session name", exact=True).fill("Ward *3*")
    a.get_by_text("More options").click()
    for label, value in (("Rate (Hz)", "500"), ("Unit", "mV"), ("Lead order", "standard")):
        a.get_by_label(label, exact=True).fill(value)
    assert_fits(a, "new-session")
    button(a, "Create session").click()
    expect(a.get_by_role("heading", name="Ward *3*")).to_be_visible()
    expect(a.get_by_text("Skipped 1 file")).to_be_visible()
    a.get_by_text("Files that could not be read: 1").click()  # it stays open when the scoring ends
    expect(a.get_by_text("torn.npy: ")).to_be_visible()
    address, store = a.url, store_of(server)
    session = next(session for session in store.sessions() if session.name == "Ward *3*")
    order = [(item.number, item.name[:-4]) for item in store.items(session.id) if not item.problem]
    number_of = {case: number for number, case in order}

    arrive(b, B, address)
    for reader in (a, b):
        scored(reader)
        button(reader, "Start reading").click()
    for number, case in order:
        # Reader A agrees with the model, in three keystrokes at most.
        at(a, number, "blind")
        press(a, *KEYS.get(case, ""), "Enter")
        at(a, number, "open")
        settled(a, f"{case}.npy")
        assert calls(a) == [case][: case in KEYS]
        all_fits(a)
        press(a, "Enter")

        # Reader B misses both findings, and takes the model's word for one.
        at(b, number, "blind")
        if case == "sinus":
            press(b, "s")
            continue
        press(b, "Enter")
        at(b, number, "open")
        expect(card(b, case)).to_have_class(re.compile("differs"))
        if case == "RBBB":
            press(b, "a")
            card(b, case).get_by_role("button", name="reason is right").click()
        else:
            press(b, "n")
            b.keyboard.type("=1+1 <b>ritmo</b> 23")
            press(b, "Enter")
        press(b, "Enter")
    for reader in (a, b):
        expect(reader.get_by_text("you have signed 3")).to_be_visible()
    tab(a, "Summary and export")
    assert {row["reader"] for row in rows(download(a, "Reads (CSV)"))} == {"Reader A"}
    expect(a.locator("body")).not_to_contain_text(B)

    arrive(c, "Reader C", address)
    see_all_readers(c)
    tab(c, "Worklist")
    expect(c.get_by_text("Showing 1 of 3 exams")).to_be_visible()
    assert_fits(c, "worklist")
    c.get_by_role("button", name="Adjudicate", exact=True).click()
    at(c, number_of["AF"], "open")
    expect(verdict(c, "AF")).to_have_text("Unsure")
    expect(c.get_by_text("=1+1 <b>ritmo</b> 23")).to_be_attached()
    press(c, KEYS["AF"])
    card(c, "AF").get_by_label(f"Error of {B}").select_option("conceptual")
    settled(c)
    all_fits(c)
    assert_fits(c, "adjudication")
    button(c, "Sign and go on").click()

    tab(c, "Summary and export")
    between = c.get_by_role("row").filter(has_text=f"Reader A and {B}")
    expect(between.filter(has_text="blind first read").get_by_role("cell").nth(1)).to_have_text("0.00 (2/3)")
    expect(between.filter(has_text="final read").get_by_role("cell").nth(1)).to_have_text("1.00 (3/3)")
    expect(c.get_by_role("row").filter(has_text="Towards the model")).to_contain_text(f"{B}RBBB")
    tally = rows(download(c, "Readers (CSV)"))[1]
    assert (tally["changed"], tally["reasons_right"], tally["errors_conceptual"]) == ("1", "1", "1")
    assert_fits(c, "summary")
    amend(join(store, session), number_of["sinus"], read(note="While the summary was open"))
    reads = download(c, "Reads (CSV)")
    assert {"'=1+1 <b>ritmo</b> 23", "While the summary was open"} <= {row["note"] for row in rows(reads)}
    assert b".npy" not in reads
    manifest = rows(unzipped(download(c, "Labels for fine-tuning"))["manifest.csv"])
    found = [[label for label in LABELS if row[label] == "1"] for row in manifest]
    assert found == [[case][: case in KEYS] for _, case in order]

    listed = f".st-key-session_card_{session.id}"
    for person in (a, c):
        button(person, "Sessions").click()
    expect(c.locator(listed).get_by_role("button")).to_have_text(["Open"])  # only its maker can delete it
    button(a.locator(listed), "Delete").click()
    button(a, "Keep it").click()
    expect(a.get_by_role("dialog")).to_be_hidden()
    button(a.locator(listed), "Delete").click()
    expect(a.get_by_text("Other people's reads that go with it: 4.")).to_be_visible()
    button(a, "Delete for good").click()
    expect(a.get_by_text("Other people have reads in this session")).to_be_visible()
    assert session in store.sessions()
    a.get_by_label("Type the session's name").fill("Ward *3*")
    button(a, "Delete for good").click()
    expect(a.locator(listed)).to_be_hidden()
    assert session not in store.sessions()
    tab(b, "Summary and export")
    expect(b.get_by_text("That session has been deleted")).to_be_visible()


def test_a_pin_an_amendment_and_the_reports(page, server):
    store = store_of(server)
    session = seeded(store, "Amended", "RBBB")
    begin(page, session)
    stale = "form => { form.style.opacity = 0.3; return getComputedStyle(form).opacity; }"
    assert page.locator(".st-key-session_form").evaluate(stale) == "1"  # or a rerun hides its header
    draw_caliper(page, 120)
    press(page, KEYS["RBBB"], KEYS["SB"], "+", "Enter")
    at(page, 1, "open")
    settled(page, "bundle")
    expect(page.locator("#fit")).to_be_enabled()  # the zoom outlasts the reveal
    button(page.locator("#regions"), "QRS").click()
    page.locator("#simulated:visible").wait_for()
    page.locator("#heart_rate").click()  # the keys still work after a click on a slider
    settled(page)
    press(page, "p", "Enter")
    expect(page.get_by_text("you have signed 1")).to_be_visible()

    scored(page)
    grid = page.get_by_test_id("stDataFrame")
    grid.locator("canvas td").first.wait_for(state="attached")  # it takes clicks once it is drawn
    grid.click(position={"x": 100, "y": 50})
    at(page, 1, "signed")
    press(page, KEYS["SB"])
    expect(verdict(page, "SB")).to_have_text("Present")
    button(page, "Amend").click()
    press(page, KEYS["SB"], "Enter")
    page.keyboard.type("The rate is 70")
    saved(page)
    page.reload()
    at(page, 1, "signed")
    expect(page.get_by_label("Reason for the amendment")).to_have_value("The rate is 70")
    assert_fits(page, "amending")
    press(page, "Enter")
    expect(page.get_by_text("Amended because: The rate is 70")).to_be_attached()
    review = stored_review(store, session)
    assert [signed.read.present for signed in review.history] == [("RBBB", "SB"), ("RBBB", "SB"), ("RBBB",)]
    assert (len(review.final.read.calipers), review.final.read.pins[0]["delete"]) == (1, ["QRS"])

    # A caliper that is drawn after signing is an unsigned change.
    settled(page)
    draw_caliper(page, 420)
    button(page, "Discard changes").click()
    expect(page.locator("#stage")).to_have_text("Signed")
    assert stored_review(store, session) == review

    audited(page)
    assert download(page, "Report (PDF)").startswith(b"%PDF")
    button(page, "← Worklist").click()
    tab(page, "Summary and export")
    button(page, "Prepare all reports").click()
    expect(button(page, "Prepare all reports")).to_be_hidden()
    page.reload()  # the printing does not depend on the page
    tab(page, "Summary and export")
    names = unzipped(download(page, "Session with reports"))
    assert {"exam-0001.pdf", "exam-0001.json", "reads.csv"} <= {name.split("/")[-1] for name in names}


def test_three_findings_take_two_keys_and_the_back_button_works(page, server):
    store = store_of(server)
    session = seeded(store, "Keys", "sinus", "AF")
    arrive(page, "Reader A", f"/sessions?session={session.id}&exam=1")
    at(page, 1, "blind")
    press(page, "8", KEYS["SB"], "j")
    at(page, 2, "blind")
    assert stored_review(store, session).draft.present == ("1dAVb", "LBBB", "SB")

    # The acknowledgement of one entry arrives in the middle of the click for the next.
    card(page, "ST").get_by_role("button", name="Unsure").hover()
    page.get_by_label("Note").fill("a note")
    page.mouse.down()
    saved(page)
    page.mouse.up()
    expect(verdict(page, "ST")).to_have_text("Unsure")
    saved(page)
    page.go_back()
    at(page, 1, "blind")


def test_an_urgent_alert_stops_the_signature_and_a_read_says_what_else_is_there(new_page, server):
    store, page = store_of(server), new_page(has_touch=True)
    session = seeded(store, "Alerts", "complete_block", "sinus")
    begin(page, session)
    assert_fits(page, "blind")
    press(page, "u", KEYS["LBBB"])
    expect(button(page, "Unreadable")).to_have_attribute("aria-pressed", "false")
    press(page, "s")
    at(page, 1, "open")
    expect(card(page, "LBBB")).to_contain_text(re.compile(r"withheld at >?\d+%.*Suspected"))
    press(page, "Enter", "o", "4")
    button(page, "What else").or_(button(page, "Also:")).tap()
    button(page, "Ischaemia").tap()
    saved(page)
    assert stored_review(store, session).final is None
    assert_fits(page, "alert")
    page.set_viewport_size({"width": 768, "height": 1024})
    for part in ("#sheet", "section.form"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.9)
    # E on a Russian layout.
    page.locator("body").dispatch_event("keydown", {"key": "у", "code": "KeyE"})
    button(page, "Sign and go on").tap()
    at(page, 2, "blind")
    signed = stored_review(store, session).final
    assert (signed.read.other, signed.read.urgent) == (("higher_block", "ischaemia"), True)
    assert [alert["code"] for alert in signed.seen.alerts] == ["av_block"]
    assert "LBBB" in signed.seen.withheld
    button(page, "← Worklist").tap()
    scored(page)
    assert_fits(page, "worklist-with-alerts")


def test_a_correction_is_signed_with_the_read(page, server):
    store = store_of(server)
    begin(page, session := seeded(store, "Corrected", "1dAVb", blind=False), stage="open")
    press(page, "b")
    page.locator("#no-p").click()
    expect(page.locator("#corrected")).to_be_visible()
    saved(page)
    at(page, 1, "open")
    press(page, "a", "Enter")
    expect(page.get_by_text("you have signed 1")).to_be_visible()
    assert stored_review(store, session).final.read.corrections == {"boundaries_ms": {"p_onset": None}}


def test_a_session_keeps_its_own_model_and_can_be_given_it_again_after_a_move(page, server, tmp_path):
    store, path = store_of(server), write_model(tmp_path / "first")
    session = seeded(store, "Two labels", "RBBB", "LBBB", model=described(load_model(path), path))
    begin(page, session)
    expect(page.locator("#cards .title")).to_have_text(["LARGE", "UPV1"])
    press(page, "2", "Enter")
    at(page, 1, "open")
    assert calls(page) == ["UPV1"]
    press(page, "Enter")
    at(page, 2, "blind")
    assert stored_review(store, session).read.verdicts == {"LARGE": "absent", "UPV1": "present"}

    moved = path.parent.rename(tmp_path / "second") / path.name
    page.reload()
    button(page, "Choose the model").click()
    choose(page, "Model", "Another file")
    page.get_by_role("textbox", name="The model's file").fill(str(moved))
    press(page, "Enter")
    button(page, "Use this model").click()
    at(page, 2, "blind")


def test_thirty_labels_take_two_digits_each(page, server, tmp_path):
    store, labels = store_of(server), [f"Finding no. {n}" for n in range(1, 31)]
    model = onnx_model()
    for stored, values in zip(model.graph.initializer, (WEIGHTS, BIASES), strict=True):
        stored.CopyFrom(onnx.numpy_helper.from_array(values[..., [0] * 29 + [1]], stored.name))
    model.graph.output[0].type.tensor_type.shape.dim[1].dim_value = 30
    path = write_model(tmp_path, labels=labels)
    onnx.save(model, path.with_suffix(".onnx"))
    begin(page, session := seeded(store, "Thirty", "RBBB", model=described(load_model(path), path)))
    press(page, "0", "3", "3", "0", "1", "Shift+Digit2", "Enter")
    at(page, 1, "open")
    first = stored_review(store, session).first.read
    assert (first.present, first.unsure) == ((labels[2], labels[29]), (labels[11],))
    settled(page)
    assert_fits(page, "thirty-labels")


def test_a_session_from_uploads_without_the_blind(page, server, tmp_path):
    save_csv(teaching_cases()["SB"], tmp_path / "slow.csv")
    arrive(page, "Reader A")
    page.get_by_role("radio", name="Upload").click()
    page.locator("input[type=file]").set_input_files(tmp_path / "slow.csv")
    expect(page.get_by_text("slow.csv")).to_be_visible()
    page.get_by_text("Blind first read", exact=True).click()
    button(page, "Create session").click()
    scored(page)
    button(page, "Start reading").click()
    at(page, 1, "open")
    press(page, "a", "Enter")
    expect(page.get_by_text("you have signed 1")).to_be_visible()
    store = store_of(server)
    review = stored_review(store, store.sessions()[0])
    assert (review.first, review.read.present) == (None, ("SB",))


def test_a_worklist_of_2000_opens_an_exam_that_was_read_with_another_model(page, server):
    store = store_of(server)
    session = large_session(store, load_model().sha256)
    store.put_exam(store.items(session.id, 510)[0].id, teaching_cases()["sinus"], {})
    complete(join(store, session), 510, read(), assessment("AF", flags=["A flag."]))
    arrive(page, "Reader A", f"/sessions?session={session.id}")
    expect(page.get_by_text("Showing 2,000 of 2,000 exams")).to_be_visible()
    choose(page, "Warning", "Audit flag")
    press(page, "Escape")
    expect(page.get_by_text("Showing 200 of 2,000 exams")).to_be_visible()
    choose(page, "Label", "Atrial fibrillation")
    press(page, "Escape")
    expect(page.get_by_text("Showing 68 of 2,000 exams")).to_be_visible()
    page.goto(f"{page.url}&exam=510")
    expect(page.get_by_text("model aaaaaaaa, which called Atrial fibrillation")).to_be_visible()
    audited(page)
