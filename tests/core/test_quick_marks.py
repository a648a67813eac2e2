"""People's own evidence teaches the quick engine what to quote, on the real MiniLM."""

from dataclasses import replace

import pytest

from tagwright_core.engines.base import Example, Judgement, Marked
from tagwright_core.engines.quick import QuickEngine, QuickSettings
from tagwright_core.paper import Paper, Section
from tagwright_core.scheme import Field, Label, Scheme

LABELS = (
    Label(name="interviews", definition="Participants are interviewed."),
    Label(name="simulation", definition="A computer simulation is run."),
)
SCHEME = Scheme(
    name="test", fields=tuple(Field(name=name, kind="multi", labels=LABELS) for name in ("method", "other"))
)
OBVIOUS = "Participants are often interviewed in this line of research."
CHOSEN = "We talked with {} nurses for an hour each, and recorded the conversations."
PLAIN = "The simulator was run {} times overnight on a cluster."


def paper(number):
    sections = (
        Section("Background", f"{OBVIOUS} Hospitals have changed a great deal."),
        Section("Methods", f"The work took two years. {CHOSEN.format(number)}"),
        Section("Analysis", f"{PLAIN.format(number)} Further details are available on request."),
    )
    return Paper(str(number), f"Night shifts, part {number}", "", sections)


def examples(marks=None, count=8, judged=True):
    fields = {"method": Judgement(frozenset({"interviews", "simulation"}), settled=True)} if judged else {}
    return [Example(paper(each), fields, {"method": marks(each)} if marks else {}) for each in range(10, 10 + count)]


def chosen(number):
    return Marked((("", CHOSEN.format(number)),))


@pytest.fixture(scope="module")
def code(tmp_path_factory):
    engine = QuickEngine(tmp_path_factory.mktemp("cache"), QuickSettings(threads=1))
    return lambda examples, number=99: next(engine.code([paper(number)], SCHEME, examples=examples)).fields


def first_quotes(result):
    return {"": result.evidence[0].quote} | {
        each.label: each.evidence[0].quote for each in result.scores if each.evidence
    }


def without_quotes(result):
    return replace(result, evidence=(), scores=tuple(replace(each, evidence=()) for each in result.scores))


@pytest.mark.parametrize("judged", [True, False])
def test_marks_alone_change_the_fields_quotes_and_nothing_else(code, judged):
    before, after = code(examples(judged=judged)), code(examples(chosen, judged=judged))
    assert first_quotes(before["method"])[""] != CHOSEN.format(99) == first_quotes(after["method"])[""]
    assert without_quotes(after["method"]) == without_quotes(before["method"])
    assert after["other"] == before["other"]
    assert code(examples(judged=judged)) == before


def test_each_label_learns_from_its_own_passages(code):
    def marks(number):
        # A phrase, spelt as a PDF reader gives it, stands for its sentence.
        return Marked((("Interviews", "recorded the conver-\nsations"), ("simulation", PLAIN.format(number))))

    assert first_quotes(code(examples())["method"])["interviews"] == OBVIOUS
    quotes = first_quotes(code(examples(marks))["method"])
    assert (quotes["interviews"], quotes["simulation"]) == (CHOSEN.format(99), PLAIN.format(99))


def test_rejected_quotes_sink_in_their_own_paper_at_once_and_in_others_in_time(code):
    def marks(_):
        return Marked(rejected=(OBVIOUS,))

    assert first_quotes(code(examples())["method"])[""] == OBVIOUS
    assert OBVIOUS not in first_quotes(code(examples(marks, count=1), 10)["method"]).values()
    assert first_quotes(code(examples(marks))["method"])[""] != OBVIOUS


def test_one_stray_mark_does_not_displace_a_clear_match(code):
    stray = examples(lambda _: Marked((("", "Further details are available on request."),)), count=1)
    assert first_quotes(code(stray)["method"]) == first_quotes(code(examples(count=1))["method"])


@pytest.mark.parametrize("quote", ["Words from an earlier version of the file.", "", "the"])
def test_a_quote_that_cannot_be_placed_teaches_nothing(code, quote):
    assert code(examples(lambda _: Marked((("interviews", quote),), (quote,)))) == code(examples())
