"""From tag edits to a suggestion by a new adapter. Zotero is the stand-in, and the quick engine always says "mouse".

The rest is real: `tagwright host` as a second process, SFT and RL on a tiny Qwen3, and the transformers server.
"""

import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
import tomlkit

from support import tiny_model
from support.animals import AnimalLab
from support.commands import as_json, error_of, tagwright


@pytest.fixture
def settings(tiny):
    recipe = tiny_model.settings(tiny, traces={"attempts": 0}, sft={"checkpoint_steps": 99})
    training = {"preset": "cpu", "validation_share": 0, "recipe": recipe}
    return tomlkit.dumps({"llm": {"temperature": 0, "max_tokens": 24}, "training": training})


@pytest.fixture
def host(settings, tmp_path, monkeypatch):
    (folder := tmp_path / "gpu-machine").mkdir()
    (folder / "config.toml").write_text(settings)
    with monkeypatch.context() as there:
        there.setenv("TAGWRIGHT_HOME", str(folder))
        command = [sys.executable, "-m", "tagwright", "host", "--port", "0", "--json"]
        process = subprocess.Popen(command, stdout=subprocess.PIPE)
    with process:
        yield json.loads(process.stdout.readline())["url"], folder / "host"
        process.terminate()


@pytest.fixture
def lab(stand_in, home):
    lab = AnimalLab(stand_in, home)
    yield lab
    lab.close()


def test_the_whole_night(lab, settings, host):
    url, folder = host
    lab.checked_papers(24)
    lab.checked_papers(15, held_out=True)
    _, untouched = lab.new_papers(2)
    assert "? animal: mouse" in lab.zotero.tags(untouched)

    lab.configure(settings)
    assert "refused the token" in error_of("host", "connect", url, answers="not-the-token\n")
    tagwright("host", "connect", url, answers=(folder / "token").read_text())
    lab.configure()
    training = lab.night()

    assert (training.state, training.recoded) == ("promoted", 2), training.message
    (version,) = as_json("models")["versions"]
    card, scores = version["card"], version["scores"]["overall"]["scores"]
    assert version["current"] and card["papers"] == {"train": 24, "held_out": 15} and len(card["traces"]) == 24
    assert card["training"]["sft_loss_late"] < card["training"]["sft_loss_early"] and card["training"]["rl_steps"] == 2
    f1 = {name: each["pooled"]["metrics"]["micro_f1"]["value"] for name, each in scores.items()}
    assert f1["candidate"] > 0.8 > max(f1["current"], f1["quick"])
    assert {tag for tag in lab.zotero.tags(untouched) if "animal" in tag} == {"? animal: zebrafish"}
    assert version["id"] in lab.coding(untouched).model
    assert f"Promoted. Version {version['id']} learnt from 24 papers" in tagwright("status").stdout

    lab.edit(untouched, add=["animal: zebrafish"])
    with ThreadPoolExecutor(1) as pool:
        message = pool.submit(error_of, "train")
        while not (records := list(folder.glob("runs/*/worker-0.pid"))):
            assert not message.done(), message.result()
            time.sleep(0.05)
        psutil.Process(json.loads(records[0].read_bytes())[0]).terminate()
        assert "The trainer was killed" in message.result()
    (newcomer,) = lab.new_papers()
    assert "? animal: macaque" in lab.zotero.tags(newcomer) and version["id"] in lab.coding(newcomer).model
