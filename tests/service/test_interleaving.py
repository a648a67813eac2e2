"""A person, the service and crashes take turns at random; the promises must hold at every step."""

import random

import pytest

from support.lab import CHECKED, WAITING
from tagwright.loop import run
from tagwright.store import verdicts
from tagwright.store.database import Database
from tagwright_connector.client import ZoteroClient

LABELS = {"design": ["RCT", "cohort", "survey"], "outcome": ["pain", "sleep", "mood"], "country": ["Peru", "Fiji"]}


class Crash(BaseException):
    """Passes every handler, as a killed process would."""


class Person:
    """Edits tags, and keeps their own record of what they did, against which the store is checked."""

    def __init__(self, zotero, keys, chance):
        self.zotero, self.keys, self.chance = zotero, keys, chance
        self.own = {key: set() for key in keys}  # typed by the person and not deleted since
        self.affirmed = {key: set() for key in keys}
        self.denied = {key: set() for key in keys}
        self.ever_checked = set()

    def act(self):
        key = self.chance.choice(self.keys)
        tags = sorted(self.zotero.tags(key))
        suggestions = [tag for tag in tags if tag.startswith("? ")]
        labels = [tag for tag in tags if ": " in tag and tag not in suggestions]
        field = self.chance.choice(list(LABELS))
        move = self.chance.choice(["accept", "reject", "type", "withdraw", "check", "note", "put back"])
        if move in ("accept", "reject") and suggestions:
            tag = self.chance.choice(suggestions)
            self.remove(key, tag)
            if move == "accept":
                self.add(key, tag[2:])
        elif move == "type":
            self.add(key, f"{field}: {self.chance.choice(LABELS[field])}")
        elif move == "withdraw" and labels:
            self.remove(key, self.chance.choice(labels))
        elif move == "check" and CHECKED in tags:
            self.zotero.remove_tag(key, CHECKED)
        elif move == "check":
            self.zotero.add_tag(key, CHECKED)
            self.ever_checked.add(key)
            self.affirmed[key] |= {tag[2:] for tag in suggestions}
        elif move == "put back" and self.denied[key] and CHECKED not in tags:
            self.zotero.add_tag(key, f"? {self.chance.choice(sorted(self.denied[key]))}")
        elif move == "note":
            self.add(key, f"unrelated {self.chance.randrange(5)}")
        if CHECKED in self.zotero.tags(key):
            # The service sees only the outcome of several edits, in which the ✅ is on all that is there.
            self.affirmed[key] |= {tag[2:] for tag in self.zotero.tags(key) if tag.startswith("? ")}

    def add(self, key, tag):
        if tag not in self.zotero.tags(key):
            self.zotero.add_tag(key, tag)
            # Retyping a label that was deleted since the last pass is no edit that the service can see.
            if key not in self.ever_checked or tag not in self.denied[key]:
                self.own[key].add(tag)
            self.affirmed[key].add(tag)

    def remove(self, key, tag):
        self.zotero.remove_tag(key, tag)
        self.own[key].discard(tag)
        self.denied[key].add(tag.removeprefix("? "))


class Saboteur:
    """Counts down over the service's database statements and writes, then crashes it or lets the person in."""

    def __init__(self, monkeypatch):
        self.fuse, self.effect = None, None
        for owner, name in [
            (Database, "execute"),
            *((ZoteroClient, n) for n in ("change_tags", "create_note", "update_note")),
        ]:
            monkeypatch.setattr(owner, name, self._wrapped(getattr(owner, name), weight=1 if owner is Database else 15))

    def _wrapped(self, method, weight):
        def wrapper(*arguments, **options):
            self._burn(weight)
            result = method(*arguments, **options)
            if weight > 1:
                self._burn(weight)
            return result

        return wrapper

    def _burn(self, amount):
        if self.fuse is not None:
            self.fuse -= amount
            if self.fuse <= 0:
                self.fuse = None
                self.effect()


def crash():
    raise Crash


def assert_promises(lab, person):
    for key in person.keys:
        assert person.own[key] <= lab.zotero.tags(key), "a person's tag was lost"
        assert len(lab.zotero.notes(key)) <= 1, "a note was doubled"
        for verdict in verdicts.of_paper(lab.workspace.db, lab.paper(key).id) if lab.paper(key) else []:
            tag = f"{verdict.field_id}: {verdict.label}"
            grounds = {
                "yes": tag in person.affirmed[key],
                "no": tag in person.denied[key],
                "withdrawn": tag in person.denied[key] or key in person.ever_checked,
            }
            assert grounds.get(verdict.decision, key in person.ever_checked), f"{verdict} was invented"


@pytest.mark.parametrize("seed", [*range(12), 100, 104])
def test_no_tag_is_lost_no_note_doubled_and_no_verdict_invented(stand_in_lab, monkeypatch, seed):
    lab, chance = stand_in_lab, random.Random(seed)
    person = Person(lab.zotero, [lab.add_paper() for _ in range(3)], chance)
    run.exchange(lab.workspace, lab.review_id, run.Report(""))
    saboteur = Saboteur(monkeypatch)
    for _ in range(25):
        for _ in range(chance.randrange(3)):
            person.act()
        lab.time += chance.choice([1, 60, 3600])
        if refresh := chance.random() < 0.4:
            lab.engine.scores = {field: {name: chance.random() for name in names} for field, names in LABELS.items()}
        trouble = chance.choice(["none", "crash", "crash", "edit", "lost reply", "lost request"])
        if trouble in ("crash", "edit"):
            saboteur.fuse, saboteur.effect = chance.randrange(1, 200), crash if trouble == "crash" else person.act
        elif trouble == "lost reply":
            lab.zotero.drop_reply()
        elif trouble == "lost request":
            lab.zotero.fail_next(None, method="PATCH")
        try:
            run.sync(lab.workspace, lab.review, refresh)
        except Crash:
            lab.restart()
        saboteur.fuse = None
        lab.zotero.clear_faults()
        assert_promises(lab, person)

    lab.sync()
    assert lab.sync().writes == 0, "it did not converge"
    assert_promises(lab, person)
    assert lab.holds() == []
    for key in person.keys:
        tags = lab.zotero.tags(key)
        assert len(lab.zotero.notes(key)) == 1
        assert len(tags & {WAITING, CHECKED, "⚠️ trials"}) == 1
        standing = {(field, label): decision for field, label, decision in lab.verdicts(key)}
        recorded = {f"{field}: {label}" for (field, label), decision in standing.items() if decision == "yes"}
        assert recorded == {tag for tag in tags if ": " in tag and not tag.startswith("? ")}
