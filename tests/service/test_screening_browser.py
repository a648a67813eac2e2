"""Screening in a browser, from the import to the flow diagram."""

import pytest

from support.browser import MARKUP, expect, go_to
from support.screening import CRITERIA, Screen, ris


@pytest.fixture
def lab(home):
    screen = Screen(home)
    yield screen
    screen.workspace.close()


def test_each_key_decides_only_the_record_that_was_seen(lab, visit):
    page = visit("searches")
    text = ris(range(4), [0], "Scopus") + f"TY  - JOUR\nTI  - Naps for nurses {MARKUP}\nDB  - {MARKUP}\nER  - \n"
    page.set_input_files("[type=file]", {"name": "scopus.ris", "mimeType": "text/plain", "buffer": text.encode()})
    expect(page.locator("#results")).to_contain_text("5 new (4 from Scopus")
    page.clock.install(time=0)
    page.clock.pause_at(3600)
    page.get_by_role("link", name="Screen the records").click()
    title, last = page.locator("#record h1"), page.locator("#last")
    expect(title).to_have_text("Ranking the records…")
    lab.rank()
    expect(page.locator("#criteria")).to_have_text(CRITERIA)

    def press(key, then):
        page.clock.run_for(600)
        page.keyboard.press(key)
        expect(last).to_contain_text(then)

    page.clock.run_for(600)
    expect(title).to_contain_text("Naps for nurses")
    first = title.inner_text()
    press("i", "Included: Naps")
    page.keyboard.press("i")  # the second half of a double press
    press("d", "Deferred: Naps")
    press("2", "Excluded (wrong population)")
    assert [lab.summary()["counts"][name] for name in ("included", "deferred", "excluded")] == [1, 1, 1]

    lab.decide(lab.next(), "include")  # in another tab
    page.clock.run_for(600)
    page.keyboard.press("e")
    expect(page.locator("#error")).to_contain_text("Nothing was recorded")
    page.reload()
    expect(last).to_contain_text("Excluded")
    for earlier in ("Deferred", "Included"):
        press("u", earlier)
    page.keyboard.press("u")
    expect(title).to_have_text(first)
    assert lab.summary()["counts"]["screened"] == lab.summary()["counts"]["included"] == 1

    go_to(page, "Screen", "Records")
    page.get_by_role("link", name="Naps for nurses <img").click()
    expect(page.locator("#record")).to_contain_text("No abstract.")
    go_to(page, "Report", "Flow diagram")
    page.get_by_label("Duplicates removed before").fill("2")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("svg.flow")).to_contain_text("Duplicate records removed (n = 2)")
    expect(page.locator("svg.flow")).to_contain_text("Records not screened (n = 4)")
    assert page.locator("main img").count() == 0
