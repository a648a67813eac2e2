"""What the model predicts: one yes or no per label, and what the examples say about each."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt

from tagwright_core.engines.base import Example, Judgement, Row
from tagwright_core.engines.quick.encoder import Floats
from tagwright_core.names import fold, tidy
from tagwright_core.scheme import Field, Label, Scheme

Mask = npt.NDArray[np.bool_]

_MOST_LEARNT = 40  # values of an open or records field, beyond the scheme's own; the commonest are kept


@dataclass(frozen=True)
class Target:
    label: Label
    key: str
    learnt: bool = False  # known from the examples alone
    row: Row | None = None


@dataclass(frozen=True)
class Group:
    """A field's targets, which take the columns `span` of every matrix."""

    field: Field
    targets: tuple[Target, ...]
    span: slice


def groups_of(scheme: Scheme, examples: Sequence[Example]) -> list[Group]:
    groups: list[Group] = []
    for field in (each for each in scheme.fields if not each.type.extracted):
        listed = [Target(label, fold(label.name)) for label in field.labels]
        targets = (*listed, *_learnt_targets(field, examples))
        start = groups[-1].span.stop if groups else 0
        groups.append(Group(field, targets, slice(start, start + len(targets))))
    return groups


def truth_of(groups: Sequence[Group], examples: Sequence[Example]) -> Floats:
    """Examples by targets: 1 for yes, 0 for no, and NaN where nobody has said."""
    truth = np.full((len(examples), groups[-1].span.stop), np.nan)
    for group in groups:
        for row, example in enumerate(examples):
            if (judgement := example.fields.get(group.field.name)) is not None:
                truth[row, group.span] = _verdicts(group, judgement)
    return truth


def settled_of(groups: Sequence[Group], examples: Sequence[Example]) -> Mask:
    """Examples by targets: whether the field's whole value is known, and not just some of its labels."""
    settled = np.zeros((len(examples), groups[-1].span.stop), dtype=bool)
    for group in groups:
        for row, example in enumerate(examples):
            settled[row, group.span] = _complete(group.field, example.fields.get(group.field.name, Judgement()))
    return settled


def fields_of(groups: Sequence[Group]) -> npt.NDArray[np.int64]:
    """The number of each target's group."""
    return np.repeat(np.arange(len(groups)), [len(group.targets) for group in groups])


def _complete(field: Field, judgement: Judgement) -> bool:
    return judgement.settled or (field.type.one_value and bool(judgement.yes))


def _verdicts(group: Group, judgement: Judgement) -> list[float]:
    if group.field.type.has_rows:
        yes = {target.key for target in _affirmed(group.field, judgement)}
    else:
        yes = {fold(name) for name in judgement.yes}
    no = {fold(name) for name in judgement.no}
    complete = _complete(group.field, judgement)
    return [1 if each.key in yes else 0 if complete or each.key in no else np.nan for each in group.targets]


def _learnt_targets(field: Field, examples: Sequence[Example]) -> list[Target]:
    if field.closed:
        return []
    counts: Counter[str] = Counter()
    targets: dict[str, Target] = {}
    for example in examples:
        affirmed = {each.key: each for each in _affirmed(field, example.fields.get(field.name, Judgement()))}
        targets |= {key: each for key, each in affirmed.items() if key not in targets}
        counts.update(key for key in affirmed if field.label(key) is None)
    commonest = sorted(counts, key=lambda key: (-counts[key], key))[:_MOST_LEARNT]
    # In an order that further verdicts do not change, so that papers' representations can be kept.
    return [targets[key] for key in sorted(commonest)]


def _affirmed(field: Field, judgement: Judgement) -> list[Target]:
    if field.type.has_rows:
        return [target for row in judgement.rows if (target := _row_target(field, row))]
    return [_learnt(name, "", fold(name)) for name in sorted(judgement.yes) if tidy(name)]


def _row_target(field: Field, row: Row) -> Target | None:
    """A kind of row, told by its closed columns: free text from another paper would be wrong in this one."""
    columns = [column for column in field.fields if not column.type.extracted]
    columns = [column for column in columns if column.closed] or columns
    kept: Row = dict.fromkeys(column.name for column in field.fields)
    names: list[str] = []
    definitions: list[str] = []
    for column in columns:
        value = row.get(column.name)
        values = sorted(value) if isinstance(value, list) else [value] if value else []
        kept[column.name] = values if isinstance(value, list) else value
        names += values
        definitions += [label.definition for each in values if (label := column.label(each))]
    if not tidy("".join(names)):
        return None
    return _learnt(", ".join(names), " ".join(definitions), fold(json.dumps(kept, ensure_ascii=False)), kept)


def _learnt(name: str, definition: str, key: str, row: Row | None = None) -> Target:
    # People's values need not pass a scheme's checks on names.
    return Target(Label.model_construct(name=tidy(name), id=key, definition=definition), key, learnt=True, row=row)
