import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference
from sklearn.preprocessing import MultiLabelBinarizer

from tagwright_core.engines.base import Coding, Failure, FieldResult, Judgement
from tagwright_core.metrics import answers_of, compare, compare_answer, measure, totals, wilson_interval
from tagwright_core.scheme import Field

LABELS = [{"name": name} for name in "abcd"]
SINGLE = Field(name="design", kind="single", labels=LABELS)
MULTI = Field(name="topics", kind="multi", labels=LABELS)
RECORDS = Field(name="measures", kind="records", fields=[SINGLE, Field(name="wording", kind="open")])


def settled(*labels):
    return Judgement(yes=frozenset(labels), settled=True)


@given(st.lists(st.tuples(st.sets(st.sampled_from("abcd"), min_size=1), st.sets(st.sampled_from("abcd"))), min_size=1))
def test_metrics_agree_with_scikit_learn(pairs):
    sums = totals(compare(MULTI, settled(*gold), list(given)) for gold, given in pairs)
    gold, given = (MultiLabelBinarizer(classes=list("abcd")).fit_transform(side) for side in zip(*pairs, strict=True))
    assert measure(sums, "micro_f1") == pytest.approx(reference.f1_score(gold, given, average="micro"))
    assert measure(sums, "jaccard") == pytest.approx(reference.jaccard_score(gold, given, average="samples"))
    assert measure(sums, "exact_match") == pytest.approx(reference.accuracy_score(gold, given))
    assert measure(sums, "accuracy") == pytest.approx(1 - reference.hamming_loss(gold, given))


def test_a_single_field_is_one_decision():
    assert measure(totals(compare(SINGLE, settled("a"), given) for given in ("A", "b", None, "a")), "accuracy") == 0.5


def test_no_answer_is_not_none_applies():
    assert compare_answer(MULTI, settled(), {"topics": []}).jaccard == 1
    missing = compare_answer(MULTI, settled(), {})
    assert (missing.exact, missing.jaccard, missing.accuracy, measure(totals([missing]), "micro_f1")) == (
        False,
        0,
        0,
        0,
    )


def test_lone_verdicts_score_only_the_labels_judged():
    judged = Judgement(yes=frozenset("a"), no=frozenset("b"))
    assert compare(MULTI, judged, ["a", "c", "d"]).exact
    assert compare(MULTI, judged, ["a", "b", "c"]).jaccard == 0.5
    assert compare(MULTI, Judgement(no=frozenset("b")), ["c"]).exact


def test_records_are_multisets_of_their_closed_columns():
    gold = Judgement(settled=True, rows=({"design": "a", "wording": "x"}, {"design": "a"}, {"design": "b"}))
    assert compare(RECORDS, gold, [{"design": "b"}, {"design": "a", "wording": "y"}, {"design": "a"}]).exact
    assert compare(RECORDS, gold, [{"design": "a"}, {"design": "b"}, {"design": "b"}]).jaccard == 2 / 4


def test_answers_of_tells_a_failure_from_none_applies():
    fields = {"said": FieldResult(answer=("a",)), "none": FieldResult(none_score=0.8), "failed": FieldResult()}
    assert answers_of([Coding("p", "m", fields), Failure("q", "no")]) == {"p": {"said": ["a"], "none": []}}


@pytest.mark.parametrize(
    ("hits", "count", "expected"),
    [(81, 263, (0.2553, 0.3662)), (0, 20, (0, 0.1611)), (0.1 * 3 * 10, 3, (0.4385, 1)), (7.4, 10, (0.3968, 0.9433))],
)
def test_wilson_intervals(hits, count, expected):
    assert wilson_interval(hits, count) == pytest.approx(expected, abs=1e-4)


def test_a_number_must_be_the_same_and_a_phrase_share_half_its_words():
    size, aim = Field(name="size", kind="number"), Field(name="aim", kind="text")
    assert [compare(size, settled("12.5"), given).exact for given in ("12.5", "12", None)] == [True, False, False]
    phrases = ("Bright light therapy", "light therapy at night", "dim light in the ward", None)
    assert [compare(aim, settled("bright light therapy"), each).exact for each in phrases] == [True, True, False, False]
    assert compare(aim, settled(), None).exact
    arms = Field(name="arms", kind="records", fields=[aim, size])
    judgement = Judgement(settled=True, rows=({"aim": "lamps", "size": "24"}, {"aim": "usual", "size": "25"}))
    outcome = compare(arms, judgement, [{"aim": "new lamps", "size": "24"}, {"aim": "usual", "size": "52"}])
    assert (outcome.hits, outcome.extra, outcome.missed) == (1, 1, 1)
