"""The Models page in a browser."""

import threading

import pytest
import tomlkit

from support import tiny_model
from support.browser import both_browsers, expect
from support.commands import as_json, tagwright
from support.connected import right_reply
from support.providers import OpenAi
from support.scripted_host import current
from tagwright_training.host.service import Host
from tagwright_training.host.settings import HostSettings


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).click()


def open_models(visit):
    page = visit("models")
    page.wait_for_load_state()
    page.on("dialog", lambda dialog: dialog.accept())
    return page


class TestWithARealModel:
    """SFT, RL and serving are real, on a host of this process. The quick engine always says "mouse"."""

    @pytest.fixture
    def lab(self, laptop, tmp_path, monkeypatch):
        pytest.importorskip("trl", reason="the [train] extra is not installed")
        monkeypatch.setenv("OMP_NUM_THREADS", "1")
        monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        tiny = tiny_model.make_tiny_model(tmp_path / "tiny")
        recipe = tiny_model.settings(tiny, traces={"attempts": 0}, sft={"checkpoint_steps": 99})
        training = {"preset": "cpu", "validation_share": 0, "recipe": recipe, "gate": {"min_papers": 9}}
        laptop.checked_papers(24)
        laptop.checked_papers(9, held_out=True)
        with Host(tmp_path / "host", HostSettings(port=0, base_model=str(tiny))) as host:
            laptop.home.save_secret("host_token", host.token_file.read_text())
            brief = {"temperature": 0, "max_tokens": 24}
            laptop.configure(tomlkit.dumps({"llm": brief, "training": {**training, "host": host.url}}))
            yield laptop

    def test_training_the_gate_rolling_back_and_promoting(self, lab, visit):
        page = open_models(visit)
        press(page, "Train now")
        (worker := threading.Thread(target=visit.service.train_all)).start()
        try:
            expect(page.locator("#stage")).to_contain_text("Fine-tuning", timeout=600_000)
        finally:
            worker.join()
        expect(page.locator("#stage")).to_contain_text("Promoted.")
        (version,) = as_json("models")["versions"]
        shown = page.get_by_role("region", name=version["id"][:8])
        scores = version["scores"]["overall"]["scores"]
        f1 = [scores[name]["pooled"]["metrics"]["micro_f1"] for name in ("candidate", "current", "quick")]
        assert f1[0]["value"] > 0.8 > f1[1]["value"]
        expect(shown.get_by_role("row", name="All").get_by_role("cell")).to_have_text(
            ["9", *("{value:.2f} ({low:.2f} to {high:.2f})".format(**each) for each in f1)]
        )
        expect(shown.locator(".stages tr")).to_have_count(len(version["card"]["stages"]))
        expect(shown.locator(".stages .chip")).to_have_text("kept")
        expect(shown.locator("figure", has_text="SFT loss").locator("polyline")).to_be_visible()
        printed = tagwright("models", "show", version["id"]).stdout
        assert all(words in printed for words in ("After SFT", "After 2 steps of RL", "kept", "SFT loss", "█"))

        press(page, "Roll back")
        expect(page.get_by_role("heading", name="current")).to_have_count(0)
        assert current(lab) is None
        press(page, "Use this version")
        expect(page.get_by_text(f"with version {version['id'][:8]}")).to_be_visible()
        assert current(lab) == version["id"]


@both_browsers
def test_cancelling_consenting_and_a_server_that_is_down(lab, host, visit):
    lab.checked_papers(1)
    with OpenAi(right_reply) as server:
        named = ["--provider", "openai", "--url", server.url, "--model", server.model]
        tagwright("llm", "connect", *named, "--yes", "--key-stdin", answers=server.key)
        lab.workspace.take_up_config()
        page = open_models(visit)
        press(page, "Train now")
        press(page, "Cancel the training")
        expect(page.locator("#stage")).to_contain_text("Cancelled.")

        page.get_by_role("button", name=f"Let {server.model} teach").click()
        expect(page.locator("#offer")).to_contain_text("for the 1 paper checked so far")
        assert as_json("teacher")["source"] == "base"
        press(page, "Allow it")
        assert as_json("teacher")["source"] == "connected"
        expect(page.locator("#llm-verb")).to_have_text("answers")

        server.down = True
        press(page, "Stop it teaching")
        expect(page.locator("#llm-verb")).to_have_text("is away, and would answer")
        expect(page.locator("#outage")).to_contain_text("The quick engine answers meanwhile")
        assert as_json("teacher")["source"] == "base"
