"""All that a table or a paper's tags say, in one form, whatever the table's layout."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace

from tagwright.domain.review import Review
from tagwright.domain.statuses import MEANINGS, NOT_IMPORTED, ValueStatus
from tagwright.imports.cells import DAY_AND_MONTH, MONTH_AND_YEAR, WHOLE_DATE, CellReader, Parsed
from tagwright.imports.consensus import is_consensus
from tagwright.imports.identities import Identity
from tagwright.imports.layout import Layout, Target, targets_by_name
from tagwright.imports.mapping import Mapping, named
from tagwright.imports.marks import Marks, ticked
from tagwright.imports.rows import entries
from tagwright.imports.tags import TagMeanings
from tagwright.wording import TO_CHECK
from tagwright_core.names import fold, tidy
from tagwright_core.scheme import NONE_APPLIES, Field
from tagwright_core.sheets.tables import header_key

_STATUSES = {str(status): status for status in MEANINGS}
_THOUSANDS_OR_DECIMALS = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")
_OTHER = re.compile(r"(?:^|(?<=; ))Other: +")  # Covidence puts this before what was typed beside a list of choices
_MAY_BE_A_DATE = "is a date, which Excel may have made of a range or a fraction."
_RETYPE = "Type it again as text, or map it under [values]."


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
        self._tag_meanings = TagMeanings(review, mapping)

    def read_table(self, layout: Layout) -> None:
        table, targets = layout.table, targets_by_name(self._review.scheme, self._mapping)
        marks = [self._marks(layout, field, columns) for field, columns in layout.ticks]
        strangers: dict[str, str] = {}
        held = 0
        for source, row in self._sources(layout):
            self.papers.setdefault(source.paper, f"{table.place}, {table.row_name(source.row)}")
            status: ValueStatus | None = "consensus" if is_consensus(source.coder) else "settled"
            if layout.status is not None and (status := _STATUSES.get(fold(row[layout.status]) or "settled")) is None:
                self.problems.append(f"{table.cell(source.row, layout.status)}: '{row[layout.status]}' is no status.")
            if status is None or status in NOT_IMPORTED:
                continue
            if layout.long:
                name = layout.field_named(row)
                for target in targets.get(header_key(name), ()):
                    record = row[layout.roles["row"]] if "row" in layout.roles else ""
                    self._cell(layout, source, target, layout.roles["value"], status, record)
                if header_key(name) not in targets and row[layout.roles["value"]]:
                    strangers.setdefault(tidy(name), table.cell(source.row, layout.roles["field"]))
            unsettled = layout.unsettled(row)
            for target, columns in layout.values:
                if header_key(target.field.name) in unsettled:
                    held += any(row[column] for column in columns)
                    continue
                own_source, own_status = self._exported_beside(layout, source, target, status)
                for column in columns:
                    self._cell(layout, own_source, target, column, own_status, source.row)
            for (field, labels), meanings in zip(layout.ticks, marks, strict=True):
                self._ticks(layout, source, field, labels, meanings, status)
            for column, tags in layout.tags(row):
                self.read_tags(source, table.cell(source.row, column), tags)
        if held:
            self.problems.append(
                f"{table.place}: values in fields that the column '{TO_CHECK}' lists may be a machine's or partial. "
                "Once you have checked one, delete its field there."
            )
        self.problems += [
            f"{place}: '{name}' is not a field of the scheme; map it under [fields]."
            for name, place in strangers.items()
        ]

    def read_tags(self, source: Source, place: str, tags: Iterable[str]) -> None:
        """A tag says yes to one label, and nothing about the rest of its field."""
        self.papers.setdefault(source.paper, place)
        for tag in filter(None, map(tidy, tags)):
            meanings = self._tag_meanings.of(tag)
            self.tags[tag, "; ".join(f"{field.name}: {label}" for field, label in meanings)] += 1
            for field, label in meanings:
                adopted = replace(source, route="adoption")
                self.found.append(Mention(adopted, place, Target(field), Parsed((label,)), "accepted"))

    def _sources(self, layout: Layout) -> Iterator[tuple[Source, list[str]]]:
        table = layout.table
        spans_rows = layout.long or any(target.column for target, _ in layout.values)
        found = list(entries(layout, spans_rows))
        # Without one of its rows, the rest would pass for a paper's whole value.
        spoilt = {(each.paper, each.coder) for each in found if each.row in table.overlong and each.paper}
        overruled = {paper for paper, coder in spoilt if is_consensus(coder)}
        previous: Identity | None = None
        seen: set[Identity] = set()
        returning: list[int] = []
        nameless: list[int] = []
        used = list(layout.uses())
        for number, paper, coder in found:
            row = table.rows[number]
            if number in table.overlong:
                self.problems.append(table.overlong[number])
            elif paper is None:
                nameless += [number] * any(row[column] for column in used)
            elif (paper, coder) in spoilt or paper in overruled:
                self.problems.append(f"{table.place}, row {number} goes with a row that has too many cells.")
            else:
                if not coder and paper in seen and (paper != previous or not spans_rows):
                    returning.append(number)
                seen.add(previous := paper)
                who = coder or self._coder
                # A results sheet that nobody claims as their own coding is the review's past, like any export.
                exported = layout.exported or (not who and table.column(TO_CHECK) is not None)
                yield Source(paper, who, table.place, number, exported=exported), row
        if nameless:
            first, last = table.row_name(nameless[0]), table.row_name(nameless[-1])
            more = f", nor do {len(nameless) - 1} more, up to {last}" if nameless[1:] else ""
            self.problems.append(f"{table.place}, {first} names no paper{more}; add a key, DOI or title.")
        if returning and not (layout.long or layout.exported):
            self.warnings.append(
                f"{table.place}, {table.row_name(returning[0])}: a paper comes up again and no coder is named, so its "
                "rows count as one person's. If they are several people's, name their column as `coder` under "
                "[columns]."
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
        if layout.serial is not None and not target.leaf.closed:
            text = _OTHER.sub("", text)
        if target.leaf.type.numeric:
            text = layout.table.number(source.row, column)
        key = (target.name, layout.exported, layout.long)
        if key not in self._readers:
            self._readers[key] = CellReader(target, self._mapping, layout.exported, one_a_cell=layout.long)
        parsed, place = self._readers[key].read(text), layout.table.cell(source.row, column)
        if target.leaf.type.numeric and not target.leaf.integer and column in layout.decimal_commas:
            typed = (source.row, column) not in layout.table.grid.exact
            if typed and parsed.labels and _THOUSANDS_OR_DECIMALS.fullmatch(text):
                why = f"'{text}' may have thousands or decimals, in a column with decimal commas. Write 1204 or 1,2040."
                parsed = Parsed(unknown=(text,), why=why)
        is_date = MONTH_AND_YEAR.fullmatch(text) or WHOLE_DATE.fullmatch(text)
        if (
            is_date
            and text in parsed.labels
            and not (layout.exported or target.leaf.closed)
            and column in layout.ranges
        ):
            parsed = Parsed(unknown=(text,), why=f"'{text}' {_MAY_BE_A_DATE} {_RETYPE}")
        if parsed.why:
            self.problems.append(f"{place}: {parsed.why}")
        if target.field.fields and not target.column and parsed.labels != (NONE_APPLIES,):
            self.problems.append(f"{place}: '{target.name}' holds records; name the field as '{target.name}.COLUMN'.")
        elif parsed.labels or parsed.unknown:
            self.found.append(Mention(source, place, target, parsed, status, record))
        if text in parsed.unknown and DAY_AND_MONTH.fullmatch(text):
            self.problems.append(f"{place}: '{text}' {_MAY_BE_A_DATE} {_RETYPE}")
        elif text in parsed.labels and MONTH_AND_YEAR.fullmatch(text) and not layout.exported:
            self.warnings.append(f"{place}: '{text}' {_MAY_BE_A_DATE} It is read as it stands.")

    def _marks(self, layout: Layout, field: Field, columns: dict[str, int]) -> Marks:
        marks = Marks(self._mark(field, row[at]) for row in layout.table.rows.values() for at in columns.values())
        if marks.ticks_and_crosses:
            self.warnings.append(
                f"{layout.table.place}: '{field.name}' has both ticks and x, and both are read as a yes. "
                'If x means no, write x = "no" under [values."*"] in a mapping.'
            )
        return marks

    def _mark(self, field: Field, text: str) -> str:
        """The cell of a label column, or what the mapping puts in its place."""
        given = self._mapping.rules(field, None).exact(text) if text and self._mapping.values else None
        return text if given is None or (given and ticked(given[0]) is None) else "".join(given[:1])

    def _ticks(
        self,
        layout: Layout,
        source: Source,
        field: Field,
        columns: dict[str, int],
        meanings: Marks,
        status: ValueStatus,
    ) -> None:
        row = layout.table.rows[source.row]
        marks: dict[str, bool] = {}
        for name, column in columns.items():
            if not (text := self._mark(field, row[column])):
                continue
            if (mark := meanings.read(text)) is None:
                place = layout.table.cell(source.row, column)
                self.problems.append(f"{place}: '{row[column][:60]}' is neither a yes nor a no; write 1 or 0.")
                if status == "consensus":  # so that no coder's value stands in for it
                    self.found.append(Mention(source, place, Target(field), Parsed(unknown=(text,)), status))
                return
            marks[label.name if (label := named(field.labels, name)) else name] = mark
        place = f"{layout.table.place}, {layout.table.row_name(source.row)}"
        yes, no = (tuple(label for label, mark in marks.items() if mark == wanted) for wanted in (True, False))
        whole = len(columns) >= len(field.labels) and (len(marks) == len(columns) or not meanings.writes_noes)
        said: dict[ValueStatus, tuple[str, ...]] = {"accepted": yes, "rejected": no}
        if marks and whole:
            said = {"consensus" if status == "consensus" else "settled": yes or (NONE_APPLIES,)}
        self.found += [Mention(source, place, Target(field), Parsed(each), how) for how, each in said.items() if each]
