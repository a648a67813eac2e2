"""Where each record of a screening review stands, the order of the decisions, and the ranking of the rest.

Long lists come as one JSON array, since fetching them row by row is slow while another thread is computing.
"""

import json
from collections import Counter
from collections.abc import Sequence
from sqlite3 import Row
from typing import Any, NamedTuple

from tagwright.domain.screening import Outcome, Standing
from tagwright.store.database import Database

_FREE = "paper_id NOT IN (SELECT paper_id FROM held_papers)"


class Decided(NamedTuple):
    turn: int
    paper_id: int
    state: Outcome
    drawn: bool
    in_bulk: bool


def of_screening(db: Database, review_id: int) -> Row:
    """Its row, without the ranking."""
    sql = "SELECT records_version, compared_version, ranking_basis, boxes FROM screenings WHERE review_id = ?"
    row: Row = db.execute(sql, review_id).fetchone()
    return row


def update_screening(db: Database, review_id: int, **columns: Any) -> None:
    db.update("screenings", review_id, **columns)


def save(db: Database, review_id: int, paper_id: int, now: Standing) -> None:
    """A drawn record keeps its turn through deferral, undo and a change of mind: it was drawn then, whatever it is.

    Any other that is unscreened again was missing from the ranking meanwhile, and so counts as a new arrival.
    """
    before = get(db, paper_id)
    columns: dict[str, Any] = {"outcome": now.outcome, "reason": now.reason, "in_bulk": now.in_bulk}
    if now.outcome == "unscreened":
        if before["outcome"] != "unscreened" and not before["drawn"]:
            columns |= {"turn": None, "ranked_after": None}
    elif before["turn"] is None and now.outcome not in ("duplicate", "removed"):
        columns["turn"] = last_turn(db, review_id) + 1
        columns["drawn"] = before["offered"] and not (now.in_bulk or now.made_elsewhere)
    db.update("standings", paper_id, **columns)


def get(db: Database, paper_id: int) -> Row:
    row: Row = db.execute("SELECT * FROM standings WHERE paper_id = ?", paper_id).fetchone()
    return row


def update(db: Database, paper_id: int, **columns: Any) -> None:
    db.update("standings", paper_id, **columns)


def last_turn(db: Database, review_id: int) -> int:
    sql = "SELECT coalesce(max(turn), 0) FROM standings WHERE review_id = ? AND turn IS NOT NULL"
    return int(db.execute(sql, review_id).fetchone()[0])


def first_verdict(db: Database, review_id: int) -> int | None:
    """The id of the first verdict on any record that has had its turn."""
    sql = """SELECT min(verdicts.id) FROM standings JOIN verdicts USING (paper_id)
             WHERE review_id = ? AND turn IS NOT NULL"""
    first: int | None = db.execute(sql, review_id).fetchone()[0]
    return first


def counts(db: Database, review_id: int) -> Counter[Outcome]:
    sql = "SELECT state, count(*) FROM standings WHERE review_id = ? GROUP BY state"
    return Counter(dict(db.execute(sql, review_id).fetchall()))


def reasons(db: Database, review_id: int, state: Outcome) -> dict[str, int]:
    sql = """SELECT min(reason), count(*) FROM standings WHERE review_id = ? AND state = ?
             GROUP BY reason COLLATE NOCASE ORDER BY count(*) DESC, reason"""
    return dict(db.execute(sql, review_id, state).fetchall())


def models_seen(db: Database, review_id: int) -> dict[str, int]:
    """For each language model, the records that were decided with its view beside them."""
    sql = """SELECT model_seen, count(*) FROM standings WHERE review_id = ? AND model_seen != ''
             AND state IN ('included', 'excluded') GROUP BY model_seen"""
    return dict(db.execute(sql, review_id).fetchall())


def decided(db: Database, review_id: int) -> list[Decided]:
    """Every record that has had its turn, in that order."""
    sql = f"""SELECT json_group_array(json_array({", ".join(Decided._fields)})) FROM standings
              WHERE review_id = ? AND turn IS NOT NULL"""
    return sorted(map(Decided._make, _array(db, sql, review_id)))


def ids(db: Database, review_id: int, *states: Outcome) -> list[int]:
    sql = f"""SELECT json_group_array(paper_id) FROM standings
              WHERE review_id = ? AND state IN ({", ".join("?" * len(states))})"""
    return sorted(_array(db, sql, review_id, *states))


