import contextlib
from dataclasses import replace

import pytest

from support import tiny_model
from support.mock_vllm import HttpError, MockVllm
from tagwright_core.engines.base import Example, Judgement
from tagwright_core.engines.llm import LlmEngine, LlmSettings
from tagwright_core.engines.llm.prompt import parse_completion
from tagwright_core.paper import Paper, Section
from tagwright_core.scheme import Field, Scheme
from tagwright_training.errors import TrainingError
from tagwright_training.hub import token_counter
from tagwright_training.lessons import make_lessons
from tagwright_training.recipe import Traces
from tagwright_training.snapshot import Entry, Snapshot
from tagwright_training.teachers import EngineTeacher
from tagwright_training.traces import flaw, make_trace

ANIMAL = tiny_model.SCHEME.fields[0]
SCHEME = Scheme(name="s", fields=[ANIMAL, Field(name="organs", kind="open")])
PAPER = Paper("p", "Sleep", "For a week, in a dark room, we fed each mouse by hand and weighed its liver.")
ENTRY = Entry(Example(PAPER, {**tiny_model.example(0).fields, "organs": Judgement(yes=frozenset(["liver"]))}))
GOOD = '<think>[animal: mouse] "we fed each mouse" says so</think><answer>{"animal": "mouse"}</answer>'
BAD = {
    "the tags are wrong": GOOD.replace("says so", "</think> says so"),
    "the JSON is wrong": GOOD.replace('"mouse"}', '"mouse",}'),
    "the answer is wrong": GOOD.replace('"mouse"}', '"macaque"}'),
    "a quote is not in the paper": GOOD.replace("we fed", "we starved"),
    "nothing is quoted": GOOD.replace('"we fed each mouse"', ""),
}


@pytest.fixture
def server():
    with MockVllm(reply=BAD["the answer is wrong"]) as server:
        yield server


@pytest.fixture
def teacher(server):
    engine = LlmEngine(LlmSettings(url=server.url, retries=0))
    return EngineTeacher("teacher", lambda: contextlib.nullcontext(engine))


@pytest.mark.parametrize("reason", BAD)
def test_each_flaw_is_found(reason):
    assert flaw(BAD[reason], ENTRY, [ANIMAL]) == reason


def test_the_teacher_is_asked_until_it_is_right_and_then_never_again(server, teacher, tmp_path):
    server.queue.extend([*BAD.values(), GOOD])
    first, second = (make_trace(ENTRY, SCHEME, Traces(), teacher, tmp_path) for _ in range(2))
    assert first == second and first.kind == "teacher" and "says so" in first.completion
    assert len(server.chats) == 6
    system, user = (message["content"] for message in server.chats[0]["messages"])
    assert '{"animal": "mouse"}' in user and "organs" not in system


def test_after_six_bad_traces_one_is_built_from_evidence(server, teacher, tmp_path):
    entry = replace(ENTRY, evidence={"animal": {"mouse": ["not in the paper at all", PAPER.abstract]}})
    for _ in range(2):
        trace = make_trace(entry, SCHEME, Traces(quote_words=5), teacher, tmp_path)
    assert (trace.kind, len(server.chats)) == ("evidence", 6)
    assert not flaw(trace.completion, entry, [ANIMAL])
    assert parse_completion(trace.completion, [ANIMAL]).citations[0].quotes == ("fed each mouse by hand",)


def test_failed_requests_are_not_cached(server, teacher, tmp_path):
    server.queue.extend([HttpError(500)] * 6 + [GOOD])
    assert [make_trace(ENTRY, SCHEME, Traces(), teacher, tmp_path).kind for _ in range(2)] == ["evidence", "teacher"]


