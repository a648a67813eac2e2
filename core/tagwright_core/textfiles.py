"""Reading text files as editors really save them."""

import codecs
import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic_core import ErrorDetails

from tagwright_core.errors import TagwrightError

LARGEST_TEXT_FILE = 5 * 2**20
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def decode(content: bytes) -> str:
    """UTF-8, UTF-16 or Windows text, with any line ending. Raises UnicodeDecodeError for anything else."""
    encoding = next((name for mark, name in _BYTE_ORDER_MARKS if content.startswith(mark)), None)
    if encoding is None and 0 in content[:2]:
        encoding = "utf-16-be" if content[0] == 0 else "utf-16-le"
    try:
        text = content.decode(encoding or "utf-8")
    except UnicodeDecodeError:
        if encoding:
            raise
        text = content.decode("cp1252")
    return text.lstrip("\ufeff").removesuffix("\x1a").replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path, error: type[TagwrightError] = TagwrightError) -> str:
    try:
        with path.open("rb") as file:
            return as_text(file.read(LARGEST_TEXT_FILE + 1), str(path), error)
    except OSError as cause:
        raise error(f"{path} cannot be read: {cause.strerror}.") from cause


def as_text(content: bytes, place: str, error: type[TagwrightError]) -> str:
    if len(content) > LARGEST_TEXT_FILE:
        raise error(f"{place} is larger than {LARGEST_TEXT_FILE // 2**20} MB.")
    with suppress(UnicodeDecodeError):
        if "\0" not in (text := decode(content)):
            # Text pasted from a web page or a word processor brings these, and no parser takes them for spaces.
            return text.replace("\u00a0", " ")
    raise error(f"{place} is not a text file; save it as plain text in UTF-8.")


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
