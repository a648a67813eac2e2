"""The engine against the stand-in for vLLM."""

import json
import re
import subprocess
import sys
import threading
from dataclasses import replace

import pytest

from support.llm_samples import ALLOCATION, ANSWER, COMPLETION, DESIGN, PAPER, REASONING, SCHEME, copies, long_paper
from support.mock_vllm import HttpError, MockVllm, Scripted
from tagwright_core.engines.base import Coding, Example, Failure, Judgement
from tagwright_core.engines.llm import Adapter, LlmEngine, LlmSettings, transport
from tagwright_core.engines.llm.prompt import evidence_line, paper_text, render_completion
from tagwright_core.engines.llm.relevance import shorten
from tagwright_core.errors import EngineError
from tagwright_core.paper import Paper

KEY = "sk-not-a-real-key"


@pytest.fixture
def server():
    with MockVllm(reply=COMPLETION) as mock:
        yield mock


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    waited = []
    monkeypatch.setattr(transport, "sleep", waited.append)
    return waited


def code(server, papers=(PAPER,), fields=None, examples=(), api_key=None, adapter=None, **settings):
    engine = LlmEngine(LlmSettings(**{"url": server.url, **settings}), api_key, adapter)
    try:
        return list(engine.code(papers, SCHEME, fields, examples))
    finally:
        engine.release()


def prompt(chat):
    return chat["messages"][1]["content"]


@pytest.mark.parametrize("reasoning_parser", [False, True])
def test_a_paper_gets_labels_confidence_and_evidence(server, reasoning_parser):
    server.reasoning_parser = reasoning_parser
    server.reply = Scripted(COMPLETION, {"RCT": {"RCT": 0.7, "cohort": 0.3}})
    [coding] = code(server)
    design = coding.fields["design"]
    assert [(each.label, round(each.score, 2)) for each in design.scores] == [
        ("RCT", 0.7),
        ("cohort", 0.3),
        ("case report", 0),
        ("case series", 0),
    ]
    [quote] = design.scores[0].evidence
    assert (quote.quote, quote.section) == ("Patients were randomly assigned", "Methods")
    assert (design.answer, design.remark, design.scores[0].reasoning) == (("RCT",), "", "Allocation is by chance.")
    assert [each.label for each in coding.fields["drugs"].scores] == ["melatonin"]
    assert list(coding.fields["measures"].rows) == ANSWER["measures"]
    assert (coding.reasoning, coding.shortened, coding.dropped_quotes) == (REASONING, "", 0)


def test_vllm_gets_one_request_with_the_sampling_settings_and_a_constraint(server):
    code(server, url=server.url + "/v1/")
    [chat] = server.chats
    assert [chat[name] for name in ("temperature", "top_p", "top_k", "min_p", "max_tokens")] == [0.6, 0.95, 20, 0, 2048]
    think, _, answer = json.loads(chat["structured_outputs"]["structural_tag"])["format"]["elements"]
    assert think["type"] == "optional" and answer["content"]["json_schema"]["required"] == list(ANSWER)


def test_foreign_labels_and_invented_quotes_are_dropped_and_counted(server):
    server.ignores_constraints = True
    reasoning = evidence_line("design", "RCT", "a coin was tossed for every patient")
    server.reply = render_completion(reasoning, ANSWER | {"outcomes": ["sleep", "cost"]})
    [coding] = code(server)
    assert (coding.dropped_labels, coding.dropped_quotes) == (1, 1)
    assert coding.fields["outcomes"].answer == ("sleep",) and "coin" not in coding.reasoning
    design = coding.fields["design"]
    assert design.scores[0].evidence == () and design.evidence[0].quote == ALLOCATION
    assert "found by their words" in design.remark


