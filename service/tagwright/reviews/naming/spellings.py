"""The one spelling under which every page shows an open value."""

from collections import Counter

from tagwright.domain.review import Review
from tagwright.reviews.naming.facets import Facet
from tagwright.store import tallies
from tagwright.store.database import Database


def spellings(db: Database, review: Review, facet: Facet) -> dict[str, str]:
    """For each name as written: its name by the scheme or a person, or else its commonest spelling, people's first."""
    known, uses, by_people = facet.synonyms(db, review), Counter[str](), Counter[str]()
    for source, name, _, _, count in tallies.name_uses(db, review.id, facet.name):
        uses[name] += count
        by_people[name] += count * (source == "person")
    commonest: dict[str, str] = {}
    ranked = sorted(
        filter(None, uses), key=lambda name: (-by_people[name], 0 if by_people[name] else -uses[name], name)
    )
    return {name: known.preferred(name) or commonest.setdefault(known.key(name), name) for name in ranked}
