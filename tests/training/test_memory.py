"""Running out of memory costs a smaller group or a shorter prompt, and not the night."""

import sys
from dataclasses import replace

import pytest

from support import tiny_model
from tagwright_core.paper import Paper, Section
from tagwright_training import run as runs
from tagwright_training.errors import OUT_OF_MEMORY, TrainingError
from tagwright_training.processes import Child
from tagwright_training.run import Run
from tagwright_training.shrinking import longest_prompt
from tagwright_training.snapshot import Entry, Snapshot
from tagwright_training.traces import Taught, Trace

# Stands in for the worker on a machine that holds so many characters of prompt, and so many answers.
WORKER = """
import json, os, signal, sys
from pathlib import Path
how, room, answers, folder, *stages = sys.argv[1:]
folder = Path(folder)
reduced = folder / "reduced.json"
group = json.loads(reduced.read_text())["recipe"]["rl"]["num_generations"] if reduced.exists() else 8
for stage in stages:
    size = max(len(each[stage + "_prompt"][1]["content"]) for each in json.loads((folder / "lessons.json").read_text()))
    if size > int(room) or (stage == "rl" and group > int(answers)):
        if how == "killed":
            os.kill(os.getpid(), signal.SIGKILL)
        (folder / "error.txt").write_text(how)
        sys.exit(1)
    (folder / stage).mkdir()
    (folder / stage / "log.json").write_text("[]")
"""
TRACE = '<think>[animal: mouse] "We fed each mouse" says so</think><answer>{"animal": "mouse"}</answer>'


@pytest.fixture
def run(tiny, tmp_path):
    text = "\n\n".join(tiny_model.abstract(3 * number) for number in range(60))
    long = replace(tiny_model.example(0), paper=Paper("long", "t", sections=(Section("Body", text),)))
    recipe = tiny_model.recipe(tiny, rl={"num_generations": 8})
    run = Run.create(tmp_path, Snapshot.build(tiny_model.SCHEME, [Entry(long)]), recipe)
    run.prepare(Taught(teacher="paid", traces={"long": Trace("teacher", TRACE)}))
    return run


def on_a_machine(monkeypatch, how, room, answers):
    def child(command, *rest):
        return Child([sys.executable, "-S", "-c", WORKER, how, str(room), str(answers), *command[3:]], *rest)

    monkeypatch.setattr(runs, "Child", child)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows refuses memory, and kills no process for it")
@pytest.mark.parametrize(("how", "words"), [(OUT_OF_MEMORY, "ran out of memory"), ("killed", "was killed")])
def test_prompts_and_groups_shrink_until_they_fit_and_the_paid_trace_stays(run, monkeypatch, how, words):
    before = longest_prompt(run.recipe.base_model, run.lessons())
    on_a_machine(monkeypatch, how, room=4000, answers=4)
    run.train()
    again = Run(run.folder)
    shorter, smaller = again.memory_notes
    assert shorter.startswith(f"SFT {words}") and f"in place of {before:,}" in shorter
    assert smaller.startswith(f"RL {words}") and "4 answers a paper in place of 8" in smaller
    assert longest_prompt(run.recipe.base_model, again.lessons()) <= again.recipe.max_prompt_tokens < before
    assert [(each.kind, each.shortened) for each in again.lessons()] == [("teacher", True)]


def test_rl_that_shortens_its_prompts_leaves_what_sft_learnt_from(run, monkeypatch):
    (before,) = run.lessons()
    on_a_machine(monkeypatch, OUT_OF_MEMORY, room=10**6, answers=2)
    run.train()
    (after,) = run.lessons()
    assert after.sft_prompt == before.sft_prompt and len(str(after.rl_prompt)) < len(str(before.rl_prompt))
    assert run.recipe.rl.num_generations == 2


@pytest.mark.parametrize(("how", "reduced"), [(OUT_OF_MEMORY, True), ("Training diverged.", False)])
def test_a_run_that_nothing_saves_fails_with_its_reason(run, monkeypatch, how, reduced):
    on_a_machine(monkeypatch, how, room=1, answers=8)
    with pytest.raises(TrainingError) as failure:
        run.train()
    assert str(failure.value) == how and bool(run.memory_notes) == reduced
