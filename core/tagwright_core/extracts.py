"""Finding a number or a text in its quote, which tells a value that was read from one that was derived."""

from collections.abc import Iterable
from dataclasses import replace

from tagwright_core.engines.base import LabelScore, Row
from tagwright_core.numerals import find_numbers
from tagwright_core.paper import Evidence, Paper
from tagwright_core.passages import section_passages
from tagwright_core.quotes import evidence_at, skeleton
from tagwright_core.scheme import Field


def span_in(field: Field, value: str, quote: str) -> tuple[int, int] | None:
    """Where the quote gives the value: a number in any spelling, and a text whatever its case, spacing and hyphens."""
    if field.type.numeric:
        return next(((each.start, each.end) for each in find_numbers(quote) if each.value == value), None)
    (wanted, _), (letters, offsets) = skeleton(value), skeleton(quote)
    if not wanted or (at := letters.find(wanted)) < 0:
        return None
    return int(offsets[at]), int(offsets[at + len(wanted) - 1]) + 1


def traced(paper: Paper, field: Field, score: LabelScore) -> LabelScore:
    """The score with a quote that holds its value first, or else marked as derived.

    A text is also looked for in the rest of the paper. A number is not, as the same one often means something else.
    """
    holding = [each for each in score.evidence if span_in(field, score.label, each.quote)]
    if not holding and not field.type.numeric:
        holding = _passage_with(paper, field, score.label)
    return replace(score, evidence=tuple(dict.fromkeys([*holding, *score.evidence])), derived=not holding)


def numbers_not_in_paper(paper: Paper, field: Field, rows: Iterable[Row]) -> list[str]:
    """The cells of number columns, as "column value", whose number the paper has nowhere."""
    cells = [
        (each.name, row[each.name]) for row in rows for each in field.fields if each.type.numeric and row.get(each.name)
    ]
    if not cells:
        return []
    texts = [paper.title, *(part.text for part in paper.parts(appendices=True))]
    stated = {each.value for text in texts for each in find_numbers(text)}
    return list(dict.fromkeys(f"{name} {value}" for name, value in cells if value not in stated))


def _passage_with(paper: Paper, field: Field, value: str) -> list[Evidence]:
    for section in paper.parts(appendices=True):
        if span := span_in(field, value, section.text):
            around = [each for each in section_passages(section) if each.start < span[1] and each.end > span[0]]
            start, end = (
                min([span[0], *(each.start for each in around)]),
                max([span[1], *(each.end for each in around)]),
            )
            return [evidence_at(paper, section, start, end)]
    return []
