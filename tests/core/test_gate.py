import numpy as np
import pytest
from scipy.stats import binomtest

from support.gate_months import Lab, first_promotions
from tagwright_core.engines.base import Example, Judgement
from tagwright_core.gate import Decision, GateRule, decide, route, score
from tagwright_core.paper import Paper
from tagwright_core.scheme import Field, Scheme
from tagwright_core.significance import allowed_chance

SCHEME = Scheme(name="s", fields=[Field(name=n, kind="single", labels=[{"name": "y"}, {"name": "n"}]) for n in "fg"])
YES = Judgement(yes=frozenset("y"), settled=True)


def papers(count, judgement=YES):
    return [Example(Paper(str(number), ""), {"f": judgement, "g": judgement}) for number in range(count)]


def right_on(f, g=None):
    g = f if g is None else g
    return {str(n): {"f": "y" if n in f else "n", "g": "y" if n in g else "n"} for n in range(100)}


def test_a_better_candidate_is_promoted():
    decision = decide(SCHEME, papers(20), right_on(range(18)), right_on(range(10)), quick=right_on(range(5)))
    assert decision.verdict == "promote"
    gain = decision.overall.gain.difference
    assert 0 < gain.low < gain.value == pytest.approx(0.4) and gain.value < gain.high
    assert decision.overall.scores["quick"].fields["f"].metrics["accuracy"].value == 0.25
    assert Decision.model_validate_json(decision.model_dump_json()) == decision


@pytest.mark.parametrize(
    "candidate",
    [right_on(range(3)), right_on(range(10)), right_on(range(11)), right_on(range(9, 20)), {}, {"0": {"f": "y"}}],
    ids=["worse", "the same", "one paper better", "better by chance", "silent", "answers only when sure"],
)
def test_other_candidates_are_refused(candidate):
    assert decide(SCHEME, papers(20), candidate, right_on(range(10))).verdict == "refuse"


def test_resampling_is_paired():
    """The two intervals overlap widely, but the candidate is never worse on any paper."""
    decision = decide(SCHEME, papers(40), right_on(range(23)), right_on(range(20)))
    assert decision.overall.gain.positive_share == pytest.approx(1 - (37 / 40) ** 40, abs=0.02)
    assert decision.chance == 1 / 8


@pytest.mark.parametrize("count", [0, 14])
def test_too_few_papers_say_how_many_more(count):
    decision = decide(SCHEME, papers(count), right_on(range(100)), right_on(()))
    assert (decision.verdict, decision.papers_needed) == ("not_enough_evidence", 15 - count)
    assert f"check {15 - count} more" in decision.reason


def test_the_rule_can_be_changed():
    contenders = right_on(range(5)), right_on(range(2))
    assert decide(SCHEME, papers(5), *contenders, rule=GateRule(min_papers=5)).verdict == "refuse"
    assert decide(SCHEME, papers(5), *contenders, rule=GateRule(min_papers=5, confidence=0.6)).verdict == "promote"


def test_unsettled_fields_are_no_evidence():
    assert score(SCHEME, papers(30, Judgement(yes=frozenset("y"))), right_on(range(30))).pooled is None


def test_blind_labels_are_reported_apart():
    blind = {str(number) for number in range(8)}
    decision = decide(SCHEME, papers(20), right_on(range(8)), right_on(range(8, 20)), blind=blind)
    assert (decision.blind.gain.papers, decision.blind.gain.difference.value) == (8, 1)
    assert (decision.suggestion_shown.gain.papers, decision.suggestion_shown.gain.difference.value) == (12, -1)


def test_the_order_of_papers_changes_nothing():
    contenders = right_on(range(5, 19)), right_on(range(10))
    assert decide(SCHEME, papers(20), *contenders) == decide(SCHEME, papers(20)[::-1], *contenders)


def test_the_llm_answers_until_scores_say_otherwise():
    llm, quick = right_on(range(5), range(15)), right_on(range(10))
    assert route(SCHEME, papers(14), llm, quick) == {"f": "llm", "g": "llm"}
    assert route(SCHEME, papers(15), llm, quick) == {"f": "quick", "g": "llm"}


def test_each_refusal_raises_the_bar_and_all_bars_add_up_to_the_risk():
    contenders = right_on(range(16)), right_on(range(10))
    first, later = (decide(SCHEME, papers(20), *contenders, refused=refused) for refused in (0, 2))
    assert (first.verdict, later.verdict, later.chance) == ("promote", "refuse", 1 / 64)
    assert "chance of about 1.6%; the gate allows 0.37% after 2 refusals in 30 days" in later.reason
    assert 0.1999 < sum(allowed_chance(0.2, refused) for refused in range(100_000)) < 0.2


def test_on_many_papers_the_chance_is_the_sign_tests():
    decision = decide(SCHEME, papers(100), right_on(range(60)), right_on(range(60, 100)), refused=3)
    assert decision.chance == pytest.approx(binomtest(60, 100, alternative="greater").pvalue, abs=0.012)


def test_a_month_lets_an_equal_model_through_at_most_one_time_in_five():
    lab = Lab(papers=20, fields=3)
    assert np.isfinite(first_promotions(lab, months=100)).mean() <= 0.2
    assert np.isfinite(first_promotions(lab, months=40, bar="each night alone")).mean() > 0.5


def test_a_better_model_still_gets_through():
    assert np.median(first_promotions(Lab(papers=40, fields=3, gain=0.15), months=20)) == 1
    assert np.isfinite(first_promotions(Lab(papers=40, fields=3, gain=0.25, from_try=30), months=10)).mean() >= 0.8


@pytest.mark.parametrize(("count", "highest_low"), [(2, 0.35), (20, 0.9)])
def test_papers_that_are_all_right_prove_no_perfect_model(count, highest_low):
    for interval in score(SCHEME, papers(count), right_on(range(count))).pooled.metrics.values():
        assert interval.low < highest_low and interval.value == interval.high == 1
