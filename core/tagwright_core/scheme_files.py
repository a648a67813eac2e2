"""Schemes from TOML, YAML and spreadsheet files, and the ones that ship with Tagwright."""

import logging
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from tagwright_core.errors import SchemeError
from tagwright_core.kind_words import kind_keys
from tagwright_core.scheme import Scheme
from tagwright_core.scheme_trees import plant_trees
from tagwright_core.sheets import SUFFIXES
from tagwright_core.sheets.codebooks import Warn, read_codebook
from tagwright_core.textfiles import explain, read_text, read_toml

_SHIPPED = Path(__file__).parent / "schemes"
_log = logging.getLogger("tagwright")
MOST_LABELS = 5000


def shipped_schemes() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_SHIPPED.glob("*.toml"))}


def load_scheme(name_or_file: str | Path, taxonomy: str | None = None, warn: Warn = _log.warning) -> Scheme:
    """A shipped scheme by its name, or the scheme in a file.

    `taxonomy` replaces the one that it names, and `warn` is told of what a codebook holds that is not read.
    """
    path = Path(name_or_file).expanduser()
    if not path.is_file():
        shipped = shipped_schemes()
        if str(name_or_file).casefold() not in shipped:
            raise SchemeError(f"'{name_or_file}' is neither a file nor a shipped scheme ({', '.join(shipped)}).")
        path = shipped[str(name_or_file).casefold()]
    if path.suffix.lower() == ".toml":
        data: Any = read_toml(path, SchemeError)
    elif path.suffix.lower() in (".yaml", ".yml", ".json"):
        data = _read_yaml(path)
    elif path.suffix.lower() in SUFFIXES:
        data = read_codebook(path, warn)
    else:
        raise SchemeError(f"{path} is not a scheme file: its name must end in .toml, .yaml, .xlsx, .csv or .tsv.")
    try:
        return scheme_from_data(data, path.stem, path.parent, taxonomy)
    except SchemeError as error:
        raise SchemeError(f"{path.stem if path.parent == _SHIPPED else path}: {error}") from error


def scheme_from_data(data: Any, default_name: str, folder: Path = Path(), taxonomy: str | None = None) -> Scheme:
    if not isinstance(data, dict) or not data.get("fields"):
        raise SchemeError("the scheme has no fields; list them under 'fields'.")
    spelt_out = {"name": default_name, **_with_fields(data, depth=0)}
    plant_trees(spelt_out, folder, taxonomy)
    try:
        scheme = Scheme.model_validate(spelt_out)
    except ValidationError as error:
        problem = error.errors()[0]
        raise SchemeError(f"{_place(spelt_out, problem['loc'])}{explain(problem)}.") from error
    if sum(len(each.labels) for field in scheme.fields for each in (field, *field.fields)) > MOST_LABELS:
        raise SchemeError(f"the scheme has more than {MOST_LABELS} labels.")
    return scheme


class _TextLoader(yaml.BaseLoader):
    """Reads every value as text, so that labels such as `no` and `1.10` stay as typed. A null is an empty value."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        keys: set[str] = set()
        for key, value in node.value:
            if str(key.value) in keys:
                raise yaml.MarkedYAMLError(problem=f"'{key.value}' is listed twice", problem_mark=key.start_mark)
            keys.add(str(key.value))
            if key.value != "name" and value.value in ("null", "~") and not value.style:
                value.value = ""
        return super().construct_mapping(node, deep)


def _read_yaml(path: Path) -> Any:
    try:
        return yaml.load(read_text(path, SchemeError), _TextLoader)
    except yaml.MarkedYAMLError as error:
        line = f" on line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise SchemeError(f"{path} is not valid YAML{line}: {error.problem}.") from error
    except (yaml.YAMLError, RecursionError) as error:
        raise SchemeError(f"{path} is not valid YAML: {' '.join(str(error).split())}.") from error


def _with_fields(parent: dict[str, Any], depth: int) -> dict[str, Any]:
    if "fields" not in parent or depth > 2:
        return parent
    fields = _named_entries(parent["fields"], "question")
    if isinstance(fields, list):
        fields = [_field(entry, depth) if isinstance(entry, dict) else entry for entry in fields]
    return {**parent, "fields": fields}


def _field(entry: dict[str, Any], depth: int) -> dict[str, Any]:
    field = dict(_with_fields(entry, depth + 1))
    if isinstance(field.get("kind"), str):
        keys = kind_keys(field["kind"])
        field = keys | field | {"kind": keys.get("kind", field["kind"])}
    if "applies when" in field and "applies_when" not in field:
        field["applies_when"] = field.pop("applies when")
    if "labels" in field:
        field["labels"] = _named_entries(field["labels"] or [], "definition")
    return field


def _named_entries(entries: Any, text_key: str) -> Any:
    """People write a list of names, a list of tables, or a table from names to text or to tables."""
    if isinstance(entries, dict):
        return [_named(name, value, text_key) for name, value in entries.items()]
    if not isinstance(entries, list):
        return entries
    named = []
    for entry in entries:
        if not isinstance(entry, dict):
            named.append({"name": str(entry) if type(entry) is int else entry})
        elif len(entry) == 1 and not entry.keys() & {"name", "kind", text_key}:
            named.append(_named(*next(iter(entry.items())), text_key))
        else:
            named.append(entry)
    return named


def _named(name: str, value: Any, text_key: str) -> dict[str, Any]:
    return {"name": name, **value} if isinstance(value, dict) else {"name": name, text_key: value}


def _place(data: Any, location: tuple[int | str, ...]) -> str:
    steps = []
    for key, index in zip(location[::2], location[1::2], strict=False):
        if key not in ("fields", "labels") or not isinstance(index, int):
            break
        data = data[key][index]
        name = data.get("name") if isinstance(data, dict) else None
        steps.append(f"{str(key)[:-1]} {f'{name!r}' if name else index + 1}")
    return f"{', '.join(steps)}: " if steps else ""
