"""The text of a screening review's records, and the files that they came in."""

import json
from collections.abc import Collection, Iterator
from sqlite3 import Row

from tagwright.store.database import Database
from tagwright_core.search_results.record import Record

_FROM = "FROM records JOIN papers ON papers.id = paper_id"
_SELECT = f"SELECT paper_id, source, details, abstract {_FROM}"


def add(
    db: Database, review_id: int, paper_id: int, record: Record, search_id: int | None = None, identity: str = ""
) -> None:
    db.insert("records", paper_id=paper_id, search_id=search_id, identity=identity, **_columns(record))
    db.insert("standings", paper_id=paper_id, review_id=review_id)
    _count_change(db, review_id)


def replace(db: Database, review_id: int, paper_id: int, record: Record) -> None:
    if get(db, paper_id) != record:
        db.update("records", paper_id, **_columns(record))
        _count_change(db, review_id)


def get(db: Database, paper_id: int) -> Record:
    return _record(db.execute(f"{_SELECT} WHERE paper_id = ?", paper_id).fetchone())


def of_review(db: Database, review_id: int, among: Collection[int] | None = None) -> Iterator[tuple[int, Record]]:
    """By id, in the order of entry: all the records that it ever had, or those with the given ids."""
    if among is None:
        rows = db.execute(f"{_SELECT} WHERE review_id = ? ORDER BY paper_id", review_id)
    else:
        sql = f"{_SELECT} WHERE paper_id IN (SELECT value FROM json_each(?)) ORDER BY paper_id"
        rows = db.execute(sql, json.dumps(list(among)))
    return ((row["paper_id"], _record(row)) for row in rows)


def texts(db: Database, review_id: int) -> list[Row]:
    """The id, title and abstract of each, in the order of entry."""
    sql = f"SELECT paper_id, title, abstract {_FROM} WHERE review_id = ? ORDER BY paper_id"
    return db.execute(sql, review_id).fetchall()


def identities(db: Database, review_id: int) -> list[Row]:
    """The id, source and identity of each imported record, and whether it is listed and has an abstract."""
    sql = f"""SELECT paper_id, source, identity, listed, abstract != '' AS has_abstract {_FROM}
              WHERE review_id = ? ORDER BY paper_id"""
    return db.execute(sql, review_id).fetchall()


def add_search(db: Database, review_id: int, file: str, records: int) -> int:
    return db.insert("searches", review_id=review_id, file=file, records=records, at=db.now())


def move_to_search(db: Database, paper_id: int, search_id: int) -> None:
    db.update("records", paper_id, search_id=search_id)


def searches(db: Database, review_id: int) -> list[Row]:
    """Each file that brought records, oldest first, with their number (`added`)."""
    return db.execute(
        """SELECT searches.id, file, records, at, count(*) AS added
           FROM searches JOIN records ON search_id = searches.id JOIN standings USING (paper_id)
           WHERE searches.review_id = ? AND gone = '' GROUP BY searches.id""",
        review_id,
    ).fetchall()


def of_search(db: Database, search_id: int) -> list[int]:
    return [row[0] for row in db.execute("SELECT paper_id FROM records WHERE search_id = ?", search_id)]


def by_source(db: Database, review_id: int) -> dict[str, int]:
    """How many of the records that are counted came from each source. A file that names none stands for its own."""
    rows = db.execute(
        """SELECT iif(source = '', file, source) AS name, count(*) FROM standings JOIN records USING (paper_id)
           LEFT JOIN searches ON searches.id = search_id WHERE standings.review_id = ? AND state != 'left'
           GROUP BY name COLLATE NOCASE ORDER BY count(*) DESC, name""",
        review_id,
    )
    return dict(rows.fetchall())


def _count_change(db: Database, review_id: int) -> None:
    db.execute("UPDATE screenings SET records_version = records_version + 1 WHERE review_id = ?", review_id)


def _columns(record: Record) -> dict[str, str]:
    details = {name: value for name, value in vars(record).items() if value and name not in ("source", "abstract")}
    return {"source": record.source, "abstract": record.abstract, "details": json.dumps(details)}


def _record(row: Row) -> Record:
    details = json.loads(row["details"])
    details |= {name: tuple(details.get(name, ())) for name in ("authors", "keywords")}
    return Record(**{"title": ""} | details, source=row["source"], abstract=row["abstract"])
