"""Prompt version 2: stated probabilities, evidence outside the thinking, and recalibration."""

import json
import random

import pytest

from support.llm_samples import ANSWER, COMPLETION, DESIGN, OUTCOMES, PAPER, SCHEME, with_probabilities
from support.mock_vllm import MockVllm, Scripted
from support.providers import StandIn
from tagwright_core.engines.base import Coding, FieldResult, Judgement, LabelScore
from tagwright_core.engines.llm import Adapter, LlmEngine, LlmSettings
from tagwright_core.engines.llm.calibration import Calibration
from tagwright_core.engines.llm.prompt import build_messages, parse_completion
from tagwright_core.engines.llm.server import with_thinking

QUOTE = '"Patients were randomly assigned"'


def coded(lines, answer=ANSWER):
    with StandIn(f"<evidence>\n{lines}\n</evidence><answer>{json.dumps(answer)}</answer>") as server:
        [coding] = LlmEngine(server.settings()).code([PAPER], SCHEME)
    return coding


@pytest.mark.parametrize(
    ("line", "probability"),
    [
        (f"{QUOTE} by chance (p=0.7) [design: RCT]", 0.7),
        (f"{QUOTE} by chance [design: RCT] (p = .7)", 0.7),
        (f"- [design: RCT] {QUOTE} by chance (P: 70%)", 0.7),
        (f"{QUOTE} by chance (p=0,7) [design: RCT]", 0.7),
        ('"Sleep improved (p = 0.03)" by chance [design: RCT]', None),
        ('"Sleep improved (p=0.03)" by chance (p=0.7) [design: RCT]', 0.7),
    ],
)
def test_a_lines_probability_is_read_and_a_papers_p_value_is_not(line, probability):
    parsed = parse_completion(f"<evidence>{line}</evidence><answer>{{}}</answer>", SCHEME.fields)
    [citation] = parsed.citations
    assert (citation.label, citation.comment, citation.probability) == ("RCT", "by chance", probability)
    assert "7" not in parsed.reasoning and ("0.03" in parsed.reasoning) == ("0.03" in line)


@pytest.mark.parametrize(
    "reply",
    [
        "<think>Perhaps a cohort. [design: cohort]</think>\n<evidence>\n{line}\n</evidence>\n<answer>{answer}</answer>",
        "<think>Perhaps a cohort.</think>\n{line}\n<answer>{answer}</answer>",
        "<think>\n{line}\n</think><answer>{answer}</answer>",
        "<evidence>\n{line}\n</evidence>\n```json\n{answer}\n```",
        "<evidence>\n{line}\n<answer>{answer}</answer>",
    ],
)
def test_the_evidence_is_found_wherever_the_thinking_is(reply):
    text = reply.format(line=f"{QUOTE} by chance (p=0.7) [design: RCT]", answer=json.dumps(ANSWER))
    parsed = parse_completion(text, SCHEME.fields)
    assert (parsed.reasoning, parsed.answer) == (f"{QUOTE} by chance [design: RCT]", ANSWER)


def test_thinking_that_a_server_returns_apart_does_not_double_a_replys_own():
    assert with_thinking(COMPLETION, "A summary of hidden thought.") == COMPLETION


def test_labels_that_were_only_weighed_and_none_have_their_probabilities():
    lines = f"{QUOTE} (p=0.6) [design: RCT]\n(p=0.3) [design: cohort]\n(p=0.2) [design: x]\n(p=0.9) [outcomes: (none)]"
    coding = coded(lines, ANSWER | {"outcomes": []})
    assert [(each.label, each.score) for each in coding.fields["design"].scores[:2]] == [("RCT", 0.6), ("cohort", 0.3)]
    assert (coding.fields["outcomes"].none_score, coding.fields["outcomes"].measure) == (0.9, "stated")


def test_a_label_without_a_probability_is_named_as_unmeasured():
    outcomes = coded(f"{QUOTE} (p=0.9) [outcomes: sleep]", ANSWER | {"outcomes": ["sleep", "mood"]}).fields["outcomes"]
    assert outcomes.scores[0].score == 0.9 and "No confidence was measured for mood" in outcomes.remark


def test_a_stated_probability_beats_logprobs_and_passes_vllms_constraint():
    with MockVllm(reply=Scripted("<think>Hm.</think>\n\n" + with_probabilities(p=0.6))) as server:
        [coding] = LlmEngine(LlmSettings(url=server.url)).code([PAPER], SCHEME)
    assert coding.fields["design"].scores[0].score == 0.6 and len(server.chats) == 1


def test_an_adapter_gets_the_prompt_that_it_was_trained_on(tmp_path):
    (tmp_path / "adapter_config.json").write_text("{}")
    with MockVllm(reply=COMPLETION) as server:
        for adapter in (Adapter("v1", tmp_path), None):
            list(LlmEngine(LlmSettings(url=server.url), adapter=adapter).code([PAPER], SCHEME))
    trained, untrained = (chat["messages"] for chat in server.chats)
    assert trained == build_messages(PAPER, SCHEME) != untrained and "probability" in untrained[0]["content"]


def said(score, measure="logprobs", field=OUTCOMES, label="sleep"):
    return Coding("p", "m", {field.name: FieldResult((LabelScore(label, score),), (label,), measure=measure)})


def recalibrated(score, papers, right, settled=True, measure="logprobs"):
    draws = random.Random(0)
    checked = [
        (
            said(score),
            {"outcomes": Judgement(frozenset({"sleep" if draws.random() < right else "mood"}), settled=settled)},
        )
        for _ in range(papers)
    ]
    return Calibration.fit(SCHEME, checked).apply(SCHEME, said(score, measure))


def score_of(coding):
    return coding.fields["outcomes"].scores[0].score


def test_overconfident_scores_come_down_to_how_often_they_are_right():
    coding = recalibrated(0.999, 200, right=0.6)
    assert score_of(coding) == pytest.approx(0.6, abs=0.07) and "200 checked papers" in coding.notice
    assert coding.fields["outcomes"].answer == ("sleep",)


def test_one_paper_moves_little_and_well_calibrated_scores_stay():
    assert 0.65 < score_of(recalibrated(0.8, 1, right=0)) < 0.8
    assert score_of(recalibrated(0.8, 200, right=0.8)) == pytest.approx(0.8, abs=0.06)


@pytest.mark.parametrize("unrelated", [{"settled": False}, {"measure": "stated"}])
def test_nothing_is_learnt_from_open_fields_or_another_measure(unrelated):
    coding = recalibrated(0.9, 50, right=0, **unrelated)
    assert (score_of(coding), coding.notice) == (0.9, "")


def test_a_single_fields_scores_never_add_up_to_more_than_one():
    result = FieldResult((LabelScore("RCT", 0.6), LabelScore("cohort", 0.4)), ("RCT",), measure="stated")
    checked = [(said(0.6, "stated", DESIGN, "RCT"), {"design": Judgement(frozenset({"RCT"}), settled=True)})] * 50
    scores = (
        Calibration.fit(SCHEME, checked).apply(SCHEME, Coding("p", "m", {"design": result})).fields["design"].scores
    )
    assert scores[0].score > 0.6 and sum(each.score for each in scores) == pytest.approx(1)
