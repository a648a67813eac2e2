"""Attention for sequences that begin alike, such as answers to one paper. Their opening is computed and kept once.

With a copy each, eight answers to 24,000 tokens would take 28 GB of cache in Qwen3-8B and not 3.5, and training on
them would read the paper eight times.
"""

from collections.abc import Sequence
from itertools import accumulate, chain, pairwise, takewhile
from typing import Any

import torch
from torch.nn.attention.bias import causal_lower_right
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import repeat_kv, sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

UNSCORED = -100
_NAME = "shared_opening"


def share_openings(model: Any) -> None:
    """Leaves a model as it is if any of its layers attends otherwise: in a window, say, or linearly."""
    config = model.config.get_text_config()
    windowed = getattr(config, "sliding_window", None) is not None
    kinds = set(getattr(config, "layer_types", None) or ["sliding_attention" if windowed else "full_attention"])
    if kinds == {"full_attention"} and config._attn_implementation == "sdpa":
        model.set_attn_implementation(_NAME)


def shares_openings(model: Any) -> bool:
    return bool(model.config.get_text_config()._attn_implementation == _NAME)


def common_length(rows: Sequence[Sequence[int]]) -> int:
    return sum(1 for _ in takewhile(lambda tokens: len(set(tokens)) == 1, zip(*rows, strict=False)))


def branched(rows: Sequence[Sequence[int]], labels: Sequence[Sequence[int]]) -> dict[str, Any]:
    """A model's arguments for several rows as one: their opening, then the rest of each, blind to the others.

    The opening ends before the token that predicts the first label, so each row is scored as it would be alone.
    """
    unscored = min(sum(1 for _ in takewhile(UNSCORED.__eq__, each)) for each in labels)
    shared = min(common_length(rows), unscored - 1)

    def joined(each: Sequence[Sequence[int]]) -> Any:
        return torch.tensor([[*each[0][:shared], *chain.from_iterable(row[shared:] for row in each)]])

    inputs = {"input_ids": joined(rows), "labels": joined(labels)}
    inputs["attention_mask"] = torch.ones_like(inputs["input_ids"])  # or transformers would build a dense one
    if len(rows) > 1:
        inputs["position_ids"] = joined([range(len(row)) for row in rows])
        inputs["branches"] = list(accumulate((len(row) - shared for row in rows), initial=shared))
    return inputs


def _attend(
    module: Any,
    query: Any,
    key: Any,
    value: Any,
    attention_mask: Any,
    branches: Sequence[int] = (),
    opening: Any = None,
    **options: Any,
) -> tuple[Any, None]:
    """`branches` comes from `branched`. `opening` is the one-row cache of what precedes every row's own keys."""
    if branches:
        return _along_branches(query, key, value, branches, options["scaling"]), None
    if opening is not None:
        shared = opening.layers[module.layer_idx]
        if query.shape[2] == 1:
            return _next_token(query, key, value, shared, attention_mask, options["scaling"]), None
        key, value = torch.cat([shared.keys, key], dim=2), torch.cat([shared.values, value], dim=2)
    return sdpa_attention_forward(module, query, key, value, attention_mask, **options)[0], None


def _along_branches(query: Any, key: Any, value: Any, edges: Sequence[int], scale: float) -> Any:
    attend, shared = torch.nn.functional.scaled_dot_product_attention, edges[0]
    sides = [repeat_kv(side, query.shape[1] // key.shape[1]) for side in (key, value)]
    parts = [attend(*(each[:, :, :shared] for each in (query, *sides)), is_causal=True, scale=scale)]
    for start, end in pairwise(edges):
        seen = [torch.cat([side[:, :, :shared], side[:, :, start:end]], dim=2) for side in sides]
        causal = causal_lower_right(end - start, shared + end - start)
        parts.append(attend(query[:, :, start:end], *seen, attn_mask=causal, scale=scale))
    return torch.cat(parts, dim=2).transpose(1, 2).contiguous()


def _next_token(query: Any, key: Any, value: Any, shared: Any, mask: Any, scale: float) -> Any:
    rows, heads, _, width = query.shape
    query = query.reshape(rows, key.shape[1], -1, width) * scale  # the heads that share keys, side by side
    scores = torch.cat([torch.einsum("rhgw,hkw->rhgk", query, shared.keys[0]), query @ key.mT], dim=-1)
    if mask is not None:
        scores = scores.masked_fill(~mask, -torch.inf)
    early, late = scores.softmax(-1, torch.float32).to(value.dtype).split([shared.keys.shape[2], key.shape[2]], -1)
    return (torch.einsum("rhgk,hkw->rhgw", early, shared.values[0]) + late @ value).reshape(rows, 1, heads, -1)


AttentionInterface.register(_NAME, _attend)
AttentionMaskInterface.register(_NAME, sdpa_mask)
