"""What each coder holds on one field of one paper, and whether they disagree. It does no input or output."""

from collections import Counter
from collections.abc import Hashable, Iterable

from tagwright.domain.judgements import named_row
from tagwright.store.opinions import CONSENSUS, Opinion
from tagwright_core.agreement import Chosen
from tagwright_core.engines.base import Judgement, Row
from tagwright_core.names import fold
from tagwright_core.scheme import NONE_APPLIES, Field

LEAD = "(lead)"  # whoever decides in the tags, the add-on and the page
UNNAMED = "(unnamed)"


def latest(opinions: Iterable[Opinion], field: Field) -> list[Opinion]:
    """Each coder's last word."""
    own = (each for each in opinions if each.field_id == field.id and each.route != CONSENSUS)
    return list({fold(opinion.coder): opinion for opinion in own}.values())


def consensus(opinions: Iterable[Opinion], field: Field) -> Opinion | None:
    """The first one; the lead's verdicts carry whatever came after it."""
    return next((each for each in opinions if each.field_id == field.id and each.route == CONSENSUS), None)


def judgement_of(field: Field, opinion: Opinion) -> Judgement | None:
    """None if it uses a label that the scheme no longer has."""
    known = {label.id: label.name for label in field.labels}
    if field.closed and not opinion.labels.keys() <= known.keys():
        return None
    names = frozenset(known.get(label_id, name) for label_id, name in opinion.labels.items())
    return Judgement(yes=names, settled=True, rows=tuple(named_row(field, row) for row in opinion.rows))


def beside_the_tags(opinions: Iterable[Opinion], field: Field) -> list[tuple[str, Judgement]]:
    """The coders whose values did not become the paper's verdicts, and that no consensus has overridden."""
    opinions = list(opinions)
    if consensus(opinions, field):
        return []
    found = ((each.coder, judgement_of(field, each)) for each in latest(opinions, field) if not each.in_tags)
    return [(coder, judgement) for coder, judgement in found if judgement]


def disagree(field: Field, lead: Judgement, others: Iterable[Judgement]) -> bool:
    """A lead who has not settled the field disagrees only on the labels that they have judged."""
    values = {chosen(field, each) for each in others}
    if len(values) != 1:
        return bool(values)
    (value,) = values
    if lead.settled:
        return chosen(field, lead) != value
    return not chosen(field, lead) - {NONE_APPLIES} <= value or any(fold(name) in value for name in lead.no)


def chosen(field: Field, judgement: Judgement) -> Chosen:
    """The value as a set. Free text is worded differently every time, so it counts only in rows of nothing else."""
    columns = [column for column in field.fields if column.closed] or field.fields
    rows = Counter(tuple(cell(row, column) for column in columns) for row in judgement.rows)
    members: set[Hashable] = {(row, copy) for row, count in rows.items() for copy in range(count)}
    return frozenset(members.union(map(fold, judgement.yes)) or {NONE_APPLIES})


def cell(row: Row, column: Field) -> frozenset[str]:
    value = row.get(column.name) or []
    return frozenset(map(fold, [value] if isinstance(value, str) else value))
