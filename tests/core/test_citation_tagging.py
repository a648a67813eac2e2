import gzip
import json
from dataclasses import replace

import numpy as np
import pytest
from tokenizers import BertWordPieceTokenizer, Tokenizer

from support.citations import corwa_line, tag_by_rule, vocabulary, write_corwa
from tagwright_core.citations.corwa import read_split
from tagwright_core.citations.decoding import decode
from tagwright_core.citations.retrieval import SentenceFinder
from tagwright_core.citations.scores import score
from tagwright_core.citations.sections import related_sections
from tagwright_core.citations.spans import Style, read_citations
from tagwright_core.citations.tagging import Labelled, Paragraph, Stretch, Tagging
from tagwright_core.citations.tokens import Windower
from tagwright_core.errors import TagwrightError
from tagwright_core.paper import Paper, Section


def windower(most_tokens=64):
    made = BertWordPieceTokenizer({word: index for index, word in enumerate(vocabulary())})
    return Windower(Tokenizer.from_str(made.to_str()), most_tokens)


def wording(labelled):
    text, tagging = labelled.paragraph.text, labelled.tagging
    return [span.of(text) for span in tagging.spans], [(place.of(text), kind) for place, kind in tagging.marks]


def test_listed_marks_are_typed_and_the_others_are_unknown(tmp_path):
    span = {"char_start": 6, "char_end": 51, "span_citation_mapping": {"Reference": {"(Schütze, 2011;": "7"}}}
    paragraph = "[BOS] Parsers (Schtze, 2011; Abe and Cho, 2012 ) . \n\n"
    line = {"id": "12_3", "paragraph": paragraph, "discourse_tags": ["Intro"], "span_citation_mapping": [span]}
    (tmp_path / "train.jsonl.gz").write_bytes(gzip.compress(json.dumps(line).encode("utf-8-sig") + b"\r\n\r\n"))
    (read,) = read_split(tmp_path, "train")
    assert (read.paper_id, read.tagging.discourse) == ("12", ("transition",))
    assert wording(read)[1] == [("(Schtze, 2011", "reference")]
    assert [place.of(paragraph) for place in read.tagging.untyped] == ["Abe and Cho, 2012 )"]


def test_brat_spans_take_whole_words_and_swallow_those_inside_them(tmp_path):
    text = "[BOS] Hello.\n\n[BOS] Abe (2011) used parsers (Cho, 2012) for news.\n"
    marked = [("Other", "[BOS] H"), ("Single_summ", "[BOS] A"), ("Dominant", "Abe (2011)"), ("Reference", "Cho, 2012")]
    marked += [("B_span", "be"), ("B_span", "pars"), ("E_span", "2012"), ("E_span", "ne"), ("Pronoun", "for")]
    (folder := tmp_path / "data" / "annotated_train").mkdir(parents=True)
    (folder / "5.txt").write_text(text)
    lines = (f"T1\t{name} {text.index(words)} {text.index(words) + len(words)}\t{words}" for name, words in marked)
    (folder / "5.ann").write_text("\n".join(lines))
    first, second = read_split(tmp_path, "train")
    assert (first.tagging.discourse, second.tagging.discourse) == (("other",), ("single_summ",))
    assert wording(second) == (
        ["Abe (2011) used parsers (Cho, 2012) for news."],
        [("Abe (2011)", "dominant"), ("(Cho, 2012)", "reference")],
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "holds no labelled paragraph"),
        (b"<html>", "Line 1 of .* is not a CORWA paragraph: Invalid JSON"),
        (gzip.compress(b"x" * 99, mtime=0)[:-9], "damaged or cut short"),
        (json.dumps(corwa_line(1) | {"discourse_tags": ["Other"]}).encode(), "3 sentences and 1 discourse labels"),
        (json.dumps(corwa_line(1) | {"discourse_tags": ["Odd"] * 3}).encode(), "'Odd' is not a discourse label"),
        (json.dumps(corwa_line(1) | {"paragraph": "[BOS] Short."}).encode(), "is not inside the paragraph"),
    ],
)
def test_bad_data_is_named(tmp_path, content, message):
    (tmp_path / "CORWA_train.jsonl").write_bytes(content)
    with pytest.raises(TagwrightError, match=message):
        read_split(tmp_path, "train")


