"""The quick engine as its callers use it, on the real MiniLM."""

import gzip
import json
import random
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from support.subjects import (
    METHOD,
    METHODS,
    SCHEME,
    SHELF,
    SUBJECT,
    SUBJECTS,
    code,
    paper,
    scheme_of,
    scores,
    settled,
)
from tagwright_core.engines.base import Coding, Example, Failure, FieldResult, Judgement, LabelScore
from tagwright_core.engines.quick import QuickEngine, QuickSettings, doubt, matching, model
from tagwright_core.paper import Paper, Section, WordBoxes
from tagwright_core.scheme import Field, Label


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(scope="module")
def engine(cache):
    return QuickEngine(cache, QuickSettings(threads=1))


@pytest.fixture
def shelved():
    return [
        Example(paper(number, subject), {"shelf": settled(shelf)})
        for number in range(5)
        for subject, shelf in (("birds", "A"), ("banking", "B"))
    ]


@pytest.mark.parametrize("subject", SUBJECTS)
def test_easy_fields_get_tags_from_definitions_alone(engine, subject):
    coding = code(engine, paper(1, subject, "simulation"))
    tags = {
        name: {label for label, score in scores(each).items() if score > 0.5} for name, each in coding.fields.items()
    }
    assert tags == {"subject": {subject}, "method": {"simulation"}}
    assert sum(scores(coding.fields["subject"]).values()) == pytest.approx(1)
    best = coding.fields["method"].scores[0]
    assert best.evidence[0].quote == coding.fields["method"].evidence[0].quote == METHODS["simulation"]
    assert best.evidence[0].section == "Methods"
    assert "nobody has judged" in best.reasoning
    assert "definitions only" in coding.model


def test_an_unrelated_paper_gets_passages_but_no_tags(engine):
    scheme = scheme_of(SUBJECT.model_copy(update={"none_applies": True}), METHOD, SHELF)
    coding = code(engine, Paper("p", "Sonnets of the baroque", "We compare the rhymes of forty love poems."), scheme)
    for result in coding.fields.values():
        assert max(result.none_score, *scores(result).values()) <= 0.5
        assert result.evidence
    subject = coding.fields["subject"]
    assert sum(scores(subject).values()) + subject.none_score == pytest.approx(1)
    assert coding.fields["shelf"].answer


def test_label_examples_stand_in_for_definitions(engine):
    labels = (
        Label(name="A", examples=("Banks raised interest rates on loans.",)),
        Label(name="B", examples=("Birds migrate and build nests.",)),
    )
    scheme = scheme_of(Field(name="shelf", kind="single", labels=labels))
    assert [code(engine, paper(1, each), scheme).fields["shelf"].answer for each in ("banking", "birds")] == [
        ("A",),
        ("B",),
    ]


def test_checked_papers_teach_what_no_definition_says(engine, shelved):
    for subject, shelf in (("birds", "A"), ("banking", "B")):
        best = code(engine, paper(9, subject), scheme_of(SHELF), shelved).fields["shelf"].scores[0]
        assert (best.label, best.score > 0.8) == (shelf, True)
        assert "likeness to checked papers" in best.reasoning
        assert "5 of the 10" in best.reasoning


def test_none_applies_is_learnt(engine):
    examples = [
        Example(paper(number, subject, method), {"method": settled(*{method} & set(METHODS))})
        for number in range(2)
        for subject in SUBJECTS
        for method in (*METHODS, "nothing")
    ]
    empty, full = (
        code(engine, paper(9, "birds", each), SCHEME, examples).fields["method"] for each in ("nothing", "interviews")
    )
    assert (empty.answer, full.answer) == ((), ("interviews",))
    assert empty.none_score > 0.5 > full.none_score


def test_lone_verdicts_move_only_the_labels_judged(engine):
    lone = Judgement(yes=frozenset({"archives"}), no=frozenset({"interviews"}))
    examples = [Example(paper(number), {"method": lone}) for number in range(8)]
    before, after = (code(engine, paper(9), SCHEME, each).fields for each in ((), examples))
    old, new = scores(before["method"]), scores(after["method"])
    assert new["archives"] > 0.5 > old["archives"]
    assert new["interviews"] < 0.5 < old["interviews"]
    assert [new["simulation"], new["microscopy"]] == pytest.approx([old["simulation"], old["microscopy"]])
    assert scores(after["subject"]) == pytest.approx(scores(before["subject"]))


