"""`host check`. One test trains for real; the others stand in for the steps, and for the GPU."""

import json
import sys
from pathlib import Path

import pytest
import tomlkit
from filelock import FileLock

from support import tiny_model
from support.commands import error_of, tagwright
from tagwright_training import hardware
from tagwright_training.errors import OUT_OF_MEMORY, TrainingError
from tagwright_training.host import check
from tagwright_training.run import Run

STAND_IN = [sys.executable, str(Path(__file__).with_name("vllm_stand_in.py"))]


@pytest.fixture
def configure(home, tiny):
    def configure(preset="cpu", **tables):
        home.mkdir(exist_ok=True)
        recipe = tiny_model.settings(tiny, max_prompt_tokens=600, rl={"max_completion_tokens": 12})
        settings = {"training": {"preset": preset, "recipe": recipe}, "host": {"vllm_command": STAND_IN}, **tables}
        (home / "config.toml").write_text(tomlkit.dumps(settings))

    return configure


def checked():
    report = json.loads(tagwright("host", "check", "--json", "--papers", 50, fails=True).stdout)
    return report, {each["step"]: (each["outcome"], each["message"]) for each in report["findings"]}


def test_each_stage_takes_its_largest_step_and_a_missing_layout_pipeline_fails(configure, home, monkeypatch):
    configure()
    (home / "docling-models").mkdir()
    monkeypatch.setenv("DOCLING_ARTIFACTS_PATH", str(home / "docling-models"))
    report, steps = checked()
    assert [outcome for outcome, _ in steps.values()] == ["ok", "ok", "ok", "ok", "failed"], steps
    assert "loaded the new adapter" in steps["serving"][1] and "layout" in steps["reading"][1]
    sft, rl = (report["costs"][stage] for stage in ("sft", "rl"))
    assert report["hours"] == pytest.approx((4 * 50 * sft["step_seconds"] + 2 * rl["step_seconds"]) / 3600)
    assert report["preset"] == "cpu" and all(each["peak_bytes"] >= each["loaded_bytes"] > 0 for each in (sft, rl))
    run = Run(home / "host" / "check" / "run")
    assert run.log("sft")[0]["num_tokens"] > 0.85 * (600 + 64) and run.log("rl")[0]["completions/min_length"] == 12
    assert not list(home.rglob("*.safetensors"))


def test_a_card_that_is_too_small_is_told_the_preset_that_suits_it(configure, monkeypatch):
    def too_large(*_):
        raise TrainingError(OUT_OF_MEMORY)

    configure("paper", reading={"pipeline": "rules"})
    card = hardware.Gpu("NVIDIA A40", 45 * check.GB, driver="580.65")
    for name in ("working_gpus", "listed_gpus"):
        monkeypatch.setattr(hardware, name, lambda: [card])
    monkeypatch.setattr(hardware, "unusable_gpu", str)
    monkeypatch.setattr(check, "measure", too_large)
    report, steps = checked()
    assert "NVIDIA A40 (45 GB), with driver 580.65" in steps["gpu"][1] and "ran out of memory" in steps["sft"][1]
    assert (steps["rl"][0], report["preset"], report["hours"]) == ("skipped", "24gb", None)
    assert "not from the GPU" in steps["serving"][1]  # the stand-in takes none of its memory


def test_no_large_model_is_fetched_for_a_machine_without_a_gpu(tiny, home, monkeypatch):
    home.mkdir()
    (home / "config.toml").write_text("[reading]\npipeline = 'rules'")
    monkeypatch.setattr(hardware, "gpu_count", lambda: 0)
    monkeypatch.setattr(hardware, "listed_gpus", list)
    report, steps = checked()
    assert [outcome for outcome, _ in steps.values()] == ["failed", *["skipped"] * 4] and report["preset"] == "cpu"


def test_it_leaves_a_running_host_alone(home):
    (home / "host").mkdir(parents=True)
    with FileLock(home / "host" / "lock"):
        assert "host is running here" in tagwright("host", "check", fails=True).stderr
    assert "no preset 'huge'" in error_of("host", "check", "--preset", "huge")
