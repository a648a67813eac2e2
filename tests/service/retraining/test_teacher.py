"""The connected model as the teacher: consent, cost, and what the methods text says. The provider is a stand-in."""

import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.commands import as_json, error_of, tagwright
from support.providers import KEY, Anthropic, Ollama, OpenAi, prompt_of
from tagwright.config import load_config, save_values
from tagwright.retraining import versions
from tagwright.retraining.training import train
from tagwright.web.api.app import create_app
from tagwright_core.engines.llm import LlmEngine
from tagwright_training.host.messages import TeacherServer


def reply(prompt):
    if told := re.search(r'answer is right:\n.*"animal": "(\w+)"', prompt):
        return f'<think>[animal: {told[1]}] "We fed each {told[1]}"</think><answer>{{"animal": "{told[1]}"}}</answer>'
    return '<evidence>"We fed each" (p=0.9) [animal: mouse]</evidence><answer>{"animal": "mouse"}</answer>'


def lessons(server):
    return [prompt for prompt in map(prompt_of, server.paid) if "answer is right" in prompt]


def connect(lab, server, *options):
    named = ["--provider", server.provider, "--url", server.url, "--model", server.model]
    tagwright("llm", "connect", *named, "--yes", "--key-stdin", *options, answers=server.key or "")
    lab.workspace.take_up_config()


@pytest.fixture
def server(ready, request):
    with getattr(request, "param", OpenAi)(reply) as server:
        connect(ready, server)
        yield server


def kinds(host):
    return [trace.kind for trace in host.teachers[-1].traces.values()]


@pytest.mark.parametrize("server", [OpenAi, Anthropic, Ollama], indirect=True)
def test_it_teaches_only_with_consent_once_a_paper_and_its_key_stays_here(ready, host, server):
    assert "teacher allow" in tagwright("models").stdout
    assert "Nothing was done" in error_of("teacher", "allow", answers="n\n")
    ready.night()
    assert host.teachers == [None] and not lessons(server)

    assert as_json("teacher", "allow", "--yes")["source"] == "connected"
    ready.night()
    assert kinds(host) == ["teacher"] * 3 and KEY not in host.teachers[-1].model_dump_json()
    ready.checked_papers(2)
    ready.night()
    assert kinds(host) == ["teacher"] * 5 and len(lessons(server)) == 5

    tagwright("teacher", "stop")
    ready.checked_papers(2)
    ready.night()
    assert host.teachers[-1] is None and len(lessons(server)) == 5


def test_the_offer_says_what_is_sent_and_consent_is_for_that_model_alone(ready, server):
    client, headers = create_app(ready.service, "right").test_client(), {"Authorization": "Bearer right"}
    offer = client.get("/api/v1/teacher/offer", headers=headers).json
    said = " ".join(offer["statement"])
    assert offer["papers"] == 3 and offer["cost"] > 0 and "leave this machine for OpenAI" in said and "$" in said
    tagwright("teacher", "allow", "--yes")
    with Anthropic(reply) as other:
        connect(ready, other)
        assert as_json("teacher")["could_teach"] == other.model
        stale = client.post("/api/v1/teacher", json={"recipient": offer["recipient"]}, headers=headers)
        assert stale.status_code == 409
    tagwright("llm", "disconnect")
    connect(ready, server)
    assert as_json("teacher")["source"] == "base"


def test_at_the_cap_training_goes_on_and_a_higher_cap_teaches_the_rest(ready, host, server):
    tagwright("teacher", "allow", "--yes")
    tagwright("llm", "cap", "0")
    ready.workspace.take_up_config()
    host.card_changes = {"teacher_warning": "It stopped."}
    train(ready.workspace, ready.review, "request")
    assert not lessons(server) and all("spending cap" in each.unasked for each in host.teachers[-1].traces.values())
    assert "were sent to" not in tagwright("report").stdout

    tagwright("llm", "cap", "100")
    spent = ready.workspace.engines.language.log.spent()
    train(ready.workspace, ready.review, "request")
    assert kinds(host) == ["teacher"] * 3 and ready.workspace.engines.language.log.spent() > spent


def test_threads_that_teach_side_by_side_share_one_engine_with_the_new_cap(ready, server, monkeypatch):
    def slowly(make):
        return lambda *arguments, **options: time.sleep(0.1) or make(*arguments, **options)

    def engine(_):
        ready.workspace.take_up_config()
        return ready.workspace.engines.language.connected()

    tagwright("llm", "cap", "7")
    monkeypatch.setattr("tagwright.config.load_config", slowly(load_config))
    monkeypatch.setattr("tagwright.engines.language.LlmEngine", slowly(LlmEngine))
    with ThreadPoolExecutor(4) as threads:
        engines = set(threads.map(engine, range(4)))
    assert [each.settings.spending_cap for each in engines] == [7]


def test_a_teacher_under_training_is_still_the_hosts_to_ask(ready, host, server, nowhere):
    save_values(ready.home.config, "training", {"teacher": {"url": nowhere, "model": "own"}})
    assert "own, the teacher under [training]" in error_of("teacher", "allow", "--yes")
    ready.night()
    assert isinstance(host.teachers[-1], TeacherServer) and not lessons(server)


@pytest.mark.parametrize(("server", "hosted"), [(OpenAi, True), (Ollama, False)], indirect=["server"])
def test_the_methods_text_says_when_a_hosted_model_was_sent_papers(ready, server, hosted):
    tagwright("teacher", "allow", "--yes")
    ready.night()
    text, sent = tagwright("report").stdout, f"sent to {server.model}, a language model hosted by OpenAI"
    coded = {title for title in server.papers if not any(f"# {title}\n" in each for each in lessons(server))}
    assert len(coded) >= 6 and ("sent to" in text) == hosted
    assert not hosted or (re.search(rf"text of [67] papers was {sent}", text) and f"their labels were {sent}" in text)


def test_a_server_that_is_down_is_noticed_without_a_paper(ready, server):
    asked = len(server.chats)
    assert versions.outage(ready.workspace, ready.review) == "" and len(server.chats) == asked
    server.down = True
    assert versions.outage(ready.workspace, ready.review)
