import pytest

from tagwright_core.scheme import Field, Label
from tagwright_core.synonyms import Ruling, Synonyms, spelling_key

FIELD = Field(name="measure", kind="open", labels=(Label(name="perplexity", formerly="PPL"),))


@pytest.mark.parametrize(
    "variants",
    [
        ["ROUGE-1", "rouge 1", "Rouge1", "ROUGE–1", "“ROUGE_1”"],
        ["BERTScore", "BERT score."],
        ["Côte d’Ivoire", "cote d'ivoire"],
        ["generalisation of labelled behaviour", "Generalization of labeled behavior"],
    ],
)
def test_spelling_variants_are_one_name(variants):
    assert len(set(map(spelling_key, variants))) == 1


def test_signs_numbers_and_other_scripts_keep_names_apart():
    names = ["HER2", "HER2+", "HER2-", "1.5 mg", "15 mg", "1-5 mg", "-1", "1", "<5", ">5", "four", "for", "мой", "мои"]
    assert len(set(map(spelling_key, [*names, "कल", "काल", "?", "."]))) == len(names) + 4


def test_rulings_chain_reverse_and_are_taken_back():
    def names(*rulings):
        return [Synonyms(FIELD, rulings).preferred(name) for name in ("ppl", "EM", "exact-match", "hit")]

    em, hit = Ruling("EM", "exact match", True), Ruling("hit", "em", True)
    assert names() == ["perplexity", None, None, None]
    assert names(em, hit)[1:] == ["exact match"] * 3
    assert names(em, hit, Ruling("exact match", "EM", True))[1:] == ["EM"] * 3
    assert names(em, hit, Ruling("exact match", "EM", False))[1:] == [None, "exact match", "exact match"]


def test_parting_a_wrong_merge_leaves_each_name_its_earlier_synonyms():
    rulings = [Ruling("hit", "EM", True), Ruling("EM", "fluency", True), Ruling("EM", "fluency", False)]
    assert [Synonyms(FIELD, rulings).preferred(name) for name in ("hit", "EM", "fluency")] == ["EM", "EM", None]


def test_likely_synonyms_are_offered_until_a_person_rules():
    names = ["word error rate", "F1", "grammaticality", "fluency", "ROUGE-1", "ROUGE-2", "WER", "F1 score"]
    names += ["grammatical", "fluancy", "clarity"]
    offered = [("WER", names[0]), ("F1 score", "F1"), ("grammatical", "grammaticality"), ("fluancy", "fluency")]
    assert Synonyms(FIELD).candidates(names) == offered
    rulings = [Ruling(*offered[0], True), Ruling("F1", "f1-score", False)]
    assert Synonyms(FIELD, rulings).candidates(names) == offered[2:]
