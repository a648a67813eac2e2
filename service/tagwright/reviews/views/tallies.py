"""Each paper's labels and scored answers, kept in tables from which the pages count.

Triggers list the papers that have changed, whichever process changed them.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from typing import Literal

from tagwright.domain.ledger import Ledger
from tagwright.reviews.naming.facets import Facet, facets_of, label_key
from tagwright.reviews.naming.table import Use, uses_in
from tagwright.reviews.views.curve import scored_answers
from tagwright.store import codings, reviews, verdicts
from tagwright.store.database import Database
from tagwright.sync.editing import load
from tagwright.workspace import Workspace
from tagwright_connector.tags import Value
from tagwright_core.engines.base import Row
from tagwright_core.scheme import NONE_APPLIES, Field

Source = Literal["person", "suggested", "unchecked", "inherited"]
"""`unchecked` was accepted in bulk, and `inherited` was on the paper before, with no verdict behind it."""
MACHINE = "('suggested', 'unchecked')"
_Use = tuple[Facet, Use, Source]
_Keys = Callable[[int, str], Callable[[str], str]]
_AT_ONCE = 200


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
        counted.append((change_id, paper_id, review_id, list(_uses(db, ledger)), answers))
    with db.transaction():
        # Read in here, so that no synonym is confirmed between reading and writing.
        key_of = cache(lambda review_id, facet: label_key(db, review(review_id), facet))
        for change_id, paper_id, review_id, uses, answers in counted:
            if not db.execute("DELETE FROM untallied WHERE id = ?", change_id).rowcount:
                continue  # changed again meanwhile, or counted by another thread
            db.execute("DELETE FROM tallied_labels WHERE paper_id = ?", paper_id)
            db.execute("DELETE FROM tallied_answers WHERE review_id = ? AND paper_id = ?", review_id, paper_id)
            db.execute("DELETE FROM tallied_names WHERE paper_id = ?", paper_id)
            _store(db, review_id, paper_id, uses, key_of)
            for answer in answers:
                db.execute("INSERT INTO tallied_answers VALUES (?, ?, ?, ?, ?, ?)", review_id, paper_id, *answer)
    return len(changes)


def count_all(workspace: Workspace) -> None:
    while catch_up(workspace, _AT_ONCE) == _AT_ONCE:
        pass


def behind(db: Database, review_id: int) -> int:
    sql = "SELECT count(*) FROM untallied CROSS JOIN papers ON papers.id = paper_id WHERE review_id = ?"
    return int(db.execute(sql, review_id).fetchone()[0])


def _uses(db: Database, ledger: Ledger) -> Iterator[_Use]:
    if not ledger.paper.present:
        return
    for field in ledger.fields.values():
        if field.kind == "records":
            yield from _cells(db, ledger, field)
            continue
        for value, name in ledger.labels(field).items():
            yield Facet(field, field), Use(name), _source(ledger, value)
        for name in ledger.suggestions(field).values():
            yield Facet(field, field), Use(name), "suggested"


def _source(ledger: Ledger, value: Value) -> Source:
    if not ledger.affirmed(value):
        return "inherited"
    return "unchecked" if ledger.standing[value].unchecked else "person"


def _cells(db: Database, ledger: Ledger, field: Field) -> Iterator[_Use]:
    def of_rows(rows: Iterable[Row], source: Source) -> list[_Use]:
        return [(facet, use, source) for row in rows for facet in facets_of(field) for use in uses_in(*facet, row)]

    none, judgement = Value(field.id, NONE_APPLIES), ledger.judgement(field)
    if ledger.affirmed(none):
        yield from ((facet, Use(NONE_APPLIES), _source(ledger, none)) for facet in facets_of(field))
    unchecked = any(verdict.unchecked for verdict in ledger.said(field))
    yield from of_rows(judgement.rows, "unchecked" if unchecked else "person")
    if not (judgement.settled or judgement.rows) and ledger.paper.coding_id:
        result = codings.get(db, ledger.review, ledger.paper.coding_id).coding.fields.get(field.name)
        yield from of_rows(result.rows if result else (), "suggested")


def _store(db: Database, review_id: int, paper_id: int, uses: Iterable[_Use], key_of: _Keys) -> None:
    for facet, use, source in uses:
        if use.name:
            row = paper_id, facet.name, key_of(review_id, facet.name)(use.name), review_id, use.name, source
            db.execute("INSERT OR IGNORE INTO tallied_labels VALUES (?, ?, ?, ?, ?, ?)", *row)
        if not facet.column.closed and use.name != NONE_APPLIES and source != "inherited":
            sql = "INSERT INTO tallied_names VALUES (?, ?, ?, ?, ?, ?, ?)"
            db.execute(sql, paper_id, review_id, facet.name, *use, source)
