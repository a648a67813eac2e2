"""Number and text fields, and conditions: reading them from people, papers and language models."""

import json

import pytest

from support.mock_vllm import MockVllm, Scripted
from tagwright_core.engines.llm import LlmEngine, LlmSettings
from tagwright_core.engines.llm.prompt import parse_completion, render_completion
from tagwright_core.errors import SchemeError, TagwrightError
from tagwright_core.numerals import find_numbers
from tagwright_core.paper import Paper
from tagwright_core.scheme import NONE_APPLIES, Field
from tagwright_core.scheme_files import scheme_from_data

AMOUNT = Field(name="amount", kind="number")
COUNT = Field(name="count", kind="number", integer=True)
WEEKS = Field(name="follow-up", kind="number", unit="weeks")


@pytest.mark.parametrize(
    ("field", "text", "value"),
    [
        (COUNT, "twenty-four", "24"),
        (COUNT, "One hundred and twenty women", "120"),
        (COUNT, "1,204", "1204"),
        (COUNT, "n = 1 204", "1204"),
        (COUNT, "1.2 million", "1200000"),
        (COUNT, "24.0", "24"),
        (AMOUNT, "12,5", "12.5"),
        (AMOUNT, "0,125", "0.125"),
        (AMOUNT, "1.204,5", "1204.5"),
        (AMOUNT, "1,204.50", "1204.5"),
        (AMOUNT, "1.204", "1.204"),
        (AMOUNT, "12%", "12"),
        (AMOUNT, "−.5", "-0.5"),
        (AMOUNT, "0·48", "0.48"),
        (AMOUNT, "3 × 10⁶", "3000000"),
        (AMOUNT, "1e-05", "0.00001"),
        (AMOUNT, "Not reported", NONE_APPLIES),
        (WEEKS, "1 week", "1"),
    ],
)
def test_a_number_is_read_as_people_write_it(field, text, value):
    assert field.type.parse(field, text) == value == field.type.parse(field, value)


@pytest.mark.parametrize(
    ("field", "text", "question"),
    [
        (AMOUNT, "10-12", "holds 10 and 12"),
        (AMOUNT, "1,2,3", "holds 1 and 2"),
        (AMOUNT, "<5", "bound"),
        (AMOUNT, "several", "not a number"),
        (COUNT, "1.204", "whole number"),
        (COUNT, "1.000", "whole number"),
        (COUNT, "12%", "percentage"),
        (WEEKS, "6 months", "in weeks"),
    ],
)
def test_an_ambiguous_number_gets_a_question(field, text, question):
    with pytest.raises(TagwrightError, match=question):
        field.type.parse(field, text)


def test_numbers_are_found_where_they_stand_in_a_text():
    text = "Twenty-four of the first 1,204 (2.0%) took CD4 tests⁹, at ages 18-65; two, three dropped out."
    assert [(each.value, text[each.start : each.end]) for each in find_numbers(text)] == [
        ("24", "Twenty-four"),
        ("1204", "1,204"),
        ("2", "2.0%"),
        ("18", "18"),
        ("65", "65"),
        ("2", "two"),
        ("3", "three"),
    ]


def with_condition(condition):
    fields = {
        "decision": {"kind": "single", "labels": ["include", "exclude", "unsure"]},
        "reason": {"kind": "multi", "labels": ["design", "other"], "applies_when": condition},
        "details": {"kind": "text", "applies_when": "reason: other"},
    }
    return scheme_from_data({"fields": fields}, "test")


@pytest.mark.parametrize(
    "condition",
    [
        "decision: exclude; unsure",
        "Decision = Exclude or unsure",
        {"decision": ["exclude", "unsure"]},
        {"field": "decision", "labels": ["exclude", "unsure"]},
    ],
)
def test_a_field_applies_by_the_labels_of_another(condition):
    scheme = with_condition(condition)
    _, reason, details = scheme.fields
    assert [scheme.applies(reason, values) for values in ({"decision": ["unsure"]}, {"decision": ["include"]}, {})] == [
        True,
        False,
        None,
    ]
    assert scheme.applies(details, {"decision": ["include"], "reason": ["other"]}) is False


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        ("decison: exclude", "Did you mean 'decision'"),
        ("decision: excluded", "Did you mean 'exclude'"),
        ("details: x", "only a single or multi"),
        ("reason: other", "circle"),
        ("excluded papers", "must look like"),
    ],
)
def test_a_condition_that_cannot_be_met_is_refused(condition, cause):
    with pytest.raises(SchemeError, match=cause):
        with_condition(condition)


SCHEME = scheme_from_data(
    {
        "fields": {
            "size": {"kind": "number", "integer": True},
            "drug": {"kind": "text"},
            "arms": {"kind": "records", "fields": {"name": {"kind": "text"}, "mean": {"kind": "number"}}},
        }
    },
    "trials",
)
PAPER = Paper("p", "A trial", "Twenty-four adults took slow-release melatonin. Twelve took placebo, and slept 6.125 h.")


def coded(lines, chances=None, **answer):
    answer = {"size": None, "drug": None, "arms": [{"name": "placebo", "mean": 6.125}], **answer}
    reply = f"<evidence>\n{lines}\n</evidence><answer>{json.dumps(answer)}</answer>"
    with MockVllm(reply=Scripted(reply, chances or {})) as server:
        [coding] = LlmEngine(LlmSettings(url=server.url)).code([PAPER], SCHEME)
    return coding.fields


def test_a_number_in_its_quote_is_read_and_any_other_is_derived():
    [read] = coded('"Twenty-four adults took" (p=0.9) [size: 24]', size=24)["size"].scores
    assert (read.label, read.score, read.derived, read.evidence[0].quote) == (
        "24",
        0.9,
        False,
        "Twenty-four adults took",
    )
    for size in (36, 12):
        result = coded(f'"Twenty-four adults took" (p=0.9) [size: {size}]', size=size)["size"]
        assert result.scores[0].derived and "Derived" in result.remark


def test_a_text_is_shown_inside_a_sentence_of_the_paper():
    [drug] = coded("(p=0.8) [drug]", drug="Slow release melatonin")["drug"].scores
    assert (drug.score, drug.derived) == (0.8, False) and drug.evidence[0].quote.endswith("slow-release melatonin.")
    assert coded("(p=0.8) [drug]", drug="a sleeping pill")["drug"].scores[0].derived


def test_not_reported_and_the_numbers_of_rows_are_answers():
    fields = coded("(p=0.7) [size: not reported]")
    assert (fields["size"].answer, fields["size"].none_score) == ((), 0.7)
    assert fields["arms"].rows == ({"name": "placebo", "mean": "6.125"},) and "Derived" not in fields["arms"].remark
    assert "mean 7.5" in coded("", arms=[{"name": "placebo", "mean": 7.5}])["arms"].remark


def test_a_numbers_confidence_comes_from_its_tokens():
    assert coded("", {" 24": {" 24": 0.6, " 12": 0.4}}, size=24)["size"].scores[0].score == pytest.approx(0.6)


def test_a_gold_answer_has_json_numbers_and_reads_back():
    answer = {"size": "24", "drug": "5", "arms": [{"name": "a", "mean": "6.125"}]}
    text = render_completion("", answer, SCHEME.fields)
    parsed = parse_completion(text, SCHEME.fields)
    assert '"size": 24, "drug": "5"' in text and parsed.json_valid and parsed.answer == answer
