"""Peak memory and step time of SFT and RL at each GPU preset's longest prompt, on random weights of its model's shape.

The steps are those of `tagwright host check`. Without a GPU, give --scale, which shrinks the model and the lengths.
"""

import argparse
import os
import tempfile
from pathlib import Path

import torch
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import AutoModelForCausalLM, PreTrainedTokenizerFast, Qwen3Config

from tagwright_training.errors import TrainingError
from tagwright_training.hardware import gpu_count
from tagwright_training.recipe import Recipe, resolve_recipe
from tagwright_training.run import Stage
from tagwright_training.shrinking import longest_prompt
from tagwright_training.trial import Cost, measure, trial_run

MB = 2**20
CARDS = {"paper": 80, "24gb": 24}  # GB
SHAPES = {
    "Qwen/Qwen3-8B": {"hidden": 4096, "inner": 12288, "tied": False},
    "Qwen/Qwen3-4B": {"hidden": 2560, "inner": 9728, "tied": True},
}
LAYERS, HEADS, KEY_HEADS, HEAD_WIDTH, VOCABULARY, CONTEXT = 36, 32, 8, 128, 151_936, 40_960
TEMPLATE = "{% for each in messages %}{{ each.role }} {{ each.content }} <end> {% endfor %}assistant"


def random_model(name: str, scale: int, folder: Path) -> Path:
    """Its tokenizer makes a token of each word, since only lengths matter."""
    shape, fewer_heads = SHAPES[name], min(scale, 4)
    config = Qwen3Config(
        vocab_size=VOCABULARY // scale,
        hidden_size=shape["hidden"] // scale,
        intermediate_size=shape["inner"] // scale,
        num_hidden_layers=max(4, LAYERS // scale),
        num_attention_heads=HEADS // fewer_heads,
        num_key_value_heads=KEY_HEADS // fewer_heads,
        head_dim=HEAD_WIDTH * fewer_heads // scale,
        max_position_embeddings=CONTEXT,
        tie_word_embeddings=shape["tied"],
        pad_token_id=0,
        eos_token_id=1,
    )
    AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).save_pretrained(folder)
    words = ["<pad>", "<end>", "<word>", *(f"w{number}" for number in range(config.vocab_size - 3))]
    core = Tokenizer(models.WordLevel({word: number for number, word in enumerate(words)}, unk_token="<word>"))
    core.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=core, pad_token="<pad>", eos_token="<end>")
    tokenizer.chat_template = TEMPLATE
    tokenizer.save_pretrained(folder)
    return folder


def scaled(preset: str, model: Path, scale: int, prompt: int | None = None, answers: int | None = None) -> Recipe:
    """With `prompt` and `answers`, for RL alone."""
    full = resolve_recipe(preset)
    changes = {
        "base_model": str(model),
        "mode": "rl" if answers else full.mode,
        "processes": 1,
        "max_prompt_tokens": prompt or full.max_prompt_tokens // scale,
        "traces": {"max_tokens": full.traces.max_tokens // scale},
        "rl": {
            "max_completion_tokens": full.rl.max_completion_tokens // scale,
            "num_generations": answers or full.rl.num_generations,
        },
    }
    return resolve_recipe(preset, changes)


def step_mb(cost: Cost) -> float:
    return (cost.peak_bytes - cost.loaded_bytes) / MB


def presets(folder: Path, bases: dict[str, Path], scale: int) -> None:
    print("| Preset | Stage | Prompt | Peak | Of it, the step | Seconds | Within the card |\n" + "|---" * 7 + "|")
    stages: tuple[Stage, ...] = ("sft", "rl")
    for preset, model in bases.items():
        run = trial_run(folder / f"run-{preset}", scaled(preset, model, scale))
        row = f"| {preset} | {{}} | {longest_prompt(str(model), run.lessons()):,} | {{}} |"
        for stage in stages:
            try:
                cost = measure(run, stage)
            except TrainingError as error:
                print(row.format(stage, error))
                break
            fits = f"{'yes' if cost.peak_bytes <= CARDS[preset] * 2**30 else 'NO'}, {CARDS[preset]} GB"
            seconds = cost.step_seconds if gpu_count() else cost.step_cpu_seconds
            cells = f"{cost.peak_bytes / MB:,.0f} MB | {step_mb(cost):,.0f} MB | {seconds:.1f}"
            print(row.format(stage, f"{cells} | {fits if scale == 1 else 'not shown at this scale'}"), flush=True)


def growth(folder: Path, preset: str, model: Path, scale: int) -> None:
    """If each answer held a copy of the prompt, its tokens would cost four times as much with 8 as with 2."""
    longest = resolve_recipe(preset).max_prompt_tokens // min(scale, 8)
    short = longest // 4
    print(f"\n| An RL step | {short:,} tokens | {longest:,} tokens | Each 1,000 more |\n" + "|---" * 4 + "|")
    for answers in (2, 8):
        low, high = (
            step_mb(
                measure(trial_run(folder / f"{prompt}-{answers}", scaled(preset, model, scale, prompt, answers)), "rl")
            )
            for prompt in (short, longest)
        )
        slope = 1000 * (high - low) / (longest - short)
        print(f"| {answers} answers | {low:,.0f} MB | {high:,.0f} MB | {slope:,.0f} MB |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=int, choices=(1, 4, 8, 16), default=1, help="divides widths, depth and lengths")
    parser.add_argument("--presets", nargs="+", choices=CARDS, default=list(CARDS))
    parser.add_argument("--work", type=Path, help="where the weights go meanwhile: 24 GB at full size")
    args = parser.parse_args()
    if args.scale == 1 and not gpu_count():
        parser.error("the full size needs a GPU; try --scale 16")
    os.environ["MALLOC_MMAP_THRESHOLD_"] = "65536"  # or glibc would keep freed tensors, and they would be counted
    with tempfile.TemporaryDirectory(dir=args.work) as work:
        folder = Path(work)
        bases = {
            name: random_model(resolve_recipe(name).base_model, args.scale, folder / name) for name in args.presets
        }
        presets(folder, bases, args.scale)
        growth(folder, args.presets[0], bases[args.presets[0]], args.scale)


if __name__ == "__main__":
    main()
