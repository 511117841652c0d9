"""Review sessions as readers use them, in a real browser."""

import csv
import io
import re
import zipfile
from dataclasses import replace

import numpy as np
from playwright.sync_api import expect

from lynx.exam import LABELS
from lynx.model.checkpoint import load_model
from lynx.review import database
from lynx.review.desk import Desk
from lynx.review.record import Reader
from lynx.review.store import Candidate, Store
from lynx.simulator import teaching_cases
from tests.browser.driving import calls, free_port, marks_saved, save_csv, settled, start_server
from tests.review.helpers import calls as assessment
from tests.review.helpers import complete, large_session, read

KEYS = {label: str(number) for number, label in enumerate(LABELS, 1)}
FULL_DISK = "CREATE TRIGGER fault BEFORE INSERT ON reviews BEGIN SELECT RAISE(FAIL, 'no room'); END"


def store_of(server):
    return Store(server.data_dir / "lynx-ecg" / "reviews" / "reviews.sqlite")


def execute(store, statement):
    with database.transaction(store.path) as db:
        db.execute(statement)


def seeded(store, name, *cases):
    """A blind session of teaching cases in this order."""
    exams = [teaching_cases()[case] for case in cases]
    return store.create_session(name, [Candidate(exam.name, exam=exam) for exam in exams], blind=True)


def arrive(page, name, address="/sessions"):
    page.goto(address)
    page.get_by_label("Your name").fill(name)
    page.get_by_role("button", name="Continue").click()


def button(page, name):
    return page.get_by_role("button", name=name)


def choose(page, name, option):
    page.get_by_role("combobox", name=name).click()
    page.get_by_role("option", name=option).click()


def at(page, number, stage):
    page.locator(f'.form[data-exam="{number}"][data-stage={stage}] #primary:enabled').wait_for()


def saved(page):
    expect(page.locator("#saving")).to_have_text("Saved")


def card(page, label):
    return page.locator(".form .card").nth(LABELS.index(label))


def verdict(page, label):
    return card(page, label).locator("[data-verdict][aria-pressed=true]")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def download(page, name):
    with page.expect_download() as started:
        button(page, name).click()
    return started.value.path().read_bytes()


