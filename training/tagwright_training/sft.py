"""Supervised fine-tuning on reasoning traces."""

from collections.abc import Sequence
from typing import Any

from accelerate import PartialState
from datasets import Dataset
from trl import SFTConfig, SFTTrainer

from tagwright_training.attention import branched, shares_openings
from tagwright_training.lessons import Lesson
from tagwright_training.models import chat_ids, cpu_has_bf16, load_tokenizer, load_trainable, on_gpu, opening
from tagwright_training.run import Log, Run
from tagwright_training.stage import Report, common_settings, train
from tagwright_training.steps import all_steps, epoch_steps
from tagwright_training.validation import validate


def train_sft(run: Run, report: Report) -> Log:
    """With validation papers, keeps the checkpoint that has the lowest loss on them."""
    trainer = sft_trainer(run)
    log = train(trainer, report)
    if not run.trial:
        score = validate(run, trainer.accelerator.unwrap_model(trainer.model), trainer.processing_class)
        log.append({"after": trainer.state.best_global_step or trainer.state.global_step, **score})
    return log


def sft_trainer(run: Run) -> Any:
    recipe, tokenizer = run.recipe, load_tokenizer(run.recipe.base_model)
    traced = [lesson for lesson in run.lessons() if lesson.completion]
    lessons = [lesson for lesson in traced if lesson.part == "train"]
    validation = [lesson for lesson in traced if lesson.part == "validation"]
    sft = recipe.sft
    processes = PartialState(cpu=not on_gpu()).num_processes
    epoch, steps = (count(sft, len(lessons), processes) for count in (epoch_steps, all_steps))
    model = load_trainable(recipe)
    at_once = sft.papers_per_step if sft.together and shares_openings(model) else 1
    settings = common_settings(recipe, run.folder / "sft", at_once)
    if not on_gpu():
        settings["bf16"] = sft.bf16_on_cpu and cpu_has_bf16()
    config = SFTConfig(
        **settings,
        max_length=None,  # trl's default of 1,024 silently drops every row whose prompt is longer
        completion_only_loss=True,
        learning_rate=sft.learning_rate,
        lr_scheduler_type=sft.schedule,
        weight_decay=sft.weight_decay,
        max_steps=steps,
        gradient_accumulation_steps=sft.papers_per_step // at_once,
        save_steps=sft.checkpoint_steps,
        eval_strategy="steps" if validation else "no",
        eval_steps=sft.checkpoint_steps,
        eval_delay=epoch,  # a checkpoint that has not seen every paper is never the one kept
        load_best_model_at_end=bool(validation),
    )
    return SFTTrainer(
        model=model,
        data_collator=lambda rows: branched([row["input_ids"] for row in rows], [row["labels"] for row in rows]),
        args=config,
        train_dataset=_dataset(tokenizer, lessons),
        eval_dataset=_dataset(tokenizer, validation) if validation else None,
        processing_class=tokenizer,
    )


def _dataset(tokenizer: Any, lessons: Sequence[Lesson]) -> Any:
    """Completions bypass the chat template, since Qwen3's rewrites them and can lose part of the reasoning."""
    rows, opened = [], opening(tokenizer)

    def encode(text: str) -> list[int]:
        return list(tokenizer.encode(text, add_special_tokens=False))

    for lesson in lessons:
        completion = [*encode(lesson.completion.removeprefix(opened)), tokenizer.eos_token_id]
        parts = [(chat_ids(tokenizer, lesson.sft_prompt), 0), (completion, 1)]
        # Drills come after the end of the answer, which therefore neither sees them nor learns to go on.
        for place, (given, taught) in enumerate(lesson.drills):
            parts += [(encode(("\n" if place else "<think>\n") + given), 0), (encode(taught), 1)]
        mask = [is_taught for ids, is_taught in parts for _ in ids]
        rows.append({"input_ids": [token for ids, _ in parts for token in ids], "completion_mask": mask})
    return Dataset.from_list(rows)
