"""What engines answered, and the text that they answered from."""

import json
import zlib
from dataclasses import replace

from pydantic import TypeAdapter
from pydantic_core import PydanticSerializationError

from tagwright.domain.codings import CodingRecord, Reading, Reason
from tagwright.domain.decoding import decode
from tagwright.domain.earlier_results import Renamer, renamers
from tagwright.domain.review import Review
from tagwright.store import blind, changes, reviews
from tagwright.store.database import Database
from tagwright_core.engines.base import Coding
from tagwright_core.engines.quick import doubt
from tagwright_core.paper import Paper, Section

_CODING = TypeAdapter(Coding)


def add(
    db: Database, review: Review, coding: Coding, text: Paper, reading: Reading, reason: Reason, basis: str, now: float
) -> int:
    _keep_text(db, text)
    paper_id = int(coding.paper_id)
    return db.insert(
        "codings",
        paper_id=paper_id,
        replaces=db.execute("SELECT coding_id FROM papers WHERE id = ?", paper_id).fetchone()[0],
        scheme_version=review.scheme.version,
        reason=reason,
        basis=basis,
        model=coding.model,
        doubt=doubt(coding),
        text_version=text.text_version,
        reading=reading.model_dump_json(),
        body=_body(coding),
        created_at=now,
    )


def _body(coding: Coding) -> str:
    try:
        return _CODING.dump_json(coding).decode()
    except PydanticSerializationError:  # at half of a surrogate pair, which only an escape can store
        return json.dumps(_CODING.dump_python(coding, mode="json"))


def keep_uncoded(db: Database, text: Paper) -> None:
    """Keeps the text of a paper that could not be coded, since a person may label it all the same."""
    _keep_text(db, text)
    db.execute("INSERT OR REPLACE INTO uncoded_texts VALUES (?, ?)", int(text.id), text.text_version)


def _keep_text(db: Database, text: Paper) -> None:
    """So that a checked paper still teaches after its file has gone."""
    if db.execute("SELECT 1 FROM texts WHERE version = ?", text.text_version).fetchone():
        return
    sections = [[section.heading, section.text, section.appendix] for section in text.sections]
    body = zlib.compress(json.dumps([text.title, text.abstract, sections, text.source]).encode())
    db.execute("INSERT OR IGNORE INTO texts VALUES (?, ?)", text.text_version, body)


def get(db: Database, review: Review, coding_id: int) -> CodingRecord:
    """With fields and labels under the names that they have in the review's present scheme.

    A blind paper's coding is empty until a person has coded it.
    """
    row = db.execute("SELECT * FROM codings WHERE id = ?", coding_id).fetchone()
    coding = decode(row["body"], Coding)
    if blind.withheld(db, row["paper_id"]):
        coding = Coding(coding.paper_id, coding.model, {})
    elif row["scheme_version"] != review.scheme.version:
        fields = {
            each.now.name: each.renamed(coding.fields[each.then.name])
            for each in renamers_for(db, review, coding_id, row["scheme_version"]).values()
            if each.then.name in coding.fields
        }
        coding = replace(coding, fields=fields)
    reading = Reading.model_validate_json(row["reading"])
    about = {column: row[column] for column in ("id", "replaces", "reason", "basis", "text_version")}
    return CodingRecord(**about, reading=reading, coding=coding, created_at=row["created_at"])


def renamers_for(db: Database, review: Review, coding_id: int, version: str) -> dict[str, Renamer]:
    """By field id, what reads a coding that was made under that version of the scheme."""
    later = tuple(change for change in changes.of_review(db, review.id) if coding_id <= change.last_coding)
    return renamers(reviews.scheme_at(db, review.id, version), review.scheme, version, later)


def reading(db: Database, coding_id: int) -> Reading:
    return Reading.model_validate_json(db.execute("SELECT reading FROM codings WHERE id = ?", coding_id).fetchone()[0])


def scheme_version(db: Database, coding_id: int) -> str:
    return str(db.execute("SELECT scheme_version FROM codings WHERE id = ?", coding_id).fetchone()[0])


def text(db: Database, paper_id: int) -> Paper | None:
    """The text of the paper's present coding, or else of the last one that failed. It has no word boxes."""
    row = db.execute(
        """SELECT texts.body FROM papers LEFT JOIN codings ON codings.id = papers.coding_id
           LEFT JOIN uncoded_texts ON uncoded_texts.paper_id = papers.id
           JOIN texts ON texts.version = coalesce(codings.text_version, uncoded_texts.text_version)
           WHERE papers.id = ?""",
        paper_id,
    ).fetchone()
    if row is None:
        return None
    title, abstract, sections, source = json.loads(zlib.decompress(row["body"]))
    return Paper(str(paper_id), title, abstract, tuple(Section(*section) for section in sections), source)


def is_out_of_date(db: Database, review_id: int, coding_id: int | None) -> bool:
    """Whether the scheme has changed, or a person has decided something to learn from, since the coding was made.

    Goes by time, since working out what an engine would learn from takes seconds in a big review.
    """
    row = db.execute(
        """SELECT created_at < (
               SELECT at FROM verdicts CROSS JOIN papers ON papers.id = verdicts.paper_id
               WHERE review_id = ?1 AND NOT unchecked AND NOT held_out ORDER BY verdicts.id DESC LIMIT 1
           ) OR scheme_version != (SELECT scheme_version FROM reviews WHERE id = ?1) FROM codings WHERE id = ?2""",
        review_id,
        coding_id,
    ).fetchone()
    return bool(row and row[0])


def latest_model(db: Database, review_id: int) -> str:
    sql = "SELECT model FROM codings WHERE id = (SELECT max(coding_id) FROM papers WHERE review_id = ?)"
    return str(row[0]) if (row := db.execute(sql, review_id).fetchone()) else ""


def models_used(db: Database, review_id: int) -> list[tuple[str, int, float, float]]:
    """Each model, the number of the review's papers that it coded, and when it first and last did."""
    return db.execute(
        """SELECT model, count(DISTINCT paper_id), min(created_at), max(created_at)
           FROM codings JOIN papers ON papers.id = paper_id WHERE review_id = ? AND present
           GROUP BY model ORDER BY min(codings.id)""",
        review_id,
    ).fetchall()


def papers_by_text(db: Database, review_id: int) -> dict[str, int]:
    """Every text that the review's present papers have had, with its paper's id."""
    rows = db.execute(
        """SELECT text_version, paper_id FROM papers JOIN (
               SELECT text_version, paper_id FROM codings UNION SELECT text_version, paper_id FROM uncoded_texts
           ) ON papers.id = paper_id WHERE review_id = ? AND present""",
        review_id,
    )
    return {row["text_version"]: row["paper_id"] for row in rows}


def count_abstract_only(db: Database, review_id: int) -> int:
    sql = """SELECT count(*) FROM papers JOIN codings ON codings.id = coding_id
             WHERE review_id = ? AND present AND json_extract(reading, '$.source') = 'abstract'"""
    return int(db.execute(sql, review_id).fetchone()[0])
