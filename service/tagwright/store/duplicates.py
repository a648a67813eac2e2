"""Pairs of records that may be one report, until a person has said whether they are."""

from collections.abc import Iterable

from tagwright.store.database import Database
from tagwright_core.search_results.duplicates import Pair

_OPEN = """FROM likely_duplicates AS pair CROSS JOIN standings AS later ON later.paper_id = later_id
           CROSS JOIN standings AS earlier ON earlier.paper_id = earlier_id WHERE pair.review_id = ? AND NOT different
           AND later.state NOT IN ('duplicate', 'removed', 'left')
           AND earlier.state NOT IN ('duplicate', 'removed', 'left')"""
_PAIRS = f"SELECT later_id, earlier_id, why, sure {_OPEN}"


def replace(db: Database, review_id: int, pairs: Iterable[Pair]) -> None:
    """What a person has called different stays so."""
    db.execute("DELETE FROM likely_duplicates WHERE review_id = ? AND NOT different", review_id)
    for pair in pairs:
        db.execute("INSERT OR IGNORE INTO likely_duplicates VALUES (?, ?, ?, ?, ?, 0)", review_id, *pair)


def counts(db: Database, review_id: int) -> tuple[int, int, int]:
    """The records that may repeat an earlier one; those that surely do; and the included ones whose twin is too."""
    every, sure, included = db.execute(
        f"""SELECT count(DISTINCT later_id), count(DISTINCT iif(sure, later_id, NULL)),
                   count(DISTINCT iif(later.state = 'included' AND earlier.state = 'included', later_id, NULL))
            {_OPEN}""",
        review_id,
    ).fetchone()
    return every, sure, included


def open_pairs(db: Database, review_id: int, most: int = -1) -> list[Pair]:
    """Those of two included records come first, since they hold up the advice to stop; then the doubtful ones."""
    order = "later.state = 'included' AND earlier.state = 'included' DESC, sure, later_id, earlier_id"
    return [Pair(*row) for row in db.execute(f"{_PAIRS} ORDER BY {order} LIMIT ?", review_id, most)]


def of_record(db: Database, review_id: int, paper_id: int) -> list[Pair]:
    return [Pair(*row) for row in db.execute(f"{_PAIRS} AND ? IN (later_id, earlier_id)", review_id, paper_id)]


def is_open(db: Database, review_id: int, later_id: int, earlier_id: int) -> bool:
    sql = f"{_PAIRS} AND later_id = ? AND earlier_id = ?"
    return db.execute(sql, review_id, later_id, earlier_id).fetchone() is not None


def count_different(db: Database, review_id: int) -> int:
    sql = "SELECT count(*) FROM likely_duplicates WHERE review_id = ? AND different"
    return int(db.execute(sql, review_id).fetchone()[0])


def forget_different(db: Database, review_id: int) -> None:
    db.execute("UPDATE likely_duplicates SET different = 0 WHERE review_id = ?", review_id)


def set_different(db: Database, review_id: int, later_id: int, earlier_id: int) -> None:
    sql = "UPDATE likely_duplicates SET different = 1 WHERE review_id = ? AND later_id = ? AND earlier_id = ?"
    db.execute(sql, review_id, later_id, earlier_id)
