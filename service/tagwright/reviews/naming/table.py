"""From the uses of open values to a survey's table. It does no input or output."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from pydantic import BaseModel

from tagwright_core.engines.base import Row
from tagwright_core.engines.llm.answers import labels_of
from tagwright_core.kinds import join_labels
from tagwright_core.scheme import Field
from tagwright_core.synonyms import Synonyms, spelling_key
from tagwright_core.trees import asked_by, chosen_label


class Use(NamedTuple):
    name: str  # as it was written; empty in a row that has none
    standard: str = ""
    proposal: str = ""


class Name(BaseModel):
    name: str  # normalised
    count: int
    written: dict[str, int]
    synonyms: list[str]  # those of `written` that are more than spelling variants


class Criterion(BaseModel):
    label: str  # empty for rows that nobody has mapped
    node: str
    proposal: str
    count: int
    unnamed: int
    names: list[Name]


class Reduction(BaseModel):
    """How many different names there are among `uses`."""

    uses: int
    as_written: int
    normalised: int
    standard: int | None  # None where the scheme has no column of standard labels
    share: float | None  # by which the last of the three is fewer than the first
    share_of_normalised: float | None


class NameTable(BaseModel):
    criteria: list[Criterion]
    names: list[Name]
    reduction: Reduction


def standard_column(field: Field, column: Field) -> Field | None:
    return field.holding("standard") if column.holds == "name" else None


def uses_in(field: Field, column: Field, row: Row | str) -> list[Use]:
    """The uses in one cell of a row, or the one use of a label."""
    if isinstance(row, str):
        return [Use(row)]
    names = labels_of(row.get(column.name))
    if (standard := standard_column(field, column)) is None:
        return [Use(name) for name in names]
    asked = asked_by(field, chosen_label(field, row))
    proposal = join_labels(labels_of(row.get(asked[0]))) if asked else ""
    return [
        Use(
            join_labels(names) if len(names) > 1 else "".join(names),
            "".join(labels_of(row.get(standard.name))),
            proposal,
        )
    ]


def name_table(
    field: Field, column: Field, uses: Counter[Use], synonyms: Synonyms, proposals: Synonyms, spelt: Mapping[str, str]
) -> NameTable:
    """Builds the table of names and standard labels.

    `proposals` are the synonyms of the column of proposed names, and `spelt` has the spellings that are already chosen.
    """
    names = _names(uses, synonyms, spelt)
    if (standard := standard_column(field, column)) is None:
        return NameTable(criteria=[], names=names, reduction=_reduction(names, None))
    called = {written: each.name for each in names for written in each.written}
    proposed = _names(_summed((Use(use.proposal), count) for use, count in uses.items()), proposals)
    proposed_as = {written: each.name for each in proposed for written in each.written}
    groups: dict[tuple[str, str], Counter[Use]] = defaultdict(Counter)
    for use, count in uses.items():
        groups[use.standard, proposed_as.get(use.proposal, "")][use] = count
    criteria = []
    mapped: list[Counter[Use]] = []
    for (name, proposal), own in groups.items():
        label = standard.label(name)
        criterion = Criterion(
            label=name,
            node=label.node if label else "",
            proposal=proposal,
            count=own.total(),
            unnamed=sum(count for use, count in own.items() if not use.name),
            names=_names(own, synonyms, called),
        )
        criteria.append(criterion)
        # Names that map to nothing, or to several things, would make the reduction look larger than it is.
        if criterion.names and label and (label.node or proposal or not standard.tree):
            mapped.append(own)
    criteria.sort(key=lambda each: (not each.label, -each.count, each.label, each.proposal))
    counted = _names(_summed(pair for own in mapped for pair in own.items()), synonyms)
    return NameTable(criteria=criteria, names=names, reduction=_reduction(counted, len(mapped)))


def _summed(counts: Iterable[tuple[Use, int]]) -> Counter[Use]:
    total: Counter[Use] = Counter()
    for use, count in counts:
        total[use] += count
    return total


def _names(uses: Counter[Use], synonyms: Synonyms, called: Mapping[str, str] = {}) -> list[Name]:
    """Each goes by what a person or the scheme calls it, or else by its commonest spelling."""
    groups: dict[str, Counter[str]] = defaultdict(Counter)
    for use, count in uses.items():
        if use.name:
            groups[synonyms.key(use.name)][use.name] += count
    names = []
    for key, counts in groups.items():
        written = dict(sorted(counts.items(), key=lambda pair: (-pair[1], pair[0])))
        commonest = next(iter(written))
        name = called.get(commonest) or synonyms.preferred(commonest) or commonest
        others = [each for each in written if spelling_key(each) != key]
        names.append(Name(name=name, count=counts.total(), written=written, synonyms=others))
    return sorted(names, key=lambda each: (-each.count, each.name.casefold()))


def _reduction(names: list[Name], standard: int | None) -> Reduction:
    as_written, last = sum(len(each.written) for each in names), len(names) if standard is None else standard
    return Reduction(
        uses=sum(each.count for each in names),
        as_written=as_written,
        normalised=len(names),
        standard=standard,
        share=1 - last / as_written if names else None,
        share_of_normalised=1 - standard / len(names) if standard else None,
    )
