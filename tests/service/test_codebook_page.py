"""The codebook's editor in a browser."""

import pytest

from support.browser import MARKUP, expect
from support.lab import scheme_with
from support.taxonomy import QCET
from tagwright.store import changes


@pytest.fixture
def lab(request, stand_in, make_lab):
    return make_lab(stand_in, **getattr(request, "param", {}))


def unfold(page, name):
    card = page.locator(".field.card").filter(has=page.locator(f":scope > summary b:text-is('{name}')"))
    card.locator(":scope > summary").click()
    return card


def label(card, name):
    return card.get_by_role("group", name=f"Label {name}", exact=True)


def preview(page):
    page.get_by_role("button", name="Preview the change").press("Enter")
    return page.get_by_role("dialog")


def apply(page):
    with page.expect_navigation():
        page.get_by_role("button", name="Apply the change").dblclick()
    expect(page.locator("#done")).to_contain_text("The codebook is changed.")
    expect(page.locator("#unsaved")).to_be_hidden()


def test_labels_are_renamed_and_merged_and_a_field_with_a_condition_is_added(lab, visit):
    key = lab.coded_paper()
    lab.act(key, "accept", field="design", label="survey")
    page = visit("codebook")
    page.get_by_role("button", name="Add a field").click()
    page.keyboard.type("follow-up")
    new = page.locator(".field.card").last
    new.get_by_label("Kind of answer").select_option("number")
    new.get_by_label("Unit").fill(MARKUP)
    new.get_by_label("Ask it").select_option(label="only if “design” is…")
    new.get_by_label("survey").check()
    page.reload()  # nothing that was typed is lost
    design = unfold(page, "design")
    label(design, "cohort").get_by_label("Label", exact=True).fill("observational")
    label(design, "survey").get_by_role("button", name="Remove").click()
    design.get_by_label("What becomes of survey").select_option(label="is merged into “observational”")
    expect(preview(page)).to_contain_text("Merge “cohort” and “survey” into “observational”")
    assert lab.review.scheme.field("follow-up") is None
    apply(page)
    added = lab.review.scheme.field("follow-up")
    assert (added.kind, added.unit, str(added.applies_when)) == ("number", MARKUP, "design: observational")
    assert lab.judgement(key, "design").yes == {"observational"}
    assert len(changes.of_review(lab.workspace.db, 1)) == 1


@pytest.mark.parametrize("lab", [{"scheme": QCET}], indirect=True)
def test_what_the_form_does_not_show_survives_a_save(lab, visit):
    page = visit("codebook")
    unfold(page, QCET.fields[-1].name).locator(".column > summary").first.click()
    page.get_by_text("Description and settings").click()
    page.get_by_label("What the review is about").fill("Measures.")
    preview(page)
    apply(page)
    assert (lab.review.scheme.description, lab.review.scheme.fields) == ("Measures.", QCET.fields)


def test_a_stale_page_keeps_both_its_own_edits_and_the_newer_codebook(lab, visit):
    page = visit("codebook")
    unfold(page, "design").get_by_label("Question").fill("What is the design?")
    expect(preview(page)).to_be_visible()
    lab.apply(scheme_with(country=None, aim={"kind": "text"}))
    page.get_by_role("button", name="Apply the change").click()
    expect(page.locator("#problem")).to_contain_text("changed from elsewhere")
    assert lab.review.scheme.field("design").question == ""
    preview(page)
    apply(page)
    questions = {field.name: field.question for field in lab.review.scheme.fields}
    assert questions == {"design": "What is the design?", "outcome": "", "arms": "", "aim": ""}


def test_an_uploaded_codebook_is_told_what_its_new_names_continue(lab, visit):
    key = lab.coded_paper()
    lab.act(key, "accept", field="design", label="RCT")
    page = visit("codebook")
    page.get_by_text("Upload a codebook").click()
    sheet = b"field,kind,label\ntype,single,trial\n,,cohort\n,,survey\n"
    page.get_by_label("Choose a codebook").set_input_files({"name": "new.csv", "mimeType": "", "buffer": sheet})
    page.get_by_label("What becomes of design").select_option(label="is now called “type”")
    unfold(page, "type").get_by_label("What becomes of RCT").select_option(label="is now called “trial”")
    expect(preview(page)).to_contain_text("Remove the field “arms”")
    apply(page)
    assert (lab.judgement(key, "type").yes, lab.judgement(key, "type").settled) == ({"trial"}, True)
