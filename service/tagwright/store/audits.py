"""Audits, and the suggestions that each has drawn."""

from collections.abc import Iterable, Sequence
from typing import Any

from tagwright.domain.audits import Audit, Draw, Terms
from tagwright.domain.verdicts import AUDIT
from tagwright.store.database import Database
from tagwright_connector.tags import Value
from tagwright_core.audit import Answer


def add(db: Database, review_id: int, terms: Terms, draws: Iterable[Draw]) -> None:
    last = {
        f"last_{name}": db.execute(f"SELECT coalesce(max(id), 0) FROM {name}s").fetchone()[0]
        for name in ("verdict", "opinion")
    }
    audit_id = db.insert("audits", review_id=review_id, terms=terms.model_dump_json(), started_at=db.now(), **last)
    for position, draw in enumerate(draws):
        about = {name: getattr(draw, name) for name in ("paper_id", "coding_id", "label", "score")}
        db.insert("audit_draws", audit_id=audit_id, position=position, **about, **draw.value._asdict())


def of_review(db: Database, review_id: int) -> list[Audit]:
    """Oldest first. Only the last can be open."""
    sql = "SELECT id, review_id, terms, outcome, void, started_at, ended_at FROM audits WHERE review_id = ? ORDER BY id"
    rows = db.execute(sql, review_id)
    return [Audit(**{**row, "terms": Terms.model_validate_json(row["terms"])}) for row in rows]


def update(db: Database, audit_id: int, **columns: Any) -> None:
    db.update("audits", audit_id, **columns)


def draws(db: Database, audit_id: int) -> list[Draw]:
    """In the order drawn."""
    rows = db.execute(
        """SELECT paper_id, coding_id, field_id, label_id, label, score, answer FROM audit_draws
           WHERE audit_id = ? ORDER BY position""",
        audit_id,
    )
    return [Draw(paper, coding, Value(field, label), *rest) for paper, coding, field, label, *rest in rows]


def keep_answers(db: Database, audit_id: int, answers: Sequence[Answer]) -> None:
    for position, answer in enumerate(answers):
        db.execute("UPDATE audit_draws SET answer = ? WHERE audit_id = ? AND position = ?", answer, audit_id, position)


def changed_papers(db: Database, audit_id: int) -> set[int]:
    """Those of its papers that have been decided on, coded again or removed since the draw."""
    rows = db.execute(
        """SELECT paper_id FROM verdicts WHERE id > (SELECT last_verdict FROM audits WHERE id = ?1)
           UNION SELECT paper_id FROM opinions WHERE id > (SELECT last_opinion FROM audits WHERE id = ?1)
           UNION SELECT paper_id FROM audit_draws JOIN papers ON papers.id = paper_id WHERE audit_id = ?1
           AND (NOT present OR status = 'attention' OR papers.coding_id IS NOT audit_draws.coding_id)""",
        audit_id,
    )
    return {paper_id for (paper_id,) in rows}


def is_frozen(db: Database, paper_id: int) -> bool:
    """Whether the paper keeps its suggestions, because an audit under way is about just those."""
    sql = """SELECT 1 FROM audit_draws JOIN audits ON audits.id = audit_id
             WHERE paper_id = ? AND outcome = 'open' AND void = ''"""
    return db.execute(sql, paper_id).fetchone() is not None


def papers_accepted_on(db: Database, review_id: int) -> list[int]:
    """The papers on which any audit has accepted something."""
    sql = """SELECT DISTINCT paper_id FROM verdicts JOIN papers ON papers.id = paper_id
             WHERE review_id = ? AND route LIKE ?"""
    return [paper_id for (paper_id,) in db.execute(sql, review_id, f"{AUDIT}%")]
