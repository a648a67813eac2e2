"""The closed cells of a row that is known only by its name."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from tagwright_core.engines.base import Row
from tagwright_core.engines.llm.answers import labels_of
from tagwright_core.engines.quick.mentions import name_key
from tagwright_core.scheme import Field, Label
from tagwright_core.trees import levels_at, with_levels

_TRUSTED = 0.75  # how often a name must predict a column, or else the paper's likeliest kind of row fills it
_PRIOR_HITS = 3  # right guesses that every column starts with
_IMPLIED_VOTE = 0.5  # so one checked row overrules the scheme


class RowCells:
    def __init__(self, field: Field, listed: Iterable[Label], papers: Iterable[Iterable[tuple[str, Row]]]) -> None:
        """`papers` has each checked paper's rows, with the keys of their names."""
        self._field = field
        self._columns = [column for column in field.fields if column.type.one_value]
        self._votes: dict[tuple[str, str], dict[str, float]] = defaultdict(lambda: defaultdict(float))
        for label in listed:
            for name in (label.name, *label.formerly):
                self._vote(name_key(name), self._implied(label), _IMPLIED_VOTE)
        tried: Counter[str] = Counter()
        right: Counter[str] = Counter()
        for rows in map(list, papers):
            # Each paper is predicted from those before it.
            for key, row in rows:
                for name, usual in self._usual(key).items():
                    tried[name] += bool(row.get(name))
                    right[name] += usual == row.get(name)
            for key, row in rows:
                self._vote(key, row, 1)
        # A standard label and its levels belong to one row, so another row of the paper says nothing about them.
        self._of_the_name = {
            each.name for each in self._columns if each.holds or each.tree or each in field.level_columns
        }
        self._untrusted = {
            name
            for name in tried.keys() - self._of_the_name
            if right[name] + _PRIOR_HITS < _TRUSTED * (tried[name] + _PRIOR_HITS)
        }

    def row(self, key: str, likeliest: Row) -> Row:
        row: Row = dict.fromkeys(column.name for column in self._field.fields)
        row |= {name: cell for name, cell in likeliest.items() if name not in self._of_the_name}
        row |= {name: cell for name, cell in self._usual(key).items() if name not in self._untrusted or not row[name]}
        return with_levels(self._field, row)

    def _usual(self, key: str) -> dict[str, str]:
        votes = ((column.name, self._votes.get((key, column.name))) for column in self._columns)
        return {name: max(counts, key=counts.__getitem__) for name, counts in votes if counts}

    def _vote(self, key: str, row: Row, weight: float) -> None:
        for column in self._columns:
            for name in filter(column.label, labels_of(row.get(column.name))):
                self._votes[key, column.name][name] += weight

    def _implied(self, label: Label) -> Row:
        row: Row = {**levels_at(self._field, label.implies)}
        return row | {
            column.name: found.name
            for each in label.implies
            for column in self._columns
            if (found := column.label(each))
        }
