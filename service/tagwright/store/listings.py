"""Lists and totals of a review's papers, from the progress that is stored with each."""

import json
from collections.abc import Sequence
from sqlite3 import Row

from tagwright.store.blind import WITHHELD
from tagwright.store.database import Database

_PRESENT = "FROM papers WHERE review_id = ? AND present"


def totals(db: Database, review_id: int) -> dict[str, int]:
    row = db.execute(
        f"""SELECT count(*) AS papers, total(status = 'waiting') AS waiting, total(checked) AS checked,
                   total(complete) AS complete, total(status = 'checked' AND NOT checked) AS in_bulk,
                   total(status = 'attention') AS attention, total(held_out) AS held_out, total(adoptable) AS adoptable,
                   (SELECT count(*) FROM papers WHERE review_id = ?1 AND NOT listed AND merged_into IS NULL AND begun)
                   AS departed,
                   (SELECT count(*) FROM papers WHERE review_id = ?1 AND exclusion != '' AND merged_into IS NULL)
                   AS excluded
            {_PRESENT.replace("?", "?1")}""",
        review_id,
    ).fetchone()
    return {name: int(total) for name, total in dict(row).items()}


def lines(db: Database, review_id: int, key: str | None = None, limit: int = -1, offset: int = 0) -> list[Row]:
    """The id, key, title and status of each paper, and whether it is begun and queued."""
    return db.execute(
        f"""SELECT id, key, title, status, begun, id IN (SELECT paper_id FROM jobs) AS queued
            {_PRESENT} AND key = coalesce(?, key) ORDER BY id LIMIT ? OFFSET ?""",
        review_id,
        key,
        limit,
        offset,
    ).fetchall()


def in_trouble(db: Database, review_id: int, most: int) -> list[int]:
    """The papers with a doubt or a failure, which a ✅ does not hide."""
    rows = db.execute(
        f"""SELECT id {_PRESENT} AND (status = 'attention' OR write_problem != ''
            OR id IN (SELECT paper_id FROM jobs WHERE error != '') OR status = 'checked'
            AND (SELECT json_extract(reading, '$.error') FROM codings WHERE codings.id = coding_id) != '')
            ORDER BY id LIMIT ?""",
        review_id,
        most,
    )
    return [row["id"] for row in rows]


def judged_on(db: Database, review_id: int, field_id: str) -> list[int]:
    """The papers that have a verdict on the field."""
    sql = f"SELECT id {_PRESENT} AND id IN (SELECT paper_id FROM verdicts WHERE field_id = ?)"
    return [row["id"] for row in db.execute(sql, review_id, field_id)]


def count_ticked(db: Database, review_id: int) -> int:
    sql = "SELECT count(*) FROM papers WHERE review_id = ? AND status = 'checked'"
    return int(db.execute(sql, review_id).fetchone()[0])


def first_waiting(db: Database, review_id: int, skip: Sequence[int], blind: bool) -> int | None:
    """The first blind paper that is left to code, or else the waiting paper that the engine is least sure of."""
    row = db.execute(
        f"""SELECT papers.id FROM papers JOIN codings ON codings.id = coding_id WHERE review_id = ? AND present
            AND status != 'checked' AND papers.id NOT IN (SELECT paper_id FROM held_papers)
            AND papers.id NOT IN (SELECT value FROM json_each(?)) AND (papers.id IN ({WITHHELD})) = ?
            ORDER BY {"" if blind else "doubt DESC, "}papers.id LIMIT 1""",
        review_id,
        json.dumps(skip),
        blind,
    ).fetchone()
    return int(row[0]) if row else None
