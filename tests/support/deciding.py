"""Random decisions of every sort on a review's papers. Run as a module, it makes them from another process."""

import random
import sys
from contextlib import closing, suppress
from pathlib import Path

from tagwright.coders.opinions import record_consensus, record_opinion
from tagwright.reviews.actions import Action, act, undo_action
from tagwright.reviews.naming.facets import open_facets
from tagwright.reviews.naming.overview import rule
from tagwright.store import papers, reviews
from tagwright.store.database import Database
from tagwright_core.errors import TagwrightError

NAMES = ["Peru", "PERU", "Fiji", "Viti"]


def some_label(field, chance):
    return chance.choice([label.name for label in field.labels] or (["12", "40"] if field.type.numeric else NAMES))


def some_rows(field, chance):
    return [{column.name: some_label(column, chance) for column in field.fields} for _ in range(chance.randint(1, 2))]


def decide(db, chance):
    """One decision on one or two papers, so that some are alike. What Tagwright refuses is passed over."""
    (review,) = reviews.every(db)
    field = chance.choice(review.scheme.fields)
    value = {"rows": some_rows(field, chance)} if field.fields else {"labels": [some_label(field, chance)]}
    about = {"field": field.name, "rows": value.get("rows", []), "label": value.get("labels", [""])[0]}
    kinds = {"rows" if field.fields else "accept": 6, "reject": 3, "withdraw": 2, "none": 1, "confirm": 2, "reopen": 1}
    kinds |= {"check": 2, "uncheck": 1, "exclude": 0.3, "readmit": 2, "opinion": 4, "consensus": 1, "synonym": 1}
    (kind,), coder = chance.choices(list(kinds), list(kinds.values())), chance.choice(["one", "two"])
    for paper in chance.sample(papers.of_review(db, review.id), chance.randint(1, 2)):
        with suppress(TagwrightError):
            if kind == "opinion":
                record_opinion(db, review, paper.id, coder, field, **value)
            elif kind == "consensus":
                record_consensus(db, review, paper.id, field, **value)
            elif kind == "synonym":
                rule(db, review, chance.choice(open_facets(review.scheme)), "Viti", "Fiji", chance.random() < 0.7)
            else:
                action = Action(kind=kind, reason="off topic", unchecked=chance.random() < 0.2, **about)
                act(db, paper.id, action)
                if chance.random() < 0.1:
                    undo_action(db, paper.id, action.id)


if __name__ == "__main__":
    with closing(Database(Path(sys.argv[1]))) as store:
        chance = random.Random(sys.argv[2])
        for _ in range(15):
            decide(store, chance)
