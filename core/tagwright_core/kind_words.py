"""The words that people and other programs' codebooks use for kinds of field."""

import re
from typing import Any

from tagwright_core.names import fold

# With these, the labels are often left to another document.
CATEGORIES = ("categorical", "category", "nominal", "ordinal", "factor", "enum", "enumeration")
YES_OR_NO = ("boolean", "bool", "logical", "binary", "dichotomous", "yes no", "yesno", "y n", "true false")
_INTEGERS = ("integer", "int", "whole number", "count", "year")
_PERCENTAGES = ("percentage", "percent", "%")
_WORDS = {
    "single": (
        *("single choice", "single select", "select one", "choose one", "one", "one of"),
        *("dropdown", "drop down", "radio", *CATEGORIES, *YES_OR_NO),
    ),
    "multi": (
        *("multiple", "multi select", "multi label", "select multiple", "many", "any of", "several of", "one or more"),
        *("one or more of", "all that apply", "select all that apply", "checkbox", "checkboxes"),
    ),
    "open": ("open ended", "open list", "keywords", "tags"),
    "number": (
        *("numeric", "numerical", "num", "float", "double", "decimal", "real", "continuous"),
        *(*_INTEGERS, *_PERCENTAGES),
    ),
    "text": (
        *("free text", "freetext", "free", "short text", "long text", "phrase", "sentence", "paragraph", "notes"),
        *("string", "str", "character", "char", "chr", "varchar", "date"),
    ),
    "records": ("record", "rows", "table"),
}


def kind_word(text: str) -> str:
    """The word alone, as in `varchar(50)` or `Select_one:`."""
    return " ".join(re.sub(r"\(.*\)|[-_/:.]", " ", fold(text)).split())


def kind_keys(text: str) -> dict[str, Any]:
    """The keys of a field that a word such as `integer` or `numeric (years)` stands for. Empty if it is unknown."""
    word = kind_word(text)
    if (kind := next((kind for kind, words in _WORDS.items() if word in (kind, *words)), None)) is None:
        return {}
    keys: dict[str, Any] = {"kind": kind}
    if word in _INTEGERS:
        keys["integer"] = True
    if word in _PERCENTAGES:
        keys["unit"] = "%"
    elif kind == "number" and (unit := re.search(r"\(([^\d()]+)\)", text)):
        keys |= {"integer": True} if fold(unit[1]) in _INTEGERS[:-1] else {"unit": unit[1].strip()}
    return keys
