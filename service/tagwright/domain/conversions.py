"""Turning an open field or column into a number or a text: how each value that people gave is read from then on."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from tagwright.domain.changes import FieldChange
from tagwright.domain.paper_state import PaperState
from tagwright.domain.scheme_diff import Difference, is_conversion
from tagwright.wording import counted
from tagwright_core.errors import TagwrightError
from tagwright_core.kinds import cell_texts
from tagwright_core.names import fold
from tagwright_core.scheme import NONE_APPLIES, Field, Scheme

_EXAMPLES = 3


def with_conversions(old: Scheme, difference: Difference, papers: Sequence[PaperState]) -> Difference:
    """Adds the reading of each value in use to the change, and an account of it to the steps.

    A value that cannot be read is kept as it was written, and its field is reopened on that paper.
    """
    changes, steps, before = dict(difference.fields), list(difference.steps), {each.id: each for each in old.fields}
    for field in (field for field in difference.scheme.fields if field.id in before):
        verdicts = [each for paper in papers for each in paper.history if each.field_id == field.id]
        opinions = [each for paper in papers for each in paper.opinions if each.field_id == field.id]
        change = changes.get(field.id, FieldChange())
        if is_conversion(before[field.id], field):
            names = {each.label_id: each.label for each in verdicts if each.decision in ("yes", "no")}
            names |= {label_id: name for each in opinions for label_id, name in each.labels.items()}
            read = _read(field, names.values())
            labels = {key: (fold(read[name]), read[name]) for key, name in names.items() if name in read}
            unread = frozenset(names.keys() - labels.keys())
            changes[field.id] = change.model_copy(update={"labels": labels, "unread": unread})
            steps += _account(field.name, set(names.values()), read)
            given = ({v.label for v in paper.verdicts_on(field) if v.affirms} for paper in papers)
            if several := sum(len({read.get(name, name) for name in own}) > 1 for own in given):
                steps.append(
                    f"“{field.name}” has several values on {counted(several, 'paper')}, for you to choose from."
                )
        rows = [each.row for each in verdicts if each.row] + [row for each in opinions for row in each.rows]
        columns = {column.id: column for column in before[field.id].fields}
        for column in (each for each in field.fields if each.id in columns and is_conversion(columns[each.id], each)):
            texts = {text for row in rows for text in cell_texts(row.get(column.id))}
            read = {text: value for text, value in _read(column, texts).items() if value != NONE_APPLIES}
            change = changes[field.id] = change.model_copy(update={"columns": change.columns | {column.id: read}})
            steps += _account(f"{field.name}/{column.name}", texts, read)
    return replace(difference, fields=changes, steps=steps)


def _read(field: Field, texts: Iterable[str]) -> dict[str, str]:
    read = {}
    for text in texts:
        with suppress(TagwrightError):
            read[text] = field.type.parse(field, text)
    return read


def _account(path: str, texts: set[str], read: dict[str, str]) -> list[str]:
    changed = [f"“{text}” as {value}" for text, value in sorted(read.items()) if text != value]
    unread = [f"“{text}”" for text in sorted(texts - read.keys())]
    steps = []
    if changed:
        steps.append(
            f"In “{path}”, read {counted(len(changed), 'value')} anew, such as {', '.join(changed[:_EXAMPLES])}."
        )
    if unread:
        steps.append(f"In “{path}”, keep as written, for you to correct: {', '.join(unread)}.")
    return steps
