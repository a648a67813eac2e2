import pytest

from support.llm_samples import DESIGN, DRUGS, OUTCOMES
from tagwright_core.engines.llm.backend import Token
from tagwright_core.engines.llm.confidence import NONE, AnswerTokens, by_agreement
from tagwright_core.scheme import Field, Label


def scores(field, value, *steps):
    """A step is a sure token, or the chances of the written token and then of its rivals."""
    tokens = []
    for step in ['<think>{"design": "cohort"}</think><answer>', f'{{"{field.name}":', *steps, "</answer>"]:
        chances = step if isinstance(step, dict) else {step: 1.0}
        chances = {text if isinstance(text, bytes) else text.encode(): p for text, p in chances.items()}
        tokens.append(Token(next(iter(chances)), chances))
    found = AnswerTokens(tokens).scores(field, value)
    return found and {label: pytest.approx(score, abs=1e-3) for label, score in found.items() if score}


def test_labels_that_begin_alike_part_at_the_token_that_differs():
    steps = [' "', {"case": 0.8, "R": 0.2}, {" report": 0.75, " series": 0.25}, '"}']
    assert scores(DESIGN, "case report", *steps) == {"case report": 0.6, "case series": 0.2, "RCT": 0.2}


def test_tokens_that_spell_no_label_do_not_count():
    assert scores(DESIGN, "RCT", ' "', {"RCT": 0.3, "co": 0.1, "trial": 0.6}, '"}') == {"RCT": 0.75, "cohort": 0.25}


def test_a_label_forced_by_the_constraint_is_not_called_certain():
    found = scores(DESIGN, "RCT", ' "', {"RCT": 0.001, "trial": 0.9}, '"}')
    assert found["RCT"] == 0.25


def test_none_applies_gets_the_chance_of_an_empty_list():
    assert scores(OUTCOMES, ["pain"], {' ["': 0.7, " []}": 0.3}, "pain", '"]}') == {"pain": 0.7, NONE: 0.3}
    assert scores(OUTCOMES, [], " [", {"]}": 0.4, '"': 0.6})[NONE] == 0.4


def test_doubt_about_order_is_no_doubt_about_labels():
    steps = [' ["', {"pain": 0.5, "sleep": 0.5}, {'",': 0.9, '"]': 0.1}, ' "', {"sleep": 0.8, "mood": 0.2}, '"]}']
    assert scores(OUTCOMES, ["pain", "sleep"], *steps) == {"pain": 1.0, "sleep": 0.72, "mood": 0.18}


@pytest.mark.parametrize("comma", [[{'",': 0.6, '"': 0.4}], ['"', {",": 0.6, "\n": 0.4}]])
def test_in_indented_json_leaving_out_the_comma_ends_the_list(comma):
    steps = [" [", "\n ", ' "', "pain", *comma, "\n ", ' "', "sleep", '"', "\n", "]}"]
    assert scores(OUTCOMES, ["pain", "sleep"], *steps) == {"pain": 1.0, "sleep": 0.6}


def test_in_an_open_field_any_other_word_is_a_rival():
    assert scores(DRUGS, ["melatonin"], ' ["', {"mel": 0.5, "asp": 0.2, "ibu": 0.3}, 'atonin"]}') == {
        "melatonin": 0.5,
        "aspirin": 0.2,
    }


def test_a_character_split_across_tokens():
    field = Field(name="x", kind="single", labels=[Label(name="é"), Label(name="à")])
    assert scores(field, "é", ' "', b"\xc3", {b"\xa9": 0.9, b"\xa0": 0.1}, '"}') == {"é": 0.9, "à": 0.1}


def test_tokens_that_do_not_spell_the_answer_give_no_score():
    assert scores(DESIGN, "RCT", " 'RCT'}") is None
    assert scores(OUTCOMES, ["pain"], ' ["pain", "sl') is None


def test_agreement_favours_the_majority_and_is_never_certain():
    assert by_agreement(DESIGN, ["RCT", "RCT", "cohort"]) == {"RCT": 0.625, "cohort": 0.375}
    assert by_agreement(OUTCOMES, [["pain"]] * 3) == {"pain": 0.875}
    assert sum(by_agreement(DESIGN, ["RCT", "cohort", None]).values()) == pytest.approx(1)
