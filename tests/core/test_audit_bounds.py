import numpy as np
import pytest

from tagwright_core.audit import Plan, bounds, fewest_suggestions, make_plan, standing

PLAN = Plan(0.9, 0.95, 1, (0.9,), (0.02,))


def bound(answers, size=400, plan=PLAN):
    return bounds(plan, [0.95] * size, answers + ["open"] * (size - len(answers)))[0]


@pytest.mark.parametrize("wrong", [3, 9, 12, 16])
def test_the_exact_chance_that_the_bound_ever_fails_is_within_the_risk(wrong):
    """Follows every order of 60 suggestions, and looks after each answer."""
    plan, size = Plan(0.8, 0.9, 1, (0.9,), (0.02,)), 60
    unbroken, broken = {0: 1.0}, 0.0  # the chance of each number found wrong
    for drawn in range(1, size):
        after = dict.fromkeys(range(wrong + 1), 0.0)
        for found, chance in unbroken.items():
            next_wrong = (wrong - found) / (size - drawn + 1)
            after[found] += chance * (1 - next_wrong)
            after[min(found + 1, wrong)] += chance * next_wrong
        unbroken = {}
        for found, chance in after.items():
            if chance > 0:
                claimed = bound(["wrong"] * found + ["right"] * (drawn - found), size, plan).precision
                if claimed > 1 - (wrong - found) / (size - drawn) + 1e-9:
                    broken += chance
                else:
                    unbroken[found] = chance
    assert plan.risk / 4 < broken <= plan.risk


def test_all_attempts_and_thresholds_together_keep_the_confidence():
    risks = [2 * Plan(0.9, 0.95, attempt, (0.8, 0.9), (0, 0)).risk for attempt in range(1, 500)]
    assert 0.049 < sum(risks) <= 0.05


def test_the_draws_that_are_due_are_just_enough():
    _, prospect = standing(PLAN, [0.95] * 400, ["open"] * 400)
    needed = len(prospect.due)
    assert prospect.due == tuple(range(needed))
    assert bound(["right"] * needed).holds
    assert not bound(["right"] * (needed - 1)).holds


def test_a_skipped_draw_counts_as_wrong():
    skipped = bound(["open"] + ["right"] * 45)
    assert not skipped.holds and bound(["right"] * 46).holds
    later = bound(["open"] + ["right"] * 80)
    assert later.holds and (later.sample, later.wrong, later.unanswered) == (81, 0, 1)


def test_answers_chosen_by_the_person_prove_nothing():
    assert not bound(["open", "right", "right"] * 100).holds


def test_checking_the_easy_ones_weakens_what_is_said_of_the_rest():
    sample = ["right"] * 45
    assert bound(sample).holds
    assert not bound([*sample, *["open", "right"] * 170]).holds


def test_a_stricter_threshold_takes_over_when_the_wider_fails():
    scores = [0.99, 0.9] * 300
    plan = Plan(0.9, 0.95, 1, (0.9, 0.99), (0.05, 0.01))
    assert standing(plan, scores, ["open"] * 600)[1].threshold == 0.9
    assert standing(plan, scores, ["right", "wrong"] * 15 + ["open"] * 570)[1].threshold == 0.99
    assert standing(plan, scores, ["wrong"] * 30 + ["open"] * 570) == (None, None)


def test_earlier_decisions_correct_an_overconfident_model():
    scores = np.linspace(0.9, 0.999, 500).tolist()
    assert make_plan(scores, [], 0.9, 0.95, 1).thresholds[0] == 0.9
    assert make_plan(scores, [(0.999, False), (0.999, True)] * 30, 0.9, 0.95, 1).thresholds == ()


def test_too_few_suggestions_have_no_prospect():
    fewest = fewest_suggestions(0.9, 0.95, 1)
    assert standing(PLAN, [1] * (fewest - 3), ["open"] * (fewest - 3)) == (None, None)
    assert standing(PLAN, [1] * fewest, ["open"] * fewest)[1]