def test_a_lone_no_in_a_single_field_counts_for_the_other_labels(engine):
    examples = [Example(paper(number), {"shelf": Judgement(no=frozenset({"A"}))}) for number in range(6)]
    assert scores(code(engine, paper(9), scheme_of(SHELF), examples).fields["shelf"])["B"] > 0.7


def test_verdicts_on_labels_and_fields_that_left_the_scheme_are_ignored(engine):
    examples = [Example(paper(1), {"gone": settled("x"), "method": Judgement(frozenset({"telepathy"}))})]
    assert code(engine, paper(9), SCHEME, examples).fields == code(engine, paper(9)).fields


def test_open_and_record_fields_offer_only_what_was_shown(engine):
    columns = Field(name="how", kind="single", labels=METHOD.labels), Field(name="note", kind="open")
    scheme = scheme_of(Field(name="topic", kind="open"), Field(name="steps", kind="records", fields=columns))
    cold = code(engine, paper(9), scheme).fields
    assert all(
        each.remark and each.evidence and not (each.scores or each.answer or each.rows) for each in cold.values()
    )

    examples = [
        Example(
            paper(number, subject, method),
            {
                "topic": settled(subject.upper() if number else subject),
                "steps": Judgement(settled=True, rows=({"how": method, "note": f"private {number}"},)),
            },
        )
        for number in range(3)
        for subject in ("birds", "banking")
        for method in METHODS
    ]
    fields = code(engine, paper(9, "banking", "simulation"), scheme, examples).fields
    assert set(scores(fields["topic"])) == {"birds", "banking"}
    assert fields["topic"].answer == ("banking",)
    assert fields["steps"].rows == ({"how": "simulation", "note": None},)


def test_appendices_are_read_only_when_the_scheme_asks(engine):
    plain = paper(1, method="nothing")
    extended = replace(plain, sections=(Section("Appendix", METHODS["simulation"], appendix=True), *plain.sections))
    assert scores(code(engine, extended).fields["method"]) == pytest.approx(
        scores(code(engine, plain).fields["method"]), abs=1e-5
    )
    best = code(engine, extended, scheme_of(SUBJECT, METHOD, appendices=True)).fields["method"].scores[0]
    assert (best.label, best.evidence[0].section) == ("simulation", "Appendix")


def test_quotes_carry_the_places_of_the_paper_given(engine):
    text = METHODS["simulation"]
    boxes = WordBoxes(np.array([[0, len(text)]]), np.array([3]), np.array([[10.0, 20, 90, 30]]))
    quotes = [
        code(engine, Paper("p", "A study", sections=(Section("Methods", text, boxes=each),)))
        .fields["method"]
        .evidence[0]
        for each in (None, boxes)
    ]
    assert [each.page for each in quotes] == [None, 3]


def test_scant_and_odd_papers_never_stop_the_rest(engine, shelved):
    papers = [
        Paper("empty", " "),
        Paper("title", "Eruptions of lava from volcanoes"),
        Paper("abstract", "", SUBJECTS["volcanoes"][1]),
        Paper("marks", "???"),
        Paper("broken", "Lava \ud800 volcanoes", sections=(Section("", "x" * 3000), Section("Empty", ""))),
    ]
    examples = [*shelved, *(Example(each, {"shelf": settled("A")}) for each in papers)]
    for shown in ((), examples, examples[-2:-1]):
        results = {each.paper_id: each for each in engine.code(papers, scheme_of(SUBJECT, SHELF), [SUBJECT], shown)}
        assert isinstance(results.pop("empty"), Failure)
        assert [results[key].fields["subject"].answer for key in ("title", "abstract")] == [("volcanoes",)] * 2
        for coding in results.values():
            assert list(coding.fields) == ["subject"]
            assert sum(scores(coding.fields["subject"]).values()) == pytest.approx(1)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(12))
