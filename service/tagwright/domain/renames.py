"""Renames that are stated apart from a scheme file."""

from collections.abc import Iterable
from typing import Any

from pydantic import ValidationError

from tagwright.domain.changes import Rename
from tagwright_core.errors import SchemeError
from tagwright_core.kinds import KINDS
from tagwright_core.names import fold, nearest, tidy
from tagwright_core.scheme import Scheme
from tagwright_core.textfiles import explain

Dump = dict[str, Any]


def parse_rename(old: str, new: str) -> Rename:
    """Reads a rename from a command's arguments.

    `old` is "field" or "field: label". `new` is the new name, with or without the field before it.
    """
    field, _, label = (tidy(part) for part in old.partition(":"))
    head, colon, rest = new.partition(":")
    return Rename(field, label, tidy(rest if label and colon and fold(head) == fold(field) else new))


def renamed(scheme: Scheme, rename: Rename) -> Scheme:
    """The scheme with one name changed. Taking the name of another label merges the two."""
    dump = scheme.model_dump(mode="json")
    siblings, field = _field(dump, rename.field)
    if not rename.label:
        thing = field
    else:
        siblings = field["labels"]
        if not KINDS[field["kind"]].closed and not _lookup(siblings, rename.label):
            siblings.append({"name": rename.label, "formerly": []})
        thing = _find(siblings, rename.label, "label")
    target = next(
        (each for each in siblings if each is not thing and fold(each["name"]) == fold(rename.new_name)), None
    )
    if target and not rename.label:
        raise SchemeError(f"There is already a field '{target['name']}', and fields cannot be merged.")
    if target:
        target["formerly"] += [*thing["formerly"], thing["name"]]
        siblings.remove(thing)
    else:
        for each in siblings:
            each["formerly"] = [name for name in each["formerly"] if fold(name) != fold(rename.new_name)]
        thing |= {"name": rename.new_name, "formerly": [*thing["formerly"], thing["name"]]}
    return _scheme(dump)


def annotated(new: Scheme, old: Scheme, renames: Iterable[Rename]) -> Scheme:
    """The new scheme as if its file had said `formerly`. Fields' renames count first."""
    dump = new.model_dump(mode="json")
    for rename in sorted(renames, key=lambda each: (bool(each.label), "/" in each.field)):
        if not rename.label:
            source = _field(old.model_dump(mode="json"), rename.field)[1]
            parent, slash, _ = rename.field.rpartition("/")
            path = f"{parent}/{rename.new_name}" if slash and not old.field(rename.field) else rename.new_name
            _field(dump, path)[1]["formerly"] += [*source["formerly"], source["name"]]
            continue
        field = _field(dump, rename.field)[1]
        before = _field(old.model_dump(mode="json"), rename.field, field["formerly"])[1]
        if KINDS[before["kind"]].closed:
            _find(before["labels"], rename.label, "label")
        _find(field["labels"], rename.new_name, "label")["formerly"].append(rename.label)
    return _scheme(dump)


def _field(scheme: Dump, path: str, also: Iterable[str] = ()) -> tuple[list[Dump], Dump]:
    """The field or column, and the list that it is in."""
    fields = scheme["fields"]
    parent, _, column = path.rpartition("/")
    if not _lookup(fields, path) and (records := _lookup(fields, parent)):
        fields, path = records["fields"], column
    found = next(filter(None, (_lookup(fields, name) for name in (path, *also))), None)
    return fields, found or _find(fields, path, "field")


def _lookup(things: list[Dump], name: str) -> Dump | None:
    return next((each for each in things if fold(name) in map(fold, (each["name"], *each["formerly"]))), None)


def _find(things: list[Dump], name: str, what: str) -> Dump:
    if found := _lookup(things, name):
        return found
    closest = nearest(name, (each["name"] for each in things))
    raise SchemeError(f"There is no {what} '{name}'.{f' Did you mean {closest!r}?' if closest else ''}")


def _scheme(dump: Dump) -> Scheme:
    try:
        return Scheme.model_validate(dump)
    except ValidationError as error:
        raise SchemeError(f"That rename is not possible: {explain(error.errors()[0])}.") from error
