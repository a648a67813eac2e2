"""Holding a confirmation to the preview that a person saw."""

import hashlib

from pydantic_core import to_json

from tagwright.errors import Conflict


def fingerprint(*shown: object) -> str:
    return hashlib.sha256(to_json(shown)).hexdigest()[:16]


def require_seen(seen: str, present: str) -> None:
    if seen != present:
        raise Conflict("The review has changed since this preview, so nothing was done. Look at the new preview.")
