"""trl's GRPO trainer, with what DAPO needs besides. It overrides private methods, which is why trl is pinned."""

import random
from collections.abc import Callable, Sequence
from typing import Any

import torch
from trl import GRPOTrainer
from trl.trainer.utils import split_tensor_dict

from tagwright_training.attention import UNSCORED, branched
from tagwright_training.recipe import Rl
from tagwright_training.sampling import Sampling, sample

Row = dict[str, Any]
Group = tuple[list[list[int]], list[Any] | None]  # one paper's completions, and vLLM's log-probabilities for them


class DapoTrainer(GRPOTrainer):  # type: ignore[misc]
    """Adds dynamic sampling, and reads a paper once for all its answers."""

    _buffered_inputs: list[Any] | None

    def __init__(
        self,
        rl: Rl,
        prompts: dict[str, list[int]],
        reward: Callable[[str, Sequence[int]], float],
        full_length: bool,
        **settings: Any,
    ) -> None:
        super().__init__(**settings)
        self._rl, self._prompts, self._reward = rl, prompts, reward
        self._stops = [] if full_length else self.eos_token_ids
        self._groups: list[Group] = []

    def _prepare_inputs(self, inputs: list[Row]) -> Any:
        """As in trl, but without the shuffle that would part a paper's answers."""
        parts = self.args.steps_per_generation
        if self._step % (parts * self.num_iterations) == 0 or not self._buffered_inputs:
            self._buffered_inputs = split_tensor_dict(self._generate_and_score_completions(inputs), parts)
        return self._buffered_inputs[self._step % parts]

    def _generate_and_score_completions(self, inputs: list[Row]) -> Any:
        size = self._rl.num_generations
        chance = random.Random(f"{self.args.seed} {self.state.global_step} {self.accelerator.process_index}")
        rows = inputs[::size]
        self._groups = []
        signals: list[bool] = []
        for place in range(len(rows)):
            for tries in range(self._rl.dynamic_sampling + 1):
                if tries:
                    rows[place] = self.train_dataset[chance.randrange(len(self.train_dataset))]
                group = self._sample(rows[place])
                # Equal rewards give every answer an advantage of 0, and the step would teach nothing.
                signals.append(len({round(self._reward(rows[place]["paper"], ids), 6) for ids in group[0]}) > 1)
                if signals[-1]:
                    break
            self._groups.append(group)
        self._metrics["train"]["replaced_groups"].append(len(signals) - len(rows))
        self._metrics["train"]["signal"].append(sum(signals) / len(signals))
        return super()._generate_and_score_completions([row for row in rows for _ in range(size)])

    def _sample(self, row: Row) -> Group:
        rl = self._rl
        prompts = [self._prompts[row["paper"]]] * rl.num_generations
        if self.use_vllm:
            group: Group = super()._generate_single_turn(prompts, None, {}, rl.num_generations)
            return group
        model = self.accelerator.unwrap_model(self.model)
        samples = sample(model, self._stops, prompts, Sampling(rl.max_completion_tokens, rl.temperature))
        return [each.ids for each in samples], None

    def _generate_single_turn(self, *_: Any, **__: Any) -> Group:
        """Hands trl the groups that were kept."""
        completions = [ids for group, _ in self._groups for ids in group]
        return completions, [each for _, logprobs in self._groups for each in logprobs or ()] or None

    def _get_per_token_logps_and_entropies(
        self, model: Any, input_ids: Any, attention_mask: Any, width: int, batch_size: int | None = None, **_: Any
    ) -> tuple[Any, Any, None]:
        """The last `width` columns are the completions. A batch is the answers to one paper, or a single one."""
        size, held = batch_size or len(input_ids), attention_mask.bool()
        labels = input_ids.masked_fill(~held, UNSCORED)
        labels[:, :-width] = UNSCORED
        log_probs, entropies = [], []
        for ids, wanted, masks in zip(input_ids.split(size), labels.split(size), held.split(size), strict=True):
            rows = ([row[mask].tolist() for row, mask in zip(each, masks, strict=True)] for each in (ids, wanted))
            with self.accelerator.autocast():
                outputs = model(**self._prepare_input(branched(*rows)), fused_lm_head=True)
            log_probs.append(outputs.log_probs[outputs.label_mask])
            entropies.append(outputs.entropy[outputs.label_mask])

        def padded(parts: list[Any]) -> Any:
            values = torch.cat(parts)
            return values.new_zeros(len(input_ids), width).masked_scatter(held[:, -width:], values)

        return padded(log_probs), padded(entropies), None
