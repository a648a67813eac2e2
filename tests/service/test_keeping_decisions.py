"""Decisions and their evidence through restores, merges, imports and scheme changes."""

import pytest

from support.lab import CHECKED, FIELDS, SCHEME, WAITING, scheme_with
from support.pdfs import write_pdf
from tagwright.coders.agreement import review_agreement
from tagwright.imports.matching import Identity
from tagwright.imports.mentions import Source
from tagwright.imports.recording import record
from tagwright.imports.statements import Statement
from tagwright.upkeep.backups import back_up

ACCEPTED = {"design: RCT", "outcome: pain", "outcome: sleep"}
WITH_NEW_FIELD = scheme_with(blinded={"kind": "single", "labels": ["yes", "no"]})


@pytest.fixture
def lab(stand_in_lab):
    return stand_in_lab


def design(*labels):
    return scheme_with(design={"kind": "single", "labels": list(labels)})


def checked_paper(lab):
    key = lab.coded_paper()
    lab.edit(key, add=[CHECKED])
    return key


def decided(lab, *columns):
    lines = (line for line in lab.export() if line["status"] not in ("suggested", "unknown"))
    return [tuple(line[column] for column in columns or ("key", "field", "value", "status", "coder")) for line in lines]


def test_our_own_removal_of_a_tick_is_not_read_as_the_persons_after_a_restore(lab, tmp_path):
    keys = [checked_paper(lab) for _ in range(3)]
    before = decided(lab)
    back_up(lab.home, tmp_path / "saved.zip")
    lab.engine.scores = {**lab.engine.scores, "blinded": {"yes": 0.9}}
    lab.apply(WITH_NEW_FIELD)
    assert lab.zotero.tags(keys[0]) == ACCEPTED | {"? blinded: yes", WAITING}
    lab.restore(tmp_path / "saved.zip")
    assert lab.sync().verdicts == 0 and decided(lab) == before
    assert all(lab.zotero.tags(key) == ACCEPTED | {CHECKED} for key in keys)


def test_a_tick_that_the_person_removed_stays_off_after_a_restore(lab, tmp_path):
    key = checked_paper(lab)
    back_up(lab.home, tmp_path / "saved.zip")
    lab.edit(key, remove=[CHECKED])
    tags = lab.zotero.tags(key)
    lab.restore(tmp_path / "saved.zip")
    lab.sync()
    lab.decide("checked")  # held, since the note is one that the backup had already replaced
    assert decided(lab) == [] and lab.zotero.tags(key) == tags


def test_tags_that_we_renamed_after_the_backup_are_held_until_that_scheme_is_back(lab, tmp_path):
    key = checked_paper(lab)
    back_up(lab.home, tmp_path / "saved.zip")
    lab.apply(renamed := scheme_with(design=None, type=FIELDS["design"] | {"formerly": "design"}))
    before = decided(lab)
    lab.restore(tmp_path / "saved.zip")
    assert lab.sync().verdicts == 0 and "Apply that scheme again" in lab.holds()[0].summary
    lab.apply(renamed)
    assert decided(lab) == before and not lab.holds() and CHECKED in lab.zotero.tags(key)


def test_a_merge_keeps_both_opinions_and_the_rejection(lab):
    keep, duplicate = lab.add_paper(), lab.coded_paper()
    lab.bring(f"key,coder,design\n{duplicate},one,cohort\n{duplicate},two,survey\n")
    lab.edit(duplicate, remove=["? outcome: pain"])
    before = decided(lab, "field", "value", "status", "coder", "quote")
    lab.zotero.merge(keep, [duplicate])
    lab.sync()
    lab.decide("checked")
    assert decided(lab, "field", "value", "status", "coder", "quote") == before and len(before) == 3
    assert lab.zotero.tags(keep) == {"design: cohort", "? outcome: sleep", WAITING}
    assert [each.key for each in review_agreement(lab.workspace.db, lab.review).conflicts] == [keep]


def test_a_merge_that_changes_no_tag_keeps_rows_and_shows_rival_ones_as_a_conflict(lab):
    keep, duplicate, third = lab.add_paper(), lab.add_paper(), lab.coded_paper()
    lab.act(duplicate, "rows", field="arms", rows=[{"role": "active"}], coder="one")
    lab.act(third, "rows", field="arms", rows=[{"role": "control"}], coder="two")
    for other in (duplicate, third):
        lab.zotero.merge(keep, [other])
        lab.sync()
    assert decided(lab, "key", "value", "status", "coder") == [
        (keep, "active", "disputed", "one"),
        (keep, "control", "opinion", "two"),
    ]


@pytest.mark.parametrize(("add", "remove"), [("design: RCT", "design: RCT"), (CHECKED, CHECKED)])
def test_an_old_export_does_not_bring_back_what_was_taken_back(lab, add, remove):
    key = lab.coded_paper()
    lab.edit(key, add=[add])
    lab.export("old.jsonl")
    lab.edit(key, remove=[remove])
    report = lab.bring(name="old.jsonl")
    assert [(each.value, each.outcome) for each in report.conflicts if each.field == "design"] == [("RCT", "refused")]
    assert report.recorded == 0 and decided(lab) == []


