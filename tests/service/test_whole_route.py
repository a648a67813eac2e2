"""From `tagwright dashboard` to the methods text in a browser, with the real service, reader and quick engine."""

import re
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from support.browser import both_browsers, go_to
from support.waiting import wait_for
from tagwright.config import save_table
from tagwright.demo.samples import SCHEME_FILE, write_samples
from tagwright.home import Home
from tagwright_connector.settings import ZoteroSettings

READING = 180_000  # milliseconds; the first run downloads the encoder


@pytest.fixture
def page(home, stand_in, tab):
    """The one command has been given, and its link opened."""
    Home(home).create()
    save_table(Home(home).config, "zotero", ZoteroSettings(url=stand_in.api_url))
    command = [sys.executable, "-m", "tagwright", "dashboard", "--no-browser", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as service:
        try:
            tab.goto(next(line for line in service.stdout if line.startswith("http://")).strip(), wait_until="commit")
            expect(tab.get_by_role("heading", name="Begin your first review")).to_be_visible()
            yield tab
        finally:
            service.terminate()


def press(page, name):
    page.get_by_role("button", name=name).click()


def type_over(box, text):
    """In Firefox, Playwright's `fill` does not replace the value of a number box."""
    box.press("ControlOrMeta+a")
    box.press_sequentially(text)
    expect(box).to_have_value(text)


@both_browsers
def test_a_folder_review_goes_from_the_start_page_to_the_methods_text(page, tmp_path):
    folder, papers = tmp_path / "My review" / "Included", 5
    for name in list(write_samples(folder))[papers:]:
        (folder / name).unlink()
    page.get_by_label("A folder of PDFs").check()
    page.get_by_label("Path of the folder").fill(str(tmp_path / "My review"))
    page.keyboard.press("Enter")
    press(page, "Included")
    expect(page.locator("#folder")).to_contain_text(f"{papers} PDFs here")
    press(page, "Use this folder")
    expect(page.get_by_role("button", name="Start the review")).to_be_disabled()
    page.locator(".file-picker", has_text="Choose a codebook").locator("input").set_input_files(SCHEME_FILE)
    page.get_by_label("Code some papers without suggestions").check()
    type_over(page.get_by_label("Per cent of the papers"), "20")
    expect(page.locator("#preview")).to_contain_text("About 1 paper will get no suggestions")
    press(page, "Start the review")
    expect(page.locator("[data-count=waiting]")).to_have_text(str(papers), timeout=READING)

    go_to(page, "Set up", "Blind sample")
    type_over(page.get_by_label("Papers in the sample"), "2")
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Draw")
    expect(page.locator("#coded")).to_have_text("0 of 2 blind papers coded")
    page.get_by_role("link", name="Code the next one").click()
    expect(page.locator("#check[aria-busy=false] #notices")).to_contain_text("blind sample")
    expect(page.locator(".stop.suggested")).to_have_count(0)
    blind_title = page.locator("#title").inner_text()
    page.keyboard.press("a")
    expect(page.locator("#check[aria-busy=false] .stop.accepted")).to_have_count(1)
    press(page, "Checked, next")
    expect(page.locator("#check[aria-busy=false] #title")).not_to_have_text(blind_title)

    go_to(page, "Code", "Papers")
    page.get_by_role("row").filter(has=page.locator(".chip.suggested")).first.get_by_role("link").first.click()
    expect(page.locator("#check[aria-busy=false] .stop.suggested").first).to_be_visible()
    title = page.locator("#title").inner_text()
    press(page, "Checked, next")
    expect(page.locator("#check[aria-busy=false] #title")).not_to_have_text(title)

    go_to(page, "Report", "Export")
    press(page, "Download")
    expect(page.locator("output")).to_contain_text(".xlsx")
    go_to(page, "Report", "Methods text")
    for said in (f"{papers} papers", "random sample of 2 papers", "had been visible", "On 1 paper coded blind"):
        expect(page.locator("#methods")).to_contain_text(said)
    expect(page.locator("#methods")).to_contain_text(re.compile(r"People kept (\d) of the \1 suggestion"))


def test_a_collection_appears_by_itself_and_three_clicks_start_it(page, stand_in):
    with page.expect_download() as download:
        press(page, "Download the add-on")
    assert download.value.suggested_filename == "tagwright.xpi"
    press(page, "Go on without the add-on")
    expect(page.locator("#collections")).to_contain_text("no collection yet")
    with stand_in.lock:
        stand_in.add_paper(stand_in.create_collection("<b>Included"), "A trial of naps")
    page.get_by_label("<b>Included").check()
    press(page, "scoping")
    expect(page.locator("#preview")).to_contain_text("❓ <b>Included")
    page.get_by_role("button", name="Start the review").dblclick()
    expect(page).to_have_title("Overview · <b>Included · Tagwright")
    expect(page.locator(".switch a")).to_have_text(["<b>Included", "New review"])


def test_a_collection_is_screened_from_the_start_page(page, stand_in):
    with stand_in.lock:
        key = stand_in.add_paper(stand_in.create_collection("Search results"), "A trial of naps")
    page.get_by_role("link", name="Screen titles and abstracts").click()
    page.get_by_label("In a Zotero collection").check()
    page.get_by_label("Which records belong").fill("Trials of naps.")
    press(page, "Start screening")
    expect(page.locator("#error")).to_contain_text("Choose a collection")
    press(page, "Go on without the add-on")
    page.get_by_label("Search results").check()
    press(page, "Start screening")
    expect(page.locator("#record h1")).to_have_text("A trial of naps", timeout=READING)
    page.wait_for_timeout(600)  # a key that comes as a record appears decides nothing
    page.keyboard.press("i")
    expect(page.locator("#last")).to_contain_text("Included: A trial of naps")
    wait_for(lambda: "screening: include" in stand_in.tags(key))