def included_keys(db: Database, review_id: int) -> dict[str, int]:
    """The ids of the included records, by their keys."""
    sql = """SELECT key, id FROM standings JOIN papers ON papers.id = paper_id
             WHERE standings.review_id = ? AND state = 'included' ORDER BY id"""
    return dict(db.execute(sql, review_id).fetchall())


def counts_by_arrival(db: Database, review_id: int) -> list[tuple[Outcome, int | None, int]]:
    """For each state, how many of its records entered the ranking after each turn."""
    sql = "SELECT state, ranked_after, count(*) FROM standings WHERE review_id = ? GROUP BY state, ranked_after"
    return db.execute(sql, review_id).fetchall()


def inclusions(db: Database, review_id: int) -> list[int]:
    """The turns of those that were not made in bulk."""
    sql = "SELECT json_group_array(turn) FROM standings WHERE review_id = ? AND state = 'included' AND NOT in_bulk"
    return sorted(_array(db, sql, review_id))


def drawn_exclusions(db: Database, review_id: int, since: float) -> list[int]:
    """The turns, after that one, at which a record that was in the ranking by then came up and was excluded."""
    sql = """SELECT json_group_array(turn) FROM standings
             WHERE review_id = ?1 AND state = 'excluded' AND drawn AND ranked_after <= ?2 AND turn > ?2"""
    return sorted(_array(db, sql, review_id, since))


def not_yet_ranked(db: Database, review_id: int) -> list[int]:
    sql = """SELECT json_group_array(paper_id) FROM standings
             WHERE review_id = ? AND state = 'unscreened' AND ranked_after IS NULL"""
    return _array(db, sql, review_id)


def save_ranking(db: Database, review_id: int, likeliest: Sequence[int], basis: str, arrived: Sequence[int]) -> None:
    """`arrived` are the records that no ranking had held before this one."""
    with db.transaction():
        update_screening(db, review_id, ranking=json.dumps(likeliest), ranking_basis=basis)
        sql = "UPDATE standings SET ranked_after = ? WHERE paper_id IN (SELECT value FROM json_each(?))"
        db.execute(sql, last_turn(db, review_id), json.dumps(arrived))


def likeliest(db: Database, review_id: int, most: int) -> list[int]:
    """The first records of the stored ranking that are still unscreened."""
    rows = db.execute(
        f"""SELECT paper_id FROM json_each((SELECT ranking FROM screenings WHERE review_id = ?)) AS place
            CROSS JOIN standings ON paper_id = place.value WHERE state = 'unscreened' AND {_FREE}
            ORDER BY place.key LIMIT ?""",
        review_id,
        most,
    )
    return [row[0] for row in rows]


def taken_back(db: Database, review_id: int, most: int) -> list[int]:
    """Records that were drawn and decided, and are unscreened again."""
    sql = f"""SELECT paper_id FROM standings INDEXED BY standings_by_turn WHERE review_id = ? AND turn IS NOT NULL
              AND state = 'unscreened' AND {_FREE} ORDER BY turn LIMIT ?"""
    return [row[0] for row in db.execute(sql, review_id, most)]


def arrived_after(db: Database, review_id: int, turn: int, most: int) -> list[int]:
    """Unscreened records that entered the ranking after that turn."""
    sql = f"""SELECT paper_id FROM standings WHERE review_id = ? AND state = 'unscreened' AND ranked_after > ?
              AND {_FREE} LIMIT ?"""
    return [row[0] for row in db.execute(sql, review_id, turn, most)]


def up_next(db: Database, review_id: int) -> list[int]:
    """The unscreened records that are tagged in Zotero as the next to screen."""
    sql = """SELECT id FROM standings JOIN papers ON papers.id = paper_id WHERE standings.review_id = ?
             AND state = 'unscreened' AND status = 'waiting'"""
    return [row[0] for row in db.execute(sql, review_id)]


def listing(db: Database, review_id: int, state: str, words: str, limit: int, offset: int) -> list[Row]:
    """Records in that state, or in any, with the words in their title: the latest decided first."""
    return db.execute(
        """SELECT id, key, title, state, reason, count(*) OVER () AS total FROM standings
           JOIN papers ON papers.id = paper_id WHERE standings.review_id = ?1 AND state != 'left'
           AND ?2 IN ('', state) AND instr(lower(title || ' ' || key || ' ' || doi), lower(?3))
           ORDER BY turn DESC, id LIMIT ?4 OFFSET ?5""",
        review_id,
        state,
        words,
        limit,
        offset,
    ).fetchall()


def _array(db: Database, sql: str, *values: Any) -> list[Any]:
    return list(json.loads(db.execute(sql, *values).fetchone()[0]))
