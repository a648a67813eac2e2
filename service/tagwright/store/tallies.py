"""Tables that follow from the others, kept so that pages can count without loading every paper.

Triggers list the papers that have changed, whichever process changed them.
"""

import json
from collections.abc import Iterable, Sequence
from sqlite3 import Row
from typing import Any, Literal, NamedTuple

from tagwright.store.blind import WITHHELD
from tagwright.store.database import Database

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


class Stale(NamedTuple):
    change_id: int
    paper_id: int
    review_id: int


class Tally(NamedTuple):
    """One paper's rows."""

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


def save(db: Database, paper: Stale, tally: Tally) -> None:
    """Does nothing if the paper has changed again, or another thread has counted it."""
    if not db.execute("DELETE FROM untallied WHERE id = ?", paper.change_id).rowcount:
        return
    ids = paper.review_id, paper.paper_id
    db.execute("DELETE FROM tallied_labels WHERE paper_id = ?", paper.paper_id)
    db.execute("DELETE FROM tallied_names WHERE paper_id = ?", paper.paper_id)
    db.execute("DELETE FROM tallied_answers WHERE review_id = ? AND paper_id = ?", *ids)
    tables: dict[str, Sequence[tuple[Any, ...]]] = {
        "tallied_labels (review_id, paper_id, facet, label, name, source)": tally.labels,
        "tallied_names (review_id, paper_id, facet, name, standard, proposal, source)": tally.names,
        "tallied_answers (review_id, paper_id, field, blind, hits, total, checked_at)": tally.answers,
    }
    for table, rows in tables.items():
        for row in rows:
            db.execute(f"INSERT OR IGNORE INTO {table} VALUES (?, ?{', ?' * len(row)})", *ids, *row)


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
