"""Numbers as papers and people write them: "twenty-four", "1,204", "12,5", "12%", "3 × 10⁶"."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

import text_to_num

# A comma before exactly three digits groups thousands; before fewer or more it is a decimal comma.
_FIGURES = re.compile(
    r"""(?<![\w.·]) (?P<minus> (?<![\w%)]) [-−] )?
    (?: (?P<point> [1-9]\d{0,2} (?: [,'’\u00a0\u2009\u202f] \d{3} )+ (?:\.\d+)? (?!,?\d) )
      | (?P<comma> [1-9]\d{0,2} (?: [.'’\u00a0\u2009\u202f] \d{3} )+ ,\d+
                 | [1-9]\d{0,2} (?:\.\d{3}){2,} (?!\d)
                 | (?<!\d,) \d+,\d+ (?![,.]?\d) )
      | (?P<plain> \d*\.\d+ | \d+·\d+ | \d+ ) )
    (?: \s?[×x]\s?10 (?P<raised> ⁻?[⁰¹²³⁴-⁹]{1,2} )
      | [eE] (?P<exponent> [-+]?\d{1,2} )\b
      | \s (?P<scale> million|billion )\b )?""",
    re.VERBOSE | re.ASCII,
)
_SPACED = re.compile(r"(?<![\w.,])[1-9]\d{0,2}(?: \d{3}){1,5}(?!\d)", re.ASCII)
_PERCENT = re.compile(r"\s?(?:%|per\s?cent\b)", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_]+(?:[-‐‑][^\W\d_]+)*|\S")
_SCALES = {"million": 6, "billion": 9}
_MOST_DIGITS = 30


@dataclass(frozen=True)
class Numeral:
    """A number in a text, at `text[start:end]`."""

    value: str  # as `canonical` writes it
    start: int
    end: int  # after its percent sign, if it has one
    percent: bool = False
    spelt_out: bool = False


def canonical(number: Decimal | float | int | str) -> str:
    """The one form in which a number is stored and compared: no grouping, exponent or trailing zero."""
    return format(Decimal(str(number)).normalize() + 0, "f")


def to_number(value: str) -> int | float:
    """A canonical value as JSON and Excel take it."""
    return float(value) if "." in value else int(value)


def find_numbers(text: str) -> list[Numeral]:
    """Every number in figures or in English words, in reading order.

    Figures that are grouped by plain spaces may be one number or several, so both readings are given.
    """
    found = [*_in_figures(text), *_in_words(text)]
    found += [_numeral(text, Decimal(each[0].replace(" ", "")), *each.span()) for each in _SPACED.finditer(text)]
    return sorted(found, key=lambda each: (each.start, -each.end))


def _in_figures(text: str) -> Iterator[Numeral]:
    for found in _FIGURES.finditer(text):
        if found["point"]:
            digits = re.sub(r"[^\d.]", "", found["point"])
        elif found["comma"]:
            digits = re.sub(r"[^\d,]", "", found["comma"]).replace(",", ".")
        else:
            digits = found["plain"].replace("·", ".")
        raised = unicodedata.normalize("NFKC", found["raised"] or "").replace("−", "-")
        power = int(raised or found["exponent"] or _SCALES.get(found["scale"], 0))
        if len(digits) <= _MOST_DIGITS:
            yield _numeral(text, Decimal(("-" if found["minus"] else "") + digits).scaleb(power), *found.span())


class _Token:
    """A word, as text2num takes it."""

    def __init__(self, found: re.Match[str]) -> None:
        self.span, self._text = found.span(), re.sub("[‐‑]", "-", found[0]).lower()

    def text(self) -> str:
        return self._text

    def nt_separated(self, previous: object) -> bool:
        return False

    def not_a_number_part(self) -> bool:
        return not self._text[0].isalpha()


def _in_words(text: str) -> Iterator[Numeral]:
    tokens = [_Token(found) for found in _WORD.finditer(text.encode(errors="replace").decode())]
    for found in text_to_num.find_numbers(tokens, "en", 0):
        start, end = tokens[found.start].span[0], tokens[found.end - 1].span[1]
        after_figures = text[start:end] in _SCALES and text[:start].rstrip()[-1:].isdigit()
        if not (found.is_ordinal or after_figures or text[start:end].lower() == "o"):
            yield _numeral(text, Decimal(str(found.value)), start, end, spelt_out=True)


def _numeral(text: str, value: Decimal, start: int, end: int, spelt_out: bool = False) -> Numeral:
    percent = _PERCENT.match(text, end)
    return Numeral(canonical(value), start, percent.end() if percent else end, bool(percent), spelt_out)
