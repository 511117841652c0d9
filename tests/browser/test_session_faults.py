"""A read in progress loses nothing to a fault, in a real browser."""

import re

import pytest
from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg

from tests.browser.driving import free_port, marks_saved, start_server, tracebacks
from tests.browser.reading import (
    KEYS,
    at,
    audited,
    begin,
    button,
    draw_caliper,
    execute,
    press,
    saved,
    seeded,
    store_of,
    stored_review,
    verdict,
)

REFUSE = "CREATE TRIGGER fault BEFORE INSERT ON reviews WHEN {} BEGIN SELECT RAISE(FAIL, 'no room'); END"
FULL_DISK = REFUSE.format("TRUE")
MEND = "DROP TRIGGER fault"


def not_saved(page):
    expect(page.locator("#saving")).to_have_text("Not saved")


@pytest.fixture
def store(server):
    yield store_of(server)
    execute(store_of(server), "DROP TRIGGER IF EXISTS fault")  # the other tests share this store


def test_a_dropped_connection(page, store):
    session, lines = seeded(store, "Dropped", "AF"), []
    page.route_web_socket("**/stream*", lambda line: lines.append((line, line.connect_to_server())))
    begin(page, session)
    for end in lines[0]:
        end.close()
    page.get_by_label("Note").fill("typed while cut off")
    page.get_by_label("Note").blur()
    saved(page)
    assert len(lines) > 1
    assert stored_review(store, session).draft.note == "typed while cut off"


def test_a_failing_disk(page, store):
    session = seeded(store, "Disk", "AF", "sinus")
    begin(page, session)
    execute(store, FULL_DISK)
    press(page, KEYS["AF"])
    not_saved(page)
    expect(page.locator("#remark")).to_contain_text("no room")
    page.once("dialog", lambda leaving: leaving.accept())
    page.reload()  # what is not saved yet outlasts it
    expect(verdict(page, "AF")).to_have_text("Present")
    execute(store, MEND)
    saved(page)

    # A step to the next exam writes nothing, but must wait for the caliper.
    execute(store, FULL_DISK)
    draw_caliper(page, 120)
    press(page, "j")
    expect(page.locator("#problem")).to_contain_text("no room")
    not_saved(page)
    execute(store, MEND)
    at(page, 2, "blind")
    draft = stored_review(store, session).draft
    assert (draft.present, len(draft.calipers)) == (("AF",), 1)


def test_a_store_that_cannot_be_read_for_a_while(page, store):
    session = seeded(store, "Away", "AF")
    begin(page, session)
    execute(store, FULL_DISK)
    press(page, KEYS["AF"])
    not_saved(page)
    execute(store, "ALTER TABLE overseers RENAME TO away")
    try:
        expect(page.locator("section.form")).to_be_hidden()
        expect(button(page, "Try again")).to_be_visible()
    finally:
        execute(store, "ALTER TABLE away RENAME TO overseers")
    execute(store, MEND)
    # A step that was already on its way may have brought the form back by itself.
    page.evaluate("[...document.querySelectorAll('button')].find(b => b.innerText === 'Try again')?.click()")
    saved(page)
    assert stored_review(store, session).draft.present == ("AF",)


def test_components_that_come_back_with_less_state_than_the_server_holds(page, store):
    """So does one that was mounted again, and Streamlit then calls back for each part that has gone."""
    session, forget = seeded(store, "Forgetful", "AF"), []

    def relay(line):
        def send(message):
            (asked := BackMsg()).ParseFromString(message)
            if forget and asked.HasField("rerun_script"):
                forget.clear()
                for state in asked.rerun_script.widget_states.widgets:
                    if state.HasField("json_value"):
                        state.json_value = "{}"
            server.send(asked.SerializeToString())

        server = line.connect_to_server()
        line.on_message(send)

    page.route_web_socket("**/stream*", relay)
    begin(page, session)
    draw_caliper(page, 120)
    press(page, "Enter")
    at(page, 1, "open")
    audited(page)
    forget.append(True)
    press(page, KEYS["AF"])
    saved(page)
    assert not forget
    assert stored_review(store, session).draft.present == ("AF",)


