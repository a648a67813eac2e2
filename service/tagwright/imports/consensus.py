"""Rows that hold what the coders agreed on, as Covidence exports them beside each coder's own."""

import re
from collections import defaultdict
from typing import TYPE_CHECKING

from tagwright_core.names import fold

if TYPE_CHECKING:
    from tagwright.imports.mentions import Mention

_CONSENSUS = re.compile(
    r"(.*\W)?(consensus|consenso|konsens(us)?)(\W.*)?"
    r"|(final|agreed|reconciled|adjudicated|resolved)( (decision|version|answer|values?|cod(es?|ing)|data|extraction))?"
)


def is_consensus(coder: str) -> bool:
    return _CONSENSUS.fullmatch(fold(coder)) is not None


def without_overruled(mentions: list["Mention"]) -> tuple[list["Mention"], list[str]]:
    """Leaves out, with a message, coders' values that would become the paper's although its consensus differs.

    That is so where the consensus cannot be read, and where it is blank in a field that only one of them filled.
    """
    with_consensus = {each.source.paper for each in mentions if is_consensus(each.source.coder)}
    coders = defaultdict(set)
    fields = defaultdict(list)
    for each in mentions:
        if each.source.paper in with_consensus and each.source.route == "import" and not each.source.exported:
            coders[each.source.paper].add(fold(each.source.coder))
            fields[each.source.paper, each.target.field.id].append(each)
    left_out: set[int] = set()
    problems = []
    for (paper, _), cells in fields.items():
        agreed = [each for each in cells if is_consensus(each.source.coder)]
        own = [each for each in cells if not is_consensus(each.source.coder)]
        lone = len({fold(each.source.coder) for each in own}) == 1 and len(coders[paper]) > 2
        if own and (any(each.parsed.unknown for each in agreed) if agreed else lone):
            left_out.update(map(id, own))
            why = "has an unknown value" if agreed else "is blank"
            problems.append(f"{own[0].place}: the consensus on '{own[0].target.field.name}' {why}, and overrules this.")
    return [each for each in mentions if id(each) not in left_out], problems
