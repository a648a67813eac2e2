"""Reading text files as editors really save them."""

import math
import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from pydantic_core import ErrorDetails

from tagwright_core.errors import TagwrightError

LARGEST_TEXT_FILE = 5 * 2**20
# Given more code pages to choose from, the library takes short Western files, and even UTF-8, for one of them.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_MOST_MESS = 0.15  # above this, the text is more likely in another alphabet than Western
_FOREIGN_WORD = re.compile(rb"[\x80-\xff]{3}")  # without one, the mess is only signs, such as × for a tick


class Decoded(NamedTuple):
    text: str  # with every line ending as a line feed
    encoding: str  # empty for UTF-8, and where a byte-order mark leaves no doubt


def decode(content: bytes, encoding: str | None = None) -> Decoded:
    """The text in the encoding given, or else as Unicode or Western Windows text. Raises UnicodeError."""
    if encoding:
        text = content.decode(encoding)
    else:
        from charset_normalizer import from_bytes

        matches = from_bytes(content, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
        # The library ranks by how much a text looks like prose, which a few tick marks in UTF-8 do not.
        best = min(matches, key=lambda each: each.encoding != "utf_8", default=None)
        certain = best is not None and (best.bom or best.encoding in ("ascii", "utf_8"))
        if best is None or (not certain and best.chaos >= _MOST_MESS and _FOREIGN_WORD.search(content)):
            raise UnicodeError("no known encoding fits")
        text, encoding = str(best), "" if certain else best.encoding
    return Decoded(text.lstrip("\ufeff").removesuffix("\x1a").replace("\r\n", "\n").replace("\r", "\n"), encoding)


def read_text(path: Path, error: type[TagwrightError] = TagwrightError) -> str:
    try:
        with path.open("rb") as file:
            return as_text(file.read(LARGEST_TEXT_FILE + 1), str(path), error)
    except OSError as cause:
        raise error(f"{path} cannot be read: {cause.strerror}.") from cause


def as_text(content: bytes, place: str, error: type[TagwrightError]) -> str:
    if len(content) > LARGEST_TEXT_FILE:
        raise error(f"{place} is larger than {LARGEST_TEXT_FILE // 2**20} MB.")
    with suppress(UnicodeError):
        if "\0" not in (text := decode(content).text):
            # Text pasted from a web page or a word processor brings these, and no parser takes them for spaces.
            return text.replace("\u00a0", " ")
    raise error(f"{place} is not a text file in a known encoding; save it as plain text in UTF-8.")


def read_toml(path: Path, error: type[TagwrightError] = TagwrightError) -> dict[str, Any]:
    text = read_text(path, error)
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as cause:
        place = re.search(r"at line (\d+)", str(cause))
        line = text.split("\n")[int(place[1]) - 1] if place else ""
        hint = " Use straight quotation marks." if re.search("[=[,] *[“‘]", line) else ""
        hint += " Leave out the ``` lines." if line.startswith("```") else ""
        raise error(f"{path} is not valid TOML: {cause}.{hint}") from cause


def explain(problem: ErrorDetails) -> str:
    """One of pydantic's findings in plain words, without its place."""
    last = problem["loc"][-1] if problem["loc"] else ""
    if problem["type"] == "extra_forbidden":
        return f"'{last}' is not a known key"
    if problem["type"] == "missing":
        return f"'{last}' is missing"
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "value_error" or not isinstance(last, str) or not last:
        return message
    given = f", not {str(problem['input'])[:40]!r}" if problem["type"] == "literal_error" else ""
    return f"'{last}' {message.removeprefix('Input ')}{given}"
