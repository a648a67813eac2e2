"""Tables keep their rows, columns and headers, in the text and in quotes."""

import pytest
from reportlab.platypus import PageBreak, Spacer, Table

from support.tables import NUMBERS, WORDS, Drawn, markdown
from support.typeset import PROSE, around, head, para, read, results_of, typeset
from tagwright_core.passages import passages
from tagwright_core.quotes import find_quote

CAPTION = "Table 1. Gardens at entry"


def caption():
    return para("<b>Table 1.</b> Gardens at entry", 8, after=3)


def numbers(**style):
    return Drawn(NUMBERS, [150, 90, 90, 70], **style)


@pytest.mark.parametrize(("rows", "widths"), [(NUMBERS, [150, 90, 90, 70]), (WORDS, [80, 110, 100, 110])])
@pytest.mark.parametrize(
    "style",
    [
        {},
        {"order": "lines", "rules": "none", "padding": 0},
        {"order": "lines", "rules": "all", "rise": 1, "indent": 1},
        {"order": "columns", "rise": 0.5, "indent": 0.5, "size": 10},
    ],
)
def test_wrapped_cells_stay_in_their_row_however_the_table_is_drawn(tmp_path, rows, widths, style):
    paper = read(typeset(tmp_path / "p.pdf", around(para(PROSE), caption(), Drawn(rows, widths, **style), para(PROSE))))
    assert results_of(paper).split("\n\n") == [PROSE, CAPTION, markdown(rows), PROSE]


def test_a_table_in_one_of_two_columns_takes_nothing_from_the_other(tmp_path):
    table = Drawn(NUMBERS, [84, 50, 50, 40], size=7)
    story = around(table, caption(), para("SD, standard deviation.", 7), *(para(PROSE) for _ in range(5)))
    paper = read(typeset(tmp_path / "p.pdf", story, columns=2))
    assert results_of(paper).split("\n\n")[:2] == [markdown(NUMBERS), CAPTION]
    assert " ".join(results_of(paper).split()).endswith(" ".join(["SD, standard deviation.", *[PROSE] * 5]))


def test_a_header_is_repeated_over_the_columns_that_it_spans(tmp_path):
    rows = [["", "With hedges", "", "With fences", ""], ["Bird", "Seen", "Heard", "Seen", "Heard"]]
    rows += [["Sparrow", "41", "17", "", "3"], ["Wren", "8", "22", "1", "0"]]
    style = [("SPAN", (1, 0), (2, 0)), ("SPAN", (3, 0), (4, 0)), ("ALIGN", (1, 0), (-1, -1), "CENTER")]
    paper = read(typeset(tmp_path / "p.pdf", around(para(PROSE), caption(), Table(rows, 70, style=style))))
    spanned = ["", "With hedges", "With hedges", "With fences", "With fences"]
    assert results_of(paper).endswith(markdown([spanned, *rows[1:]], headers=2))


@pytest.mark.parametrize("sizes", [(2, 2), (3, 2, 1)])
@pytest.mark.parametrize("place", ["MIDDLE", "TOP"])
def test_a_label_that_is_centred_on_several_rows_is_given_to_each(tmp_path, sizes, place):
    whole, drawn, style = [["Season", "Bird", "Seen", "Heard"]], [], [("VALIGN", (0, 0), (-1, -1), place)]
    for season, size in zip(["Spring", "Summer", "Autumn"], sizes, strict=False):
        style.append(("SPAN", (0, len(whole)), (0, len(whole) + size - 1)))
        for at, bird in enumerate(["Sparrow", "Wren", "Robin"][:size]):
            whole.append([season, bird, str(40 + len(whole)), str(len(whole))])
            drawn.append(["" if at else season, *whole[-1][1:]])
    table = Table([whole[0], *drawn], 70, style=style)
    paper = read(typeset(tmp_path / "p.pdf", around(para(PROSE), caption(), table)))
    assert results_of(paper).endswith(markdown(whole if place == "MIDDLE" else [whole[0], *drawn]))


def test_a_table_that_goes_on_over_the_page_is_given_its_header_again(tmp_path):
    rest = [["Dogs", "4", "6", "0.52"], ["Ponds", "12", "11", "0.88"], ["Sheds", "30", "28", "0.90"]]
    story = around(caption(), numbers(), PageBreak(), Drawn(rest, [150, 90, 90, 70], rules="none"))
    assert results_of(read(typeset(tmp_path / "p.pdf", story))).endswith(markdown([NUMBERS[0], *rest]))


@pytest.mark.parametrize("angle", [90, -90])
def test_a_small_sideways_table_is_kept_and_a_sideways_stamp_is_not(tmp_path, angle):
    rows = [["Garden", "Seen", "Heard"], ["North", "58", "402"], ["South", "49", "388"]]

    def sideways(canvas):
        canvas.translate(300, 200)
        canvas.rotate(angle)
        table = Drawn(rows, [60, 40, 40])
        table.drawOn(canvas, -70, 0)
        canvas.setFont("Helvetica-Bold", 8)
        canvas.drawString(-67, table.height + 5, CAPTION)
        canvas.drawString(-67, 270, "Copy made for a reader in the town library")

    paper = read(typeset(tmp_path / "p.pdf", around(para(PROSE)), over=sideways))
    text = "\n\n".join(section.text for section in paper.sections)
    assert f"{CAPTION}\n\n{markdown(rows)}" in text and "library" not in text
    assert len(find_quote(paper, "North 58 402").places[0].rects) == 3


