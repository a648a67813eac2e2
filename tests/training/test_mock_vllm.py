"""The stand-in for vLLM is no kinder than vLLM."""

import json

import httpx2
import pytest

from support.mock_vllm import MockVllm

SCHEMA = {
    "type": "object",
    "properties": {"animal": {"enum": ["mouse"]}, "organs": {"type": "array", "items": {"type": "string"}}},
    "required": ["animal", "organs"],
    "additionalProperties": False,
}
THINK = {"type": "tag", "begin": "<think>", "content": {"type": "any_text"}, "end": "</think>"}
ANSWER = {
    "type": "tag",
    "begin": "<answer>",
    "content": {"type": "json_schema", "json_schema": SCHEMA},
    "end": "</answer>",
}
PARTS = [{"type": "optional", "content": THINK}, {"type": "regex", "pattern": r"[ \n]{0,4}"}, ANSWER]
TAG = json.dumps({"type": "structural_tag", "format": {"type": "sequence", "elements": PARTS}})
TAGGED = {"structured_outputs": {"structural_tag": TAG}}
BARE = {"response_format": {"type": "json_schema", "json_schema": {"name": "answer", "schema": SCHEMA}}}
JSON = '{"animal": "mouse", "organs": []}'
CASES = [
    (TAGGED, f"<think>So.</think>\n\n<answer>{JSON}</answer>", True),
    (TAGGED, f"<answer>{JSON}</answer>", True),
    (TAGGED, f"<think>So.</think></think><answer>{JSON}</answer>", False),
    (TAGGED, f"<think>So.</think>Thus <answer>{JSON}</answer>", False),
    (TAGGED, f"<answer>{JSON}</answer> Done.", False),
    (TAGGED, "<think>It never ends.", False),
    (TAGGED, JSON, False),
    (BARE, JSON, True),
    (BARE, f"<answer>{JSON}</answer>", False),
    (BARE, f"```json\n{JSON}\n```", False),
    (BARE, JSON.replace("mouse", "rat"), False),
    (BARE, '{"animal": "mouse"}', False),
    (BARE, '{"organs": [], "animal": "mouse"}', False),
]


def status(server, body):
    body = {"model": server.model, "messages": [{"role": "user", "content": "Code it."}], **body}
    return httpx2.post(f"{server.url}/v1/chat/completions", json=body, trust_env=False).status_code


def test_a_reply_gets_through_only_if_its_constraint_allows_it():
    with pytest.raises(AssertionError, match="could not have written"), MockVllm() as server:
        server.queue.extend(reply for _, reply, _ in CASES)
        passed = [status(server, body) == 200 for body, _, _ in CASES]
    assert passed == [allowed for _, _, allowed in CASES]


@pytest.mark.parametrize(
    "body",
    [
        TAGGED | BARE,
        {"structured_outputs": {"structural_tag": TAG.replace("optional", "perhaps")}},
        {"top_logprobs": 3},
        {"max_tokens": 0},
        {"max_tokens": 40_000},
        {"temperature": 3},
        {"top_p": 0},
        {"seed": 2**70},
        {"messages": []},
    ],
)
def test_it_refuses_what_vllm_was_seen_to_refuse(body):
    with MockVllm(f"<answer>{JSON}</answer>") as server:
        assert status(server, body) == 400


def test_reasoning_may_run_out_and_a_parser_delays_the_constraint():
    with MockVllm("<think>" + "Hm. " * 20) as server:
        assert status(server, {**TAGGED, "max_tokens": 10}) == 200
    with MockVllm(f"<think>So.</think>{JSON}", reasoning_parser=True) as server:
        assert status(server, BARE) == 200