@pytest.mark.parametrize("merged", ["observational", "cohort"])
def test_undoing_a_merge_of_labels_gives_each_paper_its_own(lab, merged):
    keys = {label: lab.coded_paper() for label in ("RCT", "cohort", "survey")}
    for label, key in keys.items():
        lab.edit(key, add=[f"design: {label}"])
    lab.bring(f"key,coder,design\n{keys['cohort']},two,survey\n")
    before, tags = decided(lab), [lab.zotero.tags(key) for key in keys.values()]
    lab.apply(design("RCT", {"name": merged, "formerly": sorted({"cohort", "survey"} - {merged})}))
    later = lab.coded_paper()
    lab.edit(later, add=[f"design: {merged}"])
    outcome = lab.apply(SCHEME)
    assert not outcome.hints and f"Reopen “design”: “{merged}” is split again." in outcome.steps
    assert decided(lab) == [*before, (later, "design", merged, "outdated", None)]
    assert [lab.zotero.tags(key) for key in keys.values()] == tags and lab.review.scheme.version == SCHEME.version


def test_a_definition_that_is_changed_back_counts_as_never_changed(lab):
    def defined(text):
        return scheme_with(outcome=FIELDS["outcome"] | {"labels": [{"pain": text}, "sleep", "mood"]})

    lab.apply(defined("It hurts."))
    key = lab.coded_paper()
    lab.edit(key, add=[CHECKED], remove=["? outcome: sleep"])
    before, tags = (decided(lab), lab.examples()), lab.zotero.tags(key)
    lab.engine.scores = {"outcome": {"mood": 0.9}}
    assert lab.apply(defined("It aches.")).reopened == 1 and "? outcome: mood" in lab.zotero.tags(key)
    assert lab.apply(defined("It hurts.")).reopened == 0
    assert (decided(lab), lab.examples()) == before and lab.zotero.tags(key) == tags


def test_a_verdict_keeps_the_quote_that_it_was_given_with(lab):
    key, imported = checked_paper(lab), lab.coded_paper()
    lab.act(key, "accept", field="country", label="Peru")
    lab.bring(f"key,coder,design\n{imported},one,RCT\n")
    before = decided(lab, "key", "quote", "confidence", "model")
    assert [bool(quote) for _, quote, *_ in before] == [True, True, True, False, False]
    lab.engine.quote_from, lab.engine.scores = 7, {"design": {"trial": 0.6}, "country": {"Peru": 0.9}}
    labels = [{"name": "trial", "formerly": "RCT"}, "cohort", "survey"]
    lab.apply(scheme_with(design={"kind": "single", "labels": labels}, size={"kind": "open"}))
    assert decided(lab, "key", "quote", "confidence", "model") == before
    assert lab.view(key, "design").labels[0].evidence[0].quote == before[0][1]
    assert not lab.view(key, "country").labels[0].evidence


def test_a_tick_hides_no_unreadable_file_and_is_asked_for_again_once_the_file_is_read(lab, tmp_path):
    (tmp_path / "broken.pdf").write_bytes(b"%PDF-1.4 and no more")
    key = lab.add_paper()
    broken = lab.zotero.attach_pdf(key, tmp_path / "broken.pdf")
    lab.sync()
    lab.edit(key, add=["country: Peru", CHECKED])
    assert "Cannot read broken.pdf" in lab.status().troubles[0].message
    lab.zotero.trash(broken)
    sections = [("1 Methods", "Adults were randomised to exercise or rest for a year. They kept a diary of pain.")]
    lab.zotero.attach_pdf(key, write_pdf(tmp_path / "real.pdf", "A study of rest", "We studied rest.", sections))
    lab.sync()
    assert decided(lab, "field", "status") == [
        ("design", "outdated"),
        *[("outcome", "outdated")] * 2,
        ("country", "settled"),
    ]
    assert WAITING in lab.zotero.tags(key) and not lab.status().troubles
    lab.edit(key, add=[CHECKED])
    assert {status for _, status in decided(lab, "field", "status")} == {"settled"}


def test_an_imported_consensus_overrules_imports_and_never_a_decision_in_the_review(lab):

    def agree(key):
        source, field = Source(Identity(key), "", "sheet", 2), lab.review.scheme.field("design")
        statement = Statement(lab.paper(key), field, "consensus", source, "row 2", {"survey": ""}, [])
        return record(lab.workspace.db, lab.review, statement).kind

    imported, by_hand = lab.add_paper(), checked_paper(lab)
    lab.bring(f"key,coder,design\n{imported},one,RCT\n{imported},two,cohort\n")
    assert [agree(imported), agree(imported), agree(by_hand)] == ["recorded", "unchanged", "refused"]
    assert lab.view(imported, "design").status == "consensus"


def test_a_label_given_after_the_backup_and_then_renamed_comes_back_as_a_verdict(lab, tmp_path):
    key = lab.coded_paper()
    back_up(lab.home, tmp_path / "saved.zip")
    lab.edit(key, add=["design: survey"])
    lab.apply(renamed := design("RCT", "cohort", {"name": "poll", "formerly": "survey"}))
    lab.restore(tmp_path / "saved.zip")
    lab.sync()
    lab.apply(renamed)
    assert decided(lab, "value", "status") == [("poll", "settled")]
