"""The stored counts, most of which are shared between papers, are those of each paper's own whole state."""

import os
import random
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest

from support.deciding import decide, some_label, some_rows
from support.folder_lab import FolderLab
from support.lab import FIELDS, Lab, scheme_with
from tagwright.coders.blind import draw
from tagwright.coders.opinions import record_opinion
from tagwright.reviews import manage
from tagwright.reviews.change_scheme import change_scheme
from tagwright.reviews.views import tallies
from tagwright.store import queue, states
from tagwright.sync import run
from tagwright.upkeep.backups import back_up
from tagwright_core.engines.base import Coding, FieldResult, LabelScore
from tagwright_core.paper import Evidence

CHANGES = ["rename", "rename field", "merge", "redefine", "drop label", "add field", "condition", "rename role"]


def scheme_of(changes):
    trial = {"name": "trial", "formerly": "RCT"} if "rename" in changes else "RCT"
    others = [{"name": "other", "formerly": ["cohort", "survey"]}] if "merge" in changes else ["cohort", "survey"]
    outcomes = [{"pain": "It aches." if "redefine" in changes else "It hurts."}, "sleep", "mood"]
    roles = [{"name": "placebo", "formerly": "control"} if "rename role" in changes else "control", "active"]
    return scheme_with(
        design={"kind": "single", "labels": [trial, *others]},
        outcome=FIELDS["outcome"] | {"labels": outcomes[: 2 if "drop label" in changes else 3]},
        country=None if "rename field" in changes else FIELDS["country"],
        nation={"kind": "open", "formerly": "country"} if "rename field" in changes else None,
        arms={"kind": "records", "fields": {"name": {"kind": "open"}, "role": {"kind": "single", "labels": roles}}},
        masked={"kind": "single", "labels": ["yes", "no"], "applies_when": "design: RCT"},
        size={"kind": "number"} | ({"applies_when": "masked: yes"} if "condition" in changes else {}),
        funded={"kind": "single", "labels": ["yes", "no"]} if "add field" in changes else None,
    )


def answering_at_random(chance):
    def result(field):
        if field.fields:
            return FieldResult(rows=tuple(some_rows(field, chance)))
        names = [label.name for label in field.labels] or [some_label(field, chance)]
        scores = sorted((LabelScore(name, chance.random()) for name in names), key=lambda each: -each.score)
        return FieldResult(tuple(scores), (scores[0].label,), none_score=chance.random() * 0.8 * field.may_be_none)

    def code(papers, scheme, fields=None, examples=()):
        return (Coding(paper.id, "dice", {field.name: result(field) for field in scheme.fields}) for paper in papers)

    return code


def assert_counts_agree(lab):
    db, stored = lab.workspace.db, defaultdict(list)
    tallies.count_all(db)
    for table, columns in {
        "labels": "facet, label, name, source",
        "names": "facet, name, standard, proposal, source",
        "answers": "field, blind, hits, total, checked_at",
    }.items():
        for paper_id, *row in db.execute(f"SELECT paper_id, {columns} FROM tallied_{table}"):
            stored[paper_id, table].append(tuple(row))
    for paper in states.of_review(db, lab.review):
        plain = tallies.of_paper(paper)
        first_of_each_label = {row[:2]: row for row in reversed(plain.labels)}.values()
        for table, rows in plain._replace(labels=first_of_each_label)._asdict().items():
            assert sorted(stored[paper.paper.id, table]) == sorted(rows), (paper.paper.id, table)


