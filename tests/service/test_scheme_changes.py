"""Changing the scheme of a review that people have begun."""

import pytest

from support.commands import as_json, error_of, tagwright
from support.lab import ATTENTION, CHECKED, SUGGESTED, WAITING
from tagwright.coders.agreement import review_agreement
from tagwright.coders.opinions import record_opinion
from tagwright.domain.renames import parse_rename, renamed
from tagwright.domain.scheme_diff import compare
from tagwright.errors import Conflict
from tagwright.reviews.actions import Action, act, undo_action
from tagwright.reviews.change_scheme import change_scheme
from tagwright.reviews.views.paper import paper_view
from tagwright.sync import run
from tagwright_core.engines.base import Judgement
from tagwright_core.errors import SchemeError
from tagwright_core.scheme_files import scheme_from_data

ARMS = {"name": {"kind": "open"}, "role": {"kind": "single", "labels": ["active", "control"]}}
FIELDS = {
    "design": {"kind": "single", "labels": ["RCT", "cohort", "survey"]},
    "outcome": {"kind": "multi", "labels": ["pain", "sleep", "mood"], "none_applies": True},
    "country": {"kind": "open"},
    "arms": {"kind": "records", "fields": ARMS},
}
ACCEPTED = {"design: RCT", "outcome: pain", "outcome: sleep"}


def scheme(**fields):
    return scheme_from_data({"fields": {name: each for name, each in (FIELDS | fields).items() if each}}, "trials")


def single(*labels, **more):
    return {"kind": "single", "labels": list(labels), **more}


def apply(lab, keep=(), **fields):
    outcome = change_scheme(lab.workspace, lab.review, scheme(**fields), keep)
    lab.sync()
    return outcome


def rename(lab, old, new):
    return change_scheme(lab.workspace, lab.review, renamed(lab.review.scheme, parse_rename(old, new)))


def stored(lab):
    return [tuple(row) for row in lab.workspace.db.execute("SELECT * FROM verdicts")]


def checked_paper(lab):
    key = lab.coded_paper()
    lab.edit(key, add=[CHECKED])
    return key


def test_renames_carry_tags_and_verdicts_and_record_nothing(lab):
    waiting, done = lab.add_paper(), checked_paper(lab)
    before = stored(lab)
    outcome = {"kind": "multi", "labels": ["Pain", "sleep", "mood"], "formerly": "outcome"}
    changes = {"design": single({"name": "trial", "formerly": "RCT"}, "cohort", "survey"), "outcome": None}
    assert apply(lab, **changes, endpoint=outcome).retagged == 2
    renamed_tags = {"design: trial", "endpoint: Pain", "endpoint: sleep"}
    assert lab.zotero.tags(done) == renamed_tags | {CHECKED}
    assert lab.zotero.tags(waiting) == {f"? {tag}" for tag in renamed_tags} | {WAITING}
    assert stored(lab) == before and not lab.paper(waiting).begun and lab.sync().writes == 0
    assert lab.examples()[done]["design"] == Judgement(frozenset({"trial"}), settled=True)
    assert "trial" in lab.note(waiting) and "90%" in lab.note(waiting)
    assert apply(lab, **changes, endpoint=outcome).steps == []
    lab.edit(done, remove=[CHECKED])
    assert lab.zotero.tags(done) == lab.zotero.tags(waiting)


def test_a_merged_label_applies_if_any_source_did(lab):
    mixed, half, rejected = lab.add_paper(), lab.add_paper(), lab.coded_paper()
    lab.edit(mixed, add=["outcome: sleep"])
    lab.zotero.remove_tag(mixed, "? outcome: pain")
    lab.zotero.remove_tag(half, "? outcome: sleep")
    lab.edit(rejected, remove=["? outcome: pain", "? outcome: sleep"])
    before = stored(lab)
    apply(lab, outcome={"kind": "multi", "labels": [{"name": "body", "formerly": ["pain", "sleep"]}, "mood"]})
    others = {"? design: RCT", WAITING}
    assert [lab.zotero.tags(key) - others for key in (mixed, half, rejected)] == [
        {"outcome: body"},
        {"? outcome: body"},
        set(),
    ]
    body = frozenset({"body"})
    expected = [Judgement(yes=body), Judgement(), Judgement(no=body)]
    assert [lab.judgement(key, "outcome") for key in (mixed, half, rejected)] == expected
    assert stored(lab) == before


def test_a_split_reopens_that_field_only_and_keeps_the_old_tag_until_it_is_decided(lab):
    waiting, done = lab.add_paper(), checked_paper(lab)
    before = stored(lab)
    lab.engine.scores = {**lab.engine.scores, "design": {"cluster RCT": 0.9}}
    outcome = apply(lab, design=single("cluster RCT", "parallel RCT", "cohort", "survey"))
    assert outcome.reopened == 1 and "--rename" in outcome.hints[0]
    assert lab.zotero.tags(waiting) == SUGGESTED - {"? design: RCT"} | {"? design: cluster RCT", WAITING}
    assert lab.zotero.tags(done) == ACCEPTED | {"? design: cluster RCT", WAITING}
    assert stored(lab) == before and list(lab.examples()[done]) == ["outcome"]
    assert "no longer has: RCT" in lab.note(done)
    lab.time += 3600
    lab.edit(done, add=[CHECKED])
    assert lab.zotero.tags(done) == ACCEPTED - {"design: RCT"} | {"design: cluster RCT", CHECKED}
    assert lab.examples()[done]["design"].yes == {"cluster RCT"}


