"""Generating with transformers, in batches. What the prompts share is computed and kept once, as vLLM does."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import torch
from transformers import Cache, DynamicCache, DynamicLayer

from tagwright_training.attention import common_length, shares_openings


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
            generator = None if settings.seed is None else torch.Generator(model.device).manual_seed(settings.seed)
            batches = [prompts] if shares_openings(model) else [[prompt] for prompt in prompts]
            return [each for batch in batches for each in _decode(model, stops, batch, settings, generator)]
    finally:
        model.train(was_training)


def _decode(
    model: Any, stops: Sequence[int], prompts: Sequence[Sequence[int]], settings: Sampling, generator: Any
) -> list[Sample]:
    past, mask = _prefill(model, [prompt[:-1] for prompt in prompts])
    samples = [Sample() for _ in prompts]
    constraints = [settings.constraint() if settings.constraint else None for _ in prompts]
    rows = list(range(len(prompts)))
    tokens = torch.tensor([prompt[-1] for prompt in prompts], device=model.device)
    for _ in range(settings.max_tokens):
        positions = mask.sum(dim=1, keepdim=True)
        mask = torch.nn.functional.pad(mask, (0, 1), value=1)
        output = model(input_ids=tokens[:, None], attention_mask=mask, position_ids=positions, use_cache=True, **past)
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
            past["past_key_values"].batch_select_indices(kept)
            rows, mask, tokens = [rows[place] for place in going], mask[kept], tokens[kept]
    return samples


def _prefill(model: Any, prompts: Sequence[Sequence[int]]) -> tuple[dict[str, Any], Any]:
    """The caches, as the model's arguments, and their mask: what the prompts share, padding, and the rest of each.

    Each distinct rest is read alone, so that no work goes on padding.
    """
    shared = prompts[0][: common_length(prompts)]
    rests = [tuple(prompt[len(shared) :]) for prompt in prompts]
    longest = max(map(len, rests))

    def read(ids: Sequence[int], past: dict[str, Any]) -> Any:
        tokens = torch.tensor([ids], device=model.device)
        return model(input_ids=tokens, use_cache=True, logits_to_keep=1, **past).past_key_values

    opening = read(shared, {}) if shared else None

    def after_opening() -> dict[str, Any]:
        if opening is None or len(prompts) == 1:
            return {"past_key_values": DynamicCache() if opening is None else opening}
        return {"past_key_values": Cache(layers=[_OwnLayer(len(shared)) for _ in opening.layers]), "opening": opening}

    past = after_opening()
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
            past["past_key_values"].update(*sides, index)
    mask = [[1] * len(shared) + [0] * (longest - len(rest)) + [1] * len(rest) for rest in rests]
    return past, torch.tensor(mask, dtype=torch.long, device=model.device)


class _OwnLayer(DynamicLayer):  # type: ignore[misc]
    """One layer's cache of what follows an opening of `start` tokens, which is kept elsewhere."""

    def __init__(self, start: int) -> None:
        super().__init__()
        self._start = start

    def get_seq_length(self) -> int:
        return int(self._start + super().get_seq_length())


def _choose(logits: Any, settings: Sampling, generator: Any) -> Any:
    if settings.temperature == 0:
        return logits.argmax(dim=-1)
    count = min(settings.top_k, logits.shape[-1]) if settings.top_k > 0 else logits.shape[-1]
    values, tokens = (logits / settings.temperature).topk(count)
    chances = values.softmax(dim=-1)
    if settings.top_p < 1:
        chances = chances.masked_fill(chances.cumsum(dim=-1) - chances > settings.top_p, 0)
    return tokens.gather(1, torch.multinomial(chances, 1, generator=generator))[:, 0]