def test_any_mix_of_fields_and_verdicts_gives_probabilities_and_real_quotes(engine, seed):
    chooser = random.Random(seed)
    fields = [
        Field(
            name=f"f{number}", kind=kind, labels=METHOD.labels[: chooser.randint(kind != "open", 4)], none_applies=none
        )
        for number, kind in enumerate(chooser.choices(["single", "multi", "open"], k=chooser.randint(1, 3)))
        for none in [chooser.random() < 0.5]
    ]
    names = [label.name for label in METHOD.labels]

    def judgement():
        yes, no = (frozenset(chooser.sample(names, chooser.randint(0, 2))) for _ in range(2))
        return Judgement(yes, no - yes, settled=chooser.random() < 0.5)

    examples = [
        Example(paper(number, chooser.choice(list(SUBJECTS))), {field.name: judgement() for field in fields})
        for number in range(seed % 6)
    ]
    coding = code(engine, paper(9), scheme_of(*fields), examples)
    text = " ".join([paper(9).title, *(part.text for part in paper(9).parts())])
    for field in fields:
        result = coding.fields[field.name]
        chances = [each.score for each in result.scores]
        assert chances == sorted(chances, reverse=True)
        assert all(0 <= each <= 1 for each in [*chances, result.none_score])
        assert field.none_applies or result.none_score == 0
        assert field.kind != "single" or sum(chances) + result.none_score == pytest.approx(1)
        assert all(each.evidence and each.reasoning for each in result.scores if each.score > 0.5)
        assert result.evidence
        assert all(each.quote in text for each in result.evidence)


def test_results_do_not_depend_on_the_cache_the_order_or_the_other_papers(engine, shelved, tmp_path):
    scheme = scheme_of(SHELF, METHOD)
    fresh = QuickEngine(tmp_path, QuickSettings(threads=1))
    _, among_others = fresh.code([paper(7, "volcanoes"), paper(9)], scheme, examples=shelved[::-1])
    assert among_others == code(engine, paper(9), scheme, shelved)


def test_it_refits_only_when_something_changed(engine, shelved, monkeypatch):
    scheme = scheme_of(SHELF)
    engine.fit(scheme, shelved)
    fits = []
    monkeypatch.setattr(model, "Model", lambda *given, real=model.Model: fits.append(1) or real(*given))
    code(engine, paper(9), scheme, shelved[::-1])
    assert not fits
    engine.fit(scheme, [Example(shelved[0].paper, {"shelf": settled("B")}), *shelved[1:]])
    assert len(fits) == 1


def test_a_correction_reuses_what_was_worked_out_about_each_paper(cache, shelved, monkeypatch):
    scheme, engine = scheme_of(SHELF), QuickEngine(cache, QuickSettings(threads=1))
    corrected = [Example(shelved[0].paper, {"shelf": settled("B")}), *shelved[1:]]
    expected = code(QuickEngine(cache, QuickSettings(threads=1)), paper(9), scheme, corrected)
    assert code(engine, paper(9), scheme, shelved) != expected
    monkeypatch.setattr(matching.Matcher, "match", lambda *_: pytest.fail("matched again"))
    assert code(engine, paper(9), scheme, corrected) == expected


def test_doubt_is_the_expected_number_of_edits():
    def coding(*chances):
        return Coding("p", "m", {"f": FieldResult(tuple(LabelScore(str(each), each) for each in chances))})

    assert doubt(coding(1.0, 0.0)) == 0
    assert doubt(coding(0.9, 0.4)) == pytest.approx(0.5)


def test_importing_loads_no_heavy_library():
    script = "import sys, tagwright_core.engines.quick; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"scipy", "onnxruntime", "huggingface_hub", "tokenizers", "torch"} & set(loaded)


def test_the_quality_benchmark_is_blind_to_test_labels_and_evidence(cache, tmp_path):
    def run(answer):
        rows = [
            {"id": each.id, "title": each.title, "abstract": each.abstract, "labels": {"shelf": shelf}}
            for number in range(4)
            for each, shelf in ((paper(number), "A"), (paper(number, "banking"), "B"))
        ]
        splits = [{"train": [row["id"] for row in rows[1:]], "test": [rows[0]["id"]]}]
        rows[0] |= {"labels": {"shelf": answer}, "evidence": {"shelf": [answer]}}
        (tmp_path / "papers.jsonl.gz").write_bytes(gzip.compress("\n".join(map(json.dumps, rows)).encode()))
        (tmp_path / "fields.json").write_text(json.dumps({"shelf": {"kind": "single", "labels": {"A": "", "B": ""}}}))
        (tmp_path / "splits.json").write_text(json.dumps({"scored_fields": ["shelf"], "splits": splits}))
        script = Path(__file__).parents[2] / "benchmarks" / "quality.py"
        subprocess.run([sys.executable, script, tmp_path, "--out", tmp_path / "out", "--cache", cache], check=True)
        return json.loads((tmp_path / "out").read_text())

    prediction = run("B")
    assert prediction["labels"] == {"shelf": "A"}
    assert prediction["evidence"]["shelf"]
    assert prediction == run("A")
