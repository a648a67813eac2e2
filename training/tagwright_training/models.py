"""Loading a base model and its adapter."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import AutoModelForCausalLM, AutoTokenizer, set_seed

from tagwright_training.attention import UNSCORED, share_openings
from tagwright_training.errors import TrainingError
from tagwright_training.hardware import gpu_count
from tagwright_training.hub import loading
from tagwright_training.recipe import Recipe


def on_gpu() -> bool:
    return gpu_count() > 0


def in_bf16() -> bool:
    return on_gpu() and bool(torch.cuda.is_bf16_supported())


def cpu_has_bf16() -> bool:
    return any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))


def load_tokenizer(base_model: str) -> Any:
    with loading(base_model):
        tokenizer = AutoTokenizer.from_pretrained(base_model)
    if not tokenizer.chat_template:
        raise TrainingError(f"The base model '{base_model}' has no chat template; choose an instruction-tuned model.")
    if tokenizer.pad_token is None:
        tokenizer.pad_token = tokenizer.eos_token
    return tokenizer


def load_base(base_model: str) -> Any:
    dtype = torch.bfloat16 if in_bf16() else torch.float32
    model = AutoModelForCausalLM.from_pretrained(base_model, dtype=dtype, use_safetensors=True)
    share_openings(model)
    return model


def load_trainable(recipe: Recipe, adapter: Path | None = None) -> Any:
    """The base model with a new adapter, or with one to go on from."""
    set_seed(recipe.seed)
    base = load_base(recipe.base_model)
    if adapter:
        model = PeftModel.from_pretrained(base, str(adapter), is_trainable=True)
    else:
        lora, layers = recipe.lora, range(base.config.get_text_config().num_hidden_layers)
        config = LoraConfig(
            task_type="CAUSAL_LM",
            r=lora.r,
            lora_alpha=lora.alpha,
            lora_dropout=lora.dropout,
            target_modules=list(lora.targets),
            layers_to_transform=list(layers[-lora.top_layers :]) if lora.top_layers else None,
        )
        model = get_peft_model(base, config)
    if not on_gpu():
        _skip_prompt_logits(model)
    return model


def _skip_prompt_logits(model: Any) -> None:
    """Without a GPU, trl projects every position onto the vocabulary and then masks the prompt's."""
    kept: Any = slice(None)

    def trim_labels(_module: Any, args: Any, kwargs: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        nonlocal kept
        if not kwargs.get("fused_lm_head"):
            return args, kwargs
        following = torch.nn.functional.pad(kwargs["labels"][:, 1:], (0, 1), value=UNSCORED)
        kept = (following != UNSCORED).any(dim=0)
        return args, {**kwargs, "shift_labels": following[:, kept]}

    def trim_states(_module: Any, _args: Any, output: Any) -> None:
        nonlocal kept
        output.last_hidden_state = output.last_hidden_state[:, kept]
        kept = slice(None)

    model.register_forward_pre_hook(trim_labels, with_kwargs=True)
    model.get_base_model().base_model.register_forward_hook(trim_states)


def chat_ids(tokenizer: Any, messages: Any) -> list[int]:
    """The tokens of a prompt, up to where the model's answer begins."""
    text = tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
    return list(tokenizer.encode(text, add_special_tokens=False))


def written(tokenizer: Any, ids: Sequence[int]) -> str:
    """From the tokens, since trl takes the think block out of the text that it gives for some models."""
    return str(tokenizer.decode([token for token in ids if token != tokenizer.eos_token_id]))


def opening(tokenizer: Any) -> str:
    """How much of an answer the chat template writes itself: Qwen3.5's, for one, opens the think block."""
    text = tokenizer.apply_chat_template([{"role": "user", "content": "."}], add_generation_prompt=True, tokenize=False)
    return opened[0] if (opened := re.search(r"<think>\n?\Z", text)) else ""
