"""One open field's names as the page, the API and the command line show them, and ruling on synonyms."""

from collections import Counter
from collections.abc import Iterable, Mapping

from pydantic import BaseModel

from tagwright.domain.opinions import other_coders
from tagwright.domain.review import Review
from tagwright.reviews.naming.facets import Facet
from tagwright.reviews.naming.spellings import spellings
from tagwright.reviews.naming.table import NameTable, Use, name_table
from tagwright.store import states, synonyms, tallies
from tagwright.store.database import Database
from tagwright_core.errors import TagwrightError
from tagwright_core.names import fold, nearest, tidy
from tagwright_core.scheme import NONE_APPLIES
from tagwright_core.synonyms import Ruling, spelling_key

_MOST_CANDIDATES = 15
_NAMES_COMPARED = 2000


class Names(BaseModel):
    field: str
    people: NameTable
    machine: NameTable  # suggested, or accepted in bulk without checking
    candidates: list[tuple[str, str]]  # possible synonyms that nobody has ruled on


def table_of(
    db: Database, review: Review, facet: Facet, uses: Counter[Use], spelt: Mapping[str, str] = {}
) -> NameTable:
    proposed = next((column for column in facet.field.fields if column.only_if), facet.column)
    proposals = Facet(facet.field, proposed).synonyms(db, review)
    return name_table(*facet, uses, facet.synonyms(db, review), proposals, spelt)


def names_in(db: Database, review: Review, facet: Facet) -> Names:
    people: Counter[Use] = Counter()
    machine: Counter[Use] = Counter()
    for source, name, standard, proposal, count in tallies.name_uses(db, review.id, facet.name):
        (people if source == "person" else machine)[Use(name, standard, proposal)] += count
    spelt = spellings(db, review, facet)
    tables = [table_of(db, review, facet, uses, spelt) for uses in (people, machine)]
    known = facet.synonyms(db, review)
    distinct: dict[str, str] = {}
    for each in (each for table in tables for each in table.names):
        distinct.setdefault(known.key(each.name), each.name)
    candidates = known.candidates(list(distinct.values())[:_NAMES_COMPARED])[:_MOST_CANDIDATES]
    return Names(field=facet.path, people=tables[0], machine=tables[1], candidates=candidates)


def require_in_use(db: Database, review: Review, facet: Facet, names: Iterable[str]) -> None:
    """Refuses a name that neither a paper nor the scheme has, since that is most often a slip of the keys."""
    known = facet.synonyms(db, review)
    in_use = {row["label"]: row["name"] for row in tallies.label_counts(db, review.id, facet.name)}
    in_use |= {known.key(label.name): label.name for label in facet.column.labels}
    for name in names:
        if known.key(name) not in in_use:
            hint = f" Did you mean '{nearest(name, in_use.values())}'?" if in_use else ""
            raise TagwrightError(f"No paper has '{tidy(name)}' in {facet.name}.{hint}")


def rule(db: Database, review: Review, facet: Facet, name: str, other: str, same: bool) -> None:
    """Records that two names count as one, or that they do not."""
    ruling = Ruling(tidy(name), tidy(other), same)
    if {fold(name), fold(other)} & {"", NONE_APPLIES}:
        raise TagwrightError(f"Give two names; neither can be empty or {NONE_APPLIES}.")
    if not same and spelling_key(name) == spelling_key(other):
        raise TagwrightError(f"'{ruling.name}' and '{ruling.other}' differ only in spelling, so they count as one.")
    with db.transaction():
        before = facet.synonyms(db, review)
        synonyms.append(db, review.id, *facet, ruling)
        tallies.count_again(db, review.id, facet.name, (before.key(name), before.key(other)))
        for paper in states.with_several_coders(db, review):
            if other_coders(paper.opinions, facet.field):  # a dispute may have begun or ended
                states.refresh_status(db, review, paper.paper.id)
