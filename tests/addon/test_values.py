"""Numbers, texts, conditions and a person's own evidence, in the add-on in a real Zotero."""

import pytest

from support.pdfs import write_pdf
from support.waiting import wait_for
from tagwright.sync import learn
from tagwright_core.scheme_files import scheme_from_data

FIELDS = {
    "design": {"kind": "single", "labels": ["RCT", "cohort"]},
    "follow-up": {"kind": "number", "unit": "years", "applies_when": "design: cohort"},
    "dose": {"kind": "number"},
    "finding": {"kind": "text"},
}
METHODS = "We gave 12.5 milligrams to each adult. A coin decided who had the drug. " + "Sleep was then scored. " * 30


@pytest.fixture
def rig(make_rig):
    rig = make_rig(scheme=scheme_from_data({"fields": FIELDS}, "trials"))
    rig.engine.scores = {"design": {"RCT": 0.9}, "dose": {"12.5": 0.8}}
    return rig


def test_values_are_typed_questioned_and_sorted_by_size(rig):
    rig.engine.by_title = {name: {"dose": {name: 0.8}} for name in ("12.25", "100", "-3")}
    key, *_ = (rig.add_paper(title=title) for title in ("12.5", *rig.engine.by_title))
    rig.sync()
    rig.serve(passes=False)
    rig.open(key)
    assert "follow-upNot applicable" in rig.pane_text()
    rig.press("a", "e")
    assert rig.type("12 or 13") == "12.5"
    wait_for(lambda: "Which one" in rig.pane_text())
    assert rig.type("twenty-four") == "12 or 13"
    wait_for(lambda: rig.judgement(key, "dose").yes == {"24"} and rig.pane_has_keyboard())
    rig.press("e")
    rig.type(finding := "Sleep improved, " * 30 + "and pain fell.")
    wait_for(lambda: rig.judgement(key, "finding").yes == {finding})
    sort = f"""await ZoteroPane.collectionsView.selectCollection(findCollection('{rig.collection}').id);
        const view = ZoteroPane.itemsView, columns = view.tree._columns;
        const at = columns.getAsArray().findIndex((column) => column.label === "dose (trials)");
        if (columns.getAsArray()[at].hidden) await columns.toggleHidden(at), await columns.toggleSort(at);
        await view.sort();
        return [...document.querySelectorAll("#zotero-items-tree .row .cell[class*=field-dose]")]
          .sort((one, other) => one.getBoundingClientRect().top - other.getBoundingClientRect().top)
          .map((cell) => cell.textContent)"""
    wait_for(lambda: rig.run(sort) == ["? -3", "? 12.25", "24", "? 100"])


def test_a_selection_in_the_reader_becomes_evidence_or_the_value(rig, tmp_path):
    key = rig.add_paper()
    rig.zotero.attach_pdf(key, write_pdf(tmp_path / "a.pdf", "A trial", "An abstract.", [("1 Methods", METHODS)]))
    rig.sync()
    rig.serve(passes=False)
    rig.open(key)
    rig.press("o")
    wait_for(rig.pane_has_keyboard)
    rig.use_selection("A coin decided who had the drug", "Evidence for design: RCT")
    wait_for(lambda: "Chosen by a person" in rig.pane_text() and rig.pane_has_keyboard())
    rig.press("ArrowRight")
    rig.use_selection("12.5 milligrams", "Value of dose")
    wait_for(lambda: rig.judgement(key, "dose").yes == {"12.5"})
    wait_for(lambda: rig.run("return pane().querySelector('.tw-own mark')?.textContent") == "12.5")
    (example,) = learn.examples(rig.workspace.db, rig.review)
    assert "A coin decided" in example.marked["design"].supporting[0][1]
