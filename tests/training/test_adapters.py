import errno
import shutil
from dataclasses import replace

import pytest

from support.tiny_model import SCHEME
from tagwright_core.gate import decide
from tagwright_core.scheme import Scheme
from tagwright_training.adapters import FILES
from tagwright_training.cards import publish
from tagwright_training.errors import AdapterError, TrainingError


def scheme_with(**changes):
    return Scheme(name="Animals", fields=[{**SCHEME.fields[0].model_dump(), **changes}])


def test_the_card_says_what_the_adapter_came_from(version, learnt, store):
    card = store.get(version.id).card
    assert (card.data_hash, card.scheme_version) == (learnt.snapshot.hash, SCHEME.version)
    assert card.recipe == learnt.recipe.plan()
    assert card.papers == {"train": 24, "validation": 3, "held_out": 15}
    assert list(card.traces.values()) == ["evidence"] * 27
    assert len(learnt.snapshot.gate_examples(card.seen)) == 15
    assert all(entry.fingerprints <= set(card.seen) for entry in learnt.snapshot.entries("train", "validation"))
    assert {path.name for path in version.folder.iterdir()} == set(FILES)


def test_scores_are_written_once(version, store):
    assert version.scores is None
    first = decide(SCHEME, [], {}, {})
    version.record_scores(first)
    version.record_scores(first.model_copy(update={"verdict": "promote"}))
    assert store.get(version.id).scores == first


@pytest.mark.parametrize("name", FILES)
def test_any_change_is_noticed(version, store, name):
    (version.folder / name).write_bytes((version.folder / name).read_bytes() + b" ")
    with pytest.raises(AdapterError, match=f"damaged .{name}"):
        store.get(version.id).verify()


@pytest.mark.parametrize("name", ["..", "../models", "", "0" * 16])
def test_only_ids_name_adapters(version, store, name):
    with pytest.raises(AdapterError, match="There is no adapter"):
        store.get(name)
    store.remove(name)
    assert store.ids() == [version.id]


def test_an_adapter_fits_its_own_model_scheme_and_prompt(version, tiny):
    version.require_fit(str(tiny), scheme_with(question="Reworded?"))
    with pytest.raises(AdapterError, match="not 'Qwen/Qwen3-8B'"):
        version.require_fit("Qwen/Qwen3-8B", SCHEME)
    with pytest.raises(AdapterError, match="other fields or labels"):
        version.require_fit(str(tiny), scheme_with(labels=[{"name": "mouse"}]))
    with pytest.raises(AdapterError, match="another release"):
        replace(version, card=version.card.model_copy(update={"prompt_version": "0"})).require_fit(str(tiny))


def test_a_full_disk_leaves_no_half_of_an_adapter(version, learnt, store, monkeypatch):
    def fill(source, target):
        target.write_bytes(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(shutil, "copyfile", fill)
    with pytest.raises(TrainingError, match="disk is full"):
        publish(learnt, store)
    assert list(store.folder.iterdir()) == [version.folder]
