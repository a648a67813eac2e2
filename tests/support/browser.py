"""Fixtures for the dashboard in headless Chromium. `visit` serves the test's own `lab`."""

import shutil
import threading

import pytest
from playwright.sync_api import expect, sync_playwright
from werkzeug.serving import make_server

from tagwright.web.api.app import create_app
from tagwright.web.dashboard.logins import Logins
from tagwright.web.scheduler import Service

expect.set_options(timeout=30_000)
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>'


@pytest.fixture(scope="module")
def browser():
    if (path := shutil.which("chromium") or shutil.which("chromium-browser")) is None:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture
def visit(browser, lab):
    """Opens a page as a person would, by a link. A script error or a breach of the policy fails the test."""
    passes, service, errors = Logins(), Service(lab.workspace), []
    server = make_server("127.0.0.1", 0, create_app(service, "token", passes), threaded=True)
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    page = browser.new_page()
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("console", lambda message: "Policy" in message.text and errors.append(message.text))

    def visit(path):
        address = f"http://127.0.0.1:{server.port}"
        page.goto(passes.link(address, f"/reviews/1/{path}"), wait_until="commit")
        page.wait_for_url(f"{address}/reviews/**")
        return page

    visit.service = service
    yield visit
    page.context.close()
    server.shutdown()
    assert errors == []


def go_to(page, stage, title=None):
    """Follows the menu to a stage, and then to one of its pages."""
    for menu, name in (("Stages", stage), ("Pages", title)):
        if name:
            with page.expect_navigation():
                page.get_by_role("navigation", name=menu).get_by_role("link", name=name, exact=True).click()
