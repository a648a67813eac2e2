"""Reinforcement learning with DAPO, on trl's GRPO trainer."""

import math
import random
from collections.abc import Callable, Sequence
from itertools import cycle, islice
from typing import Any

from accelerate import PartialState
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

from tagwright_training.hardware import has_vllm
from tagwright_training.models import chat_ids, load_tokenizer, load_trainable, on_gpu, opening
from tagwright_training.recipe import Rl
from tagwright_training.rewards import Earned, earned, overlong_penalty
from tagwright_training.run import Log, Run
from tagwright_training.sampling import Sampling, sample
from tagwright_training.stage import Report, common_settings, train

Row = dict[str, Any]
Group = tuple[list[list[int]], list[Any] | None]  # one paper's completions, and vLLM's log-probabilities for them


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
        # From the tokens, since trl takes the think block out of the text it passes for some models.
        words = [token for token in ids if token != tokenizer.eos_token_id]
        return earned(opened + tokenizer.decode(words), fields, judgements[paper], weights)

    def reward(name: str, of: Callable[[str, Sequence[int]], float]) -> Callable[..., list[float]]:
        def rewards(paper: list[str], completion_ids: list[list[int]], **_: Any) -> list[float]:
            return list(map(of, paper, completion_ids))

        rewards.__name__ = name
        return rewards

    per_step = rl.papers_per_step * PartialState(cpu=not on_gpu()).num_processes
    epoch = math.ceil(len(lessons) / per_step)
    # trl drops a last batch that is not full, and with it every paper of a very small set.
    rows = [{"prompt": each.rl_prompt, "paper": each.paper_id} for each in islice(cycle(lessons), epoch * per_step)]
    steps = min(epoch * rl.epochs, rl.max_steps or epoch * rl.epochs)
    prompts = {lesson.paper_id: chat_ids(tokenizer, lesson.rl_prompt) for lesson in lessons}
    config = GRPOConfig(
        **common_settings(recipe, run.folder / "rl"),
        loss_type=rl.loss_type,
        learning_rate=rl.learning_rate,
        lr_scheduler_type="constant",
        num_generations=rl.num_generations,
        gradient_accumulation_steps=rl.num_generations * rl.papers_per_step,  # so each process has whole groups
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
        vllm_mode="colocate",
        # By default trl weights whole answers by how far vLLM's arithmetic strayed, and so drops the long ones.
        vllm_importance_sampling_mode="token_truncate",
        vllm_gpu_memory_utilization=rl.vllm_memory,
        vllm_max_model_length=max(map(len, prompts.values())) + rl.max_completion_tokens,
    )
    return _DapoTrainer(
        rl,
        prompts,
        lambda paper, ids: judge(paper, ids).total(weights),
        model=load_trainable(recipe, run.folder / "sft" if "sft" in run.stages else None),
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


class _DapoTrainer(GRPOTrainer):  # type: ignore[misc]
    """Adds dynamic sampling, which trl lacks. It overrides private methods, which is why trl is pinned."""

    def __init__(
        self, rl: Rl, prompts: dict[str, list[int]], reward: Callable[[str, Sequence[int]], float], **settings: Any
    ) -> None:
        super().__init__(**settings)
        self._rl, self._prompts, self._reward = rl, prompts, reward
        self._groups: list[Group] = []

    def _generate_and_score_completions(self, inputs: list[Row]) -> Any:
        size = self._rl.num_generations
        chance = random.Random(f"{self.args.seed} {self.state.global_step} {self.accelerator.process_index}")
        rows = inputs[::size]
        self._groups = []
        replaced = 0
        for place in range(len(rows)):
            group = self._sample(rows[place])
            for _ in range(self._rl.dynamic_sampling):
                # Equal rewards give every answer an advantage of 0, and the step would teach nothing.
                if len({round(self._reward(rows[place]["paper"], ids), 6) for ids in group[0]}) > 1:
                    break
                rows[place] = self.train_dataset[chance.randrange(len(self.train_dataset))]
                group = self._sample(rows[place])
                replaced += 1
            self._groups.append(group)
        self._metrics["train"]["replaced_groups"].append(replaced)
        return super()._generate_and_score_completions([row for row in rows for _ in range(size)])

    def _sample(self, row: Row) -> Group:
        rl = self._rl
        prompts = [self._prompts[row["paper"]]] * rl.num_generations
        if self.use_vllm:
            group: Group = super()._generate_single_turn(prompts, None, {}, rl.num_generations)
            return group
        model = self.accelerator.unwrap_model(self.model)
        samples = sample(model, self.eos_token_ids, prompts, Sampling(rl.max_completion_tokens, rl.temperature))
        return [each.ids for each in samples], None

    def _generate_single_turn(self, *_: Any, **__: Any) -> Group:
        """Hands trl the groups that were kept."""
        completions = [ids for group, _ in self._groups for ids in group]
        return completions, [each for _, logprobs in self._groups for each in logprobs or ()] or None
