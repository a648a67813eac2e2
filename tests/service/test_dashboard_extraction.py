"""Numbers, text, conditions and people's own quotes on the Check page, and that nothing typed there is lost."""

import pytest

from support.browser import expect
from support.lab import scheme_with
from tagwright_core.scheme_files import scheme_from_data

SIZE = {"kind": "number", "integer": True, "unit": "people"}
FIELDS = {
    "n": SIZE,
    "aim": {"kind": "text"},
    "decision": {"kind": "single", "labels": ["include", "exclude"]},
    "reason": {"kind": "single", "labels": ["no trial", "animals"], "applies_when": "decision: exclude"},
    "arms": {"kind": "records", "fields": {"arm": {"kind": "text"}, "size": SIZE}},
}
TABLE = "| Arm | Size |\n|---|---|\n| Yoga | 1,204 |\n| Rest | |"
ABSTRACT = f"𝑁 is twenty-four adults, randomised to exercise or to a rest. We asked whether yoga eases pain.\n\n{TABLE}"
EXTRACTING = pytest.mark.parametrize("lab", [scheme_from_data({"fields": FIELDS}, "trials")], indirect=True)


@pytest.fixture
def lab(request, stand_in, make_lab):
    return make_lab(stand_in, scheme=getattr(request, "param", scheme_with()))


def opened(visit, path="check"):
    page = visit(path)
    expect(page.locator("#check[aria-busy=false] .cursor")).to_be_visible()
    return page


def press(page, keys, said):
    page.keyboard.type(keys)
    expect(page.locator("#check[aria-busy=false] #said")).to_contain_text(said)


def find(page, words):
    page.keyboard.type(f"/{words}")
    page.keyboard.press("Escape")


def value(lab, key, field):
    return next(label for label in lab.view(key, field).labels if label.standing == "accepted")


@EXTRACTING
def test_numbers_text_and_conditions_are_checked_from_the_keyboard(lab, visit):
    lab.engine.scores = {"n": {"24": 0.8, "48": 0.3}, "decision": {"include": 0.9}}
    key = lab.coded_paper(abstract=ABSTRACT)
    page = opened(visit)
    expect(page.locator(".cursor blockquote mark")).to_have_text("twenty-four")
    expect(page.locator(".cursor .name")).to_have_text("24 people")
    page.keyboard.press("Enter")
    expect(box := page.get_by_label("The value of n")).to_have_value("24")
    page.keyboard.type("20 or 24\n")
    expect(page.locator(".refusal")).to_contain_text("Which one")
    expect(box).to_have_value("20 or 24")
    expect(box).to_be_focused()
    box.select_text()
    press(page, "twenty\n", "Accepted n")
    assert value(lab, key, "n").name == "20"
    press(page, "0", "Not reported in n.")

    page.get_by_role("region", name="aim").locator(".stop").focus()
    find(page, "whether")
    for _ in range(3):
        page.keyboard.press("Shift+ArrowRight")
    page.keyboard.press("ArrowRight")
    press(page, "v", "Accepted aim: yoga eases pain.")
    expect(page.locator(".cursor .own p")).to_contain_text("We asked whether yoga eases pain")

    reason = page.get_by_role("region", name="reason")
    expect(reason).to_contain_text("Applies when decision: exclude.")
    press(page, "jja", "Accepted decision: exclude.")
    press(page, "ja", "Accepted reason: no trial.")
    press(page, "kka", "Accepted decision: include.")
    expect(reason).to_contain_text("Kept, but not counted: no trial.")
    expect(reason.locator(".stop")).to_have_count(0)