def test_a_changed_definition_wants_the_field_confirmed_again(stand_in_lab):
    lab = stand_in_lab
    key = checked_paper(lab)

    def defined(text, keep=()):
        apply(lab, keep, design=single({"RCT": text}, "cohort", "survey"))
        return lab.judgement(key, "design").settled

    assert defined("Randomized.") and defined("Randomised.", keep=["design"])
    assert not defined("Randomised by person.")
    assert lab.zotero.tags(key) == ACCEPTED | {WAITING}
    confirmation = Action(kind="confirm", field="design")
    act(lab.workspace.db, lab.paper(key).id, confirmation)
    assert "design" in lab.examples()[key]
    undo_action(lab.workspace.db, lab.paper(key).id, confirmation.id)
    assert "design" not in lab.examples()[key]
    lab.edit(key, add=[CHECKED])
    assert lab.zotero.tags(key) == ACCEPTED | {CHECKED} and "design" in lab.examples()[key]


def test_a_new_field_is_unknown_and_a_removed_one_can_come_back(lab):
    waiting, done = lab.add_paper(), checked_paper(lab)
    apply(lab, design=None, blinded=single("yes", "no"))
    assert lab.zotero.tags(done) == ACCEPTED | {WAITING} and list(lab.examples()[done]) == ["outcome"]
    assert lab.zotero.tags(waiting) == SUGGESTED - {"? design: RCT"} | {WAITING}
    lab.edit(done, remove=["design: RCT"])
    apply(lab)
    assert lab.zotero.tags(done) == ACCEPTED | {CHECKED} and lab.examples()[done]["design"].yes == {"RCT"}
    assert lab.zotero.tags(waiting) == SUGGESTED | {WAITING} and lab.verdicts(waiting) == []


def test_rows_open_labels_and_other_coders_are_carried_too(stand_in_lab):
    lab = stand_in_lab
    key = lab.coded_paper()
    lab.edit(key, add=["country: UK", "design: RCT"])
    paper_id = lab.paper(key).id
    act(lab.workspace.db, paper_id, action := Action(kind="rows", field="arms", rows=[{"name": "a", "role": "active"}]))
    record_opinion(lab.workspace.db, lab.review, paper_id, "Second", "design", ["cohort"])
    for old, new in [("country: UK", "Britain"), ("arms/role: active", "control"), ("arms/name", "arm")]:
        rename(lab, old, new)
    assert review_agreement(lab.workspace.db, lab.review).conflicts
    rename(lab, "design: RCT", "design: cohort")
    lab.sync()
    assert {"country: Britain", "design: cohort"} == {tag for tag in lab.zotero.tags(key) if tag[0] in "cd"}
    assert lab.judgement(key, "arms").rows == ({"arm": "a", "role": "control"},)
    assert lab.judgement(key, "country").yes == {"Britain"}
    assert not review_agreement(lab.workspace.db, lab.review).conflicts
    with pytest.raises(Conflict, match="scheme has been changed"):
        undo_action(lab.workspace.db, paper_id, action.id)


@pytest.mark.parametrize("fault", ["reply lost", "request lost"])
@pytest.mark.parametrize("old", ["design: RCT", "design"])
def test_a_crash_while_retagging_invents_no_verdict(stand_in_lab, fault, old):
    lab = stand_in_lab
    done, waiting = checked_paper(lab), lab.coded_paper()
    before = stored(lab)
    rename(lab, old, "trial")
    lab.zotero.drop_reply() if fault == "reply lost" else lab.zotero.fail_next(None, method="PATCH")
    assert run.sync(lab.workspace, lab.review).problem
    lab.restart()
    lab.sync()
    new = "design: trial" if ":" in old else "trial: RCT"
    assert stored(lab) == before and not lab.paper(waiting).begun
    assert lab.zotero.tags(done) == ACCEPTED - {"design: RCT"} | {new, CHECKED}
    assert lab.zotero.tags(waiting) == SUGGESTED - {"? design: RCT"} | {f"? {new}", WAITING}


