"""Who may see exams, and which folders they may open.

On loopback the reader is the owner of the computer. Anywhere else nothing is shown without an OIDC
login and an allow-list, both set in Streamlit's secrets (see docs/serving.md).
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Mapping
from ipaddress import ip_address
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import streamlit as st

from dashboard.text import literal
from lynx.errors import LynxError

PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Real-Ip")


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


def is_exposed(address: str | None, headers: Mapping[str, str]) -> bool:
    """Whether a server that listens on `address` and got these headers is reached from other computers.

    A proxy, a tunnel or a rebound DNS name reaches a loopback server too, and shows in the headers.
    """
    host = urlsplit(f"//{headers.get('Host', 'localhost')}").hostname
    return not (is_loopback(address) and is_loopback(host)) or any(name in headers for name in PROXY_HEADERS)


def served() -> bool:
    """Whether the login and the folder roots apply."""
    return bool(_section("auth")) or is_exposed(st.get_option("server.address"), st.context.headers)


def reader_name() -> str | None:
    """The name that the login vouches for, or None where there is no login.

    It ends with the address, since two readers may share a name and may be able to change theirs.
    """
    if not st.user.get("is_logged_in"):
        return None
    address = _verified_email(st.user.to_dict()) or str(st.user["sub"])
    return f"{st.user['name']} ({address})" if st.user.get("name") else address


def reader_key() -> str:
    """Tells logins apart without naming them. Without a login, all readers are the computer's owner."""
    return hashlib.sha256((reader_name() or "").encode()).hexdigest()[:32]


def allowed_folder(path: str | Path) -> Path:
    """`path` (a folder or a file) with links resolved, if this reader may open it."""
    try:
        resolved = Path(path).expanduser().resolve()
    except (OSError, RuntimeError, ValueError) as error:
        raise LynxError("That is not a valid path.") from error
    if served() and not any(resolved.is_relative_to(Path(root).resolve()) for root in _listed("roots")):
        roots = ", ".join(_listed("roots")) or "none is configured"
        raise LynxError(f"This server opens files only under its exam folders ({roots}).")
    return resolved


def require_allowed(paths: Iterable[Path | None]) -> None:
    """A manifest's rows, or links in a folder, can point outside the folders that a server opens."""
    if served():
        for path in set(filter(None, paths)):
            allowed_folder(path)


def is_listed(claims: Mapping[str, Any], allowed: list[str]) -> bool:
    """Whether the token's subject, or an e-mail address that the provider has verified, is allowed."""
    return claims.get("sub") in allowed or _verified_email(claims) in [entry.lower() for entry in allowed]


def admit() -> bool:
    """Whether this visitor may see exams. If not, the page says why."""
    if not served():
        return True
    configured = _section("auth") and _listed("allow")
    if configured and st.user.get("is_logged_in") and is_listed(st.user.to_dict(), _listed("allow")):
        return True
    with st.container(horizontal_alignment="center"), st.container(border=True, width=460, key="gate"):
        st.subheader("LYNX-ECG", anchor=False)
        if not configured:
            st.write(
                "This dashboard can be reached from other computers, so it shows no exam until a login "
                "and a list of allowed readers are set up. The steps are in docs/serving.md."
            )
        elif st.user.get("is_logged_in"):
            st.write(f"{literal(reader_name())} is not on this server's list of readers.")
            st.button("Log out", on_click=st.logout)
        else:
            st.write("Log in to read exams.")
            st.button("Log in", on_click=st.login, type="primary")
    return False


def _verified_email(claims: Mapping[str, Any]) -> str | None:
    verified = str(claims.get("email_verified")).lower() == "true"  # some providers send it as text
    return str(claims["email"]).lower() if verified and claims.get("email") else None


def _section(name: str) -> Mapping[str, Any]:
    return st.secrets.get(name, {}) if st.secrets.load_if_toml_exists() else {}


def _listed(name: str) -> list[str]:
    entries = _section("lynx").get(name, [])
    # Taken letter by letter, the text "/srv/ecg" would make "/" a root.
    return [entries] if isinstance(entries, str) else list(entries)
