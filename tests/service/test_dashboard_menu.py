"""The menu, which every page shares."""

from playwright.sync_api import expect

from support.browser import both_browsers, go_to
from tagwright.domain.review import FolderSource
from tagwright.reviews import manage
from tagwright.store import reviews


@both_browsers
def test_the_menu_leads_through_the_stages_and_to_another_review(lab, visit, tmp_path):
    draft = manage.draft_review(lab.workspace, "Second", FolderSource(path=tmp_path), lab.review.scheme)
    reviews.add(lab.workspace.db, draft, 0)
    page = visit("")
    go_to(page, "Results", "Learning")
    expect(page.locator("nav [aria-current]:visible")).to_have_text(["Results", "Learning"])
    page.locator(".switch summary").click()
    page.keyboard.press("Escape")
    expect(page.get_by_role("link", name="New review")).to_be_hidden()
    page.locator(".switch summary").click()
    page.get_by_role("link", name="Second").click()
    expect(page).to_have_title("Overview · Second · Tagwright")