def test_old_names_from_a_late_device(lab):
    kept, rejected, accepting, withdrawn = lab.add_paper(), lab.add_paper(), lab.add_paper(), lab.coded_paper()
    lab.zotero.add_tag(kept, "design: RCT")
    lab.edit(withdrawn, add=["design: RCT"])
    rename(lab, "design: RCT", "trial")
    lab.sync()
    lab.zotero.remove_tag(rejected, "? design: trial")
    lab.edit(withdrawn, remove=["design: trial"])
    before = stored(lab)
    lab.zotero.add_tag(kept, "design: RCT")
    lab.zotero.add_tag(rejected, "? design: RCT")
    lab.edit(withdrawn, add=["design: RCT"])
    rest = SUGGESTED - {"? design: RCT"}
    assert stored(lab) == before
    assert lab.zotero.tags(kept) == rest | {"design: trial", WAITING}
    assert lab.zotero.tags(rejected) == rest | {WAITING}
    assert lab.zotero.tags(withdrawn) == rest | {"design: RCT", ATTENTION}
    lab.zotero.add_tag(accepting, "design: RCT")
    lab.edit(withdrawn, add=["design: trial"], remove=["design: RCT"])
    for key in (accepting, withdrawn):
        assert lab.zotero.tags(key) == rest | {"design: trial", WAITING}
        assert lab.judgement(key, "design").yes == {"trial"}


def test_a_tag_renamed_in_zotero_is_offered_as_a_rename(lab):
    waiting, one, other = lab.add_paper(), lab.add_paper(), lab.coded_paper()
    lab.zotero.add_tag(one, "design: RCT")
    lab.edit(other, add=["design: RCT"])
    before = stored(lab)
    lab.zotero.rename_tag_everywhere("design: RCT", "design: trial")
    lab.sync()
    (hold,) = lab.holds()
    assert hold.rename == ("design", "RCT", "trial") and len(hold.tags) == 2
    lab.decide("checked")
    assert stored(lab) == before and lab.holds() == []
    assert lab.judgement(one, "design") == Judgement(frozenset({"trial"}), settled=True)
    assert "? design: trial" in lab.zotero.tags(waiting) and WAITING in lab.zotero.tags(other)


def test_an_offered_rename_that_cannot_be_made_stops_nothing(stand_in_lab):
    lab = stand_in_lab
    keys = [checked_paper(lab), checked_paper(lab)]
    lab.zotero.rename_tag_everywhere("design: RCT", "design: " + "x" * 247)
    lab.sync()
    lab.decide("checked")
    assert "longer than" in lab.holds()[0].summary and lab.judgement(keys[0], "design").yes == {"RCT"}


def test_a_name_passes_to_another_label_only_once_its_tags_are_gone(stand_in_lab):
    lab = stand_in_lab
    key = checked_paper(lab)
    rename(lab, "design: RCT", "trial")
    with pytest.raises(Conflict, match="something else"):
        rename(lab, "design: cohort", "RCT")
    lab.sync()
    rename(lab, "design: cohort", "RCT")
    view = paper_view(lab.workspace.db, lab.paper(key).id).fields[0]
    assert [(each.name, each.confidence) for each in view.labels if each.standing == "accepted"] == [("trial", 0.9)]
    assert lab.judgement(key, "design").yes == {"trial"}


def test_what_needs_no_hint_and_what_is_refused():
    old = scheme(design=single({"RCT": "Allocated by chance."}, "cohort"))
    same_meaning = compare(old, scheme(design=single({"trial": "Allocated by chance."}, "cohort")))
    assert same_meaning.steps == ["Rename “RCT” to “trial” in “design”."]
    assert compare(old, old).scheme.version == old.version
    with pytest.raises(SchemeError, match="for a merge remove the other"):
        scheme(design=single({"name": "RCT", "formerly": "cohort"}, "cohort"))
    with pytest.raises(SchemeError, match="to or from records"):
        compare(old, scheme(design=FIELDS["arms"]))
    with pytest.raises(SchemeError, match="cannot be merged"):
        renamed(old, parse_rename("design", "outcome"))


def test_the_command_previews_before_it_changes_anything(lab, tmp_path):
    key = checked_paper(lab)
    file = tmp_path / "changed.json"
    file.write_text(scheme(design=None, type=single("trial", "cohort", "survey")).model_dump_json())
    hints = ("--rename", "design: RCT", "trial", "--rename", "design", "type")
    version = lab.review.scheme.version
    assert "Rename “RCT” to “trial”" in tagwright("scheme", "apply", file, *hints, "--dry-run").stdout
    assert "Did you mean 'RCT'" in error_of("scheme", "rename", "design: RTC", "trial")
    assert lab.review.scheme.version == version and lab.zotero.tags(key) == ACCEPTED | {CHECKED}
    assert as_json("scheme", "apply", file, *hints, "--yes")["applied"]
    assert lab.zotero.tags(key) == ACCEPTED - {"design: RCT"} | {"type: trial", CHECKED}
    assert not as_json("scheme", "apply", file, *hints, "--yes")["applied"]


def test_a_tag_renamed_to_another_label_is_merged_only_on_request(stand_in, make_lab):
    lab = make_lab(stand_in, bulk_limit=1)
    keys = [checked_paper(lab), checked_paper(lab)]
    before = stored(lab)
    lab.zotero.rename_tag_everywhere("design: RCT", "design: cohort")
    lab.sync()
    (hold,) = lab.holds()
    assert hold.rename is None and 'scheme rename "design: RCT" "cohort"' in hold.summary
    rename(lab, "design: RCT", "cohort")
    lab.sync()
    assert stored(lab) == before and lab.holds() == []
    assert [lab.judgement(key, "design").yes for key in keys] == [{"cohort"}] * 2
