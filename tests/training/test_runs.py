"""Training in child processes, and what is said when it fails."""

import os
import sys
from pathlib import Path

import psutil
import pytest

from support import tiny_model
from tagwright_core.errors import MissingExtraError
from tagwright_training import hardware, worker
from tagwright_training.cards import curves
from tagwright_training.errors import DISK_FULL, OUT_OF_MEMORY, explain
from tagwright_training.processes import Child, end_leftovers
from tagwright_training.run import Run


def test_two_processes_share_sft_and_rl(tiny, tmp_path):
    recipe = tiny_model.recipe(tiny, processes=2, activation_checkpointing=True, sft={"epochs": 2})
    run = Run.create(tmp_path, tiny_model.snapshot(validation=3), recipe)
    run.prepare()
    run.train()
    figures = curves(run)
    assert (figures["sft_steps"], figures["rl_steps"]) == (2 * 24 / 2, 2)
    assert figures["sft_loss_late"] < figures["sft_loss_early"] - 0.5
    first = run.log("rl")[0]
    assert first["num_tokens"] > 2 * recipe.rl.num_generations * 130  # a group from each process
    assert run.progress.stage == "rl"
    assert not list(tmp_path.glob("*/checkpoints"))


def allocate_too_much():
    pytest.importorskip("torch").empty(2**50)


def run_out_on_a_gpu():
    raise pytest.importorskip("torch").OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")


def save_to_a_full_disk():
    torch = pytest.importorskip("torch")
    if not Path("/dev/full").exists():
        pytest.skip("this system has no /dev/full")
    torch.save(torch.zeros(100_000), "/dev/full")


@pytest.mark.parametrize(
    ("fail", "message"),
    [(allocate_too_much, OUT_OF_MEMORY), (run_out_on_a_gpu, OUT_OF_MEMORY), (save_to_a_full_disk, DISK_FULL)],
)
def test_the_worker_says_why_it_failed(tiny, tmp_path, monkeypatch, fail, message):
    monkeypatch.setattr(worker, "train_stage", lambda *_: fail())
    with pytest.raises(RuntimeError):
        worker.main(str(tmp_path), "sft")
    assert Run(tmp_path)._why_it_ended() == message


def test_any_other_failure_is_one_line():
    assert explain(ValueError("first\nsecond")) == "Training failed (ValueError: first); the current model stays."


def test_the_base_install_is_told_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setattr(hardware, "find_spec", lambda name: None)
    with pytest.raises(MissingExtraError, match=r"\[train\]"):
        Run.create(tmp_path, tiny_model.snapshot(), tiny_model.recipe("any")).train()


def test_leftovers_are_ended_but_not_a_stranger_with_the_same_id(tmp_path):
    child = Child([sys.executable, "-c", "import time; time.sleep(600)"], tmp_path / "child.log")
    (tmp_path / "stranger.pid").write_text(f"[{os.getpid()}, {psutil.Process().create_time() - 5}]")
    end_leftovers(tmp_path)
    assert child.exit_code is not None


@pytest.mark.parametrize("host_crashed_too", [False, True])
def test_what_a_killed_child_had_started_is_ended(tmp_path, host_crashed_too):
    code = "import subprocess, sys; subprocess.run([sys.executable, '-c', 'import time; time.sleep(600)'])"
    child = Child([sys.executable, "-c", code], tmp_path / "child.log")
    while not (engines := child._process.children()):
        assert child.exit_code is None
    child.note_descendants()
    child._process.kill()
    child._process.wait()
    end_leftovers(tmp_path) if host_crashed_too else child.end()
    assert not engines[0].is_running() or engines[0].status() == psutil.STATUS_ZOMBIE


def test_children_send_no_telemetry(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "0")
    code = "import os; print(os.environ['HF_HUB_DISABLE_TELEMETRY'], os.environ['VLLM_NO_USAGE_STATS'])"
    child = Child([sys.executable, "-c", code], tmp_path / "child.log")
    child._process.wait()
    assert child.log.read_text().split() == ["1", "1"]
