import pytest

from tagwright_core.engines.base import Example, Judgement
from tagwright_core.gate import Decision, GateRule, decide, route, score
from tagwright_core.paper import Paper
from tagwright_core.scheme import Field, Scheme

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
    assert decision.overall.gain.difference.low >= 0


@pytest.mark.parametrize("count", [0, 14])
def test_too_few_papers_say_how_many_more(count):
    decision = decide(SCHEME, papers(count), right_on(range(100)), right_on(()))
    assert (decision.verdict, decision.papers_needed) == ("not_enough_evidence", 15 - count)
    assert f"check {15 - count} more" in decision.reason


def test_the_rule_can_be_changed():
    contenders = right_on(range(3)), right_on(range(2))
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
