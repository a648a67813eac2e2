"""Files of search results in the layouts of the usual databases, with invented records."""

import pytest

from tagwright_core.errors import TagwrightError
from tagwright_core.search_results.duplicates import likely_duplicates
from tagwright_core.search_results.reading import read_results
from tagwright_core.search_results.record import Record
from tagwright_core.search_results.tagged import ris_text

TITLE, ABSTRACT = "Naps on night shifts: a trial in Zürich", "Nurses napped & woke. They were alert (p < 0.05)."
FILES = {
    "scopus.ris": (
        "Scopus",
        f"\ufeffTY  - JOUR\r\nAU  - Lee, A.B.\r\nAU  - de Vries, C.\r\nTI  - {TITLE}\r\nPY  - 2019\r\n"
        "DO  - 10.5555/Naps\r\nUR  - https://www.scopus.com/inward/record.uri?eid=2-s2.0-851&partnerID=40\r\n"
        "AB  - Nurses <i>napped</i> &amp; woke. They were alert (p < 0.05).\r\nDB  - Scopus\r\nER  -\r\n",
    ),
    "embase.ris": (
        "Embase",
        f"TY  - JOUR\nY1  - 2019//\nU2  - L2029880\nDB  - Medline\nL2  - http://dx.doi.org/10.5555/naps\n"
        f"A1  - Lee, A.B.\nA1  - de Vries, C.\nT1\xa0 – {TITLE}\nN2  - Nurses napped & woke.\n"
        "   They were alert (p < 0.05).\nER  - \n",
    ),
    "pubmed.nbib": (
        "PubMed",
        "PMID- 30922\nDP  - 2019 Feb\nTI  - Naps on night shifts: \n      a trial in Zürich\nLID - S17-X [pii]\n"
        f"LID - 10.5555/naps [doi]\nAB  - {ABSTRACT}\nFAU - Lee, Ann\nAU  - Lee A\nFAU - de Vries, Cas\n",
    ),
    "pubmed.xml": (
        "PubMed",
        "<PubmedArticleSet><PubmedArticle><MedlineCitation><PMID>30922</PMID><Article><Journal><JournalIssue><PubDate>"
        f"<MedlineDate>2019 Jan-Feb</MedlineDate></PubDate></JournalIssue></Journal><ArticleTitle>{TITLE}"
        "</ArticleTitle><Abstract><AbstractText>Nurses <i>napped</i> &amp; woke.</AbstractText><AbstractText>They were "
        "alert (p &lt; 0.05).</AbstractText></Abstract><AuthorList><Author><LastName>Lee</LastName></Author><Author>"
        "<LastName>de Vries</LastName></Author></AuthorList></Article></MedlineCitation><PubmedData><ArticleIdList>"
        '<ArticleId IdType="doi">10.5555/naps</ArticleId></ArticleIdList><ReferenceList><Reference><ArticleIdList>'
        '<ArticleId IdType="doi">10.5555/cited</ArticleId></ArticleIdList></Reference></ReferenceList></PubmedData>'
        "</PubmedArticle></PubmedArticleSet>",
    ),
    "savedrecs.txt": (
        "Web of Science",
        "FN Clarivate Analytics Web of Science\nVR 1.0\nPT J\nAU Lee, AB\n   de Vries, C\nTI Naps on night shifts:\n"
        f"   a trial in Zürich\nAB {ABSTRACT}\nPY 2019\nDI 10.5555/naps\nUT WOS:0002\nER\n\nEF",
    ),
    "tabs.txt": (
        "Web of Science",
        f'PT\tAU\tTI\tSO\tAB\tPY\tDI\nJ\tLee, AB; de Vries, C\t{TITLE}\t"SLEEP\t{ABSTRACT}\t2019\t10.5555/naps\t\n',
    ),
    "scopus.csv": (
        "Scopus",
        "Authors,Title,Year,Source title,DOI,Abstract,References,Source,EID\n"
        f"Lee A.B.; de Vries C.,{TITLE},2019,Sleep,10.5555/naps,{ABSTRACT},{'x' * 200_000},Scopus,2-s2.0-851\n",
    ),
    "embase.csv": (
        "Embase",
        '"SEARCH QUERY","naps:ti"\n------\n\n"Title","Author Names","Publication Year","Abstract","Embase Link","DOI"\n'
        f'"{TITLE}","Lee A.B., de Vries C.","2019","{ABSTRACT}",,"10.5555/naps"\n',
    ),
    "embase-by-row.csv": (
        "Embase",
        f'"TITLE","{TITLE}"\n"AUTHOR NAMES","Lee A.B.","de Vries C."\n"PUBLICATION YEAR","2019"\n'
        f'"ABSTRACT","{ABSTRACT}"\n"DOI","10.5555/naps"\n',
    ),
    "covidence.csv": (
        "",
        "Title;Authors;Abstract;Published Year;DOI;Covidence #\n"
        f'{TITLE};"Lee, A.B.; de Vries, C.";{ABSTRACT};2019;https://doi.org/10.5555/naps;#12\n',
    ),
}


