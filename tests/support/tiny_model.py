"""A tiny model of Qwen3's architecture, with Qwen3's chat template, and a task that it can learn in seconds."""

import random
from importlib.util import find_spec
from pathlib import Path

import pytest

from tagwright_core.engines.base import Example, Judgement
from tagwright_core.paper import Paper
from tagwright_core.scheme import Scheme

needs_training = pytest.mark.skipif(find_spec("trl") is None, reason="the [train] extra is not installed")

ANIMALS = ("mouse", "zebrafish", "macaque")
SCHEME = Scheme.model_validate(
    {"name": "Animals", "fields": [{"name": "animal", "kind": "single", "labels": [{"name": n} for n in ANIMALS]}]}
)
_PUBLISHED_RL = {
    "learning_rate": 1e-5,
    "papers_per_step": 1,
    "updates_per_step": 2,
    "clip_high": 0.28,
    "dynamic_sampling": 3,
    "num_generations": 4,
}
_FILLER = ("sleep", "memory", "growth", "vision", "diet", "stress", "ageing", "pain")


def abstract(number):
    """Each number gives another text, which names the paper's animal, `ANIMALS[number % 3]`."""
    topics = " and ".join(random.Random(number).sample(_FILLER, 2))
    animal = ANIMALS[number % 3]
    return f"Study {number} is on {topics} in the {animal}. We fed each {animal}, and the {animal} grew."


def example(number):
    paper = Paper(f"paper-{number:03}", "", abstract(number))
    return Example(paper, {"animal": Judgement(yes=frozenset([ANIMALS[number % 3]]), settled=True)})


def snapshot(train=24, validation=0, held_out=0):
    from tagwright_training.snapshot import Entry, Snapshot

    parts = ["train"] * train + ["validation"] * validation + ["held_out"] * held_out
    return Snapshot.build(SCHEME, [Entry(example(number), part) for number, part in enumerate(parts)])


def settings(model, **changes):
    """Overrides for `resolve_recipe("cpu", …)` under which SFT learns the task."""
    chosen = {
        "base_model": str(model),
        "processes": 1,
        "max_prompt_tokens": 4000,
        "lora": {"r": 32, "alpha": 64, "dropout": 0.0, "top_layers": 2},
        "traces": {"max_tokens": 64, "quote_words": 12, "from_key_word": False, "drills": 0},
        "sft": {"learning_rate": 3e-3, "epochs": 4, "papers_per_step": 1, "checkpoint_steps": 24, "bf16_on_cpu": False},
        "rl": {"max_steps": 2, "max_completion_tokens": 40, "temperature": 0.6, "validations": 1, **_PUBLISHED_RL},
    }
    for key, value in changes.items():
        chosen[key] = {**chosen.get(key, {}), **value} if isinstance(value, dict) else value
    return chosen


def recipe(model, **changes):
    from tagwright_training.recipe import resolve_recipe

    return resolve_recipe("cpu", settings(model, **changes))


def after_sft(folder, snapshot, recipe):
    from tagwright_training.run import Run
    from tagwright_training.worker import train_stage

    run = Run.create(folder, snapshot, recipe)
    run.prepare()
    train_stage(run, "sft")
    return run


def make_tiny_model(folder, scheme=SCHEME, texts=()):
    """Random weights, saved in bf16 as real ones are. The tokenizer learns the scheme's prompt, and `texts`."""
    import torch
    from transformers import Qwen3Config, Qwen3ForCausalLM

    tokenizer = _tokenizer(scheme, texts)
    config = Qwen3Config(
        vocab_size=len(tokenizer),
        hidden_size=64,
        intermediate_size=128,
        num_hidden_layers=2,
        num_attention_heads=4,
        num_key_value_heads=2,
        head_dim=16,
        max_position_embeddings=8192,
        tie_word_embeddings=False,
        eos_token_id=tokenizer.eos_token_id,
        pad_token_id=tokenizer.pad_token_id,
    )
    torch.manual_seed(0)
    model = Qwen3ForCausalLM(config)
    # LoRA leaves these as they are, and at their usual scale no token could become likely.
    torch.nn.init.normal_(model.lm_head.weight, std=0.25)
    torch.nn.init.normal_(model.model.embed_tokens.weight, std=0.25)
    with torch.no_grad():
        _notice_labels(model, tokenizer, scheme)
    model.to(torch.bfloat16).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return Path(folder)


def _notice_labels(model, tokenizer, scheme):
    """In place of pre-training: the first layer carries the labels' words forward, to no effect on the answer yet."""
    embeddings, attention = model.model.embed_tokens.weight, model.model.layers[0].self_attn
    embeddings[:, :16] = 0
    for place, label in enumerate(label for field in scheme.fields for label in field.labels):
        embeddings[tokenizer.encode(f" {label.name}")[0], place % 16] = 2
    attention.q_norm.weight *= 0.05
    attention.v_proj.weight[:, :16] *= 500


def _tokenizer(scheme, texts):
    from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers, trainers
    from transformers import PreTrainedTokenizerFast

    from tagwright_core.engines.llm.prompt import build_messages, evidence_line, render_completion

    corpus = [build_messages(Paper("", ""), scheme)[0]["content"], *texts]
    corpus += [build_messages(example(number).paper, scheme)[1]["content"] for number in range(9)]
    for field in scheme.fields:
        for name in (label.name for label in field.labels):
            answer = {field.name: name if field.kind == "single" else [name]}
            corpus.append(render_completion(evidence_line(field.name, name, ""), answer))
    core = Tokenizer(models.BPE())
    words = pre_tokenizers.Split(Regex(r"</?think>|\d| ?\p{L}+|[^\p{L}\d<]+|<"), "isolated")
    core.pre_tokenizer = pre_tokenizers.Sequence([words, pre_tokenizers.ByteLevel(False, use_regex=False)])
    core.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=1000,
        special_tokens=["<|endoftext|>", "<|im_start|>", "<|im_end|>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    core.train_from_iterator([text.replace("<think>", "").replace("</think>", "") for text in corpus], trainer)
    core.add_tokens(["<think>", "</think>"])  # single tokens, but not special ones, as in Qwen3
    template = Path(find_spec("trl").origin).parent / "chat_templates" / "qwen3.jinja"
    return PreTrainedTokenizerFast(
        tokenizer_object=core,
        eos_token="<|im_end|>",
        pad_token="<|endoftext|>",
        chat_template=template.read_text(encoding="utf-8"),
    )
