import tomllib
from pathlib import Path

import pytest
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.routing import WebSocketRoute
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect
from streamlit.testing.v1 import AppTest

from dashboard import access
from dashboard.launch import command_line
from dashboard.privacy import SameOriginOnly
from lynx import LynxError


def test_the_defaults_are_private():
    config = tomllib.loads((Path(access.__file__).parent / ".streamlit" / "config.toml").read_text())
    assert config["server"]["address"] == "127.0.0.1"
    assert config["browser"]["gatherUsageStats"] is False
    assert config["client"]["showErrorDetails"] == "none"


@pytest.mark.parametrize(
    ("address", "headers", "exposed"),
    [
        ("127.0.0.1", {"Host": "127.0.0.1:8501"}, False),
        ("localhost", {"Host": "localhost:8501"}, False),
        ("::1", {"Host": "[::1]:8501"}, False),
        *[(address, {"Host": "localhost"}, True) for address in (None, "", "0.0.0.0", "::", "192.0.2.7")],
        ("127.0.0.1", {"Host": "ecg.example.org"}, True),
        ("127.0.0.1", {"Host": "localhost.example.org"}, True),
        ("127.0.0.1", {"Host": "127.0.0.1:8501", "X-Forwarded-For": "192.0.2.7"}, True),
    ],
)
def test_any_sign_of_another_computer_counts_as_exposed(address, headers, exposed):
    assert access.is_exposed(address, headers) == exposed


@pytest.mark.parametrize(
    ("claims", "listed"),
    [
        ({"sub": "1", "email": "Reader@Example.org", "email_verified": True}, True),
        ({"sub": "1", "email": "reader@example.org", "email_verified": "false"}, False),
        ({"sub": "1", "email": "reader@example.org"}, False),
        ({"sub": "1", "email": "other@example.org", "email_verified": True}, False),
        ({"sub": "subject-7"}, True),
        ({}, False),
    ],
)
def test_only_listed_subjects_and_verified_addresses_are_allowed(claims, listed):
    assert access.is_listed(claims, ["reader@example.org", "subject-7"]) == listed


@pytest.mark.parametrize("secrets", [{}, {"auth": {"client_id": "lynx"}}, {"lynx": {"allow": ["subject-7"]}}])
def test_a_server_on_another_address_admits_nobody_until_both_parts_are_set_up(secrets, monkeypatch):
    monkeypatch.setattr(access.st, "get_option", {"server.address": "0.0.0.0"}.get)  # nothing listens here
    monkeypatch.setattr(access, "_section", lambda name: secrets.get(name, {}))
    page = AppTest.from_string(
        "import streamlit as st, dashboard.access as a; st.session_state.ok = a.admit()"
    )
    page.run(timeout=60)
    assert page.session_state.ok is False and not page.button
    assert "login" in page.markdown[0].value


@pytest.mark.parametrize("as_text", [False, True])
def test_a_served_dashboard_opens_files_only_under_its_roots(tmp_path, monkeypatch, as_text):
    root = tmp_path / "exams"
    root.mkdir()
    (root / "link").symlink_to(tmp_path)
    secrets = {"auth": {"client_id": "lynx"}, "lynx": {"roots": str(root) if as_text else [str(root)]}}
    monkeypatch.setattr(access, "_section", lambda name: secrets.get(name, {}))
    assert access.allowed_folder(root / "a" / ".." / "b") == root / "b"
    for outside in (tmp_path, root / "..", root / "link" / "x", tmp_path / "exams-2"):
        with pytest.raises(LynxError, match="only under"):
            access.allowed_folder(outside)
    with pytest.raises(LynxError, match="not a valid path"):
        access.allowed_folder("a\0b")


def test_a_page_from_another_origin_gets_no_websocket():
    async def greet(socket):
        await socket.accept()
        await socket.send_text("hello")

    app = Starlette(routes=[WebSocketRoute("/", greet)], middleware=[Middleware(SameOriginOnly)])
    client = TestClient(app)
    with client.websocket_connect("/", headers={"Origin": "http://testserver"}) as socket:
        assert socket.receive_text() == "hello"
    with (
        pytest.raises(WebSocketDisconnect),
        client.websocket_connect("/", headers={"Origin": "http://localhost:1"}),
    ):
        pass


def test_the_launcher_names_a_path_that_does_not_exist(tmp_path, capsys):
    with pytest.raises(SystemExit):
        command_line().parse_args([str(tmp_path / "gone")])
    assert "gone does not exist" in capsys.readouterr().err
