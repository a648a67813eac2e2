"""A review's whole life, in random order: no decision is lost, moved or invented, and all that shows them agrees.

The machine keeps its own record of what people decided, and compares it with the review after every step.
"""

import os
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from support.lab import CHECKED, FIELDS, Lab, scheme_with
from tagwright.domain.statuses import MACHINES, PEOPLES, WHOLE
from tagwright.reviews.manage import decide_hold
from tagwright.store import verdicts
from tagwright.upkeep.backups import back_up

CHANGES = ["rename", "merge", "merge", "redefine", "add field"]
TAGGED = ["design", "outcome", "country"]
GIVEN = (*PEOPLES, "unchecked")
MERGED = {"cohort": "observational", "survey": "observational"}


def scheme_of(changes):
    trial = {"name": "trial", "formerly": "RCT"} if "rename" in changes else "RCT"
    others = [{"name": "observational", "formerly": list(MERGED)}] if "merge" in changes else list(MERGED)
    pain = {"pain": "It aches." if "redefine" in changes else "It hurts."}
    return scheme_with(
        design={"kind": "single", "labels": [trial, *others]},
        outcome=FIELDS["outcome"] | {"labels": [pain, "sleep", "mood"]},
        blinded={"kind": "single", "labels": ["yes", "no"]} if "add field" in changes else None,
    )


