"""Real training of the tiny model, in this process."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from support import tiny_model
from support.tiny_model import SCHEME
from tagwright_core.engines.base import Example, Judgement
from tagwright_core.engines.llm import LlmEngine, LlmSettings
from tagwright_core.gate import decide
from tagwright_core.metrics import answers_of
from tagwright_training.candidates import candidate_folder
from tagwright_training.cards import curves, publish
from tagwright_training.errors import TrainingError
from tagwright_training.run import Run
from tagwright_training.snapshot import Entry, Snapshot

pytest.importorskip("trl", reason="the [train] extra is not installed")

import torch
import trl
from accelerate.state import AcceleratorState
from safetensors.torch import load_file

from support.guessing import RL, mean_reward, preference, rewards_shuffled
from tagwright_training.rl import rl_trainer, train_rl
from tagwright_training.sft import sft_trainer, train_sft
from tagwright_training.worker import train_stage

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")


def prepared(folder, tiny, snapshot=None, after=None, **changes):
    run = Run.create(folder, snapshot or tiny_model.snapshot(), tiny_model.recipe(tiny, **changes))
    run.prepare()
    if after:
        shutil.copytree(after.folder / "sft", folder / "sft")
    return run


def weights(run, stage):
    return torch.cat([each.flatten() for each in load_file(run.folder / stage / "adapter_model.safetensors").values()])


def logged(run, name):
    return [line[name] for line in run.log("rl") if name in line]


def test_sft_lowers_the_loss(learnt):
    figures = curves(learnt)
    assert figures["sft_loss_late"] < figures["sft_loss_early"] / 10
    assert figures["validation_loss"] < 0.1


def test_the_gate_promotes_a_trained_model_and_refuses_a_sabotaged_one(tiny, learnt, guessing, store):
    held_out = [tiny_model.example(number) for number in range(100, 115)]

    def answers(run):
        settings = LlmSettings(backend="transformers", model=str(tiny), temperature=0, max_tokens=16)
        engine = LlmEngine(settings, adapter=run and publish(run, store).adapter)
        return answers_of(engine.code([each.paper for each in held_out], SCHEME))

    base, good, sabotaged = map(answers, (None, learnt, guessing))
    assert decide(SCHEME, held_out, good, base).verdict == "promote"
    assert decide(SCHEME, held_out, sabotaged, good).verdict == "refuse"


@pytest.mark.parametrize("shuffled", [False, True], ids=["true rewards", "shuffled rewards"])
def test_rl_learns_from_its_rewards_and_not_from_shuffled_ones(tiny, guessing, tmp_path, shuffled):
    # A few large steps: after many small ones, the outcome turns on the processor's rounding.
    rl = {**RL, "learning_rate": 3e-4, "max_steps": 4, "papers_per_step": 12, "dynamic_sampling": 0}
    run = prepared(tmp_path, tiny, after=guessing, rl=rl)
    with rewards_shuffled(shuffled):
        train_stage(run, "rl")
    assert (preference(run, "rl") > preference(run, "sft") + 0.1) is not shuffled
    assert shuffled or mean_reward(run, "rl") > mean_reward(run, "sft") + 0.1


def test_rl_that_collapses_is_stopped_and_sft_stays_the_candidate(tiny, learnt, tmp_path, store):
    rl = {"learning_rate": 0.1, "max_steps": 8, "validations": 8, "temperature": 2, "checkpoint_steps": 99}
    run = prepared(tmp_path, tiny, tiny_model.snapshot(validation=3), after=learnt, rl=rl)
    train_stage(run, "rl")
    card = (version := publish(run, store)).card
    assert [(each.stage, each.micro_f1) for each in card.stages if each.chosen] == [("sft", 1)]
    assert card.stages[-1].step == len(card.curves["rl_reward"]) == 2 and "RL had collapsed" in card.collapse
    assert card.scored_on == {"validation": 3, "train": 5}
    published, taught = (each / "adapter_model.safetensors" for each in (version.folder, learnt.folder / "sft"))
    assert published.read_bytes() == taught.read_bytes()


def test_clip_higher_changes_the_update(tiny, guessing, tmp_path):
    runs = []
    for high in (0.01, 100):
        rl = {"learning_rate": 1e-3, "max_steps": 1, "clip_high": high}
        train_stage(run := prepared(tmp_path / str(high), tiny, after=guessing, rl=rl), "rl")
        runs.append(run)
    assert [max(logged(run, "clip_ratio/high_mean")) > 0 for run in runs] == [True, False]
    assert logged(runs[0], "loss")[0] == logged(runs[1], "loss")[0]
    assert not torch.equal(weights(runs[0], "rl"), weights(runs[1], "rl"))


def test_overlong_answers_are_penalised(tiny, learnt, tmp_path):
    rewards = []
    for share in (0, 0.5):
        rl = {"max_steps": 1, "max_completion_tokens": 24, "overlong_share": share, "dynamic_sampling": 0}
        train_stage(run := prepared(tmp_path / str(share), tiny, after=learnt, rl=rl), "rl")
        rewards += logged(run, "reward")
    assert rewards[1] == pytest.approx(rewards[0] - (logged(run, "completions/mean_length")[0] - 12) / 12)


def test_dynamic_sampling_replaces_papers_that_teach_nothing(tiny, guessing, tmp_path):
    flat = {}
    for tries in (0, 20):
        rl = {"max_steps": 3, "num_generations": 2, "overlong_share": 0, "checkpoint_steps": 9}
        run = prepared(tmp_path / str(tries), tiny, after=guessing, rl={**rl, "dynamic_sampling": tries})
        train_stage(run, "rl")
        flat[tries], replaced = logged(run, "frac_reward_zero_std"), logged(run, "replaced_groups")
        assert all(count == tries for count, is_flat in zip(replaced, flat[tries], strict=True) if is_flat)
    assert sum(flat[20]) < sum(flat[0])


def test_rl_alone_learns_from_a_single_lone_verdict(tiny, tmp_path):
    lone = Entry(Example(tiny_model.example(0).paper, {"animal": Judgement(no=frozenset(["macaque"]))}))
    rl = {"max_steps": 1, "papers_per_step": 2, "num_generations": 8, "dynamic_sampling": 9}
    run = prepared(tmp_path, tiny, Snapshot.build(SCHEME, [lone]), mode="rl", activation_checkpointing=True, rl=rl)
    assert run.stages == ["rl"]
    train_stage(run, "rl")
    assert candidate_folder(run).name == "step-1"
    fresh = load_file(candidate_folder(run) / "adapter_model.safetensors")
    assert any(each.any() for name, each in fresh.items() if "lora_B" in name)


def test_rl_goes_on_from_the_sft_adapter_and_can_change_it(tiny, learnt, tmp_path):
    trainer = rl_trainer(prepared(tmp_path, tiny, after=learnt))
    trainable = torch.cat([each.flatten() for each in trainer.model.parameters() if each.requires_grad])
    assert torch.equal(trainable.sort().values, weights(learnt, "sft").sort().values)
    assert trainer.loss_type == "dapo" and trainer.vllm_importance_sampling_mode == "token_truncate"


def test_sft_keeps_long_papers_and_scores_only_the_completion(tiny, tmp_path):
    example = tiny_model.example(0)
    long = replace(example, paper=replace(example.paper, abstract=" ".join(map(tiny_model.abstract, range(70)))))
    reasoning = '[animal: mouse] "We fed each mouse" first </think> second'
    run = prepared(tmp_path, tiny, Snapshot.build(SCHEME, [Entry(long, accepted_reasoning=reasoning)]))
    trainer = sft_trainer(run)
    (row,), (lesson,), tokenizer = trainer.train_dataset, run.lessons(), trainer.processing_class
    assert row["labels"].count(-100) > 1024
    scored = tokenizer.decode([token for token in row["labels"] if token != -100])
    assert scored == lesson.completion + "<|im_end|>" and "first" in scored and "second" in scored
    # What is learnt is exactly what Qwen3's own template writes.
    chat = [*lesson.sft_prompt, {"role": "assistant", "content": lesson.completion}]
    assert tokenizer.decode(row["input_ids"]) + "\n" == tokenizer.apply_chat_template(chat, tokenize=False)


def test_the_cpu_trains_in_fp32_and_skipping_the_prompts_logits_changes_no_loss(tiny, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    trainer = sft_trainer(prepared(tmp_path, tiny))
    assert {each.dtype for each in trainer.model.parameters()} == {torch.float32} and not trainer.args.bf16
    batch = trainer.data_collator([trainer.train_dataset[0]])
    short, usual = trainer.model(**batch, fused_lm_head=True), trainer.model(**batch)
    assert short.log_probs.shape[1] == (batch["labels"] != -100).sum()
    assert torch.allclose(short.loss, usual.loss)


@pytest.mark.parametrize(("papers", "steps"), [(2, 4), (5, 6), (9, 9)])
def test_the_step_limit_never_cuts_the_first_epoch(tiny, tmp_path, papers, steps):
    run = prepared(tmp_path, tiny, tiny_model.snapshot(papers), sft={"epochs": 2, "max_steps": 6})
    assert sft_trainer(run).args.max_steps == steps


def test_a_resumed_run_skips_a_torn_checkpoint_and_ends_with_the_same_weights(tiny, tmp_path):
    settings = {"sft": {"epochs": 1, "checkpoint_steps": 2}}
    whole, cut = (prepared(tmp_path / name, tiny, tiny_model.snapshot(7), **settings) for name in "ab")
    train_stage(whole, "sft")

    def crash(done, total):
        if done == 5:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        train_sft(cut, crash)
    (torn := cut.folder / "sft" / "checkpoints" / "checkpoint-6").mkdir()
    (torn / "adapter_model.safetensors").write_bytes(b"half")
    steps = []
    train_sft(cut, lambda done, total: steps.append(done))
    assert steps == [4, 5, 6]
    assert torch.allclose(weights(cut, "sft"), weights(whole, "sft"))
    train_sft(cut, lambda done, total: steps.append(done))  # as after a crash just before the stage was marked done
    assert steps[3:] == [6]
    assert torch.allclose(weights(cut, "sft"), weights(whole, "sft"))


def test_rl_resumes_at_a_new_round_of_sampling(tiny, guessing, tmp_path):
    run = prepared(tmp_path, tiny, after=guessing, rl={"max_steps": 3, "num_generations": 2, "validations": 2})

    def crash(done, total):
        if done == 2:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        train_rl(run, crash)
    steps = []
    log = train_rl(run, lambda *progress: steps.append(progress))
    assert set(steps) == {(2, 3)}
    assert [line["after"] for line in log if "micro_f1" in line] == [2, 3]
    assert [line["step"] for line in log if "reward" in line] == [1, 3, 5]
    again = train_rl(run, lambda *progress: None)
    assert [line["step"] for line in again if "reward" in line] == [1, 3, 5]


def test_divergence_is_an_error_and_not_an_adapter(tiny, tmp_path):
    run = prepared(tmp_path, tiny, sft={"learning_rate": 1e30})
    with pytest.raises(TrainingError, match="diverged"):
        train_stage(run, "sft")
    assert not run.finished("sft")


def test_a_template_that_opens_the_think_block_is_taught_and_rewarded_for_the_rest(tiny, tmp_path):
    opening = shutil.copytree(tiny, tmp_path / "model")
    shutil.copy(Path(trl.__file__).parent / "chat_templates" / "qwen3_6.jinja", opening / "chat_template.jinja")
    run = prepared(tmp_path / "sft", opening, tiny_model.snapshot(1))
    trainer, (lesson,) = sft_trainer(run), run.lessons()
    (row,), tokenizer = trainer.train_dataset, trainer.processing_class
    chat = [*lesson.sft_prompt, {"role": "assistant", "content": lesson.completion}]
    assert tokenizer.decode(row["input_ids"]) + "\n" == tokenizer.apply_chat_template(chat, tokenize=False)
    taught = [token for token in row["labels"] if token != -100]
    rewards = rl_trainer(prepared(tmp_path / "rl", opening, tiny_model.snapshot(1), mode="rl")).reward_funcs
    assert [each(paper=[lesson.paper_id], completion_ids=[taught]) for each in rewards[:3]] == [[1]] * 3


@pytest.mark.parametrize(("allowed", "supported"), [(True, True), (True, False), (False, True)])
def test_the_cpu_trains_in_bf16_only_where_it_is_fast(tiny, tmp_path, monkeypatch, allowed, supported):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": supported})
    AcceleratorState._reset_state(reset_partial_state=True)  # it keeps the first precision of the process
    try:
        trainer = sft_trainer(prepared(tmp_path, tiny, sft={"bf16_on_cpu": allowed}))
        assert trainer.accelerator.mixed_precision == ("bf16" if allowed and supported else "no")
    finally:
        AcceleratorState._reset_state(reset_partial_state=True)
