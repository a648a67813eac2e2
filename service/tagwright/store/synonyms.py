"""What people have ruled about open values. No verdict or tag changes with it."""

from tagwright.store.database import Database
from tagwright_core.scheme import Field
from tagwright_core.synonyms import Ruling, Synonyms


def append(db: Database, review_id: int, field: Field, column: Field, ruling: Ruling, now: float) -> None:
    db.insert(
        "synonyms", review_id=review_id, field_id=field.id, column_id=_id(field, column), at=now, **ruling._asdict()
    )


def of_column(db: Database, review_id: int, field: Field, column: Field) -> Synonyms:
    """A field without columns is its own column."""
    sql = "SELECT name, other, same FROM synonyms WHERE review_id = ? AND field_id = ? AND column_id = ? ORDER BY id"
    return Synonyms(column, (Ruling(*row) for row in db.execute(sql, review_id, field.id, _id(field, column))))


def _id(field: Field, column: Field) -> str:
    return column.id if field.fields else ""
