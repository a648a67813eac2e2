"""Taking files of search results into a screening review, so that no record is counted twice for one source."""

import hashlib
from collections import Counter, defaultdict
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from sqlite3 import Row

from pydantic import BaseModel, Field

from tagwright.coders.opinions import record_opinion
from tagwright.domain.paper import TagState
from tagwright.domain.review import RecordsSource, Review
from tagwright.domain.screening import DECISION, REASON, Choice, field_of
from tagwright.errors import Conflict, NotFound
from tagwright.store import papers, records, standings
from tagwright.store.database import Database
from tagwright.wording import counted
from tagwright_core.identifiers.author_year import letters
from tagwright_core.names import fold, tidy
from tagwright_core.search_results.entries import Entry
from tagwright_core.search_results.reading import read_results
from tagwright_core.search_results.record import Record

_NO_TAGS = TagState()


class Imported(BaseModel):
    file: str
    records: int
    new: int
    sources: dict[str, int] = Field(description="Of the new records; a file that names none stands for its own.")
    without_abstract: int = Field(description="Of the new records.")
    abstracts_added: int = Field(description="To records that were there without one.")
    with_decisions: int = Field(description="Records that come with a decision.")
    decisions_taken: bool
    summary: list[str] = []
    warnings: list[str]


class Search(BaseModel):
    id: int
    file: str
    at: datetime
    records: int
    added: int


def import_records(
    db: Database,
    review: Review,
    path: Path,
    source: str = "",
    encoding: str | None = None,
    decisions: bool = False,
    decided: Choice | None = None,
) -> Imported:
    """All or nothing. `decisions` takes those that Rayyan wrote in the file; `decided` is one for all its records."""
    if not isinstance(review.source, RecordsSource):
        raise Conflict(f"'{review.name}' screens a Zotero collection: import the file into that collection, in Zotero.")
    results, source = read_results(path, encoding), tidy(source)[:100]
    entries = [each._replace(votes={"": decided}, reasons=()) if decided else each for each in results.entries]
    identities = [_identity(entry.record) for entry in entries]  # before the transaction, which holds others up
    new: list[Record] = []
    abstracts_added = 0
    with db.transaction():
        earlier = _Earlier(records.identities(db, review.id))
        search_id = records.add_search(db, review.id, path.name, len(entries))
        for entry, identity in zip(entries, identities, strict=True):
            record = replace(entry.record, source=source) if source else entry.record
            if (known := earlier.claim(record.source, identity)) is None:
                key = f"R{earlier.count + len(new) + 1:05}"
                paper_id = papers.add(db, review.id, key, record.title, record.doi, _NO_TAGS, held_out_share=0)
                records.add(db, review.id, paper_id, record, search_id, identity)
            else:
                paper_id = known["paper_id"]
                abstracts_added += _bring_up_to_date(db, review, known, record, search_id)
            if known is None or not known["listed"]:
                new.append(record)
            if decisions or decided:
                _take_votes(db, review, paper_id, entry)
    found = Imported(
        file=path.name,
        records=len(entries),
        new=len(new),
        sources=Counter(record.source or path.name for record in new),
        without_abstract=sum(not record.abstract for record in new),
        abstracts_added=abstracts_added,
        with_decisions=sum(bool(entry.votes) for entry in entries),
        decisions_taken=decisions or bool(decided),
        warnings=results.warnings,
    )
    found.summary = _summary(found)
    return found


def searches(db: Database, review: Review) -> list[Search]:
    return [Search(**row) for row in records.searches(db, review.id)]


def take_back(db: Database, review: Review, search_id: int) -> Search:
    """Takes the latest file's records out again. An earlier file may share records with later ones, and so stays."""
    with db.transaction():
        if not (found := searches(db, review)) or found[-1].id != search_id:
            raise NotFound("Only the file that was imported last can be taken back.")
        own = records.of_search(db, search_id)
        if decided := len(set(own) & set(standings.ids(db, review.id, "included", "excluded", "bulk"))):
            raise Conflict(f"{found[-1].file} cannot be taken back: there are decisions on {decided} of its records.")
        for paper_id in own:
            papers.set_listed(db, paper_id, False)
    return found[-1]