@EXTRACTING
def test_quotes_are_chosen_rejected_and_taken_from_a_table(lab, visit):
    lab.engine.scores = {"n": {"24": 0.8}}
    key = lab.coded_paper(abstract=ABSTRACT)
    page = opened(visit)
    press(page, "w", "Rejected a quote for n: 24.")
    assert [each.label for each in lab.view(key, "n").rejected_quotes] == ["24"]
    press(page, "u", "Undone")
    press(page, "q", "Attached a quote to n: 24.")
    expect(page.locator(".cursor .own cite")).to_contain_text("Your quote")

    expect(page.locator("#text td")).to_have_text(["Yoga", "1,204", "Rest", ""])
    cell = page.locator("#text").get_by_role("cell", name="1,204")
    cell.select_text()
    page.get_by_role("button", name="Make it the value").click()
    expect(page.locator(".accepted .own th")).to_have_text(["Arm", "Size"])
    expect(page.locator(".accepted .own mark")).to_have_text("1,204")
    assert value(lab, key, "n").name == "1204"

    page.get_by_role("button", name="Add a row").click()
    page.keyboard.type("yoga")
    page.get_by_label("size (people)").focus()
    cell.select_text()
    page.get_by_role("button", name="Make it the value").click()
    page.keyboard.press("Escape")
    press(page, "f", "Saved the rows of arms.")
    assert lab.judgement(key, "arms").rows == ({"arm": "yoga", "size": "1204"},)
    press(page, "u", "Undone")
    expect(page.get_by_label("size (people)")).to_have_value("1,204")


def test_what_is_typed_outlasts_other_decisions_other_papers_and_a_reload(lab, visit):
    key, _ = lab.coded_paper(title="First"), lab.coded_paper(title="Second")
    page = opened(visit)
    (box := page.get_by_label("A new label for country")).fill("Cana")
    page.get_by_role("button", name="Add a row").click()
    page.keyboard.type("yoga")
    page.keyboard.press("Escape")
    press(page, "0", "None applies in arms.")
    press(page, "u", "Undone")
    page.get_by_role("button", name="Checked, next").click()
    expect(page.locator("#error")).to_contain_text("“country” is not saved")
    assert not lab.view(key).checked
    page.mouse.click(2, 300)
    press(page, "n", "it waits on “First”")
    expect(box).to_have_value("")
    page.keyboard.type("b")
    expect(page.locator("#check[aria-busy=false] h1")).to_have_text("First")
    page.reload()
    expect(box).to_have_value("Cana")
    expect(page.get_by_label("name", exact=True)).to_have_value("yoga")


def test_neither_a_double_click_nor_a_stale_tab_records_what_was_not_seen(lab, visit):
    key = lab.coded_paper(title="First")
    page = opened(visit)
    outcome = page.get_by_role("region", name="outcome")
    outcome.get_by_role("button", name="Complete").click()
    # However long the first click took, the browser counts this one as its second half.
    outcome.get_by_role("button", name="Reopen").dispatch_event("click", {"detail": 2})
    expect(page.locator("#said")).to_contain_text("Settled outcome")
    lab.act(key, "accept", field="design", label="survey")
    page.keyboard.type("c")
    expect(page.locator("#error")).to_contain_text("have changed")
    expect(page.get_by_role("region", name="design").locator(".accepted .name")).to_have_text("survey")
    assert lab.judgement(key, "outcome").settled and not lab.view(key).checked


def test_check_follows_the_filter_and_back_shows_the_filter_of_its_rows(lab, visit):
    first, _, last = [lab.coded_paper(title=title) for title in ("Yoga one", "Rest", "Yoga two")]
    page = visit("papers")
    for words in ("yoga", "rest"):
        page.get_by_label("Title, key or DOI").fill(words)
        with page.expect_navigation():
            page.keyboard.press("Enter")
    page.go_back()
    expect(page.get_by_label("Title, key or DOI")).to_have_value("yoga")
    page.get_by_role("link", name="Yoga one").click()
    expect(title := page.locator("#check[aria-busy=false] h1")).to_have_text("Yoga one")
    page.locator("#finish").hover()
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect(title).to_have_text("Yoga two")
    page.keyboard.type("n")
    expect(title).to_have_text("That was the last paper of your filter")
    assert lab.view(first).checked and lab.verdicts(last) == []
