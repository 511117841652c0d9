"""What a session keeps from a blind reader, and whose name it signs with, in a real browser."""

import io
import zipfile
from dataclasses import replace

from playwright.sync_api import expect

from lynx.model.checkpoint import load_model
from lynx.review.names import Reader
from lynx.review.store import Candidate
from lynx.simulator import teaching_cases
from tests.browser.driving import calls, free_port, save_csv, settled, start_server, tracebacks
from tests.browser.provider import CLIENT_ID, identity_provider
from tests.browser.reading import (
    KEYS,
    arrive,
    at,
    audited,
    button,
    choose,
    download,
    press,
    scored,
    store_of,
    tab,
)
from tests.browser.test_privacy import SECRETS
from tests.report.helpers import page_texts
from tests.review.helpers import MAKER, complete, desk_of, read
from tests.review.helpers import calls as assessment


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
        "Blind", MAKER, [Candidate(e.name, reference={"ST": True}, exam=e) for e in exams], True
    )
    for item in store.items(session.id):
        store.put_assessment(item.id, assessment("ST", model=model, flags=["A telltale flag."]))
    complete(desk_of(store, session, "Reader B"), 1, read("SB", note="telltale note"), assessment())
    # Each of these stands for one kind of result, and the end of the test shows that it would be caught.
    signs = [b"telltale", model.encode(), b'"probability"', b'"model": "present"', b'"reference": "present"']
    heard = listen(page)

    arrive(page, "Reader A", f"/sessions?session={session.id}")
    expect(page.get_by_text("Showing 2 of 2 exams")).to_be_visible()
    choose(page, "Audit flag", "Flagged")
    expect(page.get_by_text("Showing 0 of 2 exams")).to_be_visible()
    tab(page, "Summary and export")
    expect(page.get_by_text("appear once a read is signed")).to_be_visible()
    tab(page, "Worklist")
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
    settled(page, "telltale-LBBB")
    assert calls(page) == ["LBBB"]
    button(page, "← Worklist").click()
    expect(page.get_by_text("Showing 2 of 2 exams")).to_be_visible()
    revealed = heard()
    assert [sign for sign in signs if sign not in revealed] == []
    assert [
        sign for sign in (b"telltale-AF", b"telltale flag", b"telltale note", b"Reader B") if sign in revealed
    ] == []


def test_under_a_login_reads_and_reports_carry_its_name(new_page, tmp_path):
    port, name = free_port(), "Ana Reis (reader@example.org)"
    exam = save_csv(teaching_cases()["sinus"], tmp_path / "ward.csv")
    (tmp_path / ".streamlit").mkdir()
    with identity_provider() as provider:
        secrets = SECRETS.format(port=port, client=CLIENT_ID, provider=provider.url, root=tmp_path)
        (tmp_path / ".streamlit" / "secrets.toml").write_text(secrets)
        provider.user = {
            "sub": "1",
            "email": "reader@example.org",
            "email_verified": True,
            "name": "Ana Reis",
        }
        with start_server(tmp_path, port=port) as server:
            page = new_page(server.url)
            page.goto("/")
            button(page, "Log in").click()
            expect(page.get_by_role("link", name="Log out")).to_be_visible()
            page.goto("/sessions")
            page.get_by_label("Folder or ZIP file").fill(str(exam))
            button(page, "Create session").click()
            scored(page)
            expect(button(page, "Change reader")).to_be_hidden()
            button(page, "Start reading").click()
            at(page, 1, "blind")
            press(page, "Enter")
            at(page, 1, "open")
            press(page, "Enter")
            expect(page.get_by_text("you have signed 1")).to_be_visible()
            page.goto(f"{page.url}&exam=1")
            audited(page)
            expect(page.get_by_role("cell", name=name)).to_have_text([name, name])
            archive = zipfile.ZipFile(io.BytesIO(download(page, "Report with its JSON twin")))
            page.close()
    text = " ".join(" ".join(page_texts(archive.read("exam-0001.pdf"))).split())
    assert f"{name} (name from login)" in text
    assert "self-declared" not in text
    assert store_of(server).sessions()[0].maker == Reader(name, verified=True)
    assert not tracebacks()
