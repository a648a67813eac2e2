"""Reading a file of search results, whose format is told by its content."""

from dataclasses import dataclass, field
from pathlib import Path

from tagwright_core.errors import TagwrightError
from tagwright_core.search_results.entries import Entry
from tagwright_core.search_results.pubmed_xml import read_pubmed_xml
from tagwright_core.search_results.tabular import read_table_entries, read_unquoted
from tagwright_core.search_results.tagged import format_of, is_cut_short, read_tagged
from tagwright_core.sheets.delimited import read_sheet_text

LARGEST_FILE = 250 * 2**20
_BINARY = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"%PDF")  # the sheet reader knows what to do with each


@dataclass
class Results:
    entries: list[Entry] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def read_results(path: Path, encoding: str | None = None) -> Results:
    """Raises if the file holds no record. An entry with neither title nor abstract is left out, with a warning."""
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise TagwrightError(f"{path} is larger than {LARGEST_FILE // 2**20} MB; export the search in parts.")
        found = _read(path, encoding)
    except OSError as error:
        raise TagwrightError(f"{path} cannot be read: {error.strerror}.") from error
    whole = [entry for entry in found.entries if entry.record.title or entry.record.abstract]
    if not whole:
        raise TagwrightError(f"{path} holds no record with a title or an abstract.")
    if empty := len(found.entries) - len(whole):
        found.warnings.append(f"{path}: {empty} of its entries had neither title nor abstract, and were left out.")
    if untitled := sum(not entry.record.title for entry in whole):
        found.warnings.append(f"{path}: {untitled} of its records have no title.")
    if not any(entry.record.abstract for entry in whole):
        found.warnings.append(f"{path} has no abstracts. Export the search again with them, and import that too.")
    return Results(whole, found.warnings)


def _read(path: Path, encoding: str | None) -> Results:
    with path.open("rb") as file:
        start = file.read(1000)
    if start.startswith(_BINARY):
        return Results(list(read_table_entries(path, encoding)))
    if b"PubmedArticleSet" in start:
        return Results(list(read_pubmed_xml(path)))
    text = read_sheet_text(path, encoding).text
    if format := format_of(text):
        broken = f"{path} ends in the middle of a record. Check that the download is whole."
        return Results(list(read_tagged(text, format)), [broken] * is_cut_short(text, format))
    if text.startswith("PT\t"):
        return Results(list(read_unquoted(text)))
    if text[:1000].lstrip().startswith(("<", "@", "%0")):
        raise TagwrightError(f"{path} seems to be BibTeX, EndNote or another format that is not read; export RIS.")
    return Results(list(read_table_entries(path, encoding)))
