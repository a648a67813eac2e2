"""The engine against each provider's stand-in: its refusals, its limits and its bill."""

import threading
import time
from concurrent.futures import as_completed

import pytest

from support.llm_samples import ANSWER, PAPER, SCHEME, copies, long_paper, with_probabilities
from support.mock_vllm import HttpError
from support.providers import (
    KEY,
    Anthropic,
    Azure,
    Gemini,
    LlamaCpp,
    LmStudio,
    Ollama,
    OpenAi,
    OpenRouter,
    StandIn,
    prompt_of,
    size_of,
)
from tagwright_core.engines.base import Coding
from tagwright_core.engines.llm import LlmEngine, LlmSettings, transport
from tagwright_core.engines.llm.pace import Pace
from tagwright_core.engines.llm.spending import SpendingCapError
from tagwright_core.errors import EngineError

REPLY = with_probabilities()
EVERY = [OpenAi, Azure, Gemini, OpenRouter, Anthropic, Ollama, LmStudio, LlamaCpp, StandIn]
UNNAMED = {"provider": None, "backend": "openai"}  # as settings were written before there were providers


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    waited = []
    monkeypatch.setattr(transport, "sleep", waited.append)
    return waited


def engine_for(server, **settings):
    return LlmEngine(server.settings(**settings), server.key)


def code(server, papers=(PAPER,), **settings):
    results = list(engine_for(server, **settings).code(papers, SCHEME))
    assert all(isinstance(each, Coding) for each in results), results
    return results


@pytest.mark.parametrize(
    ("provider", "settings"),
    [*((each, {}) for each in EVERY), *((each, UNNAMED) for each in EVERY if each is not Anthropic)],
)
def test_each_paper_takes_one_reply_and_keeps_its_quotes_and_probabilities(provider, settings):
    with provider(REPLY) as server:
        results = code(server, copies(5), **settings)
    assert sorted(server.papers) == [paper.title for paper in copies(5)]
    assert len(server.chats) <= 5 + 6  # what is refused is learnt from the first paper
    for coding in results:
        best = coding.fields["design"].scores[0]
        assert (best.label, best.score, best.reasoning) == ("RCT", 0.8, "So it says.")
        assert best.evidence[0].quote == "Patients were randomly assigned"


@pytest.mark.parametrize("provider", [OpenAi, Azure, Gemini, OpenRouter, Anthropic])
def test_a_wrong_key_is_named_as_the_cause_and_not_shown(provider):
    with provider(REPLY) as server, pytest.raises(EngineError, match="refused the API key") as caught:
        LlmEngine(server.settings(), "sk-wrong").check()
    assert "sk-wrong" not in str(caught.value)


@pytest.mark.parametrize("provider", EVERY)
def test_a_check_fails_for_a_model_that_would_not_answer(provider):
    with provider(REPLY) as server:
        engine_for(server).check()
        with pytest.raises(EngineError, match="misspelt"):
            engine_for(server, model="misspelt").check()


@pytest.mark.parametrize("status", [400, 403])
def test_refused_logprobs_are_not_blamed_on_the_key(status):
    with OpenAi(REPLY, logprobs_status=status) as server:
        code(server, probabilities=False)
    assert "logprobs" in server.chats[0] and "logprobs" not in server.chats[-1]


def test_a_model_that_the_key_may_not_use_is_one_error():
    with OpenAi(HttpError(403, "Project does not have access")) as server, pytest.raises(EngineError, match="403"):
        code(server)


@pytest.mark.parametrize("status", [400, 401, 404])
def test_a_gateway_need_not_list_its_models(status):
    class Gateway(StandIn):
        def listed(self):
            raise HttpError(status)

    with Gateway(REPLY) as server:
        code(server)


def test_azure_takes_the_address_that_its_portal_shows():
    with Azure(REPLY) as server:
        code(server, url=server.root + "/")


@pytest.mark.parametrize(
    ("url", "provider"),
    [
        ("https://api.anthropic.com/v1", "anthropic"),
        ("https://lab.openai.azure.com/openai/v1", "azure"),
        ("https://api.openai.com/v1", "openai"),
        ("https://api.openai.com.example.org/v1", None),
    ],
)
def test_settings_without_a_provider_get_it_from_the_address(url, provider):
    assert LlmSettings(backend="openai", url=url).served_by == provider


@pytest.mark.parametrize("provider", [OpenAi, Gemini, Anthropic])
@pytest.mark.parametrize(("thinking", "wasted"), [(3000, 0), (12_000, 1)])
def test_hidden_thinking_gets_room_of_its_own_and_is_counted(provider, thinking, wasted):
    with provider(REPLY, thinking=thinking) as server:
        engine = engine_for(server)
        results = list(engine.code(copies(4), SCHEME))
    assert all(each.fields["design"].scores[0].evidence for each in results)
    assert len(server.paid) == engine.meter.used.replies == 4 + wasted
    assert engine.meter.used.output_tokens > 4 * thinking


