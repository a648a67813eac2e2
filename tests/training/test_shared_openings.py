"""Reading what prompts share once must give what reading each alone gives."""

import pytest

from support import tiny_model

pytest.importorskip("trl", reason="the [train] extra is not installed")

import torch
from transformers import AutoModelForCausalLM
from trl import GRPOTrainer

from tagwright_training import models
from tagwright_training.attention import shares_openings
from tagwright_training.rl import rl_trainer
from tagwright_training.run import Run
from tagwright_training.sampling import Sampling, sample
from tagwright_training.sft import sft_trainer

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")


def trainer_of(make, folder, tiny, **changes):
    run = Run.create(folder, tiny_model.snapshot(3), tiny_model.recipe(tiny, **changes))
    run.prepare()
    trainer = make(run)
    trainer.model.train()
    return trainer


def gradient(model, loss):
    return torch.cat(
        [each.flatten() for each in torch.autograd.grad(loss, [p for p in model.parameters() if p.requires_grad])]
    )


@pytest.mark.parametrize("checkpointing", [False, True])
def test_a_group_read_at_once_has_the_probabilities_and_gradient_of_trls_own_pass(tiny, tmp_path, checkpointing):
    trainer = trainer_of(rl_trainer, tmp_path, tiny, mode="rl")
    if checkpointing:
        trainer.model.gradient_checkpointing_enable({"use_reentrant": False})
    plain = trainer.model.get_base_model()
    # The first two answers begin alike, the prompt is padded, and the answers differ in length.
    ids = torch.tensor([[0, 5, 6, 7, 8, 9, 10, 11], [0, 5, 6, 7, 8, 9, 30, 0], [0, 5, 6, 7, 8, 0, 0, 0]])
    mask, weights = (ids > 0).long(), torch.tensor([[1.0], [-2.0], [0.5]])
    ours, _, _ = trainer._get_per_token_logps_and_entropies(trainer.model, ids, mask, 4)
    ours_gradient = gradient(plain, (ours * weights).sum())
    theirs, _, _ = GRPOTrainer._get_per_token_logps_and_entropies(trainer, trainer.model, ids, mask, 4)
    assert torch.allclose(ours, theirs, atol=1e-4)
    assert torch.allclose(ours_gradient, gradient(plain, (theirs * weights).sum()), atol=1e-3, rtol=1e-3)
    assert ours_gradient.abs().max() > 0.1


def test_papers_taught_together_have_the_loss_that_they_have_apart(tiny, tmp_path):
    trainer = trainer_of(sft_trainer, tmp_path, tiny, sft={"papers_per_step": 3, "together": True})
    rows = list(trainer.train_dataset)
    together, *apart = (trainer.data_collator(each) for each in [rows, *([row] for row in rows)])
    total, *parts = (trainer.model(**each, fused_lm_head=True).log_probs.sum() for each in [together, *apart])
    assert torch.allclose(total, sum(parts)) and trainer.args.per_device_train_batch_size == 3
    assert together["input_ids"].numel() < 0.7 * sum(each["input_ids"].numel() for each in apart)


def test_a_model_that_attends_in_a_window_reads_each_answer_alone(tiny, tmp_path):
    window = {"use_sliding_window": True, "sliding_window": 3, "layer_types": ["sliding_attention", "full_attention"]}
    AutoModelForCausalLM.from_pretrained(tiny, **window).save_pretrained(folder := tmp_path / "model")
    models.load_tokenizer(str(tiny)).save_pretrained(folder)
    model, prompts = models.load_base(str(folder)), [[5, 6, 7, 8, 9, 10], [5, 6, 30, 31, 32]]
    assert not shares_openings(model)
    expected = [
        model.generate(torch.tensor([each]), max_new_tokens=6, do_sample=False)[0, len(each) :] for each in prompts
    ]
    assert [each.ids for each in sample(model, [], prompts, Sampling(6))] == [each.tolist() for each in expected]
    assert trainer_of(rl_trainer, tmp_path / "run", folder, mode="rl").args.per_device_train_batch_size == 1


@pytest.mark.parametrize("extra", [[], [[9, 8, 7]]], ids=["a shared opening", "none"])
def test_batched_sampling_agrees_with_transformers(tiny, extra):
    model = models.load_base(str(tiny))
    prompts = [[5, 6, 7, 8, 9, 10], [5, 6, 30], [5, 6, 7, 8, 9, 10], [5, 6, 40, 41, 42], *extra]
    stop = int(model.generate(torch.tensor([prompts[1]]), max_new_tokens=3, do_sample=False)[0, -1])
    expected = [
        model.generate(torch.tensor([each]), max_new_tokens=8, do_sample=False, eos_token_id=stop)[0, len(each) :]
        for each in prompts
    ]
    assert [each.ids for each in sample(model, [stop], prompts, Sampling(8))] == [each.tolist() for each in expected]


def test_answers_to_one_prompt_share_its_cache(tiny):
    model, prompt, held = models.load_base(str(tiny)), [5, 6, 7] * 100, []

    def measure(_module, _args, output):
        held.append(sum(len(layer.keys) * layer.keys.shape[2] for layer in output.past_key_values.layers))

    expected = model.generate(torch.tensor([prompt]), max_new_tokens=4, do_sample=False)[0, 300:].tolist()
    model.register_forward_hook(measure)
    assert [each.ids for each in sample(model, [], [prompt] * 8, Sampling(4))] == [expected] * 8
    assert held == [2 * 299, *(2 * 8 * written for written in (1, 2, 3, 4))]  # positions, in two layers
