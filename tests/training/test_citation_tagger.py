import json
import runpy
from pathlib import Path

import pytest

from support.citations import corwa_line, make_tiny_encoder, write_corwa
from support.commands import as_json, error_of
from support.tiny_model import needs_training
from tagwright_core.citations.corwa import read_split
from tagwright_core.citations.scores import TaggerScores
from tagwright_core.citations.versions import TaggerStore, read_version
from tagwright_training.citations import recipe, run

pytestmark = needs_training


@pytest.fixture
def quick_recipe(tmp_path):
    encoder = str(make_tiny_encoder(tmp_path / "encoder"))
    return recipe.TaggerRecipe(encoder=encoder, epochs=4, encoder_rate=0.01, head_rate=0.01, tokens_per_step=150)


def test_a_tagger_is_trained_exported_self_trained_and_gated(tmp_path, home, monkeypatch, quick_recipe):
    monkeypatch.setitem(recipe.PRESETS, "cpu", quick_recipe)
    data = write_corwa(tmp_path / "corwa")
    (distant := tmp_path / "distant.jsonl").write_text("\n".join(json.dumps(corwa_line(n)) for n in range(100, 110)))

    first, second = as_json("citations", "train", data, "--preset", "cpu", "--unlabelled", distant)["taggers"]
    assert first["promoted"] and min(first["validation"].values()) > 0.95
    assert read_version(Path(second["folder"])).card.paragraphs["unlabelled"] == 10
    assert not list((home / "cache").rglob("*.safetensors"))
    measure = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "citations.py"))["measure"]
    figures = measure(data, Path(second["folder"]))
    assert min(figures[name] for name in ("discourse", "citation_type", "citation_span")) > 0.95

    assert as_json("citations", "taggers", "--use", first["tagger"])["current"] == first["tagger"]
    store = TaggerStore(home / "models" / "citations")
    rival, validation = store.get(second["tagger"]), run.divide(read_split(data, "train"))[1]
    for level, winner in ((0.5, first), (1.0, second)):
        card = rival.card.model_copy(update={"validation": TaggerScores(**dict.fromkeys(first["validation"], level))})
        run.gate(store, type(rival)(rival.id, rival.folder, card), validation)
        assert store.current_id() == winner["tagger"]

    monkeypatch.setenv("TAGWRIGHT_HOME", str(tmp_path / "laptop"))
    assert as_json("citations", "taggers", "--use", first["folder"])["current"] == first["tagger"]
    (rival.folder / "model.onnx").write_bytes(b"cut short")
    assert "model.onnx has changed" in error_of("citations", "taggers", "--use", rival.folder)
    assert as_json("citations", "taggers")["current"] == first["tagger"]


def test_an_interrupted_fit_ends_with_the_same_weights(tmp_path, quick_recipe):
    import torch

    from tagwright_training.citations.fitting import fit
    from tagwright_training.citations.network import load_network

    labelled, steps = read_split(write_corwa(tmp_path / "corwa", train=8), "train"), []

    def fitted(name, after_epoch=lambda epoch: None):
        network, windower = load_network(quick_recipe.encoder, seed=0)
        steps.clear()
        fit(network, windower, labelled, quick_recipe, tmp_path / name, lambda step, _: steps.append(step), after_epoch)
        return network.state_dict()

    def stop(epoch):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fitted("stopped", stop)
    resumed = fitted("stopped")
    assert steps[0] > 1
    assert all(torch.equal(weights, resumed[name]) for name, weights in fitted("whole").items())


def test_training_refuses_what_it_cannot_use(tmp_path):
    assert "get CORWA from" in error_of("citations", "train", tmp_path)
    assert "too few papers" in error_of("citations", "train", write_corwa(tmp_path / "few", train=1))
    data = write_corwa(tmp_path / "corwa")
    assert "cannot be loaded" in error_of("citations", "train", data, "--encoder", tmp_path / "few")

    line = corwa_line(1)
    line["paragraph"] = (
        line["paragraph"].rstrip() + " It is a sentence so long that no two papers would share it by chance"
    )
    (data / "CORWA_test.jsonl").write_text(json.dumps(line))
    assert "no related-work section that CORWA does not have" in error_of(
        "citations", "train", data, "--unlabelled", data / "CORWA_test.jsonl"
    )
