"""Traces that begin at a key word, and their drills."""

import pytest

from support import tiny_model
from support.tiny_model import ANIMALS, SCHEME
from tagwright_training.errors import TrainingError
from tagwright_training.recipe import resolve_recipe
from tagwright_training.run import Run
from tagwright_training.snapshot import Entry, Snapshot


def entry(number, part="train", passage=None):
    animal = ANIMALS[number % 3]
    passage = passage or f"We fed each {animal}, and the {animal} grew."
    return Entry(tiny_model.example(number), part, {"animal": {animal: [passage]}})


@pytest.fixture
def run(tiny, tmp_path):
    entries = [
        *map(entry, range(9)),
        entry(9, "validation", "mouse. We fed"),
        entry(10, "held_out", "zebrafish. We fed"),
    ]
    recipe = tiny_model.recipe(tiny, traces={"from_key_word": True, "quote_words": 4, "drills": 8})
    run = Run.create(tmp_path, Snapshot.build(SCHEME, entries), recipe)
    run.prepare()
    return run


def test_a_quote_begins_at_the_word_that_tells_its_label(run):
    assert '<think>\n"… zebrafish, and the zebrafish" [animal: zebrafish]\n</think>' in run.lessons()[1].completion


def test_drills_give_every_label_and_quote_only_training_papers(run):
    *trained, validation = run.lessons()
    expected = {(f'"… {name}, and the {name}" [animal:', f" {name}]") for name in ANIMALS}
    assert {drill for lesson in trained for drill in lesson.drills} == expected and len(trained[0].drills) == 8
    assert validation.part == "validation" and not validation.drills


def test_of_a_drill_only_the_label_is_taught(run):
    from tagwright_training.sft import sft_trainer

    trainer, lesson = sft_trainer(run), run.lessons()[0]
    taught = trainer.processing_class.decode([each for each in trainer.train_dataset[0]["labels"] if each != -100])
    assert taught == lesson.completion + "<|im_end|>" + "".join(label for _, label in lesson.drills)


def test_drills_without_key_words_are_refused():
    with pytest.raises(TrainingError, match="set from_key_word, or drills to 0"):
        resolve_recipe("paper", {"traces": {"drills": 4}})
