"""The paper table: one page of the papers that match a filter, with their labels."""

import math
import re
from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel, Field

from tagwright.domain.review import Review
from tagwright.reviews.naming.facets import Facet, facets, label_key
from tagwright.store import reviews, states, synonyms, tallies
from tagwright.store.database import Database
from tagwright.store.tallies import GivenBy
from tagwright_connector.tags import Status
from tagwright_core.names import fold

PAGE_SIZE = 50
_WORD_OR_PHRASE = re.compile(r'["“„]([^"“”]+)["”“]|([^\s"“”„]+)')


class Filter(BaseModel):
    search: str = Field("", max_length=500)
    state: Literal["", "waiting", "checked", "in_bulk", "attention", "queued", "held", "blind"] = ""
    label: list[str] = Field([], max_length=4)  # each as "facet: label"; a paper must have them all
    # With `machine`, at least one of the labels is a machine's, as in the evidence map.
    by: Literal["", "people", "machine"] = ""
    order: Literal["entered", "newest", "title"] = "entered"
    page: int = Field(1, ge=1, le=10**6)


@dataclass
class TableRow:
    id: int
    key: str
    title: str
    status: Status | None
    in_bulk: bool
    blind: bool
    queued: bool
    held: bool
    labels: dict[str, list[tuple[str, GivenBy]]] = field(default_factory=dict)
    not_applicable: set[str] = field(default_factory=set)  # names of fields


@dataclass(frozen=True)
class Table:
    columns: list[Facet]
    rows: list[TableRow]
    matches: int
    page: int
    pages: int


def paper_ids(db: Database, review: Review, wanted: Filter) -> list[int]:
    """All the papers that match, in the filter's order."""
    matching = _matching(db, review, wanted)
    return [row["id"] for row in tallies.page_of(db, matching, wanted.order, len(matching), 0)]


def paper_table(db: Database, review_id: int, wanted: Filter) -> Table:
    review = reviews.get(db, review_id)
    matching = _matching(db, review, wanted)
    pages = max(1, math.ceil(len(matching) / PAGE_SIZE))
    page = min(wanted.page, pages)
    found = tallies.page_of(db, matching, wanted.order, PAGE_SIZE, (page - 1) * PAGE_SIZE)
    rows = {row["id"]: TableRow(**row) for row in found}
    vocabulary, known = synonyms.vocabulary(db, review), facets(review.scheme)
    for paper_id, facet, name, given_by in tallies.labels_of(db, rows):
        shown = vocabulary.name(*known[facet], name) if facet in known else name
        rows[paper_id].labels.setdefault(facet, []).append((shown, given_by))
    conditional = [each for each in review.scheme.fields if each.applies_when]
    for row in rows.values() if conditional else ():
        paper = states.load(db, review, row.id)
        row.not_applicable = {each.name for each in conditional if paper.applies(each) is False}
    # A number in a record says nothing apart from its row.
    columns = [each for each in known.values() if not (each.field.type.has_rows and each.column.type.numeric)]
    return Table(columns, list(rows.values()), len(matching), page, pages)


def _matching(db: Database, review: Review, wanted: Filter) -> list[int]:
    asked = (each.partition(":") for each in wanted.label)
    labels = [(facet, label_key(db, review, facet)(name)) for facet, _, name in asked]
    terms = [phrase or word for phrase, word in _WORD_OR_PHRASE.findall(wanted.search)[:20]]
    # The second form is looked for among a title's letters and digits, so any apostrophe finds any other.
    words = [(term, re.sub(r"[\s'‘’ʼ]", "", fold(term)) or term) for term in terms]
    return tallies.matching(db, review.id, wanted.state, words, labels, wanted.by)
