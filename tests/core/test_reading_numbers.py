"""Exponents, citation marks and maths fonts come out as the page shows them."""

import pytest

from support.typeset import PROSE, around, font_named, para, read, results_of, typeset
from tagwright_core.passages import passages
from tagwright_core.quotes import find_quote
from tagwright_core.reading.spelling import marked, tidy
from tagwright_core.reading.symbols import as_shown

RAISED = {
    "Each tube held 4 x 10<sup>6</sup>/ml (p = 3 x 10<sup>-4</sup>).": "Each tube held 4 x 10⁶/ml (p = 3 x 10⁻⁴).",
    "It fell to 38%<sup>12</sup> in all 165<sup>9,11-13</sup> plots.": "It fell to 38%¹² in all 165⁹,¹¹⁻¹³ plots.",
    "The mean age of the hedges was 44.<sup>7</sup>": "The mean age of the hedges was 44.⁷",
    "Some gardens<sup>3</sup> gave 12.5<sup>a</sup> kg/m<sup>2</sup>.": "Some gardens ³ gave 12.5ᵃ kg/m².",
    "On the 2<sup>nd</sup> day the CO<sub>2</sub> held <sup>14</sup>C.": "On the 2nd day the CO2 held ¹⁴C.",
    "There are 2<sup>N</sup> ways to plant it.": "There are 2^N ways to plant it.",
}


def results(tmp_path, markup):
    paper = read(typeset(tmp_path / "p.pdf", around(para(f"{markup} {PROSE}"))))
    return paper, results_of(paper).removesuffix(f" {PROSE}")


@pytest.mark.parametrize("tag", ["<sup>", "<sup rise=2 size=7>", "<sup rise=4 size=6>"])
def test_raised_type_joins_no_number(tmp_path, tag):
    paper, text = results(tmp_path, " ".join(RAISED).replace("<sup>", tag))
    assert text == " ".join(RAISED.values())
    assert set(RAISED.values()) <= {passage.text for passage in passages(paper)}
    evidence = find_quote(paper, "tube held 4 x 10^6/ml")
    assert (evidence.quote, len(evidence.places[0].rects)) == ("tube held 4 x 10⁶/ml", 1)


def test_a_paragraph_that_is_thick_with_statistics_is_no_formula(tmp_path):
    results = "Counts rose (M = 3.2, SD = 1.1; t(9) = 2.1, p = .04, d = 0.4; OR = 1.2, 95% CI 1.0 to 1.5)."
    story = around(para(PROSE), para("p(y | x) = a f(x) + b g(x, z)", leftIndent=150, spaceBefore=8), para(results))
    assert results_of(read(typeset(tmp_path / "p.pdf", story))).split("\n\n") == [PROSE, results]


def test_small_figures_on_the_line_are_not_raised(tmp_path):
    assert results(tmp_path, "We saw <font size=7>41</font> birds.")[1] == "We saw 41 birds."


@pytest.mark.parametrize(
    ("font", "coded", "shown"),
    [
        ("AdvP4C4E74", "Most {ð}n {¼} 142{Þ} had 3 {þ} 4 nests.", "Most (n = 142) had 3 + 4 nests."),
        ("AdvMacMthSyN", "Most of them (n{¼}142) had nests.", "Most of them (n=142) had nests."),
        ("MathematicalPi-One", "It was {2}1.4 {6} 0.2 (n{5}30, p {,} .05).", "It was -1.4 ± 0.2 (n=30, p < .05)."),
        ("SymbolMT", "Each bird had 5 {m}g of it.", "Each bird had 5 μg of it."),
        ("AdvPSMP13", "It was small ({v}<sup>2</sup> = 0.9).", "It was small (χ² = 0.9)."),
        ("HouseSigns", "Most of them (n {¼} 142) had nests.", "Most of them (n = 142) had nests."),
        ("Fallback", "Each bird had 2 {¼} cups of seed.", "Each bird had 2 ¼ cups of seed."),
    ],
)
def test_a_maths_font_gives_the_signs_that_it_shows(tmp_path, font, coded, shown):
    paper, text = results(tmp_path, coded.replace("{", f'<font name="{font_named(font)}">').replace("}", "</font>"))
    assert (text, paper.warnings) == (shown, ())


