"""Matching a new scheme with the review's by names, and working out what the difference means."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import ValidationError

from tagwright.domain.changes import FieldChange
from tagwright_core.errors import SchemeError
from tagwright_core.names import fold
from tagwright_core.scheme import Field, Label, Scheme
from tagwright_core.textfiles import explain

Named = TypeVar("Named", Field, Label)


@dataclass(frozen=True)
class Difference:
    scheme: Scheme  # the new one, with the review's ids and every former name
    fields: dict[str, FieldChange]
    added: list[str]  # field ids
    steps: list[str]
    hints: list[str]
    recode: bool  # the engine's stored answers do not cover the new scheme


def compare(old: Scheme, new: Scheme, earlier: Mapping[str, Scheme] = {}, keep: Collection[str] = ()) -> Difference:
    """Works out the change from `old` to `new`. Fields named in `keep` are not reopened.

    `earlier` are the review's schemes by version, oldest first: a field or a meaning of theirs may come back.
    """
    for name in keep:
        if new.field(name) is None:
            raise SchemeError(f"The new scheme has no field '{name}' to keep settled.")
    kept = {field.name for name in keep if (field := new.field(name))}
    last_seen = {field.id: field for scheme in earlier.values() for field in scheme.fields}
    removed = [field for field in last_seen.values() if all(field.id != each.id for each in old.fields)]
    comparison = _Comparison(earlier)
    fields = comparison.fields(old.fields, new.fields, removed, kept)
    try:
        scheme = Scheme.model_validate(new.model_dump() | {"name": old.name, "fields": fields})
    except ValidationError as error:
        raise SchemeError(f"The changed scheme is not valid: {explain(error.errors()[0])}.") from error
    if not comparison.steps and scheme.version != old.version:
        comparison.steps.append("Change wording, order or settings only.")
    added = [field.id for field in scheme.fields if all(field.id != each.id for each in old.fields)]
    recode = comparison.recode or old.appendices != new.appendices
    return Difference(scheme, comparison.changes, added, comparison.steps, comparison.hints, recode)


class _Comparison:
    def __init__(self, earlier: Mapping[str, Scheme]) -> None:
        self.earlier = earlier
        self.changes: dict[str, FieldChange] = {}
        self.steps: list[str] = []
        self.hints: list[str] = []
        self.recode = False

    def fields(
        self, old: Sequence[Field], new: Sequence[Field], removed: Sequence[Field], kept: Collection[str]
    ) -> list[dict[str, Any]]:
        matches = self._match_fields(old, new, "")
        taken = {field.id for field in (*old, *removed)}
        dumps = []
        for field, source in zip(new, matches, strict=True):
            returning = (each for each in removed if fold(each.name) == fold(field.name) and _alike(each, field))
            if source is None and (source := next(returning, None)):
                self.steps.append(f"Bring back the field “{field.name}”, with its verdicts.")
                self.recode = True
            if source is None:
                self.steps.append(f"Add the field “{field.name}”, unknown on every paper.")
                self.recode = True
                dumps.append(field.model_dump() | {"id": _free_id(field.id, taken)})
                continue
            dump, change, reasons = self._field(source, field, field.name)
            dump["formerly"] = _former_names(field, [source], new)
            reopened = bool(reasons) and field.name not in kept
            if reasons:
                outcome = f"Reopen “{field.name}”" if reopened else f"Keep “{field.name}” settled, as asked"
                self.steps.append(f"{outcome}: {'; '.join(reasons)}.")
                self.recode = True
            if restores := self._restored_versions(source, dump, change):
                self.steps.append(f"“{field.name}” is again as it was earlier, so what was decided then counts again.")
            if (change := change.model_copy(update={"reopened": reopened, "restores": restores})) != FieldChange():
                self.changes[source.id] = change
            dumps.append(dump)
        return dumps

    def _restored_versions(self, old: Field, dump: dict[str, Any], change: FieldChange) -> frozenset[str]:
        """The earlier versions in which the field meant what it is about to mean again."""
        try:
            new = Field.model_validate(dump)
        except ValidationError:
            return frozenset()  # `compare` says what is wrong
        if _same_meaning(old, new) or (change.labels and not change.parted) or change.columns:
            return frozenset()
        then = ((version, field) for version, scheme in self.earlier.items() for field in scheme.fields)
        return frozenset(version for version, field in then if field.id == old.id and _same_meaning(field, new))

    def _match_fields(self, old: Sequence[Field], new: Sequence[Field], within: str) -> list[Field | None]:
        matches: list[Field | None] = []
        for field, sources in zip(new, _match(old, new), strict=True):
            if len(sources) > 1:
                raise SchemeError(f"Fields cannot be merged, and '{field.name}' would replace several; rename one.")
            if sources and not _alike(sources[0], field):
                raise SchemeError(f"'{field.name}' cannot change to or from records; add a field under a new name.")
            matches.append(sources[0] if sources else None)
            if sources and sources[0].name != field.name:
                self.steps.append(f"Rename the field “{within}{sources[0].name}” to “{field.name}”.")
        gone = [field for field in old if field not in matches]
        self.steps += [f"Remove the field “{within}{field.name}”; your verdicts and tags stay." for field in gone]
        if gone and (fresh := [field for field, match in zip(new, matches, strict=True) if match is None]):
            self._hint(f"{within}{gone[0].name}", fresh[0].name)
        return matches

    def _field(self, old: Field, new: Field, path: str) -> tuple[dict[str, Any], FieldChange, list[str]]:
        """The field with the old ids, how stored labels are to be read, and the reasons to reopen it."""
        reasons = []
        if is_conversion(old, new):
            self.steps.append(f"Turn “{path}” into a {new.kind}; your values{' and tags' * ('/' not in path)} stay.")
            self.recode = True
        elif old.kind != new.kind:
            reasons.append(f"it changes from {old.kind} to {new.kind}")
        if _reworded(old.question, new.question):
            reasons.append("its question changes")
        if _reworded(old.unit, new.unit):
            reasons.append("its unit changes")
        if old.applies_when != new.applies_when:
            when = f"only when “{new.applies_when}”" if new.applies_when else "to every paper"
            self.steps.append(f"Have “{path}” apply {when}; its verdicts stay.")
        if old.tree != new.tree:
            self.steps.append(f"Change the taxonomy of “{path}”; labels keep their verdicts, and levels follow it.")
        labels, ids, parted = self._labels(old, new, path, reasons)
        columns, cells = [], {}
        taken = {column.id for column in old.fields}
        for column, source in zip(new.fields, self._match_fields(old.fields, new.fields, f"{path}/"), strict=True):
            if source is None:
                reasons.append(f"the column “{column.name}” is new")
                columns.append(column.model_dump() | {"id": _free_id(column.id, taken)})
                continue
            dump, change, own = self._field(source, column, f"{path}/{column.name}")
            columns.append(dump | {"formerly": _former_names(column, [source], new.fields)})
            reasons += [f"in “{column.name}” {reason}" for reason in own]
            if column.closed and change.labels:
                cells[source.id] = {old_id: new_id for old_id, (new_id, _) in change.labels.items()}
        dump = new.model_dump() | {"id": old.id, "labels": labels, "fields": columns}
        return dump, FieldChange(labels=ids, columns=cells, parted=parted), reasons

    def _labels(
        self, old: Field, new: Field, path: str, reasons: list[str]
    ) -> tuple[list[dict[str, Any]], dict[str, tuple[str, str]], dict[str, tuple[str, str]]]:
        """The labels with their ids, and `FieldChange.labels` and `FieldChange.parted`."""
        # In an open field, any name may have been used without being listed.
        unlisted = {fold(name): name for label in new.labels for name in (label.name, *label.formerly)}
        free = [] if old.closed else [Label(name=name) for name in unlisted.values() if old.label(name) is None]
        matches = _match([*old.labels, *free], new.labels)
        taken = {label.id for label in old.labels}
        ids: dict[str, tuple[str, str]] = {}
        dumps: list[dict[str, Any]] = []
        fresh = []
        for label, sources in zip(new.labels, matches, strict=True):
            # A merge under a new name takes a new id, so that its sources' ids are free if it is ever undone.
            continues = len(sources) == 1 or any(fold(source.name) == fold(label.name) for source in sources)
            label_id = sources[0].id if continues else _free_id(label.id, taken)
            dumps.append(label.model_dump() | {"id": label_id, "formerly": _former_names(label, sources, new.labels)})
            if any(source.name != label.name for source in sources):
                ids |= {source.id: (label_id, label.name) for source in sources}
                names = [f"“{each.name}”" for each in sources if each not in free or each.name != label.name]
                how = "Merge {} into" if len(names) > 1 else "Rename {} to"
                self.steps.append(f"{how.format(' and '.join(names))} “{label.name}” in “{path}”.")
            if not sources:
                fresh.append(label.name)
            elif len(sources) == 1 and _reworded(sources[0].definition, label.definition):
                reasons.append(f"the definition of “{label.name}” changes")
        gone = [label for label in old.labels if all(label not in sources for sources in matches)]
        for label in gone:
            if new.closed:
                self.steps.append(f"Remove “{label.name}” from “{path}”; your tags stay until you decide anew.")
            elif label.id != fold(label.name):
                ids[label.id] = (fold(label.name), label.name)
        if fresh and new.closed:
            # A label that comes out of a merge is not new, and taking it for a rename would give it the others' papers.
            merged = dict.fromkeys(origin.name for name in fresh if (origin := old.label(name)))
            reasons += [f"“{name}” is split again" for name in merged]
            if unseen := [name for name in fresh if old.label(name) is None]:
                reasons.append(f"nobody has judged {', '.join(f'“{name}”' for name in unseen)} yet")
                if replaced := [label for label in gone if label.name not in merged]:
                    self._hint(f"{path}: {replaced[0].name}", unseen[0])
        # Several new labels that were all one old label come out of a merge.
        origins = [old.label(dump["name"]) for dump in dumps]
        parted = {
            fold(dump["name"]): (dump["id"], dump["name"])
            for dump, origin in zip(dumps, origins, strict=True)
            if origin and origins.count(origin) > 1
        }
        return dumps, ids, parted

    def _hint(self, old: str, new: str) -> None:
        self.hints.append(f'If “{new}” is “{old}” under a new name, stop and add: --rename "{old}" "{new}"')


def _match(old: Sequence[Named], new: Sequence[Named]) -> list[list[Named]]:
    """What each new thing continues: by name, `formerly` or id, by an earlier name, or by an unchanged definition."""
    left = {fold(thing.name): thing for thing in old}
    matches = [[left.pop(name)] if (name := fold(thing.name)) in left else [] for thing in new]

    def claim(sources: list[Named], found: Iterable[Named]) -> None:
        sources += [left.pop(fold(each.name)) for each in list(found)]

    for thing, sources in zip(new, matches, strict=True):
        former = set(map(fold, thing.formerly))
        explicit = thing.id if thing.id != fold(thing.name) and not sources else None
        claim(sources, (each for name, each in left.items() if name in former or each.id == explicit))
    for thing, sources in zip(new, matches, strict=True):
        if not sources:
            # One that several new things were once part of is split, and none of them continues it.
            heirs = {
                name: [one for one in new if fold(one.name) in map(fold, each.formerly)] for name, each in left.items()
            }
            claim(sources, (left[name] for name, own in heirs.items() if own == [thing]))
    for thing, sources in zip(new, matches, strict=True):
        if not sources and (text := _text(thing)) and sum(_text(each) == text for each in new) == 1:
            same = [each for each in left.values() if _text(each) == text]
            claim(sources, same if len(same) == 1 else ())
    return matches


def _former_names(
    thing: Field | Label, sources: Iterable[Field | Label], siblings: Sequence[Field | Label]
) -> list[str]:
    """All that it was ever called, except the names that now mean something else."""
    names: list[str] = [name for source in sources for name in (*source.formerly, source.name)]
    used = {fold(name) for each in siblings if each is not thing for name in (each.name, *each.formerly)}
    return sorted({name for name in (*names, *thing.formerly) if name != thing.name and fold(name) not in used})


def _text(thing: Field | Label) -> str:
    return fold(thing.definition if isinstance(thing, Label) else thing.question)


def _reworded(old: str, new: str) -> bool:
    """Whether the text changes. Writing a definition for the first time, or dropping one, does not count."""
    return bool(fold(old) and fold(new)) and fold(old) != fold(new)


def is_conversion(old: Field, new: Field) -> bool:
    """Whether free labels, or a text, become a number or a text. Their values are read anew, and stay decided."""
    return old.kind != new.kind and new.type.extracted and not (old.closed or old.type.numeric)


def _same_meaning(one: Field, other: Field) -> bool:
    """Whether two versions of a field ask the same and offer the same labels, by their ids or by their names."""

    def meaning(field: Field, by_id: bool) -> Hashable:
        labels = frozenset((label.id if by_id else fold(label.name), _text(label)) for label in field.labels)
        columns = frozenset((column.id, meaning(column, by_id=True)) for column in field.fields)
        return field.kind, fold(field.unit), _text(field), labels, columns

    return any(meaning(one, by_id) == meaning(other, by_id) for by_id in (True, False))


def _alike(one: Field, other: Field) -> bool:
    return one.type.has_rows == other.type.has_rows


def _free_id(wanted: str, taken: set[str]) -> str:
    while wanted in taken:
        wanted += "+"
    taken.add(wanted)
    return wanted
