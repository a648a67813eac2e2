"""Each paper's labels and scored answers, kept in tables from which the pages count.

Triggers list the papers that have changed, whichever process changed them.
"""

from collections.abc import Iterable, Iterator
from functools import cache, partial
from typing import Literal

from tagwright.loop.editing import load
from tagwright.loop.ledger import Ledger
from tagwright.store import codings, reviews, verdicts
from tagwright.store.database import Database
from tagwright.views.curve import scored_answers
from tagwright.workspace import Workspace
from tagwright_connector.tags import Value
from tagwright_core.engines.base import Row
from tagwright_core.engines.llm.answers import labels_of
from tagwright_core.names import fold
from tagwright_core.scheme import NONE_APPLIES, Field, Scheme

Source = Literal["person", "suggested", "unchecked", "inherited"]
"""`unchecked` was accepted in bulk, and `inherited` was on the paper before, with no verdict behind it."""
MACHINE = "('suggested', 'unchecked')"
_Label = tuple[str, str, Source]  # facet, name, source


def facets(scheme: Scheme) -> dict[str, Field]:
    """What papers can be counted by: the fields, with each column standing in for a records field."""
    return {_facet(field, column): column for field in scheme.fields for column in field.fields or [field]}


def catch_up(workspace: Workspace, most: int) -> int:
    """Counts the papers that changed last, and returns how many that was."""
    db = workspace.db
    changes = db.execute(
        """SELECT untallied.id, paper_id, review_id FROM untallied JOIN papers ON papers.id = paper_id
           ORDER BY untallied.id DESC LIMIT ?""",
        most,
    ).fetchall()
    if not changes:
        return 0
    review = cache(partial(reviews.get, db))
    counted = []
    for change_id, paper_id, review_id in changes:
        ledger = load(workspace, review(review_id), paper_id)
        answers = scored_answers(db, ledger, verdicts.of_paper(db, paper_id)) if ledger.standing else []
        counted.append((change_id, paper_id, review_id, list(_labels(db, ledger)), answers))
    with db.transaction():
        for change_id, paper_id, review_id, labels, answers in counted:
            if not db.execute("DELETE FROM untallied WHERE id = ?", change_id).rowcount:
                continue  # changed again meanwhile, or counted by another thread
            db.execute("DELETE FROM tallied_labels WHERE paper_id = ?", paper_id)
            db.execute("DELETE FROM tallied_answers WHERE review_id = ? AND paper_id = ?", review_id, paper_id)
            for facet, name, source in labels:
                row = paper_id, facet, fold(name), review_id, name, source
                db.execute("INSERT OR IGNORE INTO tallied_labels VALUES (?, ?, ?, ?, ?, ?)", *row)
            for answer in answers:
                db.execute("INSERT INTO tallied_answers VALUES (?, ?, ?, ?, ?, ?)", review_id, paper_id, *answer)
    return len(changes)


def behind(db: Database, review_id: int) -> int:
    sql = "SELECT count(*) FROM untallied CROSS JOIN papers ON papers.id = paper_id WHERE review_id = ?"
    return int(db.execute(sql, review_id).fetchone()[0])


def _labels(db: Database, ledger: Ledger) -> Iterator[_Label]:
    if not ledger.paper.present:
        return
    for field in ledger.fields.values():
        if field.kind == "records":
            yield from _cells(db, ledger, field)
            continue
        for value, name in ledger.labels(field).items():
            yield field.name, name, _source(ledger, value)
        for name in ledger.suggestions(field).values():
            yield field.name, name, "suggested"


def _source(ledger: Ledger, value: Value) -> Source:
    if not ledger.affirmed(value):
        return "inherited"
    return "unchecked" if ledger.standing[value].unchecked else "person"


def _cells(db: Database, ledger: Ledger, field: Field) -> Iterator[_Label]:
    def of_rows(rows: Iterable[Row], source: Source) -> list[_Label]:
        cells = ((column, row.get(column.name)) for row in rows for column in field.fields)
        return [(_facet(field, column), name, source) for column, cell in cells for name in labels_of(cell)]

    none, judgement = Value(field.id, NONE_APPLIES), ledger.judgement(field)
    if ledger.affirmed(none):
        yield from ((_facet(field, column), NONE_APPLIES, _source(ledger, none)) for column in field.fields)
    unchecked = any(verdict.unchecked for verdict in ledger.said(field))
    yield from of_rows(judgement.rows, "unchecked" if unchecked else "person")
    if not judgement.settled and ledger.paper.coding_id:
        result = codings.get(db, ledger.review, ledger.paper.coding_id).coding.fields.get(field.name)
        yield from of_rows(result.rows if result else (), "suggested")


def _facet(field: Field, column: Field) -> str:
    return field.name if column is field else f"{field.name} › {column.name}"
