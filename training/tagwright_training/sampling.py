"""Generating with transformers, in batches. What the prompts share is computed once, as vLLM does."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any, Protocol

import torch
from transformers import DynamicCache


class Constraint(Protocol):
    def mask(self, logits: Any) -> None:
        """Sets the logits of the tokens that may not come next to minus infinity."""
        ...

    def advance(self, token: int) -> None: ...


@dataclass(frozen=True)
class Sampling:
    max_tokens: int
    temperature: float = 0.0
    top_p: float = 1.0
    top_k: int = 0
    constraint: Callable[[], Constraint] | None = None
    seed: int | None = None


@dataclass
class Sample:
    ids: list[int] = field(default_factory=list)  # with the closing token, if it came
    finished: bool = False


def sample(model: Any, stops: Sequence[int], prompts: Sequence[Sequence[int]], settings: Sampling) -> list[Sample]:
    was_training = model.training
    model.eval()
    try:
        with torch.no_grad():
            return _decode(model, stops, prompts, settings)
    finally:
        model.train(was_training)


def _decode(model: Any, stops: Sequence[int], prompts: Sequence[Sequence[int]], settings: Sampling) -> list[Sample]:
    cache, mask = _prefill(model, [prompt[:-1] for prompt in prompts])
    samples = [Sample() for _ in prompts]
    constraints = [settings.constraint() if settings.constraint else None for _ in prompts]
    generator = None if settings.seed is None else torch.Generator(model.device).manual_seed(settings.seed)
    rows = list(range(len(prompts)))
    tokens = torch.tensor([prompt[-1] for prompt in prompts], device=model.device)
    for _ in range(settings.max_tokens):
        positions = mask.sum(dim=1, keepdim=True)
        mask = torch.nn.functional.pad(mask, (0, 1), value=1)
        output = model(
            input_ids=tokens[:, None],
            attention_mask=mask,
            position_ids=positions,
            past_key_values=cache,
            use_cache=True,
        )
        logits = output.logits[:, -1].float()
        for place, row in enumerate(rows):
            if constraint := constraints[row]:
                constraint.mask(logits[place])
        tokens = _choose(logits, settings, generator)
        for row, token in zip(rows, tokens.tolist(), strict=True):
            samples[row].ids.append(token)
            samples[row].finished = token in stops
            if (constraint := constraints[row]) and token not in stops:
                constraint.advance(token)
        if not (going := [place for place, row in enumerate(rows) if not samples[row].finished]):
            break
        if len(going) < len(rows):
            kept = torch.tensor(going, device=model.device)
            cache.batch_select_indices(kept)
            rows, mask, tokens = [rows[place] for place in going], mask[kept], tokens[kept]
    return samples


def _prefill(model: Any, prompts: Sequence[Sequence[int]]) -> tuple[Any, Any]:
    """Reads each distinct prompt alone, so that no work goes on padding, and joins the caches padded on the left."""

    def read(ids: Sequence[int], before: Sequence[tuple[Any, Any]]) -> Sequence[tuple[Any, Any]]:
        if not ids:
            return before
        cache = _cache(before)
        model(
            input_ids=torch.tensor([ids], device=model.device), past_key_values=cache, use_cache=True, logits_to_keep=1
        )
        return [(layer.keys, layer.values) for layer in cache.layers]

    distinct = list(dict.fromkeys(map(tuple, prompts)))
    shared = [column[0] for column in takewhile(lambda tokens: len(set(tokens)) == 1, zip(*distinct, strict=False))]
    opening = read(shared, [])
    states = {prompt: read(prompt[len(shared) :], opening) for prompt in distinct}
    longest = max(map(len, prompts))

    def joined(layer: int, side: int) -> Any:
        pad = torch.nn.functional.pad
        return torch.cat([pad(states[tuple(each)][layer][side], (0, 0, longest - len(each), 0)) for each in prompts])

    layers = range(len(states[distinct[0]]))
    mask = torch.tensor([[0] * (longest - len(each)) + [1] * len(each) for each in prompts], device=model.device)
    return _cache([(joined(layer, 0), joined(layer, 1)) for layer in layers]), mask


def _cache(layers: Sequence[tuple[Any, Any]]) -> Any:
    cache = DynamicCache()
    for index, (keys, values) in enumerate(layers):
        cache.update(keys, values, index)
    return cache


def _choose(logits: Any, settings: Sampling, generator: Any) -> Any:
    if settings.temperature == 0:
        return logits.argmax(dim=-1)
    count = min(settings.top_k, logits.shape[-1]) if settings.top_k > 0 else logits.shape[-1]
    values, tokens = (logits / settings.temperature).topk(count)
    chances = values.softmax(dim=-1)
    if settings.top_p < 1:
        chances = chances.masked_fill(chances.cumsum(dim=-1) - chances > settings.top_p, 0)
    return tokens.gather(1, torch.multinomial(chances, 1, generator=generator))[:, 0]
