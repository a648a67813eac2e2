"""The workbook for a second coder who installs nothing. It holds no answers, and comes back through `import`."""

import math
import random
from collections.abc import Iterator, Sequence
from pathlib import Path

from tagwright.domain.paper import PaperRecord
from tagwright.domain.review import Review
from tagwright.store import blind, opinions, papers, records
from tagwright.store.database import Database
from tagwright_core.errors import TagwrightError
from tagwright_core.names import tidy
from tagwright_core.scheme import NONE_APPLIES, Field
from tagwright_core.sheets import Cell, Sheet, write_workbook

_USUAL_SHARE = 0.2
_ROWS_PER_PAPER = 4
_ABOUT_THE_PAPER = ("key", "title", "doi", "coder")
_INSTRUCTIONS = (
    "Read each paper and fill in its row on the sheet “coding”. The sheet “definitions” explains every label.",
    "Do not look at the papers' tags or notes in Zotero: they may hold other people's answers.",
    "Where several labels apply, put one in each of the field's columns. If they run out, separate labels with “;”.",
    f"Choose {NONE_APPLIES} if no label applies. A blank cell means that you have not decided.",
    "A field with a sheet of its own takes one row for each thing that you find. Copy a row if you need more.",
    "Leave the columns “key” and “coder” as they are.",
)
_SCREENING = (
    "Read each title and abstract on the sheet “coding”, and choose include or exclude. A reason is optional.",
    _INSTRUCTIONS[1],
    _INSTRUCTIONS[-1],
    "The criteria:",
)


def hand_out(db: Database, review: Review, coder: str, path: Path, size: int | None = None) -> int:
    """Writes the workbook, and returns the number of papers in it."""
    if not (coder := tidy(coder)):
        raise TagwrightError("The second coder needs a name.")
    if path.suffix.lower() != ".xlsx":
        raise TagwrightError(f"The workbook's name must end in .xlsx, and {path.name} does not.")
    if path.exists():
        raise TagwrightError(f"{path} exists and may hold someone's answers; choose another name.")
    with db.transaction():
        chosen = _choose(db, review, coder, size)
        for paper in chosen:
            opinions.assign(db, paper.id, coder)
        write_workbook(path, _sheets(db, review, coder, chosen))
    return len(chosen)


def _choose(db: Database, review: Review, coder: str, size: int | None) -> list[PaperRecord]:
    """The papers for the workbook: those handed to this coder before, then blind ones, then others at random.

    Most records of a screening are never seen, so there the others come first from those that have been.
    """
    present = [paper for paper in papers.of_review(db, review.id) if paper.present]
    if not present:
        raise TagwrightError(f"The review '{review.name}' has no papers yet; its first pass takes them in.")
    before, sample = opinions.assigned_to(db, coder), blind.sample(db, review.id)
    random.shuffle(present)
    present.sort(
        key=lambda paper: (paper.id not in before, paper.id not in sample, review.screening and not paper.begun)
    )
    seen = sum(paper.begun for paper in present) if review.screening else 0
    usual = sum(paper.id in before for paper in present) or sum(paper.id in sample for paper in present)
    size = size or usual or math.ceil(_USUAL_SHARE * (seen or len(present)))
    return sorted(present[:size], key=lambda paper: paper.title)


def _sheets(db: Database, review: Review, coder: str, chosen: Sequence[PaperRecord]) -> list[Sheet]:
    rows: list[list[Cell]] = [[paper.key, paper.title, paper.doi, coder] for paper in chosen]
    about: Sequence[str] = _ABOUT_THE_PAPER
    instructions: Sequence[str] = _INSTRUCTIONS
    if review.screening:
        about, instructions = (*about, "abstract"), (*_SCREENING, *review.scheme.description.splitlines())
        rows = [[*row, records.get(db, paper.id).abstract] for row, paper in zip(rows, chosen, strict=True)]
    fields = review.scheme.fields
    flat = [field for field in fields if not field.type.has_rows]
    repeated = [row for row in rows for _ in range(_ROWS_PER_PAPER)]
    definitions = Sheet(
        "definitions",
        ["field", "kind", "question", "label", "definition", "examples", "unit", "applies when"],
        [row for field in fields for row in _definitions(field, field.name)],
        widths={2: 50, 3: 30, 4: 90, 5: 50, 7: 40},
    )
    return [
        *([_form("coding", about, flat, rows)] if flat else []),
        *(_form(field.name, about, field.fields, repeated) for field in fields if field.type.has_rows),
        definitions,
        Sheet("instructions", ["How to code"], [[line] for line in instructions], widths={0: 120}),
    ]


def _form(name: str, about: Sequence[str], fields: Sequence[Field], rows: list[list[Cell]]) -> Sheet:
    headers = list(about)
    choices = {}
    for field in fields:
        for number in range(1, field.type.entry_columns(field, in_row=name != "coding") + 1):
            choices[len(headers)] = [*(label.name for label in field.labels), NONE_APPLIES]
            headers.append(field.name if number == 1 else f"{field.name} ({number})")
    return Sheet(
        name,
        headers,
        rows,
        choices,
        widths={0: 12, 1: 60}
        | {at: 100 for at, each in enumerate(about) if each == "abstract"}
        | dict.fromkeys(choices, 24),
    )


def _definitions(field: Field, name: str) -> Iterator[list[Cell]]:
    kind = "integer" if field.integer else field.kind
    yield [name, kind, field.question, "", "", "", field.unit, str(field.applies_when or "")]
    for label in field.labels:
        yield [name, "", "", label.name, label.definition, "; ".join(label.examples)]
    for column in field.fields:
        yield from _definitions(column, f"{name}/{column.name}")
