"""What a session keeps from a blind reader, and whose name it signs with, in a real browser."""

import json
import re
from dataclasses import replace

from playwright.sync_api import expect

from lynx.model.loading import load_model
from lynx.review.names import Reader
from lynx.review.scoring import described
from lynx.review.session import Candidate
from lynx.simulator import alert_cases, teaching_cases
from tests.browser.driving import free_port, save_csv, settled, start_server, tracebacks
from tests.browser.layout import assert_fits
from tests.browser.provider import CLIENT_ID, identity_provider
from tests.browser.reading import (
    KEYS,
    arrive,
    at,
    audited,
    button,
    card,
    download,
    press,
    scored,
    see_all_readers,
    store_of,
    tab,
    verdict,
)
from tests.browser.test_privacy import SECRETS
from tests.report.helpers import page_texts
from tests.review.helpers import MAKER, PAUSE, complete, join, put, read
from tests.review.helpers import calls as assessment


def listen(page):
    """Everything that the server sends about exams: websocket frames, the viewer's answers and downloads."""

    def is_answered(request):
        return request.method == "POST" and request.response().status != 204

    received, responses = [], []
    page.on("websocket", lambda socket: socket.on("framereceived", received.append))
    page.on("requestfinished", lambda sent: is_answered(sent) and responses.append(sent.response()))

    def heard():
        received.extend(response.body() for response in responses)
        responses.clear()
        return b"\n".join(part.encode() if isinstance(part, str) else part for part in received)

    return heard


def test_nothing_of_the_model_the_alerts_the_cart_or_another_reader_is_sent_before_the_commit(page, server):
    store, exams = store_of(server), {"first": alert_cases()["2:1_block"], "second": teaching_cases()["AF"]}
    candidates = [
        Candidate(f"telltale-{n}.hea", {}, {"ST": True}, exam=replace(exam, cart_statements=(f"{n} cart",)))
        for n, exam in exams.items()
    ]
    session = store.create_session("Blind", MAKER, candidates, True, described(load_model(), None))
    for number in (1, 2):
        put(store, session, number, assessment("ST", flags=["A telltale flag."], alerts=[PAUSE]))
    complete(join(store, session, "Reader B"), 1, read("SB", note="telltale note", urgent=True), assessment())
    # Each of these stands for one kind of result, and the end of the test shows that it would be caught.
    signs = [
        b"telltale",
        b"first cart",
        b"Suspected second",
        b'"probability"',
        b'"model": "absent"',
        b'"reference": "pr',
    ]
    heard = listen(page)

    arrive(page, "Reader A", f"/sessions?session={session.id}")
    expect(page.get_by_text("Showing 2 of 2 exams")).to_be_visible()
    tab(page, "Summary and export")
    expect(page.get_by_text("appear once a read is signed")).to_be_visible()
    tab(page, "Worklist")
    button(page, "Start reading").click()
    at(page, 1, "blind")
    settled(page)
    press(page, "g", "w", "i", "b", "a", KEYS["LBBB"], "j")
    at(page, 2, "blind")
    press(page, "k")
    at(page, 1, "blind")
    settled(page)
    blind = heard()
    assert b"Exam 1" in blind
    assert [sign for sign in [*signs, b"Reader B"] if sign in blind] == []

    press(page, "Enter")
    at(page, 1, "open")
    settled(page, "telltale-first")
    button(page, "← Worklist").click()
    expect(page.get_by_text("Showing 2 of 2 exams")).to_be_visible()
    revealed = heard()
    assert [sign for sign in signs if sign not in revealed] == []
    still_hidden = (
        b"telltale-second",
        b"second cart",
        b"telltale flag",
        b"telltale note",
        b"Reader B",
        b"of 3 s",
    )
    assert [sign for sign in still_hidden if sign in revealed] == []


def test_blinding_adjudication_and_deletion_under_a_login(new_page, tmp_path):
    port, addresses = free_port(), {who: f"{who}@example.org" for who in ("reader", "second", "third")}
    exam = save_csv(teaching_cases()["sinus"], tmp_path / "ward.csv")
    (tmp_path / ".streamlit").mkdir()

    def log_in(who):
        # All three have one name, so only the address tells them apart.
        provider.user = {"sub": who, "email": addresses[who], "email_verified": True, "name": "Reader A"}
        page = new_page(server.url)
        page.goto("/sessions")
        button(page, "Log in").click()
        expect(page.get_by_role("link", name="Log out")).to_be_visible()
        page.goto("/sessions")
        return page

    def read_it(page, *keys):
        scored(page)
        button(page, "Start reading").click()
        at(page, 1, "blind")
        expect(verdict(page, "AF")).to_have_text("Absent")
        press(page, *keys, "Enter")
        at(page, 1, "open")
        press(page, "Enter")
        expect(page.get_by_text("you have signed 1")).to_be_visible()

    with identity_provider() as provider:
        secrets = SECRETS.format(port=port, client=CLIENT_ID, provider=provider.url, root=tmp_path)
        secrets = secrets.replace('["reader@example.org"]', json.dumps(list(addresses.values())))
        (tmp_path / ".streamlit" / "secrets.toml").write_text(secrets)
        with start_server(tmp_path, port=port) as server:
            maker = log_in("reader")
            maker.get_by_label("Folder or ZIP file").fill(str(exam))
            button(maker, "Create session").click()
            read_it(maker, KEYS["AF"])
            expect(button(maker, "Change reader")).to_be_hidden()

            second = log_in("second")
            expect(button(second, "Open").first).to_be_visible()
            expect(button(second, "Delete")).to_be_hidden()
            button(second, "Open").first.click()
            read_it(second)
            tab(second, "Summary and export")
            assert b"reader@" not in download(second, "Reads (CSV)")

            third = log_in("third")
            button(third, "Open").first.click()
            see_all_readers(third)
            tab(third, "Worklist")
            third.get_by_role("button", name="Adjudicate", exact=True).click()
            at(third, 1, "open")
            expect(card(third, "AF")).to_contain_text(re.compile("reader@.*present.*second@.*absent"))
            card(third, "AF").get_by_role("button", name="Absent").click()
            settled(third)
            assert_fits(third, "adjudication-under-a-login")
            press(third, "Enter")
            expect(third.get_by_text("you have signed 1")).to_be_visible()
            third.goto(f"{third.url}&exam=1")
            audited(third)
            text = " ".join(page_texts(download(third, "Report (PDF)")))
            assert all(address in text for address in addresses.values()) and "self-declared" not in text

            (session,) = store_of(server).sessions()
            button(maker, "Sessions").click()
            button(maker, "Delete").click()
            maker.get_by_label("Type the session's name").fill(session.name)
            button(maker, "Delete for good").click()
            expect(maker.get_by_text("The session is deleted")).to_be_visible()
            press(third, "j")
            expect(third.get_by_text("That session has been deleted")).to_be_visible()
    assert session.maker == Reader("Reader A (reader@example.org)", verified=True)
    assert not store_of(server).sessions() and not tracebacks()
