"""All that a table or a paper's tags say, in one form, whatever the table's layout."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace

from tagwright.domain.review import Review
from tagwright.domain.statuses import MEANINGS, NOT_IMPORTED, ValueStatus
from tagwright.imports.cells import CellReader, Parsed, ticked
from tagwright.imports.layout import IDENTIFIERS, Layout, Target
from tagwright.imports.mapping import Mapping, Rules, header_keys, named
from tagwright.imports.matching import Identity
from tagwright_core.errors import TagwrightError
from tagwright_core.names import fold, tidy
from tagwright_core.scheme import NONE_APPLIES, Field
from tagwright_core.sheets.tables import header_key

_STATUSES = {str(status): status for status in MEANINGS}


@dataclass(frozen=True)
class Source:
    """The row that a mention comes from."""

    paper: Identity
    coder: str
    table: str
    row: int
    route: str = "import"
    exported: bool = False


@dataclass(frozen=True)
class Mention:
    source: Source
    place: str
    target: Target
    parsed: Parsed
    status: ValueStatus = "settled"
    record: Hashable = None  # the same for the cells of one record


class Mentions:
    def __init__(self, review: Review, mapping: Mapping, coder: str = "") -> None:
        self.found: list[Mention] = []
        self.papers: dict[Identity, str] = {}  # where each is first named
        self.problems: list[str] = []
        self.warnings: list[str] = []
        self.tags: Counter[tuple[str, str]] = Counter()  # each tag with what it was taken for, if anything
        self._review, self._mapping, self._coder = review, mapping, coder
        self._readers: dict[Hashable, CellReader] = {}
        self._tag_rules = Rules([mapping.tags])
        self._tag_meanings: dict[str, list[tuple[Field, str]]] = {}

    def read_table(self, layout: Layout) -> None:
        table, targets = layout.table, self._targets_by_name()
        with_noes = [
            any(ticked(row[column]) is False for row in table.rows.values() for column in columns.values())
            for _, columns in layout.ticks
        ]
        strangers: dict[str, str] = {}
        for source, row in self._sources(layout):
            self.papers.setdefault(source.paper, f"{table.place}, row {source.row}")
            status: ValueStatus | None = "settled"
            if layout.status is not None and (status := _STATUSES.get(fold(row[layout.status]) or "settled")) is None:
                self.problems.append(f"{table.cell(source.row, layout.status)}: '{row[layout.status]}' is no status.")
            if status is None or status in NOT_IMPORTED:
                continue
            if layout.long:
                name = " ".join(row[layout.roles[role]] for role in ("field", "column") if role in layout.roles)
                for target in targets.get(header_key(name), ()):
                    record = row[layout.roles["row"]] if "row" in layout.roles else ""
                    self._cell(layout, source, target, layout.roles["value"], status, record)
                if header_key(name) not in targets and row[layout.roles["value"]]:
                    strangers.setdefault(tidy(name), table.cell(source.row, layout.roles["field"]))
            for target, columns in layout.values:
                own_source, own_status = self._exported_beside(layout, source, target, status)
                for column in columns:
                    self._cell(layout, own_source, target, column, own_status, source.row)
            for (field, labels), blank_is_unknown in zip(layout.ticks, with_noes, strict=True):
                self._ticks(layout, source, field, labels, blank_is_unknown)
            if (tags := layout.roles.get("tags")) is not None:
                self.read_tags(source, table.cell(source.row, tags), row[tags].split(";"))
        self.problems += [
            f"{place}: '{name}' is not a field of the scheme; map it under [fields]."
            for name, place in strangers.items()
        ]

    def read_tags(self, source: Source, place: str, tags: Iterable[str]) -> None:
        """A tag says yes to one label, and nothing about the rest of its field."""
        self.papers.setdefault(source.paper, place)
        for tag in filter(None, map(tidy, tags)):
            if tag not in self._tag_meanings:
                self._tag_meanings[tag] = self._meaning(tag)
            meanings = self._tag_meanings[tag]
            self.tags[tag, "; ".join(f"{field.name}: {label}" for field, label in meanings)] += 1
            for field, label in meanings:
                adopted = replace(source, route="adoption")
                self.found.append(Mention(adopted, place, Target(field), Parsed((label,)), "accepted"))

    def _sources(self, layout: Layout) -> Iterator[tuple[Source, list[str]]]:
        table, roles = layout.table, layout.roles
        spans_rows = layout.long or any(target.column for target, _ in layout.values)
        by_key: dict[str, Identity] = {}
        previous: Source | None = None
        seen: set[Identity] = set()
        returning: list[int] = []
        nameless: list[int] = []
        used = list(layout.uses())
        for number, row in table.rows.items():
            paper = Identity(*(row[roles[role]] if role in roles else "" for role in IDENTIFIERS))
            coder = tidy(row[roles["coder"]]) if "coder" in roles else ""
            if not any(paper):
                if not (spans_rows and previous and previous.row == number - 1):
                    if any(row[column] for column in used):
                        nameless.append(number)
                    continue
                paper = previous.paper
            # People fill in the details of a paper, and their own name, on its first row only.
            first = by_key.setdefault(paper.key, paper) if paper.key else paper
            if all(own in ("", earlier) for own, earlier in zip(paper, first, strict=True)):
                paper = first
            if not coder and previous and previous.paper == paper and not layout.exported:
                coder = previous.coder
            if not coder and paper in seen and previous and (paper != previous.paper or not spans_rows):
                returning.append(number)
            seen.add(paper)
            previous = Source(paper, coder or self._coder, table.place, number, exported=layout.exported)
            yield previous, row
        if nameless:
            more = f", nor do {len(nameless) - 1} more, up to row {nameless[-1]}" if nameless[1:] else ""
            self.problems.append(f"{table.place}, row {nameless[0]} names no paper{more}; add a key, DOI or title.")
        if returning and not (layout.long or layout.exported):
            self.warnings.append(
                f"{table.place}, row {returning[0]}: a paper comes up again and no coder is named, so its rows count "
                "as one person's. If they are several people's, name their column as `coder` under [columns]."
            )

    def _exported_beside(
        self, layout: Layout, source: Source, target: Target, status: ValueStatus
    ) -> tuple[Source, ValueStatus]:
        """A wide export has each field's coder and status in columns of their own."""
        if target.column or (column := layout.table.column(f"{target.name} status")) is None:
            return source, status
        row, coder = layout.table.rows[source.row], layout.table.column(f"{target.name} coder")
        stated = _STATUSES.get(fold(row[column]))
        source = replace(source, coder=row[coder] or source.coder) if coder is not None else source
        # Only people's labels are exported in this column, so one beside any other status was typed in since.
        return source, stated if stated in ("accepted", "consensus", "disputed") and stated else status

    def _cell(
        self, layout: Layout, source: Source, target: Target, column: int, status: ValueStatus, record: Hashable
    ) -> None:
        if not (text := layout.table.rows[source.row][column]):
            return
        key = (target.name, layout.exported, layout.long)
        if key not in self._readers:
            self._readers[key] = CellReader(target, self._mapping, layout.exported, one_a_cell=layout.long)
        parsed, place = self._readers[key].read(text), layout.table.cell(source.row, column)
        if target.field.fields and not target.column and parsed.labels != (NONE_APPLIES,):
            self.problems.append(f"{place}: '{target.name}' holds records; name the field as '{target.name}.COLUMN'.")
        elif parsed.labels or parsed.unknown:
            self.found.append(Mention(source, place, target, parsed, status, record))

    def _ticks(
        self, layout: Layout, source: Source, field: Field, columns: dict[str, int], blank_is_unknown: bool
    ) -> None:
        row, rules = layout.table.rows[source.row], self._mapping.rules(field, None)
        marks: dict[str, bool] = {}
        for name, column in columns.items():
            if not row[column] or rules.exact(row[column]) == []:
                continue
            if (mark := ticked(row[column])) is None:
                place = layout.table.cell(source.row, column)
                self.problems.append(f"{place}: '{row[column][:60]}' is neither a yes nor a no; write 1 or 0.")
                return
            marks[label.name if (label := named(field.labels, name)) else name] = mark
        place = f"{layout.table.place}, row {source.row}"
        yes, no = (tuple(label for label, mark in marks.items() if mark == wanted) for wanted in (True, False))
        whole = len(columns) >= len(field.labels) and (len(marks) == len(columns) or not blank_is_unknown)
        said: dict[ValueStatus, tuple[str, ...]] = {"accepted": yes, "rejected": no}
        if marks and whole:
            said = {"settled": yes or (NONE_APPLIES,)}
        self.found += [Mention(source, place, Target(field), Parsed(each), how) for how, each in said.items() if each]

    def _targets_by_name(self) -> dict[str, list[Target]]:
        """For a long table, where the mapping's headers are the texts in the field column."""
        fields = self._review.scheme.fields
        targets = [Target(field, column) for field in fields for column in (None, *field.fields)]
        by_name = {key: [each] for each in targets for key in header_keys(each.field, each.column)}
        given: dict[str, list[Target]] = {}
        for name, entry in self._mapping.fields.items():
            if field := named(fields, name):
                for column, texts in entry.items() if isinstance(entry, dict) else [("", entry)]:
                    for text in texts:
                        given.setdefault(header_key(text), []).append(Target(field, named(field.fields, column)))
        return by_name | given

    def _meaning(self, tag: str) -> list[tuple[Field, str]]:
        convention = self._review.convention
        if convention.status(tag) or ((own := convention.label(tag)) and own.suggested):
            return []
        given = self._tag_rules.exact(tag)
        if given is not None or (given := self._tag_rules.loose(tag)) is not None:
            if len(found := [each for text in given if (each := self._label(text))]) < len(given):
                raise TagwrightError(f"The mapping gives the tag '{tag}' the meaning {given}; write \"field: label\".")
            return found
        if own and own.known:
            return [(own.field, own.name)]
        if spelt_out := self._label(tag):
            return [spelt_out]
        bare = [(field, label.name) for field in self._review.scheme.fields if (label := field.label(tag))]
        return bare if len(bare) == 1 else []

    def _label(self, text: str) -> tuple[Field, str] | None:
        for separator in re.finditer("[:/=]", text):
            field = named(self._review.scheme.fields, text[: separator.start()].lstrip("#"))
            if field and not field.fields and (name := tidy(text[separator.end() :])):
                if label := named(field.labels, name):
                    return field, label.name
                return (field, name) if not field.closed or fold(name) == NONE_APPLIES else None
        return None
