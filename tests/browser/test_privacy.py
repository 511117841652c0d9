"""Private by default, and behind a login when served. The fixtures also fail any request to another host."""

import re

import psutil
import pydicom
from playwright.sync_api import expect

from lynx.simulator import teaching_cases
from tests.browser.driving import free_port, save_csv, settled, start_server, upload
from tests.browser.provider import CLIENT_ID, identity_provider

SECRETS = """
[auth]
redirect_uri = "http://127.0.0.1:{port}/oauth2callback"
cookie_secret = "a secret that only this test uses"
client_id = "{client}"
client_secret = "unused"
server_metadata_url = "{provider}/.well-known/openid-configuration"

[lynx]
allow = ["reader@example.org"]
roots = ["{root}"]
"""


def test_identifiers_reach_neither_browser_nor_log_and_names_stay_text(page, server, tmp_path):
    dataset = pydicom.examples.waveform
    dataset.PatientName, dataset.PatientID, dataset.PatientBirthDate = "Hidden^Name", "ID-778899", "19710123"
    dataset.save_as(tmp_path / "<b>cart & [x](y).dcm")
    received, addresses = [], []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda content: received.append(content)))
    page.on("request", lambda request: addresses.append(request.url))
    page.goto("/")
    settled(page)
    with page.expect_response("**/viewer/frame") as response:
        upload(page, [tmp_path / "<b>cart & [x](y).dcm"])
    expect(page.locator("#facts b")).to_have_text("<b>cart & [x](y).dcm")
    everything = b"".join([*received, response.value.body(), server.log.read_bytes()])
    assert not re.search(rb"Hidden\^|ID-778899|1971-?01-?23", everything)
    assert not [address for address in addresses if "cart" in address]

    name = "![a](b) *c* www.example.org a@example.org :red[d] :smile: $e$ `f` -> <i>g -- :material_home:.csv"
    (tmp_path / name).write_text("no ECG")
    page.get_by_role("button", name="Open exams").click()
    page.get_by_label("Or open a folder or a file").fill(str(tmp_path / name))
    page.keyboard.press("Enter")
    error = page.get_by_role("dialog").get_by_test_id("stAlert")
    expect(error).to_contain_text(name)
    assert error.locator("a, img, em, i, code").count() == 0

    listening = [c for c in psutil.Process(server.process.pid).net_connections() if c.status == "LISTEN"]
    assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}


def test_behind_a_proxy_without_a_login_no_exam_is_shown(new_page):
    page = new_page(extra_http_headers={"X-Forwarded-Proto": "https"})
    for address in ("/", "/sessions"):
        page.goto(address)
        expect(page.get_by_text("shows no exam until a login")).to_be_visible()
        assert page.locator(".viewer, input").count() == 0


def test_the_login_admits_listed_readers_to_the_configured_folders(new_page, tmp_path):
    port, root = free_port(), tmp_path / "exams"
    for folder in (root, tmp_path / ".streamlit"):
        folder.mkdir()
    inside, outside = (save_csv(teaching_cases()["AF"], folder / "ward.csv") for folder in (root, tmp_path))
    with identity_provider() as provider:
        secrets = SECRETS.format(port=port, client=CLIENT_ID, provider=provider.url, root=root)
        (tmp_path / ".streamlit" / "secrets.toml").write_text(secrets)
        with start_server(tmp_path, port=port) as server:
            page = new_page(server.url)
            page.goto("/")

            def log_in(address):
                provider.user = {"sub": address, "email": address, "email_verified": True, "name": "Reader A"}
                page.get_by_role("button", name="Log in").click()

            log_in("other@example.org")
            expect(page.get_by_text("is not on this server's list")).to_be_visible()
            assert page.locator(".viewer").count() == 0
            page.get_by_role("button", name="Log out").click()
            log_in("reader@example.org")
            settled(page)

            page.get_by_role("button", name="Open exams").click()
            path = page.get_by_label("Or open a folder or a file")
            path.fill(str(outside))
            path.press("Enter")
            expect(page.get_by_text("opens files only under its exam folders")).to_be_visible()
            path.fill(str(inside))
            path.press("Enter")
            settled(page, "ward.csv")
            page.reload()
            settled(page, "ward.csv")
            page.get_by_role("link", name="Sessions").click()
            expect(page.get_by_test_id("stMain")).to_contain_text("Reader A (reader@example.org)")
            page.get_by_role("link", name="Log out").click()
            expect(page.get_by_role("button", name="Log in")).to_be_visible()
            page.wait_for_function("!JSON.stringify(sessionStorage).includes('ward.csv')")