def test_quotes_in_free_reasoning_go_to_the_label_named_beside_them(server):
    reasoning = (
        'Okay, "RCT" means "Participants are randomly assigned to groups".\n'
        'It says “Patients were randomly … melatonin or placebo”, so this is an "RCT".'
    )
    server.reply = render_completion(reasoning, ANSWER)
    [coding] = code(server)
    quotes = [each.quote for each in coding.fields["design"].scores[0].evidence]
    assert (quotes, coding.dropped_quotes) == (["Patients were randomly", "melatonin or placebo"], 0)


def test_reasoning_that_runs_out_is_followed_by_a_request_for_the_answer(server):
    server.reasoning_parser = True
    server.queue.extend(["<think>" + "Let me see. " * 100, json.dumps(ANSWER)])
    [coding] = code(server, max_tokens=50)
    assert coding.fields["design"].answer == ("RCT",) and "cut off" in coding.fields["design"].remark
    assert "Let me see." in server.chats[1]["messages"][2]["content"]
    assert server.chats[1]["chat_template_kwargs"] == {"enable_thinking": False}


def test_a_field_left_unanswered_is_unknown(server):
    server.ignores_constraints = True
    server.reply = render_completion("", ANSWER | {"outcomes": ["cost"]})
    [coding] = code(server)
    outcomes = coding.fields["outcomes"]
    assert (outcomes.answer, outcomes.none_score) == ((), 0) and "no usable answer" in outcomes.remark
    assert server.chats[1]["response_format"]["json_schema"]["schema"]["required"] == ["outcomes"]


def test_without_logprobs_confidence_is_agreement_and_the_majority_is_shown(server):
    server.gives_logprobs = False
    server.queue.append(render_completion("A minority view.", ANSWER | {"design": "cohort"}))
    [coding] = code(server)
    design = coding.fields["design"]
    assert (design.answer, design.scores[0].score, coding.reasoning) == (("RCT",), 0.625, REASONING)
    assert "3 replies" in design.remark and len({chat["seed"] for chat in server.chats}) == 3


@pytest.mark.parametrize("settings", [{"samples": 1}, {"temperature": 0}])
def test_a_score_that_was_not_measured_says_so(server, settings):
    [coding] = code(server, logprobs=False, **settings)
    assert "No confidence" in coding.fields["design"].remark and len(server.chats) == 1


@pytest.mark.parametrize(
    ("backend", "traits"),
    [("vllm", {}), ("openai", {"vllm_routes": False}), ("openai", {"vllm_routes": False, "truncates": True})],
    ids=["states its context", "refuses", "truncates"],
)
def test_a_long_paper_is_cut_to_what_matters_and_says_so(backend, traits):
    with MockVllm(reply=COMPLETION, max_model_len=1500, **traits) as server:
        [coding] = code(server, [long_paper()], backend=backend)
    assert re.search(r"most relevant of 602 passages \(\d+% of the text\)", coding.shortened)
    assert ALLOCATION in prompt(server.chats[-1]) and PAPER.abstract in prompt(server.chats[-1])
    assert len(server.chats) == (1 if backend == "vllm" else 2)


def test_a_slight_truncation_is_noticed():
    with MockVllm(reply=COMPLETION, max_model_len=4096, vllm_routes=False, truncates=True) as server:
        [coding] = code(server, [long_paper(440)], backend="openai")
    assert coding.shortened


@pytest.mark.parametrize("budget", [30, 100, 1000, 4000])
def test_shortening_uses_the_budget_and_keeps_within_it(budget):
    def count(paper):
        return len(paper_text(paper, SCHEME).split())

    shorter, note = shorten(long_paper(), SCHEME, [DESIGN], budget, count)
    assert 0.7 * budget < count(shorter) <= budget and note
    assert ALLOCATION in paper_text(shorter, SCHEME)


def test_a_scheme_too_big_for_the_context_is_one_error(server):
    with pytest.raises(EngineError, match="leaves no room"):
        code(server, context_size=256)


def checked(paper, label="cohort", settled=True):
    return Example(paper, {"design": Judgement(frozenset({label}), settled=settled)})


