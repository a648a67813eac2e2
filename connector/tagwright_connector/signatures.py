"""The last line of a note: which Tagwright wrote it, and a checksum by which any other can tell that it is unedited."""

import hashlib
import html
import re
from collections.abc import Iterable
from dataclasses import dataclass

from tagwright_connector.notes import note_digest

_SIGNATURE = re.compile(r"Kept by Tagwright ([0-9a-f]{1,16})-([0-9]{1,9})-([0-9a-f]{8})([^<]*)")
_FIELD = re.compile("“([^:]+):”")
_VERSION = re.compile(r" under scheme ([0-9a-f]+)\.$")
_BLANK = "0" * 8


@dataclass(frozen=True)
class Owner:
    """One review in one state folder."""

    began: int  # in microseconds since 1970
    generation: int  # raised by each takeover

    def outranks(self, other: "Owner") -> bool:
        return (self.generation, -self.began) > (other.generation, -other.began)


@dataclass(frozen=True)
class Signature:
    owner: Owner
    field_names: frozenset[str]  # as they stand before the colon in its tags, folded
    scheme_version: str = ""  # older notes do not say


def sign(note_html: str, item_key: str, owner: Owner, field_names: Iterable[str], scheme_version: str = "") -> str:
    names = ", ".join(f"“{html.escape(name, quote=False)}:”" for name in sorted(field_names))
    before = f"{note_html}\n<p>Kept by Tagwright {owner.began:x}-{owner.generation}-"
    after = f"{f' for the tags {names}' if names else ''}{scheme_version and f' under scheme {scheme_version}'}.</p>"
    return before + _checksum(before + _BLANK + after, item_key) + after


def signature(note_html: str, item_key: str) -> Signature | None:
    """The note's signature, or None if it was edited or written for another item."""
    if not (matches := list(_SIGNATURE.finditer(note_html))):
        return None
    found = matches[-1]  # an earlier one is a quote from the paper
    if found[3] != _checksum(note_html[: found.start(3)] + _BLANK + note_html[found.end(3) :], item_key):
        return None
    names, version = frozenset(_FIELD.findall(html.unescape(found[4]))), _VERSION.search(found[4])
    return Signature(Owner(int(found[1], 16), int(found[2])), names, version[1] if version else "")


def _checksum(note_html: str, item_key: str) -> str:
    return hashlib.sha256((item_key + note_digest(note_html)).encode()).hexdigest()[: len(_BLANK)]
