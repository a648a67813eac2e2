"""The joint tagger: one encoder and three heads."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import nn
from transformers import AutoConfig, AutoModel, AutoTokenizer

from tagwright_core.citations.tagger import INPUTS, Tagger
from tagwright_core.citations.tagging import DISCOURSE
from tagwright_core.citations.tokens import HINT_SIZES, SPAN_LABELS, TYPE_LABELS, Window, Windower
from tagwright_training.hub import loading

_MOST_TOKENS = 512


class JointNetwork(nn.Module):  # type: ignore[misc]
    def __init__(self, encoder: Any) -> None:
        super().__init__()
        width = encoder.config.hidden_size
        self.encoder = encoder
        self.register_buffer("hint_starts", torch.tensor(np.cumsum([0, *HINT_SIZES[:-1]])), persistent=False)
        self.hints_in = nn.Embedding(sum(HINT_SIZES), encoder.get_input_embeddings().embedding_dim)
        self.hints_out = nn.Embedding(sum(HINT_SIZES), width)
        nn.init.zeros_(self.hints_in.weight)
        nn.init.zeros_(self.hints_out.weight)
        self.attention = nn.Linear(width, 1)
        self.neighbours = nn.Conv1d(width, width, kernel_size=3, padding=1)
        self.discourse = _head(width, width, len(DISCOURSE))
        self.spans = _head(2 * width, width, SPAN_LABELS)
        self.types = _head(2 * width, width, TYPE_LABELS)

    def forward(self, ids: Any, hints: Any, members: Any, mask: Any = None) -> tuple[Any, ...]:
        """Log-probabilities of each sentence's discourse label, and of each token's span and type labels."""
        hints = hints + self.hint_starts
        words = self.encoder.get_input_embeddings()(ids) + self.hints_in(hints).sum(dim=2)
        tokens = self.encoder(inputs_embeds=words, attention_mask=mask)[0] + self.hints_out(hints).sum(dim=2)
        weights = (self.attention(tokens).transpose(1, 2) - 1e4 * (1 - members)).softmax(dim=-1) * members
        sentences = weights @ tokens
        # A sentence with no citation often goes on about the paper that the one before it cited.
        sentences = sentences + nn.functional.gelu(self.neighbours(sentences.transpose(1, 2))).transpose(1, 2)
        in_sentence = torch.cat([tokens, members.transpose(1, 2) @ sentences], dim=-1)
        outputs = self.discourse(sentences), self.spans(in_sentence), self.types(in_sentence)
        return tuple(each.log_softmax(dim=-1) for each in outputs)


def load_network(encoder: str, seed: int) -> tuple[JointNetwork, Windower]:
    """Without dropout, as in the paper."""
    torch.manual_seed(seed)
    with loading(encoder):
        config = AutoConfig.from_pretrained(encoder)
        for name, value in config.to_dict().items():
            if "dropout" in name and isinstance(value, float):
                setattr(config, name, 0.0)
        tokenizer = AutoTokenizer.from_pretrained(encoder).backend_tokenizer
        tokenizer.no_padding()
        if len(tokenizer.encode("").ids) != 2 or config.is_encoder_decoder:
            raise ValueError("it is not an encoder of BERT's kind")
        network = JointNetwork(AutoModel.from_pretrained(encoder, config=config, dtype=torch.float32))
    return network, Windower(tokenizer, min(_MOST_TOKENS, config.max_position_embeddings))


def as_tagger(network: JointNetwork, windower: Windower) -> Tagger:
    def run(window: Window) -> list[Any]:
        with torch.no_grad():
            return [each[0].cpu().numpy() for each in network(*inputs(network, [window]))]

    return Tagger(windower, run)


def inputs(network: JointNetwork, windows: Sequence[Window]) -> list[Any]:
    arrays = [[getattr(window, name) for window in windows] for name in INPUTS]
    return [padded(network, each) for each in (*arrays, [np.ones_like(window.ids) for window in windows])]


def padded(network: JointNetwork, arrays: Sequence[Any], filler: int = 0) -> Any:
    """The arrays as one tensor, on the network's device."""
    stacked = np.full((len(arrays), *np.max([each.shape for each in arrays], axis=0)), filler, arrays[0].dtype)
    for row, each in zip(stacked, arrays, strict=True):
        row[tuple(map(slice, each.shape))] = each
    return torch.from_numpy(stacked).to(network.hint_starts.device)


def _head(inputs: int, width: int, labels: int) -> Any:
    return nn.Sequential(nn.Linear(inputs, width // 2), nn.GELU(), nn.Linear(width // 2, labels))
