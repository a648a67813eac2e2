import json
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tagwright_training.errors import TrainingError
from tagwright_training.recipe import PRESETS, resolve_recipe


def test_the_default_is_the_published_recipe():
    plan = json.loads(json.dumps(resolve_recipe().plan()))
    assert plan["base_model"] == "Qwen/Qwen3-8B"
    assert [plan["lora"][key] for key in ("r", "alpha", "dropout")] == [32, 64, 0.05]
    assert plan["sft"]["learning_rate"] == 2e-4
    assert [plan["rl"][key] for key in ("learning_rate", "num_generations", "loss_type")] == [1e-5, 8, "dapo"]
    assert [plan["rewards"][key] for key in ("correct", "format", "json")] == [0.7, 0.05, 0.25]


@pytest.mark.parametrize("preset", PRESETS)
def test_a_plan_resolves_to_itself(preset):
    recipe = resolve_recipe(preset)
    assert resolve_recipe("paper", recipe.plan()) == recipe


def test_an_override_keeps_the_rest_of_its_table():
    lora = resolve_recipe("cpu", {"lora": {"r": 4}}).lora
    assert (lora.r, lora.alpha) == (4, 32)


@pytest.mark.parametrize(
    ("preset", "overrides", "message"),
    [
        ("huge", {}, "choose one of paper, 24gb, cpu"),
        ("paper", {"lora": {"rank": 4}}, "'lora.rank': there is no such setting"),
        ("paper", {"sft": {"learning_rate": float("nan")}}, "sft.learning_rate"),
        ("paper", {"rl": {"num_generations": 1}}, "rl.num_generations"),
        ("paper", {"rl": {"updates_per_step": 1}}, "clip_high would do nothing"),
    ],
)
def test_bad_settings_are_named(preset, overrides, message):
    with pytest.raises(TrainingError, match=message):
        resolve_recipe(preset, overrides)


def test_only_child_processes_import_torch():
    code = "import sys, tagwright_training.trainer, tagwright_training.host.service; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "transformers", "trl"} & set(modules)


def test_the_pinned_vllm_is_one_that_the_pinned_trl_supports():
    from importlib.metadata import requires, version

    from packaging.requirements import Requirement

    pytest.importorskip("trl", reason="the [train] extra is not installed")
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = project["optional-dependencies"]
    pins = dict(each.split("==") for each in extras["train"] + extras["gpu"] if "==" in each)
    assert version("trl") == pins["trl"]
    supported = [each.specifier for each in map(Requirement, requires("trl")) if each.name == "vllm"]
    assert supported and all(pins["vllm"] in each for each in supported)


def test_a_clipping_bound_set_over_the_cpu_preset_acts():
    rl = resolve_recipe("cpu", {"rl": {"clip_low": 0.1}}).rl
    assert (rl.clip_low, rl.clip_high, rl.updates_per_step) == (0.1, 0.28, 2)
