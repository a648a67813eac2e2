"""Screening a Zotero collection, by tags and through the API, and coding what it includes."""

import pytest

from support.lab import SCHEME, SUGGESTED, scheme_with
from support.screening import Screen, invented
from tagwright.reviews import manage
from tagwright.store import holds, reviews
from tagwright.sync import run
from tagwright.upkeep import backups

NEXT = "❓ naps"


class Collection(Screen):
    def __init__(self, lab, size=8):
        self.lab, self.zotero = lab, lab.zotero
        reviews.update(lab.workspace.db, lab.review_id, paused=True)
        self.keys = [lab.add_paper(title, abstract=text) for title, text in (invented(n, n < 2) for n in range(size))]
        super().__init__(lab.workspace, collection={"key": lab.collection})
        self.sync()

    def sync(self):
        """As the service does it."""
        report = run.sync(self.workspace, self.review)
        assert not report.problem
        if self.rank():
            run.sync(self.workspace, self.review)
        return report

    def tagged(self, tag):
        return [key for key in self.keys if tag in self.zotero.tags(key)]

    def confirm(self, outcome):
        (hold,) = holds.of_review(self.db, self.id)
        manage.decide_hold(self.db, hold.id, outcome)
        self.sync()


@pytest.fixture
def screen(zotero, make_lab):
    return Collection(make_lab(zotero, bulk_limit=3, scheme=scheme_with(design=None, outcome=None)))


def test_bare_zotero_shows_the_likeliest_few_and_takes_tags_as_decisions(screen):
    batch = screen.tagged(NEXT)
    assert len(batch) == 3 and batch[:2] == screen.keys[:2]
    for key, tags in zip(batch, (["screening: include"], ["Screening: Defer"], ["screening: exclude"]), strict=True):
        assert not screen.tagged(NEXT) or set(screen.tagged(NEXT)) <= set(batch)
        screen.zotero.add_tag(key, tags[0])
        screen.sync()
    screen.zotero.add_tag(batch[2], "exclusion reason: no naps")
    screen.sync()
    assert [screen.record(key)["outcome"] for key in batch] == ["included", "deferred", "excluded"]
    assert screen.record(batch[2])["reason"] == "no naps"
    assert len(screen.tagged(NEXT)) == 3 and not set(screen.tagged(NEXT)) & set(batch)
    assert screen.zotero.tags(batch[0]) == {"screening: include"}
    assert not any(map(screen.zotero.notes, screen.keys)) and not screen.lab.engine.coded

    other = next(key for key in screen.keys if not screen.zotero.tags(key))
    screen.zotero.add_tag(other, NEXT)  # by a colleague's Tagwright
    screen.zotero.add_tag(batch[0], "screening: exclude")
    screen.sync()
    assert screen.record(batch[0])["outcome"] == "disputed" and screen.tagged("⚠️ naps") == batch[:1]
    assert other in screen.tagged(NEXT)


def test_a_decision_on_the_page_becomes_tags_and_is_not_read_back(screen):
    screen.decide(record := screen.next(), "exclude", reason="off topic", id="decision-1")
    assert screen.sync().verdicts == screen.sync().verdicts == 0
    assert screen.zotero.tags(record["key"]) == {"screening: exclude", "exclusion reason: off topic"}
    screen.api.post(f"/records/{record['id']}/decisions/decision-1/undo")
    screen.sync()
    assert screen.zotero.tags(record["key"]) == {NEXT}


def test_excluding_the_rest_in_bulk_is_not_screening(screen):
    screen.work(most=2)
    screen.sync()
    for key in screen.keys[2:]:
        screen.zotero.add_tag(key, "screening: exclude")
    assert screen.sync().held == 6
    assert screen.api.post(f"{screen.path}/next")["preparing"] is False
    screen.confirm("unchecked")
    flow, advice = screen.flow(), screen.summary()["advice"]
    assert (flow["screened"], flow["excluded"], flow["not_screened"], flow["in_bulk"]) == (2, 0, 6, 6)
    assert not advice["stop"] and "excluded in bulk" in advice["message"]


def test_records_stay_counted_when_they_are_merged_or_moved_in_zotero(screen):
    zotero, (kept, copy, decided, undecided, *_) = screen.zotero, screen.keys
    for key, tag in ((copy, "screening: include"), (decided, "screening: exclude")):
        zotero.add_tag(key, tag)
    screen.sync()
    zotero.merge(kept, [copy])
    for key in (decided, undecided):
        zotero.remove_from_collection(key, screen.lab.collection)
    screen.sync()
    screen.confirm("checked")
    flow = screen.flow()
    assert (flow["identified"], flow["duplicates"], flow["excluded"], flow["sought"]) == (7, 1, 1, 1)
    assert "1 record left the collection" in flow["warnings"][0]


def test_decisions_made_since_a_backup_come_back_from_their_tags(screen, tmp_path):
    backups.back_up(screen.lab.home, tmp_path / "early.zip")
    screen.work(most=4)
    screen.sync()
    before = screen.summary()["counts"]
    screen.lab.restore(tmp_path / "early.zip")
    screen.open(screen.lab.workspace)
    assert screen.summary()["counts"]["screened"] == 0
    screen.sync()
    assert screen.summary()["counts"] == before


def test_only_included_items_are_coded(screen):
    screen.work(most=3)
    coding = screen.api.post(f"{screen.path}/coding", scheme=SCHEME.model_dump())
    run.sync(screen.workspace, reviews.get(screen.db, coding["id"]))
    assert screen.tagged(min(SUGGESTED).replace("? ", "? naps full texts/")) == screen.keys[:2]
    screen.zotero.add_tag(screen.keys[0], "excluded from naps full texts: wrong outcome")
    screen.zotero.add_tag(screen.keys[1], "naps full texts/design: RCT")
    run.sync(screen.workspace, reviews.get(screen.db, coding["id"]))
    flow = screen.flow()
    assert (flow["assessed"], flow["reports_excluded"], flow["reports"]) == (2, {"wrong outcome": 1}, 1)
