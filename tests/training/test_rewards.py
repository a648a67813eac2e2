from dataclasses import astuple

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tagwright_core.engines.base import Judgement
from tagwright_core.scheme import Field
from tagwright_training.recipe import Rewards
from tagwright_training.rewards import earned, overlong_penalty

FIELDS = [Field(name=name, kind="multi", labels=[{"name": label} for label in "abc"]) for name in "fg"]
GOLD = {"f": Judgement(yes=frozenset("ab"), settled=True), "g": Judgement(no=frozenset("a"))}


def reply(answer):
    return f"<think>\nwhy\n</think>\n\n<answer>{answer}</answer>"


@pytest.mark.parametrize(
    ("completion", "parts"),
    [
        (reply('{"f": ["b", "a"], "g": ["c"]}'), (1, 1, 1)),
        ('<think>why</think><answer>{"f": ["b", "a"], "g": []}</answer>', (1, 1, 1)),
        (reply('{"f": ["a"], "g": ["b"]}'), (0.5, 1, 1)),
        (reply('{"f": ["a", "b"], "g": ["a"]}'), (0.5, 1, 1)),
        (reply('{"f": ["a", "b"]}'), (0.5, 1, 1 / 3)),
        (reply('{"f": ["a", "b", "invented"], "g": []}'), (1, 1, 2 / 3)),
        ('<think>a draft: {"f": ["a", "b"], "g": []}', (0, 0.25, 0)),
        ("</answer><answer></think><think>", (0, 0.25, 0)),
        ("", (0, 0, 0)),
    ],
)
def test_parts(completion, parts):
    assert astuple(earned(completion, FIELDS, GOLD, Rewards())) == pytest.approx(parts)


def test_jaccard_gives_part_of_the_reward_and_the_weights_apply():
    weights = Rewards(match="jaccard")
    assert earned(reply('{"f": ["a"], "g": []}'), FIELDS, GOLD, weights).total(weights) == pytest.approx(0.825)


@given(st.lists(st.sampled_from(["<think>", "</think>", "<answer>", "</answer>", *"{}[],:", '"f"', '"a"']) | st.text()))
def test_any_text_earns_between_0_and_1(pieces):
    assert all(0 <= part <= 1 for part in astuple(earned("".join(pieces), FIELDS, GOLD, Rewards())))


def test_the_overlong_penalty_grows_over_the_last_share():
    assert [overlong_penalty(tokens, 100, 0.2) for tokens in (10, 80, 90, 100, 120)] == [0, 0, -0.5, -1, -1]
    assert overlong_penalty(100, 100, 0) == 0
