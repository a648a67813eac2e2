"""Fixtures for the dashboard in a headless browser. `visit` serves the test's own `lab`.

A test runs in Chromium, or in the browser that TAGWRIGHT_BROWSER names. With `@both_browsers` it runs in each.
"""

import os
import shutil
import threading
from contextlib import closing

import pytest
from playwright.sync_api import expect, sync_playwright
from werkzeug.serving import make_server

from tagwright.web.api.app import create_app
from tagwright.web.dashboard.logins import Logins
from tagwright.web.scheduler import Service

expect.set_options(timeout=30_000)
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>'
# Playwright turns off updates, studies and most reporting. Without DNS, nothing else can leave either.
FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "toolkit.telemetry.enabled": False,
    "toolkit.telemetry.unified": False,
    "dom.ipc.processPrelaunch.enabled": False,  # spare processes only cost time here
}
BROWSERS = {
    "chromium": (("chromium", "chromium-browser"), {"args": FLAGS}),
    # This channel drives an unpatched Firefox, by WebDriver BiDi.
    "firefox": (("firefox-esr", "firefox"), {"channel": "moz-firefox", "firefox_user_prefs": FIREFOX_PREFERENCES}),
}
both_browsers = pytest.mark.parametrize("browser", BROWSERS, indirect=True)


@pytest.fixture(scope="module")
def browser(request):
    name = getattr(request, "param", os.environ.get("TAGWRIGHT_BROWSER", "chromium"))
    programs, options = BROWSERS[name]
    if (path := next(filter(None, map(shutil.which, programs)), None)) is None:
        pytest.skip(f"{name} is not on PATH")
    with sync_playwright() as driver, closing(getattr(driver, name).launch(executable_path=path, **options)) as browser:
        yield browser


@pytest.fixture
def tab(browser):
    """An empty page. A script error or a breach of the policy fails the test."""
    page, errors = browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("console", lambda message: "Policy" in message.text and errors.append(message.text))
    yield page
    page.context.close()
    assert errors == []


@pytest.fixture
def visit(lab, tab):
    """Opens a page as a person would, by a link."""
    logins, service = Logins(), Service(lab.workspace)
    server = make_server("127.0.0.1", 0, create_app(service, "token", logins), threaded=True)
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()

    def visit(path):
        address = f"http://127.0.0.1:{server.port}"
        tab.goto(logins.link(address, f"/reviews/1/{path}"), wait_until="commit")
        tab.wait_for_url(f"{address}/reviews/**")
        return tab

    visit.service = service
    yield visit
    tab.close()
    server.shutdown()


def go_to(page, stage, title=None):
    """Follows the menu to a stage, and then to one of its pages."""
    for menu, name in (("Stages", stage), ("Pages", title)):
        if name:
            with page.expect_navigation():
                page.get_by_role("navigation", name=menu).get_by_role("link", name=name, exact=True).click()