def test_two_tabs_on_one_exam(page, store):
    session, other = seeded(store, "Tabs", "RBBB"), page.context.new_page()

    def enter(tab, label, note, x):
        press(tab, "n")
        tab.keyboard.insert_text(note)
        press(tab, "Enter", KEYS[label])
        saved(tab)
        draw_caliper(tab, x)
        marks_saved(tab)

    for tab in (page, other):
        begin(tab, session)
    enter(page, "RBBB", "one", 120)
    # The first tab's commit is held up until the second has changed the read.
    execute(store, REFUSE.format("""NEW.body LIKE '%"first"%'"""))
    press(page, "Enter")
    not_saved(page)
    enter(other, "SB", "two", 420)
    expect(page.locator("#remark")).to_contain_text("another tab")
    other.close()

    page.reload()
    at(page, 1, "blind")
    for label in ("RBBB", "SB"):
        expect(verdict(page, label)).to_have_text("Present")
    expect(page.get_by_label("Note")).to_have_value(re.compile("one.*two|two.*one"))
    assert len(stored_review(store, session).draft.calipers) == 2


def test_a_caliper_that_one_tab_removed_stays_removed_when_the_other_draws(page, store):
    session, other = seeded(store, "Calipers", "RBBB"), page.context.new_page()
    begin(page, session)
    draw_caliper(page, 120)
    marks_saved(page)
    (first,) = stored_review(store, session).draft.calipers
    begin(other, session)
    page.locator("#remove-caliper").click()
    marks_saved(page)
    draw_caliper(other, 420)
    marks_saved(other)
    (kept,) = stored_review(store, session).draft.calipers
    assert kept["id"] != first["id"]


def test_nothing_is_committed_before_its_trace_is_drawn(page, store):
    session, held = seeded(store, "Slow", "sinus", "AF"), []
    begin(page, session)
    page.route("**/viewer/frame", lambda route: held.append(route))
    press(page, "j")
    expect(page.locator("section.form")).to_have_attribute("data-exam", "2")
    press(page, "Enter", "s", KEYS["AF"])
    saved(page)
    assert stored_review(store, session, 2).history == ()
    page.unroute("**/viewer/frame")  # which lets those that were held go on
    at(page, 2, "blind")


def test_a_killed_server(new_page, tmp_path):
    port = free_port()
    with start_server(tmp_path, port=port) as server:
        store = store_of(server)
        session, page = seeded(store, "Killed", "AF"), new_page(server.url)
        begin(page, session)
        press(page, KEYS["AF"])
        saved(page)
        page.locator("section.form").evaluate("form => form.dataset.before = 'the kill'")
    # The server has been killed with SIGKILL, and the reader carries on.
    page.get_by_role("dialog").filter(has_text="Connection error").get_by_label("Close").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    draw_caliper(page, 420)
    not_saved(page)
    press(page, f"Shift+Digit{KEYS['RBBB']}")
    expect(verdict(page, "RBBB")).to_have_text("Unsure")
    with start_server(tmp_path, port=port):
        saved(page)
        expect(page.locator("section.form")).to_have_attribute("data-before", "the kill")  # never taken down
        page.close()
    draft = stored_review(store, session).draft
    assert (draft.verdicts["AF"], draft.verdicts["RBBB"], len(draft.calipers)) == ("present", "unsure", 1)
    assert not tracebacks()


def test_the_form_may_be_resized_after_its_container_has_gone(page, server):
    """On the way to the worklist, Streamlit can give the container to other content before the form goes."""
    begin(page, seeded(store_of(server), "Leaving", "sinus"))
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    page.locator("section.form").evaluate(
        """async (form) => {
          document.querySelector(".st-key-session_reading").classList.remove("st-key-session_reading");
          form.style.width = "300px";
          for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
        }"""
    )
    assert errors == []
