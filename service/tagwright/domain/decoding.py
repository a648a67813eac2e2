"""Decoding stored JSON straight into its type, which is several times as quick as building dictionaries first."""

import json
from typing import TypeVar

import msgspec

T = TypeVar("T")


def decode(text: str | bytes, kind: type[T]) -> T:
    """Keys that the type does not have are passed over."""
    try:
        return msgspec.json.decode(text, type=kind)
    except msgspec.DecodeError:  # as at half of a surrogate pair, which a PDF's text can hold
        return msgspec.convert(json.loads(text), kind, strict=False)