def test_a_sign_in_any_font_is_known_by_its_ink(tmp_path):
    coded, shown = "o4rZ7b2N5k", "<>≤≥±+−×=÷"
    font = font_named("Unheard-Of", coded + "w", shown + "≈")
    sums = ", ".join(f'a <font name="{font}">{code}</font> 3' for code in coded + "wtHe")
    expected = ", ".join(f"a {sign} 3" for sign in shown.replace("−", "-") + "wtHe")
    assert results(tmp_path, f"We found that {sums} in all.")[1] == f"We found that {expected} in all."


def test_a_copyright_sign_raises_no_alarm(tmp_path):
    lead = "The map of the gardens that we used in both of the two winters of the count is"
    paper, text = results(tmp_path, f'{lead} <font name="{font_named("AdvPi3")}">#</font> 2005 the town.')
    assert (text, paper.warnings) == (f"{lead} © 2005 the town.", ())


def test_a_letter_that_may_be_greek_is_marked(tmp_path):
    paper, text = results(tmp_path, f'The power was high at <font name="{font_named("AdvP4A5FDB")}">a</font> = 0.05.')
    assert text == "The power was high at \ufffd = 0.05." and paper.warnings


def test_a_large_asterisk_raises_none_of_its_line(tmp_path):
    assert results(tmp_path, "The hedge<sub rise=3 size=14>*</sub>year term was 5.")[1] == "The hedge*year term was 5."


def test_a_digit_that_is_drawn_twice_counts_once_and_a_close_minus_joins_its_number(tmp_path):
    def draw(canvas):
        canvas.setFont("Times-Roman", 10)
        for x, text in (
            (66, "The change in the birds since"),
            (190, "1"),
            (190, "1993 was"),
            (232, "-"),
            (236.7, "0.5 a year."),
        ):
            canvas.drawString(x, 300, text)

    paper = read(typeset(tmp_path / "p.pdf", around(para(PROSE)), over=draw))
    assert "since 1993 was -0.5 a year" in paper.sections[-1].text


def test_a_sign_from_an_unknown_maths_font_is_marked_and_named_in_a_warning(tmp_path):
    sign = f'<font name="{font_named("AdvP0A1B2C")}">2</font>'
    paper, text = results(tmp_path, f"The change was {sign}0.5 birds.")
    assert text == "The change was \ufffd0.5 birds."
    assert "was \ufffd0.5 birds" in paper.warnings[0] and "page 1" in paper.warnings[0]


@pytest.mark.parametrize(
    ("coded", "font", "shown"),
    [
        ("\x000.5 \x02 10 \x15 3", "ABCDEF+AdvP4C4E74", "-0.5 × 10 ≥ 3"),
        ("\uf02d0.5 \uf0b1 \uf06d", "ABCDEF+SymbolMT", "-0.5 ± μ"),
        ("\x030.5", "Times-Roman", "\ufffd0.5"),
        ("𝑛 = 3", "CambriaMath", "n = 3"),
    ],
)
def test_codes_that_are_no_characters_are_mended_or_marked(coded, font, shown):
    assert tidy(marked(as_shown(coded, font))) == shown


def test_a_minus_sign_that_is_drawn_last_is_put_back(tmp_path):
    def late(canvas):
        canvas.setFont("Times-Roman", 10)
        canvas.drawString(66, 300, "The change in the number of birds was")
        canvas.drawString(228.5, 300, "0.5 in the first winter.")
        canvas.drawString(66, 288, "It was no larger in the second.")
        canvas.drawString(225.2, 300, "-")

    paper = read(typeset(tmp_path / "p.pdf", around(para(PROSE)), over=late))
    assert "birds was -0.5 in the first" in paper.sections[-1].text
