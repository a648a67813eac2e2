"""The words that people and other programs' codebooks use for kinds of field."""

import re
from typing import Any

from tagwright_core.names import fold

# With these, the labels are often left to another document.
CATEGORIES = ("categorical", "category", "nominal", "ordinal", "factor", "enum", "enumeration", "fct", "likert")
YES_OR_NO = (
    *("boolean", "bool", "logical", "lgl", "binary", "dichotomous", "dummy"),
    *("yes no", "yesno", "y n", "true false", "truefalse", "0 1"),
)
_INTEGERS = ("integer", "int", "whole number", "count", "year")
_PERCENTAGES = ("percentage", "percent", "%")
# Among other words these say too little, and "yes/no/unclear" has a third label.
_VAGUE = {"one", "many", "free", "real", "year", "count", "open", "table", "rows", "yes no", "y n", "0 1", "%"}
_WORDS = {
    "single": (
        *("single choice", "single select", "select one", "choose one", "one", "one of"),
        *("dropdown", "drop down", "radio", *CATEGORIES, *YES_OR_NO),
    ),
    "multi": (
        *("multiple", "multi select", "multi label", "select multiple", "many", "any of", "several of", "one or more"),
        *("multiselect", "check box", "multiple response", "multiple answers"),
        *("one or more of", "all that apply", "select all that apply", "checkbox", "checkboxes"),
    ),
    "open": ("open ended", "open list", "keywords", "tags"),
    "number": (
        *("numeric", "numerical", "num", "float", "double", "decimal", "real", "continuous", "dbl"),
        *("discrete", "interval", "ratio", "quantitative", "proportion"),
        *(*_INTEGERS, *_PERCENTAGES),
    ),
    "text": (
        *("free text", "freetext", "free", "short text", "long text", "phrase", "sentence", "paragraph", "notes"),
        *("string", "str", "character", "char", "chr", "varchar", "date", "datetime", "open text", "free form"),
        *("open ended text", "alphanumeric", "memo", "url"),
    ),
    "records": ("record", "rows", "table"),
}
_KINDS = {word: kind for kind, words in _WORDS.items() for word in (kind, *words)}
_IN_A_PHRASE = re.compile(rf"\b({'|'.join(sorted(_KINDS.keys() - _VAGUE, key=len, reverse=True))})\b")


def kind_word(text: str) -> str:
    """The word that tells the kind, as in `varchar(50)`, `Select_one:`, `Text box` or `categorical (multiple)`."""
    plain = " ".join(re.sub(r"[-_/:.,]|(?<=[a-z])(8|16|32|64)\b", " ", fold(text)).split())
    alone = " ".join(re.sub(r"\(.*\)", " ", plain).split())
    found = [] if "multiple choice" in plain else _IN_A_PHRASE.findall(plain)  # some forms mean one answer by that
    if alone in _KINDS and alone not in CATEGORIES:
        return alone
    # "Categorical" leaves open how many labels a paper has.
    if any(_KINDS[word] == "multi" for word in found):
        found = [word for word in found if word not in CATEGORIES]
    if len({_KINDS[word] for word in found}) != 1:
        return alone
    return str(max(found, key=lambda word: word in _INTEGERS))


def kind_keys(text: str) -> dict[str, Any]:
    """The keys of a field that a word such as `integer` or `numeric (years)` stands for. Empty if it is unknown."""
    word = kind_word(text)
    if (kind := _KINDS.get(word)) is None:
        return {}
    keys: dict[str, Any] = {"kind": kind}
    if word in _INTEGERS:
        keys["integer"] = True
    if word in _PERCENTAGES:
        keys["unit"] = "%"
    elif kind == "number" and (unit := re.search(r"\(([^\d()]+)\)", text)):
        if fold(unit[1]) in _INTEGERS[:-1]:
            keys["integer"] = True
        elif fold(unit[1]) in (*_PERCENTAGES, "year") or fold(unit[1]) not in _KINDS:
            keys["unit"] = unit[1].strip()
    return keys
