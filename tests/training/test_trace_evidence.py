"""Traces and rewards for numbers and texts, and with the passages that people chose or rejected."""

from dataclasses import replace

import pytest

from tagwright_core.engines.base import Example, Judgement, Marked
from tagwright_core.engines.llm.prompt import parse_completion
from tagwright_core.paper import Paper
from tagwright_core.scheme import Field, Scheme
from tagwright_training.adapters import outline
from tagwright_training.recipe import Rewards, Traces
from tagwright_training.rewards import earned
from tagwright_training.snapshot import Entry, Snapshot
from tagwright_training.traces import flaw, make_trace

SIZE, DRUG = Field(name="size", kind="number"), Field(name="drug", kind="text")
DESIGN = Field(name="design", kind="single", labels=[{"name": "RCT"}, {"name": "cohort"}])
SCHEME = Scheme(name="s", fields=[SIZE, DRUG, DESIGN])
EARLIER = "An earlier randomised trial had 10 patients in all"
ENROLLED = "Over two long winters in the north, twenty-four adults took part in the study until its end"
COIN = "A coin was tossed to give each of them melatonin [3 mg] or nothing"
PAPER = Paper("p", "Sleep", f"{EARLIER}. {ENROLLED}. {COIN}.")


def entry(marked=None, **values):
    fields = {name: Judgement(frozenset(filter(None, [value])), settled=True) for name, value in values.items()}
    suggested = {"size": {"": [EARLIER, ENROLLED]}, "design": {"RCT": [EARLIER]}}
    made = Entry(Example(PAPER, fields, marked or {}), evidence=suggested)
    return Snapshot.build(SCHEME, [made]).entries()[0]  # as the host gets it


def quotes(entry, **settings):
    completion = make_trace(entry, SCHEME, Traces(**settings)).completion
    return {each.field: "".join(each.quotes) for each in parse_completion(completion, SCHEME.fields).citations}


def test_a_value_is_taught_inside_its_quote_and_a_number_as_a_number():
    checked = entry(size="24", drug="melatonin [3 mg]")
    completion = make_trace(checked, SCHEME, Traces()).completion
    assert '{"size": 24, "drug": "melatonin [3 mg]"}' in completion and not flaw(completion, checked, [SIZE, DRUG])
    assert quotes(checked, quote_words=5) == {
        "size": "the north, twenty-four adults took",
        "drug": "them melatonin [3 mg] or",
    }


def test_a_number_in_no_suggested_passage_gets_no_quote_but_a_persons():
    assert quotes(entry(size="34")) == {"size": ""}
    assert quotes(entry({"size": Marked((("34", ENROLLED),))}, size="34")) == {"size": ENROLLED}
    assert '{"size": null}' in make_trace(entry(size=None), SCHEME, Traces()).completion


@pytest.mark.parametrize(
    ("marked", "quote"),
    [
        (Marked(), EARLIER),
        (Marked(supporting=(("RCT", COIN),)), COIN),
        (Marked(supporting=(("", COIN),)), COIN),
        (Marked(supporting=(("cohort", COIN),)), EARLIER),
        (Marked(supporting=(("RCT", "Words from the part that was cut away."),)), EARLIER),
        (Marked(rejected=(EARLIER,)), ""),
    ],
)
def test_peoples_passages_come_first_and_rejected_ones_never(marked, quote):
    checked = entry({"design": marked}, design="RCT")
    assert quotes(checked) == {"design": quote}
    accepted = replace(checked, accepted_reasoning=f'"{EARLIER[:27]}" [design: RCT]')
    assert (make_trace(accepted, SCHEME, Traces()).kind == "accepted") == (quote == EARLIER)


def test_the_teacher_is_shown_a_persons_passage_and_held_to_it():
    class Teacher:
        name, count = "teacher", len

        def prompt_budget(self):
            return 99

        def explain(self, messages, max_tokens):
            assert f'"{COIN}" [design]' in messages[-1]["content"]
            return f'<think>"{EARLIER}" [design: RCT]</think><answer>{{"design": "RCT"}}</answer>'

    trace = make_trace(entry({"design": Marked((("RCT", COIN),))}, design="RCT"), SCHEME, Traces(), Teacher())
    assert trace.refusal == "it leaves out a person's evidence"


@pytest.mark.parametrize(
    ("given", "correct", "json"),
    [("24", 1, 1), ("24.0", 1, 1), ('"twenty-four"', 1, 0.5), ("25", 0, 1), ("null", 0, 1)],
)
def test_a_number_is_rewarded_by_its_value_and_its_form(given, correct, json):
    completion = f'<think>.</think><answer>{{"size": {given}}}</answer>'
    reward = earned(completion, [SIZE], entry(size="24").example.fields, Rewards())
    assert (reward.correct, reward.json) == (correct, json)


def test_another_unit_retires_an_adapter():
    weeks, days = (Scheme(name="s", fields=[Field(name="f", kind="number", unit=unit)]) for unit in ("weeks", "days"))
    assert outline(weeks) != outline(days)
