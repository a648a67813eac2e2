"""A sentence cut down to the words that carry its subject.

The encoder's time goes by the token, and it is most of a first pass. A gist has two fifths of its sentence's tokens.
"""

import re

from tagwright_core.engines.quick.terms import FUNCTION_WORDS

_MOST_WORDS = 12
_CITATION = re.compile(r"\([^()]*(?:19|20)\d\d[a-z]?\)")
# By what it does not hold, because the vowel signs of many scripts are not letters to `\w`.
_WORD = re.compile(r"[^\s\d!-/:-@\[-`{-~\u2010-\u209f]{2,}")
_FILLER = (
    "according al all although among based because being between did done during each et etc following further "
    "furthermore given having he her here his however including may might more moreover most must only other our out "
    "over per respectively shall she should since so some them then therefore though through thus under up us use used "
    "using very via we well while will within would could"
)
_SKIPPED = FUNCTION_WORDS | frozenset(_FILLER.split())


def gist(sentence: str) -> str:
    """Its first few distinct words, without citations, numbers and function words. Negations and acronyms stay."""
    words = dict.fromkeys(_WORD.findall(_CITATION.sub(" ", sentence)))
    return " ".join([word for word in words if word[0].lower() + word[1:] not in _SKIPPED][:_MOST_WORDS])
