"""A draft as a TOML file, which the user edits between the steps."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Self

import tomlkit
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from tagwright.errors import Conflict
from tagwright_core.citations.drafting import handles_in, stray_citation
from tagwright_core.citations.tagging import CitationType
from tagwright_core.errors import TagwrightError
from tagwright_core.files import save_atomically
from tagwright_core.textfiles import explain, read_text, read_toml

_GUIDE = """\
# A related-work draft. Edit it, then run `tagwright citations draft` on it again for the next step.
# Reword, reorder and regroup freely. An empty text or paragraph is written at the next run.
# A dominant span describes its paper; a reference span mentions it. Cite papers by their handles, as in [P1].

"""
_Text = Annotated[str, AfterValidator(lambda text: " ".join(text.split()))]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Cited(_Table):
    key: str
    title: str = ""  # for the reader only


class Span(_Table):
    paper: str
    type: CitationType = "dominant"
    text: _Text = ""


class Group(_Table):
    name: str = ""
    paragraph: _Text = ""
    spans: list[Span] = Field(min_length=1)


class Draft(_Table):
    review: str
    introduction: str = ""  # a file
    note_on: str  # a handle
    written_by: str = ""
    papers: dict[Annotated[str, Field(pattern=r"^P\d+$")], Cited]
    groups: list[Group] = Field(min_length=1)

    @model_validator(mode="after")
    def _check_citations(self) -> Self:
        for handle in (self.note_on, *(span.paper for group in self.groups for span in group.spans)):
            if handle not in self.papers:
                raise ValueError(f"{handle[:40]!r} is not a handle under [papers]")
        for text in self.texts():
            if stray := stray_citation(text, self.papers):
                raise ValueError(f"it cites {stray[:80]!r}, but a draft cites only the handles under [papers]")
        for span in (span for group in self.groups for span in group.spans):
            if span.text and span.paper not in handles_in(span.text):
                raise ValueError(f"the span of {span.paper} must hold [{span.paper}]")
        return self

    def texts(self) -> Iterator[str]:
        for group in self.groups:
            yield from (group.paragraph, *(span.text for span in group.spans))


class DraftFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._text = read_text(path)
        try:
            self.draft = Draft.model_validate(read_toml(path))
        except ValidationError as error:
            raise TagwrightError(f"{path} is not a usable draft: {explain(error.errors()[0])}.") from None

    @classmethod
    def create(cls, path: Path, draft: Draft) -> Self:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(_GUIDE + tomlkit.dumps(draft.model_dump()))
        return cls(path)

    def save(self) -> None:
        """Fills in what has been written since. The user's own words, comments and layout stay."""
        if read_text(self.path) != self._text:
            raise Conflict(f"{self.path} was edited while the model was writing, and is left as it is. Run this again.")
        document = tomlkit.parse(self._text)
        document["written_by"] = self.draft.written_by
        for table, group in zip(document["groups"], self.draft.groups, strict=True):
            _fill(table, "paragraph", group.paragraph)
            for row, span in zip(table["spans"], group.spans, strict=True):
                _fill(row, "text", span.text)
        save_atomically(self.path, tomlkit.dumps(document).encode())
        self._text = read_text(self.path)


def _fill(table: dict[str, str], name: str, text: str) -> None:
    if text and not table.get(name, "").strip():
        table[name] = text
