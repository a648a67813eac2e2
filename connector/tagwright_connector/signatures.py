"""The last line of a note: which Tagwright wrote it, and a checksum by which any other can tell that it is unedited."""

import hashlib
import html
import re
from collections.abc import Iterable
from dataclasses import dataclass

from tagwright_connector.notes import note_digest

_SIGNATURE = re.compile(r"Kept by Tagwright ([0-9a-f]{1,16})-([0-9]{1,9})-([0-9a-f]{8})([^<]*)")
_FIELD = re.compile("“([^:]+):”")
_BLANK = "0" * 8


@dataclass(frozen=True)
class Keeper:
    """One review in one state folder."""

    began: int  # in microseconds since 1970
    generation: int  # raised by each takeover

    def outranks(self, other: "Keeper") -> bool:
        return (self.generation, -self.began) > (other.generation, -other.began)


@dataclass(frozen=True)
class Signature:
    keeper: Keeper
    field_names: frozenset[str]  # as they stand before the colon in its tags, folded


def sign(note_html: str, item_key: str, keeper: Keeper, field_names: Iterable[str]) -> str:
    names = ", ".join(f"“{html.escape(name, quote=False)}:”" for name in sorted(field_names))
    before = f"{note_html}\n<p>Kept by Tagwright {keeper.began:x}-{keeper.generation}-"
    after = f"{f' for the tags {names}' if names else ''}.</p>"
    return before + _checksum(before + _BLANK + after, item_key) + after


def signature(note_html: str, item_key: str) -> Signature | None:
    """None if the note was edited, or written for another item."""
    if not (matches := list(_SIGNATURE.finditer(note_html))):
        return None
    found = matches[-1]  # an earlier one is a quote from the paper
    if found[3] != _checksum(note_html[: found.start(3)] + _BLANK + note_html[found.end(3) :], item_key):
        return None
    return Signature(Keeper(int(found[1], 16), int(found[2])), frozenset(_FIELD.findall(html.unescape(found[4]))))


def _checksum(note_html: str, item_key: str) -> str:
    return hashlib.sha256((item_key + note_digest(note_html)).encode()).hexdigest()[: len(_BLANK)]
