"""When two values count as the same, given the synonyms that a review's people have confirmed."""

from collections.abc import Hashable, Mapping, Sequence
from functools import partial

from tagwright_core.engines.base import Judgement
from tagwright_core.names import fold
from tagwright_core.scheme import Field
from tagwright_core.synonyms import Ruling, Synonyms


def column_key(field: Field, column: Field) -> tuple[str, str]:
    """The ids under which synonyms are stored. A field without columns is its own column."""
    return field.id, column.id if field.fields else ""


class Vocabulary:
    def __init__(self, rulings: Mapping[tuple[str, str], Sequence[Ruling]]) -> None:
        self._rulings = rulings
        self._synonyms: dict[tuple[str, str], Synonyms] = {}

    def synonyms(self, field: Field, column: Field) -> Synonyms:
        if (key := column_key(field, column)) not in self._synonyms:
            self._synonyms[key] = Synonyms(column, self._rulings.get(key, ()))
        return self._synonyms[key]

    def key(self, field: Field, column: Field, name: str) -> str:
        """What the name is compared and counted by."""
        return fold(name) if column.closed else self.synonyms(field, column).key(name)

    def name(self, field: Field, column: Field, name: str) -> str:
        """The name that a person or the scheme prefers for it."""
        return name if column.closed else self.synonyms(field, column).preferred(name) or name

    def members(self, field: Field, judgement: Judgement) -> frozenset[Hashable]:
        """The value as a set. Two values are the same if their sets are."""
        return field.type.members(field, judgement.yes, judgement.rows, partial(self.key, field))
