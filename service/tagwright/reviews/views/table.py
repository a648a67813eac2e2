"""The paper table: one page of the papers that match a filter, with their labels."""

import json
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import BaseModel, Field

from tagwright.reviews.naming.facets import label_key
from tagwright.reviews.views.tallies import MACHINE, Source
from tagwright.store import reviews
from tagwright.store.database import Database
from tagwright_connector.tags import Status
from tagwright_core.names import fold

PAGE_SIZE = 50
_WITHHELD = "id IN (SELECT paper_id FROM blind_papers WHERE verdicts_while_blind IS NULL)"
_QUEUED = "id IN (SELECT paper_id FROM jobs)"
_HELD = "id IN (SELECT paper_id FROM held_papers)"
_STATES = {
    "": "1",
    "waiting": "status = 'waiting'",
    "checked": "status = 'checked'",
    "attention": "status = 'attention'",
    "queued": _QUEUED,
    "held": _HELD,
    "blind": _WITHHELD,
}
_ORDERS = {"entered": "id", "newest": "id DESC", "title": "title COLLATE NOCASE, id"}


class Filter(BaseModel):
    search: str = Field("", max_length=500)
    state: Literal["", "waiting", "checked", "attention", "queued", "held", "blind"] = ""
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
    blind: bool
    queued: bool
    held: bool
    labels: dict[str, list[tuple[str, Source]]] = field(default_factory=dict)


@dataclass(frozen=True)
class Table:
    rows: list[TableRow]
    matches: int
    page: int
    pages: int


def paper_table(db: Database, review_id: int, wanted: Filter) -> Table:
    condition, values = _condition(db, review_id, wanted)
    sql = f"SELECT json_group_array(id) FROM papers WHERE {condition}"
    matching = db.execute(sql, *values).fetchone()[0]
    matches = len(json.loads(matching))
    pages = max(1, -(-matches // PAGE_SIZE))
    page = min(wanted.page, pages)
    found = db.execute(
        f"""SELECT id, key, title, status, {_WITHHELD}, {_QUEUED}, {_HELD} FROM papers WHERE id IN (
                SELECT id FROM papers WHERE id IN (SELECT value FROM json_each(?))
                ORDER BY {_ORDERS[wanted.order]} LIMIT ? OFFSET ?
            ) ORDER BY {_ORDERS[wanted.order]}""",
        matching,
        PAGE_SIZE,
        (page - 1) * PAGE_SIZE,
    )
    rows = {row["id"]: TableRow(*row) for row in found}
    for paper_id, facet, name, source in db.execute(
        f"""SELECT paper_id, facet, name, source FROM tallied_labels WHERE paper_id IN ({", ".join("?" * len(rows))})
            ORDER BY source != 'person', label""",
        *rows,
    ):
        rows[paper_id].labels.setdefault(facet, []).append((name, source))
    return Table(list(rows.values()), matches, page, pages)


def _condition(db: Database, review_id: int, wanted: Filter) -> tuple[str, list[Any]]:
    parts = ["review_id = ? AND present", _STATES[wanted.state]]
    values: list[Any] = [review_id]
    for word in wanted.search.split()[:20]:
        # SQLite folds the case of ASCII letters only; `title_key` is folded throughout, but holds no punctuation.
        parts.append("(instr(lower(title || ' ' || key || ' ' || doi), lower(?)) OR instr(title_key, ?))")
        values += [word, fold(word)]
    tagged = "id IN (SELECT paper_id FROM tallied_labels WHERE review_id = ? AND {})"
    source = {"": "1", "people": "source = 'person'", "machine": "source != 'inherited'"}[wanted.by]
    review, asked = reviews.get(db, review_id), (each.partition(":") for each in wanted.label)
    labels = [(facet, label_key(db, review, facet)(name)) for facet, _, name in asked]
    for label in labels:
        parts.append(tagged.format(f"facet = ? AND label = ? AND {source}"))
        values += [review_id, *label]
    if wanted.by == "machine":
        either = [tagged.format(f"facet = ? AND label = ? AND source IN {MACHINE}")] * len(labels)
        parts.append(f"({' OR '.join(either) or tagged.format(f'source IN {MACHINE}')})")
        values += [value for label in labels for value in (review_id, *label)] or [review_id]
    elif wanted.by and not labels:
        parts.append(tagged.format(source))
        values.append(review_id)
    return " AND ".join(parts), values
