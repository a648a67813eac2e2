"""How to train. The defaults are the published recipe; this module needs no torch."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from tagwright_training.errors import TrainingError

Mode = Literal["sft", "rl", "sft+rl"]
_ATTENTION = ("q_proj", "k_proj", "v_proj", "o_proj")
_FEED_FORWARD = ("gate_proj", "up_proj", "down_proj")


class _Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, serialize_by_alias=True)


class Lora(_Settings):
    r: int = Field(default=32, ge=1, le=512)
    alpha: int = Field(default=64, ge=1)
    dropout: float = Field(default=0.05, ge=0, lt=1)
    targets: tuple[str, ...] = Field(default=_ATTENTION, min_length=1)
    # Only this many of the last layers get an adapter, and so need a backward pass. By default all do.
    top_layers: int | None = Field(default=None, ge=1)


class Traces(_Settings):
    # Requests to the teacher per paper. With 0, traces are reused or built from evidence.
    attempts: int = Field(default=6, ge=0)
    max_tokens: int = Field(default=2048, ge=1)
    # In a trace built from evidence.
    quote_words: int = Field(default=40, ge=4)
    # Such a quote begins at the word that best tells its label.
    from_key_word: bool = False
    # How many such quotes, of any training paper, follow each trace to teach their labels.
    drills: int = Field(default=0, ge=0)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.drills and not self.from_key_word:
            raise ValueError("drills teach quotes that begin at a key word; set from_key_word, or drills to 0")
        return self


class Sft(_Settings):
    learning_rate: float = Field(default=2e-4, gt=0)
    schedule: Literal["constant", "linear"] = "constant"
    weight_decay: float = Field(default=0.01, ge=0)
    epochs: int = Field(default=5, ge=1)
    # Never cuts the first epoch short: every checked paper is seen.
    max_steps: int | None = Field(default=30, ge=1)
    papers_per_step: int = Field(default=8, ge=1)  # on each process
    # A step's papers go through the model together, which reads the scheme once. Memory is then that of them all.
    together: bool = False
    checkpoint_steps: int = Field(default=5, ge=1)
    # Only processors with bf16 instructions use it: the others emulate it, several times slower than fp32.
    bf16_on_cpu: bool = True


class Rl(_Settings):
    learning_rate: float = Field(default=1e-5, gt=0)
    num_generations: int = Field(default=8, ge=2)
    loss_type: Literal["dapo"] = "dapo"
    epochs: int = Field(default=3, ge=1)
    max_steps: int | None = Field(default=None, ge=1)  # a step is one round of sampling, with its updates
    papers_per_step: int = Field(default=1, ge=1)  # on each process
    max_completion_tokens: int = Field(default=2048, ge=1)
    temperature: float = Field(default=1.0, gt=0)
    clip_low: float = Field(default=0.2, gt=0, lt=1)
    clip_high: float = Field(default=0.28, gt=0)
    updates_per_step: int = Field(default=2, ge=1)
    # The penalty grows from 0 to 1 over this last share of max_completion_tokens. 0 turns it off.
    overlong_share: float = Field(default=0.2, ge=0, le=1)
    # How often a paper whose answers all earn the same is replaced by another. 0 turns it off.
    dynamic_sampling: int = Field(default=3, ge=0)
    # The share of each GPU in which vLLM samples, where it is installed. With 0, transformers samples.
    vllm_memory: float = Field(default=0.3, ge=0, lt=1)
    checkpoint_steps: int = Field(default=5, ge=1)
    # How many times, evenly spaced, the adapter is scored on the validation papers.
    validations: int = Field(default=6, ge=1)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.updates_per_step == 1 and self.clip_high != self.clip_low:
            raise ValueError(
                "nothing is clipped in the first update on a sample, so clip_high would do nothing; "
                "set updates_per_step to 2, or clip_high equal to clip_low"
            )
        return self


class Rewards(_Settings):
    correct: float = Field(default=0.7, ge=0)
    format: float = Field(default=0.05, ge=0)
    valid_json: float = Field(default=0.25, ge=0, alias="json")
    match: Literal["exact", "jaccard"] = "exact"


class Recipe(_Settings):
    base_model: str = Field(default="Qwen/Qwen3-8B", min_length=1)
    mode: Mode = "sft+rl"
    seed: int = Field(default=0, ge=0, lt=2**31)
    processes: int | None = Field(default=None, ge=1)  # by default one per GPU
    # Longer papers are shortened as they are for coding. The model's own context is the upper limit.
    max_prompt_tokens: int = Field(default=24_000, ge=1)
    activation_checkpointing: bool = True
    lora: Lora = Lora()
    traces: Traces = Traces()
    sft: Sft = Sft()
    rl: Rl = Rl()
    rewards: Rewards = Rewards()

    def plan(self) -> dict[str, Any]:
        """Every setting, ready for JSON."""
        return self.model_dump(mode="json")


PRESETS: Mapping[str, Mapping[str, Any]] = {
    "paper": {},
    "24gb": {
        "base_model": "Qwen/Qwen3-4B",
        "max_prompt_tokens": 8_000,
        "rl": {"max_completion_tokens": 1024, "num_generations": 4, "epochs": 1, "vllm_memory": 0},
    },
    # A model this small learns little from 30 steps on attention alone, and cannot teach itself.
    "cpu": {
        "base_model": "HuggingFaceTB/SmolLM2-135M-Instruct",
        "max_prompt_tokens": 1536,
        "activation_checkpointing": False,
        "lora": {"r": 16, "alpha": 32, "dropout": 0, "targets": (*_ATTENTION, *_FEED_FORWARD), "top_layers": 15},
        "traces": {"attempts": 0, "max_tokens": 512, "quote_words": 5, "from_key_word": True, "drills": 8},
        "sft": {
            "learning_rate": 1.5e-3,
            "schedule": "linear",
            "epochs": 2,
            "max_steps": None,
            "papers_per_step": 2,
            "together": True,
            "checkpoint_steps": 30,
        },
        "rl": {
            "learning_rate": 2e-4,
            "num_generations": 6,
            "papers_per_step": 4,
            "max_steps": 6,
            "max_completion_tokens": 160,
            "temperature": 0.8,
            "updates_per_step": 1,
            "clip_high": 0.2,
            "dynamic_sampling": 1,
            "checkpoint_steps": 1,
            "validations": 2,
        },
        "rewards": {"match": "jaccard"},
    },
}


def resolve_recipe(preset: str = "paper", overrides: Mapping[str, Any] | None = None) -> Recipe:
    """The defaults, then the preset, then the overrides, which are nested like `Recipe.plan()`."""
    if preset not in PRESETS:
        raise TrainingError(f"There is no preset '{preset}'; choose one of {', '.join(PRESETS)}.")
    settings, changed = PRESETS[preset], (overrides or {}).get("rl")
    if isinstance(changed, Mapping) and changed.keys() & {"clip_low", "clip_high"}:
        # A preset that makes one update on a sample clips nothing, and whoever sets a bound wants it to act.
        settings = _merged(settings, {"rl": Rl().model_dump(include={"updates_per_step", "clip_high"})})
    try:
        return Recipe.model_validate(_merged(settings, overrides or {}))
    except ValidationError as error:
        problem = error.errors()[0]
        setting = ".".join(map(str, problem["loc"]))
        reason = "there is no such setting" if problem["type"] == "extra_forbidden" else problem["msg"]
        raise TrainingError(f"Training setting '{setting}': {reason.removeprefix('Value error, ')}.") from None


def _merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        nested = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = _merged(base[key], value) if nested else value
    return merged
