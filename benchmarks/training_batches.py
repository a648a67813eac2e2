"""Batched coding for training.py. As in the llm engine, reasoning is free and the answer is held to its schema."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import llguidance
import llguidance.hf
import torch
from peft import PeftModel

from tagwright_core.engines.llm.prompt import Message
from tagwright_training.models import chat_ids, load_base, load_tokenizer, on_gpu, opening
from tagwright_training.recipe import Recipe
from tagwright_training.sampling import Sampling, sample

_OPENING, _CLOSING = "<think>\n", "\n</think>"
_ANSWER_TOKENS = 768
_JSON_STYLE = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}


class Coder:
    def __init__(self, recipe: Recipe, adapter: Path | None, schema: dict[str, Any], seed: int | None) -> None:
        self.batch_size = 4 if on_gpu() else 20  # whole papers on a GPU, abstracts on a CPU
        self.tokenizer = load_tokenizer(recipe.base_model)
        self.vocabulary = llguidance.hf.from_tokenizer(self.tokenizer)
        answer = json.dumps({**schema, "x-guidance": _JSON_STYLE})
        self.grammar = f'start: /\\n{{0,2}}/ "<answer>" answer "</answer>"\nanswer: %json {answer}'
        self.reasoning_tokens = recipe.rl.max_completion_tokens
        model = load_base(recipe.base_model)
        model = PeftModel.from_pretrained(model, str(adapter)).merge_and_unload() if adapter else model
        self._model = model.to("cuda" if on_gpu() else "cpu")
        limit, temperature = self.reasoning_tokens + _ANSWER_TOKENS, 0.0 if seed is None else 0.6
        self._sampling = Sampling(limit, temperature, 0.95, 20, lambda: _Form(self), seed)

    def prompt(self, messages: Sequence[Message]) -> list[int]:
        return chat_ids(self.tokenizer, messages) + self.encode(_OPENING.removeprefix(opening(self.tokenizer)))

    def encode(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False))

    def complete(self, prompts: Sequence[Sequence[int]]) -> list[str]:
        samples = sample(self._model, [self.tokenizer.eos_token_id], prompts, self._sampling)
        return [_OPENING + self.tokenizer.decode(each.ids[:-1] if each.finished else each.ids) for each in samples]


class _Form:
    """Closes the reasoning for a model that tries to stop without an answer, or runs past the limit."""

    def __init__(self, coder: Coder) -> None:
        self._coder = coder
        self._written: list[int] = []
        self._forced: list[int] = []
        self._matcher: Any = None

    def mask(self, logits: Any) -> None:
        coder, stop = self._coder, self._coder.tokenizer.eos_token_id
        allowed = torch.zeros(len(logits), dtype=torch.bool)
        if self._matcher:
            bias = torch.frombuffer(bytearray(self._matcher.compute_logit_bias()), dtype=torch.uint8)[: len(logits)]
            allowed[: len(bias)] = bias > 0
        elif self._forced or len(self._written) >= coder.reasoning_tokens or int(logits.argmax()) == stop:
            self._forced = self._forced or coder.encode(_CLOSING)
            allowed[self._forced.pop(0)] = True
        else:
            allowed[:] = True
            allowed[stop] = False
        logits.masked_fill_(~allowed.to(logits.device), -torch.inf)

    def advance(self, token: int) -> None:
        if self._matcher:
            self._matcher.consume_token(token)
            return
        self._written.append(token)
        if "</think>" in self._coder.tokenizer.decode(self._written[-8:]):
            self._matcher = llguidance.LLMatcher(self._coder.vocabulary, self._coder.grammar, log_level=0)
