"""Generating with transformers, in batches. What the prompts share is computed and kept once, as vLLM does."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any, Protocol

import torch
from transformers import Cache, DynamicCache, DynamicLayer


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
    """The cache and its mask: what the prompts share, then padding, then the rest of each.

    Each distinct rest is read alone, so that no work goes on padding.
    """
    shared = [column[0] for column in takewhile(lambda tokens: len(set(tokens)) == 1, zip(*prompts, strict=False))]
    rests = [tuple(prompt[len(shared) :]) for prompt in prompts]
    longest = max(map(len, rests))

    def read(ids: Sequence[int], cache: Any) -> Any:
        if ids:
            tokens = torch.tensor([ids], device=model.device)
            model(input_ids=tokens, past_key_values=cache, use_cache=True, logits_to_keep=1)
        return cache

    opening = read(shared, DynamicCache())

    def after_opening() -> Any:
        return Cache(layers=[_SharingLayer(each) for each in opening.layers]) if shared else DynamicCache()

    cache = after_opening()
    if longest:
        states = {rest: read(rest, after_opening()) for rest in dict.fromkeys(rests) if rest}
        for index, layer in enumerate(next(iter(states.values())).layers):
            sides = []
            for side in ("keys", "values"):
                like = getattr(layer, side)
                sides.append(joined := like.new_zeros(len(rests), like.shape[1], longest, like.shape[3]))
                for row, rest in enumerate(rests):
                    if rest:
                        joined[row, :, -len(rest) :] = getattr(states[rest].layers[index], side)[0]
            cache.update(*sides, index)
    mask = [[1] * len(shared) + [0] * (longest - len(rest)) + [1] * len(rest) for rest in rests]
    return cache, torch.tensor(mask, dtype=torch.long, device=model.device)


class _SharingLayer(DynamicLayer):  # type: ignore[misc]
    """One layer's cache, whose rows all begin with the one row of `opening`.

    That is spread over the rows only while the layer attends. Kept so in every layer, eight answers to 24,000 tokens
    would take 28 GB in Qwen3-8B, and not 3.5.
    """

    def __init__(self, opening: Any) -> None:
        super().__init__()
        self._opening = opening

    def update(self, *states: Any, **options: Any) -> tuple[Any, ...]:
        pairs = zip((self._opening.keys, self._opening.values), super().update(*states, **options), strict=True)
        return tuple(torch.cat([shared.expand(len(own), -1, -1, -1), own], dim=-2) for shared, own in pairs)

    def get_seq_length(self) -> int:
        return int(self._opening.get_seq_length() + super().get_seq_length())


def _choose(logits: Any, settings: Sampling, generator: Any) -> Any:
    if settings.temperature == 0:
        return logits.argmax(dim=-1)
    count = min(settings.top_k, logits.shape[-1]) if settings.top_k > 0 else logits.shape[-1]
    values, tokens = (logits / settings.temperature).topk(count)
    chances = values.softmax(dim=-1)
    if settings.top_p < 1:
        chances = chances.masked_fill(chances.cumsum(dim=-1) - chances > settings.top_p, 0)
    return tokens.gather(1, torch.multinomial(chances, 1, generator=generator))[:, 0]
