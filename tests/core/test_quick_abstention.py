"""When the quick engine writes no tag, and what it says then."""

import tomllib

import numpy as np
import pytest

from tagwright.demo.samples import SCHEME_FILE
from tagwright_core.engines.base import Example, Judgement
from tagwright_core.engines.quick import QuickEngine, QuickSettings
from tagwright_core.engines.quick.abstention import Trial, Trust, Wording, decide_field
from tagwright_core.paper import Paper, Section
from tagwright_core.scheme import NONE_APPLIES, Field, Label, Scheme
from tagwright_core.scheme_files import load_scheme

SENTENCES = {
    "sentence": "Our system writes one sentence of text for each football match.",
    "sentences": "Our system writes several sentences of text about the weather at sea.",
}
OUTPUT = Field(
    name="output",
    kind="multi",
    none_applies=True,
    labels=(
        Label(name="sentence", definition="The system writes one sentence of text."),
        Label(name="sentences", definition="The system writes several sentences of text."),
    ),
)


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    return QuickEngine(tmp_path_factory.mktemp("cache"), QuickSettings(threads=1))


def paper(number, kind):
    return Paper(f"{number:02}-{kind}", f"Report {number}", SENTENCES[kind])


def checked(field, count, label_of):
    kinds = [(number, list(SENTENCES)[number % 2]) for number in range(count)]
    return [
        Example(paper(*each), {field.name: Judgement(frozenset({label_of(*each)}), settled=True)}) for each in kinds
    ]


def result_for(engine, field, examples=()):
    (coding,) = engine.code([paper(99, "sentence")], Scheme(name="test", fields=(field,)), examples=examples)
    return coding.fields[field.name]


def tags(result):
    scores = {each.label: each.score for each in result.scores} | {NONE_APPLIES: result.none_score}
    return {label for label, score in scores.items() if score > 0.5}


def test_six_checked_papers_do_not_make_sealed_envelopes_a_cohort_study(engine):
    samples = tomllib.loads(SCHEME_FILE.with_name("papers.toml").read_text(encoding="utf-8"))["papers"]
    examples = [
        Example(
            Paper(
                each["title"],
                each["title"],
                each["abstract"],
                (Section("1 Methods", each["methods"]), Section("2 Results", each["results"])),
            ),
            {
                name: Judgement(frozenset(labels) - {NONE_APPLIES}, settled=True)
                for name, labels in each["labels"].items()
            },
        )
        for each in samples
    ]
    nap, falls, bedtime = engine.code(
        [each.paper for each in examples[6:]], load_scheme(SCHEME_FILE), None, examples[:6]
    )
    design = nap.fields["design"]
    assert not tags(design)
    assert "“cohort study” reads more like “randomised trial”" in design.remark
    assert any(each.quote.startswith("Sealed envelopes") for each in design.evidence)
    assert sum(each.score for each in design.scores) == pytest.approx(1)
    assert [tags(each.fields["design"]) for each in (falls, bedtime)] == [{"cohort study"}, {"qualitative study"}]


def test_labels_worded_alike_get_passages_and_a_reason_until_the_tags_prove_right(engine):
    for count in (0, 12):
        result = result_for(engine, OUTPUT, checked(OUTPUT, count, lambda _, kind: kind))
        assert not tags(result)
        assert "cannot tell this field's labels by their wording" in result.remark
        assert result.evidence[0].quote == SENTENCES["sentence"]
        assert "sentence" in result.answer
    proved = result_for(engine, OUTPUT, checked(OUTPUT, 22, lambda _, kind: kind))
    assert (tags(proved), proved.remark) == ({"sentence"}, "")


@pytest.mark.parametrize("count", [20, 28])
def test_checked_papers_that_the_text_does_not_explain_earn_no_tags(engine, count):
    result = result_for(engine, OUTPUT, checked(OUTPUT, count, lambda number, _: list(SENTENCES)[number // 2 % 2]))
    assert not tags(result)
    assert f"on your {count} checked papers" in result.remark


def test_distinct_labels_get_tags_at_once_and_lose_them_if_they_prove_wrong():
    assert decide_field(Trial(papers=0, tags=0, right=0), wording=Wording.DISTINCT).trust is Trust.FULL
    assert decide_field(Trial(papers=10, tags=10, right=5), wording=Wording.DISTINCT).trust is Trust.FULL
    disproved = decide_field(Trial(papers=25, tags=25, right=9), wording=Wording.DISTINCT)
    assert disproved.trust is Trust.NONE
    assert "right in 9 of 25 tries" in disproved.reason


@pytest.mark.parametrize(
    ("trial", "trust"),
    [
        (Trial(4, 30, 30), Trust.NONE),
        (Trial(10, 4, 4), Trust.NONE),
        (Trial(10, 6, 6), Trust.NONE),
        (Trial(10, 14, 13), Trust.NONE),
        (Trial(6, 6, 6), Trust.PARTIAL),
        (Trial(25, 0, 0), Trust.NONE),
        (Trial(25, 20, 12), Trust.NONE),
        (Trial(25, 20, 15), Trust.PARTIAL),
        (Trial(25, 20, 19), Trust.FULL),
    ],
)
def test_labels_worded_alike_earn_trust_by_degrees(trial, trust):
    assert decide_field(trial, Wording.UNDEFINED).trust is trust
    assert decide_field(trial, Wording.OVERLAPPING).trust is (trust if trial.papers >= 20 else Trust.NONE)


@pytest.mark.parametrize("exclusive", [False, True])
@pytest.mark.parametrize("labels", [2, 3, 12])
def test_lowered_scores_keep_their_order_and_make_only_the_tags_allowed(exclusive, labels):
    for probabilities in [*np.random.default_rng(0).dirichlet([0.3] * labels, 50), np.eye(labels)[0]]:
        for trust, bar in ((Trust.PARTIAL, 2 / 3), (Trust.NONE, 1)):
            scores = trust.scores(probabilities, exclusive)
            assert list(scores > 0.5) == list(probabilities > bar)
            assert (np.diff(scores[np.argsort(probabilities)]) >= 0).all()
            assert not exclusive or scores.sum() == pytest.approx(1)
