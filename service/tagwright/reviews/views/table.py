"""The paper table: one page of the papers that match a filter, with their labels."""

import math
from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel, Field

from tagwright.reviews.naming.facets import facets, label_key
from tagwright.store import reviews, synonyms, tallies
from tagwright.store.database import Database
from tagwright.store.tallies import GivenBy
from tagwright_connector.tags import Status
from tagwright_core.names import fold

PAGE_SIZE = 50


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


@dataclass(frozen=True)
class Table:
    rows: list[TableRow]
    matches: int
    page: int
    pages: int


def paper_table(db: Database, review_id: int, wanted: Filter) -> Table:
    review, asked = reviews.get(db, review_id), (each.partition(":") for each in wanted.label)
    labels = [(facet, label_key(db, review, facet)(name)) for facet, _, name in asked]
    words = [(word, fold(word)) for word in wanted.search.split()[:20]]
    matching = tallies.matching(db, review_id, wanted.state, words, labels, wanted.by)
    pages = max(1, math.ceil(len(matching) / PAGE_SIZE))
    page = min(wanted.page, pages)
    found = tallies.page_of(db, matching, wanted.order, PAGE_SIZE, (page - 1) * PAGE_SIZE)
    rows = {row["id"]: TableRow(**row) for row in found}
    vocabulary, known = synonyms.vocabulary(db, review), facets(review.scheme)
    for paper_id, facet, name, given_by in tallies.labels_of(db, rows):
        shown = vocabulary.name(*known[facet], name) if facet in known else name
        rows[paper_id].labels.setdefault(facet, []).append((shown, given_by))
    return Table(list(rows.values()), len(matching), page, pages)
