"""A person, the service and crashes take turns at random; the promises must hold at every step."""

import random

import pytest

from support.lab import CHECKED, WAITING
from support.random_person import LABELS, Person, broken_promises
from tagwright.store.database import Database
from tagwright.sync import run
from tagwright_connector.client import ZoteroClient


class Crash(BaseException):
    """Logins every handler, as a killed process would."""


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
        assert not list(broken_promises(lab, person))

    lab.sync()
    assert lab.sync().writes == 0, "it did not converge"
    assert not list(broken_promises(lab, person))
    assert lab.holds() == []
    for key in person.keys:
        tags = lab.zotero.tags(key)
        assert len(lab.zotero.notes(key)) == 1
        assert len(tags & {WAITING, CHECKED, "⚠️ trials"}) == 1
        standing = {(field, label): decision for field, label, decision in lab.verdicts(key)}
        recorded = {f"{field}: {label}" for (field, label), decision in standing.items() if decision == "yes"}
        assert recorded == {tag for tag in tags if ": " in tag and not tag.startswith("? ")}
