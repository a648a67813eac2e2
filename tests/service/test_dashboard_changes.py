"""The dashboard while things change behind it: in Zotero, in another tab, or by a model that answers late."""

import pytest

from support.browser import both_browsers, expect
from support.lab import CHECKED
from tagwright.coders.opinions import record_consensus, record_opinion
from tagwright.errors import Conflict
from tagwright.store import queue

ROWS = [{"name": "yoga", "role": "active"}]


@pytest.fixture
def lab(stand_in, make_lab):
    return make_lab(stand_in, bulk_limit=1)


def showing(page, title):
    expect(page.locator("#check[aria-busy=false] h1")).to_have_text(title)


@pytest.mark.parametrize(
    "change",
    [
        {"kind": "reject", "field": "outcome", "label": "pain"},
        {"kind": "confirm", "field": "outcome"},
        {"kind": "none", "field": "arms"},
        {"kind": "rows", "field": "arms", "rows": ROWS},
        {"kind": "exclude", "reason": "animals"},
    ],
    ids=lambda change: change["kind"],
)
def test_a_decision_on_an_outdated_view_is_refused_but_a_pass_or_a_quote_outdates_none(lab, change):
    key = lab.coded_paper()
    stale = lab.view(key).seen
    lab.act(key, **change, seen=stale)
    before = lab.verdicts(key), lab.view(key).seen
    with pytest.raises(Conflict, match="have changed"):
        lab.act(key, "check", seen=stale)
    lab.act(key, "attach", field="design", label="RCT", quote="Adults were randomised")
    lab.sync()
    assert (lab.verdicts(key), lab.view(key).seen) == before


def test_a_field_s_digest_is_enough_for_that_field_alone(lab):
    key = lab.coded_paper()
    design = lab.view(key, "design").seen
    lab.act(key, "reject", field="outcome", label="pain")
    with pytest.raises(Conflict):
        lab.act(key, "check", seen=design)
    lab.act(key, "accept", field="design", label="RCT", seen=design)
    assert lab.judgement(key, "design").yes == {"RCT"}


@both_browsers
def test_a_held_change_appears_by_itself_blocks_its_papers_and_is_dismissed(lab, visit):
    keys = [lab.coded_paper(title=title) for title in ("One", "Two")]
    page = visit("")
    expect(page.locator("main")).to_contain_text("0 of 2 papers checked")
    for key in keys:
        lab.zotero.add_tag(key, CHECKED)
    lab.sync()
    expect(page.get_by_role("button", name="Dismiss")).to_be_visible()

    page = visit(f"check?paper={lab.paper(keys[0]).id}")
    showing(page, "One")
    page.keyboard.type("a")
    expect(page.locator("#error")).to_contain_text("held")
    page.locator("#notices").get_by_role("link").click()
    page.get_by_role("button", name="Dismiss").click()
    expect(page.get_by_role("button", name="Dismiss")).to_have_count(0)
    lab.sync()
    assert lab.holds() == [] and [lab.verdicts(key) for key in keys] == [[], []]


@both_browsers
def test_late_suggestions_are_offered_and_never_swapped_in_or_accepted_unseen(lab, visit):
    lab.engine.by_title["Late"] = lab.engine.by_title["Later"] = "The model is slow."
    late, later = lab.coded_paper(title="Late"), lab.coded_paper(title="Later")

    def arrives(key, label):
        lab.engine.by_title = {"Late": "The model is slow.", "Later": "The model is slow."}
        lab.engine.by_title[lab.paper(key).title] = {"design": {label: 0.9}}
        queue.put(lab.workspace.db, lab.paper(key).id, "requested")
        lab.time += 10**6
        lab.sync()

    page = visit(f"check?order=title&paper={lab.paper(late).id}")
    showing(page, "Late")
    page.get_by_label("A new label for country").fill("Cana")
    arrives(late, "cohort")
    offer = page.locator("#notices").get_by_role("button", name="Show")
    expect(offer).to_be_visible()
    assert page.locator(".suggested").count() == 0
    offer.click()
    expect(page.locator("#check[aria-busy=false] .suggested .name")).to_have_text(["cohort"])
    expect(page.get_by_label("A new label for country")).to_have_value("Cana")

    page.keyboard.type("n")
    showing(page, "Later")
    arrives(later, "survey")
    page.keyboard.type("c")
    expect(page.locator("#error")).to_contain_text("have changed")
    expect(page.locator(".suggested .name")).to_have_text(["survey"])
    assert lab.verdicts(late) == lab.verdicts(later) == []


