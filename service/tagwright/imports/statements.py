"""Gathering what many cells say into one statement per paper, field and coder."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace

from tagwright.domain.paper import PaperRecord
from tagwright.domain.statuses import MEANINGS, WHOLE, ValueStatus
from tagwright.domain.values import same_rows
from tagwright.imports.identities import Identity
from tagwright.imports.mentions import Mention, Source
from tagwright_core.engines.base import Row
from tagwright_core.identifiers.dois import doi_in
from tagwright_core.names import fold
from tagwright_core.scheme import NONE_APPLIES, Field

_ORDER = sorted(MEANINGS, key=lambda status: status == "consensus")  # it comes after the opinions that it settles


@dataclass(frozen=True)
class Statement:
    paper: PaperRecord
    field: Field
    status: ValueStatus
    source: Source
    place: str
    labels: dict[str, str]  # each with its coder; they differ only where an export shows a shared effort
    rows: list[Row]

    @property
    def text(self) -> str:
        says_no = self.status in ("rejected", "unchecked rejection")
        return "not " * says_no + describe(self.labels, self.rows)


class _Unusable(Exception):
    """The cells do not add up to one value."""


def describe(labels: Iterable[str], rows: list[Row]) -> str:
    return f"{len(rows)} row{'s' * (len(rows) > 1)}" if rows else "; ".join(sorted(labels)) or NONE_APPLIES


def gather(mentions: Iterable[Mention], papers: Mapping[Identity, PaperRecord]) -> tuple[list[Statement], list[str]]:
    """The statements, each paper's whole values first, and why others could not be made."""
    groups: dict[Hashable, list[Mention]] = defaultdict(list)
    for mention in mentions:
        source = mention.source
        if paper := papers.get(source.paper):
            shared = source.exported and mention.status in (*WHOLE, "accepted")
            coder = None if shared else fold(source.coder)
            groups[paper.id, mention.target.field.id, mention.status, source.route, coder].append(mention)
    statements, problems = [], []
    for group in groups.values():
        # Without one of its values, the rest would pass for the field's whole value.
        if not any(mention.parsed.unknown for mention in group):
            try:
                statements.append(_agreed(papers[group[0].source.paper], group))
            except _Unusable as problem:
                problems.append(str(problem))
    return sorted(statements, key=lambda each: (each.paper.id, _ORDER.index(each.status))), problems


def _agreed(paper: PaperRecord, mentions: list[Mention]) -> Statement:
    """A paper that is entered twice, under two keys or on two sheets, must say the same both times."""
    entries: dict[Hashable, list[Mention]] = defaultdict(list)
    for mention in mentions:
        named = mention.source.paper
        entries[mention.source.table, fold(named.key) or doi_in(named.doi) or fold(named.url)].append(mention)
    first, *others = (_statement(paper, entry) for entry in entries.values())
    for other in others:
        if set(map(fold, other.labels)) != set(map(fold, first.labels)) or not same_rows(other.rows, first.rows):
            raise _Unusable(
                f"{other.place}: '{other.source.paper.name}' is the same paper as '{first.source.paper.name}' in row "
                f"{first.source.row}, with another '{first.field.name}'. Leave one out, or name their coders."
            )
    return max(first, *others, key=lambda each: len(set(each.labels.values()))) if others else first


def _statement(paper: PaperRecord, mentions: list[Mention]) -> Statement:
    first = mentions[0]
    statement = Statement(paper, first.target.field, first.status, first.source, first.place, {}, [])
    if not statement.field.type.has_rows:
        return replace(statement, labels=_labels(statement.field, mentions, first.status))
    if any(mention.record == "" for mention in mentions if mention.target.column):
        _require_one_record(mentions)
    records: dict[Hashable, dict[str, list[Mention]]] = defaultdict(lambda: defaultdict(list))
    for mention in mentions:
        if mention.parsed.labels != (NONE_APPLIES,):
            records[mention.record][mention.target.leaf.name].append(mention)
    rows: list[Row] = [{name: _cell(cells) for name, cells in record.items()} for record in records.values()]
    if empty := next((mention for mention in mentions if mention.record not in records), None):
        if rows:
            raise _Unusable(f"{empty.place}: '{statement.field.name}' is {NONE_APPLIES} here, but has rows elsewhere.")
        return replace(statement, labels={NONE_APPLIES: first.source.coder})
    return replace(statement, rows=rows)


def _require_one_record(mentions: list[Mention]) -> None:
    seen = set()
    for mention in mentions:
        if mention.target.name in seen and not (
            mention.target.leaf.closed and mention.target.leaf.type.shape == "list"
        ):
            raise _Unusable(f"{mention.place}: add a 'row' column that numbers the records of each paper.")
        seen.add(mention.target.name)


def _cell(mentions: list[Mention]) -> str | list[str]:
    labels = list(_labels(mentions[0].target.leaf, mentions, "settled"))
    return labels[0] if len(labels) == 1 else labels


def _labels(field: Field, mentions: list[Mention], status: ValueStatus) -> dict[str, str]:
    found: dict[str, tuple[str, str]] = {}
    for mention in mentions:
        for label in mention.parsed.labels:
            found.setdefault(fold(label), (label, mention.source.coder))
        exclusive = field.type.one_value or NONE_APPLIES in found
        if exclusive and len(found) > 1 and status not in ("rejected", "unchecked rejection"):
            listed = " and ".join(f"'{label}'" for label, _ in found.values())
            raise _Unusable(f"{mention.place}: '{mention.target.name}' cannot be {listed} at once.")
    return dict(found.values())
