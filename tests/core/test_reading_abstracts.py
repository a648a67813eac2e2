"""An abstract in parts is read whole, with or without the word "Abstract"."""

import pytest

from support.typeset import PROSE, TITLE, around, head, para, read, typeset

JAMA = ["IMPORTANCE", "OBJECTIVE", "DESIGN, SETTING, AND PARTICIPANTS", "MAIN OUTCOMES AND MEASURES", "RESULTS"]
JAMA += ["CONCLUSIONS AND RELEVANCE", "TRIAL REGISTRATION"]
LANCET = ["Background", "Methods", "Findings", "Interpretation", "Funding"]
COLONS = ["Purpose:", "Setting:", "Patients and methods:", "Results:", "Conclusion:"]
TEXTS = [
    "Sparrows are fewer than they were, and few remedies have been tried in real gardens over more than a week.",
    "Town University Hospital.",
    *(f"We looked at {number} more gardens." for number in range(2, 7)),
]


def run_in(labels):
    return [para(f"<b>{label}</b> {text}") for label, text in zip(labels, TEXTS, strict=False)]


def one_paragraph(labels):
    return [para(" ".join(f"<b>{label}</b> {text}" for label, text in zip(labels, TEXTS, strict=False)))]


def under_headings(labels):
    return [each for label, text in zip(labels, TEXTS, strict=False) for each in (head(label, 10), para(text))]


@pytest.mark.parametrize("label", [None, "Summary"])
@pytest.mark.parametrize(
    ("labels", "form"),
    [(JAMA, run_in), (LANCET, run_in), (COLONS, run_in), (COLONS, one_paragraph), (LANCET[:4], under_headings)],
)
def test_every_part_is_in_the_abstract(tmp_path, label, labels, form):
    opening = [head(TITLE, 17), para("First Author and Second Author"), *([head(label)] if label else [])]
    paper = read(typeset(tmp_path / "p.pdf", around(para(PROSE), opening=[*opening, *form(labels)])))
    assert " ".join(paper.abstract.split()) == " ".join(f"{a} {b}" for a, b in zip(labels, TEXTS, strict=False))
    assert [section.heading for section in paper.sections] == ["Introduction", "Methods", "Results", "Discussion"]


def test_a_short_paper_without_an_abstract_keeps_its_sections(tmp_path):
    paper = read(typeset(tmp_path / "p.pdf", around(para(PROSE), opening=[head(TITLE, 17)])))
    assert (paper.abstract, len(paper.sections)) == ("", 4)


def test_parts_with_labels_of_their_own_are_an_abstract(tmp_path):
    labels = ["Why we did it.", "Where we did it.", "What we found.", "What it means."]
    parts = [f"{label} We looked at the hedges again and again." for label in labels]
    paper = read(typeset(tmp_path / "p.pdf", around(para(PROSE), opening=[head(TITLE, 17), *map(para, parts)])))
    assert paper.abstract.split("\n\n") == parts


def test_a_box_of_key_points_does_not_cut_the_abstract(tmp_path):
    *early, last = run_in(COLONS)
    box = [head("Strengths and limitations of this study"), para(PROSE)]
    opening = [head(TITLE, 17), head("Abstract"), *early, *box, last]
    paper = read(typeset(tmp_path / "p.pdf", around(para(PROSE), opening=opening)))
    assert paper.abstract.endswith(f"Conclusion: {TEXTS[4]}") and PROSE not in paper.abstract
    assert paper.sections[0].text == PROSE
