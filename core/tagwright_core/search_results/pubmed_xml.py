"""PubMed's XML, as its E-utilities give it."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from tagwright_core.errors import TagwrightError
from tagwright_core.search_results.entries import Entry, entry_of

# From the article's own element, since its references have ids and titles too.
_NAMES = {
    "title": ("*/Article/ArticleTitle", "*/ArticleTitle", "*/Book/BookTitle", "*/Article/VernacularTitle"),
    "abstract": ("abstract",),
    "authors": ("authors",),
    "year": ("*//PubDate/Year", "*//PubDate/MedlineDate"),
    "journal": ("*//Journal/Title",),
    "volume": ("*//JournalIssue/Volume",),
    "issue": ("*//JournalIssue/Issue",),
    "pages": ("*//MedlinePgn",),
    "doi": ("*/ArticleIdList/ArticleId[@IdType='doi']", "*/Article/ELocationID[@EIdType='doi']"),
    "pmid": ("*/PMID",),
    "accession": ("*/PMID",),
    "keywords": ("*/KeywordList/Keyword",),
}
_PATHS = {path for paths in _NAMES.values() for path in paths if "/" in path}


def read_pubmed_xml(path: Path) -> Iterator[Entry]:
    try:
        for _, element in iterparse(path):
            if element.tag in ("PubmedArticle", "PubmedBookArticle"):
                yield entry_of(_fields(element), _NAMES, "PubMed")
                element.clear()
    except (ParseError, DefusedXmlException) as error:
        raise TagwrightError(f"{path} is not whole, well-formed XML ({error}); download it again.") from error


def _fields(article: Element) -> dict[str, list[str]]:
    fields = {path: [_text(each) for each in article.iterfind(path)] for path in _PATHS}
    sections = article.iterfind("*//Abstract/AbstractText")
    fields["abstract"] = [": ".join(filter(None, (each.get("Label"), _text(each)))) for each in sections]
    fields["authors"] = [
        ", ".join(filter(None, map(author.findtext, ("LastName", "ForeName", "CollectiveName"))))
        for author in article.iterfind("*//AuthorList/Author")
    ]
    return fields


def _text(element: Element) -> str:
    return "".join(element.itertext()).strip()
