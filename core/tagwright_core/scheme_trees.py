"""Turning the `taxonomy` keys of a scheme's data into trees and labels."""

from pathlib import Path
from typing import Any

from tagwright_core.errors import SchemeError
from tagwright_core.names import fold
from tagwright_core.taxonomies import read_taxonomy

Entry = dict[str, Any]


def plant_trees(scheme: Entry, folder: Path, given: str | None) -> None:
    """Changes `scheme` in place, and leaves whatever is malformed for its validation to explain."""
    holders = [scheme, *_tables(scheme.get("fields"))]
    wanting = [(holder, field) for holder in holders for field in _tables(holder.get("fields")) if "taxonomy" in field]
    if given is not None and len(wanting) != 1:
        raise SchemeError(f"--taxonomy needs one field with the key 'taxonomy', and the scheme has {len(wanting)}.")
    for holder, field in wanting:
        named = field.pop("taxonomy")
        if not isinstance(named, str):
            raise SchemeError(f"field {field.get('name')!r}: 'taxonomy' must be a path or a URL.")
        if given is not None or named.strip():
            taxonomy = read_taxonomy(named, folder) if given is None else read_taxonomy(given, Path())
            field |= {"tree": taxonomy.tree, "labels": _merged(taxonomy.labels, field.get("labels", []))}
        elif holder is scheme:
            raise SchemeError(f"field {field.get('name')!r} needs its taxonomy: give a path or URL with --taxonomy.")
        else:
            left_out = [field, *(column for column in _tables(holder["fields"]) if column.get("only_if"))]
            holder["fields"] = [column for column in holder["fields"] if column not in left_out]


def _tables(entries: object) -> list[Entry]:
    return [entry for entry in entries if isinstance(entry, dict)] if isinstance(entries, list) else []


def _merged(from_taxonomy: list[Entry], own: object) -> object:
    """A label of the scheme that names a node adds to it; the others come after the tree."""
    if not isinstance(own, list):
        return own
    unclaimed = {fold(label["name"]): label for label in from_taxonomy}
    beside = []
    for label in own:
        formerly = label.get("formerly", [])
        names = [label.get("name"), *(formerly if isinstance(formerly, list) else [formerly])]
        if key := next((fold(str(name)) for name in names if fold(str(name)) in unclaimed), None):
            unclaimed.pop(key).update((name, value) for name, value in label.items() if value)
        else:
            beside.append(label)
    return [*from_taxonomy, *beside]
