import random
from dataclasses import replace

import pytest

from support import tiny_model
from tagwright_training.adapters import AdapterStore
from tagwright_training.cards import publish
from tagwright_training.run import Run
from tagwright_training.snapshot import Snapshot


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    pytest.importorskip("trl", reason="the [train] extra is not installed")
    import torch

    torch.set_num_threads(1)
    return tiny_model.make_tiny_model(tmp_path_factory.mktemp("tiny"))


@pytest.fixture(autouse=True)
def quick_children(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # or each would compile torch and trl afresh


def _after_sft(folder, snapshot, recipe):
    from tagwright_training.worker import train_stage

    run = Run.create(folder, snapshot, recipe)
    run.prepare()
    train_stage(run, "sft")
    return run


@pytest.fixture(scope="session")
def learnt(tiny, tmp_path_factory):
    snapshot = tiny_model.snapshot(validation=3, held_out=15)
    return _after_sft(tmp_path_factory.mktemp("learnt"), snapshot, tiny_model.recipe(tiny, mode="sft"))


@pytest.fixture(scope="session")
def guessing(tiny, tmp_path_factory):
    """Sabotaged by shuffled labels: it knows the form of an answer, and guesses the animal."""
    entries = tiny_model.snapshot(train=96).entries()
    labels = random.Random(0).sample([entry.example.fields for entry in entries], len(entries))
    shuffled = [replace(e, example=replace(e.example, fields=f)) for e, f in zip(entries, labels, strict=True)]
    recipe = tiny_model.recipe(tiny, mode="sft", sft={"epochs": 1, "checkpoint_steps": 99})
    return _after_sft(tmp_path_factory.mktemp("guessing"), Snapshot.build(tiny_model.SCHEME, shuffled), recipe)


@pytest.fixture
def store(tmp_path):
    return AdapterStore(tmp_path / "models")


@pytest.fixture
def version(learnt, store):
    return publish(learnt, store)