def test_a_table_after_the_references_is_kept_though_it_holds_years(tmp_path):
    rows = [["Study", "Year", "Gardens"], ["Ash", "2019", "12"], ["Elm", "2021", "40"]]
    closing = [head("References"), para("1. Ash, A. 2019. Urban birds. Ibis 12:3-9."), caption(), Drawn(rows, [90] * 3)]
    paper = read(typeset(tmp_path / "p.pdf", around(para(PROSE), closing=closing)))
    assert paper.sections[-1].text.endswith(markdown(rows)) and len(paper.references) == 1


def test_a_numbered_list_is_no_table(tmp_path):
    items = [[f"{number}.", f"Count the birds on the lawn for {number} minutes"] for number in range(1, 6)]
    assert "|" not in results_of(read(typeset(tmp_path / "p.pdf", around(para(PROSE), Table(items)))))


def test_a_quote_from_a_table_has_its_header_and_bare_numbers_get_their_row(tmp_path):
    paper = read(typeset(tmp_path / "p.pdf", around(para(PROSE), caption(), numbers(), para(PROSE))))
    header, _, *rows = markdown(NUMBERS).split("\n")
    assert [(each.text, each.header) for each in passages(paper) if "|" in each.text] == [
        (header, ""),
        *((row, header) for row in rows),
    ]
    evidence = find_quote(paper, "11 (8-14) 12 (9-15)")
    assert (evidence.quote, evidence.header, evidence.page) == (rows[1], header, 1)
    assert find_quote(paper, "Quality Scale -3.1 0.4").quote == "Quality Scale | -3.1 | 0.4"
    assert find_quote(paper, "The hedge of garden 3").header == ""


def test_a_centred_header_stays_over_its_own_column_of_short_cells(tmp_path):
    rows = [["", "Hedges", "Fences", ""], ["Sparrows", "11", "12", "0.3"], ["Wrens", "4", "5", "0.1"]]
    table = Table(rows, [70, 110, 110, 50], style=[("ALIGN", (0, 0), (-1, 0), "CENTER")], hAlign="LEFT")
    assert results_of(read(typeset(tmp_path / "p.pdf", around(para(PROSE), caption(), table)))).endswith(markdown(rows))


def tight(rows, widths, *style, indented=()):
    cells = [[para(cell, 9, after=0, leftIndent=8 * (cell in indented)) for cell in row] for row in rows]
    return Table(
        cells, widths, style=[("TOPPADDING", (0, 0), (-1, -1), 0), ("BOTTOMPADDING", (0, 0), (-1, -1), 0), *style]
    )


def table_of(tmp_path, table, **drawing):
    paper = read(typeset(tmp_path / "p.pdf", around(para(PROSE), caption(), table, Spacer(1, 20)), **drawing))
    return results_of(paper).split("\n\n")[2]


def test_numbers_beside_a_labels_last_line_keep_the_whole_label(tmp_path):
    rows = [
        ["Measure", "Hedges", "Fences"],
        ["Age", "41", "40"],
        ["Time spent at the feeder during 24 hours", "35", "30"],
    ]
    rows += [["Nests That Were Found At The First Visit", "3", "4"], ["Cats", "6", "5"]]
    assert table_of(tmp_path, tight(rows, [130, 90, 90])) == markdown(rows)


def test_a_groups_heading_is_not_joined_to_its_first_row(tmp_path):
    rows = [["Measure", "Hedges", "Fences"], ["Nests by", "", ""], ["Wren", "3", "4"], ["Robin", "6", "5"]]
    assert table_of(tmp_path, tight(rows, [130, 90, 90], indented=("Wren", "Robin"))) == markdown(rows)


def test_centred_cells_that_share_no_line_keep_their_columns(tmp_path):
    rows = [["Garden", "Birds", "Kind of the boundary", "Cats"]]
    rows += [[name, f"7{at}/79", "Beech hedge with gaps", "2"] for at, name in enumerate(["Mill", "Farm", "Lodge"])]
    table = Table(
        [[para(cell, 9, after=0) for cell in row] for row in rows], 66, style=[("VALIGN", (0, 0), (-1, -1), "MIDDLE")]
    )
    assert table_of(tmp_path, table) == markdown(rows)


COUNTS = [["Bird", "Seen", "Heard"], ["Sparrow", "41", "17"], ["Wren", "8", "22"], ["Robin", "5", "9"]]


def test_a_table_at_the_top_of_a_page_leaves_the_running_head_out(tmp_path):
    def running_head(canvas):
        canvas.setFont("Times-Roman", 9)
        canvas.drawString(150, 795, "Garden Notes")
        canvas.drawString(400, 795, f"S19{canvas.getPageNumber()}")

    story = around(para(PROSE), PageBreak(), tight(COUNTS, 110), caption(), PageBreak())
    assert markdown(COUNTS) in results_of(read(typeset(tmp_path / "p.pdf", story, under=running_head))).split("\n\n")


def test_a_chart_beside_a_table_adds_no_columns(tmp_path):
    class Beside(Table):
        def draw(self):
            super().draw()
            self.canv.setFont("Helvetica", 9)
            for step in range(3):
                self.canv.drawString(230, 8 + 18 * step, str(step + 6))

    rules = [("LINEABOVE", (0, 0), (-1, 1), 0.5, "black"), ("LINEBELOW", (0, -1), (-1, -1), 0.5, "black")]
    style = [*rules, ("FONT", (0, 0), (-1, -1), "Times-Roman", 9)]
    assert table_of(tmp_path, Beside(COUNTS, 60, 15, style=style, hAlign="LEFT")) == markdown(COUNTS)
