"""Tables that follow from the others, kept so that pages can count without loading every paper.

Triggers list the papers that have changed, whichever process changed them.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from sqlite3 import Row
from typing import Any, Literal, NamedTuple

from tagwright.store.blind import WITHHELD
from tagwright.store.database import AMONG, Database

GivenBy = Literal["person", "suggested", "unchecked", "inherited"]
"""`unchecked` was accepted in bulk, and `inherited` was on the paper before, with no verdict behind it."""
_MACHINE = "source IN ('suggested', 'unchecked')"
_STATES = {
    "": "1",
    "waiting": "status = 'waiting'",
    "checked": "checked",
    "in_bulk": "status = 'checked' AND NOT checked",
    "attention": "status = 'attention'",
    "queued": "id IN (SELECT paper_id FROM jobs)",
    "held": "id IN (SELECT paper_id FROM held_papers)",
    "blind": f"id IN ({WITHHELD})",
}
_ORDERS = {"entered": "id", "newest": "id DESC", "title": "title COLLATE NOCASE, id"}
_ROWS_A_STATEMENT = 50
_TABLES = {  # in the order of a Tally
    "tallied_labels": ("facet", "label", "name", "source"),
    "tallied_names": ("facet", "name", "standard", "proposal", "source"),
    "tallied_answers": ("field", "blind", "hits", "total", "checked_at"),
}


class Stale(NamedTuple):
    change_id: int
    paper_id: int
    review_id: int


class Tally(NamedTuple):
    """One paper's rows, or those of one of its fields."""

    labels: list[tuple[str, str, str, GivenBy]]  # facet, key and name
    names: list[tuple[str, str, str, str, GivenBy]]  # facet, name as written, standard label and proposed name
    answers: list[tuple[str, bool, int, int, float]]  # field, blind, hits, total and time


def stale(db: Database, most: int) -> list[Stale]:
    """The papers that changed last."""
    rows = db.execute(
        """SELECT untallied.id, paper_id, review_id FROM untallied JOIN papers ON papers.id = paper_id
           ORDER BY untallied.id DESC LIMIT ?""",
        most,
    )
    return [Stale(*row) for row in rows]


def behind(db: Database, review_id: int) -> int:
    """How many of the review's papers have changed since they were counted."""
    sql = "SELECT count(*) FROM untallied CROSS JOIN papers ON papers.id = paper_id WHERE review_id = ?"
    return int(db.execute(sql, review_id).fetchone()[0])


def save(db: Database, counted: Mapping[Stale, Tally]) -> None:
    """Replaces each paper's rows, unless it has changed again or another thread has counted it."""
    change_ids = json.dumps([paper.change_id for paper in counted])
    waiting = {each for (each,) in db.tuples(f"SELECT id FROM untallied WHERE id {AMONG}", change_ids)}
    papers = {(each.review_id, each.paper_id): tally for each, tally in counted.items() if each.change_id in waiting}
    paper_ids = json.dumps([paper_id for _, paper_id in papers])
    db.execute(f"DELETE FROM untallied WHERE id {AMONG}", change_ids)
    db.execute(f"DELETE FROM tallied_labels WHERE paper_id {AMONG}", paper_ids)
    db.execute(f"DELETE FROM tallied_names WHERE paper_id {AMONG}", paper_ids)
    db.execute(
        f"DELETE FROM tallied_answers WHERE review_id IN (SELECT id FROM reviews) AND paper_id {AMONG}", paper_ids
    )
    for at, (table, columns) in enumerate(_TABLES.items()):
        cells: list[Any] = []
        for ids in sorted(papers):
            for row in papers[ids][at]:
                cells += ids
                cells += row
        _insert(db, table, ("review_id", "paper_id", *columns), cells)


