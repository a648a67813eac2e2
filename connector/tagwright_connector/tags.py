"""The tag convention: a tag's name carries its whole meaning."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, model_validator

from tagwright_core.errors import SchemeError
from tagwright_core.names import fold, tidy
from tagwright_core.scheme import NONE_APPLIES, Field, Scheme

LONGEST_TAG = 255  # Zotero stores longer ones, then refuses to sync them
NO_REASON = "no reason given"
Status = Literal["waiting", "checked", "attention"]


class Marks(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    suggested: str = "?"
    waiting: str = "❓"
    checked: str = "✅"
    attention: str = "⚠️"

    @model_validator(mode="after")
    def _check(self) -> Self:
        marks = {fold(mark) for mark in (self.suggested, self.waiting, self.checked, self.attention)}
        if len(marks) < 4 or any(not mark or ":" in mark for mark in marks):
            raise ValueError("the four marks must differ, and none may be empty or hold a colon")
        return self


class Value(NamedTuple):
    """One label of one field, by their stable ids."""

    field_id: str
    label_id: str


def value_of(field: Field, name: str) -> Value:
    label = field.label(name)
    return Value(field.id, label.id if label else fold(name))


@dataclass(frozen=True)
class LabelTag:
    field: Field
    name: str  # the scheme's spelling, if the scheme has the label
    suggested: bool

    @cached_property
    def value(self) -> Value:
        return value_of(self.field, self.name)

    @cached_property
    def known(self) -> bool:
        return not self.field.closed or self.name == NONE_APPLIES or self.field.label(self.name) is not None


class TagConvention:
    """Reads and spells the tags of one review."""

    def __init__(self, scheme: Scheme, review_name: str, prefix: str = "", marks: Marks | None = None) -> None:
        self.scheme = scheme
        self.marks = marks or Marks()
        self.note_tag = f"Tagwright note: {review_name}"
        self.highlight_tag = f"Tagwright evidence: {review_name}"
        self._exclusion = f"excluded from {review_name}"
        self._unchecked = f"unchecked in {review_name}: "
        self._prefix = f"{prefix}/" if prefix else ""
        self._status_tags: dict[Status, str] = {
            "waiting": f"{self.marks.waiting} {review_name}",
            "checked": f"{self.marks.checked} {review_name}",
            "attention": f"{self.marks.attention} {review_name}",
        }
        self._statuses = {_squeeze(tag): status for status, tag in self._status_tags.items()}
        self._fields = {fold(self._prefix + field.name): field for field in scheme.fields if field.type.has_tags}

    @property
    def field_names(self) -> set[str]:
        """What precedes the colon in this review's tags, folded."""
        return set(self._fields)

    def status_tag(self, status: Status) -> str:
        return self._status_tags[status]

    def label_tag(self, field: Field, name: str, suggested: bool = False) -> str:
        return tidy(f"{self.marks.suggested if suggested else ''} {self._prefix}{field.name}: {name}")

    def status(self, tag: str) -> Status | None:
        return self._statuses.get(_squeeze(tag))

    def label(self, tag: str) -> LabelTag | None:
        head, _, name = tidy(tag).partition(":")
        head, name, mark = fold(head), name.strip(), fold(self.marks.suggested)
        suggested = head not in self._fields and head.startswith(mark)
        field = self._fields.get(head.removeprefix(mark).strip() if suggested else head)
        if field is None or not name:
            return None
        if label := field.label(name):
            name = label.name
        return LabelTag(field, NONE_APPLIES if fold(name) == NONE_APPLIES else name, suggested)

    def exclusion_tag(self, reason: str) -> str:
        return f"{self._exclusion}: {reason}"

    def exclusion(self, tag: str) -> str | None:
        """The reason that the tag gives, if it is one that takes a paper out of the review."""
        *head, reason = (tidy(tag) + ":").split(":", self._exclusion.count(":") + 1)
        return reason[:-1].strip() or NO_REASON if fold(":".join(head)) == fold(self._exclusion) else None

    def unchecked_tag(self, field: Field) -> str:
        """Says that the field has a label that no person has checked."""
        return tidy(self._unchecked + field.name)[:LONGEST_TAG].strip()

    def says_unchecked(self, tag: str) -> bool:
        return tag.startswith(self._unchecked)

    def owns(self, tag: str) -> bool:
        return bool(self.status(tag) or self.label(tag) or self.exclusion(tag) or self.says_unchecked(tag))

    def own(self, tags: Iterable[str]) -> frozenset[str]:
        return frozenset(filter(self.owns, tags))

    def fits(self, field: Field, name: str) -> bool:
        return len(self.label_tag(field, name, suggested=True)) <= LONGEST_TAG

    def check_lengths(self) -> None:
        for field in self._fields.values():
            for name in (NONE_APPLIES, *(label.name for label in field.labels)):
                if not self.fits(field, name):
                    raise SchemeError(
                        f"field '{field.name}', label '{name[:40]}': its tag would be longer than the "
                        f"{LONGEST_TAG} characters that Zotero syncs; shorten the name."
                    )


def _squeeze(tag: str) -> str:
    return fold(tag).replace(" ", "")
