"""Digests of what a person sees of a paper, by which a decision on an outdated view is refused.

They cover values and their standing. Quotes, scores, the queue and whether tags are written yet do not count.
"""

import hashlib
import json

from tagwright.domain.field_state import field_state
from tagwright.domain.paper_state import PaperState
from tagwright.errors import Conflict
from tagwright_core.scheme import Field


def seen_field(paper: PaperState, field: Field) -> str:
    state = field_state(paper, field)
    values = sorted(_digest(each.value, each.status) for each in state.values if each.status != "opinion")
    return _digest(field.name, state.status, state.disputed, values)


def seen_paper(paper: PaperState) -> str:
    return _digest(paper.exclusion, [seen_field(paper, field) for field in paper.fields.values()])


def require_seen(paper: PaperState, field: Field | None, seen: str) -> None:
    """`seen` is the paper's digest, or that of the field in question. An empty one asks for no check."""
    if seen and seen not in (seen_paper(paper), field and seen_field(paper, field)):
        raise Conflict("The values on this paper have changed, so nothing was recorded. Look at them first.")


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]
