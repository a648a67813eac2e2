"""Connecting a model on the Models page, and the second look, in headless Chromium."""

import pytest

from support.browser import MARKUP, expect
from support.connected import right_reply
from support.providers import KEY, Ollama, OpenAi


@pytest.fixture
def lab(llm_lab):
    return llm_lab


def test_a_hosted_model_is_tried_connected_capped_and_disconnected(lab, visit):
    keys = lab.new_papers(3)
    with OpenAi(right_reply) as server:
        page = visit("models")
        page.get_by_label("Where it runs").select_option("openai")
        page.locator("[name=url]").fill(server.url)
        page.locator("[name=key]").fill("wrong")
        page.get_by_role("button", name="Continue").click()
        expect(page.locator("#llm-trial")).to_contain_text("refused the API key")
        page.locator("[name=key]").fill(KEY)
        page.get_by_role("button", name="Continue").click()
        page.locator("[name=model]").fill(server.model)
        assert page.locator("#llm-models option").count() == 2
        page.get_by_role("button", name="Continue").dblclick(delay=150)
        expect(page.locator("#llm-statement")).to_contain_text("leave this machine for OpenAI")
        assert not server.chats

        page.get_by_role("button", name="Send one paper as a trial").click()
        expect(page.locator("#llm-trial")).to_contain_text("Coding 3 papers will cost about")
        assert lab.workspace.config.llm is None
        page.get_by_label("Pause at").fill("7.5")
        page.get_by_role("button", name="Use this model").click()
        expect(page.locator("#llm")).to_contain_text("of a cap of $7.50")
        lab.work()
        assert lab.models(keys) == [server.model] * 3 and len(server.papers) == 3 and KEY not in page.content()

        page.locator("#llm-cap input").fill("0")
        page.get_by_role("button", name="Save the cap").click()
        expect(page.locator("#llm")).to_contain_text("of a cap of $0.00")
        lab.new_papers()
        page.reload()
        expect(page.locator("main")).to_contain_text("gpt-5-mini is away")
        page.once("dialog", lambda dialog: dialog.accept())
        page.get_by_role("button", name="Disconnect").click()
        expect(page.locator("#llm")).to_contain_text("No language model is connected")


def test_changing_the_address_after_a_trial_needs_a_new_one(lab, visit):
    with Ollama(right_reply) as server:
        page = visit("models")
        page.get_by_label("Where it runs").select_option("ollama")
        page.locator("[name=url]").fill(server.root)
        page.get_by_role("button", name="Continue").click()
        page.get_by_role("button", name="Try it on one paper").click()
        expect(page.get_by_role("button", name="Use this model")).to_be_visible()
        page.locator("[name=url]").fill(f"{server.root}/v1")
        expect(page.get_by_role("button", name="Use this model")).to_be_hidden()
        expect(page.locator("#llm-statement")).to_be_hidden()


def test_a_second_look_shows_a_models_words_as_text_and_can_be_dismissed(lab, visit):
    *_, slip = lab.checked_papers(12)
    (right,) = lab.judgement(slip, "fed").yes
    lab.edit(slip, add=[f"fed: {'mouse' if right != 'mouse' else 'macaque'}"], remove=[f"fed: {right}"])
    verdicts = lab.verdicts(slip)
    with OpenAi(lambda prompt: right_reply(prompt).replace("It says so.", MARKUP.replace('"', ""))) as server:
        lab.connect(server)
        page = visit("second-look")
        page.once("dialog", lambda dialog: dialog.accept())
        page.get_by_role("button", name="Ask about the other 11").click()
        expect(page.locator(".entry")).to_contain_text("<img src=x")
        page.get_by_role("button", name="Keep mine").click()
        expect(page.locator("main")).to_contain_text("sure of 0 labels")
    assert lab.verdicts(slip) == verdicts
