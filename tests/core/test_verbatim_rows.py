"""Rows in a paper's own words, from the llm engine (on the stand-in for vLLM) and from the quick engine."""

from dataclasses import replace

import pytest

from support.mock_vllm import MockVllm
from support.taxonomy import DEFINITION, MEASURES, OVERLAP, PAPER, QCET, levels
from tagwright_core.engines.base import Example, Judgement
from tagwright_core.engines.llm import LlmEngine, LlmSettings
from tagwright_core.engines.llm.prompt import parse_completion, render_completion
from tagwright_core.engines.quick import QuickEngine
from tagwright_core.paper import Paper, Section
from tagwright_core.scheme_files import load_scheme
from tagwright_core.trees import with_levels
from tagwright_core.verbatim import find_verbatim, not_in_paper

TEXT = "We give F1, chrF, Rouge-L and accuracy (top-5). Raters judged read-\nability. 我们评估流畅度和准确性。"


@pytest.mark.parametrize(
    ("asked", "found"),
    [
        ("f1", "F1"),
        ("ROUGE L", "Rouge-L"),
        ("Accuracy (top 5)", "accuracy (top-5)"),
        ("readability", "read-\nability"),
        ("流畅度", "流畅度"),
        ("rate", None),
        ("chrF++", None),
        ("F2", None),
        ("?", None),
    ],
)
def test_a_name_is_found_only_as_whole_words(asked, found):
    evidence = find_verbatim(Paper("", "", TEXT), asked)
    assert (evidence and evidence.quote) == found


def test_the_llms_words_are_checked_and_its_levels_follow_from_the_criterion():
    rows = [
        {
            "name": "FLUENCY",
            "definition": DEFINITION,
            "criterion": "QOG-w-3",
            "aspect": "form",
            "proposed name": "Flow",
        },
        {"name": "METEOR", "definition": "It matches stems.", "criterion": OVERLAP, "location": "Table 2"},
        {"name": "zest", "criterion": "not found", "proposed name": "Liveliness", "aspect": "form"},
    ]
    with MockVllm(ignores_constraints=True, reply=render_completion("", {"measures": rows})) as server:
        engine = LlmEngine(LlmSettings(url=server.url))
        [coding] = engine.code([PAPER], QCET)
        engine.release()
        prompt = server.chats[0]["messages"][0]["content"]
    assert "   MERITS:\n    Merits, all told:\n     - Smooth Reading\n      - Pace\n" in prompt and "BLEU" not in prompt
    result = coding.fields["measures"]
    fluency, invented, zest = result.rows
    assert (fluency["name"], fluency["location"], fluency["proposed name"]) == ("fluency", "3 Evaluation", None)
    assert (fluency["criterion"], levels(fluency)) == ("Smooth Reading", ("own right", "goodness", "whole"))
    assert (invented["name"], invented["definition"], invented["location"]) == (None, None, "Table 2")
    assert (zest["proposed name"], levels(zest)) == ("Liveliness", (None, None, "form"))
    assert coding.dropped_quotes == 2 and "not in the paper: 2" in result.remark
    assert result.evidence[0].quote == fluency["definition"] == DEFINITION.rstrip(".")


def test_a_definition_may_be_longer_than_a_tag():
    parsed = parse_completion(render_completion("", {"measures": [{"definition": DEFINITION * 9}]}), [MEASURES])
    assert parsed.answer["measures"][0]["definition"] == DEFINITION * 9


@pytest.fixture(scope="module")
def quick(tmp_path_factory):
    return QuickEngine(tmp_path_factory.mktemp("cache"))


def quick_rows(quick, scheme, examples=()):
    [coding] = quick.code([PAPER], scheme, None, examples)
    rows = coding.fields["measures"].rows
    assert not_in_paper(PAPER, scheme.fields[0], rows) == []
    return {row["name"].casefold(): row for row in rows}


def test_the_quick_engine_finds_the_schemes_names_before_any_paper_is_checked(quick):
    rows = quick_rows(quick, load_scheme("qcet"))
    assert rows.keys() == {"bleu-4", "rouge-l", "fluency"}
    assert (rows["bleu-4"]["type"], *levels(rows["bleu-4"])) == ("metric", "target outputs", "goodness", "whole")
    assert (rows["fluency"]["definition"], rows["fluency"]["location"]) == (DEFINITION, "3 Evaluation")


def test_the_quick_engine_learns_names_and_what_they_map_to(quick):
    taught = {"Zest": "Pace", "fluency": "Sound Syntax", "BLEU-4": OVERLAP}
    rows = tuple(with_levels(MEASURES, {"name": name, "criterion": label}) for name, label in taught.items())
    others = [replace(PAPER, id=str(n), sections=(*PAPER.sections, Section("", f"Run {n} ended."))) for n in range(8)]
    found = quick_rows(
        quick, QCET, [Example(each, {"measures": Judgement(settled=True, rows=rows)}) for each in others]
    )
    assert {name: row["criterion"] for name, row in found.items()} == {k.casefold(): v for k, v in taught.items()}
    assert levels(found["fluency"]) == ("own right", "correctness", "form")
