"""Facts about a base model, from its small files alone."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tagwright_training.errors import TrainingError, first_line


@contextmanager
def loading(base_model: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError) as error:
        raise TrainingError(
            f"The base model '{base_model}' cannot be loaded: check its name and the network ({first_line(error)})."
        ) from error


def context_length(base_model: str) -> int:
    with loading(base_model):
        config = json.loads(_file(base_model, "config.json").read_bytes())
        return int(config.get("text_config", config)["max_position_embeddings"])


def token_counter(base_model: str) -> Callable[[str], int]:
    from tokenizers import Tokenizer

    with loading(base_model):
        tokenizer = Tokenizer.from_str(_file(base_model, "tokenizer.json").read_text(encoding="utf-8"))
    tokenizer.no_truncation()
    return lambda text: len(tokenizer.encode(text, add_special_tokens=False))


def _file(base_model: str, name: str) -> Path:
    if Path(base_model).is_dir():
        return Path(base_model, name)
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(base_model, name))
