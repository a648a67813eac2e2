"""A person's highlight whose comment or tag names a field is their evidence for it."""

import json
from collections.abc import Sequence
from contextlib import suppress

from tagwright.domain import decisions
from tagwright.domain.ledger import Ledger
from tagwright.domain.quotes import OwnQuote
from tagwright.domain.review import Review
from tagwright.domain.verdicts import WHOLE_FIELD, Origin
from tagwright_connector.items import Highlight
from tagwright_connector.tags import Value, value_of
from tagwright_core.errors import TagwrightError
from tagwright_core.names import fold, tidy
from tagwright_core.paper import Evidence, Place
from tagwright_core.scheme import Field

HIGHLIGHT = "highlight"  # the route of a value that was given in one


def take_in_highlights(ledger: Ledger, highlights: Sequence[Highlight]) -> None:
    """Makes the paper's evidence from highlights equal to what these, all that it has, say.

    A new highlight on a number or text field also gives its value, unless a person has given one in another way.
    """
    before = [each for each in ledger.paper.quotes if each.highlight]
    ledger.paper.quotes = [each for each in ledger.paper.quotes if not each.highlight]
    ledger.origin = Origin(HIGHLIGHT, in_view=False)
    for highlight in highlights:
        for field, label in named_fields(ledger.review, highlight):
            name = _parsed(field, label or (highlight.text if field.type.extracted else ""))
            value = value_of(field, name) if name else Value(field.id, WHOLE_FIELD)
            quote = OwnQuote(value=value, label=name, evidence=_evidence(highlight), highlight=highlight.key)
            ledger.paper.quotes.append(quote)
            is_new = not any((each.highlight, each.value) == (highlight.key, value) for each in before)
            # The value may be corrected in the highlight that gave it.
            own = {each.value for each in before if each.highlight == highlight.key}
            given = [each for each in ledger.verdicts_on(field) if each.affirms]
            if name and field.type.extracted and is_new and all(v.route == HIGHLIGHT and v.value in own for v in given):
                decisions.replace(ledger, field, value, name)


def named_fields(review: Review, highlight: Highlight) -> list[tuple[Field, str]]:
    """The fields that a person's highlight names, each with the label or value after the colon, if any."""
    if not tidy(highlight.text) or any(tag.startswith("Tagwright evidence") for tag in highlight.tags):
        return []
    found: dict[tuple[str, str], tuple[Field, str]] = {}
    for line in (*highlight.comment.splitlines(), *sorted(highlight.tags)):
        head, _, label = line.partition(":")
        name = fold(head).removeprefix("#").removeprefix(fold(f"{review.prefix}/") if review.prefix else "")
        if field := review.scheme.field(name):
            found[field.id, fold(label)] = field, tidy(label)
    return list(found.values())


def _parsed(field: Field, text: str) -> str:
    """The label or value, or empty where the text is none. The passage then counts for the field as a whole."""
    with suppress(TagwrightError):
        return "" if field.type.has_rows else field.type.parse(field, text)
    return ""


def _evidence(highlight: Highlight) -> Evidence:
    page = json.loads(highlight.position or "{}").get("pageIndex")  # an EPUB or a web page has none
    return Evidence(tidy(highlight.text), "", "", () if page is None else (Place(page + 1, ()),))
