from dataclasses import replace

import pytest

from support.tiny_model import SCHEME, example, snapshot
from tagwright_core.engines.base import Example, Judgement
from tagwright_core.paper import Paper, Section
from tagwright_training.errors import TrainingError
from tagwright_training.lessons import require_data
from tagwright_training.recipe import resolve_recipe
from tagwright_training.snapshot import Entry, Snapshot

TITLE = "A long and distinctive title on the sleep of mice"


def entry(number, part="train", title="", **more):
    return Entry(replace(example(number), paper=replace(example(number).paper, title=title)), part, **more)


def judged(judgement):
    return Snapshot.build(SCHEME, [Entry(Example(Paper("p", "t"), {"animal": judgement}))])


def test_the_hash_follows_content_and_not_order():
    entries = [entry(0), entry(1)]
    first = Snapshot.build(SCHEME, entries).hash
    assert Snapshot.build(SCHEME, entries[::-1]).hash == first
    relabelled = Entry(Example(example(1).paper, example(2).fields))
    others = [Snapshot.build(SCHEME, [entry(0), changed]) for changed in (entry(1, "held_out"), relabelled)]
    others.append(Snapshot.build(SCHEME.model_validate({**SCHEME.model_dump(), "description": "new"}), entries))
    assert len({first, *(each.hash for each in others)}) == 4


def test_entries_come_back_whole_and_cannot_be_changed():
    paper = Paper("p", "عنوان 🧪", "one\u2028two\x85three\r", (Section("A", "b\nc", appendix=True),))
    given = Entry(Example(paper, example(0).fields), "validation", {"animal": {"mouse": ["two"]}}, "why", ("doi",))
    made = Snapshot.build(SCHEME, [given])
    made.entries()[0].example.fields.clear()
    assert made.entries() == [given]


def test_unknown_none_and_rejected_stay_different():
    assert not judged(Judgement()).entries()
    for judgement in (Judgement(settled=True), Judgement(no=frozenset(["mouse"]))):
        assert judged(judgement).entries()[0].example.fields == {"animal": judgement}


def test_a_label_that_left_the_scheme_does_not_become_none_applies():
    assert not judged(Judgement(yes=frozenset(["dodo"]), settled=True)).entries()


def test_copies_go_to_the_most_protected_part():
    entries = [
        entry(0, same_as=("doi",)),
        entry(1, title=TITLE, same_as=("doi",)),
        entry(2, "held_out", title=TITLE.upper() + "."),
        entry(3, title="Editorial"),
        entry(4, "held_out", title="Editorial"),
        Entry(replace(example(4), paper=replace(entry(4, title="Editorial").example.paper, id="same text"))),
    ]
    assert [each.example.paper.id for each in Snapshot.build(SCHEME, entries).entries("train")] == ["paper-003"]


def test_the_gate_gets_each_paper_once_and_none_that_a_model_has_seen():
    made = Snapshot.build(SCHEME, [entry(0, "held_out", TITLE), entry(1, "held_out", TITLE), entry(2, "held_out")])
    assert [each.paper.id for each in made.gate_examples()] == ["paper-000", "paper-002"]
    assert [each.paper.id for each in made.gate_examples(entry(9, title=TITLE).fingerprints)] == ["paper-002"]


def test_a_set_that_cannot_be_trained_on_says_why():
    with pytest.raises(TrainingError, match="twice"):
        Snapshot.build(SCHEME, [entry(0), entry(0)])
    with pytest.raises(TrainingError, match="nothing to train on"):
        require_data(snapshot(train=0, held_out=3), resolve_recipe())
    with pytest.raises(TrainingError, match="use mode 'rl'"):
        require_data(judged(Judgement(no=frozenset(["mouse"]))), resolve_recipe())


def test_hugging_face_datasets_reads_it(tmp_path):
    datasets = pytest.importorskip("datasets", reason="the [train] extra is not installed")
    (tmp_path / "set.jsonl").write_bytes(snapshot(train=2, held_out=1).jsonl)
    rows = datasets.Dataset.from_json(str(tmp_path / "set.jsonl"), cache_dir=str(tmp_path))
    assert list(rows["part"]) == ["train", "train", "held_out"]
