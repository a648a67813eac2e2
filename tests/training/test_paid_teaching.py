"""A teacher that may cost money: what it is shown, and when it is given up."""

import contextlib

import pytest

from support import tiny_model
from support.mock_vllm import HttpError, MockVllm
from tagwright_core.engines.base import Example
from tagwright_core.engines.llm import LlmEngine, LlmSettings
from tagwright_core.paper import Paper, Section
from tagwright_training.paid_teaching import REFUSED_IN_A_ROW, forget_refusals, teach
from tagwright_training.recipe import Traces
from tagwright_training.snapshot import Entry, Snapshot
from tagwright_training.teachers import EngineTeacher
from tagwright_training.traces import Taught, Trace, make_trace

INVENTED = '<think>[animal: mouse] "not in any paper" so</think><answer>{"animal": "mouse"}</answer>'


def right(body):
    animal = next(each for each in tiny_model.ANIMALS if f"We fed each {each}" in body["messages"][-1]["content"])
    return f'<think>[animal: {animal}] "We fed each {animal}" so</think><answer>{{"animal": "{animal}"}}</answer>'


@pytest.fixture
def server():
    with MockVllm(reply=right) as server:
        yield server


@pytest.fixture
def night(server, tmp_path):
    def night(snapshot, **settings):
        engine = LlmEngine(LlmSettings(url=server.url, retries=0, **settings))
        teacher = EngineTeacher("paid", lambda: contextlib.nullcontext(engine), optional=True)
        snapshot = tiny_model.snapshot(snapshot) if isinstance(snapshot, int) else snapshot
        return list(teach(snapshot, Traces(attempts=2), teacher, tmp_path, lambda *_: None).traces.values())

    return night


def test_a_teacher_that_keeps_being_refused_is_given_up_over_several_nights(server, night, tmp_path):
    night(3)
    server.reply = INVENTED
    night(8)
    assert len(server.chats) == 3 + 2 * 5
    traces = night(40)
    paid = len(server.chats)
    assert paid <= 3 + 2 * (REFUSED_IN_A_ROW + 3) and [each.kind for each in traces[:4]] == ["teacher"] * 3 + [
        "evidence"
    ]
    assert "refused on 8 papers in a row: the answer is wrong" in traces[-1].unasked
    assert night(45)[-1].unasked and len(server.chats) == paid

    server.reply = right
    forget_refusals(tmp_path)
    assert night(45)[-1].kind == "teacher"


def test_a_teacher_that_is_sometimes_right_is_kept(server, night):
    server.reply = INVENTED.replace("not in any paper", "We fed each mouse")
    assert [each.kind for each in night(30)] == ["teacher", "evidence", "evidence"] * 10


def test_failing_requests_end_the_night_and_not_the_next(server, night):
    server.reply = HttpError(400, "content filtered")
    assert "requests failed on 8 papers in a row" in night(20)[-1].unasked
    server.reply = right
    assert {each.kind for each in night(20)} == {"teacher"}


def test_a_teacher_with_a_small_context_is_shown_what_fits(server, night):
    paper = Paper("long", "t", sections=(Section("Body", "\n\n".join(tiny_model.abstract(3 * n) for n in range(400))),))
    snapshot = Snapshot.build(tiny_model.SCHEME, [Entry(Example(paper, tiny_model.example(0).fields))])
    assert night(snapshot, context_size=4096)[0].kind == "teacher"
    assert len(server.chats[0]["messages"][1]["content"]) < len(paper.sections[0].text) / 2


def test_traces_from_elsewhere_are_checked_again():
    entry = Entry(tiny_model.example(0))
    sent = Taught(teacher="paid", traces={entry.example.paper.id: Trace("teacher", INVENTED)})
    trace = make_trace(entry, tiny_model.SCHEME, Traces(), sent)
    assert (trace.kind, trace.refusal) == ("evidence", "a quote is not in the paper")
