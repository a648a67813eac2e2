import pytest

from support import tiny_model
from tagwright_training.adapters import AdapterStore
from tagwright_training.cards import publish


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


@pytest.fixture(scope="session")
def learnt(tiny, tmp_path_factory):
    snapshot = tiny_model.snapshot(validation=3, held_out=15)
    return tiny_model.after_sft(tmp_path_factory.mktemp("learnt"), snapshot, tiny_model.recipe(tiny, mode="sft"))


@pytest.fixture(scope="session")
def guessing(tiny, tmp_path_factory):
    from support.guessing import guessing_run

    return guessing_run(tmp_path_factory.mktemp("guessing"), tiny)


@pytest.fixture
def store(tmp_path):
    return AdapterStore(tmp_path / "models")


@pytest.fixture
def version(learnt, store):
    return publish(learnt, store)