def test_examples_are_the_nearest_settled_papers_and_never_the_paper_itself(server):
    examples = [
        checked(Paper("far", "Volcanic soils", "Basalt weathers slowly in dry places.")),
        checked(PAPER, "case report"),
        checked(replace(PAPER, id="copy", abstract="A preprint of it."), "case report"),
        checked(Paper("unsettled", "Melatonin after knee surgery", PAPER.abstract), settled=False),
        checked(Paper("near", "Melatonin in older adults", "We followed them over time. " * 200)),
    ]
    engine = LlmEngine(LlmSettings(url=server.url, examples=1))
    list(engine.code([PAPER], SCHEME, examples=examples))
    [shown] = re.findall("<example>.*?</example>", prompt(server.chats[0]), re.DOTALL)
    assert "older adults" in shown and '{"design": "cohort"}' in shown and len(shown) < 800


@pytest.fixture
def adapter(tmp_path):
    (tmp_path / "adapter_config.json").write_text('{"r": 32}')
    return Adapter("trials-v2", tmp_path)


def test_an_adapter_is_loaded_asked_by_name_and_given_no_examples(server, adapter):
    engine = LlmEngine(LlmSettings(url=server.url), adapter=adapter)
    for _ in range(2):
        [coding] = engine.code([PAPER], SCHEME, examples=[checked(Paper("other", "Other", "Some text here."))])
        assert server.adapters.pop("trials-v2") == str(adapter.path)  # as a restart would
    assert "trials-v2" in coding.model
    assert all(chat["model"] == "trials-v2" and "<example>" not in prompt(chat) for chat in server.chats)


@pytest.mark.parametrize(
    ("backend", "traits", "cause"),
    [
        ("vllm", {"max_lora_rank": 16}, "greater than max_lora_rank"),
        ("vllm", {"lora_updating": False}, "VLLM_ALLOW_RUNTIME_LORA_UPDATING"),
        ("openai", {"vllm_routes": False}, "does not serve the adapter"),
    ],
)
def test_no_answer_is_given_without_the_adapter(adapter, backend, traits, cause):
    with MockVllm(reply=COMPLETION, **traits) as server, pytest.raises(EngineError, match=cause):
        code(server, adapter=adapter, backend=backend)
    assert not server.chats


def test_requests_run_together_up_to_the_limit(server):
    together = threading.Barrier(4, timeout=30)
    server.reply = lambda _: (together.wait(), COMPLETION)[1]
    results = code(server, copies(12), concurrency=4)
    assert {each.paper_id for each in results if isinstance(each, Coding)} == {str(number) for number in range(12)}
    assert server.most_at_once == 4


@pytest.mark.parametrize("bad", [HttpError(500), HttpError(400, "content filtered"), "I cannot help with that."])
def test_one_bad_paper_stops_no_other_and_costs_them_no_option(server, bad):
    server.ignores_constraints = True
    server.reply = lambda chat: bad if "Paper 1" in prompt(chat) else COMPLETION
    results = code(server, [Paper("empty", ""), *copies(3)], concurrency=1)
    assert [type(each) for each in results] == [Failure, Coding, Failure, Coding]
    assert {"structured_outputs", "logprobs", "top_k"} <= server.chats[-1].keys()


def test_refused_options_are_given_up_one_by_one_and_remembered():
    refused = ("top_k", "min_p", "logprobs", "max_tokens", "json_schema")
    with MockVllm(vllm_routes=False, refuses=refused) as server:
        server.reply = lambda chat: json.dumps(ANSWER) if "response_format" in chat else "It is a trial."
        engine = LlmEngine(LlmSettings(backend="openai", url=server.url, samples=1))
        list(engine.code([PAPER], SCHEME))
        server.chats.clear()
        [coding] = engine.code([PAPER], SCHEME)
    first, second = server.chats
    assert first.keys() == {"model", "messages", "temperature", "top_p", "seed", "max_completion_tokens"}
    assert second["response_format"] == {"type": "json_object"}
    assert (coding.reasoning, coding.fields["design"].answer) == ("It is a trial.", ("RCT",))