def test_a_draft_of_rows_shows_the_rows_that_were_saved_elsewhere_before_it_replaces_them(lab, visit):
    key = lab.coded_paper(title="First")
    page = visit("check")
    showing(page, "First")
    page.get_by_role("button", name="Add a row").click()
    page.keyboard.type("rest")
    lab.act(key, "rows", field="arms", rows=ROWS)
    page.get_by_role("button", name="Save rows").click()
    expect(page.get_by_text("name: yoga; role: active")).to_be_visible()
    expect(page.get_by_label("name", exact=True)).to_have_value("rest")
    assert lab.view(key, "arms").rows == ROWS


def test_a_paper_is_excluded_and_readmitted_and_one_that_has_left_says_so(lab, visit):
    first, second = lab.coded_paper(title="First"), lab.coded_paper(title="Second")
    page = visit(f"check?order=title&paper={lab.paper(first).id}")
    showing(page, "First")
    lab.zotero.trash(second)
    lab.sync()
    page.get_by_role("button", name="Exclude…").click()
    page.keyboard.type("not a trial\n")
    showing(page, "Second")
    expect(page.locator("#notices")).to_contain_text("no longer in the review")
    assert lab.view(first).exclusion == "not a trial"
    page.keyboard.type("b")
    showing(page, "First")
    page.get_by_role("button", name="Readmit").click()
    expect(page.locator("#said")).to_have_text("Readmitted “First”.")
    assert lab.paper(first).present


def test_a_stale_tab_overwrites_no_consensus_and_a_fresh_one_changes_it(lab, visit):
    key = lab.coded_paper()
    db, paper_id = lab.workspace.db, lab.paper(key).id
    lab.act(key, "accept", field="design", label="survey")
    record_opinion(db, lab.review, paper_id, "second", "design", ["cohort"])
    page = visit("coders")
    page.on("dialog", lambda dialog: dialog.accept())
    instead = page.get_by_role("row", name="second had").get_by_role("button", name="Agree on this instead")

    def refused_after(label, button):
        expect(button).to_be_visible()
        record_consensus(db, lab.review, paper_id, "design", [label])
        button.click()
        expect(page.locator("#error")).to_contain_text("have changed")
        assert lab.judgement(key, "design").yes == {label}
        with page.expect_navigation():
            page.get_by_role("link", name="Reload").click()
        page.get_by_text("1 resolved conflict").click()

    refused_after("survey", page.get_by_role("row", name="second").get_by_role("button", name="Agree on this"))
    refused_after("RCT", instead)
    with page.expect_navigation():
        instead.click()
    assert lab.judgement(key, "design").yes == {"cohort"}


def test_names_refuses_a_slip_swaps_an_offer_and_agrees_with_labels_and_papers(lab, visit):
    spelt = [["Yoga class", "yoga"], ["yoga class", "yoga class"], ["yoga class"]]
    for names in spelt:
        lab.act(lab.coded_paper(), "rows", field="arms", rows=[{"name": name} for name in names])
    assert lab.counts("arms › name") == {"yoga class": (3, 0), "yoga": (1, 0)}
    page = visit("names?field=arms/name")
    row = page.get_by_role("table", name="Normalised names").locator("tbody tr").first
    expect(row.locator("th, .number")).to_have_text(["yoga class", "4", "3"])
    page.get_by_label("Count the name").fill("yogga")
    page.get_by_label("as", exact=True).fill("yoga class")
    page.keyboard.press("Enter")
    expect(page.locator("#error")).to_contain_text("No paper has 'yogga' in arms › name. Did you mean 'yoga'?")
    page.get_by_role("button", name="The other way round").click()
    expect(row.locator("th, .number")).to_have_text(["yoga", "5", "3"])
    row.get_by_role("link").click()
    expect(page.locator("#matches")).to_have_text("3 papers")
