import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tagwright_core.paper import Paper, Section
from tagwright_core.passages import excerpt, passages, section_passages


def cut(text):
    return [passage.text for passage in section_passages(Section("", text))]


@pytest.mark.parametrize(
    "sentences",
    [
        ["We follow the method of Smith et al. (2019) throughout.", "Results are in Fig. 2 and Tab. 3 below."],
        ["Some raters left early, e.g. Rater A and J. Doe.", "The mean score was 3.5 out of 5!"],
        ["Adherence was poor in both of the arms.[12, 13]", "They called it “a failure.”", "Why did that happen?"],
        ["The mice were infected with E. coli for two days.", "None of them died."],
    ],
)
def test_sentences_end_where_a_reader_ends_them(sentences):
    assert cut(" ".join(sentences)) == sentences


def test_paragraphs_and_list_items_are_separate_but_a_wrapped_line_is_not():
    text = "A heading of sorts\n\nPatients were excluded if they\nwere pregnant:\n• Aged under eighteen years\n• Unwell"
    assert cut(text) == [
        "A heading of sorts",
        "Patients were excluded if they\nwere pregnant:",
        "• Aged under eighteen years",
        "• Unwell",
    ]


def test_text_without_spaces_is_cut_at_its_own_full_stops():
    sentence = "我们招募了五十名参与者并请他们评价每个系统的输出质量。"
    assert cut(sentence * 2) == [sentence, sentence]


def test_title_comes_first_and_appendices_only_on_request():
    paper = Paper("p", "A title", "An abstract.", (Section("Methods", "The body."), Section("A", "Extra.", True)))
    assert [passage.text for passage in passages(paper)] == ["A title", "An abstract.", "The body."]
    assert passages(paper, appendices=True)[-1].text == "Extra."


@given(st.lists(st.sampled_from(["word", "Word", " ", ". ", "\n", "\n\n", "7", "; ", "x" * 300, "。"]), max_size=120))
def test_passages_are_short_trimmed_and_keep_every_letter_once(pieces):
    text = "".join(pieces)
    found = cut(text)
    assert re.findall("[A-Za-z]", "".join(found)) == re.findall("[A-Za-z]", text)
    assert all(0 < len(each) <= 500 and each == each.strip() for each in found)


def test_an_excerpt_of_a_table_keeps_its_rows_under_their_header():
    table = "| Garden | Seen |\n|---|---|\n| North | 41 |\n| East | 3 |\n| South | 17 |"
    opening, _, _, north, _, south, end = section_passages(
        Section("", f"We counted the birds daily. It rained on most days.\n\n{table}\n\nNone was ringed.")
    )
    assert excerpt([opening, north, south, end], " … ") == (
        "We counted the birds daily.\n\n| Garden | Seen |\n| North | 41 |\n…\n| South | 17 |\n\nNone was ringed."
    )