class _Earlier:
    """The records from earlier files. Each stands for one entry, so a file that repeats an entry has it twice."""

    def __init__(self, rows: list[Row]) -> None:
        self.count = len(rows)
        self._claimed: set[int] = set()
        self._with: dict[str, list[Row]] = defaultdict(list)
        for row in rows:
            for mark in row["identity"].split():
                self._with[mark].append(row)

    def claim(self, source: str, identity: str) -> Row | None:
        """The same entry of the same source or, where a source is not named, an entry with the very same content."""
        content, citation, *accession = identity.split()
        own = (
            row
            for mark in (*accession, content, citation)
            for row in self._with.get(mark, ())
            if row["paper_id"] not in self._claimed
            and (fold(source) == fold(row["source"]) if source and row["source"] else mark == content)
            and (mark != citation or not accession or len(row["identity"].split()) < 3)
        )
        if row := next(own, None):
            self._claimed.add(row["paper_id"])
        return row


def _identity(record: Record) -> str:
    """Digests of its whole content, of its citation, and of its accession number if it has one.

    They are stored, so a change here would make every known record seem new.
    """
    citation = letters(record.title or record.abstract), record.year, [*map(letters, record.surnames[:1])], record.doi
    content = record.title, record.abstract, record.authors, record.journal, record.keywords, record.url, record.source
    marks = [(*content, citation, record.accession), citation, *filter(None, [record.accession])]
    return " ".join(hashlib.sha256(ascii(mark).encode()).hexdigest()[:16] for mark in marks)


def _bring_up_to_date(db: Database, review: Review, known: Row, record: Record, search_id: int) -> bool:
    """Gives a known record the source or the abstract that it lacked. True for an abstract."""
    paper_id, gains_abstract = known["paper_id"], bool(record.abstract and not known["has_abstract"])
    if gains_abstract or (record.source and not known["source"]):
        records.replace(db, review.id, paper_id, record)
    if not known["listed"]:
        papers.set_listed(db, paper_id, True)
        records.move_to_search(db, paper_id, search_id)
    return gains_abstract


def _take_votes(db: Database, review: Review, paper_id: int, entry: Entry) -> None:
    """Each is that person's opinion, so one that differs from another's becomes a conflict and overrules nobody."""
    decision, why = field_of(review.scheme, DECISION), field_of(review.scheme, REASON)
    names = decision.names_by_id
    for coder, choice in entry.votes.items():
        record_opinion(db, review, paper_id, coder, decision, [names[choice]])
    excluder = next((coder for coder, choice in entry.votes.items() if choice == "exclude"), None)
    if excluder is not None and (reasons := [each for each in entry.reasons if review.convention.fits(why, each)]):
        record_opinion(db, review, paper_id, excluder, why, reasons)


def _summary(found: Imported) -> list[str]:
    sources = ", ".join(f"{count:,} from {name}" for name, count in found.sources.items() if name != found.file)
    lines = [f"{found.file}: {found.records:,} in the file, {found.new:,} new{f' ({sources})' if sources else ''}."]
    if known := found.records - found.new:
        lines.append(f"{known:,} had been imported before, and {'is' if known == 1 else 'are'} not counted again.")
    if found.file in found.sources:
        lines.append("The file does not name its database. To name it in the flow diagram, import it with a source.")
    if found.without_abstract:
        lines.append(f"{counted(found.without_abstract, 'new record')} came without an abstract.")
    if found.abstracts_added:
        lines.append(f"{counted(found.abstracts_added, 'earlier record')} got an abstract.")
    if found.with_decisions:
        fate = "they were taken over" if found.decisions_taken else "to take them over, import it again with decisions"
        lines.append(f"There are decisions on {counted(found.with_decisions, 'record')}; {fate}.")
    return lines
