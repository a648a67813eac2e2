from dataclasses import replace

import pytest

from support.citations import RAIN, write_papers
from tagwright_core.citations import linking
from tagwright_core.citations.linking import Catalogue, link
from tagwright_core.citations.marks import find_marks
from tagwright_core.citations.works import Work
from tagwright_core.reading import Reader, cache
from tagwright_core.reading.blocks import Block, Box
from tagwright_core.reading.references import entries_of

TITLE = "Writing tide reports from gauge data"
TIDES = Work("TIDES", TITLE, ("Abe", "Berg"), "2015", "10.1234/tide.5")
ENTRY = f"Ann Abe and Bo Berg. 2015. {TITLE}. In Proceedings of Weather Words, pages 2011-2019."


def outcomes(text, references, works=(TIDES,), preferred=()):
    catalogue = Catalogue(works, preferred)
    links = [each for mark in find_marks(text) for each in link(mark, references, catalogue, "CITING")]
    return [each.work.key if each.work else each.problem for each in links]


@pytest.mark.parametrize(
    ("text", "cited"),
    [
        ("Recently, Abe and van Berg (2015a,b) did.", [(("Abe", "van Berg"), ("2015a", "2015b"))]),
        (
            "(see Dušek et al., 2011, 2012; O'Neil 2013, p. 4)",
            [(("Dušek",), ("2011", "2012")), (("O'Neil",), ("2013",))],
        ),
        ("Abe, Berg, & Cho’s [2015] tool", [(("Abe", "Berg", "Cho"), ("2015",))]),
        ("tools [1, 4–6]", [(1, 4, 5, 6)]),
        ("In March 2015 we set x ∈ [1, 5] and y to [0, 1].", []),
    ],
)
def test_marks_are_found_by_their_form(text, cited):
    assert [mark.numbers or (mark.names, mark.years) for mark in find_marks(text)] == cited


@pytest.mark.parametrize(
    ("text", "entry"),
    [
        ("Abe and Berg (2015)", ENTRY),
        ("(Abe & Berg, 2015)", f"Abe, A., & Berg, B. (2015). {TITLE}. Weather, 3(1), 1-9."),
        ("(Abe and Berg 2015)", f"Abe, Ann, and Bo Berg. 2015. “{TITLE.title()}.” Weather 3: 1-9."),
        ("[7]", f"[7] A. Abe and B. Berg, “{TITLE},” in Weather Words, 2015."),
        ("[7]", f"7. Abe A, Berg B. {TITLE}. Weather. 2015;3:1-9."),
        ("[7]", f"7. Abe, A., Berg, B.: {TITLE}. In: Weather Words (2015)"),
        ("[7]", "[7] A. Abe and B. Berg, Weather 3, 1 (2015). https://doi.org/10.1234/TIDE.5."),
    ],
)
def test_common_styles_are_linked(text, entry):
    assert outcomes(text, ["Cai Cho. 2015. Gulls. Birds.", entry]) == ["TIDES"]


@pytest.mark.parametrize(
    ("text", "references", "problem"),
    [
        ("Abe and Berg (2015)", [], linking.NO_LIST),
        ("Abe and Berg (2011)", [ENTRY], linking.NO_ENTRY),
        ("Abe et al. (2015)", [ENTRY], linking.NO_ENTRY),
        ("Abe (2015)", [ENTRY], linking.NO_ENTRY),
        ("Berg and Abe (2015)", [ENTRY], linking.NO_ENTRY),
        ("[1]", [ENTRY], linking.NO_ENTRY),
        ("Abe and Berg (2015)", [ENTRY, ENTRY.replace("tide", "wind")], linking.MANY_ENTRIES),
        ("Abe and Berg (2015)", [ENTRY.replace("data.", "data: a sequel.")], linking.NO_ITEM),
        ("Abe and Berg (2015)", [ENTRY.replace("Writing", "Beyond writing")], linking.NO_ITEM),
        ("Abe and Berg (2001)", [ENTRY.replace("2015", "2001")], linking.NO_ITEM),
        ("Cho (2015)", [f"Cai Cho. 2015. {TITLE}. Birds."], linking.NO_ITEM),
        ("Abe (2015)", [f"Ann Abe. 2015. Gulls. In B. Berg, editor, {TITLE}, pages 1-9."], linking.NO_ITEM),
    ],
)
def test_doubt_gives_a_reason_and_no_link(text, references, problem):
    assert outcomes(text, references) == [problem]


def test_of_duplicates_only_the_one_in_the_review_is_linked():
    works = [TIDES, Work("COPY", TITLE)]
    assert outcomes("Abe and Berg (2015)", [ENTRY], works) == [linking.MANY_ITEMS]
    assert outcomes("Abe and Berg (2015)", [ENTRY], works, {"COPY"}) == ["COPY"]
    assert outcomes("Abe and Berg (2015)", [ENTRY], [Work("CITING", TITLE)]) == [linking.ITSELF]


def test_entries_are_cut_at_their_hanging_indent_in_either_column():
    lines = [("Abe. 2011.", 70, 700), ("Tides.", 80, 690), ("Berg. 2012.", 70, 680), ("Winds.", 320, 700)]
    lines += [("Cho. 2013.", 310, 690), ("Rain.", 320, 680)]
    text = " ".join(words for words, *_ in lines)
    boxes = [Box(text.index(words), text.index(words) + len(words), 1, (x, y, x + 90, y + 9)) for words, x, y in lines]
    assert entries_of([Block("text", text, boxes)]) == ("Abe. 2011. Tides.", "Berg. 2012. Winds.", "Cho. 2013. Rain.")


def test_a_paper_cached_without_its_references_is_read_again_only_for_them(tmp_path):
    path = write_papers(tmp_path)[RAIN]
    with Reader(tmp_path / "cache") as reader:
        paper = reader.read(path)
        assert [entry[:10] for entry in paper.references] == ["[1] C. Cho", "[2] A. Abe"]
        (kept,) = (tmp_path / "cache").glob("*.paper")
        kept.write_bytes(cache.encode(replace(paper, references=None)))
        assert reader.read(path).references is None
        assert reader.read(path, references=True).references == paper.references
        assert reader.read(path).references == paper.references
