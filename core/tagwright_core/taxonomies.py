"""Reading a taxonomy: one `ID:Name` a line with depth by indentation, or a JSON list of nodes."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from tagwright_core.errors import SchemeError
from tagwright_core.names import fold, tidy
from tagwright_core.scheme import DEEPEST_TREE, Field, Name, Node
from tagwright_core.textfiles import LARGEST_TEXT_FILE, as_text, explain, read_text

_TIMEOUT = 30  # seconds
_LINE = re.compile(r"([^\s:]+) ?[:：] ?(.+)")


class _Entry(BaseModel, coerce_numbers_to_str=True):
    id: Name
    name: Name
    parent: Name | None = None
    definition: str | None = None


_ENTRIES = TypeAdapter(list[_Entry])


@dataclass(frozen=True)
class Taxonomy:
    tree: list[Node]
    labels: list[dict[str, str]]  # as a scheme file would give them


def read_taxonomy(source: str, folder: Path) -> Taxonomy:
    """`source` is a URL, a path from `folder`, or the taxonomy's own lines."""
    if "\n" in source.strip():
        place, text = "the taxonomy", source
    elif (place := source.strip()).lower().startswith(("http://", "https://")):
        text = _download(place)
    else:
        place = str(folder / Path(place).expanduser())
        text = read_text(Path(place), SchemeError)
    if text.lstrip().startswith("<"):
        raise SchemeError(f"{place} is a web page, not a taxonomy; give the raw text file.")
    entries = _from_json(text, place) if text.lstrip().startswith(("[", "{")) else _from_lines(text, place)
    if not any(entry.parent for entry in entries):
        raise SchemeError(f"{place} has no node under another; write one ID:Name a line, and indent the children.")
    return _taxonomy(_in_order(entries, place))


def taxonomy_text(field: Field) -> str:
    """Lines that read back as the field's tree."""
    lines = [f"{'  ' * len(field.paths[node.id])}{node.id}:{node.name}" for node in field.tree]
    root = "_" * (1 + max(len(node.id) for node in field.tree))  # the id of no other node
    return "\n".join([f"{root}:{field.name}", *lines])


def _download(url: str) -> str:
    import httpx2

    content = b""
    try:
        with httpx2.stream("GET", url, follow_redirects=True, timeout=_TIMEOUT) as response:
            if not response.is_success:
                raise SchemeError(f"{url} answered {response.status_code} {response.reason_phrase}.")
            for chunk in response.iter_bytes():
                if len(content := content + chunk) > LARGEST_TEXT_FILE:
                    break
    except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
        raise SchemeError(f"{url} cannot be fetched ({error}); download the file and give its path.") from error
    return as_text(content, url, SchemeError)


def _from_json(text: str, place: str) -> list[_Entry]:
    try:
        return _ENTRIES.validate_python(json.loads(text))
    except ValidationError as error:
        problem = error.errors()[0]
        if not problem["loc"]:
            raise SchemeError(f"{place} must hold a list of nodes, each with id, name and parent.") from error
        raise SchemeError(f"{place}, node {int(problem['loc'][0]) + 1}: {explain(problem)}.") from error
    except (ValueError, RecursionError) as error:
        raise SchemeError(f"{place} is not valid JSON: {error}.") from error


def _from_lines(text: str, place: str) -> list[_Entry]:
    entries: list[_Entry] = []
    above: list[tuple[str, str]] = []  # the indentation and id of each open ancestor
    for number, line in enumerate(text.split("\n"), 1):
        content = tidy(line)
        if not content or content.startswith(("#", "```")):
            continue
        if len(content) > 1 and content[0] == content[-1] == '"':  # a spreadsheet quotes cells with commas
            content = content[1:-1].replace('""', '"')
        if not (found := _LINE.fullmatch(content)):
            raise SchemeError(f"{place}, line {number}: '{content[:40]}' is not of the form ID:Name.")
        indent = line[: len(line) - len(line.lstrip())]
        indents = [each for each, _ in above]
        if indent in indents:
            del above[indents.index(indent) :]
        elif above and not indent.startswith(indents[-1]):
            raise SchemeError(
                f"{place}, line {number}: '{found[1]}' lines up with no node above it; indent with tabs throughout."
            )
        entries.append(_Entry(id=found[1], name=found[2], parent=above[-1][1] if above else None))
        above.append((indent, found[1]))
    return entries


def _in_order(entries: Sequence[_Entry], place: str) -> list[_Entry]:
    """Each node, then those under it."""
    children: dict[str | None, list[_Entry]] = {}
    seen: set[str] = set()
    for entry in entries:
        if fold(entry.id) in seen:
            raise SchemeError(f"{place} has two nodes with the id '{entry.id}'.")
        seen.add(fold(entry.id))
        children.setdefault(entry.parent, []).append(entry)

    def under(parent: str | None, depth: int) -> list[_Entry]:
        if depth > DEEPEST_TREE and parent in children:
            raise SchemeError(f"{place} is more than {DEEPEST_TREE} levels deep.")
        return [each for child in children.get(parent, ()) for each in (child, *under(child.id, depth + 1))]

    ordered = under(None, 1)
    reached = {entry.id for entry in ordered}
    if lost := next((entry for entry in entries if entry.id not in reached), None):
        raise SchemeError(f"{place}: the parent '{lost.parent}' of '{lost.id}' is missing, or is under itself.")
    return ordered


def _taxonomy(entries: list[_Entry]) -> Taxonomy:
    """A lone root is only a title. A node with children is only a heading, unless its id is numbered."""
    root = entries.pop(0).id if sum(not entry.parent for entry in entries) == 1 else None
    parents = {entry.parent for entry in entries}
    chosen = [entry for entry in entries if entry.id not in parents or entry.id[-1].isdigit()]
    uses = Counter(fold(entry.name) for entry in chosen)
    return Taxonomy(
        [Node(id=each.id, name=each.name, parent="" if each.parent == root else each.parent or "") for each in entries],
        [
            {
                "name": each.name if uses[fold(each.name)] == 1 else f"{each.name} ({each.id})",
                "node": each.id,
                "definition": tidy(each.definition or ""),
            }
            for each in chosen
        ],
    )
