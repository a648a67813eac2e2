"""The training loop. Stopped at any point, it goes on from its last checkpoint to the same weights."""

import math
import random
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save

from tagwright_core.citations.tagging import DISCOURSE, Labelled
from tagwright_core.citations.tokens import UNKNOWN, Ints, Window, Windower, span_labels, type_labels
from tagwright_core.files import save_atomically
from tagwright_training.citations.network import JointNetwork, inputs, padded
from tagwright_training.citations.recipe import TaggerRecipe
from tagwright_training.errors import TrainingError

_WARM_UP = 0.06  # of the steps
_CHECKPOINT_SECONDS = 120


@dataclass(frozen=True)
class _Lesson:
    window: Window
    labels: tuple[Ints, Ints, Ints]  # in the order of the network's outputs


def fit(
    network: JointNetwork,
    windower: Windower,
    labelled: Sequence[Labelled],
    recipe: TaggerRecipe,
    checkpoint: Path,
    progress: Callable[[int, int], object],
    after_epoch: Callable[[int], object],
) -> None:
    lessons = [lesson for each in labelled for lesson in _lessons(each, windower)]
    shuffler = random.Random(recipe.seed)
    epochs = [_batches(lessons, recipe.tokens_per_step, shuffler) for _ in range(recipe.epochs)]
    steps = [(number, batch, batch is epoch[-1]) for number, epoch in enumerate(epochs, start=1) for batch in epoch]
    optimizer = _optimizer(network, recipe)
    done, saved_at = _resume(checkpoint, network, optimizer), time.monotonic()
    for step, (epoch, batch, ends_epoch) in enumerate(steps[done:], start=done + 1):
        share = min(1, step / (_WARM_UP * len(steps))) * (1 + math.cos(math.pi * (step - 1) / len(steps))) / 2
        for group, rate in zip(optimizer.param_groups, (recipe.encoder_rate, recipe.head_rate), strict=True):
            group["lr"] = share * rate
        if not torch.isfinite(loss := joint_loss(network, batch, recipe)):
            raise TrainingError("The tagger's training diverged; try another encoder or preset.")
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        if ends_epoch or time.monotonic() - saved_at > _CHECKPOINT_SECONDS:
            _save(checkpoint, network, optimizer, step)
            saved_at = time.monotonic()
        progress(step, len(steps))
        if ends_epoch:
            after_epoch(epoch)


def joint_loss(network: JointNetwork, batch: Sequence[_Lesson], recipe: TaggerRecipe) -> Any:
    outputs = network(*inputs(network, [lesson.window for lesson in batch]))
    loss = 0
    for task, weight in enumerate((recipe.discourse_weight, recipe.span_weight, recipe.type_weight)):
        labels = padded(network, [lesson.labels[task] for lesson in batch], UNKNOWN).flatten()
        total = torch.nn.functional.nll_loss(outputs[task].flatten(0, 1), labels, ignore_index=UNKNOWN, reduction="sum")
        loss += weight * total / (labels != UNKNOWN).sum().clamp(min=1)
    return loss


def _lessons(labelled: Labelled, windower: Windower) -> Iterator[_Lesson]:
    windows, tagging = windower.windows(labelled.paragraph), labelled.tagging
    offsets = np.concatenate([window.offsets for window in windows])
    is_text = np.concatenate([window.is_text for window in windows])
    token_cuts = np.cumsum([len(window.ids) for window in windows[:-1]], dtype=int)
    sentence_cuts = np.cumsum([len(window.members) for window in windows[:-1]], dtype=int)
    discourse = np.split(np.array([DISCOURSE.index(name) for name in tagging.discourse], np.int64), sentence_cuts)
    spans = np.split(np.where(is_text, span_labels(offsets, tagging), UNKNOWN), token_cuts)
    types = np.split(np.where(is_text, type_labels(offsets, tagging), UNKNOWN), token_cuts)
    return map(_Lesson, windows, zip(discourse, spans, types, strict=True))


def _batches(lessons: Sequence[_Lesson], tokens: int, shuffler: random.Random) -> list[list[_Lesson]]:
    """Of nearly equal lengths, so that little is spent on padding."""
    batches: list[list[_Lesson]] = [[]]
    for lesson in sorted(lessons, key=lambda lesson: len(lesson.window.ids) + shuffler.uniform(0, 8)):
        if batches[-1] and (len(batches[-1]) + 0.5) * len(lesson.window.ids) > tokens:
            batches.append([])
        batches[-1].append(lesson)
    shuffler.shuffle(batches)
    return batches


def _optimizer(network: JointNetwork, recipe: TaggerRecipe) -> Any:
    network.encoder.get_input_embeddings().requires_grad_(not recipe.frozen_words)
    heads = [weights for name, weights in network.named_parameters() if not name.startswith("encoder.")]
    return torch.optim.AdamW([{"params": list(network.encoder.parameters())}, {"params": heads}], fused=True)


def _save(path: Path, network: JointNetwork, optimizer: Any, step: int) -> None:
    tensors = {f"network/{name}": weights for name, weights in network.state_dict().items()}
    for index, state in optimizer.state_dict()["state"].items():
        tensors |= {f"{index}/{name}": value for name, value in state.items()}
    save_atomically(path, save({**tensors, "run/step": torch.tensor(step)}))


def _resume(path: Path, network: JointNetwork, optimizer: Any) -> int:
    """Returns the number of steps already taken."""
    try:
        tensors = load_file(path)
    except (FileNotFoundError, SafetensorError):
        return 0
    parts: dict[str, dict[str, Any]] = {}
    for key, tensor in tensors.items():
        owner, name = key.split("/")
        parts.setdefault(owner, {})[name] = tensor.clone()  # a file that is still mapped cannot be replaced on Windows
    network.load_state_dict(parts.pop("network"))
    step = int(parts.pop("run")["step"])
    optimizer.load_state_dict(optimizer.state_dict() | {"state": {int(index): each for index, each in parts.items()}})
    return step
