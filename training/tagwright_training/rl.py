"""Reinforcement learning with DAPO, on trl's GRPO trainer."""

import math
from collections.abc import Callable, Sequence
from itertools import cycle, islice
from typing import Any

from accelerate import PartialState
from datasets import Dataset
from transformers import TrainerCallback
from trl import GRPOConfig

from tagwright_training.attention import shares_openings
from tagwright_training.candidates import checkpoint_folder, collapse, scored, sft_score
from tagwright_training.dapo import DapoTrainer
from tagwright_training.hardware import has_vllm
from tagwright_training.models import chat_ids, load_tokenizer, load_trainable, on_gpu, opening, written
from tagwright_training.rewards import Earned, earned, overlong_penalty
from tagwright_training.run import Log, Run
from tagwright_training.stage import Report, common_settings, save_adapter, train
from tagwright_training.steps import all_steps, epoch_steps
from tagwright_training.validation import validate


def train_rl(run: Run, report: Report) -> Log:
    updates = run.recipe.rl.updates_per_step
    return train(rl_trainer(run), lambda done, total: report(done // updates, total // updates))


def rl_trainer(run: Run) -> Any:
    recipe, rl, weights = run.recipe, run.recipe.rl, run.recipe.rewards
    tokenizer, fields = load_tokenizer(recipe.base_model), run.snapshot.scheme.fields
    judgements = {entry.example.paper.id: entry.example.fields for entry in run.snapshot.entries("train")}
    lessons = [lesson for lesson in run.lessons() if lesson.part == "train"]
    opened = opening(tokenizer)

    def judge(paper: str, ids: Sequence[int]) -> Earned:
        return earned(opened + written(tokenizer, ids), fields, judgements[paper], weights)

    def reward(name: str, of: Callable[[str, Sequence[int]], float]) -> Callable[..., list[float]]:
        def rewards(paper: list[str], completion_ids: list[list[int]], **_: Any) -> list[float]:
            return list(map(of, paper, completion_ids))

        rewards.__name__ = name
        return rewards

    processes = PartialState(cpu=not on_gpu()).num_processes
    epoch, per_step = epoch_steps(rl, len(lessons), processes), rl.papers_per_step * processes
    # trl drops a last batch that is not full, and with it every paper of a very small set.
    rows = [{"prompt": each.rl_prompt, "paper": each.paper_id} for each in islice(cycle(lessons), epoch * per_step)]
    steps = all_steps(rl, len(lessons), processes)
    prompts = {lesson.paper_id: chat_ids(tokenizer, lesson.rl_prompt) for lesson in lessons}
    model = load_trainable(recipe, run.folder / "sft" if "sft" in run.stages else None)
    at_once = rl.num_generations if shares_openings(model) else 1
    config = GRPOConfig(
        **common_settings(recipe, run.folder / "rl", at_once),
        loss_type=rl.loss_type,
        learning_rate=rl.learning_rate,
        lr_scheduler_type="constant",
        num_generations=rl.num_generations,
        gradient_accumulation_steps=rl.num_generations * rl.papers_per_step // at_once,  # whole groups on each process
        num_iterations=rl.updates_per_step,
        max_steps=steps * rl.updates_per_step,
        save_steps=rl.checkpoint_steps * rl.updates_per_step,
        epsilon=rl.clip_low,
        epsilon_high=rl.clip_high,
        disable_dropout=True,  # or the clipped ratio would measure noise
        temperature=rl.temperature,
        max_completion_length=rl.max_completion_tokens,
        reward_weights=[weights.correct, weights.format, weights.valid_json, 1.0],
        use_vllm=rl.vllm_memory > 0 and has_vllm(),
        generation_kwargs={"ignore_eos": True} if run.trial else None,
        vllm_mode="colocate",
        # By default trl weights whole answers by how far vLLM's arithmetic strayed, and so drops the long ones.
        vllm_importance_sampling_mode="token_truncate",
        vllm_gpu_memory_utilization=rl.vllm_memory,
        vllm_max_model_length=max(map(len, prompts.values())) + rl.max_completion_tokens,
    )
    return DapoTrainer(
        rl.model_copy(update={"dynamic_sampling": 0}) if run.trial else rl,
        prompts,
        lambda paper, ids: judge(paper, ids).total(weights),
        full_length=run.trial,
        model=model,
        callbacks=[] if run.trial else [_Validation(run, steps)],
        args=config,
        train_dataset=Dataset.from_list(rows),
        processing_class=tokenizer,
        reward_funcs=[
            reward("correct", lambda paper, ids: judge(paper, ids).correct),
            reward("format", lambda paper, ids: judge(paper, ids).format),
            reward("json", lambda paper, ids: judge(paper, ids).json),
            reward("overlong", lambda _, ids: overlong_penalty(len(ids), rl.max_completion_tokens, rl.overlong_share)),
        ],
    )


class _Validation(TrainerCallback):  # type: ignore[misc]
    """Scores the adapter at even intervals, keeps those that may be chosen, and stops a run that has collapsed."""

    def __init__(self, run: Run, steps: int) -> None:
        self._run, self._steps = run, steps

    def on_step_end(self, args: Any, state: Any, control: Any, model: Any, processing_class: Any, **_: Any) -> None:
        run, rl = self._run, self._run.recipe.rl
        step, midway = divmod(state.global_step, rl.updates_per_step)
        if midway or (step % math.ceil(self._steps / rl.validations) and step < self._steps):
            return
        earlier = [*sft_score(run), *scored(state.log_history)]
        score = {"after": step, **validate(run, model, processing_class)}
        if state.is_world_process_zero and all(score["micro_f1"] > line["micro_f1"] for line in earlier):
            save_adapter(model, checkpoint_folder(run, step))
        state.log_history.append(score)  # which a checkpoint holds
        control.should_training_stop |= bool(collapse([*earlier, score]))