class Life(RuleBasedStateMachine):
    def __init__(self, zotero, folder, done):
        super().__init__()
        self.done = done  # counts the steps that a life may skip
        self.folder = Path(tempfile.mkdtemp(dir=folder))
        self.changes = frozenset()
        self.lab = lab = Lab(zotero, self.folder / "home", scheme_of(self.changes))
        self.keys = [
            lab.add_paper(abstract=f"Adults of cohort {n} were randomised to exercise or rest.") for n in range(4)
        ]
        lab.sync()
        # All by (paper, field), under the present names. A row goes by its role.
        self.values, self.rejected, self.ever_denied = defaultdict(set), defaultdict(set), defaultdict(set)
        self.before_merge = {}  # the designs of papers on which nobody has acted since the labels were merged
        self.quotes = {}
        self.exports, self.backup = [], None

    def teardown(self):
        self.lab.close()

    def paper(self, number):
        """Picks a paper for a person to act on."""
        key = self.keys[number % len(self.keys)]
        self.before_merge.pop(key, None)
        self.quotes = {place: quote for place, quote in self.quotes.items() if place[0] != key}
        if self.backup and self.backup["changes"] != self.changes:
            self.backup = None  # what was decided under a later scheme cannot be expected back
        return key

    def label(self, field, number):
        names = [label.name for label in self.lab.review.scheme.field(field).labels] or ["Peru", "Fiji"]
        return names[number % len(names)]

    def shown(self, key, field, *standings):
        return [label.name for label in self.lab.view(key, field).labels if label.standing in standings]

    def give(self, key, field, names):
        self.values[key, field] = set(names) | (set() if field == "design" else self.values[key, field])
        self.rejected[key, field] -= set(names)

    @initialize(label=st.integers(0, 5))
    def begin(self, label):
        """Every life starts with decisions of each sort, and a backup of them."""
        print("a new life, with", self.keys)
        self.check(0, "tag")
        self.accept(1, "design", 1 + label % 2, by_tag=True)
        for paper in (1, 2, 3):
            self.remove(paper, "outcome", label + paper, by_tag=True, own=False)
        self.save_rows(1, "control")
        self.save_rows(2, "active")
        self.import_a_sheet(3, "one", 2)
        self.lab.sync()
        self.back_up()

    @rule(chance=st.randoms(use_true_random=True))
    def step(self, chance):
        """One rule draws them all, evenly. With a rule each, most short lives would try only a few kinds of step."""
        paper, field, number = chance.randrange(4), chance.choice(TAGGED), chance.randrange(60)
        by_tag, own = (chance.random() < 0.5 for _ in range(2))
        steps = {
            (self.accept, paper, field, number, by_tag): 3,
            (self.remove, paper, field, number, by_tag, own): 3,
            (self.check, paper, chance.choice(["tag", "page", "bulk"])): 2,
            (self.save_rows, paper, chance.choice(["active", "control"])): 1,
            (self.import_a_sheet, paper, chance.choice(["one", "two"]), number): 2,
            (self.import_an_earlier_export, number): 3,
            (self.change_the_scheme_or_change_it_back, chance.choice(CHANGES)): 6,
            (self.merge_duplicates, paper, chance.randint(1, 2)): 2,
            (self.back_up,): 3,
            (self.restore,): 4,
        }
        ((method, *arguments),) = chance.choices(list(steps), list(steps.values()))
        print(method.__name__, *arguments)  # pytest shows these on a failure
        method(*arguments)

    def accept(self, paper, field, label, by_tag):
        key, name = self.paper(paper), self.label(field, label)
        if by_tag:
            others = self.values[key, field] - {name} if field == "design" else ()
            self.lab.edit(key, add=[f"{field}: {name}"], remove=[f"{field}: {other}" for other in others])
        else:
            self.lab.act(key, "accept", field=field, label=name)
        self.give(key, field, [name])

    def remove(self, paper, field, label, by_tag, own):
        key = self.paper(paper)
        field = next((each for each in (field, "design", "outcome") if own and self.values[key, each]), field)
        if names := sorted(self.values[key, field] if own else self.shown(key, field, "suggested")):
            name = names[label % len(names)]
            if by_tag:
                self.lab.edit(key, remove=[f"{'' if own else '? '}{field}: {name}"])
            else:
                self.lab.act(key, "withdraw" if own else "reject", field=field, label=name)
            self.values[key, field].discard(name)
            self.ever_denied[key, field].add(name)
            if not own and field == "outcome" and "redefine" not in self.changes:
                self.rejected[key, field].add(name)

    def check(self, paper, how):
        key = self.paper(paper)
        if how == "tag" and CHECKED in self.lab.zotero.tags(key):
            return
        for field in ("design", "outcome"):
            own, suggested = self.shown(key, field, "accepted"), self.shown(key, field, "suggested")
            if own or suggested:
                self.give(key, field, own or suggested if field == "design" else suggested)
        if self.lab.view(key, "design").doubts:
            self.values[key, "design"] = {line["value"] for line in self.lines(key, "design", GIVEN)}
        self.lab.time += 3600  # so that no suggestion is too recent for a ✅
        if how == "tag":
            self.lab.edit(key, add=[CHECKED])
        else:
            self.lab.act(key, "check", unchecked=how == "bulk")

    def save_rows(self, paper, role):
        self.lab.act(key := self.paper(paper), "rows", field="arms", rows=[{"role": role}])
        self.values[key, "arms"] = {role}

    def import_a_sheet(self, paper, coder, label):
        key, name = self.paper(paper), self.label("design", label)
        owners = {line["coder"] for line in self.lines(key, "design", GIVEN)}
        report = self.lab.bring(f"key,coder,design\n{key},{coder},{name}\n")
        now = self.lines(key, "design", GIVEN)
        if owners <= {coder} and {(line["value"], line["coder"]) for line in now} == {(name, coder)}:
            self.give(key, "design", [name])
        elif report.recorded:
            assert (name, coder) in {(line["value"], line["coder"]) for line in self.lines(key, "design", ["opinion"])}

    def import_an_earlier_export(self, number):
        report = self.lab.bring(name=self.exports[number % len(self.exports)])
        assert not report.recorded, "an export of the review itself has nothing to add"
        self.done["conflict with an export"] += bool(report.conflicts)

    def change_the_scheme_or_change_it_back(self, change):
        self.changes ^= {change}
        self.lab.engine.quote_from = (self.lab.engine.quote_from + 1) % 20
        self.lab.apply(scheme_of(self.changes))
        designs = {key: self.values[key, "design"] for key in self.keys}
        if change == "rename":
            self.rename({"RCT": "trial"} if change in self.changes else {"trial": "RCT"})
        elif change == "merge" and change in self.changes:
            self.before_merge = designs
            self.rename(MERGED)
        elif change == "merge":
            for key, merged in designs.items():
                found = {line["value"] for line in self.lines(key, "design", GIVEN)}
                assert {MERGED.get(name, name) for name in found} == merged
                self.values[key, "design"] = self.before_merge.get(key, found)
            self.done["merge undone"] += bool(self.before_merge)
            self.before_merge = {}

    def rename(self, names):
        for key in self.keys:
            self.values[key, "design"] = {names.get(name, name) for name in self.values[key, "design"]}
            self.ever_denied[key, "design"] |= {names.get(name, name) for name in self.ever_denied[key, "design"]}
        if names is not MERGED:
            self.before_merge = {key: {names.get(n, n) for n in own} for key, own in self.before_merge.items()}
        self.quotes = {place: quote for place, quote in self.quotes.items() if place[2] not in names}

    def merge_duplicates(self, kept, further):
        if len(self.keys) < 3:
            return
        kept, duplicate = self.paper(kept), self.paper(kept + further)
        if "observational" in self.values[kept, "design"] | self.values[duplicate, "design"]:
            return
        decided = {verdict.field_id for verdict in self.history(kept)}
        only_there = [verdict for verdict in self.history(duplicate) if verdict.field_id not in decided]
        self.lab.zotero.merge(kept, [duplicate])
        self.lab.sync()
        if self.lab.holds():
            self.lab.decide("checked")
        assert all(verdict in self.history(kept) for verdict in only_there)
        self.keys.remove(duplicate)
        self.done["merge"] += bool(only_there)
        self.values[kept, "arms"] = self.values[kept, "arms"] or self.values[duplicate, "arms"]
        for field in ("design", "outcome", "country"):
            self.values[kept, field] |= self.values[duplicate, field]
            rejected = self.rejected[kept, field] | (self.rejected[duplicate, field] - self.ever_denied[kept, field])
            self.rejected[kept, field] = rejected - self.values[kept, field]
            self.ever_denied[kept, field] |= self.ever_denied[duplicate, field]
        self.exports, self.backup = [], None

    def back_up(self):
        path = Path(tempfile.mkdtemp(dir=self.folder)) / "backup.zip"
        back_up(self.lab.home, path)
        rows = {key: self.values[key, "arms"] for key in self.keys}
        self.backup = {"path": path, "changes": self.changes, "rows": rows, "designs": self.designs()}

    def history(self, key):
        return verdicts.of_paper(self.lab.workspace.db, self.lab.paper(key).id)

    def designs(self):
        return {key: set(self.values[key, "design"]) for key in self.keys}

    def restore(self):
        """Labels given since come back from the tags. Rows and rejections since have no tag, and are lost."""
        if not self.backup or "merge" in self.changes | self.backup["changes"]:
            return
        if any("observational" in own for own in (*self.designs().values(), *self.backup["designs"].values())):
            return
        self.done["restore" if self.backup["changes"] == self.changes else "restore of another scheme"] += 1
        self.lab.restore(self.backup["path"])
        self.lab.sync()
        if any(hold.kind == "rename" for hold in self.lab.holds()):
            self.lab.apply(scheme_of(self.changes))
        while self.lab.holds():
            decide_hold(self.lab.workspace.db, self.lab.holds()[0].id, "checked")
            self.lab.sync()
        self.lab.apply(scheme_of(self.changes))
        self.values |= {(key, "arms"): rows for key, rows in self.backup["rows"].items()}
        self.rejected, self.quotes, self.exports = defaultdict(set), {}, []

    def lines(self, key, field, statuses, export=None):
        lines = export or self.lab.export()
        return [line for line in lines if (line["key"], line["field"]) == (key, field) and line["status"] in statuses]

    @invariant()
    def all_is_kept_and_all_agrees(self):
        lab = self.lab
        lab.sync()
        self.exports.append(f"export-{len(self.exports)}.jsonl")
        export, examples, views = (
            lab.export(self.exports[-1]),
            lab.examples(),
            {key: lab.view(key) for key in self.keys},
        )
        assert not lab.holds() and {line["key"] for line in export} == set(self.keys)
        decided = Counter()
        for key, view in views.items():
            for field in view.fields:
                self.nothing_is_lost_or_invented(key, field.name, export)
                decided[key] += self.the_field_agrees(key, field, export, examples.get(key, {}).get(field.name))
            assert (CHECKED in lab.zotero.tags(key)) == (view.status == "checked")
        for field in ("design", "outcome", "country"):
            people, machine = (
                Counter(line["value"] for line in export if line["field"] == field and line["status"] in statuses)
                for statuses in (PEOPLES, MACHINES)
            )
            assert lab.counts(field) == {name: (people[name], machine[name]) for name in people + machine}
        status, facts, checked = lab.status(), lab.facts(), [key for key, view in views.items() if view.checked]
        assert status.checked == facts.papers_checked == len(checked)
        assert status.complete == facts.papers_decided == sum(decided[key] == facts.fields for key in checked)
        assert facts.values_decided == decided.total()

    def nothing_is_lost_or_invented(self, key, field, export):
        given = self.lines(key, field, GIVEN, export)
        assert {line["value"] for line in given} == self.values[key, field], (key, field)
        rejected = {line["value"] for line in self.lines(key, field, ["rejected"], export)}
        assert rejected <= self.ever_denied[key, field]
        assert self.rejected[key, field] <= rejected or "redefine" in self.changes
        for line in given:
            assert self.quotes.setdefault((key, field, line["value"]), line["quote"]) == line["quote"]
        if field != "arms":
            tags = {tag for tag in self.lab.zotero.tags(key) if tag.startswith(f"{field}: ")}
            assert tags == {f"{field}: {name}" for name in self.values[key, field]}

    def the_field_agrees(self, key, field, export, learnt):
        """Returns whether a person has decided its whole value."""
        whole, opinions = self.lines(key, field.name, WHOLE, export), self.lines(key, field.name, ["opinion"], export)
        assert {line["status"] for line in whole} == ({field.status} if field.settled else set())
        known = {label.name for label in field.labels}
        exported = self.lines(key, field.name, (*GIVEN, "suggested", "rejected"), export)
        assert {(label.name, label.status) for label in field.labels if label.status} == {
            (line["value"], line["status"]) for line in exported if line["value"] in known
        }
        if field.disputed:
            assert learnt is None
        elif whole:
            assert learnt.settled and (learnt.yes or {row["role"] for row in learnt.rows}) == {
                each["value"] for each in whole
            }
        elif learnt and not opinions:
            accepted = self.lines(key, field.name, ["accepted"], export)
            assert not learnt.settled and learnt.yes == {line["value"] for line in accepted}
        return bool(learnt and learnt.settled)


def test_a_reviews_life(stand_in, tmp_path):
    quick = settings(
        max_examples=int(os.environ.get("TAGWRIGHT_LIVES", 8)),
        stateful_step_count=25,
        deadline=None,
        database=None,
        phases=[Phase.generate],  # a failure prints its steps; shrinking them would take minutes
        suppress_health_check=list(HealthCheck),
    )
    done = Counter()
    run_state_machine_as_test(seed(12)(lambda: Life(stand_in, tmp_path, done)), settings=quick)
    assert len(+done) == 5, f"these lives leave something untried: {done}"