@pytest.mark.parametrize(
    ("reply", "parser"),
    [
        (f"<think>I was told the answer.</think>\n\n{GOOD}", True),
        (f"I was told the answer.</think>\n\n{GOOD}", False),
        (f"<think>\n{GOOD}", False),
        (GOOD.removeprefix("<think>"), False),
    ],
    ids=["thinks apart first", "opened by the template, then again", "opened twice", "opened by the template"],
)
def test_a_reasoning_teachers_own_think_tags_do_not_spoil_its_trace(server, teacher, reply, parser):
    server.reply, server.reasoning_parser = reply, parser
    trace = make_trace(ENTRY, SCHEME, Traces(), teacher)
    assert (trace.kind, len(server.chats)) == ("teacher", 1)
    assert "says so" in trace.completion and "told" not in trace.completion


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (BAD["a quote is not in the paper"], "a quote is not in the paper"),
        ("<think>" + "Hm. " * 2000, "traces.max_tokens"),
        (HttpError(400, "content filtered"), "content filtered"),
    ],
    ids=["invents", "never ends", "fails"],
)
def test_a_refused_teacher_leaves_the_reason_even_from_the_cache(server, teacher, tmp_path, reply, reason):
    server.reply = reply
    assert all(reason in make_trace(ENTRY, SCHEME, Traces(attempts=2), teacher, tmp_path).refusal for _ in range(2))


def test_a_refusal_cached_without_its_reason_is_tried_again(server, teacher, tmp_path):
    make_trace(ENTRY, SCHEME, Traces(attempts=1), teacher, tmp_path)
    (refused,) = tmp_path.glob("*.refused")
    refused.rename(refused.with_suffix(".txt")).write_text("")
    server.reply = GOOD
    assert make_trace(ENTRY, SCHEME, Traces(attempts=1), teacher, tmp_path).kind == "teacher"


def test_a_teacher_that_refuses_everything_stops_the_run(server, teacher):
    server.api_key = "another"
    with pytest.raises(TrainingError, match=r"teacher 'teacher' cannot write traces.*API key"):
        make_trace(ENTRY, SCHEME, Traces(), teacher)


def test_accepted_reasoning_is_reused_for_the_settled_fields_alone(server, teacher):
    reasoning = '[animal: mouse] "we fed each mouse" </think> clearly\n[organs: heart] "weighed its liver"'
    trace = make_trace(replace(ENTRY, accepted_reasoning=reasoning), SCHEME, Traces(), teacher)
    assert trace.kind == "accepted" and not server.chats
    assert (
        "clearly" in trace.completion and "organs" not in trace.completion and trace.completion.count("</think>") == 1
    )


def test_accepted_reasoning_is_checked_like_any_other():
    entry = replace(ENTRY, accepted_reasoning='[animal: mouse] "words from an older version"')
    assert make_trace(entry, SCHEME, Traces()).kind == "evidence"


def test_records_and_none_applies_get_traces():
    scheme = Scheme(name="s", fields=[Field(name="groups", kind="records", fields=[ANIMAL]), SCHEME.fields[1]])
    fields = {"groups": Judgement(settled=True, rows=({"animal": "mouse"},)), "organs": Judgement(settled=True)}
    entry = Entry(Example(PAPER, fields), evidence={"groups": {"": ["we fed each mouse"]}})
    assert not flaw(make_trace(entry, scheme, Traces()).completion, entry, scheme.fields)


def test_lessons_ask_what_is_settled_and_leave_out_held_out_papers(tiny):
    lone = Entry(Example(Paper("q", "Other"), {"animal": Judgement(no=frozenset(["mouse"]))}))
    snapshot = Snapshot.build(SCHEME, [ENTRY, lone, Entry(tiny_model.example(1), "held_out")])
    partly, unsettled = make_lessons(snapshot, tiny_model.recipe(tiny))
    assert "organs" not in partly.sft_prompt[0]["content"] and "organs" in partly.rl_prompt[0]["content"]
    assert (unsettled.paper_id, unsettled.completion, unsettled.kind) == ("q", "", None)


def test_long_papers_are_shortened_beforehand(tiny):
    text = "\n\n".join(tiny_model.abstract(number) for number in range(200))
    entry = Entry(Example(Paper("p", "t", sections=(Section("Body", text),)), ENTRY.example.fields))
    snapshot = Snapshot.build(SCHEME, [entry])
    (lesson,) = make_lessons(snapshot, tiny_model.recipe(tiny, max_prompt_tokens=1000))
    assert lesson.shortened and 300 < token_counter(str(tiny))("".join(m["content"] for m in lesson.rl_prompt)) < 1000
    with pytest.raises(TrainingError, match="raise max_prompt_tokens"):
        make_lessons(snapshot, tiny_model.recipe(tiny, max_prompt_tokens=80))


def test_a_folder_that_is_no_model_is_named(tmp_path):
    with pytest.raises(TrainingError, match="cannot be loaded"):
        make_lessons(tiny_model.snapshot(), tiny_model.recipe(tmp_path))