def rows(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def draw_caliper(page, x):
    box = page.locator(".stage canvas").bounding_box()
    page.mouse.move(box["x"] + x, box["y"] + 90)
    page.keyboard.down("Shift")
    page.mouse.down()
    page.mouse.move(box["x"] + x + 80, box["y"] + 90, steps=3)
    page.mouse.up()
    page.keyboard.up("Shift")
    page.locator("#caliper-tools").wait_for()


def fits(page):
    settled(page)
    boxes = [page.locator(part).bounding_box() for part in (".stage canvas", ".form", "#scores")]
    return all(box["y"] + box["height"] <= 768 for box in boxes) and boxes[0]["height"] > 380


def test_two_readers_and_an_adjudicator(page, new_page, server, tmp_path):
    for case in ("RBBB", "AF", "sinus"):
        np.save(tmp_path / f"{case}.npy", teaching_cases()[case].signal)
    (tmp_path / "torn.npy").write_bytes(b"\x93NUMPY")
    a, b, c = page, new_page(), new_page()
    arrive(a, "Reader A")
    a.get_by_label("Folder or ZIP file").fill(str(tmp_path))
    a.get_by_label("Session name", exact=True).fill("Ward *3*")
    a.get_by_text("More options").click()
    for label, value in (("Rate (Hz)", "500"), ("Unit", "mV"), ("Lead order", "standard")):
        a.get_by_label(label, exact=True).fill(value)
    button(a, "Create session").click()
    expect(a.get_by_role("heading", name="Ward *3*")).to_be_visible()
    a.get_by_text("Files that could not be read: 1").click()
    expect(a.get_by_text("torn.npy: ")).to_be_visible()
    address, store = a.url, store_of(server)
    session = next(session for session in store.sessions() if session.name == "Ward *3*")
    order = [(item.number, item.name[:-4]) for item in store.items(session.id) if not item.problem]
    number_of = {case: number for number, case in order}

    arrive(b, "Reader B", address)
    for reader in (a, b):
        button(reader, "Start reading").click()
    for number, case in order:
        # Reader A agrees with the model, in three keystrokes at most.
        at(a, number, "blind")
        press(a, *KEYS.get(case, ""), "Enter")
        at(a, number, "open")
        assert calls(a) == [case][: case in KEYS]
        assert fits(a)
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
    a.get_by_role("tab", name="Summary and export").click()
    assert {row["reader"] for row in rows(download(a, "Reads (CSV)"))} == {"Reader A"}
    expect(a.locator("body")).not_to_contain_text("Reader B")

    arrive(c, "Reader C", address)
    c.get_by_role("tab", name="Summary and export").click()
    button(c, "See all readers and adjudicate").click()
    c.get_by_role("dialog").get_by_role("button", name="See all readers").click()
    expect(c.get_by_text("Adjudicating as")).to_be_visible()
    c.get_by_role("tab", name="Worklist").click()
    expect(c.get_by_text("Showing 1 of 3 exams")).to_be_visible()
    c.get_by_role("button", name="Adjudicate", exact=True).click()
    at(c, number_of["AF"], "open")
    expect(verdict(c, "AF")).to_have_text("Unsure")
    expect(c.get_by_text("=1+1 <b>ritmo</b> 23")).to_be_attached()
    press(c, KEYS["AF"])
    card(c, "AF").get_by_label("Error of Reader B").select_option("conceptual")
    assert fits(c)
    button(c, "Sign and go on").click()

    c.get_by_role("tab", name="Summary and export").click()
    between = c.get_by_role("row").filter(has_text="Reader A and Reader B")
    expect(between.filter(has_text="Blind first read").get_by_role("cell").nth(3)).to_have_text("0.00 (2/3)")
    expect(between.filter(has_text="Final read").get_by_role("cell").nth(3)).to_have_text("1.00 (3/3)")
    expect(c.get_by_role("row").filter(has_text="Towards the model")).to_contain_text("Reader BRBBB")
    tally = rows(download(c, "Readers (CSV)"))[1]
    assert (tally["changed"], tally["reasons_right"], tally["errors_conceptual"]) == ("1", "1", "1")
    assert "'=1+1 <b>ritmo</b> 23" in [row["note"] for row in rows(download(c, "Reads (CSV)"))]
    manifest = rows(zipfile.ZipFile(io.BytesIO(download(c, "Labels for fine-tuning"))).read("manifest.csv"))
    found = [[label for label in LABELS if row[label] == "1"] for row in manifest]
    assert found == [[case][: case in KEYS] for _, case in order]

    button(c, "Sessions").click()
    listed = c.locator(f".st-key-session_card_{session.id}")
    button(listed, "Delete").click()
    button(c, "Keep it").click()
    expect(c.get_by_role("dialog")).to_be_hidden()
    assert session in store.sessions()
    button(listed, "Delete").click()
    button(c, "Delete for good").click()
    expect(listed).to_be_hidden()
    assert session not in store.sessions()
    a.reload()
    expect(a.get_by_text("This session has been deleted.")).to_be_visible()


def listen(page):
    """Everything that the server sends about exams: websocket frames, the viewer's answers and downloads."""
    received, responses = [], []
    page.on("websocket", lambda socket: socket.on("framereceived", received.append))
    page.on(
        "requestfinished", lambda request: request.method == "POST" and responses.append(request.response())
    )

    def heard():
        received.extend(response.body() for response in responses)
        responses.clear()
        return b"\n".join(part.encode() if isinstance(part, str) else part for part in received)

    return heard


def test_nothing_of_the_model_the_reference_or_another_reader_is_sent_before_the_commit(page, server):
    store, model = store_of(server), load_model().sha256
    exams = [replace(teaching_cases()[case], name=f"telltale-{case}.hea") for case in ("LBBB", "AF")]
    session = store.create_session(
        "Blind", [Candidate(e.name, reference={"ST": True}, exam=e) for e in exams], True
    )
    for item in store.items(session.id):
        store.put_assessment(item.id, assessment("ST", model=model, flags=["A telltale flag."]))
    complete(
        Desk(store, session.id, Reader("Reader B"), model), 1, read("SB", note="telltale note"), assessment()
    )
    # Each of these stands for one kind of result, and the end of the test shows that it would be caught.
    signs = [b"telltale", model.encode(), b'"probability"', b'"model": "present"', b'"reference": "present"']
    heard = listen(page)

    arrive(page, "Reader A", f"/sessions?session={session.id}")
    expect(page.get_by_text("Showing 2 of 2 exams")).to_be_visible()
    choose(page, "Audit flag", "Flagged")
    expect(page.get_by_text("Showing 0 of 2 exams")).to_be_visible()
    page.get_by_role("tab", name="Summary and export").click()
    expect(page.get_by_text("appear once a read is signed")).to_be_visible()
    page.get_by_role("tab", name="Worklist").click()
    choose(page, "Audit flag", "Any or none")
    button(page, "Start reading").click()
    at(page, 1, "blind")
    settled(page)
    press(page, "g", "w", "i", "a", KEYS["LBBB"], "j")
    at(page, 2, "blind")
    press(page, "k")
    at(page, 1, "blind")
    settled(page)
    blind = heard()
    assert b"Exam 1" in blind
    assert [sign for sign in [*signs, b"Reader B"] if sign in blind] == []

    press(page, "Enter")
    at(page, 1, "open")
    assert calls(page) == ["LBBB"]
    button(page, "← Worklist").click()
    expect(page.get_by_text("Showing 2 of 2 exams")).to_be_visible()
    revealed = heard()
    assert [sign for sign in signs if sign not in revealed] == []
    assert [
        sign for sign in (b"telltale-AF", b"telltale flag", b"telltale note", b"Reader B") if sign in revealed
    ] == []


def test_two_tabs_a_refresh_an_amendment_and_the_reports(page, server):
    store = store_of(server)
    session = seeded(store, "Tabs", "RBBB")
    address, other = f"/sessions?session={session.id}&exam=1", page.context.new_page()
    for tab in (page, other):
        arrive(tab, "Reader A", address)
        at(tab, 1, "blind")
        settled(tab)
    for tab, label, note, x in ((page, "RBBB", "one", 120), (other, "SB", "two", 420)):
        press(tab, "n")
        tab.keyboard.insert_text(note)
        press(tab, "Enter", KEYS[label])
        saved(tab)
        draw_caliper(tab, x)
        marks_saved(tab)
    press(page, "Enter")
    expect(page.locator("#remark")).to_contain_text("another tab")
    other.close()

    page.reload()
    at(page, 1, "blind")
    expect(verdict(page, "SB")).to_have_text("Present")
    expect(page.get_by_label("Note")).to_have_value(re.compile("one.*two|two.*one"))
    settled(page)
    press(page, "+", "Enter")
    at(page, 1, "open")
    settled(page, "bundle")
    expect(page.locator("#fit")).to_be_enabled()  # the zoom outlasts the reveal
    button(page.locator("#regions"), "QRS").click()
    page.locator("#simulated:visible").wait_for()
    press(page, "p", "Enter")
    expect(page.get_by_text("you have signed 1")).to_be_visible()

    page.locator("[data-testid=stDataFrame]").click(position={"x": 100, "y": 50})
    at(page, 1, "signed")
    press(page, KEYS["SB"])
    expect(verdict(page, "SB")).to_have_text("Present")
    button(page, "Amend").click()
    press(page, KEYS["SB"], "Enter")
    page.keyboard.type("The rate is 70")
    press(page, "Enter")
    expect(page.get_by_text("Amended because: The rate is 70")).to_be_attached()
    review = Desk(store, session.id, Reader("Reader A"), "").file(1).own
    assert [signed.read.present for signed in review.history] == [("RBBB", "SB"), ("RBBB", "SB"), ("RBBB",)]
    assert (len(review.final.read.calipers), review.final.read.pins[0]["delete"]) == (2, ["QRS"])

    assert download(page, "Report (PDF)").startswith(b"%PDF")
    button(page, "← Worklist").click()
    page.get_by_role("tab", name="Summary and export").click()
    button(page, "Prepare all reports").click()
    names = zipfile.ZipFile(io.BytesIO(download(page, "Session with reports"))).namelist()
    assert {"exam-0001.pdf", "exam-0001.json", "reads.csv"} <= {name.split("/")[-1] for name in names}


def test_a_read_survives_a_dropped_connection_a_failing_disk_and_a_killed_server(new_page, tmp_path):
    port = free_port()
    with start_server(tmp_path, port=port) as server:
        store = store_of(server)
        session = seeded(store, "Faults", "AF", "sinus")
        page, lines = new_page(server.url), []
        page.route_web_socket("**/stream*", lambda line: lines.append((line, line.connect_to_server())))
        arrive(page, "Reader A", f"/sessions?session={session.id}&exam=1")
        at(page, 1, "blind")

        for end in lines[0]:
            end.close()
        page.get_by_label("Note").fill("typed while cut off")
        page.get_by_label("Note").blur()
        saved(page)
        assert len(lines) > 1

        execute(store, FULL_DISK)
        press(page, KEYS["AF"])
        expect(page.locator("#saving")).to_have_text("Not saved")
        expect(page.locator("#remark")).to_contain_text("no room")
        execute(store, "DROP TRIGGER fault")
        saved(page)

        # A step to the next exam writes nothing, but must wait for the caliper.
        execute(store, FULL_DISK)
        settled(page)
        draw_caliper(page, 120)
        press(page, "j")
        expect(page.locator("#problem")).to_contain_text(re.compile("not saved yet.*no room"))
        expect(page.locator("#saving")).to_have_text("Not saved")
        execute(store, "DROP TRIGGER fault")
        at(page, 2, "blind")
        page.go_back()
        at(page, 1, "blind")
        settled(page)
        stale = "form => { form.style.opacity = 0.3; return getComputedStyle(form).opacity; }"
        assert page.locator(".st-key-session_form").evaluate(stale) == "1"  # or a rerun hides its header
    # The server has been killed with SIGKILL, and the reader carries on.
    page.get_by_role("dialog").filter(has_text="Connection error").get_by_label("Close").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    draw_caliper(page, 420)
    expect(page.locator("#saving")).to_have_text("Not saved")
    press(page, f"Shift+Digit{KEYS['RBBB']}")
    expect(verdict(page, "RBBB")).to_have_text("Unsure")
    with start_server(tmp_path, port=port):
        page.locator("#saving", has_text=re.compile("^Saved")).wait_for()
        page.reload()
        expect(verdict(page, "AF")).to_have_text("Present")
        expect(verdict(page, "RBBB")).to_have_text("Unsure")
        expect(page.get_by_label("Note")).to_have_value("typed while cut off")
        settled(page)  # or the server is killed while the page still fetches the viewer
    assert len(Desk(store, session.id, Reader("Reader A"), "").file(1).own.draft.calipers) == 2


def test_a_session_from_uploads_without_the_blind(page, server, tmp_path):
    save_csv(teaching_cases()["SB"], tmp_path / "slow.csv")
    arrive(page, "Reader A")
    page.get_by_role("radio", name="Upload").click()
    page.locator("input[type=file]").set_input_files(tmp_path / "slow.csv")
    expect(page.get_by_text("slow.csv")).to_be_visible()
    page.get_by_text("Blind first read", exact=True).click()
    button(page, "Create session").click()
    button(page, "Start reading").click()
    at(page, 1, "open")
    press(page, "a", "Enter")
    expect(page.get_by_text("you have signed 1")).to_be_visible()
    store = store_of(server)
    review = Desk(store, store.sessions()[0].id, Reader("Reader A"), "").file(1).own
    assert (review.first, review.read.present) == (None, ("SB",))


def test_a_worklist_of_2000_opens_an_exam_that_was_read_with_another_model(page, server):
    store = store_of(server)
    session = large_session(store, load_model().sha256)
    store.put_exam(store.items(session.id, 510)[0].id, teaching_cases()["sinus"], {})
    complete(
        Desk(store, session.id, Reader("Reader A"), ""), 510, read(), assessment("AF", flags=["A flag."])
    )
    arrive(page, "Reader A", f"/sessions?session={session.id}")
    expect(page.get_by_text("Showing 2,000 of 2,000 exams")).to_be_visible()
    choose(page, "Audit flag", "Flagged")
    expect(page.get_by_text("Showing 200 of 2,000 exams")).to_be_visible()
    choose(page, "Label", "Atrial fibrillation")
    press(page, "Escape")
    expect(page.get_by_text("Showing 68 of 2,000 exams")).to_be_visible()
    page.goto(f"{page.url}&exam=510")
    expect(page.get_by_text("model aaaaaaaa, which called Atrial fibrillation")).to_be_visible()
    expect(page.get_by_role("heading", name="Audit")).to_be_attached()
