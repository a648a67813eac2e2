"""What people have ruled about open values. No verdict or tag changes with it."""

from collections import defaultdict
from functools import lru_cache

from tagwright.domain.review import Review
from tagwright.domain.vocabulary import Vocabulary, column_key
from tagwright.store.database import Database
from tagwright_core.scheme import Field
from tagwright_core.synonyms import Ruling


def append(db: Database, review_id: int, field: Field, column: Field, ruling: Ruling) -> None:
    field_id, column_id = column_key(field, column)
    db.insert("synonyms", review_id=review_id, field_id=field_id, column_id=column_id, at=db.now(), **ruling._asdict())


def vocabulary(db: Database, review: Review) -> Vocabulary:
    sql = "SELECT field_id, column_id, name, other, same FROM synonyms WHERE review_id = ? ORDER BY id"
    return _vocabulary(review.scheme.version, tuple(map(tuple, db.execute(sql, review.id))))


@lru_cache(maxsize=16)
def _vocabulary(scheme_version: str, rows: tuple[tuple[str, str, str, str, bool], ...]) -> Vocabulary:
    """Builds the vocabulary. Cached by the scheme's version too, since a vocabulary remembers the scheme's names."""
    rulings = defaultdict(list)
    for field_id, column_id, name, other, same in rows:
        rulings[field_id, column_id].append(Ruling(name, other, same))
    return Vocabulary(rulings)
