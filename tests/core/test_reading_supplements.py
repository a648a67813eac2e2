import pytest

from support.typeset import PROSE, around, para, read, typeset
from tagwright_core.errors import ReadError
from tagwright_core.paper import Paper
from tagwright_core.quotes import find_quote
from tagwright_core.reading.supplements import papers_of, with_supplements


@pytest.mark.parametrize(
    ("paper", "supplement"),
    [
        ("Ash 2019.pdf", "Ash 2019 - Supplementary Material.pdf"),
        ("ash2019.pdf", "Ash2019_S1_Table.docx"),
        ("1-s2.0-S0140673619-main.pdf", "1-s2.0-S0140673619-mmc1.pdf"),
        ("nejmoa2034577.pdf", "nejmoa2034577_appendix.pdf"),
        ("pone.0115884.pdf", "pone.0115884.s001.pdf"),
        ("ash/Sparrows.pdf", "ash/Additional file 2.pdf"),
    ],
)
def test_a_supplement_is_paired_with_its_paper(paper, supplement):
    assert papers_of([supplement, paper, "Elm 2021.pdf"]) == {supplement: paper}


@pytest.mark.parametrize(
    "names",
    [
        ["Trial of a vitamin supplement.pdf", "Elm 2021.pdf"],
        ["supplement.pdf", "Ash 2019.pdf", "Elm 2021.pdf"],
        ["S1.pdf", "S2.pdf", "Our review.pdf"],
        ["Ash 2019.pdf", "Ash 2019 b.pdf", "other/Ash 2019 supplement.pdf"],
    ],
)
def test_a_file_without_its_paper_beside_it_is_a_paper(names):
    assert papers_of(names) == {}


def test_a_supplement_becomes_an_appendix_whose_quotes_have_no_place_in_the_papers_pages(tmp_path):
    supplement = read(typeset(tmp_path / "s.pdf", around(para(f"Raters were paid. {PROSE}"))))
    paper = with_supplements(Paper("p", "T", "Short."), [("s.pdf", supplement), ("t.pdf", ReadError("It is empty."))])
    evidence = find_quote(paper, "Raters were paid")
    assert (evidence.section, evidence.places, len(paper.parts())) == ("s.pdf: Results", (), 1)
    assert paper.warnings == ("A supplement was left out. It is empty.",)