def _insert(db: Database, table: str, columns: Sequence[str], cells: Sequence[Any]) -> None:
    """Takes the cells row after row. Of two rows with one key, the first stays."""
    row, step = f"({', '.join('?' * len(columns))})", _ROWS_A_STATEMENT * len(columns)
    for start in range(0, len(cells), step):
        some = cells[start : start + step]
        rows = ", ".join([row] * (len(some) // len(columns)))
        db.execute(f"INSERT OR IGNORE INTO {table} ({', '.join(columns)}) VALUES {rows}", *some)


def count_again(db: Database, review_id: int, facet: str, keys: Iterable[str]) -> None:
    """Marks as changed the papers with one of these labels, and those that are waiting to be counted."""
    db.execute(
        """UPDATE papers SET present = present WHERE id IN (SELECT paper_id FROM untallied) OR id IN (
               SELECT paper_id FROM tallied_labels WHERE review_id = ? AND facet = ?
               AND label IN (SELECT value FROM json_each(?))
           )""",
        review_id,
        facet,
        json.dumps(list(keys)),
    )


def label_counts(db: Database, review_id: int, facet: str, most: int = -1) -> list[Row]:
    """The commonest labels, with their papers by who gave them. `kinds` counts the labels beyond `most` too."""
    return db.execute(
        f"""SELECT label, min(name) AS name, sum(source = 'person') AS people, sum({_MACHINE}) AS machine,
                   sum(source = 'inherited') AS inherited, count(*) OVER () AS kinds
            FROM tallied_labels WHERE review_id = ? AND facet = ? GROUP BY label
            ORDER BY count(*) DESC, label LIMIT ?""",
        review_id,
        facet,
        most,
    ).fetchall()


def papers_with(db: Database, review_id: int, facet: str, key: str) -> tuple[set[int], set[int]]:
    """The papers that have the label from people, and those that have it from a machine."""
    people, machine = db.execute(
        f"""SELECT json_group_array(paper_id) FILTER (WHERE source = 'person'),
                   json_group_array(paper_id) FILTER (WHERE {_MACHINE})
            FROM tallied_labels WHERE review_id = ? AND facet = ? AND label = ?""",
        review_id,
        facet,
        key,
    ).fetchone()
    return set(json.loads(people)), set(json.loads(machine))


def name_uses(db: Database, review_id: int, facet: str) -> list[Row]:
    """Who gave it, the name, its standard label, its proposed name, and how often that occurs."""
    return db.execute(
        """SELECT source, name, standard, proposal, count(*) FROM tallied_names WHERE review_id = ? AND facet = ?
           GROUP BY source, name, standard, proposal""",
        review_id,
        facet,
    ).fetchall()


def scored_papers(db: Database, review_id: int, field: str | None) -> list[tuple[bool, int, int]]:
    """Whether each paper was blind, its hits and its total, in the order of checking."""
    (rows,) = db.execute(
        """WITH scored AS (
               SELECT min(checked_at) AS at, paper_id, blind, sum(hits) AS hits, sum(total) AS total
               FROM tallied_answers WHERE review_id = ? AND field = coalesce(?, field) GROUP BY paper_id, blind
           )
           SELECT json_group_array(json_array(at, paper_id, blind, hits, total)) FROM scored""",
        review_id,
        field,
    ).fetchone()
    return [(blind, hits, total) for _, _, blind, hits, total in sorted(json.loads(rows))]


def matching(
    db: Database,
    review_id: int,
    state: str,
    words: Iterable[tuple[str, str]],
    labels: Sequence[tuple[str, str]],
    by: str,
) -> list[int]:
    """The papers in that state that have all the words, each given as typed and folded, and all the labels.

    `by` is empty, "people", or "machine", which asks that at least one of the labels is a machine's.
    """
    parts = ["review_id = ? AND present", _STATES[state]]
    values: list[Any] = [review_id]
    for word in words:
        # SQLite folds the case of ASCII letters only; `title_key` is folded throughout, but holds no punctuation.
        parts.append("(instr(lower(title || ' ' || key || ' ' || doi), lower(?)) OR instr(title_key, ?))")
        values += word
    tagged = "id IN (SELECT paper_id FROM tallied_labels WHERE review_id = ? AND {})"
    source = {"": "1", "people": "source = 'person'", "machine": "source != 'inherited'"}[by]
    for label in labels:
        parts.append(tagged.format(f"facet = ? AND label = ? AND {source}"))
        values += [review_id, *label]
    if by == "machine":
        either = [tagged.format(f"facet = ? AND label = ? AND {_MACHINE}")] * len(labels)
        parts.append(f"({' OR '.join(either) or tagged.format(_MACHINE)})")
        values += [value for label in labels for value in (review_id, *label)] or [review_id]
    elif by and not labels:
        parts.append(tagged.format(source))
        values.append(review_id)
    (found,) = db.execute(f"SELECT json_group_array(id) FROM papers WHERE {' AND '.join(parts)}", *values).fetchone()
    return list(json.loads(found))


def page_of(db: Database, paper_ids: Sequence[int], order: str, limit: int, offset: int) -> list[Row]:
    """The id, key, title and status of some of these papers, and whether they are in each special state."""
    flags = ", ".join(f"{_STATES[name]} AS {name}" for name in ("in_bulk", "blind", "queued", "held"))
    return db.execute(
        f"""SELECT id, key, title, status, {flags} FROM papers WHERE id IN (
                SELECT id FROM papers WHERE id IN (SELECT value FROM json_each(?))
                ORDER BY {_ORDERS[order]} LIMIT ? OFFSET ?
            ) ORDER BY {_ORDERS[order]}""",
        json.dumps(paper_ids),
        limit,
        offset,
    ).fetchall()


def labels_of(db: Database, paper_ids: Iterable[int]) -> list[Row]:
    """The paper, facet, name and giver of each of their labels, people's first."""
    return db.execute(
        """SELECT paper_id, facet, name, source FROM tallied_labels WHERE paper_id IN (SELECT value FROM json_each(?))
           ORDER BY source != 'person', label""",
        json.dumps(list(paper_ids)),
    ).fetchall()
