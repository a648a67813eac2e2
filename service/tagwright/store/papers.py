"""Papers, and what the service knows of the tags on each."""

import json
import random
from collections.abc import Collection
from typing import Any, NamedTuple

from tagwright.domain.paper import PaperRecord, TagState
from tagwright.errors import NotFound
from tagwright.store.database import Database
from tagwright_core.names import fold

_SELECT = """SELECT papers.*, blind_papers.paper_id IS NOT NULL AS blind, verdicts_while_blind,
                    coalesce(model, '') AS model, coalesce(json_extract(reading, '$.error'), '') AS read_error,
                    coalesce(jobs.error, '') AS job_error
             FROM papers LEFT JOIN codings ON codings.id = coding_id LEFT JOIN jobs ON jobs.paper_id = papers.id
             LEFT JOIN blind_papers ON blind_papers.paper_id = papers.id"""


class KnownPaper(NamedTuple):
    """What it takes to recognise a paper in a snapshot, and to tell whether it has changed."""

    id: int
    key: str
    listed: bool
    merged_into: int | None
    item_digest: str
    input_digest: str
    file_hash: str
    file_stamp: str
    has_work: bool  # someone has decided on it, or was asked to


class Inputs(NamedTuple):
    """What coding asks about a paper, several times over, without the cost of parsing its tags."""

    id: int
    key: str
    input_digest: str
    chosen_attachment: str
    coding_id: int | None
    begun: bool


def add(db: Database, review_id: int, key: str, title: str, doi: str, tags: TagState, held_out_share: float) -> int:
    """Enters a paper, and draws whether it is held out.

    Copies of one paper fall on one side, or a model would be scored on text that it has learnt from.
    """
    title_key = "".join(filter(str.isalnum, fold(title)))
    twin = db.execute(
        """SELECT held_out FROM papers WHERE review_id = ?1 AND title_key = ?2 AND title_key != ''
           UNION ALL SELECT held_out FROM papers WHERE review_id = ?1 AND doi = ?3 COLLATE NOCASE AND doi != ''""",
        review_id,
        title_key,
        doi,
    ).fetchone()
    return db.insert(
        "papers",
        review_id=review_id,
        key=key,
        title=title,
        title_key=title_key,
        doi=doi,
        held_out=twin["held_out"] if twin else random.random() < held_out_share,
        entered_at=db.now(),
        tags=tags.model_dump_json(exclude_defaults=True),
    )


def update(db: Database, paper_id: int, **columns: Any) -> None:
    db.update("papers", paper_id, **columns)


def set_listed(db: Database, paper_id: int, listed: bool) -> None:
    """Notes that its source has the paper, or no longer has."""
    db.execute("UPDATE papers SET listed = ?1, present = ?1 AND exclusion = '' WHERE id = ?2", listed, paper_id)


def excluded(db: Database, review_id: int) -> list[PaperRecord]:
    """The papers that a person has taken out of the review, whether or not its source still has them."""
    return _select(db, "review_id = ? AND exclusion != '' AND merged_into IS NULL", review_id)


def get(db: Database, paper_id: int) -> PaperRecord:
    if found := _select(db, "papers.id = ?", paper_id):
        return found[0]
    raise NotFound(f"There is no paper {paper_id}.")


def inputs(db: Database, paper_id: int) -> Inputs:
    return Inputs(*db.execute(f"SELECT {', '.join(Inputs._fields)} FROM papers WHERE id = ?", paper_id).fetchone())


def find(db: Database, review_id: int, key: str) -> PaperRecord | None:
    return next(iter(_select(db, "review_id = ? AND key = ?", review_id, key)), None)


def of_review(db: Database, review_id: int, among: Collection[int] | None = None) -> list[PaperRecord]:
    """All its papers or those with the given ids, whether or not they have left the review."""
    if among is None:
        return _select(db, "review_id = ?", review_id)
    return _select(db, "papers.id IN (SELECT value FROM json_each(?))", json.dumps(list(among)))


def duplicates(db: Database, paper_id: int) -> list[PaperRecord]:
    """The papers that were merged into this one."""
    return _select(db, "merged_into = ?", paper_id)


def known(db: Database, review_id: int) -> list[KnownPaper]:
    rows = db.execute(
        f"""SELECT {", ".join(KnownPaper._fields[:-1])},
                   begun OR id IN (SELECT paper_id FROM opinions) OR id IN (SELECT paper_id FROM assignments)
            FROM papers WHERE review_id = ? ORDER BY id""",
        review_id,
    )
    return [KnownPaper(*row) for row in rows]


def with_quotes(db: Database, review_id: int) -> set[int]:
    return {row["id"] for row in db.execute("SELECT id FROM papers WHERE review_id = ? AND quotes != '[]'", review_id)}


def tags_and_highlights(db: Database, review_id: int) -> dict[str, tuple[frozenset[str], set[str]]]:
    """By key, each present paper's tags as last seen, and the keys of the highlights that are its evidence."""
    sql = "SELECT key, coalesce(json_extract(tags, '$.seen'), '[]'), quotes FROM papers WHERE review_id = ? AND present"
    return {
        key: (frozenset(json.loads(seen)), {each["highlight"] for each in json.loads(quotes)} - {""})
        for key, seen, quotes in db.execute(sql, review_id)
    }


def last_id(db: Database) -> int:
    return int(db.execute("SELECT coalesce(max(id), 0) FROM papers").fetchone()[0])


def mark_all_changed(db: Database, review_id: int) -> None:
    """Has the next pass look at every paper, as if its item had changed."""
    db.execute("UPDATE papers SET item_digest = '' WHERE review_id = ?", review_id)


def needing_write(db: Database, review_id: int) -> list[int]:
    rows = db.execute(
        """SELECT id FROM papers WHERE review_id = ? AND listed AND needs_write AND write_not_before <= ?
           AND id NOT IN (SELECT paper_id FROM held_papers) ORDER BY id""",
        review_id,
        db.now(),
    )
    return [row["id"] for row in rows.fetchall()]


def mark_written(db: Database, paper: PaperRecord) -> None:
    """Clears `needs_write`, unless the paper has changed since this record was read."""
    sql = "UPDATE papers SET needs_write = 0, write_attempts = 0 WHERE id = ? AND needs_write = ?"
    db.execute(sql, paper.id, paper.needs_write)


def _select(db: Database, condition: str, *values: Any) -> list[PaperRecord]:
    rows = db.execute(f"{_SELECT} WHERE {condition} ORDER BY papers.id", *values)
    return [PaperRecord.model_validate(dict(zip(row.keys(), row, strict=True))) for row in rows]
