import pytest

from tagwright_connector.items import Attachment
from tagwright_connector.main_text import SUFFIXES, main_text_first

TYPES = {suffix: kind for kind, suffix in SUFFIXES.items()}
TITLE = "Night shifts and sleep: a randomised trial"


def file(filename, title="PDF", present=True):
    return Attachment(
        filename, title, filename, TYPES["." + filename.rpartition(".")[2]], False, "1" if present else None
    )


def order(*attachments, title=TITLE):
    return [each.key for each in main_text_first(title, attachments)]


@pytest.mark.parametrize(
    "side",
    [
        file("1-s2.0-S0140673620301835-mmc1.pdf"),
        file("41586_2020_2649_MOESM1_ESM.pdf"),
        file("pone.0123456.s001.pdf"),
        file("ja0c01234_si_001.pdf"),
        file("nejmoa2034577_protocol.pdf"),
        file("NeurIPS-2021-Supplemental.pdf"),
        file("supp.pdf"),
        file("a.pdf", "Reviewer comments"),
        file("b.pdf", "Peer Review File"),
        file("c.pdf", "Slides"),
        file("Example - 2021 - Night shifts and sleep a randomised trial.pdf", "Supplementary Material"),
        file("Example - 2021 - Night shifts and sleep a randomised trial - appendix.pdf"),
        file("Example - 2021 - Night shifts and sleep appendix.pdf"),
        file("Supplement to Night shifts and sleep.pdf"),
    ],
    ids=lambda side: side.filename,
)
def test_side_matter_loses_even_to_an_absent_paper_or_a_snapshot(side):
    ordered = main_text_first(TITLE, [side, file("page.html"), file("x.pdf", present=False)])
    assert [(each.key, each.supplementary) for each in ordered] == [
        ("x.pdf", False),
        ("page.html", False),
        (side.key, True),
    ]


@pytest.mark.parametrize(
    ("title", "filename"),
    [
        (TITLE, "1-s2.0-S0140673620301835-main.pdf"),
        (TITLE, "s41586-020-2649-2.pdf"),
        (TITLE, "paper with appendix.pdf"),
        (TITLE, "Si et al. - 2021 - Night shifts and sleep a randomised trial.pdf"),
        (TITLE, "Sap - 2021.pdf"),
        ("Rotas and sleep: study protocol for a trial", "Example - 2021 - Rotas and sleep study protocol for a tr.pdf"),
        ("Vitamin D supplements in winter", "Example_2021_Vitamin D supplements in winter.pdf"),
        ("Peer review at scale", "Example - 2020 - Peer review at scale.pdf"),
        ("Grammatical error correction", "Example - 2020 - Grammatical error correction.pdf"),
        ("", "睡眠.pdf"),
    ],
)
def test_a_paper_is_not_taken_for_side_matter(title, filename):
    assert not main_text_first(title, [file(filename, title=filename)])[0].supplementary


def test_formats_then_presence_then_name_then_age():
    files = [file("a.html"), file("b.docx"), file("c.epub"), file("d.pdf", "Full Text PDF", present=False)]
    files += [file("z.pdf"), file("y.pdf"), file("x.pdf", "Full Text PDF")]
    assert order(*files) == ["x.pdf", "z.pdf", "y.pdf", "d.pdf", "c.epub", "b.docx", "a.html"]
