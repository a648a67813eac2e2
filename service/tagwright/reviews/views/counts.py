"""How many papers have each label, and each pair of labels. People's labels are never added to a machine's."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from tagwright.domain.field_state import field_states
from tagwright.domain.review import Review
from tagwright.reviews.naming.facets import Facet, facets, label_key
from tagwright.reviews.naming.spellings import spellings
from tagwright.store import states, tallies
from tagwright.store.database import Database
from tagwright_core.names import fold
from tagwright_core.scheme import NONE_APPLIES

_MOST_OPEN_LABELS = 30


@dataclass
class LabelCount:
    name: str
    people: int = 0
    machine: int = 0  # suggested, or accepted in bulk without checking
    inherited: int = 0


@dataclass(frozen=True)
class Distribution:
    facet: str
    none_name: str  # how "(none)" is shown
    applies_when: str
    labels: list[LabelCount]
    left_out: int  # the rarer labels of an open vocabulary
    unused: int  # the labels of a tree that no paper has, which are left out too


@dataclass(frozen=True)
class CrossTable:
    rows: Distribution
    columns: Distribution
    # Both by the names of the two labels. A pair is the machine's if either label is.
    people: Counter[tuple[str, str]] = field(default_factory=Counter)
    machine: Counter[tuple[str, str]] = field(default_factory=Counter)


def distribution(db: Database, review: Review, facet: str) -> Distribution:
    """A closed field's labels in the scheme's order; an open field's by how common they are."""
    found = facets(review.scheme)[facet]
    column = found.column
    rows = tallies.label_counts(db, review.id, facet, -1 if column.closed else _MOST_OPEN_LABELS)
    counts = {fold(label.name): LabelCount(label.name) for label in column.labels if column.closed}
    counts |= {row["label"]: LabelCount(*row[1:5]) for row in rows}
    unused = {fold(label.name) for label in column.labels if label.node} - {row["label"] for row in rows}
    labels = [count for key, count in counts.items() if key not in unused]
    labels.sort(key=lambda count: count.name == NONE_APPLIES)
    if not column.closed:
        synonyms = found.synonyms(db, review)
        spelt = {synonyms.key(written): name for written, name in spellings(db, review, found).items()}
        for count in labels:
            count.name = spelt.get(synonyms.key(count.name)) or synonyms.preferred(count.name) or count.name
    left_out = rows[0]["kinds"] - len(rows) if rows else 0
    return Distribution(
        facet, found.field.type.none_name, str(found.field.applies_when or ""), labels, left_out, len(unused)
    )


def papers_by_label(db: Database, review: Review, facet: str, by: str) -> Callable[[str], int]:
    """Gives the number of papers that have a label from "people" or from a "machine", as a filter finds them."""
    key, papers = (
        label_key(db, review, facet),
        {row["label"]: row[by] for row in tallies.label_counts(db, review.id, facet)},
    )
    return lambda name: papers.get(key(name), 0)


def recurring(db: Database, review: Review, facet: str) -> Distribution:
    """The distribution without the texts that only one paper has, since most texts are a paper's own."""
    found = distribution(db, review, facet)
    if not facets(review.scheme)[facet].column.type.extracted:
        return found
    kept = [each for each in found.labels if each.people + each.machine > 1 or each.name == NONE_APPLIES]
    return replace(found, labels=kept, left_out=found.left_out + len(found.labels) - len(kept))


def crossable(review: Review) -> list[str]:
    """The facets that the evidence map offers: labels first, then texts, and no numbers."""
    found = [each for each in facets(review.scheme).values() if not each.column.type.numeric]
    return [each.name for each in sorted(found, key=lambda each: each.column.type.extracted)]


def cross_table(db: Database, review: Review, row_facet: str, column_facet: str) -> CrossTable:
    table = CrossTable(recurring(db, review, row_facet), recurring(db, review, column_facet))
    across = _papers(db, review, table.columns)
    for row, (row_people, row_all) in _papers(db, review, table.rows).items():
        for column, (column_people, column_all) in across.items():
            table.people[row, column] = len(row_people & column_people)
            table.machine[row, column] = len(row_all & column_all) - table.people[row, column]
    return table


def _papers(db: Database, review: Review, side: Distribution) -> dict[str, tuple[set[int], set[int]]]:
    """For each label, the papers that have it from people, and from people or a machine.

    Intersecting these is several times quicker than a join.
    """
    found, key = {}, label_key(db, review, side.facet)
    for label in side.labels:
        people, machine = tallies.papers_with(db, review.id, side.facet, key(label.name))
        found[label.name] = people, people | machine
    return found


def awaiting_lead(db: Database, review: Review) -> int:
    """The number of papers with a value that only a second coder has given, and that the counts leave out."""
    papers = states.with_several_coders(db, review)
    return sum(any(each.awaits_lead for each in field_states(paper)) for paper in papers)


def label_names(db: Database, review: Review, facet: Facet) -> list[str]:
    """What a filter offers."""
    if facet.column.closed:
        return [*(label.name for label in facet.column.labels), NONE_APPLIES]
    if facet.column.type.numeric:
        return [] if facet.field.type.has_rows else [NONE_APPLIES]
    return [count.name for count in recurring(db, review, facet.name).labels]
