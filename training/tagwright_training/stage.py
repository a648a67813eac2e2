"""What SFT and RL share: trainer settings, checkpoints and progress."""

import math
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from transformers import PrinterCallback, TrainerCallback

from tagwright_training.errors import TrainingError
from tagwright_training.models import in_bf16, on_gpu
from tagwright_training.recipe import Recipe
from tagwright_training.run import Log

Report = Callable[[int, int], None]  # steps done, steps in all
_WHOLE = "whole"  # a checkpoint without this file is the last, or was cut off while it was written


def common_settings(recipe: Recipe, folder: Path, batch_size: int) -> dict[str, Any]:
    return {
        "output_dir": str(folder / "checkpoints"),
        "seed": recipe.seed,
        "use_cpu": not on_gpu(),
        "bf16": in_bf16(),
        # trl reads the older name, and newer transformers carries it over.
        "gradient_checkpointing": recipe.activation_checkpointing,
        "per_device_train_batch_size": batch_size,
        "per_device_eval_batch_size": 1,
        "ddp_find_unused_parameters": False,
        "dataloader_pin_memory": False,
        "logging_steps": 1,
        "logging_nan_inf_filter": False,
        "save_strategy": "steps",
        "save_total_limit": 3,
        "report_to": "none",
        "disable_tqdm": True,
    }


def train(trainer: Any, report: Report) -> Log:
    """Goes on from the last whole checkpoint, and leaves the weights beside the checkpoints."""
    folder = Path(trainer.args.output_dir).parent
    trainer.remove_callback(PrinterCallback)
    trainer.add_callback(_Watcher(report))
    whole = [marker.parent for marker in Path(trainer.args.output_dir).glob(f"checkpoint-*/{_WHOLE}")]
    last = max(whole, key=lambda path: int(path.name.rpartition("-")[2]), default=None)
    trainer.train(resume_from_checkpoint=str(last) if last else None)
    if trainer.is_world_process_zero():
        save_adapter(trainer.accelerator.unwrap_model(trainer.model), folder)
    trainer.accelerator.wait_for_everyone()
    return list(trainer.state.log_history)


def save_adapter(model: Any, folder: Path) -> None:
    model.save_pretrained(str(folder), save_embedding_layers=False)


def drop_checkpoints(folder: Path) -> None:
    shutil.rmtree(folder / "checkpoints", ignore_errors=True)


class _Watcher(TrainerCallback):  # type: ignore[misc]
    def __init__(self, report: Report) -> None:
        self._report = report

    def on_step_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._report(state.global_step, state.max_steps)

    def on_log(self, args: Any, state: Any, control: Any, logs: dict[str, float], **_: Any) -> None:
        if not all(math.isfinite(logs.get(name, 0.0)) for name in ("loss", "grad_norm")):
            raise TrainingError("Training diverged. Lower the learning rate; the current model stays.")

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        # The trainer takes a step before it looks whether to stop, so the last checkpoint is none to go on from.
        if state.is_world_process_zero and not control.should_training_stop:
            (Path(args.output_dir) / f"checkpoint-{state.global_step}" / _WHOLE).touch()
