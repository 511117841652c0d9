"""One dashboard and one Chromium for all browser tests. Each also checks that the page stays private."""

from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.driving import LAPTOP, PATIENCE_S, chromium, forget_logs, settled, start_server, tracebacks

# Streamlit's and the components' own failures show as elements, and some are gone again by the test's end.
WATCH_FOR_EXCEPTIONS = """
new MutationObserver(() => {
  for (const { textContent } of document.querySelectorAll("[data-testid=stAlert]")) {
    if (textContent.includes("failed unexpectedly")) console.error("Exception on the page");
  }
  const shown = document.querySelector("[data-testid=stException]");
  if (shown) console.error("Exception on the page: " + shown.textContent);
}).observe(document, { childList: true, subtree: true });
"""
FAULT_SIGNS = ("Exception on the page", "BidiComponent Error", "Content Security Policy")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """The page only says that it failed; the cause is in the log of one of the servers."""
    try:
        return (yield)
    except Exception as failure:
        failure.add_note(tracebacks())
        raise


@pytest.fixture(scope="session")
def browser():
    if not chromium():
        pytest.skip("the browser tests need chromium on PATH")
    expect.set_options(timeout=1000 * PATIENCE_S / 2)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium())


@pytest.fixture(scope="session")
def server(browser, tmp_path_factory):
    with start_server(tmp_path_factory.mktemp("dashboard")) as running:
        yield running


@pytest.fixture
def new_page(browser, request):
    """Makes pages that share no cookies or storage. Keywords go to Playwright's `new_context`."""
    contexts, faults = [], []
    forget_logs()

    def check_host(sent):
        address = urlsplit(sent.url)
        if address.scheme not in ("data", "blob") and address.hostname not in ("127.0.0.1", "localhost"):
            faults.append(f"request to {sent.url}")

    def check_console(message):
        if any(sign in message.text for sign in FAULT_SIGNS):
            faults.append(message.text)

    def watch(page):
        page.on("websocket", check_host)
        page.on("pageerror", lambda error: faults.append(error.stack or error.message))

    def make(base_url=None, **options):
        base_url = base_url or request.getfixturevalue("server").url
        context = browser.new_context(base_url=base_url, **{"viewport": LAPTOP, **options})
        contexts.append(context)
        context.set_default_timeout(1000 * PATIENCE_S)
        context.add_init_script(WATCH_FOR_EXCEPTIONS)
        context.on("request", check_host)
        context.on("console", check_console)
        context.on("page", watch)
        return context.new_page()

    yield make
    for context in contexts:
        context.close()
    assert not faults, "\n".join(dict.fromkeys(faults)) + tracebacks()


@pytest.fixture
def page(new_page, server):
    """Fails the test if the server logs a traceback meanwhile."""
    yield new_page()
    assert not tracebacks(), tracebacks()


@pytest.fixture
def viewer(page):
    """The first screen, painted."""
    page.goto("/")
    settled(page)
    return page
