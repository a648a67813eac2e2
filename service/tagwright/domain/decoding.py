"""Decoding stored JSON straight into its type, which is several times as quick as building dictionaries first."""

import json
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")
_decoder: Callable[[Any], msgspec.json.Decoder[Any]] = cache(msgspec.json.Decoder)


def decode(text: str | bytes, kind: type[T]) -> T:
    """Keys that the type does not have are passed over."""
    try:
        decoded: T = _decoder(kind).decode(text)
        return decoded
    except msgspec.DecodeError:  # as at half of a surrogate pair, which a PDF's text can hold
        return msgspec.convert(json.loads(text), kind, strict=False)