@pytest.mark.parametrize("seed", range(int(os.environ.get("TAGWRIGHT_LIVES", 2))))
def test_shared_and_plain_counts_agree_whatever_happens(stand_in, tmp_path, seed):
    chance, changes, backup = random.Random(seed), frozenset(), tmp_path / "backup.zip"
    lab = Lab(stand_in, tmp_path / "home", scheme_of(changes), held_out_share=0.3)
    lab.engine.code = answering_at_random(chance)
    random.seed(seed)  # which draws the held-out and the blind papers
    keys = [lab.add_paper(tags=["outcome: sleep"] * (number == 0)) for number in range(9)]
    run.exchange(lab.workspace, lab.review_id, run.Report("trials"))
    draw(lab.workspace.db, lab.review, 1)

    def sync():
        lab.sync()
        while lab.holds():
            manage.decide_hold(lab.workspace.db, lab.holds()[0].id, "checked")
            lab.sync()

    sync()
    steps = ["decide"] * 60 + ["tag", "code again", "scheme"] * 6 + ["sync"] * 3
    chance.shuffle(steps)
    for step in [*steps[:30], "back up", *steps[30:45], "restore", *steps[45:60], "another process", *steps[60:]]:
        db = lab.workspace.db
        if step == "decide":
            decide(db, chance)
        elif step == "tag":
            stand_in.add_tag(chance.choice(keys), chance.choice(["design: cohort", "country: Fiji", "✅ trials"]))
        elif step == "code again":
            for key in chance.sample(keys, 3):
                queue.put(db, lab.paper(key).id, "requested")
        elif step == "scheme":
            changes ^= {chance.choice(CHANGES)}
            change_scheme(lab.workspace, lab.review, scheme_of(changes))  # its tags stay pending for a while
        elif step == "back up":
            back_up(lab.home, backup)
            backed_up = changes
        elif step == "restore":
            lab.restore(backup)
            changes = backed_up
            assert_counts_agree(lab)
            lab.workspace.db.execute("UPDATE reviews SET paused = 1")  # Zotero has moved on, which is tested elsewhere
        elif step == "another process":
            command = [sys.executable, "-m", "support.deciding", lab.home.database, str(seed)]
            subprocess.run(command, cwd=Path(__file__).parents[1], check=True)
        if step in ("tag", "code again", "sync") and not lab.review.paused:
            sync()
        assert_counts_agree(lab)
    lab.close()


@pytest.fixture
def folder(tmp_path):
    lab = FolderLab(tmp_path / "home", tmp_path / "papers")
    for number in range(4):
        lab.write(f"{number}.pdf", f"Paper {number}")
    yield lab
    lab.close()


def test_papers_that_differ_only_in_scores_and_dates_are_counted_once(folder):
    folder.engine.by_title = {f"Paper {n}": {"design": {"RCT": 0.9 - n / 20, "cohort": n / 20}} for n in range(4)}
    folder.sync()
    for number in range(4):
        folder.time += 60
        folder.act(f"{number}.pdf", "check")
    tallies._shared.cache_clear()
    assert_counts_agree(folder)
    assert tallies._shared.cache_info().misses == len(FIELDS)
    assert folder.counts("design") == {"RCT": (4, 0)}


def test_a_scheme_change_outdates_only_what_came_before_it(folder):
    def check(key, disputed):
        folder.act(key, "check")
        if disputed:
            record_opinion(folder.workspace.db, folder.review, folder.paper(key).id, "second", "outcome", ["mood"])

    folder.apply(scheme_of([]))
    check("0.pdf", disputed=True)
    check("1.pdf", disputed=False)
    folder.apply(scheme_of(["redefine"]))
    check("0.pdf", disputed=False)
    check("2.pdf", disputed=True)
    check("3.pdf", disputed=False)
    assert_counts_agree(folder)
    scored = folder.workspace.db.execute("SELECT paper_id FROM tallied_answers WHERE field = 'outcome'")
    assert {paper_id for (paper_id,) in scored} == {folder.paper(key).id for key in ("0.pdf", "3.pdf")}


def test_a_decision_made_during_a_count_is_counted_afterwards(folder, monkeypatch):
    folder.sync()
    db, save = folder.workspace.db, tallies.tallies.save

    def decide_then_save(*arguments):
        folder.act("0.pdf", "accept", field="design", label="cohort")
        save(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(tallies.tallies, "save", decide_then_save)
        assert tallies.catch_up(db) == 4
    assert tallies.tallies.behind(db, folder.review_id) == 1
    assert folder.counts("design") == {"RCT": (0, 3), "cohort": (1, 0)}


def test_half_a_surrogate_pair_in_a_quote_or_a_row_is_read_back(folder):
    quoted = FieldResult((LabelScore("RCT", 0.9, (Evidence("p \ud835 0.05", "Methods", ""),)),), ("RCT",))
    results = {"design": quoted, "arms": FieldResult(rows=({"role": "active", "note": "\ud835"},))}
    folder.engine.code = lambda papers, *_, **__: (Coding(paper.id, "odd", results) for paper in papers)
    folder.sync()
    folder.act("0.pdf", "accept", field="design", label="RCT")
    assert folder.counts("design") == {"RCT": (1, 3)} and folder.counts("arms › role") == {"active": (0, 4)}
    paper = states.load(folder.workspace.db, folder.review, folder.paper("0.pdf").id)
    assert paper.history[0].evidence.evidence == paper.coding.coding.fields["design"].scores[0].evidence
    assert paper.history[0].evidence.evidence[0].quote == "p \ud835 0.05"
