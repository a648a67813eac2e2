"""Excluding a paper from a coding review once its full text has been read."""

import pytest

from support.lab import SUGGESTED, WAITING
from tagwright.reviews.actions import undo_action
from tagwright.reviews.views.listing import next_paper
from tagwright_core.errors import TagwrightError

EXCLUDED = "excluded from trials: wrong population"


def is_counted(lab, key):
    counted = {
        lab.status().papers == 1,
        lab.facts().papers == 1,
        bool(lab.export()),
        bool(lab.counts("design")),
        key in lab.examples(),
        next_paper(lab.workspace.db, lab.review, []) is not None,
    }
    assert len(counted) == 1, "the views disagree"
    return counted.pop()


def test_a_tag_excludes_a_paper_and_removing_it_brings_everything_back(lab):
    key = lab.coded_paper()
    lab.edit(key, add=["design: RCT"])
    before = lab.zotero.tags(key)
    assert is_counted(lab, key)

    lab.edit(key, add=[EXCLUDED])
    assert not is_counted(lab, key)
    assert lab.zotero.tags(key) == {"design: RCT", EXCLUDED}
    assert (lab.status().excluded, lab.status().departed) == (1, 0)
    assert lab.view(key).exclusion == "wrong population"

    lab.edit(key, remove=[EXCLUDED])
    assert is_counted(lab, key)
    assert lab.zotero.tags(key) == before
    assert not [each for each in lab.verdicts(key) if each[2] == "no"]


def test_an_exclusion_through_the_api_is_written_as_a_tag_and_can_be_undone(lab):
    key = lab.coded_paper()
    with pytest.raises(TagwrightError, match="Give the reason"):
        lab.act(key, "exclude")
    lab.act(key, "exclude", reason="wrong population", id="exclusion-1")
    assert lab.sync().verdicts == 0
    assert lab.zotero.tags(key) == {EXCLUDED}
    undo_action(lab.workspace.db, lab.paper(key).id, "exclusion-1")
    assert lab.sync().verdicts == 0
    assert lab.zotero.tags(key) == SUGGESTED | {WAITING}
    assert lab.status().papers == 1


def test_a_paper_that_enters_with_the_tag_is_excluded_and_never_coded(lab):
    key = lab.add_paper()
    lab.zotero.add_tag(key, "Excluded from Trials")
    lab.sync()
    assert lab.view(key).exclusion == "no reason given"
    assert lab.zotero.tags(key) == {"Excluded from Trials"}
    assert not lab.engine.coded
    lab.act(key, "readmit")
    lab.sync()
    assert lab.zotero.tags(key) == SUGGESTED | {WAITING}


def test_excluding_many_papers_at_once_is_held(stand_in, make_lab):
    lab = make_lab(stand_in, bulk_limit=1)
    keys = [lab.add_paper(), lab.add_paper()]
    lab.sync()
    for key in keys:
        lab.zotero.add_tag(key, EXCLUDED)
    assert lab.sync().held == 2
    assert lab.status().papers == 2
    lab.decide("checked")
    assert (lab.status().papers, lab.status().excluded) == (0, 2)