def read(tmp_path, name, text, encoding="utf-8"):
    (tmp_path / name).write_bytes(text.encode(encoding))
    return read_results(tmp_path / name)


@pytest.mark.parametrize("name", FILES)
def test_each_layout_gives_the_same_record(tmp_path, name):
    source, text = FILES[name]
    found = read(tmp_path, name, text, "utf-16" if name == "tabs.txt" else "utf-8")
    ((record, _, _),) = found.entries
    assert (record.title, record.abstract, record.year, record.doi) == (TITLE, ABSTRACT, "2019", "10.5555/naps")
    assert (record.surnames, record.source, found.warnings) == (("Lee", "de Vries"), source, [])


def test_decisions_come_from_the_notes_that_rayyan_writes(tmp_path):
    notes = 'RAYYAN-INCLUSION: {""Ada""=>""Excluded"", ""Sam""=>""Maybe""} | RAYYAN-EXCLUSION-REASONS: mice,no naps | X'
    text = f'key,title,authors,abstract,notes\nrayyan-1,Naps,"Lee, A. and Park, B.",[No abstract available],"{notes}"\n'
    ((record, votes, reasons),) = read(tmp_path, "articles.csv", text).entries
    assert (record.surnames, record.abstract) == (("Lee", "Park"), "")
    assert (votes, reasons) == ({"Ada": "exclude", "Sam": "defer"}, ["mice", "no naps"])


def test_no_entry_is_lost_for_want_of_its_closing_line(tmp_path):
    text = "TY  - JOUR\nTI  - One\nTY  - JOUR\nPY  - 2001\nER  - \nTY  - JOUR\nTI  - Two\nAB  - It breaks o"
    found = read(tmp_path, "cut.ris", text)
    assert [entry.record.title for entry in found.entries] == ["One", "Two"]
    assert "middle of a record" in found.warnings[0] and "1 of its entries had neither" in found.warnings[1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("@article{a, title={Naps}}", "BibTeX"),
        ("name,age\nAda,3\n", "column “title”"),
        ("title,abstract\n", "no record"),
    ],
)
def test_other_files_are_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(TagwrightError, match=cause):
        read(tmp_path, "other.txt", text)


def test_ris_is_read_back_as_it_was_written(tmp_path):
    record = Record(
        TITLE, ABSTRACT, ("Lee, A.",), "2019", "Sleep", "3", "1", "5-9", "10.5555/naps", "30922", kind="JOUR"
    )
    assert [each.record for each in read(tmp_path, "out.ris", ris_text([(record, "a note")] * 2)).entries] == [
        record
    ] * 2


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ({"doi": "10.1/a"}, {"doi": "10.1/a", "title": f"{TITLE.upper()}. [Review] [12 refs]"}, True),
        ({"volume": "3", "pages": "5-9"}, {"volume": "3", "pages": "5"}, True),
        ({"doi": "10.1/preprint"}, {"doi": "10.1/journal"}, False),
        ({}, {"title": "Naps on night shifts: a trial in Zurich, Switzerland"}, False),
        ({"doi": "10.1/a"}, {"doi": "10.1/a", "title": "Nickerchen in der Nachtschicht"}, False),
        ({"doi": "10.1/meeting"}, {"doi": "10.1/meeting", "title": "Moths at night", "authors": ("Park",)}, None),
        ({"title": "Editorial"}, {"title": "Editorial", "authors": ("Park",)}, None),
    ],
)
def test_only_pairs_beyond_doubt_are_sure(one, other, expected):
    records = (Record(**{"title": TITLE, "authors": ("Lee, A.",), "year": "2019", **each}) for each in (one, other))
    assert [pair.sure for pair in likely_duplicates(enumerate(records))] == [expected] * (expected is not None)
