"""From the text of a cell to labels, and back."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from tagwright.imports.layout import Target
from tagwright.imports.mapping import Mapping
from tagwright_core.errors import TagwrightError
from tagwright_core.names import fold, tidy
from tagwright_core.scheme import NONE_APPLIES
from tagwright_core.sheets.formats import MONTHS

_QUOTED_OR_PLAIN = re.compile(r'\s*(?:"((?:[^"]|"")*)"\s*(?:;|$)|([^;]*)(?:;|$))')
_NUMBERING = re.compile(r"^(?:[-–•\s]*+\d+[a-z]?[.)](?:\s+|$))+")
_WHOLE_NUMBER = re.compile(r"(\d+)[.,]0+")
# Each of these may mean unknown or none, so they do not become labels unasked.
PLACEHOLDER = re.compile(r"n/?a|nan|null|none|[-–—?.]+|#(n/a|ref!|name\?|value!|div/0!)")
_NOT_APPLICABLE = re.compile(r"not applicable|n/?a|n\.a\.|[-–—]")
_LONE_NUMBER = re.compile(r"-?\d+(\s\d{3})*([.,．]\d+)?")  # alone in a cell, spaces can only group digits
_ERROR = re.compile(r"#(REF!|NAME\?|VALUE!|DIV/0!|NUM!|NULL!|SPILL!|#+)")
_MOST_PIECES_IN_A_LABEL = 8
# What Excel makes of a typed range or fraction: 3-5 becomes 3-May, and 10-20 becomes Oct-20.
# A CSV has the month in the language of whoever saved it.
_ABROAD = "janv|ene|gen|févr|fev|mars|mrz|mär|mrt|avr|abr|mai|mag|mei|juin|giu|juil|lug|août|ago|sept|set|okt|ott|out"
_MONTH = "|".join([*(month[:3] for month in MONTHS), _ABROAD, "déc|dez|dic"])
DAY_AND_MONTH = re.compile(rf"\d\d?(-|/|\. ?)({_MONTH})\.?", re.IGNORECASE)
MONTH_AND_YEAR = re.compile(rf"({_MONTH})\.?[-/]\d\d", re.IGNORECASE)
WHOLE_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[-/.](\d\d?|[A-Za-z]{3})[-/.](\d\d){1,2}")


@dataclass(frozen=True)
class Parsed:
    labels: tuple[str, ...] = ()
    unknown: tuple[str, ...] = ()
    why: str = ""  # why a number or a text cannot be taken, and what to write


def split_labels(text: str) -> list[str]:
    parts = (quoted.replace('""', '"') or plain for quoted, plain in _QUOTED_OR_PLAIN.findall(text))
    return [tidy(part) for part in parts if tidy(part)]


def _squeezed(text: str) -> str:
    """Without what typing and keyboards vary: spaces, a last full stop, wide letters, curly apostrophes."""
    return fold(unicodedata.normalize("NFKC", text)).replace(" ", "").replace("’", "'").replace("–", "-").rstrip(".")


class CellReader:
    """Reads the cells of one field or record column."""

    def __init__(self, target: Target, mapping: Mapping, exported: bool, one_a_cell: bool) -> None:
        self._target, self._field, self._mapping = target, target.leaf, mapping
        self._exported, self._one_a_cell = exported, one_a_cell
        self._rules = mapping.rules(target.field, target.column)
        self._ignored = [
            re.compile(r"\s+".join(map(re.escape, text.split())), re.IGNORECASE) for text in mapping.ignore
        ]
        squeezed = [(_squeezed(label.name), label) for label in self._field.labels]
        counts = Counter(key for key, _ in squeezed)
        self._by_squeezed = {key: label for key, label in squeezed if counts[key] == 1}
        self._read: dict[str, Parsed] = {}

    def read(self, text: str) -> Parsed:
        if text not in self._read:
            self._read[text] = self._parse(text)
        return self._read[text]

    def _parse(self, text: str) -> Parsed:
        if (whole := self._known(text)) is not None:
            if self._field.type.extracted and whole:  # what a mapping puts in its place must be a value too
                return self._extract(whole[0])
            return Parsed(tuple(whole))
        if self._field.applies_when and _NOT_APPLICABLE.fullmatch(fold(text)):
            return Parsed()
        if self._field.type.extracted:
            return self._extract(text)
        if self._exported:
            return self._joined(self._piece(part) for part in ([text] if self._one_a_cell else split_labels(text)))
        for ignored in self._ignored:
            text = ignored.sub("", text).strip()
        if self._target.column and not self._field.closed:
            return self._piece(text)  # free text, whose punctuation separates nothing
        if not self._field.closed and '"' in text:
            return self._joined(map(self._piece, split_labels(text)))
        commas = self._field.closed or self._mapping.commas
        return self._pieces(re.split(r"([;|\n]|,(?![^(]*\)))" if commas else r"([;\n])", text))

    def _extract(self, text: str) -> Parsed:
        """A number or a text is the whole cell, whatever separators it holds."""
        for ignored in self._ignored:
            text = ignored.sub("", text).strip()
        if (given := self._rules.loose(text)) is not None or not text:
            if not given:
                return Parsed()
            text = given[0]
        if PLACEHOLDER.fullmatch(fold(text)) and not self._exported and not _ERROR.fullmatch(text):
            if self._target.column and self._field.type.numeric:
                return Parsed()  # as in the columns for means, on a row of events
            if not self._target.column:
                why = (
                    f"'{text}' may mean not reported or not yet coded. Write “Not reported”, or map it under [values]."
                )
                return Parsed(unknown=(text,), why=why)
        if (DAY_AND_MONTH.fullmatch(text) or _ERROR.fullmatch(text)) and not self._exported:
            return Parsed(unknown=(text,))
        if self._field.type.numeric and MONTH_AND_YEAR.fullmatch(text):
            return Parsed(unknown=(text,), why=f"'{text}' is a date. Which number is '{self._field.name}'?")
        if self._field.type.numeric and _LONE_NUMBER.fullmatch(text):
            text = "".join(unicodedata.normalize("NFKC", text).split())
        try:
            return Parsed((self._field.type.parse(self._field, text),))
        except TagwrightError as error:
            return Parsed(unknown=(text,), why=str(error))

    def _pieces(self, parts: list[str]) -> Parsed:
        """`parts` has pieces and separators in turn. A label may itself hold separators, so the longest wins."""
        found, start = [], 0
        while start < len(parts):
            ends = range(min(len(parts), start + 2 * _MOST_PIECES_IN_A_LABEL - 1), start + 1, -2)
            end = next((end for end in ends if self._known("".join(parts[start:end])) is not None), start + 1)
            found.append(self._piece("".join(parts[start:end])))
            start = end + 1
        return self._joined(found)

    def _piece(self, text: str) -> Parsed:
        text = self._bare(text)
        if not text:
            return Parsed()
        labels = self._known(text)
        if labels is not None or (labels := self._rules.loose(text)) is not None:
            return Parsed(tuple(labels))
        vague = PLACEHOLDER.fullmatch(fold(text)) and not self._exported and not self._target.column
        garbled = (DAY_AND_MONTH.fullmatch(text) or _ERROR.fullmatch(text)) and not self._exported
        return Parsed(unknown=(text,)) if self._field.closed or vague or garbled else Parsed((text,))

    def _known(self, text: str) -> list[str] | None:
        if (labels := self._rules.exact(text)) is not None or (
            labels := self._rules.exact(self._bare(text))
        ) is not None:
            return labels
        text = self._bare(text)
        if fold(text) == NONE_APPLIES:
            return [NONE_APPLIES]
        if self._field.verbatim:
            return None
        spellings = [text]
        if self._field.closed:
            # What a spreadsheet makes of 1, yes and no.
            number = _WHOLE_NUMBER.fullmatch(text)
            spellings.append(number[1] if number else {"true": "yes", "false": "no"}.get(fold(text), text))
        found = (self._field.label(each) or self._by_squeezed.get(_squeezed(each)) for each in spellings)
        return next(([label.name] for label in found if label), None)

    def _bare(self, text: str) -> str:
        return tidy(_NUMBERING.sub("", text) if self._mapping.numbering else text)

    def _joined(self, pieces: Iterable[Parsed]) -> Parsed:
        pieces = list(pieces)
        labels = {fold(label): label for piece in pieces for label in piece.labels}
        return Parsed(tuple(labels.values()), tuple(text for piece in pieces for text in piece.unknown))