def test_windows_hold_whole_sentences_and_lose_no_token(tmp_path):
    paragraph = read_split(write_corwa(tmp_path), "train")[0].paragraph
    windows = windower(20).windows(paragraph)
    assert len(windows) > 1 and max(len(window.ids) for window in windows) <= 20
    assert sum(len(window.members) for window in windows) == 3
    assert np.array_equal(windower(20).offsets(paragraph), windower().offsets(paragraph))


def test_decoding_gives_a_mark_one_type_and_a_span_a_beginning():
    offsets = np.array([(0, 1), (2, 3), (4, 5), (6, 7)])
    spans = np.log([[0.9, 0.05, 0.05], [0.1, 0.4, 0.5], [0.1, 0.1, 0.8], [0.9, 0.05, 0.05]])
    types = np.log(np.array([[9, 0, 0, 0, 0], [0, 5, 0, 4, 0], [0, 0, 1, 0, 8], [9, 0, 0, 0, 0]]) + 0.01)
    tagging = decode(offsets, np.eye(6)[[2]], spans, types)
    assert tagging == Tagging(("narrative_cite",), (Stretch(2, 5),), ((Stretch(2, 5), "reference"),))


def test_scores_give_no_credit_for_outside_or_other_and_skip_unknown_marks():
    paragraph = Paragraph("a a a a a a", (Stretch(0, 5), Stretch(6, 11)))
    truth = Tagging(("reflection", "other"), (Stretch(0, 7),), ((Stretch(0, 3), "dominant"),), (Stretch(8, 11),))
    marks = ((Stretch(0, 3), "dominant"), (Stretch(8, 11), "reference"))
    guess = Tagging(("transition", "other"), (Stretch(0, 3),), marks)
    scores = score([Labelled("", paragraph, truth)], [guess], windower())
    assert dict(scores) == {"discourse": 0, "citation_type": 1, "citation_span": pytest.approx(2 / 3)}
    complete = Labelled("", paragraph, replace(truth, untyped=()))
    assert score([complete], [guess], windower()).citation_type == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("headings", "found"),
    [
        (["1 Introduction", "2 Related Work", "2.1 Parsing", "Tagging", "3 Model", "3.1 Data"], [1, 2, 3]),
        (["II. PRIOR WORK", "A. Parsing", "III. MODEL"], [0, 1]),
        (["Background", "Our model"], [0]),
        (["2 Background knowledge graphs", "5 Comparison with previous work"], []),
    ],
)
def test_related_work_sections_come_with_their_subsections(headings, found):
    paper = Paper("", "", sections=tuple(Section(heading, "Text.") for heading in headings))
    assert [section.heading for section in related_sections(paper)] == [headings[index] for index in found]


def test_numeric_marks_are_tagged_as_author_year_and_quoted_as_printed():
    text = "Abe et al. [3] built a parser for news. Much has been written about taggers [4, 5] since then."
    shown = []
    paper = Paper("", "", sections=(Section("Related work", text),))
    citations, style = read_citations(paper, lambda paragraph: shown.append(paragraph.text) or tag_by_rule(paragraph))
    assert "[" not in shown[0]
    assert [(each.wording, each.type, each.span.quote) for each in citations] == [
        ("[3]", "dominant", "Abe et al. [3] built a parser for news."),
        ("[4, 5]", "reference", "taggers [4, 5]"),
    ]
    assert style == Style("mixed", 1, 1)


def test_the_closest_sentence_is_about_the_paper_itself_or_there_is_none():
    sections = (
        Section("Related work", "Others parse football news with charts."),
        Section("Method", "All of the work that was done is in the appendix. Our chart parser reads football news."),
    )
    finder = SentenceFinder(Paper("", "", sections=sections))
    assert (
        finder.best("Abe (2011) parse football news with charts.")[0].quote == "Our chart parser reads football news."
    )
    assert finder.best("the gulls of the coast (Abe, 2011)") is None