def test_an_unknown_server_that_thinks_wastes_one_reply_in_all():
    with StandIn(REPLY, thinking=3000) as server:
        results = code(server, copies(6))
    assert len(server.paid) == 7 and all(each.fields["design"].scores[0].evidence for each in results)


def test_a_model_with_a_short_reply_limit_is_asked_within_it():
    with OpenAi(REPLY, reasons=False, longest_reply=4096) as server:
        code(server, copies(3))
    assert [chat["max_completion_tokens"] for chat in server.chats[1:]] == [4096] * 3


@pytest.mark.parametrize(("provider", "status"), [(OpenAi, 429), (Gemini, 503), (Anthropic, 529), (OpenRouter, 429)])
def test_a_quota_by_the_minute_is_waited_out(provider, status, waits):
    with provider(lambda _: REPLY if sum(waits) > 120 else HttpError(status, "Rate limit reached")) as server:
        assert len(code(server, copies(3))) == 3
    assert max(waits) <= 60


def test_a_busy_server_gets_fewer_requests_at_once_and_later_more():
    def at_once(pace):
        entered, leave, threads = [], threading.Event(), []

        def hold():
            with pace.turn():
                entered.append(leave.is_set())
                leave.wait(30)

        for _ in range(8):
            threads.append(thread := threading.Thread(target=hold))
            thread.start()
            thread.join(0.02)
        leave.set()
        for thread in threads:
            thread.join()
        return entered.count(False)

    pace = Pace(8, 8)
    with pace.turn():
        pace.busy(for_good=False)
    assert at_once(pace) == 1
    for _ in range(200):
        pace.replied()
    assert at_once(pace) > 1


def test_an_account_without_credit_is_not_waited_for(waits):
    spent = HttpError(400, "Your credit balance is too low to access the Anthropic API.")
    with Anthropic(spent) as server, pytest.raises(EngineError, match="credit or quota is used up"):
        code(server)
    assert not waits


def test_a_request_larger_than_a_minutes_quota_is_shortened(waits):
    with OpenAi(REPLY, reasons=False, tokens_a_minute=6000) as server:
        results = code(server, copies(3, long_paper(900)))
    assert all(each.shortened for each in results) and not waits
    assert min(map(size_of, server.paid)) > 2000


@pytest.mark.parametrize("settings", [{}, UNNAMED])
def test_ollama_is_given_a_context_that_holds_the_paper(settings):
    with Ollama(REPLY) as server:
        [coding] = code(server, [long_paper()], **settings)
    [chat] = server.chats
    assert not coding.shortened and 4096 < size_of(chat) < chat["options"]["num_ctx"] and chat["truncate"] is False


def test_ollama_is_never_asked_for_more_than_the_model_has():
    with Ollama(REPLY, context=4096) as server:
        [coding] = code(server, [long_paper()])
    assert coding.shortened and [chat["options"]["num_ctx"] for chat in server.chats] == [4096]


@pytest.mark.parametrize(
    "refusal",
    [
        LmStudio.refusal,
        "The number of tokens to keep from the initial prompt is greater than the context length "
        "(n_keep: {size}>= n_ctx: {context}). Try to load the model with a larger context length.",
        "Trying to keep the first {size} tokens when context the overflows. However, the model is loaded with "
        "context length of only {context} tokens, which is not enough.",
    ],
)
def test_lm_studios_context_is_learnt_from_one_refusal(refusal):
    with LmStudio(REPLY, refusal=refusal) as server:
        assert all(each.shortened for each in code(server, copies(3, long_paper(600))))
    assert len(server.chats) == 4


def test_llama_cpp_gets_one_paper_at_a_time_cut_to_its_context():
    with LlamaCpp(REPLY) as server:
        engine = engine_for(server, **UNNAMED)
        assert all(each.shortened for each in engine.code(copies(4, long_paper()), SCHEME))
        assert engine.concurrency == 1
    assert len(server.chats) == 4


def test_papers_that_overfill_llama_cpps_shared_context_are_sent_again(waits):
    crowded = threading.Event()

    def slowly(prompt):
        if len(server.paid) == 1:  # the second paper stays until another has been turned away
            crowded.wait(30)
        return REPLY

    with LlamaCpp(slowly, context=8192) as server, pytest.MonkeyPatch.context() as patch:
        patch.setattr(transport, "sleep", lambda seconds: crowded.set())
        assert len(code(server, copies(6, long_paper(1000)), concurrency=4)) == 6
    assert crowded.is_set() and len({size_of(chat) for chat in server.paid}) == 1


