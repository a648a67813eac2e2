"""Tags from before the review: where a sheet lists them, and which labels they stand for."""

import re

from tagwright.domain.review import Review
from tagwright.imports.mapping import Mapping, Rules, named
from tagwright_core.errors import TagwrightError
from tagwright_core.names import fold, tidy
from tagwright_core.scheme import NONE_APPLIES, Field
from tagwright_core.sheets import Table

_RAYYAN_LABELS = re.compile(
    r"RAYYAN-LABELS:(.*?)(?:\|?\s*(?:RAYYAN-[A-Z-]+|USER-NOTES):|\s\|\s|</\w+>|$)", re.MULTILINE
)


def rayyan_column(table: Table) -> int | None:
    """The column of notes in which Rayyan's export lists each paper's labels."""
    columns = (column for name in ("notes", "note", "extra") for column in table.columns(name))
    return next((at for at in columns if any("RAYYAN-LABELS:" in row[at] for row in table.rows.values())), None)


def rayyan_labels(notes: str) -> list[str]:
    """Decisions, reasons for exclusion and people's own notes stand beside the labels, and are not among them."""
    return [label for listed in _RAYYAN_LABELS.findall(notes) for label in re.split(r",(?![^(]*\))", listed)]


class TagMeanings:
    def __init__(self, review: Review, mapping: Mapping) -> None:
        self._review, self._tag_rules = review, Rules([mapping.tags])
        self._known: dict[str, list[tuple[Field, str]]] = {}

    def of(self, tag: str) -> list[tuple[Field, str]]:
        """The labels that a tag stands for, each with its field."""
        if tag not in self._known:
            self._known[tag] = self._meaning(tag)
        return self._known[tag]

    def _meaning(self, tag: str) -> list[tuple[Field, str]]:
        convention = self._review.convention
        if convention.status(tag) or ((own := convention.label(tag)) and own.suggested):
            return []
        given = self._tag_rules.exact(tag)
        if given is not None or (given := self._tag_rules.loose(tag)) is not None:
            if len(found := [each for text in given if (each := self._label(text))]) < len(given):
                raise TagwrightError(f"The mapping gives the tag '{tag}' the meaning {given}; write \"field: label\".")
            return found
        if own and own.known:
            return [(own.field, own.name)]
        if spelt_out := self._label(tag):
            return [spelt_out]
        bare = [(field, label.name) for field in self._review.scheme.fields if (label := field.label(tag))]
        return bare if len(bare) == 1 else []

    def _label(self, text: str) -> tuple[Field, str] | None:
        for separator in re.finditer("[:/=]", text):
            field = named(self._review.scheme.fields, text[: separator.start()].lstrip("#"))
            if field and not field.fields and (name := tidy(text[separator.end() :])):
                if label := named(field.labels, name):
                    return field, label.name
                return (field, name) if not field.closed or fold(name) == NONE_APPLIES else None
        return None
