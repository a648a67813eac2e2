"""A tiny model that knows the form of an answer and guesses the animal, which leaves that for a reward to teach."""

import random
from contextlib import nullcontext
from dataclasses import replace
from statistics import fmean
from unittest.mock import patch

import torch

from support import tiny_model
from support.tiny_model import SCHEME
from tagwright_core.engines.llm.prompt import build_messages, evidence_line, render_completion
from tagwright_training import models
from tagwright_training.attention import UNSCORED
from tagwright_training.dapo import DapoTrainer
from tagwright_training.rewards import earned
from tagwright_training.sampling import Sampling, sample
from tagwright_training.snapshot import Snapshot

# For a well-formed answer that ignores the paper. Any drift to one answer earns this, so only more shows learning.
GUESSING_REWARD = 0.3 + 0.7 / len(tiny_model.ANIMALS)
RL = {"checkpoint_steps": 99, "num_generations": 6, "updates_per_step": 1, "clip_high": 0.2}


def guessing_run(folder, tiny):
    """SFT on shuffled labels."""
    entries = tiny_model.snapshot(train=96).entries()
    labels = random.Random(0).sample([entry.example.fields for entry in entries], len(entries))
    shuffled = [replace(e, example=replace(e.example, fields=f)) for e, f in zip(entries, labels, strict=True)]
    recipe = tiny_model.recipe(tiny, mode="sft", sft={"epochs": 1, "checkpoint_steps": 99})
    return tiny_model.after_sft(folder, Snapshot.build(SCHEME, shuffled), recipe)


def rewards_shuffled(shuffled):
    """Deals a step's rewards out among its answers at random."""
    true = DapoTrainer._calculate_rewards

    def dealt(*given):
        rewards = true(*given)
        return rewards[torch.randperm(len(rewards))]

    return patch.object(DapoTrainer, "_calculate_rewards", dealt) if shuffled else nullcontext()


def never_stopped():
    return patch("tagwright_training.rl.collapse", return_value="")


def mean_reward(run, stage):
    """On new papers, since dynamic sampling leaves the papers already mastered out of the logged reward."""
    recipe, examples = run.recipe, [tiny_model.example(number) for number in range(100, 112)] * 8
    tokenizer = models.load_tokenizer(recipe.base_model)
    prompts = [models.chat_ids(tokenizer, build_messages(each.paper, SCHEME)) for each in examples]
    model = models.load_trainable(recipe, run.folder / stage)
    samples = sample(model, [tokenizer.eos_token_id], prompts, Sampling(30, recipe.rl.temperature, seed=0))
    return fmean(
        earned(tokenizer.decode(drawn.ids[:-1]), SCHEME.fields, each.fields, recipe.rewards).total(recipe.rewards)
        for drawn, each in zip(samples, examples, strict=True)
    )


def preference(run, stage):
    """How much likelier, as a logarithm, the right answers to new papers are than the average answer.

    A liking for one animal cancels out, so a model that ignores the paper has 0. Nothing is sampled.
    """
    tokenizer = models.load_tokenizer(run.recipe.base_model)
    model = models.load_trainable(run.recipe, run.folder / stage).eval()

    def likelihood(number, animal):
        prompt = models.chat_ids(tokenizer, build_messages(tiny_model.example(number).paper, SCHEME))
        answer = tokenizer.encode(render_completion(evidence_line("animal", animal, ""), {"animal": animal}))
        labels = torch.tensor([[UNSCORED] * len(prompt) + answer])
        return -model(input_ids=torch.tensor([prompt + answer]), labels=labels).loss.item() * len(answer)

    with torch.no_grad():
        rows = {number: [likelihood(number, animal) for animal in tiny_model.ANIMALS] for number in range(100, 112)}
    return fmean(row[number % 3] - fmean(row) for number, row in rows.items())