def test_a_paid_model_is_asked_again_only_if_most_of_the_answer_is_missing():
    with OpenAi(with_probabilities({"design": "RCT", "outcomes": ["sleep"], "drugs": ["melatonin"]})) as server:
        [coding] = code(server)
        assert len(server.paid) == 1 and "no usable answer" in coding.fields["measures"].remark
        server.queue.extend([with_probabilities({"design": "RCT"}), REPLY])
        [coding] = code(server)
    assert list(coding.fields["measures"].rows) == ANSWER["measures"]
    assert "Now give only the JSON" in prompt_of(server.paid[-1])


def test_no_key_or_header_from_the_environment_reaches_another_server(monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(name, "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: private")
    with StandIn(REPLY) as server:
        code(server)
    sent = {name.lower(): value for headers in server.headers for name, value in headers.items()}
    assert "private" not in str(sent) and not {"authorization", "x-stainless-os"} & sent.keys()


def test_cost_is_by_the_users_prices_then_the_services_own_then_the_list():
    def cost(server, **settings):
        with server:
            engine = engine_for(server, **settings)
            list(engine.code([PAPER], SCHEME))
        return engine.meter.used

    own = cost(StandIn(REPLY), input_price=2, output_price=10)
    assert own.cost == pytest.approx((2 * own.input_tokens + 10 * own.output_tokens) / 1e6)
    assert cost(OpenRouter(REPLY)).cost == 0.25
    assert cost(Azure(REPLY)).cost == cost(OpenAi(REPLY)).cost > 0
    assert cost(StandIn(REPLY)).cost is None


@pytest.mark.parametrize(
    ("server", "prices"),
    [(StandIn(REPLY), {"input_price": 100, "output_price": 100}), (OpenAi(REPLY, thinking=8000), {})],
)
def test_the_cap_is_never_passed_and_every_paid_reply_is_delivered(server, prices):
    cap, results = 1.0 if prices else 0.1, []
    with server, pytest.raises(SpendingCapError, match="paused"):
        engine = engine_for(server, spending_cap=cap, **prices)
        results.extend(engine.code(copies(40), SCHEME))
    assert 0.7 * cap < engine.meter.used.cost <= cap and len(results) == len(server.paid)


def test_a_busy_server_near_the_cap_does_not_hang_the_run():
    def busy(prompt):
        time.sleep(0.2)  # until the other papers wait for the money that this one has set aside
        return HttpError(429)

    with OpenAi(REPLY, reasons=False) as server:
        server.queue += [REPLY, busy]
        engine, results = engine_for(server, spending_cap=1.5, input_price=0, output_price=100), []
        run = threading.Thread(target=lambda: results.extend(engine.code(copies(4), SCHEME)), daemon=True)
        run.start()
        run.join(20)
    assert [type(each) for each in results] == [Coding] * 4


def test_an_interrupt_begins_no_paper_and_delivers_the_replies_that_are_paid_for(monkeypatch):
    asked, interrupted, results = threading.Event(), threading.Event(), []

    def reply(prompt):
        asked.set()
        interrupted.wait(20)
        return REPLY

    def waiting(futures):
        if not waiting.called:
            waiting.called = asked.wait(20)
            raise KeyboardInterrupt
        interrupted.set()
        return as_completed(futures)

    waiting.called = False
    monkeypatch.setattr("tagwright_core.engines.llm.engine.as_completed", waiting)
    with OpenAi(reply, reasons=False) as server, pytest.raises(KeyboardInterrupt):
        results.extend(engine_for(server, concurrency=2).code(copies(6), SCHEME))
    assert 0 < len(results) == len(server.paid) <= 2


def test_a_server_that_fails_to_list_its_models_is_quoted():
    class Broken(OpenAi):
        def listed(self):
            raise HttpError(500, "The base model cannot be loaded.")

    with Broken() as server, pytest.raises(EngineError, match="base model cannot be loaded"):
        code(server)


def test_naming_the_provider_of_earlier_settings_keeps_their_answers():
    earlier = LlmSettings(backend="openai", url="https://api.openai.com/v1", model="gpt-5-mini")
    assert earlier.identity == LlmSettings(provider="openai", model="gpt-5-mini").identity


def test_a_cap_that_cannot_be_kept_pauses_after_one_reply():
    with StandIn(REPLY, key=KEY) as server, pytest.raises(SpendingCapError, match="price of 'some-model' is not known"):
        code(server, copies(5), spending_cap=10)
    assert len(server.paid) == 1
