"""Study ids such as `Lee 2019`, `Lee & Park (2019a)` and `lee_etal_2019`."""

import re
import unicodedata
from dataclasses import dataclass

from tagwright_core.sheets.formats import MONTHS

Surname = frozenset[str]
"""The ways in which one surname may be spelt, as `letters`."""

PARTICLES = {"van", "von", "de", "der", "den", "del", "della", "di", "da", "dos", "du", "la", "le", "ten", "ter", "el"}
_ID = re.compile(
    r"(?:[#\[]?[A-Z]?\d{1,3}[\]. ):-]+|#\d+\W+)?\(?(\D{2,300}?)[ ,:(\[-]*((?:19|20)\d\d)(?!\d)([a-z](?![a-z]))?(.*)"
)
_YEAR_FIRST = re.compile(r"^((?:19|20)\d\d[a-z]?)[ -]+(\S+)")
_YEAR_LAST = re.compile(
    r"^(\D{3,300}?(?: [A-Z]{1,3}|et al))\. (.{12,}?[.?]) .*?\b((?:19|20)\d\d)\b.*"
)  # Vancouver style
_OTHERS = re.compile(
    r"[ -]?(?:\b(?i:et[ .-]*al(?:ii)?|(?:and|&) (?:colleagues|others|co-?workers)|u\. ?a|(?:y|e|et) col[ls]?"
    r"|m\. ?fl|и др)|(?<=[a-z])Et ?Al|etal)\b.*",
    re.DOTALL,
)
_AND = re.compile(r"[;,&]|\b(?:and|AND|und)\b|(?<=\w\w) (?:y|e|et|en|och|og|и) ")
_CITATION_MARK = re.compile(r"(?:(?<=[^\W\d_])|(?<=al\.))(?:\d{1,3}| ?[\[(]\d{1,3}[\])])(?=,? \(?(?:19|20)\d\d)")
_INITIALS = re.compile(r"(?:[^\W\d]\.-?)+|[A-ZÀ-Þ](?:-?[A-ZÀ-Þ]){0,2}|[JS]r\.?")
_UNDECOMPOSED = str.maketrans("øłđıæ", "oldia")
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa", "æ": "ae"})
_LONGEST_NAME = 4  # words


@dataclass(frozen=True)
class AuthorYear:
    surnames: tuple[Surname, ...]
    year: str
    letter: str = ""  # as in 2019a
    title: str = ""  # what follows the year, if that is long enough for a title
    written: str = ""  # the authors as they stand in the text
    complete: bool = False  # it lists all the authors

    def fits(self, other: "AuthorYear") -> bool:
        """Whether this id can name that paper. Either may leave out later authors, or the letter."""
        if other.complete and len(self.surnames) > len(other.surnames):
            return False
        same_authors = all(one & another for one, another in zip(self.surnames, other.surnames, strict=False))
        return same_authors and self.year == other.year and len({self.letter, other.letter} - {""}) < 2


def letters(text: str) -> str:
    """Letters and digits alone, without case or accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def spellings(name: str) -> Surname:
    """With and without the words before its last, and with accents dropped or spelt out."""
    name = unicodedata.normalize("NFC", name).casefold()
    forms = (name, *name.split()[-1:])
    return frozenset(letters(form.translate(table)) for form in forms for table in (_UNDECOMPOSED, _UMLAUTS)) - {""}


def author_year(text: str) -> AuthorYear | None:
    text = " ".join(unicodedata.normalize("NFC", text[:600]).replace("_", " ").split())
    text = _CITATION_MARK.sub("", text)
    if "(19" not in text and "(20" not in text:
        text = _YEAR_LAST.sub(r"\1 \3 \2", text)
    if not (found := _ID.fullmatch(_YEAR_FIRST.sub(r"\2 \1", text))):
        return None
    people = [each.strip(" -").split() for each in _AND.split(_OTHERS.sub("", found[1]))]
    names = [[word for word in person if not _INITIALS.fullmatch(word)] for person in people]
    names = list(filter(None, names)) or people[:1]  # a short name in capitals looks like initials
    if any(len(name) > _LONGEST_NAME for name in names) or re.search("[:/]", found[1]):
        return None
    surnames = tuple(spellings(" ".join(name)) for name in names)
    title = found[4] if len(re.findall(r"[^\W\d]{2,}", found[4])) > 3 else ""
    return AuthorYear(surnames, found[2], found[3] or "", title, found[1].strip(" -,")) if all(surnames) else None


def looks_like_study_id(text: str) -> bool:
    """For a cell of an unknown column, where a month and its year, or a sentence, must not pass."""
    found, first = author_year(text), text.partition(" ")[0].rstrip(".,")
    dated = len(first) > 2 and any(month.startswith(first) for month in MONTHS)
    return (
        found is not None
        and not dated
        and bool(len(text) < 60 or "et al" in text or f"({found.year}" in text or _YEAR_LAST.match(text))
    )