def test_a_busy_server_is_asked_again_after_longer_and_longer_waits(server, waits):
    server.queue.extend([HttpError(503), HttpError(500), HttpError(429, headers={"Retry-After": 30})])
    assert isinstance(code(server)[0], Coding)
    assert 0 < waits[0] < waits[1] < waits[2] == 30


def test_a_server_that_stays_busy_is_one_error_without_the_key(server):
    server.reply = HttpError(429, f"quota for {KEY}\nis used up")
    with pytest.raises(EngineError, match=r"429: quota for \[key\] is used up"):
        code(server, copies(3), api_key=KEY)


def test_a_reply_that_takes_too_long_fails_that_paper(server):
    engine = LlmEngine(LlmSettings(url=server.url, timeout=1))
    finished = threading.Event()
    server.reply = lambda _: (finished.wait(30), COMPLETION)[1]
    [failure] = engine.code([PAPER], SCHEME)
    finished.set()
    assert "no reply in 1 s" in failure.message


def test_a_server_that_is_down_or_goes_down_is_one_error():
    with MockVllm(reply=COMPLETION) as server:
        engine = LlmEngine(LlmSettings(url=server.url, concurrency=1))
        results = engine.code(copies(2), SCHEME)
        assert isinstance(next(results), Coding)
    for action in (lambda: next(results), engine.check):
        with pytest.raises(EngineError, match="cannot be reached"):
            action()


@pytest.mark.parametrize("key", [KEY, KEY + "\nx", KEY + "é", None])
def test_a_wrong_key_is_one_error_that_does_not_show_it(server, key):
    server.api_key = "right"
    with pytest.raises(EngineError, match="API key") as caught:
        code(server, api_key=key)
    assert KEY not in str(caught.value) and server.paths == []
    assert isinstance(code(server, api_key="right")[0], Coding)


def test_check_names_the_models_that_are_there(server):
    with pytest.raises(EngineError, match=r"no model 'other' \(it has Qwen/Qwen3-8B"):
        LlmEngine(LlmSettings(url=server.url, model="other")).check()


def test_papers_follow_no_redirect_and_no_proxy(server, monkeypatch):
    with MockVllm(reply=COMPLETION) as elsewhere:
        for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, elsewhere.url)
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        assert isinstance(code(server)[0], Coding)
        server.reply = HttpError(307, headers={"Location": f"{elsewhere.url}/v1/chat/completions"})
        with pytest.raises(EngineError, match="redirects"):
            code(server)
    assert elsewhere.paths == []


def test_complete_is_unconstrained_and_keeps_the_think_block(server):
    server.reasoning_parser = True
    engine = LlmEngine(LlmSettings(url=server.url))
    assert engine.complete([{"role": "user", "content": "Explain."}]) == COMPLETION
    assert not {"structured_outputs", "seed"} & server.chats[0].keys()


@pytest.mark.parametrize(
    "table", [{"api_key": KEY}, {"url": f"http://me:{KEY}@localhost"}, {"url": "localhost:8000"}, {"concurrency": 0}]
)
def test_bad_settings_are_refused_without_showing_a_secret(table):
    with pytest.raises(ValueError, match=next(iter(table))) as caught:
        LlmSettings(**table)
    assert KEY not in str(caught.value)


def test_the_import_is_light_and_a_missing_extra_is_named():
    script = """
import sys
from tagwright_core.engines.llm import LlmEngine, LlmSettings
assert not {"torch", "transformers", "httpx2", "sklearn"} & sys.modules.keys()
sys.modules["llguidance"] = None
LlmEngine(LlmSettings(backend="transformers")).check()
"""
    errors = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert "MissingExtraError: Running a language model in process needs the [train] extra" in errors
