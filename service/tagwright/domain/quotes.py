"""People's own evidence: passages that they attached to a label or a field, and suggested ones that they rejected."""

from collections.abc import Iterable, Sequence

from pydantic import BaseModel

from tagwright_connector.tags import Value
from tagwright_core.paper import Evidence
from tagwright_core.quotes import skeleton


class OwnQuote(BaseModel, frozen=True):
    value: Value  # with an empty label id, it is about the whole field
    label: str
    evidence: Evidence
    rejected: bool = False
    coder: str = ""
    highlight: str = ""  # the key of the highlight in Zotero that it comes from

    def is_about(self, value: Value, quote: str) -> bool:
        return self.value == value and same_passage(self.evidence.quote, quote)


def same_passage(one: str, other: str) -> bool:
    """Whether two quotes have the same letters and digits, since a selection's spacing and hyphens vary."""
    return one == other or skeleton(one)[0] == skeleton(other)[0] != ""


def with_own(suggested: Iterable[Evidence], own: Sequence[OwnQuote]) -> tuple[tuple[Evidence, ...], int]:
    """People's quotes and then the suggested ones that they have not ruled on, and how many are people's."""
    attached = list(dict.fromkeys(each.evidence for each in own if not each.rejected))
    rest = (each for each in suggested if not any(same_passage(each.quote, ruled.evidence.quote) for ruled in own))
    return (*attached, *rest), len(attached)
