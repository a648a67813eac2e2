"""Search results as a table, under the headers of the usual databases and screening tools."""

import csv
from collections.abc import Iterator, Mapping
from pathlib import Path

from tagwright_core.search_results.entries import Entry, entry_of
from tagwright_core.search_results.tagged import WEB_OF_SCIENCE
from tagwright_core.sheets import SheetError, Table, read_tables
from tagwright_core.sheets.tables import header_key

_HEADERS = {
    "title": "title|article title|document title|primary title|title primary|item title|paper title|ti",
    "abstract": "abstract|abstract note|abstracts|abstract text|original abstract|notes abstract|summary|ab",
    "authors": "authors|author|author names|author(s)|authors, primary|author full names|first authors|au",
    "year": "year|publication year|published year|pub year|publication date|date of publication|date|py",
    "journal": "source title|journal|journal title|publication title|journal/book|periodical full|source|so",
    "volume": "volume|vl",
    "issue": "issue|number|is",
    "pages": "pages|page start|start page|first page|bp",
    "last page": "page end|end page|last page|ep",
    "doi": "doi|doi link|di",
    "pmid": "pmid|pubmed id|pub med id|medline pmid|pm",
    "url": "url|link|embase link|plink",
    "keywords": "author keywords|keywords|de",
    "accession": "eid|ut (unique wos id)|ut|pui|central id|accession number",
    "source": "database|search source",
    "notes": "notes",
}
_NAMES = {part: tuple(map(header_key, headers.split("|"))) for part, headers in _HEADERS.items()}
_KNOWN = {name for names in _NAMES.values() for name in names}
_SOURCES = {"nihms id": "PubMed", "embase accession id": "Embase", "embase link": "Embase"}  # by a header of theirs
_LONGEST_CELL = 2**24  # Scopus lists every author's address, and some papers have thousands of authors


def read_table_entries(path: Path, encoding: str | None) -> Iterator[Entry]:
    usual = csv.field_size_limit(_LONGEST_CELL)
    try:
        tables = read_tables(path, _KNOWN, encoding=encoding)
    finally:
        csv.field_size_limit(usual)
    if down_the_side := [fields for table in tables for fields in _down_the_side(table)]:
        yield from (entry_of(fields, _NAMES, "Embase") for fields in down_the_side)
        return
    if not (usable := [table for table in tables if table.column(*_NAMES["title"]) is not None]):
        headers = ", ".join(filter(None, tables[0].headers[:8]))[:200]
        raise SheetError(
            f"{path} is not RIS, PubMed or Web of Science text, nor a table with a column “title”; it begins: {headers}"
        )
    for table in usable:
        if table.overlong:
            raise SheetError(next(iter(table.overlong.values())))
        columns = {name: column for name in _KNOWN if (column := table.column(name)) is not None}
        source = next((name for header, name in _SOURCES.items() if table.columns(header)), "")
        names = _NAMES | {"accession": ("pmid",)} if source == "PubMed" else _NAMES
        for row in table.rows.values():
            yield entry_of({name: [row[column]] for name, column in columns.items()}, names, source)


def read_unquoted(text: str) -> Iterator[Entry]:
    """Web of Science's tab-delimited file. Its quotation marks are part of the text, unlike those of CSV."""
    headers, *rows = (line.split("\t") for line in text.split("\n") if line.strip())
    for row in rows:
        fields = {tag: [cell.strip()] for tag, cell in zip(headers, row, strict=False)}
        yield entry_of(fields, WEB_OF_SCIENCE.names, WEB_OF_SCIENCE.source)


def _down_the_side(table: Table) -> list[Mapping[str, list[str]]]:
    """Embase's “fields by row”, where each entry begins with a row whose first cell is TITLE."""
    rows = list(table.grid.rows.values())
    if not {"TITLE", "AUTHOR NAMES"} <= {row[0] for row in rows}:
        return []
    entries: list[dict[str, list[str]]] = []
    for name, *cells in rows:
        if name == "TITLE":
            entries.append({})
        if entries:
            entries[-1][header_key(name)] = cells
    return list(entries)
