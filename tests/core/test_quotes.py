import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tagwright_core.paper import Paper, Section, WordBoxes
from tagwright_core.quotes import evidence_at, find_quote, skeleton


def placed(*words):
    """A paper of one section, from (text, page, rectangle) for each word."""
    ends = np.cumsum([len(text) + 1 for text, _, _ in words]) - 1
    boxes = WordBoxes(
        np.array([(end - len(word[0]), end) for word, end in zip(words, ends, strict=True)], np.int32),
        np.array([page for _, page, _ in words], np.int32),
        np.array([rect for _, _, rect in words], np.float32),
    )
    section = Section("Methods", " ".join(text for text, _, _ in words), boxes=boxes)
    return Paper("p", "Title", sections=(section,), page_heights=(800, 800))


def test_a_quote_comes_back_in_the_papers_own_spelling():
    paper = Paper("p", "T", sections=(Section("Results", "So the “ﬁnal” co-hort’s cafe\u0301 was shut."),))
    evidence = find_quote(paper, 'THE "final"\ncohort\'s café')
    assert (evidence.quote, evidence.section) == ("the “ﬁnal” co-hort’s cafe\u0301", "Results")
    assert (evidence.text_version, evidence.page) == (paper.text_version, None)


@pytest.mark.parametrize("quote", ["We asked twelve people", "asked", "", "...", "\ud800" * 9])
def test_invented_and_tiny_quotes_are_refused(quote):
    assert find_quote(Paper("p", "T", "We asked twenty people."), quote) is None


def test_the_title_and_the_appendices_are_searched_too():
    paper = Paper("p", "Counting sparrows", sections=(Section("A", "Raters were paid.", appendix=True),))
    assert find_quote(paper, "counting sparrows").section == "Title"
    assert find_quote(paper, "raters were paid").section == "A"


def test_a_quote_has_one_rectangle_for_each_line_of_each_page():
    paper = placed(
        ("before", 1, (10, 700, 40, 710)),
        ("alpha", 1, (43, 700, 70, 710)),
        ("beta", 1, (73, 700, 95, 710)),
        ("gamma", 1, (73, 688, 95, 698)),
        ("column", 1, (300, 688, 330, 698)),
        ("delta", 2, (10, 750, 40, 760)),
        ("after", 2, (43, 750, 70, 760)),
    )
    first, second = find_quote(paper, "alpha beta gamma column delta").places
    assert (first.page, first.from_top) == (1, 90)
    assert first.rects[-1] == (300, 688, 330, 698) and first.rects[0][::3] == (43, 710)
    assert len(first.rects) == 3
    assert (second.page, second.rects) == (2, ((10, 750, 40, 760),))


def test_lines_that_run_up_the_page_are_merged_too():
    paper = placed(("alpha", 1, (100, 10, 110, 40)), ("beta", 1, (100, 43, 110, 70)), ("gamma", 1, (112, 10, 122, 40)))
    evidence = evidence_at(paper, paper.sections[0], 0, 16)
    assert evidence.places[0].rects == ((100, 10, 110, 70), (112, 10, 122, 40))


@given(st.text(), st.text(min_size=20), st.text())
def test_any_stretch_of_a_paper_is_found_verbatim(before, quote, after):
    text = f"{before} {quote} and more words {after}"
    evidence = find_quote(Paper("p", "", text), f"{quote} and more words")
    assert evidence.quote in text
    assert skeleton(f"{quote} and more words")[0] in skeleton(evidence.quote)[0]
